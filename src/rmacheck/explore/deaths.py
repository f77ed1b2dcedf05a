"""Tries an exploration's crashes and hangs again, in launches of their own."""

from collections.abc import Callable
from dataclasses import replace

from rmacheck.cases.case import Case
from rmacheck.cases.program_features import Test
from rmacheck.check.outcome import Outcome, Recurrence
from rmacheck.diagnose.experiments import task_of
from rmacheck.launch.deaths import DeathTracer, new_death
from rmacheck.launch.endings import Ending
from rmacheck.launch.worker import Worker
from rmacheck.reduce.observations import DEADLY
from rmacheck.results.deaths import IN_A_CASE, Death
from rmacheck.results.store import RunWriter
from rmacheck.script.syntax import Script

_LAUNCHES, _RUNS = 5, 30  # for a death that does not come at once
Launched = dict[Case, Script]  # the programs of one launch, in its order


class Deaths:
    def __init__(self, worker: Worker, writer: RunWriter, end_other_launches: Callable[[], None]) -> None:
        self._worker, self._writer, self._end_other_launches = worker, writer, end_other_launches
        self._tracer = DeathTracer(writer.expectations, self._rerun)
        self._launched: Launched = {}  # of the death that is being traced

    def alone(self, test: Test, timeout: float | None = None) -> Outcome:
        """By default it gets the whole timeout."""
        self._end_other_launches()
        (outcome,) = self._worker.run([task_of(test)], timeout or self._worker.timeout)
        self._worker.close()
        return outcome

    def now_and_then(self, script: Script) -> tuple[Script, Outcome] | None:
        """Returns the program made to repeat, and its death with the rate, if that comes in any of a few launches."""
        repeating = replace(script, runs=_RUNS)
        outcomes = [self.alone(repeating) for _ in range(_LAUNCHES)]
        if not (deaths := [outcome for outcome in outcomes if outcome["verdict"] in DEADLY]):
            return None
        return repeating, deaths[0] | {"recurrence": Recurrence(launches=_LAUNCHES, died=len(deaths), runs=_RUNS)}

    def sure_to_die(self, test: Test) -> tuple[Test, Outcome] | None:
        """For a finding's example. Only a program can be made to repeat."""
        repeats = isinstance(test, Script) and test.runs > 1
        if not repeats and (outcome := self.alone(test))["verdict"] in DEADLY:
            return test, outcome
        return self.now_and_then(test) if isinstance(test, Script) else None

    def _rerun(self, cases: list[Case], like: Case, _: dict[str, str]) -> Ending:
        tasks = [task_of(self._launched[case]) for case in cases or [like]]
        return Ending(self._worker.run_afresh(tasks, self._worker.timeout), finished=len(tasks))

    def note_uncharged(self, ending: Ending, launched: Launched) -> Death:
        run = self._writer.run
        ending.finished = len(launched) - (ending.phase is None)
        run.deaths.append(death := new_death(list(launched), ending, run.header["launches"]))
        return death

    def trace(self, ending: Ending, launched: Launched, *, run_is_red: bool) -> bool:
        """Looks for the programs that a death needs, and returns whether it found them."""
        death, self._launched = self.note_uncharged(ending, launched), launched
        needs = self._tracer.trace(death, list(launched), ending, {}, run_is_red=run_is_red)
        if ending.hasty and death["during"] == IN_A_CASE and not death.get("recurred"):
            self._writer.run.deaths.remove(death)  # it never stalled for the whole timeout
            return False
        for case, script in launched.items():
            if case.id in (death["case"], *death.get("needs", ())):
                self._writer.keep_script(script)
        return needs is not None
