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
_COUNTS = (1, 64, 256, 1024)
_MODES = ("fence", "lock_all")


def _plainer_races(case: Case) -> Iterator[Case | None]:
    axes = case.axes
    for name in sorted(aspects(case).keys() - {"call", "race", "order", "sync"}):
        yield edited(case, **{name: AXES[name].default})
    yield from varied(case, "sync", edits.before(axes.sync, _MODES))
    yield from varied(case, "count", [count for count in _COUNTS if count < axes.count])
    yield from edits.earlier(case, "window")
    yield edited(case, op="SUM", datatype="INT")
    yield edited(case, op="SUM") if case.op != "REPLACE" else None
    yield from (other for other in edits.earlier(case, "datatype") if other.datatype in edits.UNLIKE_TYPES)
    contests = list(product([axes.race] if axes.order == "rar" else _KINDS, CALLS, _COUNTS))
    for kind, call, count in edits.before((axes.race, case.call, axes.count), contests):
        contest = {"race": kind, "call": call, "count": count, "sync": axes.sync}
        yield edited(case, **contest) if count in (1, axes.count) else None
        yield edited(case, op="SUM", **contest) if count == 1 else None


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
