"""Generates and runs programs, round after round. Between the rounds, a share of the time goes to their failures."""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from typing import NamedTuple

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.program_features import Uses, uses_of
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.compile.script import InvalidProgram
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.diagnose.experiments import program_task
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import ProgramTask
from rmacheck.explore.coverage import Coverage
from rmacheck.explore.deaths import Launched
from rmacheck.explore.failures import Failures, Waiting
from rmacheck.explore.generator import LaunchKind, generate
from rmacheck.explore.sorts import Sorts
from rmacheck.explore.steering import Steering
from rmacheck.launch.worker import Worker
from rmacheck.reduce.observations import WRONG, way_of
from rmacheck.reduce.scripts import named
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script

# In programs times the square of their ranks, which goes with time. Short rounds reach every kind of launch sooner.
_FIRST_ROUND, _LONGEST_ROUND = 1_000, 12_000
_HANDFUL = 40
_SHARE_OF_SHRINKING = 0.2  # of the time limit, at most
_GRACE = 15  # seconds past the time limit, for the failures that still wait
_MOST_ERRORS = 10
_TOO_SOON = "it stalled where the standard may allow that, and was not waited for"


class Generated(NamedTuple):
    draft: Script  # with one step in a line, as the reducer wants it
    uses: Uses
    text: str
    task: ProgramTask

    @property
    def case(self) -> Case:
        return program_case(self.task.script.name, {})


def rounds(most_ranks: int) -> Iterator[tuple[LaunchKind, range]]:
    """Yields for each round its kind of launch, and the numbers of its programs."""
    sizes, first = sorted(range(2, most_ranks + 1), key=lambda ranks: ranks != 3), 0
    for number in count():
        ranks = sizes[number % len(sizes)]
        length = min(_FIRST_ROUND + 60 * number**3, _LONGEST_ROUND) // ranks**2
        yield LaunchKind(ranks, (number + number // 28) % 4 == 1), range(first, first + length)
        first += length


class Explorer:
    def __init__(
        self,
        worker: Worker,
        diagnosis: Diagnosis,
        steering: Steering,
        writer: RunWriter,
        seed: int,
        tick: Callable[["Explorer"], None],
    ) -> None:
        self._worker, self._steering, self._sorts = worker, steering, Sorts()
        self._writer, self._seed, self._tick = writer, seed, tick
        self.failures = Failures(worker, diagnosis, steering, writer)
        self.recorder, self.coverage = self.failures.recorder, Coverage()
        self.tally = Counter[str]()  # of programs that were generated, and that were avoided
        self._launched: Launched = {}
        self._deadline, self._for_shrinking = math.inf, 0.0  # and the seconds that it has left

    @contextmanager
    def _spending(self, name: str, clock: Callable[[], float]) -> Iterator[None]:
        seconds, began = self._writer.run.header["seconds"], clock()
        yield
        seconds[name] = seconds.get(name, 0) + clock() - began

    def _next(self, number: int, kind: LaunchKind) -> Generated | None:
        """Its costs are counted in processor time, since the ranks run meanwhile."""
        with self._spending("generating", time.process_time):
            draft = generate(self._seed, number, kind)
        with self._spending("steering", time.process_time):
            self.coverage.generated(uses := uses_of(draft))
            avoided = self._steering.avoids(draft, uses)
        self.tally.update(generated=1, avoided=avoided)
        if avoided:
            return None
        script, text = named(draft)
        with self._spending("validating", time.process_time):
            try:
                return Generated(draft, uses, text, program_task(script))
            except InvalidProgram as error:
                self.recorder.record(script, text, {"verdict": "error", "detail": f"the generator made {error}"})
                return None

    def _may_search(self) -> bool:
        """The end of the time is kept for the failures that wait."""
        return time.monotonic() < self._deadline - (self._for_shrinking if self.failures.waiting else 0)

    def _round(self, kind: LaunchKind, numbers: Iterator[int]) -> None:
        ready = deque[Generated]()

        def prepare() -> None:
            """This mostly happens while the ranks run the handful before."""
            while len(ready) < _HANDFUL and self._may_search() and (number := next(numbers, None)) is not None:
                ready.extend(filter(None, [self._next(number, kind)]))

        # Where ranks far outnumber the cores, taking turns with them is quicker than competing.
        meanwhile = prepare if kind.ranks < 2 * len(os.sched_getaffinity(0)) else None
        prepare()
        while ready and self._may_search():
            handful = [ready.popleft() for _ in range(min(len(ready), _HANDFUL))]
            timeout = self.failures.timeout
            outcomes = self._worker.run([program.task for program in handful], timeout, meanwhile)
            ready.extendleft(reversed(handful[len(outcomes) :]))
            for program, outcome in zip(handful, outcomes):
                self._settle(program, outcome, hasty=timeout < self._worker.timeout)
            if outcomes[-1]["verdict"] in FAILING:
                wanted = [program for program in ready if not self._steering.avoids(program.draft, program.uses)]
                self.tally["avoided"] += len(ready) - len(wanted)
                ready.clear()
                ready.extend(wanted)
            self.recorder.flush()
            self._tick(self)
            if self.recorder.verdicts["error"] >= _MOST_ERRORS:
                raise RunError(f"rmacheck itself failed on {_MOST_ERRORS} programs.")
            prepare()
        if ending := self._worker.finalize():
            self.failures.trace(ending, self._launched)
        self._launched = {}

    def _settle(self, program: Generated, outcome: Outcome, *, hasty: bool) -> None:
        script, way, ending = program.task.script, way_of(outcome), self._worker.ending
        if outcome["verdict"] == "error" and self._launched:  # an earlier program may have corrupted the heap
            self._worker.close()
            self._launched = {}
            return self._settle(program, self._worker.run([program.task], self._worker.timeout)[0], hasty=False)
        self._launched[program.case] = script
        has_died = "log" in outcome
        if outcome["verdict"] in JUDGED:
            self.coverage.judged(program.uses)
        if outcome["verdict"] in JUDGED or has_died:
            self._sorts.note(program.uses, failed=bool(way) or has_died)
        ending.hasty = hasty and has_died and ending.kind == "hang"
        if way and has_died:
            failure = Waiting(program.draft, script, outcome, ending, self._launched)
            self.failures.add(failure, self._sorts.guess(program.uses))
        elif way:
            ending.suspects.append(program.case)
            self.failures.add(Waiting(program.draft, script, outcome), self._sorts.guess(program.uses))
        else:
            self.recorder.record(script, program.text, not_run(_TOO_SOON, "standard") if ending.hasty else outcome)
        if has_died and not way:  # the standard may allow such a hang, but each costs as much as any other
            self._steering.found[script.name] = Conditions({}, self._sorts.guess(program.uses))
        # Only a wrong value leaves the launch fit to go on. After a refusal, its windows are in an undefined state.
        if way not in (None, WRONG) or has_died or outcome["verdict"] == "error":
            self._worker.close()
            self._launched = {}

    def _shrink(self, seconds: float, most: float) -> None:
        began = time.monotonic()
        with self._spending("shrinking", time.monotonic):
            self.failures.shrink(began + seconds, began + most, lambda: self._tick(self))
        self._for_shrinking = max(self._for_shrinking - (time.monotonic() - began), 0)

    def explore(self, most_ranks: int, deadline: float, most_programs: int | None) -> None:
        self._deadline, self._for_shrinking = deadline, _SHARE_OF_SHRINKING * (deadline - time.monotonic())
        for kind, numbers in rounds(most_ranks):
            left = len(numbers) if most_programs is None else most_programs - numbers.start
            if left <= 0 or time.monotonic() >= deadline:
                break
            began = time.monotonic()
            self._round(kind, islice(numbers, left))
            self._worker.raise_if_interrupted()
            # It gets no longer than the round took, so that the search has met the commonest faults first.
            searched = time.monotonic() - began if self._may_search() else math.inf
            self._shrink(min(searched, self._for_shrinking), self._for_shrinking)
            self._tick(self)
        rest = deadline + _GRACE - time.monotonic()
        self._shrink(rest, rest)
        with self._spending("shrinking", time.monotonic):
            self.failures.try_the_deaths_left()
