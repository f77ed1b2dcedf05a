"""Makes a program that fails by luck of timing fail for certain, so that it also does in C and on other machines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from rmacheck.explore.cuts import fewer_epochs, fewer_stretches, first_step
from rmacheck.explore.traits import window_of
from rmacheck.script.statements import SYNC_VERBS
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


def _with_late_posts(script: Script, rank: int) -> Script:
    for at, line in reversed(list(enumerate(script.lines))):
        if line.ranks == (rank,) and first_step(line).verb == "post":
            variables = window_of(script, first_step(line)).variables
            stores = (Statement("store", Place(each.name), values=each.initial) for each in variables)
            script = _with_steps(script, at, line.ranks, Statement("pause", values=(_SLOWED,)), *stores)
    return script


def pauses_for_epochs(script: Script) -> Iterator[Script]:
    """Smaller programs, for where an epoch is needed only because it makes a rank late."""

    def syncs(of: Script) -> int:
        return sum(step.verb in SYNC_VERBS for step in of.statements)

    for late in (_with_late_posts(script, rank) for rank in range(script.ranks)):
        if late is not script:
            yield from (cut for cut in (*fewer_stretches(late), *fewer_epochs(late)) if syncs(cut) < syncs(script))


def _is_steady(script: Script, always_fails: Callable[[Script], bool]) -> bool:
    """Whether it fails whichever rank starts last."""
    slowed = Statement("pause", values=(_SLOWED,))
    return all(always_fails(_with_steps(script, 0, (rank,), slowed)) for rank in range(script.ranks))


def with_one_late_rank(script: Script, always_fails: Callable[[Script], bool]) -> Script | None:
    """Only a few tries, so it suits a program that is still long."""
    late = (_with_late_posts(script, rank) for rank in range(script.ranks))
    return next((each for each in late if each is not script and _is_steady(each, always_fails)), None)


def steadied(script: Script, always_fails: Callable[[Script], bool]) -> Script | None:
    """The program itself if it is steady, or else with a pause that makes it so."""
    return next((each for each in chain([script], _with_a_late_step(script)) if _is_steady(each, always_fails)), None)
