"""Gives every case exactly one verdict, whatever the library does.

A call often corrupts the heap and leaves a later one to die of it. So after a death the dying case runs again, and is
charged only if it dies as the first of its launch.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import closing
from itertools import takewhile

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.items import item_of
from rmacheck.cases.scripts import is_threaded, ranks_needed
from rmacheck.cases.timeouts import allowance
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import GeneratedTests
from rmacheck.launch import tuning
from rmacheck.launch.deaths import DeathTracer, new_death
from rmacheck.launch.endings import Ending
from rmacheck.launch.holding import HeldBack, expected_deaths
from rmacheck.launch.job import MOST_STARTS, Launcher
from rmacheck.launch.stopping import Stop
from rmacheck.launch.suspicion import Suspicion
from rmacheck.launch.watching import Launch
from rmacheck.results.deaths import IN_A_CASE, Death, excusing_entries, is_the_librarys
from rmacheck.results.store import RunWriter
from rmacheck.standard.tables import SUITES

# Cases in a launch. One that follows a death often ends in another, so it gets few.
_LARGEST_BATCH, _BATCH_AFTER_DEATH = 50_000, 10_000
# A library that overruns a heap block can break rmacheck's own objects. rmacheck's own faults show under any allocator.
_OTHER_HEAPS = ({"MALLOC_MMAP_THRESHOLD_": "0"}, {"PYTHONMALLOC": "malloc"})
_MOST_ERRORS = 10
_FEWEST_WORTH_A_SAMPLE, _LARGEST_SAMPLE = 5_000, 5_000  # cases; the sample costs a launch of its own
_MOST_IN_A_CHEAP_CASE, _SAMPLE_STRIDE = 64, 7  # the stride shares no factor with the numbers of windows and counts
Record = Callable[[Case, Outcome], None]
LaunchKind = tuple[str, bool, int]


def _launch_kind(case: Case) -> LaunchKind:
    """A launch has one thread level and size, and never mixes cases that can fail the library with doubtful ones."""
    return "" if SUITES[case.suite].binding else case.suite, is_threaded(case), ranks_needed(case)


def _cheap_sample(cases: list[Case]) -> list[Case]:
    """A few cases of each suite, call, operator and datatype, which take about a second in all."""
    if len(cases) < _FEWEST_WORTH_A_SAMPLE:
        return []
    cheap = (case for case in cases if not (case.axes.program or case.axes.contest or case.axes.threaded))
    short = [case for case in cheap if SUITES[case.suite].binding and case.axes.count <= _MOST_IN_A_CHEAP_CASE]
    return short[::_SAMPLE_STRIDE][:: 1 + len(short) // (_SAMPLE_STRIDE * _LARGEST_SAMPLE)]


class Supervisor:
    def __init__(
        self, launcher: Launcher, writer: RunWriter, stop: Stop, timeout: float, show_progress: Callable[[], None]
    ) -> None:
        self._launcher, self._writer, self._stop, self._timeout = launcher, writer, stop, timeout
        self._show_progress = show_progress
        self._run, self._expectations = writer.run, writer.expectations
        self._held = HeldBack(self._run.results, self._expectations)
        self._tracer = DeathTracer(self._expectations, self._rerun)
        self._suspicion = Suspicion()
        self._holding, self._fail_fast = True, False
        self._batch_size = _LARGEST_BATCH
        self._unstartable: dict[LaunchKind, Outcome] = {}
        self._heap: dict[str, str] = {}  # settings of the ranks' allocator
        self._errors = 0
        self._finalized: set[bool] = set()  # whether the launches that ran to their end called MPI_Finalize
        self.was_cut = False  # a launch was not seen to its end, or a death not traced, whatever results there are
        self._is_red = False  # the library has done something unexpected

    def run(self, cases: list[Case], *, hold_back: bool, fail_fast: bool = False) -> None:
        """Cases that already have a result, as in a resumed run, are skipped."""
        self._holding = hold_back
        for case, outcome in self._run.results:
            self._learn(case, outcome)
        self._fail_fast = fail_fast
        for death in self._run.deaths:
            if len(needs := death.get("needs", [])) == 1:
                self._blame(parse_id(needs[0]), death["verdict"], confirmed=needs[0] in death["suspects"])
        if hold_back:
            self._try_expected_deaths(cases)
        # The sample gets one launch. After a death the usual order is quicker, since it holds back from plain cases on.
        if sample := deque(_cheap_sample(self._run.lacking(cases))):
            self._run_batch(sample)
        queues = defaultdict[LaunchKind, deque[Case]](deque)
        for case in self._run.lacking(cases):
            queues[_launch_kind(case)].append(case)
        for kind in sorted(queues):
            self._run_queue(queues[kind])
        if self._finalized == {False}:
            self._check_finalize()

    def _try_expected_deaths(self, cases: list[Case]) -> None:
        outcomes = dict(self._run.results)
        expected = expected_deaths(self._expectations.entries, cases)
        for _, example, _ in expected:
            if example not in outcomes:
                self._run_queue(deque([example]), alone=True)
                outcomes |= dict(self._run.results[-1:])
        for entry, example, covered in expected:
            # Unless its example fails as expected, all of its cases run, to show what has become of the fault.
            seen = outcomes.get(example)
            if seen and seen["verdict"] in FAILING and entry.admits(seen["symptom"]):
                self._held.hold_expected(covered, example, entry)

    def _next_batch(self, queue: deque[Case], *, alone: bool) -> list[Case]:
        batch: list[Case] = []
        size = 1 if SUITES[queue[0].suite].isolated else self._batch_size
        unstartable = self._unstartable.get(_launch_kind(queue[0]))
        if self._launcher.with_at_least(needed := ranks_needed(queue[0])).ranks < needed:
            unstartable = {"verdict": "unsupported", "detail": f"this program needs {needed} ranks; give -n {needed}"}
        while queue and len(batch) < size:
            case = queue.popleft()
            if held := unstartable or (None if alone else self._held.outcome(case)):
                self._writer.add(case, held)
            else:
                batch.append(case)
        return batch

    def _run_queue(self, queue: deque[Case], *, alone: bool = False) -> None:
        while queue and not self._stop.reason:
            self._run_batch(queue, alone=alone)

    def _run_batch(self, queue: deque[Case], *, alone: bool = False) -> None:
        if not self._stop.reason and (batch := self._next_batch(queue, alone=alone)):
            queue.extendleft(reversed(batch[self._launch(batch) :]))
        self._tick()

    def _record(self, case: Case, outcome: Outcome) -> None:
        self._writer.add(case, outcome)
        if outcome["verdict"] in FAILING:
            self._learn(*self._run.results[-1])

    def _learn(self, case: Case, outcome: Outcome) -> None:
        if outcome["verdict"] in FAILING:
            self._is_red |= not outcome["expected"]
            self._stop.has_failed |= self._fail_fast and not outcome["expected"]
            if outcome["symptom"] == "no_window":
                self._held.hold_window(case)
            elif outcome["verdict"] != "fail":
                self._blame(case, outcome["verdict"], charged=True)
            if outcome["verdict"] == "hang" and not outcome["expected"]:
                self._suspicion.note_hang(case)

    def _blame(self, case: Case, symptom: str, *, charged: bool = False, confirmed: bool = True) -> None:
        if self._holding:
            self._held.blame(case, symptom, charged=charged, confirmed=confirmed)

    def _tick(self) -> None:
        self._writer.flush()
        self._show_progress()

    def _is_expected_to_hang(self, case: Case) -> bool:
        entry = self._expectations.excusing(case, "hang")
        return entry is not None and entry.outcome == "hang"

    def _watch(
        self, cases: list[Case], like: Case, record: Record, settings: dict[str, str], *, hasty: bool = False
    ) -> Ending:
        """Runs the cases in one launch, of the kind that `like` needs.

        If `hasty`, and the run has failed anyway, a short stall ends it after a failure or on a type that has killed
        before. A case that is expected to hang never gets longer, and one like a charged hang gets little more.
        """
        launcher = self._launcher.with_at_least(ranks_needed(like))
        level = tuning.thread_level(threaded=is_threaded(like))
        launch = Launch(launcher, self._run.header, self._timeout, self._stop, level | settings)
        ending = launch.ending
        ending.settings = settings
        stalls: dict[Case, float] = {}

        def take(outcome: Outcome) -> None:
            if outcome["verdict"] == "error":
                ending.kind, ending.detail = "error", outcome["detail"]
                return
            case = cases[ending.finished]
            if outcome["verdict"] in FAILING:
                ending.suspects.append(case)
            if stalls:
                self._suspicion.note(case.suite, stalls.pop(case) / self._timeout)
            record(case, outcome)

        def allowed(stalled: float) -> float:
            if ending.finished == len(cases):
                ending.hasty = False
                return allowance(self._timeout, None, launcher.ranks)
            case = cases[ending.finished]
            stalls[case] = stalled
            no_surprise = bool(ending.suspects) or case.datatype in self._held.deadly_datatypes
            is_short = (hasty and self._is_red and no_surprise) or self._is_expected_to_hang(case)
            share = self._suspicion.share(case.suite) if is_short else self._suspicion.share_to_charge(case)
            ending.hasty = is_short or share < 1
            return allowance(self._timeout * share, case, launcher.ranks)

        with closing(launch):
            launch.hand_over(GeneratedTests.for_cases(cases))
            launch.watch(take, allowed, on_look=self._tick, until_the_time_limit=True)
        self.was_cut |= ending.kind == "stopped"
        return ending

    def _rerun(self, cases: list[Case], like: Case, settings: dict[str, str]) -> Ending:
        return self._watch(cases, like, lambda *_: None, settings)

    def _start(self, batch: list[Case], record: Record, *, hasty: bool) -> Ending:
        """Tries until a launch reaches its first case, or three have not."""
        deaths = []
        for _ in range(MOST_STARTS):
            ending = self._watch(batch, batch[0], record, self._heap, hasty=hasty)
            if ending.kind != "no start":
                break
            if ending.fatal_signal:
                deaths.append(new_death(batch, ending, self._run.header["launches"]))
        if len(deaths) == MOST_STARTS:
            outcome = not_run(f"the library dies as it starts: {ending.fatal_signal}", "library")
            self._unstartable[_launch_kind(batch[0])] = outcome | {"symptom": "crash", "log": ending.log}
        elif ending.kind == "no start" and (needed := ranks_needed(batch[0])) > self._launcher.ranks:
            detail = (
                f"the launcher would not start {needed} ranks, saying: {ending.complaint} "
                f"Change its options, or give -n {self._launcher.ranks} to leave such programs out"
            )
            self._unstartable[_launch_kind(batch[0])] = not_run(detail, "machine")
        elif ending.kind == "no start":
            raise RunError(f"three launches in a row ended before their first case: {ending.complaint}\n{ending.log}")
        else:
            self._run.deaths.extend(death | {"verdict": "crash", "during": "MPI_Init"} for death in deaths)
        return ending

    def _launch(self, batch: list[Case], *, second_try: bool = False) -> int:
        """Returns how many of the cases got their verdict."""
        # An invalid call may be let through and kill the job later, so its outcome waits for the launch's end.
        first, waiting = batch[0], list[Outcome]()
        isolated = SUITES[first.suite].isolated
        record = (lambda _, outcome: waiting.append(outcome)) if isolated else self._record
        ending = self._start(batch, record, hasty=SUITES[first.suite].binding and not second_try)
        for settings in _OTHER_HEAPS:
            if ending.kind == "error" and not ending.finished:
                batch = [first]
                ending = self._watch(batch, first, record, settings)
        if isolated and ending.kind == "done" and waiting:
            self._writer.add(first, waiting[0])
        elif isolated:
            ending.finished = 0
        if ending.kind == "done" and not ending.finished:
            ending.kind, ending.detail = "error", f"pytest ran no test for {first.id}. Run `rmacheck generate`."
        if not second_try:
            self._batch_size = _LARGEST_BATCH if ending.kind == "done" else _BATCH_AFTER_DEATH
        if ending.kind == "skipped":
            return ending.finished + self._skip(batch[ending.finished :], ending.detail)
        if ending.kind == "error" and not ending.finished:
            self._note_error(first, ending.detail)
            return 1
        if ending.kind == "error":
            self._check_end_of_test(batch[ending.finished - 1])
        elif ending.kind == "done" and ending.finished == len(batch) and SUITES[first.suite].binding:
            self._finalized.add(ending.finalized)
        if ending.kind not in ("crash", "hang"):
            return ending.finished
        if not ending.finished and (second_try or not self._is_doubtful(first, ending)):
            self._record(first, ending.outcome(first, self._run))
            return 1
        return ending.finished + (self._trace_death(batch, ending) if SUITES[first.suite].binding else 0)

    def _check_end_of_test(self, case: Case) -> None:
        """An exception after a test's last case has no case to show in, unless it recurs."""
        ending = self._rerun([case], case, _OTHER_HEAPS[-1])
        if ending.kind == "error" and ending.finished:
            raise RunError(f"the test of {case.id} failed after its cases.\n{ending.detail}")

    def _check_finalize(self) -> None:
        """Known faults must not keep MPI_Finalize from ever being called, so a case that passed goes on to it."""
        binding = (result for result in self._run.results if SUITES[result.case.suite].binding)
        passed = next((case for case, outcome in binding if outcome["verdict"] == "pass"), None)
        if passed and (ending := self._rerun([passed], passed, self._heap)).kind in ("crash", "hang"):
            self._trace_death([passed], ending, judged=True)

    def _is_doubtful(self, case: Case, ending: Ending) -> bool:
        """The machine too can stall or kill a rank, so it takes a second such death to make a new failure."""
        harmless = not SUITES[case.suite].binding or self._expectations.excusing(case, ending.kind)
        rushed = ending.hasty and not self._is_expected_to_hang(case)
        return rushed or not (ending.self_inflicted or harmless)

    def _skip(self, cases: list[Case], detail: str) -> int:
        skipped = list(takewhile(lambda case: item_of(case) == item_of(cases[0]), cases))
        for case in skipped:
            self._writer.add(case, not_run(detail, "test"))
        return len(skipped)

    def _note_error(self, case: Case, detail: str) -> None:
        self._writer.add(case, {"verdict": "error", "detail": detail})
        self._errors += 1
        if self._errors >= _MOST_ERRORS:
            raise RunError(f"rmacheck itself failed on {self._errors} cases.\nThe last time:\n{detail}")

    def _trace_death(self, batch: list[Case], ending: Ending, *, judged: bool = False) -> int:
        """Returns 1 if the case that was running got its verdict meanwhile. If `judged`, it has one already."""
        death, deaths = new_death(batch, ending, self._run.header["launches"]), self._run.deaths
        death["tracing"] = True
        if ending.kind == "crash":
            self._heap = tuning.watchful_heap()
        deaths.append(death)
        self._writer.flush()
        self._writer.save_header()
        unjudged = death["during"] == IN_A_CASE and not judged
        finished = self._launch([batch[ending.finished]], second_try=True) if unjudged else 0
        if finished and "log" in self._run.results[-1].outcome:  # it died alone too
            deaths.remove(death)
        elif not self._stop.reason:
            needs = self._tracer.trace(death, batch, ending, self._heap, run_is_red=self._is_red)
            if not self._stop.reason:
                del death["tracing"]
                self._settle_death(death, needs, ending)
        self.was_cut |= "tracing" in death and death in deaths
        self._writer.save_header()
        return finished

    def _settle_death(self, death: Death, needs: list[Case] | None, ending: Ending) -> None:
        if ending.hasty and not death.get("recurred"):
            self._run.deaths.remove(death)  # it never stalled for the whole timeout
            suite = parse_id(death["case"]).suite
            self._suspicion.note(suite, self._suspicion.share(suite))
            return
        if is_the_librarys(death) and not excusing_entries(death, self._expectations):
            self._is_red, self._stop.has_failed = True, self._fail_fast
        if needs:
            # Holding back only saves time, so a guess will do, though it takes two guesses to hold back similar cases.
            failed = [case for case in needs if case in ending.suspects]
            if len(needs) in (1, len(failed)):
                self._blame((failed or needs)[-1], ending.kind, confirmed=failed == needs)
        elif ending.suspects and needs is None and is_the_librarys(death):
            self._blame(ending.suspects[-1], ending.kind, confirmed=False)
