"""A finding and what experiments showed of it, in plain text."""

from collections.abc import Iterator

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.report.advice import best_first, workaround_in_words
from rmacheck.report.wording import counted
from rmacheck.results.harm import by_harm
from rmacheck.results.run import Finding, Run, VariationRow
from rmacheck.results.sentence import listing
from rmacheck.standard.tables import Clause, clauses


def interpretations(finding: Finding) -> list[Clause]:
    """The clauses behind a finding that the standard does not spell out."""
    keys = [
        finding.clause,
        *(key for key in checked_clauses(parse_id(finding.smallest)) if key == "ACC-DERIVED-PAIR"),
    ]
    return [clauses()[key] for key in keys if key in clauses() and clauses()[key].interpretation]


def values_in_words(row: VariationRow, values: list[str]) -> str:
    """Counts are all given, since they show where a fault begins and ends."""
    return (", ".join(values) if row["what"] == "count" else listing(values)) or "none tried"


def controls_in_words(finding: Finding) -> str:
    """Empty if there were none."""
    controls = finding.controls or ({"Reduce_local": finding.reduce_local} if finding.reduce_local else {})
    told = [f"{name}: {outcome}" for name, outcome in controls.items()]
    return f"The same data through other calls. {'; '.join(told)}." if told else ""


def finding_lines(finding: Finding, run: Run) -> Iterator[str]:
    clause = clauses()[finding.clause]
    yield f"{finding.key}, on {run.title}: {finding.sentence}"
    yield f"  {clause.cite(run.edition)}: {clause.says}"
    yield f"  {counted(len(finding.cases), 'case')} failed. The least: {finding.least or finding.smallest}"
    for row in finding.variations:
        fails, passes = values_in_words(row, row["fails"]), values_in_words(row, row["passes"])
        yield f"  {row['what']}: fails with {fails}; passes with {passes}"
    if controls := controls_in_words(finding):
        yield f"  {controls}"
    yield from (f"  {workaround_in_words(workaround)}" for workaround in best_first(finding.workarounds))
    yield from (f"  See also {link['key']}: {link['why']}." for link in finding.links)


def diagnosis_lines(run: Run) -> Iterator[str]:
    for finding in by_harm(run):
        yield f"{finding.key}: {finding.heading}"
        yield from (f"    {workaround_in_words(workaround)}" for workaround in best_first(finding.workarounds))
        yield from ["    No workaround was found."] * (not finding.workarounds)
    if run.header.get("diagnosis") == "ran out of time":
        yield "The time ran out before all experiments were done. Raise --time-limit, or name one finding."
    yield f"Report: {run.folder / 'report.html'}" if run.findings else "This run has no findings."
