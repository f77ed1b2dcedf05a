"""Generates and runs programs, round after round, and follows each failure."""

import math
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count, islice

from rmacheck.cases.case import Case, program_case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.compile.script import InvalidProgram
from rmacheck.errors import RunError
from rmacheck.explore.candidates import Candidate, candidate, validated
from rmacheck.explore.coverage import Coverage
from rmacheck.explore.generator import Company, generate
from rmacheck.explore.ledger import Ledger
from rmacheck.explore.naming import named
from rmacheck.explore.pursuit import Fault, Pursuit
from rmacheck.explore.steering import Steering
from rmacheck.explore.traits import Traits, traits_of
from rmacheck.launch.bench import Bench
from rmacheck.launch.endings import Ending
from rmacheck.launch.inquest import Inquests, new_death
from rmacheck.results.deaths import IN_A_CASE
from rmacheck.results.program_findings import symptom_in_a_program
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script

_FIRST_ROUND, _LONGEST_ROUND = 400, 4_000  # in programs times ranks; short ones reach every kind of launch sooner
_HANDFUL = 40
_IMPATIENCE = 0.2  # of the timeout, once the run has failed anyway
_GRACE = 10  # seconds past the time limit, for shrinking the failure in hand
_MOST_ERRORS = 10


def rounds(most_ranks: int) -> Iterator[tuple[Company, range]]:
    """Each has a launch of its own, and the programs with these numbers."""
    sizes, first = sorted(range(2, most_ranks + 1), key=lambda ranks: ranks != 3), 0
    for number in count():
        ranks = sizes[number % len(sizes)]
        length = min(_FIRST_ROUND + 20 * number**3, _LONGEST_ROUND) // ranks
        yield Company(ranks, (number + number // 28) % 4 == 1), range(first, first + length)
        first += length


class Explorer:
    def __init__(self, bench: Bench, writer: RunWriter, seed: int, tick: Callable[["Explorer"], None]) -> None:
        self._bench, self._writer, self._seed, self._tick = bench, writer, seed, tick
        self._steering = Steering(writer.expectations.entries)
        self._inquests = Inquests(writer.expectations, self._rerun)
        self.ledger, self.coverage = Ledger(writer), Coverage()
        self.faults: list[Fault] = []
        self.tally = Counter[str]()  # of programs that were generated, and that were avoided
        self.shrinking = False
        self._launched: dict[Case, Script] = {}  # the drafts of the present launch, in its order
        self._failed: set[str] = set()
        self._deadline = math.inf

    @contextmanager
    def _spending(self, name: str, clock: Callable[[], float]) -> Iterator[None]:
        seconds, began = self._writer.run.header["seconds"], clock()
        yield
        seconds[name] = seconds.get(name, 0) + clock() - began

    def _next(self, number: int, company: Company) -> tuple[Candidate, Traits] | None:
        """Its costs are counted in processor time, since the ranks run meanwhile."""
        with self._spending("generating", time.process_time):
            draft = generate(self._seed, number, company)
        with self._spending("steering", time.process_time):
            self.coverage.generated(traits := traits_of(draft))
            avoided = self._steering.avoids(draft, traits)
        self.tally.update(generated=1, avoided=avoided)
        if avoided:
            return None
        script, text = named(draft)
        with self._spending("validating", time.process_time):
            try:
                return validated(draft, script, text), traits
            except InvalidProgram as error:
                self.ledger.record(script, text, {"verdict": "error", "detail": f"the generator made {error}"})
                return None

    def _round(self, company: Company, numbers: Iterator[int]) -> None:
        ready = deque[tuple[Candidate, Traits]]()

        def prepare() -> None:
            """Mostly while the ranks run the handful before."""
            while (
                len(ready) < _HANDFUL
                and time.monotonic() < self._deadline
                and (number := next(numbers, None)) is not None
            ):
                ready.extend(filter(None, [self._next(number, company)]))

        # Where ranks far outnumber the cores, taking turns with them is quicker than competing.
        meanwhile = prepare if company.ranks < 2 * len(os.sched_getaffinity(0)) else None
        prepare()
        while ready and time.monotonic() < self._deadline:
            handful = [ready.popleft() for _ in range(min(len(ready), _HANDFUL))]
            timeout = self._bench.timeout * (_IMPATIENCE if self.ledger.is_red else 1)
            outcomes = self._bench.run([program.compiled for program, _ in handful], timeout, meanwhile)
            ready.extendleft(reversed(handful[len(outcomes) :]))
            for (program, traits), outcome in zip(handful, outcomes):
                self._settle(program, traits, outcome)
            if outcomes[-1]["verdict"] in FAILING:
                wanted = [
                    (program, traits) for program, traits in ready if not self._steering.avoids(program.draft, traits)
                ]
                self.tally["avoided"] += len(ready) - len(wanted)
                ready.clear()
                ready.extend(wanted)
            self.ledger.flush()
            self._tick(self)
            if self.ledger.verdicts["error"] >= _MOST_ERRORS:
                raise RunError(f"rmacheck itself failed on {_MOST_ERRORS} programs.")
            prepare()
        if ending := self._bench.dismiss():
            self._look_into(ending)
        self._launched.clear()

    def _settle(self, program: Candidate, traits: Traits, outcome: Outcome) -> None:
        self._launched[program_case(program.script.name, {})] = program.draft
        if outcome["verdict"] in JUDGED:
            self.coverage.judged(traits)
        if outcome["verdict"] not in FAILING:
            self.ledger.record(program.script, program.text, outcome)
        elif self._steering.foresaw(traits, symptom_in_a_program(outcome)):
            self.tally["avoided"] += 1
        else:
            self.shrinking = True
            with self._spending("shrinking", time.monotonic):
                self._pursue(program, outcome)
            self.shrinking = False
        if outcome["verdict"] in FAILING or "log" in outcome:
            self._bench.clear()
            self._launched.clear()

    def _record_failure(self, program: Candidate, outcome: Outcome) -> None:
        if program.script.name not in self._failed:
            self._failed.add(program.script.name)
            self.ledger.record(program.script, program.text, outcome)

    def _pursue(self, program: Candidate, outcome: Outcome) -> None:
        ending = self._bench.ending
        pursuit = Pursuit(self._bench, self._steering, outcome, self._deadline + _GRACE, lambda: self._tick(self))
        try:
            fault = pursuit.fault(program)
        except BaseException:
            if outcome["verdict"] == "fail":
                self._record_failure(program, outcome)
            raise
        if fault:
            smallest = self._first_of_its_kind(fault).smallest.script.name
            if smallest != program.script.name:
                self._record_failure(program, outcome | {"shrunk_to": program_case(smallest, {}).id})
        elif outcome["verdict"] == "fail":
            self._record_failure(program, outcome | {"detail": f"{outcome['detail']}; it did not fail again by itself"})
        else:
            self._bench.clear()
            (alone,) = self._bench.run([program.compiled], self._bench.timeout)
            self.ledger.record(program.script, program.text, alone)
            if alone["verdict"] not in FAILING:
                self._look_into(ending)

    def _first_of_its_kind(self, fault: Fault) -> Fault:
        """Faults are one if they fail in one way, and one's trigger is all that the other has, or part of it."""

        def is_kin(known: Fault) -> bool:
            if known.smallest.script.name == fault.smallest.script.name:
                return True
            return symptom_in_a_program(known.outcome) == symptom_in_a_program(fault.outcome) and any(
                trigger.pulled_by(traits_of(other.smallest.draft))
                for one, other in ((known, fault), (fault, known))
                for trigger in one.triggers
            )

        self._steering.learn(fault.triggers, symptom_in_a_program(fault.outcome))
        first = next(filter(is_kin, self.faults), fault)
        if first is fault:
            self.faults.append(fault)
            described = fault.outcome | {"traits": fault.triggers[0].spelt()} if fault.triggers else fault.outcome
            self._record_failure(fault.smallest, described)
        return first

    def _rerun(self, cases: list[Case], like: Case, _: dict[str, str]) -> Ending:
        return Ending(
            self._bench.run_all(
                [candidate(self._launched[case]).compiled for case in cases or [like]], self._bench.timeout
            )
        )

    def _look_into(self, ending: Ending) -> None:
        """For a death that no program brings about by itself."""
        run, batch = self._writer.run, list(self._launched)
        ending.finished = len(batch) - (ending.phase is None)
        death = new_death(batch, ending, run.header["launches"])
        hasty = self.ledger.is_red and ending.kind == "hang" and death["during"] == IN_A_CASE
        run.deaths.append(death)
        needs = self._inquests.hold(death, batch, ending, {}, run_is_red=self.ledger.is_red)
        if hasty and not death.get("recurred"):
            run.deaths.remove(death)  # it never stalled for the whole timeout
            return
        for case in batch:
            if case.id in (death["case"], *death.get("needs", ())):
                self._writer.keep_script(named(self._launched[case])[0])
        self.ledger.is_red |= needs is not None

    def explore(self, most_ranks: int, deadline: float, most_programs: int | None) -> None:
        self._deadline = deadline
        for company, numbers in rounds(most_ranks):
            left = len(numbers) if most_programs is None else most_programs - numbers.start
            if left <= 0 or time.monotonic() >= deadline:
                return
            self._round(company, islice(numbers, left))
            self._bench.heed_signals()
            self._tick(self)
