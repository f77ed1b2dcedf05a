"""Whether the calls on one location can be put in a serial order. Numbers stand for the values."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

MOST_STATES = 20_000
# A call is what it leaves for each value that it may find, and the value that it fetched, if it fetches.
Chain = Sequence[tuple[Mapping[int, int], int | None]]


class Witness(NamedTuple):
    kind: str  # "fetched too often", "final value never written" or "cut off"
    value: int
    calls: list[int]  # positions in the history
    written: int = 0  # how often the value came to be, the initial state included


def find_witness(initial: int, final: int, fetched: Sequence[int], left: Sequence[int]) -> Witness | None:
    """For calls that all fetch. Returns None if a serial order exists.

    Each call is an edge from the value that it fetched to the value that it left. A serial order exists exactly when
    the edges form one trail from the initial value to the final one (an Euler trail).
    """
    if sorted([*left, initial]) != sorted([*fetched, final]):
        written, consumed = Counter([*left, initial]), Counter([*fetched, final])
        value = next(value for value, times in consumed.items() if times > written[value])
        calls = [position for position, seen in enumerate(fetched) if seen == value]
        return Witness("fetched too often" if calls else "final value never written", value, calls, written[value])
    successors = defaultdict(list)
    for before, after in zip(fetched, left):
        successors[before].append(after)
    reached = [initial]
    for value in reached:
        if value in successors:
            reached += successors.pop(value)
    for value in successors:
        return Witness("cut off", value, [fetched.index(value)], left.count(value))
    return None


def _greedily(value: int, final: int, chains: Sequence[Chain]) -> bool:
    """Takes a call that fetched the current value if there is one, and otherwise one that fetched nothing."""
    left = [list(reversed(chain)) for chain in chains]
    while True:
        blind = None
        for chain in left:
            if chain:
                fetched = chain[-1][1]
                if fetched == value:
                    break
                if fetched is None:
                    blind = chain
        else:
            if blind is None:
                return value == final and not any(left)
            chain = blind
        value = chain.pop()[0][value]


def can_interleave(initial: int, final: int, chains: Sequence[Chain]) -> bool | None:
    """Whether some serial order keeps each chain in its order. Returns None if the search takes too long."""
    if _greedily(initial, final, chains):
        return True
    start, end = ((0,) * len(chains), initial), (tuple(map(len, chains)), final)
    queue, seen = [(0, start)], {start}
    while queue and end not in seen:
        cost, (taken, value) = heapq.heappop(queue)
        heads = [(own, *chain[done]) for own, (chain, done) in enumerate(zip(chains, taken)) if done < len(chain)]
        for own, leaves, fetched in heads:
            if fetched is None or fetched == value:
                state = (*taken[:own], taken[own] + 1, *taken[own + 1 :]), leaves[value]
                if state not in seen:
                    seen.add(state)
                    # Orders that explain many fetches by few other calls are the likeliest.
                    heapq.heappush(queue, (cost + 1 if fetched is None else cost - 2, state))
        if len(seen) > MOST_STATES:
            return None
    return end in seen
