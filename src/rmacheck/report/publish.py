"""Completes a run's folder: findings, their C programs, and the reports."""

import json
import shlex
import time
from collections.abc import Callable
from pathlib import Path

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.scripts import ranks_needed
from rmacheck.emit.reproducer import reproducer
from rmacheck.report import markdown
from rmacheck.report.html import html_report
from rmacheck.report.junit import junit
from rmacheck.results.findings import find
from rmacheck.results.gate import settle
from rmacheck.results.run import Finding, Run
from rmacheck.results.settings import effective_settings
from rmacheck.results.store import RunWriter
from rmacheck.standard.representation import Representation, Scalar, usual_representation

Confirm = Callable[[list[tuple[Case, Path]]], list[tuple[str, str]]]
_MOST_CONFIRMED = 60  # a library that is broken throughout should not keep the report waiting


def program_for(finding: Finding, run: Run) -> str:
    environment, stored = run.environment, finding.evidence.get("element")
    element = Representation(stored["form"], tuple(Scalar(**part) for part in stored["parts"])) if stored else None
    added = environment["settings"].get("added", {})
    settings = [f"{name}={value}" for name, value in effective_settings(environment).items() if name not in added]
    program, *options = environment.get("launcher", ["mpiexec", "-n", "2"])
    case = parse_id(finding.smallest)
    if (ranks := ranks_needed(case)) > environment["ranks"]:
        options[-1:] = [str(ranks)]
    return reproducer(
        case,
        element_of=lambda name: element or usual_representation(name),
        edition=run.edition,
        launch=shlex.join([Path(program).name, *options, *(["env", *settings] if settings else [])]),
        name=finding.key,
        notes=[f"Found by rmacheck on {run.title}: {finding.sentence}"],
    )


def close_results(writer: RunWriter, planned: list[Case], reason: str, *, cut: bool = False) -> None:
    """`reason` is why cases were not reached. A run that was `cut` is partial even if all have their results."""
    run = writer.run
    done = {result.case for result in run.results}
    unreached = [case for case in planned if case not in done]
    run.header["stopped"] = reason if unreached or cut else None
    if not run.header["stopped"]:
        run.header.pop("withheld_checksum", None)  # only --resume needs it
    for case in unreached:
        writer.add(case, {"verdict": "not-run", "detail": reason.splitlines()[0], "pending": True})
    writer.flush()
    settle(run, writer.expectations)


def publish(
    writer: RunWriter, planned: list[Case], reason: str, confirm: Confirm | None = None, *, cut: bool = False
) -> None:
    run = writer.run
    seconds, began = run.header["seconds"], time.monotonic()
    close_results(writer, planned, reason, cut=cut)
    run.findings = find(run)
    writer.save_header()
    seconds["findings"], began = time.monotonic() - began, time.monotonic()

    for finding in run.findings:
        finding.program, finding.source = f"repro/{finding.key}.c", program_for(finding, run)
        writer.write(finding.program, [finding.source])
    tried = run.findings[:_MOST_CONFIRMED]
    programs = [(parse_id(finding.smallest), writer.folder / str(finding.program)) for finding in tried]
    for finding, verdict in zip(tried, confirm(programs) if confirm else []):
        finding.confirmation, finding.confirmation_detail = verdict
    for finding in run.findings:
        writer.write(f"repro/{finding.key}.md", [markdown.bug_report(finding, run)])
    seconds["programs"], began = time.monotonic() - began, time.monotonic()

    writer.write("findings.json", [json.dumps(list(map(vars, run.findings)), indent=1), "\n"])
    writer.write("junit.xml", junit(run))
    writer.write("summary.md", [markdown.summary(run)])
    writer.write("report.html", [html_report([run])])
    seconds["reports"] = time.monotonic() - began
    run.header["seconds"] = {name: round(spent, 2) for name, spent in seconds.items()}
    writer.save_header()
