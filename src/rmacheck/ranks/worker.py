"""One rank of a launch that rmacheck watches: it runs each batch that is handed over, and rank 0 reports."""

import gc
import os
import pickle
import platform
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NoReturn

from rmacheck.cases.case import Case, parse_id, program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.exchange.journal import JournalWriter
from rmacheck.exchange.tasks import Batch, ProgramTask, Task, Tasks, batch_file, journal_file
from rmacheck.execute.errors import refusals
from rmacheck.execute.world import World
from rmacheck.ranks import stacks
from rmacheck.ranks.controls import send_and_receive
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.leaving import finish, leave
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.supervised import SupervisedSession
from rmacheck.ranks.watchdog import watch

_AWAKE, _LONGEST_SLEEP = 0.003, 0.003  # seconds
# As multiples of the launcher's timeout. Both matter only where the launcher cannot reach the rank.
_UNTIL_SHOWING_STACKS, _UNTIL_LEAVING = 0.7, 6


def _sleep_until(condition: Callable[[], bool]) -> None:
    """An experiment's next batch mostly comes at once, and waking from a sleep would take longer than running it."""
    began = time.monotonic()
    while not condition():
        if (waited := time.monotonic() - began) < _AWAKE:
            os.sched_yield()
        else:
            time.sleep(min(waited / 5, _LONGEST_SLEEP))


class Rank:
    def __init__(self, folder: Path, timeout: float, launcher_host: str) -> None:
        self.folder, self._world = folder, World()
        self.runner = Runner(self._world, self)
        self.on_outcome: Callable[[Case, Outcome], None] | None = None
        self._is_remote = platform.node() != launcher_host
        self._has_failed = self._has_started = False
        self._steps_shown = 0
        processes = self._world.comm.gather(describe_process())
        # There is one reader and one writer, however many ranks share the file system.
        self._journal = JournalWriter(journal_file(folder)) if self._world.rank == 0 else None
        if self._journal:
            self._journal.event(processes=processes)
        watch(self.runner, _UNTIL_LEAVING * timeout, lambda _: leave("rmacheck: no progress"), self._show_progress)
        if self._is_remote:
            watch(self.runner, _UNTIL_SHOWING_STACKS * timeout, lambda _: stacks.show_all(), lambda: None)

    def _show_progress(self) -> None:
        """An outcome has shown its own progress. Showing that again would put off the notice of a hang."""
        if self.runner.busy and self._journal and (self._is_remote or self.runner.steps > self._steps_shown):
            self._journal.event(alive=True)
            self._publish()

    def _publish(self) -> None:
        if self._journal and self._is_remote:
            self._journal.publish()

    def record(self, case: Case, outcome: Outcome) -> None:
        self._has_failed, self._steps_shown = outcome["verdict"] in FAILING, self.runner.steps
        refusals.withdraw()
        if self.on_outcome:
            self.on_outcome(case, outcome)
        if self._journal:
            self._journal.outcome(outcome)

    def phase(self, name: str | None) -> None:
        if self._journal:
            self._journal.event(phase=name)

    def start(self) -> None:
        """Tells the launcher that all is imported, so that a stall from now on is the library's."""
        if not self._has_started:
            # Cases make many objects and few cycles, and the collector would go through all kept plans each time.
            gc.freeze()
            gc.set_threshold(100_000)
            gc.enable()
            self._world.comm.Barrier()
            self._has_started = True
            self.phase(None)
        self.runner.busy = True

    def _receive(self, number: int) -> Batch:
        """Waiting ranks sleep, and leave the cores to the launcher, which may be making the next programs."""
        data, path = None, batch_file(self.folder, number)
        if self._journal:
            # NFS may remember that a name was missing, so the folder is listed.
            _sleep_until(lambda: path.name in os.listdir(self.folder))  # noqa: PTH208
            data = path.read_bytes()
            path.unlink()
        _sleep_until(self._world.comm.Ibarrier().Test)
        return pickle.loads(self._world.comm.bcast(data))  # type: ignore[no-any-return]

    def _run(self, task: Task) -> None:
        if isinstance(task, ProgramTask):
            with registered(task.script):
                for trial in self.runner.trials([program_case(task.script.name, {})], task.program):
                    trial.run()
            return
        case = parse_id(task.case_id)
        if task.control == "send":
            self.record(case, send_and_receive(case, self._world))
        elif task.control == "name":
            self.record(case, {"verdict": "pass", "detail": self.runner.window_name(case)})
        else:
            for trial in self.runner.trials([case]):
                trial.run()

    def _run_tasks(self, batch: Tasks) -> None:
        self.start()
        for task in batch.tasks:
            self._run(task)
            if self._has_failed and not batch.keep_going:
                break
            self._publish()
        self._publish()
        self.runner.busy = False

    def serve(self) -> NoReturn:
        numbers = count(1)
        while isinstance(batch := self._receive(next(numbers)), Tasks):
            self._run_tasks(batch)
        if batch and batch.need_pytest:
            from rmacheck.ranks.edited import EditedSession  # pytest is slow to import

            EditedSession(self, batch).run()
        elif batch:
            SupervisedSession(self, batch).run()
        self.finish()

    def finish(self) -> NoReturn:
        finish(self._world, self.runner.windows, self._journal)
