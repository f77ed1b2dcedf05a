"""A session as a pytest plugin, for `mpiexec pytest` and for suites that have been edited to need pytest."""

import re
from collections.abc import Generator, Iterator
from functools import cached_property
from typing import Any

import pytest

from rmacheck.cases.items import Item
from rmacheck.ranks.session import Session, Test

_ENDS_A_TEST = (Exception, pytest.fail.Exception, pytest.skip.Exception)


def test_of(marker: pytest.Mark) -> Test:
    named = marker.kwargs
    return named["suite"], named.get("test") or named["program"], named.get("call")


def item_of_node(node: pytest.Item) -> Item | None:
    marker = node.get_closest_marker("rma")
    if marker is None:
        return None
    (suite, test, call), given = test_of(marker), node.callspec.params  # type: ignore[attr-defined]
    return Item(suite, test, given.get("call", call), given["op"], given["datatype"])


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


class PytestSession(Session):
    @cached_property
    def _by_test(self) -> dict[tuple[str, str], list[Item]]:
        by_test: dict[tuple[str, str], list[Item]] = {}
        for item in self.items:
            by_test.setdefault(item[:2], []).append(item)
        return by_test

    def parametrize(self, metafunc: pytest.Metafunc) -> None:
        """Gives a generated test one item for each operator and datatype of its selected cases."""
        suite, test, call = test_of(next(metafunc.definition.iter_markers("rma")))
        names = ("op", "datatype") if call is not None else ("call", "op", "datatype")
        own = [item[-len(names) :] for item in self._by_test.get((suite, test), []) if call in (None, item.call)]
        ids = {"-".join(filter(None, values)) or "all": values for values in own}
        ids = {name: ids[name] for name in _not_deselected(metafunc, list(ids))}
        metafunc.parametrize(names, list(ids.values()), ids=list(ids))

    def why_left(self, error: BaseException | None) -> str | None:
        if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception)):
            return f"skipped by the test: {error.msg}"
        return super().why_left(error)

    def trials(self) -> Iterator[Any]:
        if objection := self._vote(None):
            pytest.skip(objection)
        return super().trials()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        ours = item_of_node(item)
        if ours is None:
            return (yield)
        self.begin(ours)
        try:
            return (yield)
        except _ENDS_A_TEST as error:
            self.conclude(error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, Any, Any]:
        if item_of_node(pyfuncitem) is None:
            return (yield)
        ended_by = None
        try:
            yield
        except _ENDS_A_TEST as error:
            ended_by = error
        self.conclude(ended_by)
        return True
