"""What experiments showed of a finding, in words."""

from collections.abc import Iterator

from rmacheck.report.text import counted
from rmacheck.results.run import Finding, Run, Workaround
from rmacheck.results.sentence import listing
from rmacheck.standard.tables import clauses


def workaround_in_words(workaround: Workaround) -> str:
    if "fixes" not in workaround:
        return f"{workaround['says']} This was tried on the least case only."
    broken = f" ({workaround['broken']})" if "broken" in workaround else ""
    cost = f" They take {workaround['slowdown']:g} times as long." if "slowdown" in workaround else ""
    return (
        f"{workaround['says']} It fixes {workaround['fixes']:,} of {workaround['of']:,} cases, and breaks "
        f"{workaround['breaks']:,} of {workaround['sampled']:,} that passed{broken}.{cost}"
    )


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
        fails, passes = listing(row["fails"]), listing(row["passes"]) or "none tried"
        yield f"  {row['what']}: fails with {fails}; passes with {passes}"
    yield from (
        f"  {line}" for line in (controls_in_words(finding), *map(workaround_in_words, finding.workarounds)) if line
    )
    yield from (f"  See also {link['key']}: {link['why']}." for link in finding.links)


def diagnosis_lines(run: Run) -> Iterator[str]:
    for finding in run.findings:
        yield f"{finding.key}: {finding.title or finding.sentence}"
        yield from (f"    {workaround_in_words(workaround)}" for workaround in finding.workarounds)
        yield from ["    No workaround was found."] * (not finding.workarounds)
    if run.header.get("diagnosis") == "ran out of time":
        yield "The time ran out before all experiments were done. Raise --time-limit, or name one finding."
    yield f"Report: {run.folder / 'report.html'}" if run.findings else "This run has no findings."
