"""The data that the page's script reads: see reports/html/data.js."""

import base64
import json
import zlib
from collections.abc import Iterable
from typing import Any

from rmacheck.cases.case import AXES
from rmacheck.cases.scripts import known_script
from rmacheck.check.problem import FAILING, JUDGED, VERDICTS
from rmacheck.report.html_columns import Columns, Gist, OutcomeColumn, packed
from rmacheck.report.html_overview import Overview
from rmacheck.report.html_pictures import picture
from rmacheck.report.text import SECOND_OPINIONS
from rmacheck.results.harm import Effect, Rarity
from rmacheck.results.rerunning import rerun_command, withheld_settings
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
        "judged": sorted(JUDGED),
        "opinions": SECOND_OPINIONS,
        "effects": [effect.words for effect in Effect],
        "rarities": [rarity.words for rarity in Rarity],
        "windows": {name: about.says for name, about in AXES["window"].values.items()},
    }


def _run(overview: Overview, outcomes: OutcomeColumn) -> dict[str, Any]:
    run = overview.run
    return {
        "letter": overview.letter,
        "title": run.title,
        "rerun": rerun_command(run, "CASE_ID"),
        "programReruns": {name: rerun_command(run, f"programs/{name}") for name in run.header.get("programs", [])},
        "withheld": withheld_settings(run),
        "explored": overview.is_exploration,
        "findings": [{"anchor": shown.anchor, "heading": shown.finding.heading} for shown in overview.findings],
        "reasons": [reason.summary for reason in overview.reasons],
        "entries": {entry["line"]: entry["reason"] for entry in overview.entries},
        "citations": {
            key: [[str(citation), citation.url] for citation in clause.citations(run.edition)]
            for key, clause in clauses().items()
        },
        "outcomeOf": packed(outcomes.numbers),
        "gists": dict(zip(Gist._fields, zip(*outcomes.gists))),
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


def _programs(columns: Columns) -> dict[str, dict[str, Any]]:
    """What each program says that it checks, and its steps. An exploration keeps only those that failed at hand."""
    scripts = {axes.program: known_script(axes.program) for axes in columns.axes if axes.program}
    return {name: {"says": script.says, **picture(script)} if script else {} for name, script in scripts.items()}


def page_data(overviews: list[Overview], columns: Columns) -> str:
    """JSON, deflated, in base 64, so that no text in it can be taken for markup."""
    data = {
        **_standard(),
        "heads": list(columns.heads),
        "axes": [[axes.text, axes.window, axes.values["sync"], axes.count, axes.program] for axes in columns.axes],
        "programs": _programs(columns),
        "clauseSets": list(columns.clause_sets),
        "headOf": packed(columns.head_of),
        "axesOf": packed(columns.axes_of),
        "clauseSetOf": packed(columns.clause_set_of),
        "rarityOf": packed(columns.rarity_of),
        "runs": list(map(_run, overviews, columns.outcomes)),
    }
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 4)).decode()
