"""Judges one trial by the records of all its ranks."""

from collections.abc import Sequence
from typing import NamedTuple

from rmacheck.check import contention
from rmacheck.check.outcomes import judge_outcomes
from rmacheck.check.problem import Problem
from rmacheck.check.record import Record, recorded_steps
from rmacheck.check.serial import WHOLE, SerialJudge, Share
from rmacheck.program.form import OneOf, Program, SerialOrder

_MOST_KEPT = 4
# Cases that differ in their windows or epochs have the same checks.
_judges: dict[tuple[SerialOrder, Share], SerialJudge] = {}


class Judgement(NamedTuple):
    problems: list[Problem]
    decided: bool = True
    meetings: int = 0
    parallelism: float = 0.0


def _judge_of(program: Program, check: SerialOrder, share: Share) -> SerialJudge:
    judge = _judges.pop((check, share), None) or SerialJudge(program, check, share)
    _judges[check, share] = judge
    if len(_judges) > _MOST_KEPT:
        del _judges[next(iter(_judges))]
    return judge


def judge_trial(program: Program, records: Sequence[Record], share: Share = WHOLE) -> Judgement:
    """The first share takes all that is not dealt out by location."""
    problems, decided = list[Problem](), True
    steps = recorded_steps(program) if any(isinstance(check, OneOf) for check in program.checks) else []
    for check in program.checks:
        if isinstance(check, SerialOrder):
            judge = _judge_of(program, check, share)
            problems += judge.judge(records)
            decided = decided and not judge.undecided
        elif share.number == 0:
            loaded = [records[read.rank].loads[steps.index(read.load)] for read in check.reads]
            problems += judge_outcomes(program, check, loaded)
    if share.number or not program.trials:
        return Judgement(problems, decided)
    timelines = [timeline for record in records for timeline in record.timelines]
    meetings = contention.meetings(timelines, program.trials.nearby)
    return Judgement(problems, decided, meetings, contention.parallelism(timelines) if meetings else 0.0)
