"""Drafts expectations from a run's findings, keeping what people wrote in the file."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from rmacheck.cases.case import parse_id
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.selection import simplicity
from rmacheck.check.problem import FAILING
from rmacheck.results.describing import core
from rmacheck.results.expectations import FORMAT, Expectations, read_entries
from rmacheck.results.findings import Analysis
from rmacheck.results.gate import settle
from rmacheck.results.run import Finding, Result, Run
from rmacheck.results.settings import WITHHELD
from rmacheck.results.table import Rows


def _on_one_line(conditions: dict[str, Any]) -> CommentedMap:
    pattern = CommentedMap(conditions)
    pattern.fa.set_flow_style()
    return pattern


def _patterns(analysis: Analysis, rows: Rows, *, loose: bool) -> dict[str, Any]:
    """One pattern for a fault that comes and goes; otherwise a tight one, and a second for its stragglers."""
    typical = rows if loose else core(analysis.table, rows, analysis.passed)
    patterns = [Conditions(analysis.conditions(typical))]
    if rest := [row for row in rows if not patterns[0].match(analysis.table.cases[row])]:
        patterns.append(Conditions(analysis.conditions(np.array(rest))))
    if all(patterns[-1].match(analysis.table.cases[row]) for row in rows):
        patterns = patterns[-1:]
    if not all(pattern.allowed for pattern in patterns):
        return {"ids": "*"}
    spelt = [_on_one_line(pattern.spelt()) for pattern in patterns]
    return {"match": spelt if len(spelt) > 1 else spelt[0]}


def _for_finding(analysis: Analysis, rows: Rows, finding: Finding, run: Run) -> dict[str, Any]:
    members = [analysis.results[row] for row in rows]
    own = set(finding.cases)
    killers = [member.case for member in members if member.verdict == "crash"]
    killers += [parse_id(death["suspects"][0]) for death in run.deaths if own.intersection(death["suspects"][:1])]
    hangs = [member.case for member in members if member.verdict == "hang"]
    racy = any(member.case.axes.contest for member in members)
    # The pattern covers the held-back cases too, since another run may hold back others.
    covered = np.array([*rows, *analysis.held_back_by(finding.cases)])
    entry = {"reason": finding.sentence, **_patterns(analysis, covered, loose=bool(killers or hangs or racy))}
    if killers or hangs:
        # The example is run every time, so one that fails at once is better than one that hangs.
        prompt = [member.case for member in members if member.verdict != "hang"]
        entry |= {"outcome": "crash" if killers else "hang", "example": min(prompt or hangs, key=simplicity).id}
    if all(member.case.axes.contest for member in members):
        entry["intermittent"] = True
    return entry


def _new_entries(run: Run, known: Expectations) -> Iterator[dict[str, Any]]:
    results = [
        Result(
            case, outcome | {"expected": known.covering(case) is not None} if outcome["verdict"] in FAILING else outcome
        )
        for case, outcome in run.results
    ]
    explained = {result.case.id for result in results if result.verdict in FAILING or "cause" in result.outcome}
    if any(result.outcome.get("expected") is False for result in results):
        analysis = Analysis(results)
        for rows in analysis.groups():
            if not (finding := analysis.finding(rows)).expected:
                yield _for_finding(analysis, rows, finding, run)
    for death in run.deaths:
        if not death["expected"] and not explained.intersection([death["case"], *death["suspects"]]):
            reason = f"A {death['verdict']} in {death['during']} that no case could be charged with."
            yield {"reason": reason, "ids": death["case"], "intermittent": True}


def update_expectations(run: Run, path: Path, *, prune: bool) -> Iterator[str]:
    """Yields what it has to tell."""
    library = run.environment["library"]["name"]
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    is_new = not path.exists() or not path.stat().st_size
    entries = [] if is_new else read_entries(path, library)
    document = CommentedMap(format=FORMAT, library=library, expected=None) if is_new else yaml.load(path.read_bytes())
    key = next(key for key in document if key.casefold() == "expected")
    listed = document[key] = document[key] or CommentedSeq()

    known = Expectations(path.name, [entry for entry in entries if entry.applies_to(run.environment)])
    settle(run, known)
    standings = zip(known.entries, run.header["expectations"]["entries"])
    passing = [entry for entry, standing in standings if standing["state"] == "now passes"]
    for entry in reversed(passing):
        yield f"{'removed' if prune else 'now passes (--prune removes it)'}: line {entry.line}: {entry.reason}"
        if prune:
            del listed[entries.index(entry)]
    added = list(_new_entries(run, known))
    settings = [
        f"{name}={value}" for name, value in run.environment["settings"].get("given", {}).items() if value != WITHHELD
    ]
    for new in added:
        listed.append(new | ({"settings": list(settings)} if settings else {}))
        yield f"added: {new['reason']}"
    if added or is_new or (prune and passing):
        text = io.StringIO()
        yaml.dump(document, text)
        draft = path.with_name(f".{path.name}.new")
        draft.write_text(text.getvalue(), encoding="utf-8")
        draft.replace(path.resolve())
    yield f"{path}: {len(listed)} entries, {len(added)} of them new"
