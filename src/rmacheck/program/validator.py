"""Holds a program against the rules that bind it. It shares no logic with the code that makes programs."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rmacheck.program.arguments import argument_breaches, uses_registers
from rmacheck.program.conflicts import conflicts, detached_memory
from rmacheck.program.events import Breach, Trace, breaks_a_rule
from rmacheck.program.expecting import open_expectations
from rmacheck.program.following import follow
from rmacheck.program.form import Program
from rmacheck.program.locking import lock_breaches
from rmacheck.program.schedules import every_schedule
from rmacheck.program.work import Work


class Validation(NamedTuple):
    breaches: list[Breach]  # broken rules, and the open points that the program rests on
    trace: Trace


def validate(program: Program, work: Work | None = None, *, turn_by_turn: bool = False) -> Validation:
    """With `turn_by_turn`, the trace has each call of a loop by itself, as working out outcomes needs.

    A program with registers has no one trace. It is followed through every schedule of one round.
    """
    trace = Trace(work=work or Work())
    stages: list[Callable[[], Iterable[Breach]]] = [
        lambda: follow(program, trace, turn_by_turn=turn_by_turn),
        lambda: lock_breaches(trace),
        lambda: detached_memory(program, trace),
        lambda: conflicts(program, trace),
        lambda: open_expectations(program, trace),
    ]
    if uses_registers(program.steps):
        stages = [lambda: every_schedule(program, 1, trace.work).breaches]
    found: list[Breach] = []
    for stage in (lambda: argument_breaches(program), *stages):
        found += stage()
        if breaks_a_rule(found):
            break  # each stage relies on the rules of those before it
    return Validation(sorted(found, key=lambda breach: breach.is_open), trace)
