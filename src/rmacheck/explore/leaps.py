"""Many edits at once. A program that passes costs little and one that dies a launch, so the boldest come first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from rmacheck.explore import cuts
from rmacheck.explore.simplifying import in_one_mode, retyped
from rmacheck.explore.traits import count_of
from rmacheck.script.statements import CALL_VERBS
from rmacheck.script.syntax import Script, Statement

_ASPECTS = ("layout", "origin_layout", "result_layout", "call", "operands", "count", "flags", "settings")


def _tidied(script: Script) -> Script:
    """Without the ranks, windows and variables that no call, lock or group names."""
    for rank in reversed(range(script.ranks)):
        busy = any(
            str(rank) in (*step.peers, step.place and step.place.rank)
            or (line.ranks == (rank,) and (step.peers or step.verb in CALL_VERBS))
            for line in script.lines
            for part in line.parts
            for step in part.statements
        )
        script = script if busy or script.ranks == 2 else cuts.without_rank(script, rank)
    used = [window for window in script.windows if any(step.on == window.name for step in script.statements)]
    return next(cuts.fewer_variables(replace(script, windows=tuple(used) or script.windows)))


def _plain_but_for(script: Script, kept: tuple[str, ...]) -> Script:
    def change(_: int, step: Statement) -> Statement:
        step = step if "flags" in kept else step._replace(flags=(), by=None)
        if step.verb not in CALL_VERBS or not step.place:
            return step
        step = step._replace(**{key: "plain" for key in _ASPECTS[:3] if key not in kept})  # type: ignore[arg-type]
        if "count" not in kept and count_of(step) != 1:
            step = step._replace(count=None, values=step.values[:1])
        if "call" not in kept and step.values:
            step = step._replace(verb="accumulate", op=step.op or "REPLACE", compare=None, result_layout="plain")
        if "operands" not in kept and step.op and step.values:
            step = step._replace(op="SUM")
        return step

    script = cuts.changed(script, change)
    if "settings" not in kept:
        windows = tuple(window._replace(info=(), ranks=None, unified=False) for window in script.windows)
        script = replace(script, windows=windows, multiple=False)
    for variable in (each for window in script.windows for each in window.variables if "operands" not in kept):
        script = retyped(script, variable, "INT", afresh=True)
    return script


def plain_programs(script: Script) -> Iterator[Script]:
    yield from (_plain_but_for(script, kept) for most in range(3) for kept in combinations(_ASPECTS, most))


def single_calls(script: Script) -> Iterator[Script]:
    calls = [at for at, line in enumerate(script.lines) if cuts.first_step(line).verb in CALL_VERBS]
    for at in calls:
        alone = replace(script, lines=script.lines[at : at + 1])
        needs_lock = cuts.first_step(alone.lines[0]).verb.startswith("r")
        yield _tidied(in_one_mode(alone, "lock" if needs_lock else "fence"))


def small_parts(script: Script) -> Iterator[Script]:
    """Single stretches, the steps of single ranks, and what is left by each cut, from the shortest up."""
    parts = [*cuts.stretches(script), *cuts.fewer_stretches(script), *cuts.fewer_windows(script)]
    parts += [
        replace(script, lines=tuple(line for line in script.lines if line.ranks in ((rank,), None)))
        for rank in range(script.ranks)
    ]
    parts += cuts.fewer_ranks(script)
    parts += [next(cuts.fewer_loose_steps(part), part) for part in (script, *parts)]
    yield from map(_tidied, sorted(parts, key=lambda part: len(part.lines)))
