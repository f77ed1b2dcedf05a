"""Gives a run its findings as it ends, by the experiments that are cheap."""

from contextlib import closing, suppress

from rmacheck.check.problem import FAILING
from rmacheck.diagnose.diagnosis import Diagnosis, Say
from rmacheck.errors import RunError
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Interrupted
from rmacheck.results.findings import find, note_deaths
from rmacheck.results.run import Run
from rmacheck.results.store import RunWriter

_SHARE, _LEAST_TIMEOUTS = 0.5, 15  # the most that experiments take: of the run's own time, or else of its timeout


def diagnose_failures(setup: Setup, writer: RunWriter, timeout: float, stop: Stop, say: Say) -> None:
    """Expected failures have the same experiments as new ones, so that a fault has one key and title in every run."""
    run = writer.run
    failures = [result for result in run.results if result.verdict in FAILING]
    if not failures or stop.reason:
        run.findings = find(run)
        return
    with closing(Diagnosis(setup, writer, timeout, stop, say)) as diagnosis:
        diagnosis.allow(max(_SHARE * run.header["seconds"]["launches"], _LEAST_TIMEOUTS * timeout))
        diagnosis.trust(run.results)
        with suppress(Interrupted, RunError):  # the verdicts stand, and features group what is left
            diagnosis.sort_out([failure for failure in failures if not failure.outcome.get("expected")])
            diagnosis.sort_out([failure for failure in failures if failure.outcome.get("expected")])
            diagnosis.describe_all()
        run.findings = diagnosis.findings()
        with suppress(Interrupted, RunError):
            diagnosis.advise(run.findings if not stop.signal else [], [])
    note_deaths(run)
    run.header["diagnosis"] = "ran out of time" if diagnosis.ran_out else "brief"


def carry_over(old: Run, _: Setup, writer: RunWriter, *__: object) -> None:
    """For a rerun, which is to answer at once: each failure stays with the finding that it had."""
    run, known = writer.run, {case_id: finding for finding in old.findings for case_id in finding.cases}
    causes = {case: earlier.key for case, seen in old.results if (earlier := known.get(seen.get("cause") or case.id))}
    before = {case.id: outcome.get("symptom") for case, outcome in old.results if case.id in known}
    now = {case.id: outcome.get("symptom") for case, outcome in run.results}
    run.findings = find(run, causes)
    for finding in run.findings:
        # What was said of the old finding holds only of the cases that it had, while they fail as they did.
        if (earlier := known.get(finding.smallest)) and set(finding.cases) <= set(earlier.cases):
            symptoms = {before.get(case_id) for case_id in earlier.cases}
            if symptoms.issuperset(now[case_id] for case_id in finding.cases):
                finding.title = earlier.title or finding.title
