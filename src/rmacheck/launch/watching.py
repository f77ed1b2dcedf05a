"""One launch of pytest over some cases, followed through its journal until it ends or stalls."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from rmacheck.cases.case import Case
from rmacheck.cases.timeouts import allowance, start_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.folders import SUITES
from rmacheck.launch import tuning
from rmacheck.launch.job import PYTHON, TICK, Job, Launcher
from rmacheck.launch.stopping import Stop
from rmacheck.results.journal import OWN_ERROR, JournalReader, Orders

_PYTEST = (
    *("-m", "rmacheck.ranks.start", "-c", "/dev/null", "--rootdir", str(SUITES), "--noconftest"),
    *("--capture=no", "--assert=plain", "-p", "rmacheck.plugin", "-p", "pytest_mpi", "--with-mpi"),
    *(f"-pno:{name}" for name in ("cacheprovider", "faulthandler", "logging", "warnings", "junitxml", "doctest")),
    *(f"-pno:{name}" for name in ("unraisableexception", "threadexception", "unittest", "terminal", "debugging")),
)
_PYTEST_SETTINGS = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTEST_ADDOPTS": "",
    "PYTEST_PLUGINS": "",
    "OPENBLAS_NUM_THREADS": "1",
}
# After a wrong value, or on a type that has killed before, a stall is no surprise. A fresh launch gets the full time.
_IMPATIENCE = 0.2
_BUSY_TICK = 0.1  # while results come in; each look takes a core from the ranks


@dataclass
class Ending:
    kind: str = "done"  # or crash, hang, error, no start, stopped
    finished: int = 0  # cases that got their outcome
    phase: str | None = None  # an MPI call between cases, if that is where it ended
    detail: str = ""
    log: str = ""
    suspects: list[Case] = field(default_factory=list)  # those that failed before the end
    start_seconds: float = 0


class Timeouts(NamedTuple):
    timeout: float
    ranks: int
    deadly_datatypes: set[str]


class Watch:
    def __init__(
        self, launcher: Launcher, cases: list[Case], timeouts: Timeouts, record: Callable[[Case, Outcome], None]
    ) -> None:
        self._launcher, self._cases, self._record = launcher, cases, record
        self._timeout, self._ranks, self._deadly_datatypes = timeouts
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
                job.report_ranks(entry["processes"])
            elif "done" in entry:
                self._done, job.finalized = True, entry["finalized"]
        return news

    def _allowance(self) -> float:
        ending = self._ending
        if not self._ready:
            return start_allowance(self._timeout, self._ranks)
        case = self._cases[ending.finished] if ending.finished < len(self._cases) else None
        wary = ending.suspects or (ending.finished and case and case.datatype in self._deadly_datatypes)
        return allowance(self._timeout * (_IMPATIENCE if wary else 1), case, self._ranks)

    def _follow(self, job: Job, journal: JournalReader, stop: Stop, on_tick: Callable[[], None]) -> None:
        ending, stalled, doubts = self._ending, 0.0, 0
        while ending.kind == "done":
            status = job.status(TICK if stalled or not self._ready else _BUSY_TICK)
            # Counting ticks, not the clock, keeps a suspended machine from looking like a hang.
            stalled = 0 if self._read(journal, job) else stalled + TICK
            doubts = doubts + 1 if stalled and ending.phase != "MPI_Finalize" and job.ranks_in_doubt() else 0
            on_tick()
            if ending.kind == "error" or (self._done and (status is not None or stalled > self._timeout)):
                return
            if stop.reason:
                ending.kind = "stopped"
            elif not self._done and (status is not None or doubts > 2):
                ending.kind, ending.detail = "crash", "a rank died"
            elif not self._done and stalled > self._allowance():
                ending.kind, ending.detail = "hang", f"no progress for {stalled:.1f} s"

    def run(self, stop: Stop, on_tick: Callable[[], None], settings: dict[str, str] | None = None) -> Ending:
        ending, orders = self._ending, self._launcher.work / "orders.json"
        orders.write_text(Orders.for_cases(self._cases, self._timeout, platform.node()).spell())
        journal = JournalReader(orders.with_suffix(".journal"))
        modules = [str(SUITES / f"test_{suite}.py") for suite in dict.fromkeys(case.suite for case in self._cases)]
        self._began = time.monotonic()
        settings = _PYTEST_SETTINGS | tuning.thread_level(threaded=self._cases[0].axes.threaded) | (settings or {})
        with Job(self._launcher, [*PYTHON, *_PYTEST, f"--rma-orders={orders}", *modules], settings) as job:
            job.tether()
            self._follow(job, journal, stop, on_tick)
            if ending.kind in ("crash", "hang"):
                ending.log = job.log_excerpt()
                if not self._ready:
                    ending.kind = "no start"
                elif OWN_ERROR in job.log():
                    ending.kind, ending.detail = "error", job.log().partition(OWN_ERROR)[2].strip()[:3000]
        return ending
