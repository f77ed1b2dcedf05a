"""Runs the tests that the reducer and the probes ask for, on a worker."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.program_features import Test
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.exchange.tasks import CaseTask, ProgramTask, Task
from rmacheck.launch.worker import Worker
from rmacheck.reduce.observations import WRONG, crashed_in_the_allocator, way_of
from rmacheck.reduce.scripts import named
from rmacheck.script.syntax import Script
from rmacheck.standard.tables import CALLS

# Shares of the timeout. A hang here charges nobody, and most are of tests whose few steps take no time.
_FOR_A_RACE, _FOR_ANY_OTHER = 0.5, 0.08
_MOST_AMONG_PROGRAMS = 4  # turns of matrix cases that are not worth a smaller launch
_MOST_REFUSALS = 200  # in a launch; each may leave a window that cannot be freed

DataPaths = set[tuple[str | None, str | None]]  # datatypes, each with a kind of window


class OutOfTime(Exception):
    pass


def launch_of(test: Test) -> tuple[bool, int]:
    """Returns whether the test needs threads, and how many ranks."""
    return (test.axes.threaded, 2) if isinstance(test, Case) else (test.threaded, test.ranks)


def program_task(script: Script) -> ProgramTask:
    """Raises InvalidProgram."""
    return ProgramTask(script, compile_script(script, {}, strict=script.is_straight).program)


def task_of(test: Test) -> Task:
    return CaseTask(test.id, test.axes.threaded) if isinstance(test, Case) else program_task(test)


@lru_cache(maxsize=16)
def _task_if_valid(test: Test) -> Task | None:
    with suppress(InvalidProgram):
        return task_of(test if isinstance(test, Case) or test.file.startswith(test.name) else named(test)[0])
    return None


def _data_paths(task: Task) -> DataPaths:
    if isinstance(task, CaseTask):
        case = parse_id(task.case_id)
        return {(case.datatype if CALLS[case.call].atomic else None, case.axes.window)}  # Put and Get only copy
    return {(variable.datatype, window.kind) for window in task.script.windows for variable in window.variables}


def _share_of_the_timeout(task: Task) -> float:
    if isinstance(task, CaseTask):
        return _FOR_A_RACE if parse_id(task.case_id).axes.contest else _FOR_ANY_OTHER
    return _FOR_A_RACE if task.script.trials or task.script.runs > 1 else _FOR_ANY_OTHER


class Experiments:
    def __init__(self, worker: Worker, deadline: float) -> None:
        self._worker, self.deadline = worker, deadline
        self._cases_in_a_row = 0
        self._refusals = self._ranks = 0  # of the present launch
        self._case_ids: set[str] = set()  # that it has run
        self._wrong: list[DataPaths] = []  # of each task that gave wrong data in it

    def close(self) -> None:
        self._worker.close()
        self._wrong, self._case_ids, self._refusals, self._ranks = [], set(), 0, 0

    def drop_spare_ranks(self, ranks: int) -> None:
        """Ends a launch that was widened for a larger program, since its timing differs."""
        if self._ranks > ranks:
            self.close()

    def _may_be_anothers(self, task: Task, death: Outcome) -> bool:
        """Whether an earlier task of the launch may have corrupted the heap, and left this one to die of it."""
        if death["verdict"] == "hang" and not isinstance(task, CaseTask):
            return False  # a program that hangs does so by its steps
        if self._wrong and self._wrong[-1] != _data_paths(task):
            return True
        # An overrun need not give wrong data, so a call that passed may be to blame too.
        if isinstance(task, ProgramTask) and self._case_ids:
            return death["verdict"] == "crash"  # it is tried in place of a case, mostly of one that has died
        return crashed_in_the_allocator(death) and len(self._case_ids) > 1

    def run_tasks(self, tasks: Sequence[Task], *, keep_going: bool = False) -> list[Outcome]:
        if time.monotonic() > self.deadline:
            raise OutOfTime
        self._ranks = max(self._ranks, tasks[0].ranks)
        timeout = self._worker.timeout * max(map(_share_of_the_timeout, tasks))
        outcomes = self._worker.run(tasks, timeout, keep_going=keep_going)
        self._refusals += sum(outcome.get("symptom") == "refused" for outcome in outcomes)
        self._wrong += [_data_paths(task) for task, outcome in zip(tasks, outcomes) if way_of(outcome) == WRONG]
        died, last = "log" in outcomes[-1] or outcomes[-1]["verdict"] == "error", tasks[len(outcomes) - 1]
        self._case_ids |= {task.case_id for task in tasks[: len(outcomes)] if isinstance(task, CaseTask)}
        doubtful = died and self._may_be_anothers(last, outcomes[-1])
        if died or self._refusals > _MOST_REFUSALS:
            self.close()
        if doubtful:
            outcomes[-1:] = self.run_tasks([last])
        return outcomes

    def __call__(self, tests: Sequence[Test], keep_going: bool) -> list[Outcome]:
        """Runs the first tests, as many as are valid and suit one launch."""
        self._cases_in_a_row = self._cases_in_a_row + 1 if isinstance(tests[0], Case) else 0
        if self._cases_in_a_row > _MOST_AMONG_PROGRAMS:
            self.drop_spare_ranks(2)
        alike = takewhile(lambda test: launch_of(test) == launch_of(tests[0]), tests)
        if tasks := list(filter(None, takewhile(bool, map(_task_if_valid, alike)))):
            return self.run_tasks(tasks, keep_going=keep_going)
        return [not_run("this program is not valid", "rmacheck")]
