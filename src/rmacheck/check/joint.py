"""Judges one trial by the records of all its ranks."""

from collections.abc import Sequence
from typing import NamedTuple

from rmacheck.check import contention
from rmacheck.check.outcomes import judge_outcomes
from rmacheck.check.problem import Problem
from rmacheck.check.record import Record, recorded_steps
from rmacheck.check.serial import SerialJudge
from rmacheck.program.form import OneOf, Program, SerialOrder

_MOST_KEPT = 4
_judges: dict[SerialOrder, SerialJudge] = {}  # cases that differ in their windows or epochs share their checks


class Judgement(NamedTuple):
    problems: list[Problem]
    decided: bool = True
    meetings: int = 0
    parallelism: float = 0.0


def _judge_of(program: Program, check: SerialOrder) -> SerialJudge:
    judge = _judges.pop(check, None) or SerialJudge(program, check)
    _judges[check] = judge
    if len(_judges) > _MOST_KEPT:
        del _judges[next(iter(_judges))]
    return judge


def judge_trial(program: Program, records: Sequence[Record]) -> Judgement:
    problems, decided = list[Problem](), True
    steps = recorded_steps(program) if any(isinstance(check, OneOf) for check in program.checks) else []
    for check in program.checks:
        if isinstance(check, OneOf):
            loaded = [records[read.rank].loads[steps.index(read.load)] for read in check.reads]
            problems += judge_outcomes(program, check, loaded)
        else:
            judge = _judge_of(program, check)
            problems += judge.judge(records)
            decided = decided and not judge.undecided
    timelines = [timeline for record in records for timeline in record.timelines]
    meetings = contention.meetings(timelines)
    return Judgement(problems, decided, meetings, contention.parallelism(timelines) if meetings else 0.0)
