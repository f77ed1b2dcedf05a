"""One launch of rmacheck's ranks, watched through its journal until it ends or stalls."""

import platform
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, cast

from rmacheck.cases.timeouts import allowance, start_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.exchange.journal import JournalReader
from rmacheck.exchange.tasks import Batch, batch_file, hand_over, journal_file
from rmacheck.launch import tuning
from rmacheck.launch.endings import Ending, fatal_signal
from rmacheck.launch.job import PYTHON, TICK, Job, Launcher
from rmacheck.launch.stopping import Stop
from rmacheck.standard.reading import save_tables

# Seconds between looks at the journal. A short batch needs a quick answer, but each look takes a core from the ranks.
_SHORTEST_LOOK, _WHILE_RESULTS_COME = 0.0002, 0.1
_LONG_BATCH = 1.0  # seconds
_UNTIL_A_RANK_IS_DEAD = 2 * TICK  # once its process is gone, since rank 0 may have just said that it is ending
_LAST_LOOK = 0.005  # once a rank has told of its fatal signal, for an outcome that rank 0 has yet to write


class Launch:
    """Once `ending.kind` is not `done`, it is of no more use. It must be closed."""

    def __init__(
        self,
        launcher: Launcher,
        header: dict[str, Any],
        timeout: float,
        stop: Stop,
        settings: dict[str, str],
        start_seconds: float | None = None,
    ) -> None:
        """It is counted in the `header` of its run. `start_seconds` is for a start that gets less time than usual."""
        self._launcher, self._header, self._stop, self.ranks = launcher, header, stop, launcher.ranks
        self._timeout = timeout * launcher.slowness
        self._start_seconds = start_seconds or start_allowance(timeout, launcher.ranks)
        self.ending = Ending()
        self._batches, self._began = 0, time.monotonic()
        self._ready = self._done = False  # rank 0 has reached its first case, and has said its last word
        self._journal = JournalReader(journal_file(launcher.work))
        batch_file(launcher.work, 1).unlink(missing_ok=True)  # a killed run may have left it
        save_tables(launcher.work)
        program = [*PYTHON, "-m", "rmacheck.ranks.start", str(launcher.work), str(self._timeout), platform.node()]
        settings = {"OPENBLAS_NUM_THREADS": "1", **tuning.lasting_heap(), **settings}
        if not launcher.spans_hosts:  # the ranks of a cluster would all write to its shared file system
            settings |= tuning.stored_bytecode(launcher.work / "bytecode")
        self._resources = ExitStack()
        self._job = self._resources.enter_context(Job(launcher, program, settings))

    def hand_over(self, batch: Batch) -> None:
        self._batches += 1
        batch_file(self._launcher.work, self._batches + 1).unlink(missing_ok=True)
        hand_over(self._launcher.work, self._batches, batch)

    def _read(self, take: Callable[[Outcome], None]) -> bool:
        """Returns whether there was news."""
        ending, news = self.ending, False
        for entry in self._journal.news():
            news = True
            if "verdict" in entry:
                take(cast(Outcome, entry))
                if ending.kind != "done":
                    break
                ending.finished += 1
            elif "phase" in entry:
                if not self._ready:
                    self._ready, seconds = True, self._header["seconds"]
                    seconds["starting"] = seconds.get("starting", 0) + time.monotonic() - self._began
                ending.phase = entry["phase"]
            elif "processes" in entry:
                self._job.check_ranks(entry["processes"])
            elif "done" in entry:
                self._done, ending.finalized = True, entry["finalized"]
        return news

    def _die(self, kind: str, detail: str) -> None:
        self.ending.kind, self.ending.detail = kind, detail
        self.ending.read_log(self._job, started=self._ready, done=self._done)

    def _has_ended(self, status: int | None, stalled: float) -> bool:
        """After rank 0's last word, only the launcher can tell whether the other ranks got through MPI_Finalize."""
        if not self.ending.finalized:
            return True
        if status is None and stalled <= allowance(self._timeout, None, self.ranks):
            return False
        if status is None and not self._job.has_live_rank():
            if not self._launcher.spans_hosts:
                return True  # the launcher is slow, not the library
            if stalled <= self._start_seconds:
                return False
        self._job.finalized, self.ending.hasty = status == 0, False
        if status is None:
            self._die("hang", f"a rank had not ended after {stalled:.1f} s")
        elif status:
            self._die("crash", f"a rank died, and the launcher ended with status {status}")
        return True

    def watch(
        self,
        take: Callable[[Outcome], None],
        allowed: Callable[[float], float],
        *,
        is_over: Callable[[], bool] = lambda: False,
        on_look: Callable[[], None] = lambda: None,
        until_the_time_limit: bool = False,
    ) -> None:
        """Passes each outcome to `take` until the batch `is_over` or the launch ends.

        `allowed` is told the seconds for which the running case has made no progress, and gives those that it may
        take. A signal always stops the watch.
        """
        ending, news, slowness = self.ending, False, self._launcher.slowness
        # Adding up the looks, and not reading the clock, keeps a suspended machine from looking like a hang.
        waited = stalled = rank_missing = 0.0
        has_crashed = False
        while ending.kind == "done":
            look = _WHILE_RESULTS_COME if news and waited > _LONG_BATCH else min(max(waited / 4, _SHORTEST_LOOK), TICK)
            status = self._job.status(look := _LAST_LOOK if has_crashed else look)
            news, waited = self._read(take), waited + look
            stalled = 0 if news else stalled + look
            is_missing = stalled >= TICK and ending.phase != "MPI_Finalize" and self._job.ranks_in_doubt()
            rank_missing = rank_missing + look if is_missing else 0
            on_look()
            if ending.kind != "done" or is_over():
                return
            if self._done and not self._stop.signal and self._has_ended(status, stalled):
                return
            if self._stop.reason if until_the_time_limit else self._stop.signal:
                ending.kind = "stopped"
            elif self._done:
                continue
            elif status is not None or has_crashed or rank_missing > _UNTIL_A_RANK_IS_DEAD:
                self._die("crash", "a rank died")
            elif is_missing and fatal_signal(self._job.log()):
                has_crashed = True  # Open MPI's launcher takes a quarter of a second to follow
            elif stalled and stalled > (slowness * allowed(stalled / slowness) if self._ready else self._start_seconds):
                self._die("hang", f"no progress for {stalled:.1f} s")

    def finalize(self) -> None:
        """Takes waiting ranks through MPI_Finalize, in which the library may still die."""
        if self.ending.kind == "done":
            self.hand_over(None)
            self.watch(lambda _: None, lambda _: allowance(self._timeout / self._launcher.slowness, None, self.ranks))

    def close(self) -> None:
        self._resources.close()
        self._header["launches"] += 1
        batch_file(self._launcher.work, self._batches).unlink(missing_ok=True)
