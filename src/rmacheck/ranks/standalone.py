"""A plain `mpiexec pytest` run: the ranks select the cases themselves, and nobody restarts them."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest
from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.cases.items import RELEASED, Item, item_of
from rmacheck.cases.selection import Selection, select
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING, JUDGED, Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.compile.script import check_own_scripts
from rmacheck.execute.errors import describe_error
from rmacheck.ranks.identity import describe_environment
from rmacheck.ranks.session import Session, why_left
from rmacheck.ranks.watchdog import watch
from rmacheck.report.text import describe_failure, expectation_warnings, gap_lines, headline
from rmacheck.results.expectations import load_expectations, symptom_of
from rmacheck.results.gate import LIBRARY_FAILED, NOT_CARRIED_OUT, exit_status, objection, settle
from rmacheck.results.run import Result, Run, new_header
from rmacheck.results.settings import recordable, settings_in_environment
from rmacheck.results.store import RunWriter

_SHOWN_FAILURES = 3
_STOPPED_EARLY = "pytest stopped early"


def _outcome_of_the_rest(error: BaseException | None) -> Outcome:
    if reason := why_left(error):
        return not_run(reason, "test")
    if isinstance(error, MPI.Exception):
        return not_run(f"an MPI call outside the epoch failed with {describe_error(error)}", "library")
    return {"verdict": "error", "detail": "".join(traceback.format_exception(error))}


class StandaloneSession(Session):
    def __init__(self, selection: Selection, expect: str | None, timeout: float, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say, self._timeout = say, timeout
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
        self._turn_began = 0
        self._resources = ExitStack()
        watch(self._runner, timeout, self._stalled, lambda: None)

    def regroup_for_released_test(self, suite: str, test: str, call: str) -> None:
        """A test of the first release runs all cases of its call, or of its algorithm, whatever their steps."""
        regrouped: dict[Item, list[Case]] = {}
        for item, cases in self._by_item.items():
            its_own = (item.suite, item.call) == (suite, call) and (cases[0].axes.algorithm or RELEASED) == test
            regrouped.setdefault(item._replace(test=test) if its_own else item, []).extend(cases)
        self._by_item, self.items = regrouped, list(regrouped)
        self._by_test.clear()

    def plan(self, items: list[Item], folder: Path | None) -> None:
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
        super().record(case, outcome)
        self._add(case, outcome)

    def phase(self, name: str | None) -> None:
        pass

    def begin(self, item: Item) -> None:
        self._turn_began, self._runner.busy = len(self._run.results), True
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

    def conclude(self, error: BaseException | None) -> None:
        """Gives the item the same outcome on every rank."""
        own = _outcome_of_the_rest(self.beyond_the_cases(error))
        if self._runner.current:
            self._meet_after_leaving_a_case(own)
        skipped = self._vote(own["detail"])
        everyone: list[Outcome] = self.world.comm.allgather(own)
        broken = {rank: outcome for rank, outcome in enumerate(everyone) if outcome.get("due_to") != "test"}
        self._give_the_rest(next(iter(broken.values()), not_run(skipped, "test") if skipped else everyone[0]))
        results, self._runner.busy = self._run.results[self._turn_began :], False
        if self._writer:
            self._writer.flush()
        if broken:
            texts = [f"on rank {rank}: {outcome['detail']}" for rank, outcome in broken.items()]
            pytest.fail("\n".join(texts), pytrace=False)
        self._tell_pytest(results)

    def _tell_pytest(self, results: list[Result]) -> None:
        if failed := [
            result for result in results if objection(result.outcome) == LIBRARY_FAILED or result.verdict == "error"
        ]:
            shown = [describe_failure(result, self._edition) for result in failed[:_SHOWN_FAILURES]]
            pytest.fail("\n\n".join([f"{len(failed)} of {len(results)} cases failed", *shown]), pytrace=False)
        for case, outcome in results:
            if outcome["verdict"] in FAILING and (entry := self._expectations.excusing(case, symptom_of(outcome))):
                pytest.xfail(entry.reason)
        gaps = [result for result in results if objection(result.outcome)]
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

    def finish(self, *, alone: bool) -> tuple[int, list[str]]:
        """The gate's status, and what there is to say of it. `alone`: no test of another kind ran."""
        self._close(_STOPPED_EARLY)
        self._runner.busy = True
        self._runner.windows.free_all()
        self._runner.busy = False
        run = self._run
        status = exit_status(run, must_judge=alone) if self._planned else 0
        lines = [*expectation_warnings(run), *gap_lines(run)]
        return status, lines + [headline(run)] * (status == NOT_CARRIED_OUT)
