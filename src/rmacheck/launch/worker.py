"""Runs tasks on ranks that stay, since reducing a failure tries hundreds. It starts new ranks after a death."""

from collections.abc import Callable, Sequence

from rmacheck.cases.case import parse_id, program_case
from rmacheck.cases.scripts import registered
from rmacheck.cases.timeouts import allowance, script_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import CaseTask, ProgramTask, Task, Tasks
from rmacheck.launch import tuning
from rmacheck.launch.endings import Ending
from rmacheck.launch.job import MOST_STARTS, Launcher
from rmacheck.launch.stopping import Stop
from rmacheck.launch.watching import Launch
from rmacheck.results.run import Run


class Interrupted(Exception):
    pass


class Worker:
    def __init__(
        self,
        launcher: Launcher,
        run: Run,
        timeout: float,
        stop: Stop,
        settings: dict[str, str] | None = None,
        patience: float | None = None,
    ) -> None:
        """With `patience`, the settings are on trial: a launch gets one try, and that long to start."""
        self._settings, self._patience = settings or {}, patience
        self._launcher, self._run, self.timeout, self._stop = launcher, run, timeout, stop
        self._launch: Launch | None = None
        self._threaded = False
        self.ending = Ending()  # of the latest launch

    def _launch_for(self, task: Task) -> Launch:
        if self._launch and (task.ranks > self._launch.ranks or task.threaded != self._threaded):
            self.close()
        if not self._launch:
            launcher, self._threaded = self._launcher.with_at_least(task.ranks), task.threaded
            settings = tuning.thread_level(threaded=task.threaded) | self._settings
            self._launch = Launch(launcher, self._run.header, self.timeout, self._stop, settings, self._patience)
            self.ending = self._launch.ending
        return self._launch

    def raise_if_interrupted(self) -> None:
        if self._stop.signal:
            raise Interrupted

    def close(self) -> None:
        """Ends the launch at once."""
        if self._launch:
            self._launch.close()
            self._launch = None

    def finalize(self) -> Ending | None:
        """Ends the launch through MPI_Finalize. Returns its ending if it died there."""
        if not self._launch:
            return None
        self._launch.finalize()
        self.close()
        return self.ending if self.ending.kind in ("crash", "hang") else None

    def _outcome_of_the_death(self, task: Task) -> Outcome:
        ending = self.ending
        if ending.kind == "error":
            return {"verdict": "error", "detail": ending.detail}
        if isinstance(task, CaseTask):
            return ending.outcome(parse_id(task.case_id), self._run)
        with registered(task.script):
            return ending.outcome(program_case(task.script.name, {}), self._run)

    def _run_once(self, batch: Tasks, timeout: float, meanwhile: Callable[[], None] | None) -> list[Outcome]:
        launch, outcomes = self._launch_for(batch.tasks[0]), list[Outcome]()
        launch.hand_over(batch)
        if meanwhile:
            meanwhile()

        def is_over() -> bool:
            failed = bool(outcomes) and outcomes[-1]["verdict"] in FAILING
            return len(outcomes) == len(batch.tasks) or (failed and not batch.keep_going)

        def allowed(_: float) -> float:
            if isinstance(task := batch.tasks[len(outcomes)], ProgramTask):
                return script_allowance(timeout, task.script, launch.ranks)
            return allowance(timeout, parse_id(task.case_id), launch.ranks)

        launch.watch(outcomes.append, allowed, is_over=is_over)
        return outcomes

    def run(
        self,
        tasks: Sequence[Task],
        timeout: float,
        meanwhile: Callable[[], None] | None = None,
        *,
        keep_going: bool = False,
    ) -> list[Outcome]:
        """Returns the outcomes up to the first failure or death. The tasks must have one size and thread level."""
        for _ in range(1 if self._patience else MOST_STARTS):
            outcomes = self._run_once(Tasks(tasks, keep_going), timeout, meanwhile)
            if self.ending.kind != "done":
                self.close()
            self.raise_if_interrupted()
            if self.ending.kind == "done":
                return outcomes
            if self.ending.kind != "no start":
                return [*outcomes, self._outcome_of_the_death(tasks[len(outcomes)])]
        raise RunError(f"the ranks ended before their first program: {self.ending.complaint}\n{self.ending.log}")

    def run_afresh(self, tasks: Sequence[Task], timeout: float) -> str:
        """Returns how a new launch of just these tasks ends."""
        self.close()
        self._launch_for(tasks[0])
        while tasks and self._launch:
            tasks = tasks[len(self.run(tasks, timeout)) :]
        self.finalize()
        return self.ending.kind
