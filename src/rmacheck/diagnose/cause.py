"""One fault, with all that experiments have shown of it."""

from dataclasses import dataclass, field
from typing import Any

from rmacheck.cases.program_features import Test
from rmacheck.check.outcome import Outcome
from rmacheck.findings.claims import Claims, Evidence, Failure, claims_of
from rmacheck.findings.keys import key_of
from rmacheck.reduce.edits import changed
from rmacheck.reduce.observations import identity, way_of
from rmacheck.reduce.order import sort_key
from rmacheck.reduce.reducer import Reducer


@dataclass
class Cause:
    key: str
    reducer: Reducer
    ends: dict[object, Test] = field(default_factory=dict)  # the least tests that have this key
    members: list[Failure] = field(default_factory=list)  # the run's own failures
    # What the probes showed. A value is cleared if the fault did not show with it.
    cleared: dict[str, list[Any]] | None = None
    failing_counts: list[int] = field(default_factory=list)
    # The one test that the finding shows.
    example: Test | None = None
    outcome: Outcome | None = None
    ranks: int = 0
    beside: list[str] = field(default_factory=list)  # the uses that copies of a case add when they run side by side
    needs_steps: bool = True  # or else the windows of those copies are enough

    @property
    def least(self) -> Test:
        return min(self.ends.values(), key=sort_key)

    @property
    def way(self) -> str | None:
        return self.reducer.seen.way(self.least)

    def takes_in(self, test: Test) -> bool:
        """Whether a test fails of this fault. If so, it is evidence from now on."""
        seen = self.reducer.seen
        self.reducer.try_directly(test, self.least)
        least = self.reducer.least(test, seen.outcome(test)) if seen.way(test) else None
        if least and key_of(least, seen.way(least)) == self.key:
            self.ends.setdefault(identity(least), least)
            return True
        return False

    def failures(self) -> list[Failure]:
        seen = self.reducer.seen
        outcomes = [(test, seen.outcome(test)) for end in self.ends.values() for test in self.reducer.failures_of(end)]
        failures = {identity(test): Failure(test, outcome["symptom"]) for test, outcome in outcomes if way_of(outcome)}
        failures |= {identity(member.test): member for member in self.members}
        return list(failures.values())

    def evidence(self) -> Evidence:
        return Evidence(self.least, self.failures())

    def _can_run_on(self, window: str) -> bool:
        moved = changed(self.least, "window", window)
        outcome = self.reducer.seen.seen(moved) if moved else None
        return moved is not None and not (outcome and outcome["verdict"] == "unsupported")

    def claims(self) -> Claims | None:
        """Returns None if it was not probed."""
        if self.cleared is None:
            return None
        claims = claims_of(evidence := self.evidence(), self.cleared, probed=True)
        # A kind of window that cannot be made, or cannot take the test, was not cleared, but has no fault either.
        unfit = {kind for kind in claims.windows if not self._can_run_on(kind)}
        untried = (self.reducer.seen.refused_windows | unfit).difference(evidence.values("window"))
        claims.windows = [kind for kind in claims.windows if kind not in untried]
        if not self.needs_steps:
            return Claims(claims.symptoms, of_a_call=False, uses=self.beside)
        claims.uses += self.beside
        return claims
