"""Which cases are held back, because each would cost a launch and tell nothing new.

The kin of a death are the cases that have some set of its marks. One mark is always a datatype that has died.
"""

from collections.abc import Iterable
from functools import cache
from itertools import combinations

from rmacheck.cases.case import LAYOUT_AXES, Axes, Case
from rmacheck.cases.features import count_class
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome, held_back, without_window
from rmacheck.results.expectations import Entry, Expectations
from rmacheck.results.run import Result
from rmacheck.standard.tables import CALLS

Marks = frozenset[tuple[str, object]]
_RECENT_DEATHS = 12
_OF_THE_WINDOW = ("program", "window", "memory", "info", "address", "thread_level")
_OF_THE_BUFFERS = (*LAYOUT_AXES, "arguments")
_PAST_TENSE = {"crash": "crashed", "hang": "hung"}


@cache
def _axes_marks(axes: Axes, about_sync: bool) -> Marks:
    named = axes.named | {"count": count_class(axes.count)}
    if not about_sync or len(named) > 3:
        del named["sync"]
    if axes.threaded:
        named["thread_level"] = "multiple"
    return frozenset(named.items())


def _marks(case: Case) -> Marks:
    if case.axes.program:
        return frozenset({"program": case.axes.program, "window": case.axes.window, "datatype": case.datatype}.items())
    own = ("datatype", case.datatype), ("fetches", CALLS[case.call].fetches)
    return _axes_marks(case.axes, case.suite == "sync").union(own)


def _any_call(marks: Marks) -> Marks:
    return frozenset(mark for mark in marks if mark[0] != "fetches")


class HeldBack:
    def __init__(self, results: list[Result], expectations: Expectations) -> None:
        self._results, self._expectations = results, expectations
        # With each outcome, whether it is only for cases that an expectation names.
        self._held: dict[tuple[Marks, bool], Outcome] = {}
        self._by_case: dict[Case, Outcome] = {}
        self._by_marks: dict[Marks, list[tuple[Outcome, bool]]] = {}
        self._blamed: list[tuple[Marks, Case]] = []
        self.deadly_datatypes: set[str] = set()

    def _hold(self, kin: Marks, outcome: Outcome, cause: Case) -> None:
        # An expected fault must not keep a new one from showing, so it holds nothing beyond the expectations.
        named_only = self._expectations.excusing(cause, outcome["symptom"]) is not None
        self._held.setdefault((kin, named_only), outcome)
        self._by_marks.clear()

    def _never_passed(self, kin: Marks) -> bool:
        return not any(verdict["verdict"] == "pass" and kin <= _marks(case) for case, verdict in self._results)

    def _is_a_cause(self, deaths: tuple[Marks, ...]) -> bool:
        """Whether what three deaths share is more than chance."""
        shared = frozenset.intersection(*deaths)
        names = {name for name, _ in shared}
        # If each passed its buffers in some special way, that is the likelier cause.
        if {"datatype", "window"} <= names and any(dict(own).keys().isdisjoint(_OF_THE_BUFFERS) for own in deaths):
            return True
        particular = names - {"window", "count", "fetches"} or ("count", "zero") in shared
        return bool(particular) and self._never_passed(shared)

    def blame(self, cause: Case, symptom: str, *, charged: bool, confirmed: bool = True) -> None:
        """Holds its datatype, window, count class and particulars, for any operator and call.

        A mere suspect has to be blamed twice. After three deaths, what they share is held too.
        """
        marks, how = _marks(cause), _PAST_TENSE[symptom]
        outcome = held_back(cause.id, symptom, f"a similar case {how if charged else f'ran before a launch {how}'}")
        self.deadly_datatypes.add(cause.datatype)
        if cause.axes.program:
            return self._hold(marks, outcome, cause) if confirmed else None  # programs share too little to say more
        if confirmed or any(_any_call(marks) == _any_call(earlier) for earlier, _ in self._blamed):
            # Calls that fetch run other code, which is worth a second death where cases are plainest.
            self._hold(marks if charged and cause.suite == "values" else _any_call(marks), outcome, cause)
        recent = [earlier for earlier, _ in self._blamed[-_RECENT_DEATHS:]]
        self._blamed.append((marks, cause))
        for shared in {marks & a & b for a, b in combinations(recent, 2) if self._is_a_cause((marks, a, b))}:
            kin = _any_call(shared) if {"datatype", "window"} <= dict(shared).keys() else shared
            for dead in (dead for own, dead in self._blamed if kin <= own):
                self._hold(kin | {("datatype", dead.datatype)}, outcome, cause)

    def hold_window(self, cause: Case) -> None:
        """The ranks do the same, but a restart would make them forget."""
        kin = frozenset(mark for mark in _marks(cause) if mark[0] in _OF_THE_WINDOW)
        self._held.setdefault((kin, False), without_window(cause.id))
        self._by_marks.clear()

    def hold_expected(self, cases: Iterable[Case], example: Case, entry: Entry) -> None:
        outcome = held_back(example.id, entry.outcome, f"cases like it are expected to {entry.outcome}")
        self._by_case |= dict.fromkeys(cases, outcome)

    def outcome(self, case: Case) -> Outcome | None:
        if case in self._by_case or not self._held:
            return self._by_case.get(case)
        marks = _marks(case)
        if marks not in self._by_marks:
            self._by_marks[marks] = [
                (held, named_only)
                for (kin, named_only), held in self._held.items()
                if kin <= marks and (not case.axes.program or "program" in dict(kin) or held["symptom"] == "no_window")
            ]
        for held, named_only in self._by_marks[marks]:
            if not named_only or self._expectations.excusing(case, held["symptom"]):
                return held
        return None


def expected_deaths(entries: list[Entry], cases: list[Case]) -> list[tuple[Entry, Case, list[Case]]]:
    """For each entry that expects a crash or a hang: the one case that stands for it, and all that it covers."""
    expected = []
    for entry in (entry for entry in entries if entry.deadly):
        if covered := entry.among(cases):
            example = entry.example if entry.example and entry.example in covered else min(covered, key=simplicity)
            expected.append((entry, example, covered))
    return expected
