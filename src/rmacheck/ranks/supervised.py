"""The generated tests under `rmacheck run`, where the launcher chooses their cases."""

import sys
from collections.abc import Callable
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NoReturn

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item, module_of
from rmacheck.cases.scripts import add_script, scripts_in
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.exchange.journal import LEFT_A_CASE
from rmacheck.exchange.tasks import GeneratedTests
from rmacheck.ranks.leaving import leave, leave_on
from rmacheck.ranks.session import Session, Test

if TYPE_CHECKING:
    from rmacheck.ranks.worker import Rank

_MOST_ABANDONED = 48 << 20  # bytes of windows, each with its buffers; a fresh launch is the only way to be rid of them
_Function = Callable[..., None]


def _tests_of(suites: list[str]) -> dict[Test, _Function]:
    """The modules use pytest only to mark their tests, so they are given marks that list the tests instead."""
    tests: dict[Test, _Function] = {}

    def rma(suite: str, test: str, call: str | None = None) -> Callable[[_Function], _Function]:
        return lambda function: tests.setdefault((suite, test, call), function)

    marks: Any = SimpleNamespace(mark=SimpleNamespace(rma=rma, rma_format=lambda _: None, mpi=lambda min_size: None))
    sys.modules["pytest"] = marks
    for path in map(module_of, suites):
        spec = spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        spec.loader.exec_module(module_from_spec(spec))
    del sys.modules["pytest"]
    return tests


class SupervisedSession(Session):
    def __init__(self, rank: "Rank", batch: GeneratedTests) -> None:
        super().__init__(rank.runner)
        self._rank, self._axes = rank, batch.items
        self.items = list(batch.items)
        self._suites = list(dict.fromkeys(item.suite for item in self.items))
        rank.on_outcome = self.note
        for text in batch.scripts:
            add_script(*scripts_in(text, Path()))

    def record(self, case: Case, outcome: Outcome) -> None:
        self._rank.record(case, outcome)

    def begin(self, item: Item) -> None:
        windows = self._runner.windows
        if windows.abandoned_bytes > min(_MOST_ABANDONED, windows.room // 2):
            self._rank.finish()
        self._take_up(list(map(item.case, self._axes[item].split())))

    def conclude(self, error: BaseException | None) -> None:
        if self.is_closing_assertion(error) or (not error and self._recorded == len(self._cases)):
            return
        reason = self.why_left(error)
        if not reason:
            assert error
            leave_on(error)
        if self._runner.current:
            leave(f"{LEFT_A_CASE} {' '.join(reason.split())}")
        self._give_the_rest(not_run(self._vote(reason) or reason, "test"))

    def run(self) -> NoReturn:
        """Calls the tests itself, since pytest takes longer to start than most launches after a death last."""
        tests = _tests_of(self._suites)
        self._rank.start()
        for item in self.items:
            if function := tests.get(item[:3]):
                arguments: tuple[str | None, ...] = item[3:]
            elif function := tests.get((*item[:2], None)):
                arguments = item[2:]
            else:
                break
            self.begin(item)
            try:
                function(self.fixture, *arguments)
            except Exception as error:
                self.conclude(error)
            else:
                self.conclude(None)
        self._rank.finish()
