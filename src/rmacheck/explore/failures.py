"""The failures of an exploration. Each waits until there is time to take it to its cause, and is recorded then."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.program_features import INCIDENTAL, Test, uses_of
from rmacheck.check.outcome import Outcome, Recurrence, not_run
from rmacheck.check.problem import FAILING
from rmacheck.compile.script import compile_script
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.diagnose.experiments import OutOfTime
from rmacheck.exchange.tasks import CaseTask, ProgramTask
from rmacheck.explore.recording import Recorder
from rmacheck.explore.steering import Steering
from rmacheck.findings.claims import Failure
from rmacheck.launch.deaths import DeathTracer, new_death
from rmacheck.launch.endings import Ending
from rmacheck.launch.worker import Worker
from rmacheck.reduce.observations import DEADLY, way_of
from rmacheck.reduce.scripts import named
from rmacheck.results.deaths import IN_A_CASE, Death
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script
from rmacheck.script.writing import script_text

_IMPATIENCE = 0.05  # of the timeout, once the run has failed anyway
_MOST_SECONDS, _SECONDS_TO_DESCRIBE = 20, 5  # for one failure at a time
_LAUNCHES, _RUNS = 5, 30  # for a death that does not come at once
NOT_SHRUNK = "not-shrunk-"  # begins a finding's key
_NOT_AGAIN = "it did not fail again by itself"
_NOT_TRIED = "a launch crashed or hung in it, and it was not tried again"
Launched = dict[Case, Script]  # the programs of one launch, in its order


@dataclass(eq=False)
class Waiting:
    draft: Script  # with one step in a line, as the reducer wants it
    script: Script  # as it ran
    outcome: Outcome
    # Of a death that may have come of something else, until the program has been tried alone.
    ending: Ending | None = None
    launched: Launched = field(default_factory=dict)
    turns: int = 0  # in which the time ran out


def task_of(script: Script) -> ProgramTask:
    return ProgramTask(script, compile_script(script, {}, strict=script.is_straight).program)


class Failures:
    def __init__(self, worker: Worker, diagnosis: Diagnosis, steering: Steering, writer: RunWriter) -> None:
        self._worker, self._diagnosis, self._steering, self._writer = worker, diagnosis, steering, writer
        self._deaths = DeathTracer(writer.expectations, self._rerun)
        self._recorded: set[str] = set()
        self._launched: Launched = {}  # of the death that is being traced
        self.recorder = Recorder(writer)
        self.causes: dict[str, Cause] = {}
        self.waiting: list[Waiting] = []
        self.shrinking = False

    @property
    def timeout(self) -> float:
        """For a first sign of a hang, which is tried again before it counts."""
        has_failed = self.recorder.is_red or any(each.ending is None for each in self.waiting)
        return self._worker.timeout * (_IMPATIENCE if has_failed else 1)

    def add(self, failure: Waiting, sort: list[str]) -> None:
        """Programs with all traits of its `sort` are left out until its cause is known."""
        self.waiting.append(failure)
        self._steering.found[failure.script.name] = Conditions({}, sort)
        self._writer.keep_script(failure.script)  # so that it outlasts a kill

    # Taking a failure to its cause.

    def _likely_cause(self, failure: Waiting) -> Cause | None:
        """Returns a known cause whose finding, as it stands, is true of this failure too."""
        uses = uses_of(failure.draft)
        for cause in self.causes.values():
            claims, conditions = cause.claims(), self._steering.found.get(cause.key)
            has_symptom = claims and failure.outcome["symptom"] in claims.symptoms
            if has_symptom and conditions and conditions.met_in(failure.draft, uses):
                return cause
        return None

    def _cost(self, failure: Waiting) -> tuple[object, ...]:
        """What is likely to be new and quick comes first. A death costs a launch for each step down."""
        verdict = failure.outcome["verdict"]
        seems_known = any(
            conditions.met_in(failure.draft, uses_of(failure.draft))
            for key, conditions in self._steering.found.items()
            if key in self.causes
        )
        return seems_known, failure.turns, failure.draft.runs, verdict == "hang", verdict, len(failure.draft.lines)

    def shrink(self, until: float, latest: float, tick: Callable[[], None]) -> None:
        """Takes up failures `until` this time. The one in hand may go on to the `latest`."""
        while self.waiting and time.monotonic() < until:
            self.shrinking = True
            tick()
            failure = min(self.waiting, key=self._cost)
            if not failure.ending or self._dies_alone(failure):
                self._shrink(failure, min(latest - time.monotonic(), _MOST_SECONDS))
            self.recorder.flush()
        self._diagnosis.close()
        self.shrinking = False

    def _shrink(self, failure: Waiting, seconds: float) -> None:
        self._diagnosis.allow(seconds)
        try:
            cause = self._diagnosis.cause_of(failure.draft, failure.outcome)
            is_shown = cause is not None and self._has_an_example(cause)
        except OutOfTime:
            failure.turns += 1  # what was tried is remembered, so the next turn goes on from there
            return
        if cause and is_shown:
            self._record_cause(failure, cause)
        elif failure.outcome["verdict"] in DEADLY:
            self._record_whole(failure)
        else:
            self._diagnosis.not_alone.add(program_case(failure.script.name, {}).id)
            self._record(failure.script, failure.outcome | {"detail": f"{failure.outcome['detail']}; {_NOT_AGAIN}"})
        self.waiting.remove(failure)

    def _has_an_example(self, cause: Cause) -> bool:
        """Describes a new cause. It gets no example if its least test does not die in a launch of its own."""
        if cause.example is None:
            self._diagnosis.allow(_SECONDS_TO_DESCRIBE)
            self._diagnosis.describe(cause)
            if cause.example is None:
                raise OutOfTime
            if cause.way in DEADLY:
                cause.example, cause.outcome = self._sure_to_die(cause.example) or (None, None)
        return cause.example is not None

    def _record_cause(self, failure: Waiting, cause: Cause) -> None:
        cause.members.append(Failure(failure.draft, failure.outcome["symptom"]))
        self.causes[cause.key] = cause
        conditions = claims.conditions() if (claims := cause.claims()) else None
        if conditions and (conditions.allowed or conditions.uses):  # or nothing would be left to run
            self._steering.found[cause.key] = conditions
            self._steering.found.pop(failure.script.name, None)
        self._record_with(failure, cause)

    def _record_with(self, failure: Waiting, cause: Cause) -> None:
        """The cause's example is a result of its own, so that an expectation can name it."""
        outcome = failure.outcome
        if isinstance(cause.example, Script) and cause.outcome:
            shown = cause.outcome.copy()
            if claims := cause.claims():
                shown["traits"] = claims.traits(uses_of(cause.example) - INCIDENTAL)
            outcome = outcome | {"shrunk_to": self._record(cause.example, shown, cause).id}
        self._record(failure.script, outcome, cause)

    def _record(self, script: Script, outcome: Outcome, cause: Cause | None = None) -> Case:
        if script.name not in self._recorded:
            self._recorded.add(script.name)
            self.recorder.record(script, script_text(script), outcome)
        case = program_case(script.name, {})
        if cause:
            self._diagnosis.keys[case] = cause.key
        return case

    # Crashes and hangs.

    def _alone(self, test: Test, timeout: float) -> Outcome:
        self._diagnosis.close()
        task = CaseTask(test.id, test.axes.threaded) if isinstance(test, Case) else task_of(test)
        (outcome,) = self._worker.run([task], timeout)
        self._worker.close()
        return outcome

    def _now_and_then(self, script: Script) -> tuple[Script, Outcome] | None:
        """Returns the program made to repeat, and its death with the rate, if that comes in any of a few launches."""
        repeating = replace(script, runs=_RUNS)
        outcomes = [self._alone(repeating, self._worker.timeout) for _ in range(_LAUNCHES)]
        if not (deaths := [outcome for outcome in outcomes if outcome["verdict"] in DEADLY]):
            return None
        return repeating, deaths[0] | {"recurrence": Recurrence(launches=_LAUNCHES, died=len(deaths), runs=_RUNS)}

    def _sure_to_die(self, test: Test) -> tuple[Test, Outcome] | None:
        """For a finding's example, which gets the whole timeout. Only a program can be made to repeat."""
        repeats = isinstance(test, Script) and test.runs > 1
        if not repeats and (outcome := self._alone(test, self._worker.timeout))["verdict"] in DEADLY:
            return test, outcome
        return self._now_and_then(test) if isinstance(test, Script) else None

    def _dies_alone(self, failure: Waiting) -> bool:
        """If it does not, it stops waiting, unless it dies when it is repeated."""
        assert failure.ending
        alone = self._alone(failure.script, self.timeout)
        ending, failure.ending = failure.ending, None
        if alone["verdict"] in FAILING:
            failure.outcome = alone
            return True
        self.waiting.remove(failure)
        self._record(failure.script, alone)
        # After another failure in its launch, a corrupt heap is the likelier cause.
        if not ending.suspects and (repeated := self._now_and_then(failure.draft)):
            draft, outcome = repeated
            self.waiting.append(Waiting(draft, named(draft)[0], outcome))
        else:
            self._steering.found.pop(failure.script.name, None)
            self.trace(ending, failure.launched)
        return False

    def _rerun(self, cases: list[Case], like: Case, _: dict[str, str]) -> Ending:
        tasks = [task_of(self._launched[case]) for case in cases or [like]]
        return Ending(self._worker.run_afresh(tasks, self._worker.timeout))

    def _uncharged(self, ending: Ending, launched: Launched) -> Death:
        run = self._writer.run
        ending.finished = len(launched) - (ending.phase is None)
        run.deaths.append(death := new_death(list(launched), ending, run.header["launches"]))
        return death

    def trace(self, ending: Ending, launched: Launched) -> None:
        """Looks for the programs that a death needs, which none brings about by itself."""
        death, self._launched = self._uncharged(ending, launched), launched
        is_red = self.timeout < self._worker.timeout
        needs = self._deaths.trace(death, list(launched), ending, {}, run_is_red=is_red)
        if ending.hasty and death["during"] == IN_A_CASE and not death.get("recurred"):
            self._writer.run.deaths.remove(death)  # it never stalled for the whole timeout
            return
        for case, script in launched.items():
            if case.id in (death["case"], *death.get("needs", ())):
                self._writer.keep_script(script)
        self.recorder.is_red |= needs is not None

    # What the time did not allow for.

    def _record_whole(self, failure: Waiting) -> None:
        """A hang has had only part of the timeout so far."""
        outcome = failure.outcome
        if outcome["verdict"] == "hang" and "recurrence" not in outcome:
            outcome = self._alone(failure.script, self._worker.timeout)
        self._record_unshrunk(failure.script, outcome)

    def _record_unshrunk(self, script: Script, outcome: Outcome) -> None:
        """Those that fail in one way share a finding, unless it is to tell a rate."""
        case = self._record(script, outcome)
        if (way := way_of(outcome)) and "recurrence" not in outcome:
            self._diagnosis.keys[case] = f"{NOT_SHRUNK}{way}"

    def try_the_deaths_left(self) -> None:
        """Makes sure of one crash and one hang that no finding accounts for, so that neither goes unreported."""
        for verdict in DEADLY:
            alike = [each for each in self.waiting if each.outcome["verdict"] == verdict and each.draft.runs == 1]
            failure = min((each for each in alike if not self._likely_cause(each)), key=self._cost, default=None)
            if failure and (not failure.ending or self._dies_alone(failure)):
                self._record_whole(failure)
                self.waiting.remove(failure)

    def record_the_rest(self) -> None:
        """Makes no launch. A death that was not seen again is charged to no program."""
        for failure in self.waiting:
            outcome, cause = failure.outcome, self._likely_cause(failure)
            if failure.ending or (outcome["verdict"] == "hang" and "recurrence" not in outcome):
                self._record(failure.script, not_run(_NOT_TRIED, "rmacheck"))
                if failure.ending and not (failure.ending.hasty or cause):
                    self._uncharged(failure.ending, failure.launched)
            elif cause and "recurrence" not in outcome:
                self._record_with(failure, cause)
            else:
                self._record_unshrunk(failure.script, outcome)
        self.waiting.clear()
