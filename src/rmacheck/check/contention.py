"""Measures whether the contenders of a trial really met.

Time spent side by side does not show that: one rank may be done with a location before the other comes to it.
Two calls meet if they are issued on different cores, one directly after the other, at the same or nearby bytes.
"""

from collections.abc import Sequence

import numpy as np

from rmacheck.check.record import Timeline

_FLOAT = 8  # bytes of a time


def meetings(timelines: Sequence[Timeline], nearby: int) -> int:
    cores = list(dict.fromkeys([timeline.core for timeline in timelines]))
    if len(cores) < 2:
        return 0
    order = np.frombuffer(b"".join([each.times for each in timelines])).argsort(kind="stable")
    calls = [len(each.times) // _FLOAT for each in timelines]
    core = np.array([cores.index(each.core) for each in timelines]).repeat(calls)[order]
    reach = np.frombuffer(b"".join([each.reach for each in timelines]), np.int64).reshape(-1, 2)
    first, last = reach.take(order, axis=0).T
    near = (first[1:] <= last[:-1] + nearby) & (first[:-1] <= last[1:] + nearby)
    return int(np.count_nonzero(near & (core[1:] != core[:-1])))


def parallelism(timelines: Sequence[Timeline]) -> float:
    """How many contenders were issuing calls at a time, on average."""
    times = [memoryview(each.times).cast("d") for each in timelines]
    starts, ends = [own[0] for own in times], [own[-1] for own in times]
    span = max(ends) - min(starts)
    return (sum(ends) - sum(starts)) / span if span else 1.0
