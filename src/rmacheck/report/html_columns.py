"""Runs as columns of small numbers, with each distinct axis setting and outcome stored once."""

import base64
import hashlib
import json
import sys
import zlib
from array import array
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, cast

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.citing import checked_clauses
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.check.verdict import own_clause
from rmacheck.report.gate_reasons import standing_at_gate
from rmacheck.report.html_overview import Overview
from rmacheck.report.html_pictures import wrong_steps
from rmacheck.report.text import plain_detail
from rmacheck.results.harm import effect_of, rarity_of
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
    symptom: str | None = None
    trials: int = 0
    finding: int = 0  # counted from 1, in the page's order
    reason: int = 0  # why it was not judged, counted likewise
    effect: int | None = None
    gate: str | None = None
    entry: int | None = None  # the line of the expectation that excuses it
    held: int = 0  # 1 if it was held back


def shown_failure(overview: Overview, case: Case, outcome: Outcome) -> Outcome:
    """A failure with its own clause and, if it is a program's, the steps to mark in its picture."""
    shown: dict[str, Any] = {**outcome}
    if clause := own_clause(case, outcome):
        shown["clause"] = clause
    if steps := wrong_steps(case, outcome, explored=overview.is_exploration):
        shown["wrong_steps"] = steps
    return cast(Outcome, shown)


class OutcomeColumn:
    """One run's outcome for each row. Evidence is compressed as it comes, so it is never held twice."""

    def __init__(self, overview: Overview, rows: Iterable[int], length: int) -> None:
        run, self._overview = overview.run, overview
        self.numbers = array("I", [ABSENT]) * length
        self.gists = [Gist(None)]
        self._known: dict[Hashable, int] = {}
        self._compressor = zlib.compressobj(_COMPRESSION)
        self._evidence = bytearray(self._compressor.compress(b"null"))
        owners = {case_id: shown.number for shown in overview.findings for case_id in shown.finding.cases}
        previous, number = None, ABSENT
        for row, (case, outcome) in zip(rows, run.results):
            if outcome["verdict"] in FAILING:
                number = self._number(shown_failure(overview, case, outcome), owners.get(case.id, 0))
            elif outcome != previous:
                number = self._number(outcome, owners.get(outcome.get("cause", ""), 0))
            self.numbers[row], previous = number, outcome
        self.evidence = base64.b64encode(self._evidence + self._compressor.flush()).decode()  # a line of JSON each

    def _gist(self, outcome: Outcome, finding: int) -> Gist:
        return Gist(
            outcome["verdict"],
            outcome.get("clause"),
            outcome.get("symptom"),
            outcome["trials"]["run"] if "trials" in outcome else 0,
            finding,
            self._overview.reason_number(outcome),
            effect_of(outcome).value if outcome["verdict"] in FAILING else None,
            standing_at_gate(outcome),
            outcome.get("excused_by"),
            int("cause" in outcome),
        )

    def _number(self, outcome: Outcome, finding: int) -> int:
        key = finding, hashlib.sha256(repr(outcome).encode()).digest()
        if key not in self._known:
            self._known[key] = len(self.gists)
            self.gists.append(self._gist(outcome, finding))
            shown = outcome | {"detail": plain_detail(outcome)} if "detail" in outcome else outcome
            self._evidence += self._compressor.compress(f"\n{json.dumps(shown, separators=(',', ':'))}".encode())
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
    """A row for each case of the runs, and after those, one for each case in `Overview.other_failures`.

    A head is a case's suite, call, operator and datatype.
    """

    def __init__(self, overviews: list[Overview]) -> None:
        cases, rows = _aligned([overview.run for overview in overviews])
        self.length = len(cases)  # without the other failures
        self.outcomes = [OutcomeColumn(overview, own, len(cases)) for overview, own in zip(overviews, rows)]
        others = list(dict.fromkeys(failure.case for overview in overviews for failure in overview.other_failures))
        self.row_of_other = {case: row for row, case in enumerate(others, len(cases))}
        cases += others
        self.heads = Numbering[tuple[Any, ...]]()
        self.axes = Numbering[Axes]()
        self.clause_sets = Numbering[tuple[str, ...]]()
        self.head_of = self.heads.column(case[:4] for case in cases)
        self.axes_of = self.axes.column(case.axes for case in cases)
        self.clause_set_of = self.clause_sets.column(map(checked_clauses, cases))
        self.rarity_of = array("I", map(rarity_of, cases))
