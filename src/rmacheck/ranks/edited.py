"""The tests under `rmacheck run`, where they have marks, fixtures or a conftest.py of the user's own."""

import inspect
import os
from collections.abc import Generator
from itertools import takewhile
from typing import NoReturn

import pytest

from rmacheck.cases.items import module_of
from rmacheck.folders import DATA
from rmacheck.ranks.leaving import leave, leave_on
from rmacheck.ranks.pytest_session import PytestSession, item_of_node, test_of
from rmacheck.ranks.supervised import SupervisedSession

_OPTIONS = (
    *("-c", "/dev/null", "--rootdir", str(DATA), "--confcutdir", str(DATA)),
    *("--capture=no", "--assert=plain", "-p", "rmacheck.plugin", "-p", "pytest_mpi", "--with-mpi"),
    *(f"-pno:{name}" for name in ("faulthandler", "junitxml", "doctest")),
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "terminal", "debugging")),
)
_SETTINGS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}


class EditedSession(SupervisedSession, PytestSession):
    __name__ = "rmacheck-session"  # pytest registers it under this name, by which the plugin finds it

    def run(self) -> NoReturn:
        cache = f"cache_dir={self._rank.folder.resolve() / 'cache'}"  # pytest refuses a ".." there
        os.environ.update(_SETTINGS)
        status = pytest.main([*_OPTIONS, "-o", cache, *(str(module_of(suite)) for suite in self._suites)], [self])
        leave(f"rmacheck: pytest ended with status {status} before its first test")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: object) -> list[pytest.Item] | None:
        """A launch after a death has few tests to run, and should not pay for collecting the rest."""
        marks = vars(obj).get("pytestmark", ()) if inspect.isfunction(obj) else ()
        if any(mark.name == "rma" and test_of(mark)[:2] not in self._by_test for mark in marks):
            return []
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> NoReturn:
        by_item = {item_of_node(node): node for node in session.items if hasattr(node, "callspec")}
        nodes = [by_item[item] for item in takewhile(by_item.__contains__, self.items)]
        self._rank.start()
        for node, following in zip(nodes, [*nodes[1:], None]):
            node.ihook.pytest_runtest_protocol(item=node, nextitem=following)
        self._rank.finish()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "teardown" and report.failed:
            self.conclude(RuntimeError(report.longreprtext))
        return report

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> NoReturn:
        leave_on(excinfo.value)
