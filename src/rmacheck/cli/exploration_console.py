"""What an exploration shows while it works: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from typing import Any

import click
from tqdm import tqdm

from rmacheck.cli.console import introduce, say, warn
from rmacheck.explore.explorer import Explorer
from rmacheck.launch.probing import Setup
from rmacheck.report.wording import counted
from rmacheck.results.run import Run

_SECONDS_BETWEEN_LINES = 10


class ExplorationConsole:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = seconds, time.monotonic()
        self._bar: Any = None
        self._last_line, self._state = 0.0, (0, False)

    def starting(self, setup: Setup, run: Run) -> None:
        introduce(setup, run)
        record = run.header["exploration"]
        say(f"Exploring with seed {record['seed']}, on up to {record['most_ranks']} ranks")
        if sys.stderr.isatty():
            self._bar = tqdm(total=self._seconds, leave=False, bar_format="{l_bar}{bar}| {elapsed}{postfix}")

    def progress(self, explorer: Explorer) -> None:
        failures = explorer.failures
        elapsed, state = time.monotonic() - self._began, (len(failures.causes), failures.shrinking)
        text = f"{counted(explorer.recorder.verdicts.total(), 'program')} run, {counted(len(failures.causes), 'fault')}"
        if failures.waiting:
            text += f", {counted(len(failures.waiting), 'failure')} {'being' if failures.shrinking else 'to be'} shrunk"
        if self._bar is not None:
            self._bar.set_postfix_str(text, refresh=False)
            self._bar.update(min(elapsed, self._seconds) - self._bar.n)
        elif state != self._state or elapsed - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line, self._state = elapsed, state
            click.echo(f"{elapsed:.0f} s: {text}", err=True)

    def note(self, text: str) -> None:
        warn(text)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
