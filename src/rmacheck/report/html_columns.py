"""Runs as columns of small numbers, with each distinct axis setting and outcome stored once."""

import base64
import hashlib
import json
import sys
import zlib
from array import array
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.citing import checked_clauses
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.results.numbering import Numbering
from rmacheck.results.run import Run

ABSENT = 0  # the outcome number of a case that a run does not hold
_COMPRESSION = 4  # higher levels take twice as long to save a few percent


def packed(column: "array[int]") -> str:
    """Little-endian 32-bit numbers, deflated, in base 64."""
    if sys.byteorder == "big":
        column = column[:]
        column.byteswap()
    return base64.b64encode(zlib.compress(column, _COMPRESSION)).decode()


class Gist(NamedTuple):
    """What counting and filtering need to know of an outcome."""

    verdict: str | None
    clause: str | None = None
    trials: int = 0
    finding: int = 0  # counted from 1


class OutcomeColumn:
    """One run's outcome for each row. Evidence is compressed as it comes, so it is never held twice."""

    def __init__(self, run: Run, rows: Iterable[int], length: int) -> None:
        self.numbers = array("I", [ABSENT]) * length
        self.gists = [Gist(None)]
        self._known: dict[Hashable, int] = {}
        self._compressor = zlib.compressobj(_COMPRESSION)
        self._evidence = bytearray(self._compressor.compress(b"null"))
        owners = {case_id: number for number, finding in enumerate(run.findings, 1) for case_id in finding.cases}
        previous, number = None, ABSENT
        for row, (case, outcome) in zip(rows, run.results):
            if outcome["verdict"] in FAILING:
                owner = owners.get(case.id, 0)
                # A wrong operator also fails in a layout, but breaks the rule of its finding's smallest case.
                shared = owner and run.findings[owner - 1].clause
                number = self._number(outcome, owner, shared if shared and shared in checked_clauses(case) else None)
            elif outcome != previous:
                number = self._number(outcome, owners.get(outcome.get("cause", ""), 0))
            self.numbers[row], previous = number, outcome
        self.evidence = base64.b64encode(self._evidence + self._compressor.flush()).decode()  # a line of JSON each

    def _number(self, outcome: Outcome, finding: int, clause: str | None = None) -> int:
        key = finding, clause, hashlib.sha256(repr(outcome).encode()).digest()
        if key not in self._known:
            self._known[key] = len(self.gists)
            trials = outcome.get("trials", {}).get("run", 0)
            self.gists.append(Gist(outcome["verdict"], clause or outcome.get("clause"), trials, finding))
            self._evidence += self._compressor.compress(f"\n{json.dumps(outcome, separators=(',', ':'))}".encode())
        return self._known[key]


def _aligned(runs: list[Run]) -> tuple[list[Case], list[Iterable[int]]]:
    """The cases that any run holds, and for each run the row of each of its results."""
    cases = [result.case for result in runs[0].results]
    if all([result.case for result in run.results] == cases for run in runs[1:]):
        return cases, [range(len(cases))] * len(runs)
    union = Numbering[Case]()
    rows: list[Iterable[int]] = [union.column(result.case for result in run.results) for run in runs]
    return list(union), rows


class Columns:
    """A row for each case. A head is a case's suite, call, operator and datatype."""

    def __init__(self, runs: list[Run]) -> None:
        cases, rows = _aligned(runs)
        self.heads = Numbering[tuple[Any, ...]]()
        self.axes = Numbering[Axes]()
        self.clause_sets = Numbering[tuple[str, ...]]()
        self.head_of = self.heads.column(case[:4] for case in cases)
        self.axes_of = self.axes.column(case.axes for case in cases)
        self.clause_set_of = self.clause_sets.column(map(checked_clauses, cases))
        self.outcomes = [OutcomeColumn(run, own, len(cases)) for run, own in zip(runs, rows)]
