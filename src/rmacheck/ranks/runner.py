"""Takes cases through their trials, and has the ranks agree on each verdict."""

import array
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Protocol

from mpi4py import MPI

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.scripts import is_shipped
from rmacheck.check.outcome import Outcome, Trials, without_window
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_clean, judge_problems
from rmacheck.compile import compile_case
from rmacheck.compile.matrix import compile_calls, compile_race
from rmacheck.execute.buffers import Buffers
from rmacheck.execute.direct import symbol
from rmacheck.execute.errors import Unavailable, describe_error
from rmacheck.execute.execution import Execution
from rmacheck.execute.pattern_trial import PatternTrial
from rmacheck.execute.predefined import element_of, handle_of
from rmacheck.execute.race_trial import RaceTrial
from rmacheck.execute.readiness import misalignment, open_own_windows
from rmacheck.execute.room import shared_room
from rmacheck.execute.script_trial import ScriptTrial
from rmacheck.execute.windows import WindowPool
from rmacheck.execute.world import Role, World
from rmacheck.program.form import Program, Window
from rmacheck.ranks.second_opinion import reduce_local_opinion
from rmacheck.standard.representation import Representation, usual_representation

RETRY_FACTOR = 4  # a race may take this many times its trials to find enough that overlap
_TROUBLE, _NO_OVERLAP = 1, 2
Trying = Generator[Execution, None, Outcome]


class Recorder(Protocol):
    def record(self, case: Case, outcome: Outcome) -> None: ...

    def phase(self, name: str | None) -> None:
        """Names an MPI call that belongs to no case, until it is called with None."""


@cache
def _bare_pass(placement: str) -> Outcome:
    return {"verdict": "pass", "placement": placement}


def _sort_of(window: Window) -> tuple[object, ...]:
    return window.kind, window.memory, window.info


class Runner:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self.world, self._recorder = world, recorder
        self.windows = WindowPool(recorder.phase, shared_room(world.comm, world.hosts))
        self._buffers = Buffers()
        self._flags, self._agreed = array.array("i", [0]), array.array("i", [0])
        self._vote = (self._flags, 1, MPI.INT), (self._agreed, 1, MPI.INT), MPI.BOR
        self._refused_windows: dict[tuple[object, ...], Case] = {}
        self._roles = cache(self._role)
        self._pair: object = None
        self._set_aside: list[object] = []
        # For the watchdog.
        self.current: Case | None = None
        self.steps = 0
        self.busy = False

    def trials(self, cases: list[Case], compiled: Program | None = None) -> Iterator[Execution]:
        """`compiled` is the program of a single case, where the launcher has made it."""
        if cases and cases[0][2:4] != self._pair:
            self._pair = cases[0][2:4]
            self._buffers.arguments.clear()
        programs = {cases[0]: compiled} if compiled else self._compile_together(cases)
        for case in cases:
            self.current = case
            try:
                outcome = yield from (
                    self._run_script(case, programs.get(case)) if case.axes.program else self._run_matrix_case(case)
                )
            except Unavailable as reason:
                outcome = reason.outcome
            self._recorder.record(case, outcome)
            self.steps += 1
        self.current = None

    def _compile_together(self, cases: list[Case]) -> dict[Case, Program]:
        """Collective. Validating a script costs more than running it, so each rank does only its share."""
        if len(cases) < 2 or not cases[0].axes.program or not is_shipped(cases[0].axes.program):
            return {}
        ranks, own = len(self.world.hosts), []
        with suppress(Unavailable):  # each case meets it again in its own turn
            own = [compile_case(case, element_of) for case in cases[self.world.rank :: ranks]]
        shares = enumerate(self.world.comm.allgather(own))
        return {case: program for rank, share in shares for case, program in zip(cases[rank::ranks], share)}

    def any_rank(self, flags: int) -> int:
        """Collective: the flags that any rank has set."""
        self._flags[0] = flags
        self.world.comm.Allreduce(*self._vote)
        return self._agreed[0]

    def _role(self, axes: Axes) -> Role:
        """Raises Unavailable if this launch lacks what the axes need."""
        if (axes.entry == "large" or axes.count >= 1 << 31) and not (
            self.world.edition >= (4, 0) and symbol("MPI_Accumulate_c")
        ):
            raise Unavailable("unsupported", "the large-count calls came with MPI-4.0")
        if axes.threaded and MPI.Query_thread() < MPI.THREAD_MULTIPLE:
            raise Unavailable("unsupported", "MPI_THREAD_MULTIPLE is not provided")
        return self.world.role(axes.teams, 2, shared=axes.window == "shared", timed=bool(axes.contest))

    def _run_matrix_case(self, case: Case) -> Trying:
        axes, element = case.axes, element_of(case.datatype)
        role = self._roles(axes)
        program = compile_race(case, element, len(role.members) or 2) if axes.contest else compile_calls(case, element)
        (wanted,) = program.windows
        if self._refused_windows and (cause := self._refused_windows.get(_sort_of(wanted))):
            return without_window(cause.id)
        try:
            window = self.windows.get(wanted, role)
        except MPI.Exception as error:
            outcome = self._judge_refused_window(case, error)
            if axes.address == "inner" and outcome["verdict"] == "fail":
                self._refused_windows[_sort_of(wanted)] = case
            return outcome
        if not wanted.shifts and (problem := misalignment(program, window, self.world)):
            return judge_problems(case, [problem], self.world.edition)
        if axes.contest:
            return (yield from self._race(RaceTrial(program, role, window, handle_of, self._buffers), case, element))
        trial = PatternTrial(program, role, window, handle_of, self._buffers)
        if wanted.inspected:
            trial.problems += window.inspect()
        yield trial
        if self._agree(trial) & _TROUBLE:
            return self._explain(trial, case, element)
        return judge_clean(case, element) or _bare_pass(role.placement)

    def _run_script(self, case: Case, compiled: Program | None) -> Trying:
        program = compiled or compile_case(case, element_of)
        role, windows, problem = open_own_windows(program, self.world, self.windows)
        if problem:
            return judge_problems(case, [problem], self.world.edition)
        trial = ScriptTrial(program, role, windows, handle_of)
        if role.rank is not None:
            yield trial
        trial.finish()
        return self._explain(trial, case, None) if self._agree(trial) & _TROUBLE else _bare_pass(role.placement)

    def _judge_refused_window(self, case: Case, error: MPI.Exception) -> Outcome:
        detail = describe_error(error)
        # If only this rank was refused, the others never come back, and the log is all that tells why.
        print(f"rmacheck: rank {self.world.rank} got {detail}", file=sys.stderr, flush=True)
        return judge_problems(case, [Problem("no_window", min(self.world.comm.allgather(detail)))], self.world.edition)

    def _agree(self, trial: Execution, flags: int = 0) -> int:
        if not trial.ran and not trial.own_error:
            trial.own_error = "the test did not take the steps that check its data"
        return self.any_rank(flags | (_TROUBLE if trial.problems or trial.own_error else 0))

    def _race(self, trial: RaceTrial, case: Case, element: Representation) -> Trying:
        wanted, trials, overlaps = trial.race.trials, 0, list[float]()
        flags = 0
        while len(overlaps) < wanted and trials < RETRY_FACTOR * wanted and not flags & _TROUBLE:
            yield trial
            flags = self._agree(trial, _NO_OVERLAP if trial.ran and not trial.judge() else 0)
            overlaps += [] if flags & _NO_OVERLAP else [trial.parallelism]
            trials += 1
            self.steps += 1
        trial.finish()
        evidence = Trials(run=trials, overlapped=len(overlaps), contenders=trial.race.contenders)
        if flags & _TROUBLE:
            return self._explain(trial, case, element) | {"trials": evidence}
        outcome = judge_clean(case, element) or _bare_pass(trial.role.placement)
        if 2 * len(overlaps) < wanted:
            detail = f"the contenders overlapped in only {len(overlaps)} of {trials} trials"
            return outcome | {"verdict": "inconclusive", "detail": detail, "trials": evidence}
        evidence["parallelism"] = round(sorted(overlaps)[len(overlaps) // 2], 2)
        return outcome | {"trials": evidence}

    def abandon(self) -> None:
        """Gives up the current case's window. Calls may still be pending, so their buffers are set aside with it."""
        if self.current and not self.current.axes.program:
            self.windows.abandon_last()
        self._buffers.arguments.clear()
        self._set_aside.append(self._buffers)
        self._buffers = Buffers()

    def _explain(self, trial: Execution, case: Case, element: Representation | None) -> Outcome:
        """Collective: every rank learns what the others saw."""
        own = trial.problems, trial.own_error, trial.spoilt, trial.role.members or (self.world.rank,)
        reports = [report for report in self.world.comm.allgather(own) if report[0] or report[1]]
        if any(spoilt for _, _, spoilt, _ in reports):
            self._set_aside.append(trial)
            self.abandon()
        if errors := [error for _, error, _, _ in reports if error]:
            return {"verdict": "error", "detail": errors[0]}
        team = reports[0][3]
        problems = [problem for found, _, _, members in reports if members == team for problem in found]
        outcome = judge_problems(case, problems, self.world.edition, element)
        involved = sorted({self.world.hosts[rank] for *_, members in reports for rank in members})
        outcome |= {"placement": trial.role.placement, "ranks": list(team), "hosts": involved}
        if element and element != usual_representation(case.datatype):
            outcome["element"] = asdict(element)
        wrong_value = element and outcome.get("symptom") in ("unchanged", "wrong_value", "wrong_tie")
        if wrong_value and self.world.rank == 0 and (opinion := reduce_local_opinion(case)):
            outcome["reduce_local"] = opinion
        return outcome
