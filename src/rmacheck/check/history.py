"""Whether the fetching updates of one location can be put in a serial order.

Each call is an edge from the value it fetched to the value it left. A serial order exists exactly
when the edges form one trail from the initial value to the final one (an Euler trail).
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple


class Witness(NamedTuple):
    kind: str  # "fetched too often", "final value never written" or "cut off"
    value: int
    calls: list[int]  # positions in the history
    written: int = 0  # how often the value came to be, the initial state included


def find_witness(initial: int, final: int, fetched: Sequence[int], left: Sequence[int]) -> Witness | None:
    """None if a serial order exists. Each value is given as a number that stands for it."""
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
