"""Turns a run's failing cases into a few findings."""

from collections.abc import Container

from rmacheck.check.problem import FAILING
from rmacheck.results.matrix_findings import Analysis, Causes
from rmacheck.results.program_findings import program_findings
from rmacheck.results.run import Finding, Result, Run


def findings_of(
    results: list[Result], causes: Causes | None = None, only: Container[str] | None = None
) -> list[Finding]:
    """New ones first. `only` has the ids of the failures to take."""
    findings = []
    if any(result.verdict in FAILING and not result.case.axes.program for result in results):
        analysis = Analysis(results)
        findings = [analysis.finding(rows) for rows in analysis.groups(causes or {}, only)]
    findings += [each for each in program_findings(results) if only is None or each.smallest in only]
    return sorted(findings, key=lambda finding: finding.expected)


def find(run: Run, causes: Causes | None = None, only: Container[str] | None = None) -> list[Finding]:
    findings = findings_of(run.results, causes, only)
    if only is None:
        note_deaths(run, findings)
    return findings


def note_deaths(run: Run, findings: list[Finding] | None = None) -> None:
    """Notes in each uncharged death the finding, if any, whose cases alone bring it about."""
    findings = run.findings if findings is None else findings
    for finding in findings:
        finding.uncharged_deaths = 0
    owner = {case_id: finding for finding in findings for case_id in finding.cases}
    for death in run.deaths:
        owners = {owner[case_id].key if case_id in owner else None for case_id in death.get("needs", [])}
        death["finding"] = owners.pop() if len(owners) == 1 else None
        if death["finding"]:
            owner[death["needs"][0]].uncharged_deaths += 1
