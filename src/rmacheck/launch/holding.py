"""Which cases are held back, because each would cost a launch and tell nothing new.

A family is a set of traits, and holds every case that has them all.
"""

from collections.abc import Iterable
from functools import cache
from itertools import combinations
from operator import itemgetter

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.features import count_class, datatype_features
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome
from rmacheck.results.expectations import Entry
from rmacheck.results.run import Result
from rmacheck.standard.tables import CALLS

Traits = frozenset[tuple[str, object]]
_RECENT_DEATHS = 12
_OF_THE_WINDOW = ("window", "memory", "info", "address", "thread_level")


@cache
def _axes_traits(axes: Axes, about_sync: bool) -> Traits:
    named = axes.named | {"count": count_class(axes.count)}
    if not about_sync or len(named) > 3:
        del named["sync"]
    if axes.threaded:
        named["thread_level"] = "multiple"
    return frozenset(named.items())


def _traits(case: Case) -> Traits:
    # To a library, elements of one kind and size are mostly one type.
    element = itemgetter("kind", "size", "padded_pair")(datatype_features(case.datatype))
    own = ("datatype", element), ("fetches", CALLS[case.call].fetches)
    return _axes_traits(case.axes, case.suite == "sync").union(own)


def _any_call(traits: Traits) -> Traits:
    return frozenset(trait for trait in traits if trait[0] != "fetches")


def _held(cause: Case, reason: str) -> Outcome:
    return {"verdict": "not-run", "detail": f"held back: {reason}", "cause": cause.id}


class HeldBack:
    def __init__(self, results: list[Result]) -> None:
        self._results = results
        self._families: dict[Traits, Outcome] = {}
        self._by_case: dict[Case, Outcome] = {}
        self._by_traits: dict[Traits, Outcome | None] = {}
        self._blamed: list[Traits] = []
        self.deadly_datatypes: set[str] = set()

    def _hold(self, family: Traits, cause: Case, reason: str) -> None:
        self._families.setdefault(family, _held(cause, reason))
        self._by_traits.clear()

    def _never_passed(self, family: Traits) -> bool:
        return not any(verdict["verdict"] == "pass" and family <= _traits(case) for case, verdict in self._results)

    def blame(self, cause: Case, how: str, *, confirmed: bool) -> None:
        """Holds its kind of element, window, count class and particulars, for any operator and call.

        A mere suspect has to be blamed twice. After three deaths, what they share is held too.
        """
        traits, reason = _traits(cause), f"a case of its family {how}"
        self.deadly_datatypes.add(cause.datatype)
        if confirmed or _any_call(traits) in map(_any_call, self._blamed):
            # Calls that fetch run other code, which is worth a second death where cases are plainest.
            self._hold(traits if cause.suite == "values" else _any_call(traits), cause, reason)
        for shared in {traits & a & b for a, b in combinations(self._blamed[-_RECENT_DEATHS:], 2)}:
            names = {name for name, _ in shared}
            if {"datatype", "window"} <= names:
                self._hold(_any_call(shared), cause, reason)
            elif (names - {"datatype", "window", "count", "fetches"} or ("count", "zero") in shared) and (
                self._never_passed(shared)
            ):
                self._hold(shared, cause, reason)
        self._blamed.append(traits)

    def hold_window(self, cause: Case) -> None:
        """The ranks do the same, but a restart would make them forget."""
        family = frozenset(trait for trait in _traits(cause) if trait[0] in _OF_THE_WINDOW)
        self._hold(family, cause, "this kind of window could not be made")

    def hold_expected(self, cases: Iterable[Case], example: Case, entry: Entry) -> None:
        self._by_case |= dict.fromkeys(cases, _held(example, f"its family is expected to {entry.outcome}"))

    def outcome(self, case: Case) -> Outcome | None:
        if case in self._by_case or not self._families:
            return self._by_case.get(case)
        traits = _traits(case)
        if traits not in self._by_traits:
            self._by_traits[traits] = next((held for family, held in self._families.items() if family <= traits), None)
        return self._by_traits[traits]


def deadly_families(entries: list[Entry], cases: list[Case]) -> list[tuple[Entry, Case, list[Case]]]:
    """For each entry that expects a crash or a hang: the one case that stands for it, and all that it covers."""
    families = []
    for entry in (entry for entry in entries if entry.deadly):
        if covered := list(filter(entry.covers, cases)):
            example = entry.example if entry.example and entry.example in covered else min(covered, key=simplicity)
            families.append((entry, example, covered))
    return families
