"""How a launch ended, and what its log tells of the cause."""

import re
import textwrap
from dataclasses import dataclass, field

from rmacheck.cases.case import Case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems, shortage
from rmacheck.exchange.journal import LEFT_A_CASE, OWN_ERROR
from rmacheck.launch.job import Job
from rmacheck.launch.stacks import Stacks, stack_of_a_crash, stacks_of_a_hang
from rmacheck.results.run import Run

# In the words of Python's faulthandler, or of a launcher.
_FATAL_SIGNAL = re.compile(r"Segmentation fault|Bus error|Illegal instruction|Floating.point exception|\bAborted\b")
_FROM_OUTSIDE = re.compile(r"\b(Killed|Terminated|CANCELLED)\b")
_DYING = "Fatal Python error: "
_REFUSAL = re.compile(r"rmacheck: rank \d+ got (.*)")


def fatal_signal(log: str) -> str | None:
    """A signal that a process brings upon itself."""
    found = _FATAL_SIGNAL.search(log)
    return found[0] if found else None


@dataclass
class Ending:
    kind: str = "done"  # or crash, hang, error, skipped, no start, stopped
    finished: int = 0  # cases that got their outcome
    phase: str | None = None  # an MPI call between cases, if that is where it ended
    detail: str = ""
    log: str = ""
    suspects: list[Case] = field(default_factory=list)  # those that failed before the end
    settings: dict[str, str] = field(default_factory=dict)  # that this launch had and others may not
    hasty: bool = False  # a hang that was given only part of the timeout
    fatal_signal: str | None = None
    finalized: bool = False  # a launch that has given up a window may not call MPI_Finalize
    from_outside: bool = False  # the machine or the launcher may have ended it
    refusals: list[str] = field(default_factory=list)
    stacks: Stacks = field(default_factory=Stacks)

    def read_log(self, job: Job, *, started: bool, done: bool) -> None:
        """After a crash or hang, which may turn out to be something else. `done`: rank 0 had come to its end."""
        if self.kind == "hang" and _DYING in job.log():
            self.kind, self.detail = "crash", "a rank died"  # it got stuck in a signal handler on its way out
        if self.kind == "crash" and not fatal_signal(job.log()):
            job.await_last_words()
        if started:
            self.stacks = stack_of_a_crash(job) if self.kind == "crash" else stacks_of_a_hang(job)
        log, self.log = job.log(), job.log_excerpt()
        self.fatal_signal, self.refusals = fatal_signal(log), _REFUSAL.findall(log)
        self.from_outside = done or (job.status(0) or 0) < 0 or bool(_FROM_OUTSIDE.search(log))
        self.hasty = self.hasty and self.kind == "hang"
        if not started:
            self.kind = "no start"
        elif OWN_ERROR in log:
            self.kind, self.detail = "error", log.partition(OWN_ERROR)[2].strip()[:3000]
        elif LEFT_A_CASE in log:
            self.kind, self.detail = "skipped", log.partition(LEFT_A_CASE)[2].partition("\n")[0].strip()

    @property
    def complaint(self) -> str:
        """The start of the log in one line, without the rules that Open MPI draws around its messages."""
        return textwrap.shorten(re.sub(r"-{10,}", "", self.log), 200) or "nothing."

    @property
    def self_inflicted(self) -> bool:
        """Whether the machine cannot have done it."""
        return self.kind == "crash" and bool(self.fatal_signal or not self.from_outside)

    def outcome(self, case: Case, run: Run) -> Outcome:
        """Of the case that this crash or hang is charged to."""
        # A rank that is refused for lack of resources leaves the others waiting.
        lacking = [outcome for outcome in map(shortage, self.refusals) if outcome]
        if lacking:
            outcome = lacking[0]
        else:
            outcome = {**judge_problems(case, [Problem(self.kind, self.detail)], run.edition), **self.stacks}
        hosts: list[str] = sorted(set(run.environment["hosts"]))
        return {**outcome, "log": self.log, "hosts": hosts}
