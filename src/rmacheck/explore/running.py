"""A whole exploration: from a seed to a published folder."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from rmacheck.cases.selection import Selection
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.errors import RunError
from rmacheck.explore.explorer import Explorer
from rmacheck.explore.failures import NOT_SHRUNK
from rmacheck.explore.steering import Steering
from rmacheck.findings.claims import Claims
from rmacheck.findings.titles import effects_of
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, Setup, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Interrupted, Worker
from rmacheck.report.publish import publish
from rmacheck.results.expectations import load_expectations
from rmacheck.results.findings import note_deaths
from rmacheck.results.run import EXPLORING, Finding, Run, new_header
from rmacheck.results.store import RunWriter
from rmacheck.script.statements import MOST_RANKS

_USUAL_RANKS = 4
_SECONDS_TO_ADVISE = 20


class Listener(Protocol):
    def starting(self, setup: Setup, run: Run) -> None: ...

    def progress(self, explorer: Explorer) -> None: ...

    def note(self, text: str) -> None: ...


@dataclass
class ExplorationPlan:
    seed: int
    mpi: MpiUnderTest
    folder: Path
    seconds: float
    most_programs: int | None = None
    expect: str | None = None
    confirm: bool = True


def _symptoms(run: Run, finding: Finding) -> list[str]:
    return sorted({outcome["symptom"] for case, outcome in run.results if case.id in finding.cases})


def _find(diagnosis: Diagnosis, run: Run, stop: Stop) -> None:
    run.findings = diagnosis.findings()
    for finding in (finding for finding in run.findings if finding.key.startswith(NOT_SHRUNK)):
        finding.title = f"{effects_of(Claims(_symptoms(run, finding)))} in programs that were not shrunk"
        finding.sentence = "These programs failed, and may have different causes. `rmacheck diagnose` shrinks them."
    note_deaths(run)
    diagnosis.allow(_SECONDS_TO_ADVISE)
    with closing(diagnosis), suppress(Interrupted, RunError):
        diagnosis.advise([] if stop.signal else run.findings, [])


def explore(plan: ExplorationPlan, listener: Listener) -> Run:
    began, stop = time.monotonic(), Stop()
    with stop.on_signals(), RunWriter(plan.folder) as writer:
        setup = prepare(plan.mpi, writer.work, stop, own_cores=1)
        expectations = load_expectations(plan.expect, setup.environment, setup.withheld)
        run = Run(new_header(Selection(profile=EXPLORING), [], setup.environment))
        most_ranks = min(setup.launcher.with_at_least(_USUAL_RANKS).ranks, MOST_RANKS)
        run.header["exploration"] = {"seed": plan.seed, "most_ranks": most_ranks}
        run.header["allow_inconclusive"] = True  # the launcher competes with the races for a core
        run.header["seconds"]["probing"] = time.monotonic() - began
        writer.begin(run, expectations)
        listener.starting(setup, run)
        if plan.expect and not expectations.entries:
            listener.note(f"--expect {plan.expect} has no entry for {run.title}, so every failure is unexpected")
        worker, steering, reason = Worker(setup.launcher, run, plan.mpi.timeout, stop), Steering(expectations), None
        diagnosis = Diagnosis(setup, writer, plan.mpi.timeout, stop, lambda _: None, allows=steering.is_news)
        explorer = Explorer(worker, diagnosis, steering, writer, plan.seed, listener.progress)
        try:
            explorer.explore(most_ranks, began + plan.seconds, plan.most_programs)
        except Interrupted:
            reason = stop.reason
        except RunError as error:
            reason = str(error)
        finally:
            worker.close()
            diagnosis.close()
            explorer.failures.record_the_rest()
        run.header["seconds"]["launches"] = time.monotonic() - began - run.header["seconds"]["probing"]
        run.header["exploration"] |= {name: explorer.tally[name] for name in ("generated", "avoided")}
        run.header["exploration"] |= explorer.coverage.record()
        explorer.recorder.read_back()
        confirm = Confirmer(setup, plan.mpi.timeout, stop) if plan.confirm else None
        publish(writer, [], reason or "", confirm, partial(_find, diagnosis, run, stop), cut=reason is not None)
    return run
