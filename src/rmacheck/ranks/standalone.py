"""A plain `mpiexec pytest` run: the ranks select the cases themselves, and nobody restarts them."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item, item_of
from rmacheck.cases.selection import Selection, select
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING, JUDGED, Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.compile.script import check_own_scripts
from rmacheck.errors import RmacheckError
from rmacheck.execute.errors import describe_error
from rmacheck.execute.world import World
from rmacheck.ranks.identity import describe_environment
from rmacheck.ranks.pytest_session import PytestSession, item_of_node
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch
from rmacheck.report.text import describe_failure, expectation_warnings, gap_lines, headline
from rmacheck.results.expectations import load_expectations, symptom_of
from rmacheck.results.gate import LIBRARY_FAILED, NOT_CARRIED_OUT, exit_status, objection, settle
from rmacheck.results.run import Result, Run, new_header
from rmacheck.results.settings import recordable, settings_in_environment
from rmacheck.results.store import RunWriter

_SHOWN_FAILURES = 3
_STOPPED_EARLY = "pytest stopped early"


class StandaloneSession(PytestSession):
    def __init__(
        self, selection: Selection, expect: str | None, timeout: float, say: Callable[[str], None], *, under_mpi: bool
    ) -> None:
        super().__init__(Runner(World(), self))
        self._say, self._timeout, self._under_mpi = say, timeout, under_mpi
        settings = settings_in_environment(os.environ)
        environment = describe_environment(self.world.hosts) | {"settings": {"environment": recordable(settings)}}
        self._edition = self.world.edition
        self._expectations = load_expectations(expect, environment, settings)
        self._by_item: dict[Item, list[Case]] = {}
        for case in check_own_scripts(select(selection)):
            self._by_item.setdefault(item_of(case), []).append(case)
        self.items = list(self._by_item)
        self._selection, self._environment = selection, environment
        self._aside = self.world.comm.Dup()  # for meeting when a rank may be out of step
        self._writer: RunWriter | None = None
        self._planned: list[Case] = []
        self._run = Run(new_header(selection, [], environment))
        self._first_result = 0
        self._resources = ExitStack()
        self._other_outcomes: set[str] = set()  # of tests that are not generated
        self._closing_lines: list[str] = []
        watch(self._runner, timeout, self._stalled, lambda: None)

    def _plan(self, items: list[Item], folder: Path | None) -> None:
        """`items` are those that pytest has kept. Only rank 0 writes to the folder."""
        self._planned = [case for item in dict.fromkeys(items) for case in self._by_item[item]]
        self._run = Run(new_header(self._selection, self._planned, self._environment))
        if len(set(items)) < len(self.items):
            self._run.header["selection"]["filters"] = {"pytest": [f"{len(items)} of {len(self.items)} tests"]}
        if folder and self.world.rank == 0:
            self._writer = self._resources.enter_context(RunWriter(folder))
            self._writer.begin(self._run, self._expectations)

    def _add(self, case: Case, outcome: Outcome) -> None:
        if self._writer:
            self._writer.add(case, outcome)
        else:
            self._run.results.append(Result(case, self._expectations.marked(case, outcome)))

    def record(self, case: Case, outcome: Outcome) -> None:
        self.note(case, outcome)
        self._add(case, outcome)

    def phase(self, name: str | None) -> None:
        pass

    def begin(self, item: Item) -> None:
        self._first_result, self._runner.busy = len(self._run.results), True
        survivable = []
        for case in self._by_item[item]:
            entry = self._expectations.covering(case)
            if entry and entry.deadly:
                detail = f"expected to {entry.outcome}, which plain pytest would not survive"
                self._add(case, not_run(detail, "library") | {"symptom": entry.outcome})
            else:
                survivable.append(case)
        self._take_up(survivable)

    def _meet_after_leaving_a_case(self, rest: Outcome) -> None:
        """If other ranks are still in the case, they wait for this one for ever, which is no hang of the library's."""
        met, deadline = self._aside.Ibarrier(), time.monotonic() + self._timeout / 2
        while not met.Test():
            if time.monotonic() > deadline:
                self._say(f"\nrmacheck: rank {self.world.rank} left a case that others did not: {rest['detail']}\n")
                self._close("a rank left a case that others did not")
                os._exit(NOT_CARRIED_OUT)
        self._runner.abandon()
        self._runner.current = None

    def _failing_results(self) -> list[Result]:
        results = self._run.results[self._first_result :]
        return [
            result for result in results if objection(result.outcome) == LIBRARY_FAILED or result.verdict == "error"
        ]

    def failures(self) -> list[str]:
        return [result.case.id for result in self._failing_results()]

    def explain(self) -> str:
        failed, total = self._failing_results(), len(self._run.results) - self._first_result
        shown = [describe_failure(result, self._edition) for result in failed[:_SHOWN_FAILURES]]
        return "\n\n".join([f"{len(failed)} of {total} cases failed", *shown])

    def _outcome_of_the_rest(self, error: BaseException | None) -> Outcome:
        if reason := self.why_left(error):
            return not_run(reason, "test")
        if isinstance(error, MPI.Exception):
            return not_run(f"an MPI call outside the epoch failed with {describe_error(error)}", "library")
        return {"verdict": "error", "detail": "".join(traceback.format_exception(error))}

    def conclude(self, error: BaseException | None) -> None:
        """Gives the item the same outcome on every rank."""
        own = self._outcome_of_the_rest(None if self.is_closing_assertion(error) else error)
        if self._runner.current:
            self._meet_after_leaving_a_case(own)
        skipped = self._vote(own["detail"])
        everyone: list[Outcome] = self.world.comm.allgather(own)
        broken = {rank: outcome for rank, outcome in enumerate(everyone) if outcome.get("due_to") != "test"}
        self._give_the_rest(next(iter(broken.values()), not_run(skipped, "test") if skipped else everyone[0]))
        results, self._runner.busy = self._run.results[self._first_result :], False
        if self._writer:
            self._writer.flush()
        if broken:
            texts = [f"on rank {rank}: {outcome['detail']}" for rank, outcome in broken.items()]
            pytest.fail("\n".join(texts), pytrace=False)
        if error and self.is_closing_assertion(error):
            raise error
        self._xfail_or_skip(results)

    def _xfail_or_skip(self, results: list[Result]) -> None:
        """For a test that has not failed, but of which not all cases have passed."""
        for case, outcome in results:
            if outcome["verdict"] in FAILING and (entry := self._expectations.excusing(case, symptom_of(outcome))):
                pytest.xfail(entry.reason)
        gaps = [result for result in results if objection(result.outcome) and result.verdict not in FAILING]
        if gaps or not any(result.verdict in JUDGED for result in results):
            _, outcome = (gaps or results)[0]
            pytest.skip(f"{outcome['verdict']}: {outcome.get('detail')}")

    def _stalled(self, seconds: float) -> None:
        case = self._runner.current
        if self.world.rank:
            time.sleep(30)  # rank 0 speaks first, if it still can
        self._say(f"\nrmacheck: no progress for {seconds:g} s in {case.id if case else 'a step between cases'}\n")
        if case:
            self.record(case, judge_problems(case, [Problem("hang", f"no progress for {seconds:g} s")], self._edition))
        self._close("a hang ended the run")
        os._exit(LIBRARY_FAILED)

    def _close(self, reason: str) -> None:
        if self._writer:
            from rmacheck.report.publish import publish  # only this rank needs the templates

            publish(self._writer, self._planned, reason)
            self._resources.close()
            self._writer = None
        else:
            self._run.header["stopped"] = reason if len(self._run.results) < len(self._planned) else None
            settle(self._run, self._expectations)

    def _finish(self, *, alone: bool) -> tuple[int, list[str]]:
        """Returns the gate's status, and what there is to say of it. If `alone`, no test of another kind ran."""
        self._close(_STOPPED_EARLY)
        self._runner.busy = True
        self._runner.windows.free_all()
        self._runner.busy = False
        run = self._run
        status = exit_status(run, must_judge=alone) if self._planned else 0
        return status, [*expectation_warnings(run), *gap_lines(run)]

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Puts the generated tests in the fixed order, and drops those that have no selected case."""
        positions: dict[Item | None, int] = {item: position for position, item in enumerate(self.items)}
        ours = {node: item_of_node(node) for node in items}
        kept = sorted((node for node in items if ours[node] in positions), key=lambda node: positions[ours[node]])
        items[:] = [node for node in items if ours[node] is None] + kept

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        option, refusal = session.config.option, None
        if option.collectonly or option.setuponly:
            return
        if self._under_mpi and len(self.world.hosts) < 2:
            pytest.exit("rmacheck needs two ranks or more, started by the mpiexec of the library that mpi4py loads", 3)
        try:
            self._plan(
                list(filter(None, map(item_of_node, session.items))), option.rma_out if self._under_mpi else None
            )
        except RmacheckError as error:
            refusal = str(error), error.status
        if refusal := self.world.comm.bcast(refusal):
            pytest.exit(*refusal)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if not item.get_closest_marker("rma") and (report.when == "call" or not report.passed):
            self._other_outcomes.add(report.outcome)
            # The ranks agree on generated tests only, so a silenced rank must still tell of any other failure.
            if report.failed and self._under_mpi and self.world.rank:
                print(f"\n{item.nodeid} failed on rank {self.world.rank}:\n{report.longreprtext}", file=sys.stderr)
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Holds the run against the same gate as `rmacheck run`."""
        others_ran = bool(self._other_outcomes - {"skipped"})
        status, lines = self._finish(alone=not others_ran)
        if not self._under_mpi:
            if others_ran or not status:  # a project may run its other tests without MPI on purpose
                return
            lines = ["No test ran. Start pytest with mpiexec, and give it --with-mpi."]
        elif status == NOT_CARRIED_OUT or (status and session.exitstatus == pytest.ExitCode.OK):
            lines.append(headline(self._run))
        self._closing_lines = lines
        others_failed = "failed" in self._other_outcomes or session.shouldfail
        only_ours_failed = session.exitstatus == pytest.ExitCode.TESTS_FAILED and not others_failed
        if status and (session.exitstatus == pytest.ExitCode.OK or only_ours_failed):
            session.exitstatus = status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._closing_lines:
            terminalreporter.write_line(f"rmacheck: {line}")
