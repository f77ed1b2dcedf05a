"""Runs programs on whatever launch suits them, and starts another when one has died."""

from collections.abc import Callable, Sequence

from rmacheck.cases.case import parse_id, program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import CaseTask, ProgramTask, Task
from rmacheck.launch import tuning
from rmacheck.launch.crew import Crew
from rmacheck.launch.endings import Ending
from rmacheck.launch.job import MOST_STARTS, Launcher
from rmacheck.launch.stopping import Stop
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
        self._crew: Crew | None = None
        self._ranks, self._threaded = 0, False
        self.ending = Ending()  # of the latest launch

    def _crew_for(self, task: Task) -> Crew:
        if self._crew and (task.ranks > self._ranks or task.threaded != self._threaded):
            self.close()
        if not self._crew:
            launcher = self._launcher.with_at_least(task.ranks)
            self._ranks, self._threaded = launcher.ranks, task.threaded
            settings = tuning.thread_level(threaded=task.threaded) | self._settings
            self._crew = Crew(launcher, self.timeout, self._stop, settings, self._patience)
            self.ending = self._crew.ending
            self._run.header["launches"] += 1
        return self._crew

    def raise_if_interrupted(self) -> None:
        if self._stop.signal:
            raise Interrupted

    def close(self) -> None:
        """Ends the launch at once."""
        if self._crew:
            self._crew.close()
            seconds = self._run.header["seconds"]
            self._crew, seconds["starting"] = None, seconds.get("starting", 0) + self.ending.start_seconds

    def finalize(self) -> Ending | None:
        """Ends the launch through MPI_Finalize. Gives its ending if it died there."""
        ending = self._crew and self._crew.dismiss()
        self.close()
        return ending if ending and ending.kind in ("crash", "hang") else None

    def _charge(self, program: Task) -> Outcome:
        ending = self.ending
        if ending.kind == "error":
            return {"verdict": "error", "detail": ending.detail}
        if isinstance(program, CaseTask):
            return ending.outcome(parse_id(program.case_id), self._run)
        with registered(program.script):
            return ending.outcome(program_case(program.script.name, {}), self._run)

    def run(
        self,
        programs: Sequence[Task],
        timeout: float,
        meanwhile: Callable[[], None] | None = None,
        *,
        keep_going: bool = False,
    ) -> list[Outcome]:
        """The outcomes up to the first failure or death. The programs have one size and thread level."""
        for _ in range(1 if self._patience else MOST_STARTS):
            outcomes = self._crew_for(programs[0]).run(programs, timeout, meanwhile, keep_going=keep_going)
            if self.ending.kind != "done":
                self.close()
            self.raise_if_interrupted()
            if self.ending.kind != "no start":
                return outcomes if self.ending.kind == "done" else [*outcomes, self._charge(programs[len(outcomes)])]
        raise RunError(
            f"three launches in a row ended before their first program: {self.ending.complaint}\n{self.ending.log}"
        )

    def run_afresh(self, programs: list[ProgramTask], timeout: float) -> str:
        """How a new launch of just these programs ends."""
        self.close()
        self._crew_for(programs[0])
        while programs and self._crew:
            programs = programs[len(self.run(programs, timeout)) :]
        self.finalize()
        return self.ending.kind
