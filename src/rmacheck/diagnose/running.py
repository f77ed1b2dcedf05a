"""The cheap experiments at the end of a run, and all of them on a stored run."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import closing, suppress
from pathlib import Path

from rmacheck.cases.case import Case, parse_id
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.errors import InputError, RunError
from rmacheck.explore.bench import Interrupted
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, Setup, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.program.form import Program
from rmacheck.report.publish import write_findings
from rmacheck.results.build_facts import build_facts
from rmacheck.results.findings import find, note_deaths
from rmacheck.results.load import load_run
from rmacheck.results.run import Finding, Run, finding_named
from rmacheck.results.store import RunWriter

Say = Callable[[str], None]
_SHARE, _LEAST_TIMEOUTS = 0.15, 4  # a run's budget: of its own time, or else this many of its timeouts


def _with_unique_keys(findings: list[Finding]) -> None:
    """An expectation may cover only some cases of a cause."""
    new = Counter(finding.key for finding in findings if not finding.expected)
    for finding in findings:
        finding.key += "-known" * (finding.expected and finding.key in new)


def diagnose_new_failures(setup: Setup, writer: RunWriter, timeout: float, stop: Stop, say: Say) -> dict[str, Program]:
    """Gives the run its findings. Returns the least program of each that has one, by its key."""
    run = writer.run
    causes: dict[Case, Hashable] = {}
    new = [
        result for result in run.results if result.outcome.get("expected") is False and "due_to" not in result.outcome
    ]
    if not new or stop.reason:
        run.findings = find(run, causes)
        return {}
    seconds = max(_SHARE * run.header["seconds"]["launches"], _LEAST_TIMEOUTS * timeout)
    diagnosis = Diagnosis(setup, writer, timeout, stop, seconds, say)
    with closing(diagnosis.lab):
        with suppress(Interrupted, RunError):  # the verdicts stand, and labels group what is left
            causes |= diagnosis.causes(new)
        run.findings = find(run, causes)
        with suppress(Interrupted, RunError):
            diagnosis.describe([finding for finding in run.findings if not finding.expected], thorough=False)
    diagnosis.link(run.findings)
    _with_unique_keys(run.findings)
    note_deaths(run)
    run.header["diagnosis"] = "ran out of time" if diagnosis.ran_out else "brief"
    return diagnosis.programs


def carry_over(old: Run, _: Setup, writer: RunWriter, *__: object) -> dict[str, Program]:
    """For a rerun, which is to answer at once: each failure stays with the finding that it had."""
    run, known = writer.run, {case_id: finding for finding in old.findings for case_id in finding.cases}
    causes = {case: earlier.key for case, seen in old.results if (earlier := known.get(seen.get("cause") or case.id))}
    run.findings = find(run, causes)
    for finding in run.findings:
        finding.key = causes.get(parse_id(finding.smallest), finding.key)
        # What was said of the old finding holds only while its smallest case fails as it did.
        if (earlier := known.get(finding.smallest)) and (earlier.smallest, earlier.evidence["symptom"]) == (
            finding.smallest,
            finding.evidence["symptom"],
        ):
            finding.title, finding.clause = earlier.title or finding.title, earlier.clause
    _with_unique_keys(run.findings)
    note_deaths(run)
    return {}


def _keep_keys(old: list[Finding], new: list[Finding], programs: dict[str, Program]) -> None:
    """A finding that was not split keeps its key."""
    renamed = {}
    for finding in new:
        whole = [each.key for each in old if set(each.cases) <= set(finding.cases)]
        renamed[finding.key] = finding.key if finding.key in whole or not whole else whole[0]
    for finding in new:
        if finding.key in programs:
            programs[renamed[finding.key]] = programs[finding.key]
        finding.key = renamed[finding.key]
        for link in finding.links:
            link["key"] = renamed[link["key"]]


def diagnose_stored(
    folder: Path, key: str | None, mpi: MpiUnderTest, seconds: float, say: Say, *, confirm: bool
) -> Run:
    began, run, stop = time.monotonic(), load_run(folder), Stop()
    if run.damage:
        raise InputError(f"{run.damage[0]}, so the run is left as it is.")
    chosen = [finding_named(run, key)] if key else run.findings
    if not chosen:
        return run
    with stop.on_signals(), RunWriter(run.folder) as writer:
        setup = prepare(mpi, writer.work, stop)
        library = setup.environment["library"]
        if library["version_string"] != run.environment["library"]["version_string"]:
            raise InputError(
                f"{folder} is a run of {run.title}, but the ranks load another build, {library['name']} "
                f"{library['version']}. Name the run's own with --mpiexec and --mpicc."
            )
        writer.reopen(run)
        ids = {case_id for finding in chosen for case_id in finding.cases}
        diagnosis = Diagnosis(setup, writer, mpi.timeout, stop, seconds - (time.monotonic() - began), say)
        try:
            with closing(diagnosis.lab):
                failures = [result for result in run.results if "symptom" in result.outcome and result.case.id in ids]
                fresh = find(run, diagnosis.causes(failures), only=ids)
                diagnosis.describe(fresh, thorough=True)
                diagnosis.cure(fresh)
        except Interrupted:
            raise RunError(f"{stop.reason}, so the run is left as it was.") from None
        diagnosis.link(fresh)
        _with_unique_keys(fresh)
        _keep_keys(chosen, fresh, diagnosis.programs)
        kept = [finding for finding in run.findings if finding not in chosen]
        run.findings = sorted([*fresh, *kept], key=lambda finding: finding.expected)
        note_deaths(run)
        run.environment["build"] = build_facts(library)
        run.header["diagnosis"] = (
            "ran out of time" if diagnosis.ran_out else run.header.get("diagnosis") if key else "whole"
        )
        say("trying the C programs")
        write_findings(writer, fresh, diagnosis.programs, Confirmer(setup, mpi.timeout, stop) if confirm else None)
        writer.remove_programs_of(
            [finding for finding in chosen if finding.key not in {each.key for each in run.findings}]
        )
    return run
