"""Completes a run's folder: findings, their C programs, and the reports."""

import json
import time
from collections.abc import Callable

from rmacheck.cases.case import Case
from rmacheck.check.problem import FAILING
from rmacheck.report import markdown
from rmacheck.report.finding_reproducers import Confirm, write_reproducers
from rmacheck.report.html import html_report
from rmacheck.report.junit import junit
from rmacheck.results.build_facts import build_facts
from rmacheck.results.findings import find
from rmacheck.results.gate import settle
from rmacheck.results.run import Finding
from rmacheck.results.store import RunWriter


def close_results(writer: RunWriter, planned: list[Case], reason: str, *, cut: bool = False) -> None:
    """`reason` is why cases were not reached. A run that was `cut` is partial even if all have their results."""
    run = writer.run
    unreached = run.lacking(planned) if len(run.results) < len(planned) else []
    run.header["stopped"] = reason if unreached or cut else None
    if not run.header["stopped"]:
        run.header.pop("withheld_checksum", None)  # only --resume needs it
    for case in unreached:
        writer.add(case, {"verdict": "not-run", "detail": reason.splitlines()[0], "pending": True})
    writer.flush()
    settle(run, writer.expectations)


def write_findings(writer: RunWriter, findings: list[Finding], confirm: Confirm | None) -> None:
    """`findings` are those of the run's that are yet to get a program."""
    run = writer.run
    seconds, began = run.header["seconds"], time.monotonic()
    write_reproducers(writer, findings, confirm)
    for finding in (finding for finding in run.findings if finding.source):
        writer.write(f"repro/{finding.key}.{finding.suffix}", [finding.source])
        writer.write(f"repro/{finding.key}.md", [markdown.bug_report(finding, run)])
    seconds["programs"], began = time.monotonic() - began, time.monotonic()

    writer.write("findings.json", [json.dumps(list(map(vars, run.findings)), indent=1), "\n"])
    writer.write("junit.xml", junit(run))
    writer.write("summary.md", [markdown.summary(run)])
    writer.write("report.html", [html_report([run])])
    seconds["reports"] = time.monotonic() - began
    run.header["seconds"] = {name: round(spent, 2) for name, spent in seconds.items()}
    writer.save_header()


def publish(
    writer: RunWriter,
    planned: list[Case],
    reason: str,
    confirm: Confirm | None = None,
    diagnose: Callable[[], None] | None = None,
    *,
    cut: bool = False,
) -> None:
    """`diagnose` gives the run its findings."""
    run, began = writer.run, time.monotonic()
    close_results(writer, planned, reason, cut=cut)
    writer.save_header()
    if any(run.header["totals"][verdict] for verdict in FAILING):
        run.environment["build"] = build_facts(run.environment["library"])
    if diagnose:
        diagnose()
    else:
        run.findings = find(run)
    run.header["seconds"]["findings"] = time.monotonic() - began
    write_findings(writer, [finding for finding in run.findings if not finding.source], confirm)
