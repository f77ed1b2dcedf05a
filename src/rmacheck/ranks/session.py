"""One test's turn, which goes alike under the launcher and under plain pytest: each of its cases gets an outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import pytest

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.execute.trial import Trial
from rmacheck.execute.world import World
from rmacheck.ranks.runner import Runner

ENDS_A_TEST = (Exception, pytest.fail.Exception, pytest.skip.Exception)


def why_left(error: BaseException | None) -> str | None:
    """Why a test left cases undone, if it chose to."""
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        return f"skipped by the test: {error.msg}"
    return None if error else "the test ended before this case"


class Session(ABC):
    items: list[Item]

    def __init__(self) -> None:
        self.world = World()
        self._runner = Runner(self.world, self)
        self._cases: list[Case] = []
        self.failures: list[str] = []  # the ids of the cases of this turn that failed
        self._recorded = 0
        self._voted = False
        self._objection: str | None = None
        self._by_test: dict[tuple[str, str], list[Item]] = {}

    def items_of(self, suite: str, test: str) -> list[Item]:
        if not self._by_test:
            for item in self.items:
                self._by_test.setdefault(item[:2], []).append(item)
        return self._by_test.get((suite, test), [])

    @abstractmethod
    def begin(self, item: Item) -> None: ...

    @abstractmethod
    def conclude(self, error: BaseException | None) -> None:
        """Called once for each `begin`, with what ended the test or its set-up."""

    def record(self, case: Case, outcome: Outcome) -> None:
        self._recorded += 1
        if outcome["verdict"] in FAILING:
            self.failures.append(case.id)

    def beyond_the_cases(self, error: BaseException | None) -> BaseException | None:
        """What ended a test, unless it is only its closing assertion, which the cases' own outcomes tell of."""
        told = isinstance(error, AssertionError) and self.failures and self._recorded == len(self._cases)
        return None if told else error

    @abstractmethod
    def phase(self, name: str | None) -> None: ...

    def _take_up(self, cases: list[Case]) -> None:
        self._cases, self._recorded, self._voted, self.failures = cases, 0, False, []

    def _vote(self, objection: str | None) -> str | None:
        """Collective, once in a turn: a test that one rank skips is skipped by all."""
        if not self._voted:
            objections = self.world.comm.allgather(objection) if self._runner.any_rank(bool(objection)) else []
            self._voted, self._objection = True, next(filter(None, objections), None)
        return self._objection

    def trials(self) -> Iterator[Trial]:
        if objection := self._vote(None):
            pytest.skip(objection)
        return self._runner.trials(self._cases[self._recorded :])

    def _give_the_rest(self, outcome: Outcome) -> None:
        for case in self._cases[self._recorded :]:
            self.record(case, outcome)
