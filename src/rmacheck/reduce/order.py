"""The one order of simplicity. The reducer only ever moves down in it, so it always ends."""

from functools import lru_cache
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case
from rmacheck.cases.program_features import Test, count_of, parts_by_rank, uses_of
from rmacheck.reduce.edits import LAYOUTS, OPS, TYPES, WINDOWS, aspects, before, is_derived, value_of
from rmacheck.script.statements import CALL_VERBS, SYNC_VERBS
from rmacheck.script.syntax import Script, Statement
from rmacheck.standard.recipe import recipes
from rmacheck.standard.tables import CALLS

SortKey = tuple[Any, ...]
RACE_MODES = ("fence", "lock_all")
_WITHOUT_A_CALL, _ONE_CALL, _RACE, _ALGORITHM, _PROGRAM = range(5)
_TYPE_PLACES = {name: place for place, name in enumerate(TYPES)}
_OF_THE_TIMING = ("pause", "store")


def _place(value: Any, values: Any) -> int:
    return len(before(value, values))


def needs(case: Case) -> frozenset[tuple[str, Any]]:
    """What a reduced case has beyond one plain call. Which layout or count it takes may differ by type and window."""
    found = {("derived", True) if name in LAYOUT_AXES else (name, value) for name, value in aspects(case).items()}
    if case.op == "NO_OP":
        found.add(("call", case.call))
    if case.axes.order != "none":  # most orders take a call that fetches
        found.discard(("call", "get_accumulate"))
    if case.axes.count != 1 and not is_derived(case):
        found.add(("count", "many" if case.axes.count else 0))
    return frozenset(found)


def _of_aspect(name: str, value: Any) -> tuple[int, int]:
    if name in LAYOUT_AXES:
        return _place(name, AXES), _place(value, LAYOUTS)
    return _place(name, AXES), _place(value, AXES[name].values) if name != "pending" else value


@lru_cache(maxsize=1 << 14)
def _of_case(case: Case) -> SortKey:
    axes, own = case.axes, aspects(case)
    datatype, window, call = _TYPE_PLACES.get(case.datatype, len(TYPES)), _place(axes.window, WINDOWS), case.call
    if axes.contest:
        # Sums show a lost update best, so a race prefers them.
        extras = len(own.keys() - {"call", "race", "order", "sync"})
        contest = _place(axes.race, AXES["race"].values), _place(call, CALLS), axes.count
        group = _ALGORITHM if axes.algorithm else _RACE
        return group, extras, datatype, case.op != "SUM", _place(axes.sync, RACE_MODES), window, contest
    values = [_of_aspect(name, value_of(case, name)) for name in own if name != "call"]
    head = datatype, _place(case.op, OPS), window
    return (
        _ONE_CALL,
        (len(needs(case)), axes.count > 1 or is_derived(case)),
        head,
        len(values),
        values if "order" in own else [],
        _place(call, CALLS),
        values,
        axes.count,
    )


def _of_call(call: Statement, rank: int) -> tuple[int, ...]:
    assert call.place
    names = [getattr(call, axis) for axis in LAYOUT_AXES]
    return (
        sum(name != "plain" for name in names) + bool(call.result_count),
        _place(call.verb, ("accumulate", "get_accumulate", "put", "get")),
        _place(call.op, OPS),
        call.place.rank == str(rank),
        sum(name != "plain" for name in names[1:]),
        sum(len(recipes(name)) + (name not in ("plain", "vector")) for name in names),
        count_of(call) or 2,
        call.place.first != 0,
    )


def _of_script(script: Script) -> SortKey:
    taken = list(parts_by_rank(script))
    steps = [(rank, step) for rank, part in taken for step in part.statements]
    calls = [_of_call(step, rank) for rank, step in steps if step.verb in CALL_VERBS]
    variables = [variable for window in script.windows for variable in window.variables]
    return (
        _PROGRAM if calls else _WITHOUT_A_CALL,
        (len(calls), script.ranks, len(script.windows)),
        sum(word.startswith("sync=") and word != "sync=fence" for word in uses_of(script)),
        sum(step.verb in SYNC_VERBS for _, step in steps),
        sum(step.verb not in _OF_THE_TIMING for _, step in steps),
        (len(steps), sum(len(line.parts) > 1 for line in script.lines), sum(part.times - 1 for _, part in taken)),
        sum(len(part.statements) - 1 for _, part in taken),
        script.multiple
        + bool(script.trials)
        + sum(len(each.info) + len(each.first_info) + bool(each.ranks) for each in script.windows)
        + sum(each.unified + each.exact + each.attributes for each in script.windows),
        sum(len(step.flags) + bool(step.by) + (step.verb in ("test", "lock_all")) for _, step in steps),
        (len(variables), sum(_TYPE_PLACES.get(each.datatype or "INT", len(TYPES)) for each in variables)),
        tuple(map(sum, zip(*calls))),
        sum(_place(window.kind, WINDOWS) for window in script.windows),
        sum(each.length for each in variables),
    )


def sort_key(test: Test) -> SortKey:
    """A program without a call comes first. Then come single calls, races, and last the other programs."""
    return _of_case(test) if isinstance(test, Case) else _of_script(test)
