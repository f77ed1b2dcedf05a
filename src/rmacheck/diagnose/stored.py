"""All experiments on a stored run, for `rmacheck diagnose`."""

import time
from contextlib import closing
from pathlib import Path

from rmacheck.cases.case import parse_id
from rmacheck.diagnose.diagnosis import Diagnosis, Say
from rmacheck.diagnose.experiments import OutOfTime
from rmacheck.emit.reproducer import reproducer
from rmacheck.errors import InputError, RunError
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, Setup, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Interrupted
from rmacheck.reduce.edits import edited
from rmacheck.reduce.observations import WRONG, way_of
from rmacheck.reduce.scripts import written_out
from rmacheck.report.finding_reproducers import CONFIRMED, write_reproducers
from rmacheck.report.finding_text import example_of
from rmacheck.report.publish import write_findings
from rmacheck.results.build_facts import build_facts
from rmacheck.results.findings import note_deaths
from rmacheck.results.load import load_run
from rmacheck.results.run import Finding, Run, finding_named
from rmacheck.results.store import RunWriter
from rmacheck.results.tested import changes

_SEVERAL = 8  # elements


def _check_build(run: Run, setup: Setup) -> bool:
    """Refuses another build. Returns whether all else is as it was, too."""
    differences = changes(run.environment, setup.environment)
    if other := [str(change) for change in differences if change.kind in ("library", "file", "preload")]:
        raise InputError(
            f"{run.folder} is a run of {run.title}, but the ranks load another build: {'; '.join(other)}. "
            "Name the run's own with --mpiexec and --mpicc."
        )
    return not differences


def _still_shows(diagnosis: Diagnosis, finding: Finding) -> bool:
    """This is the control. Beside a fault that does not show, every change would look like a cure."""
    for case_id, outcome in dict([example_of(finding), (finding.smallest, finding.evidence)]).items():
        if diagnosis.seen.tries_to_fail(written_out(parse_id(case_id)), way_of(outcome)):
            return True
    return False


def _keep_keys(old: list[Finding], new: list[Finding]) -> None:
    """A finding that was not split keeps its key."""
    for finding in new:
        whole = [each.key for each in old if set(each.cases) <= set(finding.cases)]
        if whole and finding.key not in whole and whole[0] not in {each.key for each in new}:
            finding.key = whole[0]


def _experiment(
    diagnosis: Diagnosis, run: Run, chosen: list[Finding], *, unchanged: bool
) -> tuple[list[Finding], list[Finding]]:
    """Returns the findings that still show, and those that take their place."""
    shown = [finding for finding in chosen if _still_shows(diagnosis, finding)]
    ids = {case_id for finding in shown for case_id in finding.cases}
    if unchanged and len(shown) == len(chosen):
        diagnosis.trust(run.results)
    diagnosis.sort_out([result for result in run.results if result.case.id in ids and way_of(result.outcome)])
    diagnosis.describe_all()
    if diagnosis.ran_out:  # what the run has is better than half a diagnosis
        raise OutOfTime
    fresh = diagnosis.findings(ids)
    _keep_keys(shown, fresh)
    diagnosis.advise(fresh, [finding for finding in run.findings if finding not in shown])
    return shown, fresh


def _memory_error(confirmer: Confirmer | None, finding: Finding, writer: RunWriter) -> str:
    """A hang or a race would not show under valgrind, which slows the ranks down."""
    if not (confirmer and finding.example and finding.program and finding.confirmation == CONFIRMED):
        return ""
    case, outcome = parse_id(finding.example["id"]), finding.example["evidence"]
    if way_of(outcome) not in (WRONG, "crash") or "trials" in outcome:
        return ""
    if error := confirmer.memory_error(case, writer.folder / finding.program, finding.example["ranks"]):
        return error
    # One element that is only copied may go wrong within its buffer, where several that are computed overrun it.
    own = parse_id(finding.smallest)
    if own.axes.program or not finding.stack or not (longer := edited(own, count=max(own.axes.count, _SEVERAL))):
        return ""
    (source := writer.work / "longer.c").write_text(reproducer(longer))
    error = confirmer.memory_error(longer, source)
    return f"In {longer.id}:\n{error}" if error else ""


def diagnose_stored(
    folder: Path, key: str | None, mpi: MpiUnderTest, seconds: float, say: Say, *, confirm: bool
) -> tuple[Run, list[Finding]]:
    """Returns the run, and its findings that no longer show and were left as they were."""
    began, run, stop = time.monotonic(), load_run(folder), Stop()
    if run.damage:
        raise InputError(f"{run.damage[0]}, so the run is left as it is.")
    chosen = [finding_named(run, key)] if key else run.findings
    if not chosen:
        return run, []
    with stop.on_signals(), RunWriter(run.folder) as writer:
        setup = prepare(mpi, writer.work, stop)
        unchanged = _check_build(run, setup)
        if any(result.case.suite == "fortran" for result in run.results):
            setup.build_fortran(mpi.mpifort)
        writer.reopen(run)
        with closing(Diagnosis(setup, writer, mpi.timeout, stop, say, thorough=True)) as diagnosis:
            diagnosis.allow(seconds - (time.monotonic() - began))
            try:
                shown, fresh = _experiment(diagnosis, run, chosen, unchanged=unchanged)
            except Interrupted:
                raise RunError(f"{stop.reason}, so the run is left as it was.") from None
            except OutOfTime:
                run.header["diagnosis"] = "ran out of time"
                writer.save_header()
                return run, []
        if not shown:
            raise RunError(
                f"{'this fault does' if len(chosen) == 1 else 'these faults do'} not show now, "
                "so no experiment would count, and the run is left as it was."
            )
        kept = [finding for finding in run.findings if finding not in shown]
        for finding in (finding for finding in fresh if finding.key in {each.key for each in kept}):
            finding.key += "-2"  # one cause, but the other finding was not to be touched
        run.findings = sorted([*fresh, *kept], key=lambda finding: finding.expected)
        note_deaths(run)
        run.environment["build"] = build_facts(setup.environment["library"])
        whole = "whole" if not kept else run.header.get("diagnosis")
        run.header["diagnosis"] = "ran out of time" if diagnosis.ran_out else whole
        say("trying the C programs")
        confirmer = Confirmer(setup, mpi.timeout, stop) if confirm else None
        write_reproducers(writer, fresh, confirmer)
        for finding in fresh:
            say(f"looking for memory errors in {finding.key}")
            finding.valgrind = _memory_error(confirmer, finding, writer)
        write_findings(writer, [], None)
        keys = {finding.key for finding in run.findings}
        writer.remove_programs_of([finding for finding in shown if finding.key not in keys])
    return run, [finding for finding in chosen if finding not in shown]
