"""Which generated test runs a case. One pytest item is a test with one operator and datatype."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.case import Axes, Case, parse_axes, parse_id
from rmacheck.cases.scripts import is_shipped
from rmacheck.folders import DATA, SUITES
from rmacheck.standard.tables import CALLS

OTHER = "other"  # the test of a suite that hands its program to the executor
INDEX = SUITES / "index.json"
# What a generated module does not have as shipped, and pytest may act on.
_EDITS = (
    rb"pytest\.(?!mark\.(rma\(|rma_format\(|mpi\(min_size=2\)))",
    rb"\n(async def|def|class) (?!test_\w+\(rma, (call, )?op, datatype\):)",
    rb"import (?!(MPI|time|pytest)\n)",
)
_SHIPPED_CONFTEST = b'pytest_plugins = ["rmacheck.plugin"]\n'


class Item(NamedTuple):
    suite: str
    test: str
    call: str
    op: str | None
    datatype: str

    def case(self, particulars: str) -> Case:
        if self.suite == "programs":
            return parse_id(f"programs/{particulars}")
        return Case(self.suite, self.call, self.op, self.datatype, parse_axes(particulars))


def steps_name(call: str, axes: Axes) -> str:
    """A name for the steps of a matrix case, which all cases that a test runs have in common."""
    parts = {
        axes.algorithm or "": bool(axes.algorithm),
        axes.sync: True,
        "race": bool(axes.contest) and not axes.algorithm,
        "threads": axes.contest == "threads",
        f"with_{axes.completion}": axes.completion.startswith("flush"),
        "freed_types": axes.arguments == "freed_types",
        "queried": axes.inquiry == "shared_query",
        "mixed": CALLS[call].request and axes.mixed,
    }
    return "_".join(part for part, applies in parts.items() if applies)


@cache
def _written_tests() -> dict[str, dict[str, list[str]]]:
    """By suite and call."""
    return json.loads(INDEX.read_bytes()) if INDEX.exists() else {}


@cache
def _matrix_test(suite: str, call: str, axes: Axes) -> str:
    name = steps_name(call, axes)
    return name if name in _written_tests().get(suite, {}).get(call, ()) else OTHER


def module_of(suite: str) -> Path:
    return SUITES / f"test_{suite}.py"


@cache
def needs_pytest(suite: str) -> bool:
    """Whether pytest might do more with a suite's tests than call them."""
    conftests = [path.read_bytes() for path in (DATA / "conftest.py", SUITES / "conftest.py") if path.exists()]
    if not module_of(suite).exists() or set(conftests) - {_SHIPPED_CONFTEST}:
        return True
    text = module_of(suite).read_bytes()
    return any(re.search(edit, text) for edit in _EDITS)


def item_of(case: Case) -> Item:
    suite, call, op, datatype, axes = case
    if axes.program:
        return Item(suite, axes.program if is_shipped(axes.program) else OTHER, call, op, datatype)
    return Item(suite, _matrix_test(suite, call, axes), call, op, datatype)
