"""How a generated test is run, which goes alike under the launcher and under plain pytest.

A session is a pytest plugin. It sees to it that each case of a test gets an outcome, however the test ends.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.ranks.runner import Runner

ENDS_A_TEST = (Exception, pytest.fail.Exception, pytest.skip.Exception)
Test = tuple[str, str, str | None]  # a suite, a test and a call; a test without a call takes any


def test_of(marker: pytest.Mark) -> Test:
    named = marker.kwargs
    return named["suite"], named.get("test") or named["program"], named.get("call")


def item_of_node(node: pytest.Item) -> Item | None:
    marker = node.get_closest_marker("rma")
    if marker is None:
        return None
    (suite, test, call), given = test_of(marker), node.callspec.params  # type: ignore[attr-defined]
    return Item(suite, test, given.get("call", call), given["op"], given["datatype"])


def why_left(error: BaseException | None) -> str | None:
    """Why a test left cases undone, if it chose to."""
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
        return f"skipped by the test: {error.msg}"
    return None if error else "the test ended before this case"


def _not_deselected(metafunc: pytest.Metafunc, ids: list[str]) -> list[str]:
    """Leaves out ids that -k is sure to deselect, since making thousands of items takes pytest seconds.

    Without `not`, an item is selected only if some word is in its name, or in the names and marks of its parents.
    """
    words = set(re.findall(r"[^\s()]+", metafunc.config.option.keyword.lower())) - {"and", "or"}
    test = metafunc.definition
    inherited = ["parametrize", *test.keywords, *test.listextrakeywords(), *vars(metafunc.function)]
    if not words or "not" in words or any(word in name.lower() for word in words for name in inherited):
        return ids
    return [each for each in ids if any(word in f"{test.name}[{each}]".lower() for word in words)]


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
        self._by_test: dict[tuple[str, str], list[Item]] = {}

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Gives a generated test one item for each operator and datatype of its selected cases."""
        if not self._by_test:
            for item in self.items:
                self._by_test.setdefault(item[:2], []).append(item)
        suite, test, call = test_of(next(metafunc.definition.iter_markers("rma")))
        names = ("op", "datatype") if call is not None else ("call", "op", "datatype")
        own = [item[-len(names) :] for item in self._by_test.get((suite, test), []) if call in (None, item.call)]
        ids = {"-".join(filter(None, values)) or "all": values for values in own}
        ids = {name: ids[name] for name in _not_deselected(metafunc, list(ids))}
        metafunc.parametrize(names, list(ids.values()), ids=list(ids))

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

    def _take_up(self, cases: list[Case]) -> None:
        self._cases, self._recorded, self._voted, self._failed = cases, 0, False, []

    def _vote(self, objection: str | None) -> str | None:
        """Collective, once for each item: a test that one rank skips is skipped by all."""
        if not self._voted:
            objections = self.world.comm.allgather(objection) if self._runner.any_rank(bool(objection)) else []
            self._voted, self._objection = True, next(filter(None, objections), None)
        return self._objection

    def trials(self) -> Iterator[Any]:
        if objection := self._vote(None):
            pytest.skip(objection)
        return self._runner.trials(self._cases[self._recorded :])

    def _give_the_rest(self, outcome: Outcome) -> None:
        for case in self._cases[self._recorded :]:
            self.record(case, outcome)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        ours = item_of_node(item)
        if ours is None:
            return (yield)
        self.begin(ours)
        try:
            return (yield)
        except ENDS_A_TEST as error:
            self.conclude(error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
        if item_of_node(pyfuncitem) is None:
            return (yield)
        ended_by = None
        try:
            yield
        except ENDS_A_TEST as error:
            ended_by = error
        self.conclude(ended_by)
        return True
