"""The data that the page's script reads: see reports/html/data.js."""

import base64
import json
import zlib
from collections.abc import Container, Iterable
from typing import Any

from rmacheck.cases.case import AXES, Axes
from rmacheck.cases.features import axes_features
from rmacheck.cases.scripts import known_script
from rmacheck.check.problem import FAILING, JUDGED, SYMPTOMS, VERDICTS
from rmacheck.report.html_columns import Columns, Gist, OutcomeColumn, packed, shown_failure
from rmacheck.report.html_finding import ShownFinding
from rmacheck.report.html_overview import Overview
from rmacheck.report.html_pictures import picture
from rmacheck.report.html_uses import SWAP_COLUMN, column_of, program_uses, sync_modes
from rmacheck.report.text import SECOND_OPINIONS
from rmacheck.results.harm import Effect, Rarity
from rmacheck.results.rerunning import rerun_command, withheld_settings
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, admits, clauses


def _is_legal(column: str, datatype: str) -> bool:
    if column == SWAP_COLUMN:
        return admits("compare_and_swap", None, datatype)
    return column not in OPERATORS or admits("get_accumulate", column, datatype)


def _grid(columns: Columns) -> dict[str, Any]:
    """Put and Get have columns only if a matrix of the runs tests them."""
    tested = {column_of(call, op) for suite, call, op, _ in columns.heads if suite != "programs"}
    names = [*OPERATORS, SWAP_COLUMN]
    names += sorted(tested.difference(names))
    return {
        "columns": names,
        "datatypes": [
            {"name": datatype, "group": about.group, "legal": [_is_legal(name, datatype) for name in names]}
            for datatype, about in DATATYPES.items()
        ],
    }


def _standard() -> dict[str, Any]:
    return {
        "calls": list(CALLS),
        "suites": {name: suite.binding for name, suite in SUITES.items()},
        "modes": list(AXES["sync"].values),
        "symptoms": list(SYMPTOMS),
        "clauses": {key: {"says": rule.says, "interpretation": rule.interpretation} for key, rule in clauses().items()},
        "verdicts": VERDICTS,
        "failing": sorted(FAILING),
        "judged": sorted(JUDGED),
        "opinions": SECOND_OPINIONS,
        "effects": [effect.words for effect in Effect],
        "rarities": [rarity.words for rarity in Rarity],
        "windows": {name: about.says for name, about in AXES["window"].values.items()},
    }


def _finding(overview: Overview, shown: ShownFinding) -> dict[str, Any]:
    entry: dict[str, Any] = {"anchor": shown.anchor, "key": shown.finding.key, "heading": shown.finding.heading}
    if shown.example.case.axes.program:
        entry["picture"] = [shown.example.case.axes.text, shown_failure(overview, *shown.example)]
    return entry


def _run(overview: Overview, outcomes: OutcomeColumn, columns: Columns) -> dict[str, Any]:
    run = overview.run
    return {
        "letter": overview.letter,
        "title": run.title,
        "rerun": rerun_command(run, "CASE_ID"),
        "programReruns": {name: rerun_command(run, f"programs/{name}") for name in run.header.get("programs", [])},
        "withheld": withheld_settings(run),
        "explored": overview.is_exploration,
        "findings": [_finding(overview, shown) for shown in overview.findings],
        "otherFailures": [
            {"row": columns.row_of_other[case], "finding": finding} for case, finding in overview.other_failures
        ],
        "untracedDeaths": overview.untraced_deaths,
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
    uses = {use for axes in columns.axes for use in program_uses(axes)}
    present: dict[str, tuple[Iterable[str], Container[str]]] = {
        "suite": (SUITES, {head[0] for head in columns.heads}),
        "call": (CALLS, {head[1] for head in columns.heads} | {use.call for use in uses if use.call}),
        "window": (AXES["window"].values, {axes.window for axes in columns.axes} | {use.window for use in uses}),
        "sync": (AXES["sync"].values, {mode for axes in columns.axes for mode in sync_modes(axes)}),
    }
    return {name: [value for value in known if value in seen] for name, (known, seen) in present.items()}


def _programs(columns: Columns) -> dict[str, dict[str, Any]]:
    """What each program says that it checks, and its steps. An exploration keeps the steps only of its failures."""
    scripts = {axes.program: known_script(axes.program) for axes in columns.axes if axes.program}
    return {name: {"says": script.says, **picture(script)} if script else {} for name, script in scripts.items()}


def _form(axes: Axes) -> str:
    """A cell tells these apart, since a fault often needs one of them."""
    if axes.program:
        return "program"
    if axes.contest:
        return "race"
    return "derived" if axes_features(axes)["noncontiguous"] else "plain"


def _axes(axes: Axes) -> list[Any]:
    return [axes.text, axes.window, sync_modes(axes), axes.count, _form(axes), axes.program, program_uses(axes)]


def page_data(overviews: list[Overview], columns: Columns) -> str:
    """JSON, deflated, in base 64, so that no text in it can be taken for markup."""
    data = {
        **_standard(),
        **_grid(columns),
        "length": columns.length,
        "heads": [[*head, column_of(head[1], head[2])] for head in columns.heads],
        "axes": list(map(_axes, columns.axes)),
        "programs": _programs(columns),
        "clauseSets": list(columns.clause_sets),
        "headOf": packed(columns.head_of),
        "axesOf": packed(columns.axes_of),
        "clauseSetOf": packed(columns.clause_set_of),
        "rarityOf": packed(columns.rarity_of),
        "runs": [_run(overview, outcomes, columns) for overview, outcomes in zip(overviews, columns.outcomes)],
    }
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 4)).decode()
