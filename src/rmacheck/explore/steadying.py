"""Makes a program that fails by luck of timing fail for certain, so that it also does in C and on other machines."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rmacheck.explore.cuts import first_step
from rmacheck.explore.traits import window_of
from rmacheck.script.syntax import Line, Part, Place, Script, Statement

_SLOWED, _LATE = 4, 20  # milliseconds


def _with_steps(script: Script, at: int, ranks: tuple[int, ...] | None, *steps: Statement) -> Script:
    lines = (Line(ranks, (Part((step,)),)) for step in steps)
    return replace(script, lines=(*script.lines[:at], *lines, *script.lines[at:]))


def _with_a_late_step(script: Script) -> Iterator[Script]:
    pause = Statement("pause", values=(_LATE,))
    for at, line in enumerate(script.lines):
        yield _with_steps(script, at, line.ranks, pause)
        # The race may be with the store that gives a variable its first value, which no pause can come before.
        for variable in window_of(script, first_step(line)).variables:
            yield _with_steps(
                script, at, line.ranks, pause, Statement("store", Place(variable.name), values=variable.initial)
            )


def steadied(script: Script, always_fails: Callable[[Script], bool]) -> Script:
    """The program itself if it fails whichever rank starts last, or if no pause makes it do so."""

    def is_steady(candidate: Script) -> bool:
        slowed = Statement("pause", values=(_SLOWED,))
        return all(always_fails(_with_steps(candidate, 0, (rank,), slowed)) for rank in range(script.ranks))

    return script if is_steady(script) else next(filter(is_steady, _with_a_late_step(script)), script)
