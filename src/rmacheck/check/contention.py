"""Measures whether the contenders of a trial really met.

Time spent side by side does not show that: one rank may be done with a location before the other comes to it.
Two calls meet if they are issued on different cores, one directly after the other, at the same or neighbouring bytes.
"""

from collections.abc import Sequence

import numpy as np

from rmacheck.check.record import Timeline

_WORD = 8  # bytes that a processor may read and write together


def meetings(timelines: Sequence[Timeline]) -> int:
    cores = list(dict.fromkeys(timeline.core for timeline in timelines))
    if len(cores) < 2:
        return 0
    order = np.concatenate([timeline.times for timeline in timelines]).argsort(kind="stable")
    core = np.repeat([cores.index(each.core) for each in timelines], [len(each.times) for each in timelines])[order]
    first, last = np.concatenate([timeline.reach for timeline in timelines]).take(order, axis=0).T
    near = (first[1:] <= last[:-1] + _WORD) & (first[:-1] <= last[1:] + _WORD)
    return int(np.count_nonzero(near & (core[1:] != core[:-1])))


def parallelism(timelines: Sequence[Timeline]) -> float:
    """How many contenders were issuing calls at a time, on average."""
    span = max(each.times[-1] for each in timelines) - min(each.times[0] for each in timelines)
    return float(sum(each.times[-1] - each.times[0] for each in timelines) / span) if span else 1.0
