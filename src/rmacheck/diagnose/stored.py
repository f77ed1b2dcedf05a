"""All experiments on a stored run, for `rmacheck diagnose`."""

import time
from contextlib import closing
from pathlib import Path

from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.diagnose.running import Say, make_keys_unique
from rmacheck.errors import InputError, RunError
from rmacheck.launch.bench import Interrupted
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.program.form import Program
from rmacheck.report.publish import write_findings
from rmacheck.results.build_facts import build_facts
from rmacheck.results.findings import find, note_deaths
from rmacheck.results.load import load_run
from rmacheck.results.run import Finding, Run, finding_named
from rmacheck.results.store import RunWriter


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
        make_keys_unique(fresh)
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
