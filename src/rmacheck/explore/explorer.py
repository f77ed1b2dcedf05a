"""Generates and runs programs, round after round, and follows each failure."""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count, islice
from typing import NamedTuple

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.program_features import INCIDENTAL, Uses, uses_of
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.diagnose.experiments import OutOfTime
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import ProgramTask
from rmacheck.explore.coverage import Coverage
from rmacheck.explore.generator import LaunchKind, generate
from rmacheck.explore.recording import Recorder
from rmacheck.explore.steering import Steering
from rmacheck.findings.claims import Failure
from rmacheck.launch.deaths import DeathTracer, new_death
from rmacheck.launch.endings import Ending
from rmacheck.launch.worker import Worker
from rmacheck.reduce.scripts import named
from rmacheck.results.deaths import IN_A_CASE
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script
from rmacheck.script.writing import script_text

_FIRST_ROUND, _LONGEST_ROUND = 400, 4_000  # in programs times ranks; short ones reach every kind of launch sooner
_HANDFUL = 40
_IMPATIENCE = 0.2  # of the timeout, once the run has failed anyway
_GRACE = 10  # seconds past the time limit, for shrinking the failure in hand
_SECONDS_TO_SHRINK = 40
_MOST_ERRORS = 10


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
        length = min(_FIRST_ROUND + 20 * number**3, _LONGEST_ROUND) // ranks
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
        self._worker, self._diagnosis, self._steering = worker, diagnosis, steering
        self._writer, self._seed, self._tick = writer, seed, tick
        self._deaths = DeathTracer(writer.expectations, self._rerun)
        self.recorder, self.coverage = Recorder(writer), Coverage()
        self.causes: dict[str, Cause] = {}
        self.tally = Counter[str]()  # of programs that were generated, and that were avoided
        self.shrinking = False
        self._launched: dict[Case, Script] = {}  # the programs of the present launch, in its order
        self._failed: set[str] = set()
        self._deadline = math.inf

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
                return Generated(draft, uses, text, ProgramTask(script, compile_script(script, {}).program))
            except InvalidProgram as error:
                self.recorder.record(script, text, {"verdict": "error", "detail": f"the generator made {error}"})
                return None

    def _round(self, kind: LaunchKind, numbers: Iterator[int]) -> None:
        ready = deque[Generated]()

        def prepare() -> None:
            """This mostly happens while the ranks run the handful before."""
            while (
                len(ready) < _HANDFUL
                and time.monotonic() < self._deadline
                and (number := next(numbers, None)) is not None
            ):
                ready.extend(filter(None, [self._next(number, kind)]))

        # Where ranks far outnumber the cores, taking turns with them is quicker than competing.
        meanwhile = prepare if kind.ranks < 2 * len(os.sched_getaffinity(0)) else None
        prepare()
        while ready and time.monotonic() < self._deadline:
            handful = [ready.popleft() for _ in range(min(len(ready), _HANDFUL))]
            timeout = self._worker.timeout * (_IMPATIENCE if self.recorder.is_red else 1)
            outcomes = self._worker.run([program.task for program in handful], timeout, meanwhile)
            ready.extendleft(reversed(handful[len(outcomes) :]))
            for program, outcome in zip(handful, outcomes):
                self._settle(program, outcome)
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
            self._look_into(ending)
        self._launched.clear()

    def _settle(self, program: Generated, outcome: Outcome) -> None:
        self._launched[program.case] = program.task.script
        if outcome["verdict"] in JUDGED:
            self.coverage.judged(program.uses)
        if outcome["verdict"] not in FAILING:
            self.recorder.record(program.task.script, program.text, outcome)
        else:
            self.shrinking = True
            self._tick(self)
            with self._spending("shrinking", time.monotonic), closing(self._diagnosis):
                self._shrink_failure(program, outcome)
            self.shrinking = False
        if outcome["verdict"] in FAILING or "log" in outcome:
            self._worker.close()
            self._launched.clear()

    def _record_failure(self, script: Script, outcome: Outcome, cause: Cause | None = None) -> Case:
        if script.name not in self._failed:
            self._failed.add(script.name)
            self.recorder.record(script, script_text(script), outcome)
        case = program_case(script.name, {})
        if cause:
            self._diagnosis.keys[case] = cause.key
        return case

    def _record_cause(self, program: Generated, outcome: Outcome, cause: Cause) -> None:
        """A new cause's example is a result of its own, so that an expectation can name it."""
        cause.members.append(Failure(program.draft, outcome["symptom"]))
        if self.causes.setdefault(cause.key, cause).example is None:
            self._diagnosis.describe(cause)
        if claims := cause.claims():
            self._steering.found[cause.key] = claims.conditions()
        if isinstance(cause.example, Script) and cause.outcome:
            shown = cause.outcome.copy()
            if claims:
                shown["traits"] = claims.traits(uses_of(cause.example) - INCIDENTAL)
            outcome = outcome | {"shrunk_to": self._record_failure(cause.example, shown, cause).id}
        self._record_failure(program.task.script, outcome, cause)

    def _record_unfinished(self, program: Generated, outcome: Outcome) -> None:
        """The time ran out, so the smallest program so far stands for the failure."""
        latest = self._diagnosis.reducer.latest
        if isinstance(latest, Script) and latest is not program.draft:
            smallest = self._record_failure(named(latest)[0], self._diagnosis.seen.outcome(latest))
            outcome = outcome | {"shrunk_to": smallest.id}
        self._record_failure(program.task.script, outcome)

    def _shrink_failure(self, program: Generated, outcome: Outcome) -> None:
        ending, script = self._worker.ending, program.task.script
        self._worker.close()
        self._diagnosis.allow(min(self._deadline + _GRACE - time.monotonic(), _SECONDS_TO_SHRINK))
        try:
            if cause := self._diagnosis.cause_of(program.draft, outcome):
                return self._record_cause(program, outcome, cause)
        except OutOfTime:
            if outcome["verdict"] == "fail" or self._diagnosis.reducer.latest is not program.draft:
                return self._record_unfinished(program, outcome)
        except BaseException:
            if outcome["verdict"] == "fail":
                self._record_failure(script, outcome)
            raise
        self._diagnosis.close()
        if outcome["verdict"] == "fail":
            self._diagnosis.not_alone.add(program.case.id)
            self._record_failure(script, outcome | {"detail": f"{outcome['detail']}; it did not fail again by itself"})
            return None
        (alone,) = self._worker.run([program.task], self._worker.timeout)
        self.recorder.record(script, program.text, alone)
        return None if alone["verdict"] in FAILING else self._look_into(ending)

    def _rerun(self, cases: list[Case], like: Case, _: dict[str, str]) -> Ending:
        scripts = [self._launched[case] for case in cases or [like]]
        tasks = [ProgramTask(script, compile_script(script, {}).program) for script in scripts]
        return Ending(self._worker.run_afresh(tasks, self._worker.timeout))

    def _look_into(self, ending: Ending) -> None:
        """Traces a death that no program brings about by itself."""
        run, batch = self._writer.run, list(self._launched)
        ending.finished = len(batch) - (ending.phase is None)
        death = new_death(batch, ending, run.header["launches"])
        hasty = self.recorder.is_red and ending.kind == "hang" and death["during"] == IN_A_CASE
        run.deaths.append(death)
        needs = self._deaths.trace(death, batch, ending, {}, run_is_red=self.recorder.is_red)
        if hasty and not death.get("recurred"):
            run.deaths.remove(death)  # it never stalled for the whole timeout
            return
        for case in batch:
            if case.id in (death["case"], *death.get("needs", ())):
                self._writer.keep_script(self._launched[case])
        self.recorder.is_red |= needs is not None

    def explore(self, most_ranks: int, deadline: float, most_programs: int | None) -> None:
        self._deadline = deadline
        for kind, numbers in rounds(most_ranks):
            left = len(numbers) if most_programs is None else most_programs - numbers.start
            if left <= 0 or time.monotonic() >= deadline:
                return
            self._round(kind, islice(numbers, left))
            self._worker.raise_if_interrupted()
            self._tick(self)
