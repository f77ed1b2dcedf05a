"""Bounds the work of judging a program. Work is counted and not timed, so every machine gives the same answer."""

import math

from rmacheck.program.form import Step


class TooLarge(Exception):
    """An allowance of work is used up."""

    def __init__(self, work: "Work", says: str, step: tuple[int, Step] | None = None) -> None:
        super().__init__(says)
        self.work, self.says, self.steps = work, says, (step,) if step else ()


class Work:
    """An allowance, in units of about a microsecond. What it spends is also spent from the one that it is part of."""

    def __init__(self, allowed: float = math.inf, within: "Work | None" = None) -> None:
        self.left, self._within = allowed, within

    def spend(self, units: int, says: str, step: tuple[int, Step] | None = None) -> None:
        """`says` tells what is too large if this is the last, and `step` gives a rank and the step to blame."""
        if self._within:
            self._within.spend(units, says, step)
        self.left -= units
        if self.left < 0:
            raise TooLarge(self, says, step)
