"""Takes cases through their trials, and has the ranks agree on each verdict."""

import array
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from statistics import median
from typing import Protocol

from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import is_shipped
from rmacheck.check.joint import Judgement, judge_trial
from rmacheck.check.outcome import Outcome, Trials, without_window
from rmacheck.check.record import Record
from rmacheck.check.serial import Share
from rmacheck.check.verdict import judge_clean, judge_problems
from rmacheck.compile import compile_case
from rmacheck.compile.one_origin import compile_calls
from rmacheck.execute.errors import Unavailable
from rmacheck.execute.memory import LocalMemory
from rmacheck.execute.opening import CannotStart, open_windows, role_in
from rmacheck.execute.predefined import element_of
from rmacheck.execute.room import shared_room
from rmacheck.execute.trial import Trial
from rmacheck.execute.windows import WindowPool
from rmacheck.execute.world import World
from rmacheck.program.form import Program
from rmacheck.ranks.second_opinion import reduce_local_opinion
from rmacheck.standard.representation import usual_representation

_TROUBLE, _AGAIN, _INCONCLUSIVE, _UNSOUND_SHARE = 1, 2, 4, 8
FEWEST_MEETINGS = 8  # for a race to pass
_MOST_RETRIES = 20  # trials, for a race that has fewer
_NOTHING_TO_JUDGE = Judgement([])


class Recorder(Protocol):
    def record(self, case: Case, outcome: Outcome) -> None: ...

    def phase(self, name: str | None) -> None:
        """Names an MPI call that belongs to no case, until it is called with None."""


@cache
def _bare_pass(placement: str) -> Outcome:
    return {"verdict": "pass", "placement": placement}


def _sort_of(program: Program) -> tuple[object, ...]:
    return program.teams == "own", *[(window.kind, window.memory, window.info) for window in program.windows]


def _records_of_the_team(trial: Trial) -> list[Record]:
    """Collective over the team. There are none if no check needs them, or if an error has made them meaningless."""
    own, team = trial.end(), trial.role.team
    if not (team and (trial.program.checks or trial.program.trials)):
        return []
    records = team.allgather(own)
    return records if all(records) else []


def _meetings(judgements: list[Judgement]) -> int:
    """A trial that could not be judged proves nothing, however hard its calls met."""
    return sum(judgement.meetings for judgement in judgements if judgement.decided)


def _flags(trial: Trial, judgements: list[Judgement]) -> int:
    """This rank's vote after a trial."""
    if trial.problems or trial.own_error:
        return _TROUBLE
    if not (wanted := trial.program.trials):
        return 0 if judgements[-1].decided else _INCONCLUSIVE
    if trial.rank != 0:
        return 0
    met, further = _meetings(judgements), len(judgements) - wanted.least
    if further < 0 or (met < wanted.meetings and further < wanted.more):
        return _AGAIN
    if met < FEWEST_MEETINGS:
        return _AGAIN if further < _MOST_RETRIES else _INCONCLUSIVE
    return 0


def _evidence(program: Program, judgements: list[Judgement]) -> Trials:
    met = [judgement.parallelism for judgement in judgements if judgement.meetings]
    evidence = Trials(
        run=len(judgements), overlapped=len(met), contenders=program.ranks, meetings=_meetings(judgements)
    )
    return evidence | {"parallelism": round(median(met), 2)} if met else evidence


def _why_inconclusive(judgements: list[Judgement]) -> str:
    if not all(judgement.decided for judgement in judgements):
        return "the calls could fall in too many orders to tell whether one of them explains what was fetched"
    return f"the contenders' calls met too rarely to show a fault, in {len(judgements)} trials"


class Runner:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self.world, self._recorder = world, recorder
        self.windows = WindowPool(recorder.phase, shared_room(world.comm, world.hosts))
        self._memory = LocalMemory()
        self._flags, self._agreed = array.array("i", [0]), array.array("i", [0])
        self._vote = (self._flags, 1, MPI.INT), (self._agreed, 1, MPI.INT), MPI.BOR
        self._refused_windows: dict[tuple[object, ...], Case] = {}
        self._set_aside: list[object] = []
        # For the watchdog.
        self.current: Case | None = None
        self.steps = 0
        self.busy = False

    def trials(self, cases: list[Case], compiled: Program | None = None) -> Iterator[Trial]:
        """`compiled` is the program of a single case, where the launcher has made it."""
        programs = {cases[0]: compiled} if compiled else self._compile_together(cases)
        for case in cases:
            self.current = case
            try:
                program = programs.get(case) or self._compile(case)
                for _ in range(program.runs):
                    if (outcome := (yield from self._run(case, program)))["verdict"] != "pass":
                        break
            except Unavailable as reason:
                outcome = reason.outcome
            self.steps += 1
            self._recorder.record(case, outcome)
        self.current = None

    def _compile(self, case: Case) -> Program:
        if case.axes.teams != "race":
            return compile_case(case, element_of)
        element_of(case.datatype)  # a missing type is a better reason than missing ranks
        role = self.world.role("race", 0, shared=case.axes.window == "shared", joint=True)
        return compile_case(case, element_of, len(role.members) or 2)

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

    def window_name(self, case: Case) -> str:
        program = compile_calls(case, element_of(case.datatype))
        return self.windows.get(program.windows[0], role_in(program, self.world)).win.Get_name()

    def _run(self, case: Case, program: Program) -> Generator[Trial, None, Outcome]:
        role = role_in(program, self.world)
        if self._refused_windows and (cause := self._refused_windows.get(_sort_of(program))):
            return without_window(cause.id)
        try:
            trial = Trial(program, role, open_windows(program, role, self.world, self.windows), self._memory)
        except CannotStart as reason:
            outcome = judge_problems(case, [reason.problem], self.world.edition)
            usual = not case.axes.program and case.axes.address == "inner"
            if usual and (outcome["verdict"], outcome.get("symptom")) == ("fail", "no_window"):
                self._refused_windows[_sort_of(program)] = case
            return outcome
        judgements, flags = list[Judgement](), _AGAIN
        while flags & _AGAIN and not flags & _TROUBLE:
            trial.begin()
            if role.comm:
                yield trial
            flags = self._judge(trial, judgements)
            self.steps += 1
        trial.finish()
        if flags & _TROUBLE:
            outcome = self._explain(trial, case)
        else:
            outcome = judge_clean(case, element_of) or _bare_pass(role.placement)
        if program.trials and program.teams == "own" and outcome["verdict"] != "error" and trial not in self._set_aside:
            for window in trial.windows.values():  # no step frees them, since all trials use them
                window.free()
        if program.trials:
            outcome = outcome | {"trials": _evidence(program, judgements)}
        if flags == _INCONCLUSIVE:
            outcome = outcome | {"verdict": "inconclusive", "detail": _why_inconclusive(judgements)}
        return outcome

    def _judge(self, trial: Trial, judgements: list[Judgement]) -> int:
        """Collective. Adds this trial's judgement, and returns the ranks' vote.

        The ranks of a team each judge a share. If one is not sound, the first rank judges the whole, to tell of it.
        """
        records, rank = _records_of_the_team(trial), trial.rank or 0
        own = judge_trial(trial.program, records, Share(rank, len(records))) if records else _NOTHING_TO_JUDGE
        judgements.append(own)
        flags = self.any_rank(_UNSOUND_SHARE if own.problems or not own.decided else _flags(trial, judgements))
        if not flags & _UNSOUND_SHARE:
            return flags
        judgements[-1] = judge_trial(trial.program, records) if records and rank == 0 else _NOTHING_TO_JUDGE
        trial.problems += judgements[-1].problems
        return self.any_rank(_flags(trial, judgements))

    def abandon(self) -> None:
        """Gives up the current case's window. Calls may still be pending, so their buffers are set aside with it."""
        if self.current and not self.current.axes.program:
            self.windows.abandon_last()
        self._set_aside.append(self._memory)
        self._memory = LocalMemory()

    def _explain(self, trial: Trial, case: Case) -> Outcome:
        """Collective: every rank learns what the others saw."""
        own = trial.problems, trial.own_error, trial.spoilt, trial.role.members or (self.world.rank,)
        reports = [report for report in self.world.comm.allgather(own) if report[0] or report[1]]
        if any(spoilt for _, _, spoilt, _ in reports):
            self._set_aside.append(trial)
            self.abandon()
        if errors := [error for _, error, _, _ in reports if error]:
            return {"verdict": "error", "detail": errors[0]}
        team, element = reports[0][3], element_of(case.datatype) if not case.axes.program else None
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
