"""Evidence that the contenders of a trial really ran against each other.

Every figure is a duration on one rank's own clock, so hosts need not agree on the time.
"""

from collections.abc import Sequence
from typing import NamedTuple

# Time slicing interleaves contenders too, but it cannot make their CPU time exceed the wall time.
LEAST_PARALLELISM = 1.2


class Timing(NamedTuple):
    """Barriers make each contender's `span` enclose every contender's `inside`."""

    span: float
    inside: float
    issuing: float  # from the start of `inside` to the return of the last call
    cpu: float  # this thread's CPU time during `inside`


def parallelism(timings: Sequence[Timing]) -> float:
    """CPU time over wall time, or 0 unless two contenders each began before the other had made its last call."""
    span = min(timing.span for timing in timings)
    # A contender began at most span - inside after the span did.
    latest_start = [span - timing.inside for timing in timings]
    interleaved = any(
        timings[a].issuing > latest_start[b] and timings[b].issuing > latest_start[a]
        for a in range(len(timings))
        for b in range(a)
    )
    return sum(timing.cpu for timing in timings) / span if interleaved else 0.0
