"""Takes cases through their trials, and has the ranks agree on each verdict."""

import array
import sys
from collections.abc import Generator, Iterator
from dataclasses import asdict
from functools import cache
from typing import Any, Protocol

from mpi4py import MPI

from rmacheck.cases.case import Axes, Case
from rmacheck.check.outcome import MISALIGNED, Outcome, Trials, not_run, without_window
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_clean, judge_problems
from rmacheck.compile import make_plan
from rmacheck.compile.parts import Plan
from rmacheck.ranks.buffers import Buffers
from rmacheck.ranks.contest import Contest
from rmacheck.ranks.direct import symbol
from rmacheck.ranks.epoch import Epoch, describe_error
from rmacheck.ranks.predefined import Unavailable, predefined
from rmacheck.ranks.room import shared_room
from rmacheck.ranks.second_opinion import reduce_local_opinion
from rmacheck.ranks.trial import Trial
from rmacheck.ranks.windows import OpenWindow, WindowPool
from rmacheck.ranks.world import Seat, World
from rmacheck.standard.representation import Representation, usual_representation

RETRY_FACTOR = 4  # a race may take this many times its trials to find enough that overlap
_TROUBLE, _NO_OVERLAP = 1, 2


class Recorder(Protocol):
    def record(self, case: Case, outcome: Outcome) -> None: ...

    def phase(self, name: str | None) -> None:
        """Names an MPI call that belongs to no case, until it is called with None."""


@cache
def _bare_pass(placement: str) -> Outcome:
    return {"verdict": "pass", "placement": placement}


class Runner:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self.world, self._recorder = world, recorder
        self.windows = WindowPool(recorder.phase, shared_room(world.comm, world.hosts))
        self._buffers = Buffers()
        self._flags, self._agreed = array.array("i", [0]), array.array("i", [0])
        self._vote = (self._flags, 1, MPI.INT), (self._agreed, 1, MPI.INT), MPI.BOR
        self._refused_windows: dict[tuple[str, ...], Case] = {}
        self._seats = cache(self._seat)
        self._pair: Any = None
        self._set_aside: list[Buffers] = []
        # For the watchdog.
        self.current: Case | None = None
        self.steps = 0
        self.busy = False

    def trials(self, cases: list[Case]) -> Iterator[Epoch]:
        if cases and cases[0][2:4] != self._pair:
            self._pair = cases[0][2:4]
            self._buffers.arguments.clear()
        for case in cases:
            self.current = case
            try:
                outcome = yield from self._run(case)
            except Unavailable as reason:
                outcome = reason.outcome
            self._recorder.record(case, outcome)
            self.steps += 1
        self.current = None

    def _seat(self, axes: Axes) -> Seat:
        """Raises Unavailable if this launch lacks what the axes need."""
        if (axes.entry == "large" or axes.count >= 1 << 31) and not (
            self.world.edition >= (4, 0) and symbol("MPI_Accumulate_c")
        ):
            raise Unavailable("unsupported", "the large-count calls came with MPI-4.0")
        if axes.threaded and MPI.Query_thread() < MPI.THREAD_MULTIPLE:
            raise Unavailable("unsupported", "MPI_THREAD_MULTIPLE is not provided")
        return self.world.seat(axes.target, axes.contest, axes.window)

    def _run(self, case: Case) -> Generator[Epoch, None, Outcome]:
        axes = case.axes
        datatype, element = predefined(case.datatype)
        seat = self._seats(axes)
        plan: Plan[Any] = make_plan(case, element, len(seat.members) or 2)
        if self._refused_windows and (cause := self._refused_windows.get(plan.window[:3])):
            return without_window(cause)
        try:
            window = self.windows.get(plan.window, seat)
        except MPI.Exception as error:
            outcome = self._judge_refused_window(case, error)
            if axes.address == "inner" and outcome["verdict"] == "fail":
                self._refused_windows[plan.window[:3]] = case
            return outcome
        if axes.address not in ("inner", "empty_origin") and any(window.skews) and self.world.edition < (4, 0):
            return not_run(MISALIGNED, "standard")
        if axes.contest:
            return (yield from self._race(Contest(plan, datatype, window, seat, self._buffers), case, element))
        trial = Trial(plan, datatype, window, seat, self._buffers)
        if axes.address == "first":
            trial.problems += self._window_problems(window, seat)
        yield trial
        if self._agree(trial) & _TROUBLE:
            return self._explain(trial, case, element)
        return judge_clean(case, element) or _bare_pass(seat.placement)

    def _judge_refused_window(self, case: Case, error: MPI.Exception) -> Outcome:
        detail = describe_error(error)
        # If only this rank was refused, the others never come back, and the log is all that tells why.
        print(f"rmacheck: rank {self.world.rank} got {detail}", file=sys.stderr, flush=True)
        return judge_problems(case, [Problem("no_window", min(self.world.comm.allgather(detail)))], self.world.edition)

    def _window_problems(self, window: OpenWindow, seat: Seat) -> Iterator[Problem]:
        if (model := window.win.Get_attr(MPI.WIN_MODEL)) not in (MPI.WIN_UNIFIED, MPI.WIN_SEPARATE):
            yield Problem("no_model", f"MPI_WIN_MODEL is {model}")
        if window.wanted.kind == "allocate" and (skew := window.skews[seat.comm.Get_rank()]):
            yield Problem("misaligned", f"the window starts {skew} bytes before an aligned address")

    def _agree(self, epoch: Epoch, flags: int = 0) -> int:
        if not epoch.ran:
            epoch.own_error = "the test did not open its epoch with `with trial as win:`"
        self._flags[0] = flags | (_TROUBLE if epoch.problems or epoch.own_error else 0)
        self.world.comm.Allreduce(*self._vote)
        return self._agreed[0]

    def _race(self, contest: Contest, case: Case, element: Representation) -> Generator[Epoch, None, Outcome]:
        wanted, trials, overlaps = contest.race.trials, 0, list[float]()
        flags = 0
        while len(overlaps) < wanted and trials < RETRY_FACTOR * wanted and not flags & _TROUBLE:
            yield contest
            flags = self._agree(contest, 0 if contest.judge() else _NO_OVERLAP)
            overlaps += [] if flags & _NO_OVERLAP else [contest.parallelism]
            trials += 1
            self.steps += 1
        contest.finish()
        evidence = Trials(run=trials, overlapped=len(overlaps), contenders=contest.race.contenders)
        if flags & _TROUBLE:
            return self._explain(contest, case, element) | {"trials": evidence}
        outcome = judge_clean(case, element) or _bare_pass(contest.seat.placement)
        if 2 * len(overlaps) < wanted:
            detail = f"the contenders overlapped in only {len(overlaps)} of {trials} trials"
            return outcome | {"verdict": "inconclusive", "detail": detail, "trials": evidence}
        evidence["parallelism"] = round(sorted(overlaps)[len(overlaps) // 2], 2)
        return outcome | {"trials": evidence}

    def abandon(self) -> None:
        """Gives up the current case's window. Calls may still be pending, so their buffers are set aside with it."""
        self.windows.abandon_last()
        self._buffers.arguments.clear()
        self._set_aside.append(self._buffers)
        self._buffers = Buffers()

    def _explain(self, epoch: Epoch, case: Case, element: Representation) -> Outcome:
        """Collective: every rank learns what the others saw."""
        own = epoch.problems, epoch.own_error, epoch.spoilt, epoch.seat.members or (self.world.rank,)
        reports = [report for report in self.world.comm.allgather(own) if report[0] or report[1]]
        if any(spoilt for _, _, spoilt, _ in reports):
            self.abandon()
        if errors := [error for _, error, _, _ in reports if error]:
            return {"verdict": "error", "detail": errors[0]}
        team = reports[0][3]
        problems = [problem for found, _, _, members in reports if members == team for problem in found]
        outcome = judge_problems(case, problems, self.world.edition, element)
        involved = sorted({self.world.hosts[rank] for *_, members in reports for rank in members})
        outcome |= {"placement": epoch.seat.placement, "ranks": list(team), "hosts": involved}
        if element != usual_representation(case.datatype):
            outcome["element"] = asdict(element)
        wrong_value = outcome.get("symptom") in ("unchanged", "wrong_value", "wrong_tie")
        if wrong_value and self.world.rank == 0 and (opinion := reduce_local_opinion(case)):
            outcome["reduce_local"] = opinion
        return outcome
