"""How soon a stall is taken for a hang, where a mistake cannot change the run's status."""

from rmacheck.cases.case import Case
from rmacheck.launch.holding import FeatureSet, features_on_any_window

_LEAST_SHARE = 0.1  # of the timeout; a long race reports only four times a second
_AFTER_ITS_LIKE = 0.2  # of the timeout, all of which a similar case has had
_MARGIN = 4  # over the longest stall that ended well


class Suspicion:
    """It goes by suite, since a race or a program takes a hundred times as long as a plain case."""

    def __init__(self) -> None:
        self._longest: dict[str, float] = {}
        self._hung: set[FeatureSet] = set()

    def note(self, suite: str, share: float) -> None:
        """A case of this suite has gone on after making no progress for this share of its timeout."""
        self._longest[suite] = max(self._longest.get(suite, 0), share)

    def note_hang(self, case: Case) -> None:
        """It has failed the library, by a hang that nobody expected."""
        self._hung.add(features_on_any_window(case))

    def share(self, suite: str) -> float:
        """The share of its timeout after which a case of this suite is suspected."""
        return min(max(_MARGIN * self._longest.get(suite, 0), _LEAST_SHARE), 1)

    def share_to_charge(self, case: Case) -> float:
        """The share of its timeout that a second try gets."""
        is_known = features_on_any_window(case) in self._hung
        return max(self.share(case.suite), _AFTER_ITS_LIKE) if is_known else 1
