"""Gives a run its findings as it ends, by the experiments that are cheap."""

from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import closing, suppress

from rmacheck.cases.case import Case, parse_id
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.errors import RunError
from rmacheck.launch.bench import Interrupted
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.program.form import Program
from rmacheck.results.findings import find, note_deaths
from rmacheck.results.run import Finding, Run
from rmacheck.results.store import RunWriter

Say = Callable[[str], None]
_SHARE, _LEAST_TIMEOUTS = 0.15, 4  # a run's budget: of its own time, or else this many of its timeouts


def make_keys_unique(findings: list[Finding]) -> None:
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
        with suppress(Interrupted, RunError):  # the verdicts stand, and features group what is left
            causes |= diagnosis.causes(new)
        run.findings = find(run, causes)
        with suppress(Interrupted, RunError):
            diagnosis.describe([finding for finding in run.findings if not finding.expected], thorough=False)
    diagnosis.link(run.findings)
    make_keys_unique(run.findings)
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
    make_keys_unique(run.findings)
    note_deaths(run)
    return {}
