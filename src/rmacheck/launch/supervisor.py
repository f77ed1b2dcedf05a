"""Gives every case exactly one verdict, whatever the library does.

A call often corrupts the heap and leaves a later one to die of it. So after a death the run restarts at the dying
case, and charges it only if it dies as the first of its launch.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from rmacheck.cases.case import Case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.errors import RunError
from rmacheck.launch.holding import HeldBack, deadly_families
from rmacheck.launch.job import Launcher
from rmacheck.launch.stopping import Stop
from rmacheck.launch.watching import Ending, Timeouts, Watch
from rmacheck.results.store import RunWriter
from rmacheck.standard.tables import SUITES

# Cases in a launch. One that starts at a dying case mostly ends there, so it gets few.
_LARGEST_BATCH, _BATCH_AFTER_DEATH = 100_000, 5_000
# A library that overruns a heap block can break rmacheck's own objects. rmacheck's own faults show under any allocator.
_OTHER_HEAPS = ({"MALLOC_MMAP_THRESHOLD_": "0"}, {"PYTHONMALLOC": "malloc"})
_MOST_ERRORS = 10
_MOST_SUSPECTS = 20


def _company(case: Case) -> tuple[str, bool]:
    """A launch has one thread level, and never mixes cases that can fail the library with ones that may be invalid."""
    return "" if SUITES[case.suite].binding else case.suite, case.axes.threaded


class Supervisor:
    def __init__(
        self, launcher: Launcher, writer: RunWriter, stop: Stop, timeout: float, show_progress: Callable[[], None]
    ) -> None:
        self._launcher, self._writer, self._stop, self._timeout = launcher, writer, stop, timeout
        self._show_progress = show_progress
        self._run = writer.run
        self._held = HeldBack(self._run.results)
        self._holding = True
        self._batch_size = _LARGEST_BATCH
        self._unconfirmed: dict[str, Any] | None = None  # the death that caused the current restart
        self._last_suspect: Case | None = None
        self._errors = self._failed_starts = 0

    def run(self, cases: list[Case], *, hold_back: bool) -> None:
        """Cases that already have a result, as in a resumed run, are skipped."""
        self._holding = hold_back
        for case, outcome in self._run.results:
            if outcome["verdict"] in ("crash", "hang"):
                self._blame(case, outcome["verdict"], confirmed=True)
        if hold_back:
            self._try_expected_deaths(cases)
        done = {result.case for result in self._run.results}
        queues = defaultdict[tuple[str, bool], deque[Case]](deque)
        for case in cases:
            if case not in done:
                queues[_company(case)].append(case)
        for company in sorted(queues):
            self._work_through(queues[company])

    def _try_expected_deaths(self, cases: list[Case]) -> None:
        verdicts = {result.case: result.verdict for result in self._run.results}
        families = deadly_families(self._writer.expectations.entries, cases)
        for _, example, _ in families:
            if example not in verdicts:
                self._work_through(deque([example]), alone=True)
                verdicts |= {result.case: result.verdict for result in self._run.results[-1:]}
        for entry, example, covered in families:
            # If its example has stopped failing, the whole family runs, to show whether the fault is gone.
            if verdicts.get(example) in FAILING:
                self._held.hold_expected(covered, example, entry)

    def _next_batch(self, queue: deque[Case], *, alone: bool) -> list[Case]:
        batch: list[Case] = []
        size = 1 if SUITES[queue[0].suite].isolated else self._batch_size
        while queue and len(batch) < size:
            case = queue.popleft()
            if not alone and (held := self._held.outcome(case)):
                self._writer.add(case, held)
            else:
                batch.append(case)
        return batch

    def _work_through(self, queue: deque[Case], *, alone: bool = False) -> None:
        while queue and not self._stop.reason:
            if batch := self._next_batch(queue, alone=alone):
                queue.extendleft(reversed(batch[self._launch(batch) :]))
            self._tick()

    def _record(self, case: Case, outcome: Outcome) -> None:
        self._writer.add(case, outcome)
        if outcome.get("symptom") == "no_window":
            self._held.hold_window(case)

    def _tick(self) -> None:
        self._writer.flush()
        self._show_progress()

    def _launch(self, batch: list[Case]) -> int:
        """How many of the cases got their verdict."""
        # An invalid call may be let through and kill the job later, so its outcome waits for the launch's end.
        isolated, waiting = SUITES[batch[0].suite].isolated, list[Outcome]()
        record = (lambda _, outcome: waiting.append(outcome)) if isolated else self._record
        timeouts = Timeouts(self._timeout, self._run.environment["ranks"], self._held.deadly_datatypes)
        ending = Watch(self._launcher, batch, timeouts, record).run(self._stop, self._tick)
        for settings in _OTHER_HEAPS:
            if ending.kind == "error" and not ending.finished:
                batch = batch[:1]
                ending = Watch(self._launcher, batch, timeouts, record).run(self._stop, self._tick, settings)
        header = self._run.header
        header["launches"] += 1
        header["seconds"]["starting"] = header["seconds"].get("starting", 0) + ending.start_seconds
        if isolated and ending.kind == "done":
            self._writer.add(batch[0], waiting[0])
        elif isolated:
            ending.finished = 0
        if ending.kind == "done" and not ending.finished:
            ending.kind, ending.detail = "error", f"pytest ran no test for {batch[0].id}. Run `rmacheck generate`."
        self._batch_size = _BATCH_AFTER_DEATH if ending.kind != "done" and ending.finished else _LARGEST_BATCH
        self._failed_starts = self._failed_starts + 1 if ending.kind == "no start" else 0
        if self._failed_starts > 2:
            raise RunError(f"three launches in a row ended before their first case.\n{ending.log}")
        if self._last_suspect and ending.finished:  # the case that died is innocent
            self._blame(self._last_suspect, self._run.deaths[-1]["verdict"], confirmed=False)
        self._last_suspect = None
        if ending.kind in ("done", "stopped", "no start"):
            return ending.finished
        if not ending.finished:
            self._charge(batch[0], ending)
            return 1
        if ending.kind != "error" and SUITES[batch[0].suite].binding:
            self._note_uncharged(batch, ending)
        return ending.finished

    def _charge(self, case: Case, ending: Ending) -> None:
        if self._unconfirmed and self._unconfirmed["case"] == case.id:
            self._run.deaths.remove(self._unconfirmed)
            self._unconfirmed = None
            self._writer.save_header()
        if ending.kind == "error":
            self._writer.add(case, {"verdict": "error", "detail": ending.detail})
            self._errors += 1
            if self._errors >= _MOST_ERRORS:
                raise RunError(f"rmacheck itself failed on {self._errors} cases. The last time:\n{ending.detail}")
            return
        outcome = judge_problems(case, [Problem(ending.kind, ending.detail)], self._run.edition)
        self._writer.add(case, outcome | {"log": ending.log, "hosts": sorted(set(self._run.environment["hosts"]))})
        self._blame(case, ending.kind, confirmed=True)

    def _blame(self, case: Case, kind: str, *, confirmed: bool) -> None:
        if self._holding and SUITES[case.suite].binding:
            how = "hung" if kind == "hang" else "crashed"
            self._held.blame(case, how if confirmed else f"failed, and then the launch {how}", confirmed=confirmed)

    def _note_uncharged(self, batch: list[Case], ending: Ending) -> None:
        in_a_case = ending.phase is None and ending.finished < len(batch)
        death = {
            "verdict": ending.kind,
            "launch": self._run.header["launches"],
            "during": ending.phase or "a case",
            "case": batch[ending.finished if in_a_case else ending.finished - 1].id,
            "cases_before": ending.finished,
            "first_case": batch[0].id,
            "suspects": [case.id for case in reversed(ending.suspects[-_MOST_SUSPECTS:])],
            "detail": ending.detail,
            "log": ending.log[:1000],
        }
        self._run.deaths.append(death)
        self._unconfirmed = death if in_a_case else None
        self._last_suspect = ending.suspects[-1] if ending.suspects else None
        self._writer.save_header()
