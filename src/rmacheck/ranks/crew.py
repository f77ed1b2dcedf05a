"""What the launcher starts in each rank to explore or diagnose: it runs tasks as they are handed over."""

import faulthandler
import gc
import pickle
import sys
import time
from collections.abc import Callable
from itertools import count, takewhile
from operator import itemgetter
from pathlib import Path

from rmacheck.cases.case import Case, parse_id, program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.exchange.tasks import ProgramTask, Task, journal_file, task_file
from rmacheck.execute.world import World
from rmacheck.ranks.controls import send_and_receive
from rmacheck.ranks.leaving import finish, leave_on
from rmacheck.ranks.reporting import report_in
from rmacheck.ranks.runner import Runner

_SHORTEST_NAP, _LONGEST_NAP = 0.0003, 0.003


def _doze_until(is_time: Callable[[], bool]) -> None:
    nap = _SHORTEST_NAP
    while not is_time():
        time.sleep(nap)
        nap = min(1.2 * nap, _LONGEST_NAP)


class _Rank:
    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._world = folder, World()
        self._runner, self._failed = Runner(self._world, self), False
        self._journal = report_in(self._runner, journal_file(folder), timeout, lambda: None)

    def record(self, case: Case, outcome: Outcome) -> None:
        self._failed = outcome["verdict"] in FAILING
        if self._journal:
            self._journal.outcome(outcome)
            if len(set(self._world.hosts)) > 1:
                self._journal.publish()

    def phase(self, name: str | None) -> None:
        if self._journal:
            self._journal.event(phase=name)

    def _tasks(self, number: int) -> tuple[list[Task], bool]:
        """Waiting ranks sleep, and leave the cores to the launcher, which is making the next programs."""
        data, path = None, task_file(self._folder, number)
        if self._journal:
            # NFS may remember that a name was missing, so the folder is listed.
            _doze_until(lambda: path in self._folder.iterdir())
            data = path.read_bytes()
            path.unlink()
        _doze_until(self._world.comm.Ibarrier().Test)
        return pickle.loads(self._world.comm.bcast(data))  # type: ignore[no-any-return]

    def _run(self, task: Task) -> None:
        if isinstance(task, ProgramTask):
            with registered(task.script):
                for trial in self._runner.trials([program_case(task.script.name, {})], task.program):
                    trial.run()
            return
        case = parse_id(task.case_id)
        if task.control == "send":
            self.record(case, send_and_receive(case, self._world))
        elif task.control == "name":
            self.record(case, {"verdict": "pass", "detail": self._runner.window_name(case)})
        else:
            for trial in self._runner.trials([case], by=task.control):
                trial.run()

    def serve(self) -> None:
        self.phase(None)
        for tasks, keep_going in takewhile(itemgetter(0), map(self._tasks, count(1))):
            self._runner.busy = True
            for task in tasks:
                self._run(task)
                if self._failed and not keep_going:
                    break
            self._runner.busy = False
        finish(self._world, self._runner.windows, self._journal)


if __name__ == "__main__":
    faulthandler.enable(all_threads=False)
    gc.freeze()
    gc.set_threshold(100_000)
    try:
        _Rank(Path(sys.argv[1]), float(sys.argv[2])).serve()
    except Exception as error:
        leave_on(error)
