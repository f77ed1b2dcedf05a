"""Follows one failure: sees whether it recurs, shrinks it, and confirms the result in a launch of its own."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.compile.script import InvalidProgram
from rmacheck.explore.candidates import Candidate, candidate
from rmacheck.explore.shrinker import Shrinker
from rmacheck.explore.steadying import steadied, with_one_late_rank
from rmacheck.explore.steering import Steering, Trigger
from rmacheck.explore.traits import Traits, traits_of
from rmacheck.launch.bench import Bench
from rmacheck.results.program_findings import WRONG, symptom_in_a_program
from rmacheck.script.syntax import Script

_HASTE = 0.05  # of the timeout, for the hangs of smaller programs; the last one gets all of it
_MOST_TRIES, _TRIES_AT_ONCE, _SECONDS_TO_RECUR = 200, 10, 2.0
_DEADLY = ("crash", "hang")
_STEADY = 4  # failures in a row
_SECONDS_TO_SHRINK = 40
# A finding cites the first of these rules whose trait its program has.
_RULES = {"made_by=": "ACC-DERIVED", "op=logical": "ACC-PREDEFINED-OP", "op=bitwise": "ACC-PREDEFINED-OP"}
_RULES |= dict.fromkeys(("op=extremum", "op=location", "op=PROD"), "ACC-PREDEFINED-OP")
_RULES |= {">": "SYNC-SEQUENCE", "flush": "SYNC-FLUSH", "sync=pscw": "SYNC-PSCW", "sync=lock": "SYNC-UNLOCK"}
_RULES |= {"sync=fence": "SYNC-FENCE"}


class Fault(NamedTuple):
    smallest: Candidate
    outcome: Outcome
    triggers: tuple[Trigger, ...]  # the most general first; none if it was not shrunk to its end


def _rules(traits: Traits) -> tuple[str, ...]:
    return tuple(rule for mark, rule in _RULES.items() if any(mark in name for name in traits))[:1]


class Pursuit:
    def __init__(
        self, bench: Bench, steering: Steering, seen: Outcome, deadline: float, tick: Callable[[], None]
    ) -> None:
        self._bench, self._steering, self._tick = bench, steering, tick
        self._way, self._tries = symptom_in_a_program(seen), 1
        self._deadline = min(deadline, time.monotonic() + _SECONDS_TO_SHRINK)
        self._accepted: list[Script] = []

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _failure(self, program: Candidate, tries: int, timeout: float) -> tuple[Outcome | None, int]:
        """The first failure, if it is of the kind pursued, and the tries that it took."""
        outcomes = self._bench.run([program.compiled] * tries, timeout)
        self._tick()
        alike = outcomes[-1]["verdict"] in FAILING and symptom_in_a_program(outcomes[-1]) == self._way
        return outcomes[-1] if alike else None, len(outcomes)

    def _recurs(self, program: Candidate) -> bool:
        """Also settles how often a smaller program has to be tried."""
        self._bench.clear()
        needed, tried, began = list[int](), 0, None
        while len(needed) < (1 if self._way in _DEADLY else _STEADY) and tried < _MOST_TRIES:
            failure, tries = self._failure(program, _TRIES_AT_ONCE, self._bench.timeout * _HASTE)
            needed, tried, began = needed + [tries] * bool(failure), tried + tries, began or time.monotonic()
            if time.monotonic() - began > _SECONDS_TO_RECUR:
                break
        self._tries = 1 if tried == len(needed) else min(3 * tried // max(len(needed), 1), _MOST_TRIES // 2)
        return bool(needed)

    def _fails(self, draft: Script) -> bool:
        try:
            program = candidate(draft)
        except InvalidProgram:
            return False
        if self._steering.expects(draft, traits_of(draft)):
            return False  # it would slide into a known fault
        # A program that fails every time must not give way to one that seldom does.
        times = 1 if self._way in _DEADLY else _STEADY if self._tries == 1 else 2
        fails = all(self._failure(program, self._tries, self._bench.timeout * _HASTE)[0] for _ in range(times))
        self._accepted += [draft] * fails
        return fails

    def _always_fails(self, draft: Script) -> bool:
        try:
            program = candidate(draft)
        except InvalidProgram:
            return False
        return self._has_time() and all(self._failure(program, 1, self._bench.timeout * _HASTE)[0] for _ in range(2))

    def _steadied(self, draft: Script) -> Script:
        steady = steadied(draft, self._always_fails)
        self._tries = 1 if steady else self._tries
        return steady or draft

    def _alone(self, program: Candidate) -> Outcome | None:
        self._bench.clear()
        failure, _ = self._failure(program, _MOST_TRIES if self._way == WRONG else _TRIES_AT_ONCE, self._bench.timeout)
        self._bench.clear()
        return failure

    def fault(self, program: Candidate) -> Fault | None:
        """None if the program does not fail again by itself."""
        if self._way != "hang" and not self._recurs(program):  # a hang shows that in its last and longest try
            return None
        steady = self._steadied if self._way == WRONG else None
        start = program.draft
        # A failure that comes every time takes one try for each smaller program, and not dozens.
        if steady and self._tries > 1 and (certain := with_one_late_rank(start, self._always_fails)):
            start, self._tries = certain, 1
        shrunk = Shrinker(start, self._fails, self._has_time).shrink(steady)
        triggers = (shrunk.trigger, shrunk.also) if self._has_time() else ()
        rules = _rules(shrunk.trigger.traits) if triggers else ()
        self._bench.clear()  # a launch of just its own ranks has other timing
        smallest = candidate(replace(steady(shrunk.script) if steady else shrunk.script, rules=rules), as_stored=True)
        if outcome := self._alone(smallest):
            return Fault(smallest, outcome, triggers)
        # It failed only in a larger launch, after other programs, or for want of time. An earlier one may do.
        for draft in (*self._accepted[len(self._accepted) // 2 :][:1], program.draft):
            if outcome := self._alone(earlier := candidate(draft, as_stored=True)):
                return Fault(earlier, outcome, ())
        return None
