"""The data that the page's script reads: see reports/html/data.js."""

import base64
import json
import zlib
from collections.abc import Iterable
from typing import Any

from rmacheck.cases.case import AXES
from rmacheck.cases.scripts import known_script
from rmacheck.check.problem import FAILING, VERDICTS
from rmacheck.report.html_columns import Columns, OutcomeColumn, packed
from rmacheck.report.html_overview import Overview
from rmacheck.report.text import SECOND_OPINIONS
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, admits, clauses

_SWAP = "compare_and_swap"


def _standard() -> dict[str, Any]:
    return {
        "operators": [*OPERATORS, None],
        "datatypes": [
            {"name": name, "group": about.group, "legal": [admits(_SWAP, op, name) for op in [*OPERATORS, None]]}
            for name, about in DATATYPES.items()
        ],
        "clauses": {key: {"says": rule.says, "interpretation": rule.interpretation} for key, rule in clauses().items()},
        "verdicts": VERDICTS,
        "failing": sorted(FAILING),
        "opinions": SECOND_OPINIONS,
    }


def _run(overview: Overview, outcomes: OutcomeColumn) -> dict[str, Any]:
    run = overview.run
    return {
        "letter": overview.letter,
        "title": run.title,
        "rerun": run.rerun("CASE_ID"),
        "findings": [overview.anchor(finding.key) for finding in run.findings],
        "citations": {
            key: [[str(citation), citation.url] for citation in clause.citations(run.edition)]
            for key, clause in clauses().items()
        },
        "outcomeOf": packed(outcomes.numbers),
        "verdictOfOutcome": [VERDICTS.index(gist.verdict) if gist.verdict else -1 for gist in outcomes.gists],
        "findingOfOutcome": [gist.finding for gist in outcomes.gists],
    }


def filter_choices(columns: Columns) -> dict[str, list[str]]:
    """For each filter, the values that occur, in the standard's order."""
    present: dict[str, tuple[Iterable[str], set[str]]] = {
        "suite": (SUITES, {head[0] for head in columns.heads}),
        "call": (CALLS, {head[1] for head in columns.heads}),
        "window": (AXES["window"].values, {axes.window for axes in columns.axes}),
        "sync": (AXES["sync"].values, {axes.values["sync"] for axes in columns.axes}),
    }
    return {name: [value for value in known if value in seen] for name, (known, seen) in present.items()}


def _programs(columns: Columns) -> dict[str, str]:
    """What each program says that it checks."""
    scripts = {axes.program: known_script(axes.program) for axes in columns.axes if axes.program}
    return {name: script.says if script else "" for name, script in scripts.items()}


def page_data(overviews: list[Overview], columns: Columns) -> str:
    """JSON, deflated, in base 64, so that no text in it can be taken for markup."""
    data = {
        **_standard(),
        "heads": list(columns.heads),
        "axes": [[axes.text, axes.window, axes.values["sync"], axes.program] for axes in columns.axes],
        "programs": _programs(columns),
        "clauseSets": list(columns.clause_sets),
        "headOf": packed(columns.head_of),
        "axesOf": packed(columns.axes_of),
        "clauseSetOf": packed(columns.clause_set_of),
        "runs": list(map(_run, overviews, columns.outcomes)),
    }
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 4)).decode()
