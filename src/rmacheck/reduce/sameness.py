"""Decides whether a simpler test fails of the same fault.

Leaving something out is safe: if the test still fails in the same way, it was not needed. Putting in another window,
type or operator may lead to another fault, and so may a change in the way of failing, so those take more evidence.
"""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from rmacheck.cases.case import LAYOUT_AXES, Case
from rmacheck.cases.features import datatype_features
from rmacheck.cases.program_features import Test
from rmacheck.check.problem import OF_THE_WINDOW
from rmacheck.reduce import edits
from rmacheck.reduce.edits import aspects, changed, edited, made, value_of, varied
from rmacheck.reduce.observations import DEADLY, WRONG, Observations, crash_site
from rmacheck.reduce.one_call import give_the_same_answer
from rmacheck.reduce.order import needs
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import DATATYPES, OPERATORS

# What may make a case pass. A padded type seldom does, and is apt to crash.
_CURES: dict[str, list[Any]] = {
    "window": edits.WINDOWS,
    "datatype": [name for name in edits.UNLIKE_TYPES if not usual_representation(name).padded],
    "op": [op for op in edits.OPS if op != "NO_OP"],  # which passes wherever only updates are lost
}
_REQUIRED_TYPES = [name for name in edits.UNLIKE_TYPES if not DATATYPES[name].optional]  # others have faults apart
_FEW_TYPES = 3  # a fault that needs more than its type is seldom cured by another
_INNERMOST = 3  # frames; those further out differ with the synchronisation


def under_its_cures(seen: Observations, test: Test, simpler: Test, names: Iterable[str] = _CURES) -> Iterator[Test]:
    """Yields `test` with each window, type and operator that is the first to make `simpler` pass."""
    if not isinstance(simpler, Case):
        return
    for name in names:
        values = _CURES[name][:_FEW_TYPES] if name == "datatype" and needs(simpler) else _CURES[name]
        others = (other for other in varied(simpler, name, values) if name == "op" or not seen.may_die(other))
        cured = next((other for other in others if not is_masked(seen, simpler, other) and seen.passes(other)), None)
        if cured and (like_it := changed(test, name, value_of(cured, name))):
            yield like_it


def _a_third_crashes_too(seen: Observations, case: Case, other: Case) -> bool:
    """Each operator and type may have a function of its own, so one fault can crash in as many places."""
    differing = [name for name in ("op", "datatype") if value_of(case, name) != value_of(other, name)]
    for name in differing:
        used = (value_of(case, name), value_of(other, name), "REPLACE")  # which only copies
        thirds = varied(other, name, [value for value in _CURES[name] if value not in used])
        if not thirds or seen.way(thirds[0]) != "crash":
            return False
    return bool(differing and aspects(other))


def _has_a_layout_that_fails_anyway(seen: Observations, case: Case, other: Case) -> bool:
    """Whether `other` has a new layout, which fails even on the plainest type, where that of `case` does not."""
    ours, theirs = ({value_of(each, name) for name in LAYOUT_AXES} for each in (case, other))
    if theirs <= ours or case.datatype == edits.TYPES[0]:
        return False
    before, after = (edited(each, op=each.op and edits.OPS[0], datatype=edits.TYPES[0]) for each in (case, other))
    return bool(before and after and seen.passes(before) and seen.way(after))


def is_masked(seen: Observations, test: Test, other: Test) -> bool:
    """Whether `other` is on another window, where even the plainest call fails, so that it could show nothing."""
    if (
        not (isinstance(test, Case) and isinstance(other, Case) and needs(other))
        or test.axes.window == other.axes.window
    ):
        return False
    plainest = made(other.op, other.datatype, other.axes.window, 1, {})
    return bool(plainest and plainest[1:] != other[1:] and seen.way(plainest))


def _are_padded_pairs(*cases: Case) -> bool:
    return all(datatype_features(case.datatype)["padded_pair"] for case in cases)


def _without_each_need(case: Case, fewer: int, only: Container[str] | None = None) -> Iterator[Case | None]:
    own = aspects(case)
    for gone in (name for name in own if only is None or name in only or name in LAYOUT_AXES):
        rest = {name: value for name, value in own.items() if name != gone}
        yield made(case.op, case.datatype, case.axes.window, case.axes.count, rest)
    if ("count", "many") in needs(case):
        yield edited(case, count=fewer)


def _some_fail_too(seen: Observations, case: Case, others: Iterable[Case]) -> bool:
    """A fault of the window itself says nothing about a call's."""
    of_the_window = seen.way(case) in OF_THE_WINDOW
    return any(of_the_window or seen.way(each) not in OF_THE_WINDOW for each in seen.failing(others))


def _agree_along(seen: Observations, case: Case, other: Case, name: str, values: list[Any]) -> bool:
    """Whether no value of a third thing makes one of them pass while the other still fails."""
    pairs = [
        (ours, theirs)
        for ours in varied(case, name, values)
        if not seen.may_die(ours) and (theirs := edited(other, **{name: value_of(ours, name)}))
    ]
    seen.outcomes([each for pair in pairs for each in pair])
    way = seen.way(case)
    return not any(seen.way(a) == way and seen.passes(b) for pair in pairs for a, b in (pair, pair[::-1]))


def _stands_in_for(seen: Observations, case: Case, other: Case) -> bool:
    """`other` fails too, with another window, type or operator than `case`, which has no more than it needs."""
    if _are_padded_pairs(case, other) and case.datatype != other.datatype:
        return True  # how many elements it takes depends on where the padding lies
    if seen.way(other) != seen.way(case) and ("count", "many") not in needs(case):
        return False  # only a size at which both begin could show that they are one
    if needs(other) < needs(case):
        return give_the_same_answer(seen, case, other)
    fewer = 1 if case.datatype == other.datatype else other.axes.count // 2  # so that both begin at about one size
    if _some_fail_too(seen, other, (each for each in _without_each_need(other, fewer) if each and each != other)):
        return case.op == "NO_OP" != other.op  # an update may go wrong without being fetched
    if needs(case) or seen.way(case) in DEADLY:
        return True
    # Unlike operators and unlike types run unlike code, so their faults are one only if they strike alike.
    if OPERATORS[case.op or "SUM"].family != OPERATORS[other.op or "SUM"].family:
        return _agree_along(seen, case, other, "datatype", _REQUIRED_TYPES)
    alike = all(datatype_features(each.datatype)["integer"] for each in (case, other))
    alike |= usual_representation(case.datatype) == usual_representation(other.datatype)
    return alike or _agree_along(seen, case, other, "op", edits.OPS)


def fails_alike(seen: Observations, test: Test, simpler: Test, *, substitutes: bool, any_way: bool) -> bool:
    """Both fail. With `any_way`, the simpler one may fail in another way, if what cures it cures the other too."""
    way, sites = seen.way(test), [crash_site(seen.outcome(each))[:_INNERMOST] for each in (test, simpler)]
    if isinstance(test, Case) and isinstance(simpler, Case):
        if test.axes.contest and not simpler.axes.contest:
            return True  # what else goes wrong in a race shows nothing while one origin alone fails
        if substitutes and not _stands_in_for(seen, test, simpler):
            return False
        if _has_a_layout_that_fails_anyway(seen, test, simpler):
            return False
    if seen.way(simpler) != way:
        if way in OF_THE_WINDOW or seen.way(simpler) in OF_THE_WINDOW:
            return False  # what a window is and what a call does are checked apart
        return any_way and all(seen.way(cured) != way for cured in under_its_cures(seen, test, simpler))
    if all(sites) and sites[0] != sites[1] and isinstance(simpler, Case):
        # A cure says nothing if it merely overwrites what the two differ in.
        shared = [
            name for name in _CURES if not isinstance(test, Case) or value_of(test, name) == value_of(simpler, name)
        ]
        cured = list(under_its_cures(seen, test, simpler, shared))
        if not cured and isinstance(test, Case):
            return _a_third_crashes_too(seen, test, simpler)
        return bool(cured) and all(seen.way(each) != way for each in cured)
    return isinstance(simpler, Case) or way != WRONG or seen.fails_steadily(simpler, way)


def is_one_step(seen: Observations, case: Case, least: Case) -> bool:
    """Whether a failing case has all that a least case needs, and fails of its fault."""
    own, needed = ({name for name, _ in needs(each)} for each in (case, least))
    if not seen.way(case) or not needed <= own:
        return False
    if (case.op, case.datatype, case.axes.window) == (least.op, least.datatype, least.axes.window):
        return fails_alike(seen, case, least, substitutes=False, any_way=seen.way(case) in DEADLY)
    # With another operator, type or window it must pass without any one of those needs, as the least case does.
    return (
        bool(needed)
        and seen.way(case) == seen.way(least) not in DEADLY
        and "count" not in own
        and not _some_fail_too(seen, case, filter(None, _without_each_need(case, 1, needed)))
    )
