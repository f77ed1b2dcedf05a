"""Takes a failure that needs a race to its plainest race. Those that come to the same one have one cause.

A race may pass by luck, so every change is tried again after each one that was taken.
"""

from collections.abc import Hashable, Iterator
from itertools import product

from rmacheck.cases.case import AXES, Case
from rmacheck.diagnose import edits
from rmacheck.diagnose.edits import aspects, edited, varied
from rmacheck.diagnose.lab import WRONG, Lab
from rmacheck.standard.tables import CALLS

_KINDS = [
    name for name, about in AXES["race"].values.items() if name not in ("none", "threads") and not about.algorithm
]
_COUNTS = (1, 64, 256)
_CONTESTS = [
    {"call": call, "race": kind, "count": count} for kind, call, count in product(_KINDS, CALLS, (*_COUNTS, 1024))
]


def _plainer_races(case: Case) -> Iterator[Case | None]:
    own = {"call": case.call, "race": case.axes.race, "count": case.axes.count}
    for name in sorted(aspects(case).keys() - {"call", "race", "order"}):
        yield edited(case, **{name: "fence" if name == "sync" else AXES[name].default})
    yield from varied(case, "count", [count for count in _COUNTS if count < case.axes.count])
    yield from edits.earlier(case, "window")
    yield edited(case, op="SUM", datatype="INT") if (case.op, case.datatype) != ("SUM", "INT") else None
    yield edited(case, op="SUM") if case.op not in ("SUM", "REPLACE") else None
    yield from (other for other in edits.earlier(case, "datatype") if other.datatype in edits.UNLIKE_TYPES)
    if case.axes.race != "none":
        earlier = _CONTESTS[: _CONTESTS.index(own)] if own in _CONTESTS else _CONTESTS
        yield from (edited(case, **contest) for contest in earlier if contest["count"] in (1, case.axes.count))
        yield from (edited(case, op="SUM", **contest) for contest in earlier if contest["count"] == 1)


def _races_of_its_calls(algorithm: Case) -> Iterator[Case | None]:
    """An algorithm cannot be varied, so plain races stand in for it."""
    for op, (call, kind) in product(
        ("SUM", "REPLACE"), [(algorithm.call, "serial"), ("compare_and_swap", "one_winner")]
    ):
        yield edits.made(
            op, algorithm.datatype, algorithm.axes.window, 1, {"call": call, "race": kind, "sync": "lock_all"}
        )


def _first_failing(lab: Lab, races: Iterator[Case | None], tried: set[Case]) -> Case | None:
    """Without those that fail with one origin too, which have another fault."""
    safe = (race for race in races if race and race not in tried and lab.is_safe(race))
    return next((race for race in lab.failing(safe, WRONG) if not any(lab.failing(edits.plainer_cases(race)))), None)


def cause_of_race(lab: Lab, case: Case) -> Hashable:
    if case.axes.algorithm:
        if not (plain := _first_failing(lab, _races_of_its_calls(case), set())):
            return case.axes.algorithm, case.axes.window
        case = plain
    taken = {case}
    while plainer := _first_failing(lab, _plainer_races(case), taken):
        taken.add(case := plainer)
    return case[1:]
