"""The failures of an exploration. Each waits until there is time to take it to its cause, and is recorded then."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.program_features import INCIDENTAL, uses_of
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.diagnosis import Diagnosis
from rmacheck.diagnose.experiments import OutOfTime
from rmacheck.explore.deaths import Deaths, Launched
from rmacheck.explore.recording import Recorder
from rmacheck.explore.steering import Steering
from rmacheck.findings.claims import Failure
from rmacheck.launch.endings import Ending
from rmacheck.launch.worker import Worker
from rmacheck.reduce.observations import DEADLY, way_of
from rmacheck.reduce.scripts import named
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script
from rmacheck.script.writing import script_text

_IMPATIENCE = 0.05  # of the timeout, once the run has failed anyway
_MOST_SECONDS, _SECONDS_TO_DESCRIBE = 20, 5  # for one failure at a time
NOT_SHRUNK = "not-shrunk-"  # begins a finding's key
_NOT_AGAIN = "it did not fail again by itself"
_NOT_TRIED = "a launch crashed or hung in it, and it was not tried again"


@dataclass(eq=False)
class Waiting:
    draft: Script  # with one step in a line, as the reducer wants it
    script: Script  # as it ran
    outcome: Outcome
    # Of a death that may have come of something else, until the program has been tried alone.
    ending: Ending | None = None
    launched: Launched = field(default_factory=dict)
    turns: int = 0  # in which the time ran out


class Failures:
    def __init__(self, worker: Worker, diagnosis: Diagnosis, steering: Steering, writer: RunWriter) -> None:
        self._worker, self._diagnosis, self._steering, self._writer = worker, diagnosis, steering, writer
        self._deaths = Deaths(worker, writer, diagnosis.close)
        self._recorded: set[str] = set()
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
                cause.example, cause.outcome = self._deaths.sure_to_die(cause.example) or (None, None)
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

    def _dies_alone(self, failure: Waiting) -> bool:
        """If it does not, it stops waiting, unless it dies when it is repeated."""
        assert failure.ending
        alone = self._deaths.alone(failure.script, self.timeout)
        ending, failure.ending = failure.ending, None
        if alone["verdict"] in FAILING:
            failure.outcome = alone
            return True
        self.waiting.remove(failure)
        self._record(failure.script, alone)
        # After another failure in its launch, a corrupt heap is the likelier cause.
        if not ending.suspects and (repeated := self._deaths.now_and_then(failure.draft)):
            draft, outcome = repeated
            self.waiting.append(Waiting(draft, named(draft)[0], outcome))
        else:
            self._steering.found.pop(failure.script.name, None)
            self.trace(ending, failure.launched)
        return False

    def trace(self, ending: Ending, launched: Launched) -> None:
        """For a death that no program brings about by itself."""
        self.recorder.is_red |= self._deaths.trace(ending, launched, run_is_red=self.timeout < self._worker.timeout)

    # What the time did not allow for.

    def _record_whole(self, failure: Waiting) -> None:
        """A hang has had only part of the timeout so far."""
        outcome = failure.outcome
        if outcome["verdict"] == "hang" and "recurrence" not in outcome:
            outcome = self._deaths.alone(failure.script)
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
                    self._deaths.note_uncharged(failure.ending, failure.launched)
            elif cause and "recurrence" not in outcome:
                self._record_with(failure, cause)
            else:
                self._record_unshrunk(failure.script, outcome)
        self.waiting.clear()
