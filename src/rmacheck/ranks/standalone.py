"""A plain `mpiexec pytest` run: the ranks select the cases themselves, and nobody restarts them."""

import os
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from rmacheck.cases.case import Case, Item
from rmacheck.cases.selection import Selection, select
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED, Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.ranks.epoch import Epoch
from rmacheck.ranks.identity import describe_environment
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch
from rmacheck.ranks.world import World
from rmacheck.report.text import describe_failure
from rmacheck.results.expectations import load_expectations
from rmacheck.results.run import Result, Run, new_header
from rmacheck.results.settings import settings_in_environment
from rmacheck.results.store import RunWriter

_SHOWN_FAILURES = 3


class StandaloneSession:
    def __init__(self, selection: Selection, expect: str | None, timeout: float, say: Callable[[str], None]) -> None:
        self.world, self._say = World(), say
        environment = describe_environment(self.world.hosts) | {
            "settings": {"environment": settings_in_environment(os.environ)}
        }
        self._edition = self.world.edition
        self._expectations = load_expectations(expect, environment)
        self._cases: dict[Item, list[Case]] = {}
        for case in select(selection):
            self._cases.setdefault(case.item, []).append(case)
        self.items = list(self._cases)
        self._selection, self._environment = selection, environment
        self._runner = Runner(self.world, self)
        self._results: list[Result] = []  # of the item that is running
        self._writer: RunWriter | None = None
        self._planned: list[Case] = []
        self._resources = ExitStack()
        watch(self._runner, timeout, self._stalled, lambda: None)

    def write_to(self, folder: Path, items: list[Item]) -> None:
        """Rank 0 only."""
        self._planned = [case for item in items for case in self._cases[item]]
        header = new_header(self._selection, self._planned, self._environment)
        self._writer = self._resources.enter_context(RunWriter(folder))
        self._writer.begin(Run(header), self._expectations)

    def record(self, case: Case, outcome: Outcome) -> None:
        self._results.append(Result(case, outcome))
        if self._writer:
            self._writer.add(case, outcome)

    def phase(self, name: str | None) -> None:
        pass

    def trials(self, item: Item) -> Iterator[Epoch]:
        self._results, self._runner.busy = [], True
        survivable = []
        for case in self._cases[item]:
            entry = self._expectations.covering(case)
            if entry and entry.deadly:
                self.record(
                    case,
                    {
                        "verdict": "not-run",
                        "detail": f"expected to {entry.outcome}, which plain pytest would not survive",
                    },
                )
            else:
                survivable.append(case)
        return self._runner.trials(survivable)

    def conclude(self, error: BaseException | None) -> None:
        """Gives the item the same outcome on every rank."""
        self._runner.busy = True
        errors = self.world.comm.allgather("".join(traceback.format_exception(error)) if error else "")
        results, self._results, self._runner.busy = self._results, [], False
        if self._writer:
            self._writer.flush()
        if any(errors):
            pytest.fail("\n".join(f"on rank {rank}: {text}" for rank, text in enumerate(errors) if text), pytrace=False)
        failures = [result for result in results if result.verdict in FAILING or result.verdict == "error"]
        entries = [
            None if result.verdict == "error" else self._expectations.covering(result.case) for result in failures
        ]
        if unexpected := [result for result, entry in zip(failures, entries) if not entry]:
            shown = [describe_failure(result, self._edition) for result in unexpected[:_SHOWN_FAILURES]]
            pytest.fail("\n\n".join([f"{len(unexpected)} of {len(results)} cases failed", *shown]), pytrace=False)
        if entries and entries[0]:
            pytest.xfail(entries[0].reason)
        if not any(result.verdict in JUDGED for result in results):
            pytest.skip(f"{results[0].verdict}: {results[0].outcome.get('detail')}" if results else "no case ran")

    def _stalled(self, seconds: float) -> None:
        case = self._runner.current
        if self.world.rank:
            time.sleep(30)  # rank 0 speaks first, if it still can
        self._say(f"\nrmacheck: no progress for {seconds:g} s in {case.id if case else 'a step between cases'}\n")
        if case:
            self.record(case, judge_problems(case, [Problem("hang", f"no progress for {seconds:g} s")], self._edition))
        self._close("a hang ended the run")
        os._exit(1)

    def _close(self, reason: str) -> None:
        if self._writer:
            from rmacheck.report.publish import publish  # only this rank needs the templates

            publish(self._writer, self._planned, reason)
            self._resources.close()

    def finish(self) -> None:
        self._close("pytest stopped early")
        self._writer, self._runner.busy = None, True
        self._runner.windows.free_all()
        self._runner.busy = False
