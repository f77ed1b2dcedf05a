"""How soon a stall is first taken for a hang, where a mistake costs only a second try with the whole timeout."""

_LEAST_SHARE = 0.1  # of the timeout; a long race reports only four times a second
_MARGIN = 4  # over the longest stall that ended well


class Suspicion:
    """It goes by suite, since a race or a program takes a hundred times as long as a plain case."""

    def __init__(self) -> None:
        self._longest: dict[str, float] = {}

    def note(self, suite: str, share: float) -> None:
        """A case of this suite has gone on after making no progress for this share of its timeout."""
        self._longest[suite] = max(self._longest.get(suite, 0), share)

    def share(self, suite: str) -> float:
        """The share of its timeout after which a case of this suite is suspected."""
        return min(max(_MARGIN * self._longest.get(suite, 0), _LEAST_SHARE), 1)
