"""Runs experiments on ranks that stay, and remembers what each showed."""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rmacheck.cases.case import Case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.exchange.errands import Errand, Experiment
from rmacheck.launch.bench import Bench
from rmacheck.results.expectations import Expectations
from rmacheck.results.run import Result

DEADLY = ("crash", "hang")
WRONG = "wrong"
_OWN_WAYS = (*DEADLY, "refused", "no_window", "misaligned", "no_model", "callbacks")
_HASTE = 0.08  # of the timeout: a hang here charges nobody, since only the run's own cases have verdicts
_AT_ONCE = 48
_MOST_REFUSALS = 200  # in a launch; each may leave a window that cannot be freed


class OutOfTime(Exception):
    pass


def way_of(outcome: Outcome) -> str | None:
    """How it fails, if it does. All wrong data is one way, since one fault shows as each."""
    if outcome["verdict"] not in FAILING:
        return None
    return outcome["symptom"] if outcome["symptom"] in _OWN_WAYS else WRONG


class Lab:
    def __init__(
        self, bench: Bench, deadline: float, results: Iterable[Result] = (), known: Expectations | None = None
    ) -> None:
        """`results` were seen under the same settings, and are not tried again.

        A case that fails as is `known` shows nothing about a new fault, so here it neither fails nor passes.
        """
        self.bench, self.deadline, self._known = bench, deadline, known or Expectations()
        self._seen: dict[tuple[object, ...], Outcome] = {}
        self._deadly: set[tuple[str, str]] = set()  # datatypes that have killed in a plain call, each with its window
        for case, outcome in (result for result in results if result.verdict in JUDGED):
            self._note(case, outcome)
        self.expects_deaths = False
        self._failures = self._refusals = 0  # of the present launch

    def _note(self, case: Case, outcome: Outcome) -> None:
        excused = outcome["verdict"] in FAILING and self._known.excusing(case, outcome["symptom"])
        self._seen[case[1:]] = {"verdict": "inconclusive"} if excused else outcome
        if outcome["verdict"] in DEADLY and case.suite == "values":
            self._deadly.add((case.datatype, case.axes.window))

    def is_safe(self, case: Case) -> bool:
        """Whether it is unlikely to cost a launch."""
        return (case.datatype, case.axes.window) not in self._deadly

    def close(self) -> None:
        self.bench.clear()
        self._failures = self._refusals = 0

    def run(self, errands: Sequence[Errand], *, keep_going: bool = False) -> list[Outcome]:
        """The outcomes up to the first death, or the first failure."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        outcomes = self.bench.run(errands, self.bench.timeout * _HASTE, keep_going=keep_going)
        self._failures += sum(outcome["verdict"] == "fail" for outcome in outcomes)
        self._refusals += sum(outcome.get("symptom") == "refused" for outcome in outcomes)
        died, tainted = "log" in outcomes[-1] or outcomes[-1]["verdict"] == "error", self._failures > 0
        if died or self._refusals > _MOST_REFUSALS:
            self.close()
        if died and tainted and not self.expects_deaths:  # an earlier failure may have corrupted the heap
            outcomes[-1:] = self.run([errands[len(outcomes) - 1]])
        return outcomes

    def _try(self, cases: list[Case], *, keep_going: bool) -> list[Outcome]:
        alike = [case for case in cases if case.axes.threaded == cases[0].axes.threaded]
        outcomes = self.run([Experiment(case.id, case.axes.threaded) for case in alike], keep_going=keep_going)
        for case, outcome in zip(alike, outcomes):
            self._note(case, outcome)
        return outcomes

    def seen(self, case: Case) -> Outcome | None:
        return self._seen.get(case[1:])

    def outcomes(self, cases: Sequence[Case]) -> list[Outcome]:
        while untried := [case for case in cases if case[1:] not in self._seen]:
            self._try(list(dict.fromkeys(untried)), keep_going=True)
        return [self._seen[case[1:]] for case in cases]

    def until_a_death(self, cases: list[Case]) -> list[Case]:
        """Those that have an outcome once one has died, or all."""
        if untried := [case for case in cases if not self.seen(case)]:
            self._try(untried, keep_going=True)
        return [case for case in cases if self.seen(case)]

    def outcome(self, case: Case) -> Outcome:
        return self.outcomes([case])[0]

    def way(self, case: Case) -> str | None:
        return way_of(self.outcome(case))

    def passes(self, case: Case) -> bool:
        return self.outcome(case)["verdict"] == "pass"

    def failing(self, cases: Iterable[Case], way: str | None = None) -> Iterator[Case]:
        """Those that fail in this way, or in any. Nothing beyond the one that is taken is tried."""
        rest, ahead = iter(cases), list[Case]()
        while ahead := ahead or list(islice(rest, 1)):
            if not self.seen(ahead[0]):
                ahead += islice(rest, max(_AT_ONCE - len(ahead), 0))
                known = (at for at, case in enumerate(ahead) if (seen := self.seen(case)) and way_of(seen))
                self._try([case for case in ahead[: next(known, None)] if not self.seen(case)], keep_going=False)
            if (found := self.way(case := ahead.pop(0))) and way in (None, found):
                yield case

    def seconds(self, cases: list[Case]) -> float:
        """For cases that have run once, so that their buffers are made."""
        began = time.monotonic()
        self._try(cases, keep_going=True)
        return time.monotonic() - began
