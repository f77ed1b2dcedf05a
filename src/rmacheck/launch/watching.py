"""One launch of pytest over some cases, followed through its journal until it ends or stalls."""

import platform
import time
from collections.abc import Callable
from typing import NamedTuple, cast

from rmacheck.cases.case import Case
from rmacheck.cases.timeouts import allowance, start_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.exchange.journal import JournalReader, Orders
from rmacheck.folders import DATA, SUITES
from rmacheck.launch import tuning
from rmacheck.launch.endings import Ending
from rmacheck.launch.job import PYTHON, TICK, Job, Launcher
from rmacheck.launch.stopping import Stop

_PYTEST = (
    *("-m", "rmacheck.ranks.start", "-c", "/dev/null", "--rootdir", str(DATA), "--confcutdir", str(DATA)),
    *("--capture=no", "--assert=plain", "-p", "rmacheck.plugin", "-p", "pytest_mpi", "--with-mpi"),
    *(f"-pno:{name}" for name in ("faulthandler", "junitxml", "doctest")),
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "terminal", "debugging")),
)
_PYTEST_SETTINGS = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "",
    "OPENBLAS_NUM_THREADS": "1",
}
# After a wrong value, or on a type that has killed before, a stall is no surprise. A second try gets the full time,
# unless an expectation says that the case hangs.
_IMPATIENCE = 0.2
_BUSY_TICK = 0.1  # while results come in; each look takes a core from the ranks


Record = Callable[[Case, Outcome], None]


class Timeouts(NamedTuple):
    timeout: float
    hasty: bool  # a stall that is no surprise gets only part of it
    deadly_datatypes: set[str]
    is_expected_to_hang: Callable[[Case], bool]


class Watch:
    def __init__(
        self, launcher: Launcher, cases: list[Case], timeouts: Timeouts, record: Record, *, threaded: bool
    ) -> None:
        self._launcher, self._cases, self._record, self._threaded = launcher, cases, record, threaded
        self._timeout, self._hasty, self._deadly_datatypes, self._is_expected_to_hang = timeouts
        self._ending = Ending()
        self._ready = self._done = False

    def _read(self, journal: JournalReader, job: Job) -> bool:
        """Whether there was news."""
        ending, news = self._ending, False
        for entry in journal.news():
            news = True
            if verdict := entry.get("verdict"):
                if verdict == "error":
                    ending.kind, ending.detail = "error", entry["detail"]
                    break
                case = self._cases[ending.finished]
                ending.finished += 1
                if verdict in FAILING:
                    ending.suspects.append(case)
                self._record(case, cast(Outcome, entry))
            elif "phase" in entry:
                if not self._ready:
                    self._ready, ending.start_seconds = True, time.monotonic() - self._began
                ending.phase = entry["phase"]
            elif "processes" in entry:
                job.check_ranks(entry["processes"])
            elif "done" in entry:
                self._done, ending.finalized = True, entry["finalized"]
        return news

    def _allowance(self) -> float:
        ending, ranks = self._ending, self._launcher.ranks
        if not self._ready:
            return start_allowance(self._timeout, ranks)
        case = self._cases[ending.finished] if ending.finished < len(self._cases) else None
        wary = ending.suspects or (case and case.datatype in self._deadly_datatypes)
        ending.hasty = (self._hasty and bool(wary)) or (case is not None and self._is_expected_to_hang(case))
        return allowance(self._timeout * (_IMPATIENCE if ending.hasty else 1), case, ranks)

    def _has_ended(self, job: Job, status: int | None, stalled: float) -> bool:
        """After rank 0's last word, only the launcher can tell whether the other ranks got through MPI_Finalize."""
        ending, ranks = self._ending, self._launcher.ranks
        if status is None and stalled <= allowance(self._timeout, None, ranks):
            return False
        if not ending.finalized:
            return True
        if status is None and not job.has_live_rank():
            if not self._launcher.spans_hosts:
                return True  # the launcher is slow, not the library
            if stalled <= start_allowance(self._timeout, ranks):
                return False
        job.finalized, ending.hasty = status == 0, False
        if status is None:
            ending.kind, ending.detail = "hang", f"a rank had not ended after {stalled:.1f} s"
        elif status:
            ending.kind, ending.detail = "crash", f"a rank died, and the launcher ended with status {status}"
        return True

    def _follow(self, job: Job, journal: JournalReader, stop: Stop, on_tick: Callable[[], None]) -> None:
        ending, stalled, doubts = self._ending, 0.0, 0
        while ending.kind == "done":
            status = job.status(TICK if stalled or not self._ready else _BUSY_TICK)
            # Counting ticks, not the clock, keeps a suspended machine from looking like a hang.
            stalled = 0 if self._read(journal, job) else stalled + TICK
            doubts = doubts + 1 if stalled and ending.phase != "MPI_Finalize" and job.ranks_in_doubt() else 0
            on_tick()
            if ending.kind == "error" or (self._done and not stop.signal and self._has_ended(job, status, stalled)):
                return
            if stop.reason:
                ending.kind = "stopped"
            elif not self._done and (status is not None or doubts > 2):
                ending.kind, ending.detail = "crash", "a rank died"
            elif not self._done and stalled and stalled > self._launcher.slowness * self._allowance():
                ending.kind, ending.detail = "hang", f"no progress for {stalled:.1f} s"

    def run(self, stop: Stop, on_tick: Callable[[], None], settings: dict[str, str]) -> Ending:
        work, self._ending.settings = self._launcher.work, settings
        orders = work / "orders.json"
        orders.write_text(Orders.for_cases(self._cases, self._timeout, platform.node()).spell())
        journal = JournalReader(orders.with_suffix(".journal"))
        suites = list(dict.fromkeys(case.suite for case in self._cases)) or ["values"]
        own = [f"--rma-orders={orders}", "-o", f"cache_dir={work.resolve() / 'cache'}"]  # pytest refuses a ".." there
        program = [*PYTHON, *_PYTEST, *own, *(str(SUITES / f"test_{suite}.py") for suite in suites)]
        self._began = time.monotonic()
        settings = _PYTEST_SETTINGS | tuning.lasting_heap() | tuning.thread_level(threaded=self._threaded) | settings
        with Job(self._launcher, program, settings) as job:
            self._follow(job, journal, stop, on_tick)
            if self._ending.kind in ("crash", "hang"):
                self._ending.read_log(job, started=self._ready, done=self._done)
        return self._ending
