"""Holds a program against the rules that bind it. It shares no logic with the code that makes programs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from rmacheck.program.arguments import call_breaches, pattern_breaches, window_breaches
from rmacheck.program.conflicts import conflicts, detached_memory
from rmacheck.program.events import Breach, Trace
from rmacheck.program.following import follow
from rmacheck.program.form import OWN, Call, Contend, Poll, Program, Repeat, Step, Threads
from rmacheck.program.locking import lock_breaches
from rmacheck.program.pattern import Pattern
from rmacheck.program.race import Race
from rmacheck.program.values import Seen, possible_values


class Validation(NamedTuple):
    breaches: list[Breach]
    trace: Trace
    seen: Seen  # empty for a program with a pattern or a race, which has its own expected values


def _calls(program: Program, steps: tuple[Step, ...], rank: int, times: int) -> Iterator[tuple[Call | Poll, int]]:
    for step in (step for step in steps if step.ranks is None or rank in step.ranks):
        if isinstance(step, Call | Poll):
            yield step, times
        elif isinstance(step, Repeat):
            yield from _calls(program, step.steps, rank, step.times)
        elif isinstance(step, Threads):
            yield from (call for body in step.bodies for call in _calls(program, body, rank, times))
        elif isinstance(step, Contend) and isinstance(program.bulk, Race):
            yield from _calls(program, program.bulk.as_steps(step.window, rank), rank, times)


def _of_single_steps(program: Program) -> Iterator[Breach]:
    for window in program.windows:
        yield from (Breach(*broken) for broken in window_breaches(window))
        arrays = sorted((a for a in program.arrays.values() if a.window == window.name), key=lambda a: a.offset)
        for a, b in pairwise(arrays):
            # Conflicts are found by array, so no location may be in two.
            if a.offset + a.size > b.offset:
                yield Breach("USE-SAME-TYPE", f"{a.name} and {b.name} give one location two types or displacements")
    calling = tuple(step for step in program.steps if isinstance(step, Call | Poll | Repeat | Threads | Contend))
    for rank in range(program.ranks):
        for step, times in _calls(program, calling, rank, 1):
            for broken in call_breaches(program, step, rank if step.peer == OWN else step.peer, times):
                yield Breach(*broken, ((rank, step),))
    if isinstance(program.bulk, Pattern):
        yield from (Breach(*broken) for broken in pattern_breaches(program.bulk, program.arrays["target"].datatype))


def validate(program: Program) -> Validation:
    """Each stage relies on the rules of those before it, so only the first that finds a breach reports."""
    if found := list(_of_single_steps(program)):
        return Validation(found, Trace(), {})
    trace = follow(program)
    found = trace.breaches or list(lock_breaches(trace)) or list(detached_memory(program, trace))
    found = found or list(conflicts(program, trace))
    if found or program.bulk:
        return Validation(found, trace, {})
    seen, found = possible_values(program, trace)
    return Validation(found, trace, seen)
