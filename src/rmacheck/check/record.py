"""What one rank saw in one trial, for the checks that need several ranks."""

from typing import NamedTuple

from rmacheck.program.blocks import kind_of
from rmacheck.program.form import Program, Step, flattened


def recorded_steps(program: Program) -> list[Step]:
    """Ranks name a step to each other by its place here, which the synchronisation around it does not change."""
    return [step for step in flattened(program.steps) if kind_of(step) == "check"]


class Noted(NamedTuple):
    """A Note, or a loop of them, as it was taken once."""

    step: int  # its place among the recorded steps
    variables: tuple[tuple[str, int], ...]
    operands: tuple[tuple[str, bytes], ...]  # by name, the arrays that an Assign may have changed
    results: tuple[tuple[str, bytes], ...]


class Timeline(NamedTuple):
    """The calls of one thread, in the order of issue. Its arrays are bytes, which are quick to send."""

    core: tuple[int, int]  # a number for the host, and that of its core
    times: bytes  # as float64: when each was issued, from the release on
    reach: bytes  # as int64: for each, the first and last of its target's bytes, in a numbering of all windows


class Record(NamedTuple):
    loads: dict[int, bytes]  # by their places among the recorded steps
    notes: list[Noted]
    timelines: list[Timeline]
