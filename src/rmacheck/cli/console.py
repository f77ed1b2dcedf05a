"""What a run shows while it works: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from typing import TYPE_CHECKING, Any

import click

from rmacheck.cases.case import Case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, SYMPTOMS
from rmacheck.report.recommendation import recommendation_lines
from rmacheck.report.wording import counted, printable
from rmacheck.results.run import Run

if TYPE_CHECKING:
    from rmacheck.launch.probing import Setup

_SECONDS_BETWEEN_LINES = 10
_MANY_CASES = 5_000  # a run of fewer soon prints its findings


def say(text: str) -> None:
    click.echo(printable(text))


def warn(text: str) -> None:
    click.echo(printable(f"rmacheck: warning: {text}"), err=True)


def introduce(setup: "Setup", run: Run) -> None:
    for warning in setup.installation.warnings:
        warn(warning)
    library = run.environment["library"]
    say(f"{run.title} (MPI-{library['edition']}), loaded from {library['file']}")


def recommend(runs: list[Run]) -> None:
    if len(runs) > 1:
        for line in recommendation_lines(runs):
            say(line)


class Console:
    def __init__(self) -> None:
        self._bar: Any = None
        self._shown: set[tuple[str, str]] = set()
        self._cases = self._seen = self._failing = 0
        self._last_line = time.monotonic()

    def starting(self, setup: "Setup", run: Run, cases: int) -> None:
        environment, self._cases = run.environment, cases
        introduce(setup, run)
        resumed = f", {len(run.results):,} of them done before" if run.results else ""
        ranks, hosts = environment["ranks"], counted(len(set(environment["hosts"])), "host")
        say(f"{counted(cases, 'case')}{resumed}; {ranks} ranks on {hosts}, by {environment['launcher'][0]}")
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=cases, unit=" cases", leave=False, smoothing=0, mininterval=0.25)

    def _show_if_new(self, case: Case, outcome: Outcome) -> None:
        """A fault fails many cases, so only the first of each suite and symptom is shown."""
        if (sort := (case.suite, outcome["symptom"])) not in self._shown:
            self._shown.add(sort)
            line = printable(f"{outcome['verdict']}: {case.id} {SYMPTOMS[outcome['symptom']]}")
            if self._bar is not None:
                self._bar.write(line, file=sys.stderr)
            else:
                click.echo(line, err=True)

    def progress(self, run: Run) -> None:
        news, self._seen = run.results[self._seen :], len(run.results)
        self._failing += sum([result.outcome["verdict"] in FAILING for result in news])
        for case, outcome in news:
            if outcome["verdict"] in FAILING and not outcome["expected"] and self._cases > _MANY_CASES:
                self._show_if_new(case, outcome)
        state = f"{self._failing:,} failing, launch {run.header['launches'] + 1}"
        if self._bar is not None:
            self._bar.set_postfix_str(state, refresh=False)
            self._bar.update(len(news))
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            click.echo(f"{self._seen:,} of {self._cases:,} cases, {state}", err=True)

    def doing(self, text: str) -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(text, refresh=False)
            self._bar.update(0)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            click.echo(printable(text), err=True)

    def note(self, text: str) -> None:
        warn(text)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
