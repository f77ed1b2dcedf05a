"""Guesses which traits a failure comes of, from the programs so far, so that the search can avoid them at once."""

import math
from collections import defaultdict
from functools import reduce
from itertools import combinations
from operator import and_

from rmacheck.cases.program_features import INCIDENTAL, Uses

_MOST_TRAITS = 3
_WIDEST = 0.05  # the share of all programs that a guess may rule out
_DOUBT = 3  # passes that are counted against every guess, so that one failure alone does not look certain


class Sorts:
    """A set of programs is an integer, with one bit for each."""

    def __init__(self) -> None:
        self._having = defaultdict[str, int](int)  # by trait
        self._failed = self._programs = 0

    def note(self, uses: Uses, *, failed: bool) -> None:
        """For a program that was judged."""
        bit = 1 << self._programs
        self._programs += 1
        self._failed |= bit if failed else 0
        for use in uses:
            self._having[use] |= bit

    def guess(self, uses: Uses) -> list[str]:
        """Returns those traits of a noted failure that go best with failing. Of equal guesses, it takes the widest."""
        usual = self._failed.bit_count() / (self._programs + _DOUBT)
        traits = sorted(uses - INCIDENTAL)
        shares = {trait: self._having[trait].bit_count() / self._programs for trait in traits}

        def merit(sort: tuple[str, ...]) -> tuple[bool, float, float]:
            having = reduce(and_, map(self._having.__getitem__, sort))
            programs, failed = having.bit_count(), (having & self._failed).bit_count()
            width = math.prod(map(shares.__getitem__, sort))
            return width <= _WIDEST, failed * math.log(failed / (programs + _DOUBT) / usual), width

        sorts = (sort for size in range(1, _MOST_TRAITS + 1) for sort in combinations(traits, size))
        return list(max(sorts, key=merit))
