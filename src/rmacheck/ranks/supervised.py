"""The generated tests under `rmacheck run`: pytest collects them, and the launcher chooses their cases."""

import inspect
import os
import re
from collections import deque
from collections.abc import Generator
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.cases.scripts import add_script, scripts_in
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.exchange.journal import LEFT_A_CASE
from rmacheck.exchange.tasks import GeneratedTests
from rmacheck.folders import DATA, SUITES
from rmacheck.ranks.leaving import leave, leave_on
from rmacheck.ranks.session import ENDS_A_TEST, Session, item_of_node, test_of, why_left

if TYPE_CHECKING:
    from rmacheck.ranks.worker import Rank

_MOST_ABANDONED = 48 << 20  # bytes of windows, each with its buffers; a fresh launch is the only way to be rid of them
_OWN_FIXTURES = {"rma", "call", "op", "datatype", "pytestconfig", "request"}
_OPTIONS = (
    *("-c", "/dev/null", "--rootdir", str(DATA), "--confcutdir", str(DATA)),
    *("--capture=no", "--assert=plain", "-p", "rmacheck.plugin", "-p", "pytest_mpi", "--with-mpi"),
    *(f"-pno:{name}" for name in ("faulthandler", "junitxml", "doctest")),
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "terminal", "debugging")),
)
_SETTINGS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


class SupervisedSession(Session):
    __name__ = "rmacheck-session"  # pytest registers it under this name, by which the plugin finds it

    def __init__(self, rank: "Rank", batch: GeneratedTests) -> None:
        super().__init__(rank.runner)
        self._rank, self._axes = rank, batch.items
        self.items = list(batch.items)
        self._tests = {item[:2] for item in self.items}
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
        reason = why_left(error)
        if not reason:
            assert error
            leave_on(error)
        if self._runner.current:
            leave(f"{LEFT_A_CASE} {' '.join(reason.split())}")
        self._give_the_rest(not_run(self._vote(reason) or reason, "test"))

    def _is_ordinary(self, metafunc: pytest.Metafunc) -> bool:
        """Whether pytest would do nothing but call the test. Its items and reports cost more than most tests do."""
        plugins, ranks = metafunc.config.pluginmanager.list_name_plugin(), len(self.world.hosts)
        conftests = [plugin for name, plugin in plugins if "conftest" in name]
        return (
            list(inspect.signature(metafunc.function).parameters)
            in (["rma", "op", "datatype"], ["rma", "call", "op", "datatype"])
            and set(metafunc.fixturenames) <= _OWN_FIXTURES
            and metafunc.cls is None
            and all(
                mark.name in ("rma", "rma_format") or (mark.name == "mpi" and mark.kwargs.get("min_size", 0) <= ranks)
                for mark in metafunc.definition.iter_markers()
            )
            and not any(re.match("pytest_(?!plugins)", name) for plugin in conftests for name in dir(plugin))
        )

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        if not self._is_ordinary(metafunc):
            super().parametrize(metafunc)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """A launch after a death has few tests to run, and should not pay for collecting the rest."""
        marks = vars(obj).get("pytestmark", ()) if inspect.isfunction(obj) else ()
        if any(mark.name == "rma" and test_of(mark)[:2] not in self._tests for mark in marks):
            return []
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        # An ordinary test has one node, which stands for all its items. Any other has a node for each.
        nodes: dict[Any, Any] = {
            item_of_node(node) if hasattr(node, "callspec") else test_of(marker): node
            for node in session.items
            for marker in node.iter_markers("rma")
        }

        def node_of(item: Item) -> Any:
            return nodes.get(item) or nodes.get(item[:3]) or nodes.get((*item[:2], None))

        items = list(takewhile(node_of, self.items))
        through_pytest = deque(nodes[item] for item in items if item in nodes)
        self._rank.start()
        for item in items:
            if item in nodes:
                node = through_pytest.popleft()
                node.ihook.pytest_runtest_protocol(item=node, nextitem=through_pytest[0] if through_pytest else None)
                continue
            self.begin(item)
            try:
                node_of(item).function(self.fixture, *item[3 if item[:3] in nodes else 2 :])
            except ENDS_A_TEST as error:
                self.conclude(error)
            else:
                self.conclude(None)
        self._rank.finish()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown" and report.failed:
            self.conclude(RuntimeError(report.longreprtext))
        return report

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> NoReturn:
        leave_on(excinfo.value)


def run_tests(rank: "Rank", batch: GeneratedTests) -> NoReturn:
    suites = list(dict.fromkeys(item.suite for item in batch.items)) or ["values"]
    cache = f"cache_dir={rank.folder.resolve() / 'cache'}"  # pytest refuses a ".." there
    os.environ.update(_SETTINGS)
    files = [str(SUITES / f"test_{suite}.py") for suite in suites]
    status = pytest.main([*_OPTIONS, "-o", cache, *files], plugins=[SupervisedSession(rank, batch)])
    leave(f"rmacheck: pytest ended with status {status} before its first test")
