"""A whole run: from selected cases to a published folder."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from rmacheck.cases.case import Case
from rmacheck.cases.selection import Selection
from rmacheck.errors import RunError
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, Setup, prepare
from rmacheck.launch.resuming import checksum, resumed
from rmacheck.launch.stopping import Stop
from rmacheck.launch.supervisor import Supervisor
from rmacheck.report.publish import publish
from rmacheck.results.expectations import load_expectations
from rmacheck.results.run import Run, new_header
from rmacheck.results.store import RunWriter, is_run


class Listener(Protocol):
    def starting(self, setup: Setup, run: Run, cases: int) -> None: ...

    def progress(self, run: Run) -> None: ...

    def note(self, text: str) -> None: ...

    def doing(self, text: str) -> None: ...


Diagnose = Callable[[Setup, RunWriter, float, Stop, Callable[[str], None]], None]


@dataclass
class RunPlan:
    selection: Selection
    cases: list[Case]
    mpi: MpiUnderTest
    folder: Path
    expect: str | None = None
    resume: bool = False
    hold_back: bool = True
    fail_fast: bool = False
    confirm: bool = True
    code_path: str | None = None
    diagnose: Diagnose | None = None  # without it, features group the failures


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    began = time.monotonic()
    yield
    seconds[name] = seconds.get(name, 0) + time.monotonic() - began


def carry_out(plan: RunPlan, stop: Stop, listener: Listener) -> Run:
    mpi, seconds = plan.mpi, dict[str, float]()
    with stop.on_signals(), RunWriter(plan.folder) as writer:
        with _timed(seconds, "probing"):
            setup = prepare(mpi, writer.work, stop)
            if any(case.suite == "fortran" for case in plan.cases):
                setup.build_fortran(mpi.mpifort)
        environment = setup.environment | ({"code_path": plan.code_path} if plan.code_path else {})
        expectations = load_expectations(plan.expect, environment, setup.withheld)
        run = Run(new_header(plan.selection, plan.cases, environment))
        if plan.resume and is_run(plan.folder) and (plan.folder / "results.jsonl").exists():
            run = resumed(plan.folder, run.header, setup.withheld)
        run.header["withheld_checksum"] = checksum(setup.withheld, run.header["started"])
        run.header["seconds"] |= seconds
        writer.begin(run, expectations)
        listener.starting(setup, run, len(plan.cases))
        supervisor = Supervisor(setup.launcher, writer, stop, mpi.timeout, lambda: listener.progress(run))
        reason = None
        with _timed(run.header["seconds"], "launches"):
            try:
                supervisor.run(plan.cases, hold_back=plan.hold_back, fail_fast=plan.fail_fast)
            except RunError as error:
                reason = str(error)
        cut, why = supervisor.was_cut or reason is not None, reason or stop.reason or "the run was cut short"
        experiments = None if stop.has_failed else plan.diagnose
        stop.has_failed = False  # the failure's program is still to be tried
        confirm = Confirmer(setup, mpi.timeout, stop) if plan.confirm else None
        diagnose = partial(experiments, setup, writer, mpi.timeout, stop, listener.doing) if experiments else None
        publish(writer, plan.cases, why, confirm, diagnose, cut=cut)
    return run
