"""Which cases are held back, because each would cost a launch and tell nothing new.

After a death, the cases that share certain features with it are held back. One is always a datatype that has died.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

from rmacheck.cases.case import LAYOUT_AXES, Axes, Case
from rmacheck.cases.features import count_class
from rmacheck.cases.features import features as all_features
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome, held_back, without_window
from rmacheck.results.expectations import Entry, Expectations
from rmacheck.results.run import Result
from rmacheck.standard.tables import CALLS

FeatureSet = frozenset[tuple[str, object]]  # names and values, as cases.features gives them
_RECENT_DEATHS = 12
_WINDOW_FEATURES = ("program", "window", "memory", "info", "inquiry", "address", "thread_level")
_OF_THE_BUFFERS = (*LAYOUT_AXES, "arguments")
_PAST_TENSE = {"crash": "crashed", "hang": "hung"}
_MOST_REMEMBERED = 1 << 13  # sets of features


@lru_cache(maxsize=1 << 14)
def _of_axes(suite: str, axes: Axes) -> FeatureSet:
    """All axes that the id names, but the count only roughly."""
    particular = axes.named.keys() - {"window", "sync", "count"}
    names = ["window", "count_class", *particular, *(["sync"] if suite == "sync" and not particular else [])]
    chosen = {name: count_class(axes.count) if name == "count_class" else axes.value(name) for name in names}
    return frozenset((chosen | {"thread_level": "multiple"} if axes.threaded else chosen).items())


def _features(case: Case) -> FeatureSet:
    """The features by which cases are similar. The operator does not count."""
    if case.axes.program:
        return frozenset((name, all_features(case).get(name)) for name in ("program", "window", "datatype"))
    return _of_axes(case.suite, case.axes) | {("datatype", case.datatype), ("fetches", CALLS[case.call].fetches)}


def _any_call(features: FeatureSet) -> FeatureSet:
    return frozenset(feature for feature in features if feature[0] != "fetches")


def features_on_any_window(case: Case) -> FeatureSet:
    return frozenset(feature for feature in _any_call(_features(case)) if feature[0] != "window")


class HeldBack:
    def __init__(self, results: list[Result], expectations: Expectations) -> None:
        self._results, self._expectations = results, expectations
        # With each outcome, whether it is only for cases that an expectation names.
        self._held: dict[tuple[FeatureSet, bool], Outcome] = {}
        self._by_case: dict[Case, Outcome] = {}
        self._by_features: dict[FeatureSet, list[tuple[Outcome, bool]]] = {}
        self._blamed: list[tuple[FeatureSet, Case]] = []
        self.deadly_datatypes: set[str] = set()
        self._lacks_a_window = False

    def _hold(self, common: FeatureSet, outcome: Outcome, cause: Case) -> None:
        # An expected fault must not keep a new one from showing, so it holds nothing beyond the expectations.
        named_only = self._expectations.excusing(cause, outcome["symptom"]) is not None
        self._held.setdefault((common, named_only), outcome)
        self._by_features.clear()

    def _never_passed(self, common: FeatureSet) -> bool:
        return not any(verdict["verdict"] == "pass" and common <= _features(case) for case, verdict in self._results)

    def _is_a_cause(self, deaths: tuple[FeatureSet, ...]) -> bool:
        """Whether what three deaths share is more than chance."""
        shared = frozenset.intersection(*deaths)
        names = {name for name, _ in shared}
        # If each passed its buffers in some special way, that is the likelier cause.
        if {"datatype", "window"} <= names and any(dict(own).keys().isdisjoint(_OF_THE_BUFFERS) for own in deaths):
            return True
        particular = names - {"window", "count_class", "fetches"} or ("count_class", "zero") in shared
        return bool(particular) and self._never_passed(shared)

    def blame(self, cause: Case, symptom: str, *, charged: bool, confirmed: bool = True) -> None:
        """Holds back the cases that have this one's features, under any operator and call.

        A case that is only suspected must be blamed twice. After three deaths, what they share is held back too.
        """
        features, how = _features(cause), _PAST_TENSE[symptom]
        outcome = held_back(cause.id, symptom, f"a similar case {how if charged else f'ran before a launch {how}'}")
        self.deadly_datatypes.add(cause.datatype)
        if cause.axes.program:
            return self._hold(features, outcome, cause) if confirmed else None  # programs share too little to say more
        if confirmed or any(_any_call(features) == _any_call(earlier) for earlier, _ in self._blamed):
            # Calls that fetch run other code, which is worth a second death where cases are plainest.
            self._hold(features if charged and cause.suite == "values" else _any_call(features), outcome, cause)
        recent = [earlier for earlier, _ in self._blamed[-_RECENT_DEATHS:]]
        self._blamed.append((features, cause))
        for shared in {features & a & b for a, b in combinations(recent, 2) if self._is_a_cause((features, a, b))}:
            common = _any_call(shared) if {"datatype", "window"} <= dict(shared).keys() else shared
            for dead in (dead for own, dead in self._blamed if common <= own):
                self._hold(common | {("datatype", dead.datatype)}, outcome, cause)

    def hold_window(self, cause: Case) -> None:
        """Holds back the cases that need a kind of window that was refused. The ranks forget it at a restart."""
        common = frozenset(feature for feature in _features(cause) if feature[0] in _WINDOW_FEATURES)
        self._held.setdefault((common, False), without_window(cause.id))
        self._lacks_a_window = True
        self._by_features.clear()

    def hold_expected(self, cases: Iterable[Case], example: Case, entry: Entry) -> None:
        outcome = held_back(example.id, entry.outcome, f"cases like it are expected to {entry.outcome}")
        self._by_case |= dict.fromkeys(cases, outcome)

    def outcome(self, case: Case) -> Outcome | None:
        if case in self._by_case or not (case.datatype in self.deadly_datatypes or self._lacks_a_window):
            return self._by_case.get(case)
        features = _features(case)
        if features not in self._by_features:
            if len(self._by_features) > _MOST_REMEMBERED:
                self._by_features.clear()
            self._by_features[features] = [
                (held, named_only)
                for (common, named_only), held in self._held.items()
                if common <= features
                and (not case.axes.program or "program" in dict(common) or held["symptom"] == "no_window")
            ]
        for held, named_only in self._by_features[features]:
            if not named_only or self._expectations.excusing(case, held["symptom"]):
                return held
        return None


def expected_deaths(entries: list[Entry], cases: list[Case]) -> list[tuple[Entry, Case, list[Case]]]:
    """Returns each entry that expects a crash or hang, with the case that stands for it and all that it covers."""
    expected = []
    for entry in (entry for entry in entries if entry.deadly):
        if covered := entry.among(cases):
            example = entry.example if entry.example and entry.example in covered else min(covered, key=simplicity)
            expected.append((entry, example, covered))
    return expected
