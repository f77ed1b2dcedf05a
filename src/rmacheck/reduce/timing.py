"""Makes a failure that depends on timing certain, so that it also shows in C and on other machines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from rmacheck.cases.program_features import window_of
from rmacheck.reduce.cuts import fewer_epochs, fewer_ranks, fewer_stretches, first_step
from rmacheck.reduce.edits import WINDOWS, changed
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
    """Tries a pause in place of an epoch, which may be needed only because it makes a rank late."""
    for late in (_with_late_posts(script, rank) for rank in range(script.ranks)):
        if late is not script:
            yield from (*fewer_stretches(late), *fewer_epochs(late))


def posts_before_all_else(script: Script) -> Iterator[Script]:
    """Tries fewer ranks, with a message after each rank's first post that its origins wait for before all else."""

    def line(rank: int, verb: str, peer: object) -> Line:
        return Line((rank,), (Part((Statement(verb, peers=(str(peer),)),)),))

    for smaller in fewer_ranks(script):
        lines, posted = list(smaller.lines), set[int]()
        for post in (each for each in smaller.lines if first_step(each).verb == "post"):
            if post.ranks and (target := post.ranks[0]) not in posted:
                posted.add(target)
                origins, after = [peer for peer in first_step(post).peers if peer != str(target)], lines.index(post) + 1
                lines[after:after] = [line(target, "send", origin) for origin in origins]
                lines[:0] = [line(int(origin), "receive", target) for origin in origins]
        if posted:
            ordered = replace(smaller, lines=tuple(lines))
            yield from filter(None, (changed(ordered, "window", WINDOWS[0]), ordered))


def _is_certain(script: Script, always_fails: Callable[[Script], bool]) -> bool:
    """Whether it fails whichever rank starts last."""
    slowed = Statement("pause", values=(_SLOWED,))
    return all(always_fails(_with_steps(script, 0, (rank,), slowed)) for rank in range(script.ranks))


def with_one_late_rank(script: Script, always_fails: Callable[[Script], bool]) -> Script | None:
    """Returns the program with one rank's posts delayed, if that makes it fail for certain. It takes few tries."""
    late = (_with_late_posts(script, rank) for rank in range(script.ranks))
    return next((each for each in late if each is not script and _is_certain(each, always_fails)), None)


def made_certain(script: Script, always_fails: Callable[[Script], bool]) -> Script:
    """Returns the program with a pause that makes it fail for certain, if it needs one and one is found."""
    return next(
        (each for each in chain([script], _with_a_late_step(script)) if _is_certain(each, always_fails)), script
    )
