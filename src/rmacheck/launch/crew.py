"""Ranks that stay and run tasks as they are handed over, since shrinking tries hundreds, one after another."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import cast

from rmacheck.cases.case import parse_id
from rmacheck.cases.timeouts import allowance, script_allowance, start_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.exchange.journal import JournalReader
from rmacheck.exchange.tasks import ProgramTask, Task, hand_over, journal_file, task_file
from rmacheck.launch import tuning
from rmacheck.launch.endings import Ending
from rmacheck.launch.job import PYTHON, Job, Launcher
from rmacheck.launch.stopping import Stop

_SHORTEST_LOOK, _LONGEST_LOOK = 0.0005, 0.02


class Crew:
    """One launch. Once `ending.kind` is not `done`, it is of no more use."""

    def __init__(
        self, launcher: Launcher, timeout: float, stop: Stop, settings: dict[str, str], patience: float | None
    ) -> None:
        """`patience` is for its start, where that should be less than usual."""
        self._patience = patience or start_allowance(timeout, launcher.ranks)
        self._launcher, self._timeout, self._stop = launcher, timeout, stop
        self.ending = Ending()
        self._tasks, self._began = 0, time.monotonic()
        self._ready = self._done = False
        self._journal = JournalReader(journal_file(launcher.work))
        program = [*PYTHON, "-m", "rmacheck.ranks.crew", str(launcher.work), str(timeout)]
        settings = {"OPENBLAS_NUM_THREADS": "1", **tuning.lasting_heap(), **settings}
        self._exit = ExitStack()
        self._job = self._exit.enter_context(Job(launcher, program, settings))

    def _news(self) -> Iterator[Outcome]:
        for entry in self._journal.news():
            if "verdict" in entry:
                yield cast(Outcome, entry)
            elif "processes" in entry:
                self._job.check_ranks(entry["processes"])
            elif "done" in entry:
                self._done, self.ending.finalized = True, entry["finalized"]
            elif "phase" in entry:
                if not self._ready:
                    self._ready, self.ending.start_seconds = True, time.monotonic() - self._began
                self.ending.phase = entry["phase"]

    def _follow(self, is_over: Callable[[], bool], allowed: Callable[[], float]) -> Iterator[Outcome]:
        stalled, waited, ending = 0.0, 0.0, self.ending
        while ending.kind == "done" and not is_over():
            # Counting looks, not the clock, keeps a suspended machine from looking like a hang.
            look = min(max(waited / 4, _SHORTEST_LOOK), _LONGEST_LOOK)
            status = self._job.status(look)
            died = status is not None or (self._ready and not ending.phase and self._job.ranks_in_doubt())
            was_ready, stalled, waited = self._ready, stalled + look, waited + look
            for outcome in self._news():
                stalled, ending.finished = 0, ending.finished + 1
                yield outcome
            stalled *= self._ready == was_ready
            if is_over():
                return
            if self._stop.signal:
                ending.kind = "stopped"
            elif died and not self._done:
                self._end("crash", "a rank died")
            elif stalled > (allowed() if self._ready else self._patience):
                self._end("hang", f"no progress for {stalled:.1f} s")

    def _end(self, kind: str, detail: str) -> None:
        self.ending.kind, self.ending.detail = kind, detail
        self.ending.read_log(self._job, started=self._ready, done=self._done)

    def _hand_over(self, tasks: Sequence[Task], *, keep_going: bool = False) -> None:
        self._tasks += 1
        hand_over(self._launcher.work, self._tasks, tasks, keep_going=keep_going)

    def run(
        self, tasks: Sequence[Task], timeout: float, meanwhile: Callable[[], None] | None, *, keep_going: bool
    ) -> list[Outcome]:
        """The outcomes up to the first failure, or up to the task in which the launch ended."""
        outcomes: list[Outcome] = []
        self._hand_over(tasks, keep_going=keep_going)
        if meanwhile:
            meanwhile()

        def is_over() -> bool:
            return len(outcomes) == len(tasks) or (
                bool(outcomes) and not keep_going and outcomes[-1]["verdict"] in FAILING
            )

        def allowed() -> float:
            if isinstance(task := tasks[len(outcomes)], ProgramTask):
                return script_allowance(timeout, task.script, self._launcher.ranks)
            return allowance(timeout, parse_id(task.case_id), self._launcher.ranks)

        for outcome in self._follow(is_over, allowed):
            outcomes.append(outcome)
        return outcomes

    def dismiss(self) -> Ending:
        """Takes the ranks through MPI_Finalize, in which the library may still die."""
        job = self._job
        if self.ending.kind == "done":
            self._hand_over([])
            list(self._follow(lambda: self._done, lambda: self._timeout))
        if self.ending.kind == "done" and self.ending.finalized:
            status = job.wait(self._timeout)
            job.finalized = status == 0
            if status:
                self._end("crash", f"a rank died, and the launcher ended with status {status}")
            elif status is None and job.has_live_rank():
                self._end("hang", f"a rank had not ended after {self._timeout:.1f} s")
        self.close()
        return self.ending

    def close(self) -> None:
        self._exit.close()
        task_file(self._launcher.work, self._tasks).unlink(missing_ok=True)
