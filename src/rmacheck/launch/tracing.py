"""Finds the cases that an uncharged death needs, by rerunning parts of its launch."""

from collections.abc import Callable
from typing import NamedTuple

from rmacheck.cases.case import Case


class Trace(NamedTuple):
    recurred: bool | None  # None: the whole launch was not rerun
    needs: list[Case] | None  # the fewest earlier cases after which it was seen to die


class OutOfReruns(Exception):
    pass


class Tracer:
    """`dies` reruns some of the earlier cases, followed by whatever the launch died in.

    It returns how many cases were finished when that died, or None if it lived. It may raise OutOfReruns.
    """

    def __init__(self, earlier: list[Case], dies: Callable[[list[Case]], int | None]) -> None:
        self._earlier, self._rerun = earlier, dies
        self._answers: dict[tuple[Case, ...], int | None] = {}
        self._fewest: list[Case] | None = None

    def _dies(self, part: list[Case]) -> bool:
        if tuple(part) not in self._answers:
            self._answers[tuple(part)] = self._rerun(part)
        if self._answers[tuple(part)] is None:
            return False
        self._fewest = part
        return True

    def _halve(self) -> None:
        """A rerun that died early has named a likely cause, which is tried first."""
        if self._fewest and (finished := self._answers[tuple(self._fewest)] or 0) < len(self._fewest):
            self._dies([self._fewest[finished]])
        while self._fewest and (middle := len(self._fewest) // 2):
            if not (self._dies(self._fewest[middle:]) or self._dies(self._fewest[:middle])):
                return

    def trace(self, suspects: list[Case], expected: Callable[[Case], bool], *, harmless_alone: bool) -> Trace:
        """`expected` says whether an expectation would excuse a death that this case brought about."""
        known = list(filter(expected, self._earlier))
        others = [case for case in self._earlier if not expected(case)]
        if harmless_alone:
            self._answers[()] = None
        try:
            # A known fault explains the death only if the launch lives without its cases, and dies of them alone.
            if known and not self._dies(others):
                if not others:
                    return Trace(None, known)
                if self._dies(known):
                    return Trace(True, known)
            parts = [[], suspects[-1:], suspects, self._earlier]
            if self._fewest is None and not any(map(self._dies, parts)):
                return Trace(False, None)
            if self._fewest and not self._dies([]):
                self._halve()
        except OutOfReruns:
            pass
        return Trace(None if self._fewest is None else True, self._fewest)
