"""A whole run: from selected cases to a published folder."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from rmacheck.errors import InputError, RunError
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import Setup, Target, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.launch.supervisor import Supervisor
from rmacheck.model.case import Case
from rmacheck.model.selection import Selection
from rmacheck.report.publish import publish
from rmacheck.results.expectations import load_expectations
from rmacheck.results.load import load_run
from rmacheck.results.run import Run, new_header
from rmacheck.results.settings import effective_settings
from rmacheck.results.store import RunWriter, is_run


class Audience(Protocol):
    def starting(self, setup: Setup, run: Run, cases: int) -> None: ...

    def progress(self, run: Run) -> None: ...

    def note(self, text: str) -> None: ...


@dataclass
class Campaign:
    selection: Selection
    cases: list[Case]
    target: Target
    folder: Path
    expect: str | None = None
    resume: bool = False
    hold_back: bool = True
    confirm: bool = True
    code_path: str | None = None


def _identity(header: dict[str, Any]) -> dict[str, Any]:
    environment = header["environment"]
    library = environment["library"]
    added = environment["settings"].get("added", {})
    return {
        "library": (library["version_string"], library["file"]),
        "selection of cases": header["selection"]["digest"],
        "number of ranks": environment["ranks"],
        "set of settings": {
            name: value for name, value in effective_settings(environment).items() if name not in added
        },
    }


def _resumed(folder: Path, header: dict[str, Any]) -> Run:
    stored = load_run(folder, with_findings=False)
    was = _identity(stored.header)
    for what, now in _identity(header).items():
        if was[what] != now:
            raise InputError(
                f"{folder} was made with another {what}, so it cannot be resumed. Repeat the options of that run "
                f"({stored.title}, {stored.header['selection']['cases']} cases), or name a new folder."
            )
    kept = {result.case: result for result in stored.results if not result.outcome.get("pending")}
    return Run(
        stored.header | {"stopped": header["stopped"], "environment": header["environment"]}, list(kept.values())
    )


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    began = time.monotonic()
    yield
    seconds[name] = seconds.get(name, 0) + time.monotonic() - began


def carry_out(campaign: Campaign, stop: Stop, audience: Audience) -> Run:
    target, seconds = campaign.target, dict[str, float]()
    with stop.on_signals(), RunWriter(campaign.folder) as writer:
        with _timed(seconds, "probing"):
            setup = prepare(target, writer.work, stop)
        environment = setup.environment | ({"code_path": campaign.code_path} if campaign.code_path else {})
        expectations = load_expectations(campaign.expect, environment)
        run = Run(new_header(campaign.selection, campaign.cases, environment))
        if campaign.resume and is_run(campaign.folder) and (campaign.folder / "results.jsonl").exists():
            run = _resumed(campaign.folder, run.header)
        run.header["seconds"] |= seconds
        writer.begin(run, expectations)
        audience.starting(setup, run, len(campaign.cases))
        if campaign.expect and not expectations.entries:
            audience.note(f"--expect {campaign.expect} has no entry for {run.title}, so every failure is unexpected")
        supervisor = Supervisor(setup.launcher, writer, stop, target.timeout, lambda: audience.progress(run))
        reason = None
        with _timed(run.header["seconds"], "launches"):
            try:
                supervisor.run(campaign.cases, hold_back=campaign.hold_back)
            except RunError as error:
                reason = str(error)
        confirm = Confirmer(setup, target.timeout, stop) if campaign.confirm else None
        publish(writer, campaign.cases, reason or stop.reason or "the run was cut short", confirm)
    return run
