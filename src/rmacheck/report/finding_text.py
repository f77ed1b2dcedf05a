"""A finding and what experiments showed of it, in plain text."""

from collections.abc import Iterator, Sequence

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.check.outcome import Outcome
from rmacheck.findings.words import listing
from rmacheck.report.advice import best_first, workaround_in_words
from rmacheck.report.wording import counted
from rmacheck.results.harm import by_harm
from rmacheck.results.run import Finding, Run, VariationRow
from rmacheck.standard.tables import Clause, clauses


def example_of(finding: Finding) -> tuple[str, Outcome]:
    """Returns the id and the outcome of the one test that a finding shows. Runs of earlier releases name none."""
    if finding.example:
        return finding.example["id"], finding.example["evidence"]
    return finding.smallest, finding.evidence


def stack_lines(finding: Finding) -> list[str]:
    """A hang shows where each rank waits."""
    _, outcome = example_of(finding)
    if stacks := outcome.get("stacks"):
        return [f"rank {rank} waits in {' < '.join(stack) or 'an unknown place'}" for rank, stack in enumerate(stacks)]
    whose = "stack" if "stack" in outcome else "stack of a like case that crashed or hung"
    return [f"{whose}: {' < '.join(finding.stack)}"] if finding.stack else []


def interpretations(finding: Finding) -> list[Clause]:
    """The clauses behind a finding that the standard does not spell out."""
    keys = [
        finding.clause,
        *(key for key in checked_clauses(parse_id(finding.smallest)) if key == "ACC-DERIVED-PAIR"),
    ]
    return [clauses()[key] for key in keys if key in clauses() and clauses()[key].interpretation]


def values_in_words(row: VariationRow, values: list[str]) -> str:
    """Counts are all given, since they show where a fault begins and ends."""
    return (", ".join(values) if row["what"] == "count" else listing(values)) or "none"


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
    yield from (f"  {line}" for line in (*stack_lines(finding), *finding.valgrind.splitlines()))
    for row in finding.variations:
        fails, passes = values_in_words(row, row["fails"]), values_in_words(row, row["passes"])
        yield f"  {row['what']}: fails with {fails}; passes with {passes}"
    if controls := controls_in_words(finding):
        yield f"  {controls}"
    yield from (f"  {workaround_in_words(workaround)}" for workaround in best_first(finding.workarounds))
    yield from (f"  See also {link['key']}: {link['why']}." for link in finding.links)


def diagnosis_lines(run: Run, gone: Sequence[Finding] = ()) -> Iterator[str]:
    for finding in by_harm(run):
        yield f"{finding.key}: {finding.heading}"
        if finding in gone:
            yield "    It does not show now, so it was left as it was."
            continue
        yield from (f"    {workaround_in_words(workaround)}" for workaround in best_first(finding.workarounds))
        if not finding.workarounds:
            yield "    No workaround was found."
    if run.header.get("diagnosis") == "ran out of time":
        yield "The time ran out before all experiments were done. Raise --time-limit, or name one finding."
    yield f"Report: {run.folder / 'report.html'}" if run.findings else "This run has no findings."
