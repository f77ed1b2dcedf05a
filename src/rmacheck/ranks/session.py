"""How a generated test is run, which goes alike under the launcher and under plain pytest.

A session sees to it that each case of a test gets an outcome, however the test ends.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.ranks.runner import Runner

Test = tuple[str, str, str | None]  # a suite, a test and a call; a test without a call takes any


class Rma:
    """The `rma` fixture."""

    def __init__(self, session: "Session") -> None:
        self._session = session

    def trials(self, op: str | None, datatype: str) -> Iterator[Any]:
        """Yields one trial for each selected case of this test's operator and datatype, and several for a race."""
        return self._session.trials()

    @property
    def failures(self) -> list[str]:
        """The ids of this test's cases that have failed on any rank. Plain pytest leaves out the expected ones."""
        return self._session.failures()

    def explain(self) -> str:
        """The message of a test's closing assertion."""
        return self._session.explain()

    def __repr__(self) -> str:
        return "rma"


class Session(ABC):
    items: list[Item]

    def __init__(self, runner: Runner) -> None:
        self.world, self._runner = runner.world, runner
        self.fixture = Rma(self)
        self._cases: list[Case] = []  # of the test that is running
        self._failed: list[str] = []
        self._recorded = 0
        self._voted = False
        self._objection: str | None = None

    @abstractmethod
    def begin(self, item: Item) -> None: ...

    @abstractmethod
    def record(self, case: Case, outcome: Outcome) -> None:
        """Keeps the outcome, and passes it to `note`."""

    @abstractmethod
    def conclude(self, error: BaseException | None) -> None:
        """Called once for each `begin`, with what ended the test or its set-up."""

    def note(self, case: Case, outcome: Outcome) -> None:
        self._recorded += 1
        if outcome["verdict"] in FAILING:
            self._failed.append(case.id)

    def failures(self) -> list[str]:
        return self._failed

    def explain(self) -> str:
        return "\n".join(self.failures())

    def is_closing_assertion(self, error: BaseException | None) -> bool:
        """Whether the test failed for its cases' failures, and not for a fault of its own."""
        return isinstance(error, AssertionError) and self._recorded == len(self._cases) and bool(self.failures())

    def why_left(self, error: BaseException | None) -> str | None:
        """Why a test left cases undone, if it chose to."""
        return None if error else "the test ended before this case"

    def _take_up(self, cases: list[Case]) -> None:
        self._cases, self._recorded, self._voted, self._failed = cases, 0, False, []

    def _vote(self, objection: str | None) -> str | None:
        """Collective, once for each item: a test that one rank skips is skipped by all."""
        if not self._voted:
            objections = self.world.comm.allgather(objection) if self._runner.any_rank(bool(objection)) else []
            self._voted, self._objection = True, next(filter(None, objections), None)
        return self._objection

    def trials(self) -> Iterator[Any]:
        return iter(()) if self._vote(None) else self._runner.trials(self._cases[self._recorded :])

    def _give_the_rest(self, outcome: Outcome) -> None:
        for case in self._cases[self._recorded :]:
            self.record(case, outcome)
