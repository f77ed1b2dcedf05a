"""Looks for a change to the application that avoids a fault, by running its own uses once they are changed."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import is_threaded
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.errors import RunError
from rmacheck.exchange.tasks import CaseTask, ProgramTask, Task
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Interrupted, Worker
from rmacheck.record.planning import Plan, Planner, Subject, Test
from rmacheck.record.recording import CallUse, Example, SequenceUse, Sizes, WindowUse
from rmacheck.record.words import MADE_BY, completion_in_words
from rmacheck.results.applications import Experiments, WayRound, goes_wrong
from rmacheck.results.run import Run
from rmacheck.results.store import RunWriter
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import DATATYPES

_TIMEOUTS = 6  # the time for all experiments, in timeouts of the run
_FOR_A_HANG = 0.3  # of the timeout, since the use is known to go wrong
_MOST_WAYS = 2
_ALIGNMENT = 64
_OTHER_CALLS = {
    "fetch_and_op": "get_accumulate",
    "accumulate": "get_accumulate",
    "raccumulate": "accumulate",
    "rget_accumulate": "get_accumulate",
    "rput": "put",
    "rget": "get",
}
_ROUNDING = f"Round each rank's size up to a multiple of {_ALIGNMENT} bytes."


class _Change(NamedTuple):
    says: str
    window: WindowUse
    is_of_window: bool = False  # so all uses of the window are changed


class _OutOfTime(Exception):
    pass


def _rounded(window: WindowUse) -> _Change:
    sizes = (Sizes(tuple(part + -part % _ALIGNMENT for part in each.parts), each.units) for each in window.sizes)
    return _Change(_ROUNDING, replace(window, sizes=tuple(dict.fromkeys(sizes))), True)


def _window_changes(window: WindowUse) -> Iterator[_Change]:
    if other := {"allocate": "create", "create": "allocate"}.get(window.kind):
        says = f"Make the window with {MADE_BY[other]} instead of {MADE_BY[window.kind]}."
        yield _Change(says, replace(window, kind=other), True)
    if window.info:
        yield _Change("Give the window no info keys.", replace(window, info=()), True)


def _other_datatype(use: CallUse) -> str | None:
    """A named type with the same values, in the language of the call. Fortran's types are the optional ones."""
    own = DATATYPES[use.datatype]
    in_fortran = own.optional or bool(re.search(r"(?i)\.f\w*:[0-9]", use.site.at))
    named = (
        other for other in DATATYPES.values() if other is not own and not other.make and other.optional == in_fortran
    )
    return next(
        (other.name for other in named if usual_representation(other.name) == usual_representation(own.name)), None
    )


def _call_changes(use: CallUse) -> Iterator[tuple[str, CallUse]]:
    if use.epoch.assertions:
        yield "Open its epoch with no MPI_MODE_ assertion.", replace(use, epoch=use.epoch.unasserted())
    for way in ("flush", use.epoch.closing) if use.epoch.is_passive else ():
        if set(use.completions) - {way, use.epoch.closing}:
            yield f"Complete it with {completion_in_words(way)} only.", replace(use, completions=(way,))
    if (plain := tuple(Example(example.elements) for example in use.examples)) != use.examples:
        says = "Pass contiguous buffers of the predefined type, with equal counts, and no derived datatype."
        yield says, replace(use, examples=plain)
    if call := _OTHER_CALLS.get(use.call):
        ways = tuple(way for way in use.completions if not way.startswith(("wait", "test")))
        yield f"Use MPI_{call.capitalize()} instead.", replace(use, call=call, completions=ways)
    if name := _other_datatype(use):
        yield f"Use MPI_{name}, which holds the same values.", replace(use, datatype=name)


def _sequence_changes(use: SequenceUse) -> Iterator[tuple[str, SequenceUse]]:
    if use.first.assertions or use.then.assertions:
        plain = replace(use, first=use.first.unasserted(), then=use.then.unasserted())
        yield "Open both epochs with no MPI_MODE_ assertion.", plain
    if not use.barrier:
        yield "Call MPI_Barrier between the two epochs.", replace(use, barrier=True)


def _changes(subject: Subject) -> Iterator[_Change]:
    """The smallest changes come first."""
    window, use = subject.window, subject.use
    if isinstance(use, CallUse):
        for says, call in _call_changes(use):
            yield _Change(says, replace(window, calls=tuple(call if own is use else own for own in window.calls)))
    elif isinstance(use, SequenceUse):
        for says, new in _sequence_changes(use):
            sequences = tuple(new if own is use else own for own in window.sequences)
            yield _Change(says, replace(window, sequences=sequences))
    yield from _window_changes(window)
    if use is window and _rounded(window).window != window:
        yield _rounded(window)


def _shows_overlap(test: Test, outcome: Outcome) -> bool:
    """Whether a call on one rank's part changed another's, or fetched what another had stored."""
    others = test.probe and usual_representation(test.probe.use.datatype).show(test.probe.other)
    for example in outcome.get("examples", []):
        found = re.match(r"rank (\d+), (part|result)", example["where"])
        if found and (int(found[1]) != test.target if found[2] == "part" else example["observed"] == others):
            return True
    return False


def _task(test: Test) -> Task:
    if test.script and test.program:
        return ProgramTask(test.script, test.program)
    return CaseTask(test.case.id, is_threaded(test.case))


class _Search:
    def __init__(self, worker: Worker, run: Run, plan: Plan, deadline: float, stop: Stop) -> None:
        self._worker, self._plan, self._deadline, self._stop = worker, plan, deadline, stop
        self._planner = Planner(f"{plan.stem}-changed", multiple=plan.recording.multiple)
        self._outcomes: dict[Case, Outcome] = dict(run.results)
        self._changed: dict[WindowUse, list[Subject]] = {}

    def _outcome(self, test: Test) -> Outcome:
        if test.case not in self._outcomes:
            if time.monotonic() > self._deadline or self._stop.reason:
                raise _OutOfTime
            (self._outcomes[test.case],) = self._worker.run([_task(test)], self._worker.timeout * _FOR_A_HANG)
            if self._outcomes[test.case]["verdict"] in FAILING:  # which may have harmed the ranks
                self._worker.close()
        return self._outcomes[test.case]

    def _failing(self, subject: Subject) -> list[Test]:
        return [test for test in subject.tests if goes_wrong(self._outcomes.get(test.case))]

    def _is_cured(self, before: Subject, after: Subject) -> bool:
        """A race that did not meet cannot show a cure of a race, but it does not speak against any other."""
        raced = any(test.case.axes.contest for test in self._failing(before))
        allowed = ("pass",) if raced else ("pass", "inconclusive")
        is_whole = after.tests and set(after.gaps) <= set(before.gaps)
        return bool(is_whole) and all(self._outcome(test)["verdict"] in allowed for test in after.tests)

    def _tried(self, subjects: list[Subject], position: int, change: _Change) -> WayRound | None:
        if change.window not in self._changed:
            self._changed[change.window] = self._planner.subjects(change.window)
        changed = self._changed[change.window]
        if not self._is_cured(subjects[position], changed[position]):
            return None
        if not change.is_of_window:
            return WayRound(says=change.says, tests=len(changed[position].tests), uses=1)
        sound = [after for before, after in zip(subjects, changed) if before.tests and not self._failing(before)]
        if any(not after.tests or any(goes_wrong(self._outcome(test)) for test in after.tests) for after in sound):
            return None
        passed = {test.case for after in (changed[position], *sound) for test in after.tests}
        return WayRound(says=change.says, tests=len(passed), uses=1 + len(sound))

    def _experiment(self, subjects: list[Subject], position: int, found: Experiments) -> None:
        subject = subjects[position]
        is_window = subject.use is subject.window
        if is_window and _rounded(subject.window).window != subject.window:
            found["of_size"] = self._is_cured(subject, self._planner.subjects(_rounded(subject.window).window)[0])
            overlaps = (_shows_overlap(test, self._outcomes[test.case]) for test in self._failing(subject))
            found["overlap"] = found["of_size"] and any(overlaps)
        failing_calls = [other.use for other in subjects if self._failing(other)]
        if not found["of_size"] and all(
            test.probe and test.probe.use in failing_calls for test in self._failing(subject)
        ):
            return  # its tests fail for their call, which has a search of its own
        for change in _changes(subject):
            if len(found["ways_round"]) < _MOST_WAYS:
                way = self._tried(subjects, position, change)
                found["ways_round"] += [way] if way else []
                found["changes"] += 1

    def search(self, into: dict[str, Experiments], say: Callable[[str], None]) -> None:
        for number, subjects in enumerate(self._plan.windows):
            for position in (position for position, subject in enumerate(subjects) if self._failing(subject)):
                say(f"looking for a way round at {subjects[position].use.site.at}")
                found = Experiments(ways_round=[], changes=0, of_size=False, overlap=False, finished=False)
                into[self._plan.key(number, position)] = found
                self._experiment(subjects, position, found)
                found["finished"] = True


def find_ways_round(
    plans: list[Plan], setup: Setup, writer: RunWriter, timeout: float, stop: Stop, say: Callable[[str], None]
) -> None:
    """Writes what it finds into the run's header."""
    run, found, deadline = writer.run, dict[str, Experiments](), time.monotonic() + _TIMEOUTS * timeout
    run.header["ways_round"] = found
    with closing(Worker(setup.launcher, run, timeout, stop)) as worker, suppress(_OutOfTime, Interrupted, RunError):
        for plan in plans:
            _Search(worker, run, plan, deadline, stop).search(found, say)
