"""Takes a failing test to its least one. Failures that come to the same least test have one cause."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.program_features import INCIDENTAL, Test, uses_of
from rmacheck.check.outcome import Outcome
from rmacheck.reduce import case_passes, cuts, one_call, simplifying, timing
from rmacheck.reduce.observations import DEADLY, WRONG, Observations, crash_site, identity, way_of
from rmacheck.reduce.order import sort_key
from rmacheck.reduce.sameness import fails_alike, is_masked, is_one_step
from rmacheck.script.statements import SYNC_VERBS
from rmacheck.script.syntax import Script

_STEPS_AHEAD = 8
_OF_A_CALL = ("call=", "op=", "type=", "count=", "made_by=", "datatype=", "target=")


class Pass(NamedTuple):
    candidates: Callable[[Any], Iterable[Test | None]]
    substitutes: bool = False  # it puts in another window, type or operator
    any_way: bool = False  # its candidates may fail in another way
    only_if: Callable[[str | None], bool] = bool  # on the way in which the test fails


_WITH_ONE_ORIGIN = Pass(case_passes.fewer_aspects, any_way=True)
_OF_A_RACE = (_WITH_ONE_ORIGIN, Pass(case_passes.plainer_races))
_OF_A_CASE = (
    Pass(one_call.without_its_call, only_if=WRONG.__ne__),
    Pass(case_passes.all_plainest, any_way=True, only_if=DEADLY.__contains__),
    _WITH_ONE_ORIGIN,
    Pass(case_passes.one_get, substitutes=True),
    Pass(case_passes.plainer_aspects, any_way=True),
    Pass(case_passes.plainer_windows, substitutes=True),
    Pass(case_passes.plainer_operators, substitutes=True),
    Pass(case_passes.plainest_type, substitutes=True),
    Pass(case_passes.plainer_layouts),
    Pass(case_passes.fewer_elements, any_way=True),
    Pass(case_passes.plainer_types, substitutes=True, any_way=True),
    Pass(case_passes.less_elsewhere, substitutes=True, only_if=WRONG.__eq__),
)
_OF_A_PROGRAM = (
    Pass(one_call.each_call_as_a_case, any_way=True),
    *map(Pass, (simplifying.calls_alone, cuts.small_parts, simplifying.plain_but_for_a_few)),
    *map(Pass, (cuts.fewer_windows, cuts.fewer_stretches, cuts.fewer_loose_steps, cuts.fewer_epochs, cuts.fewer_ranks)),
    *map(Pass, (cuts.fewer_targets, cuts.fewer_variables, simplifying.plainer_settings, simplifying.plainer_loops)),
    *map(Pass, (simplifying.plainer_throughout, simplifying.plainer_steps, simplifying.other_targets)),
    Pass(simplifying.plainer_variables),
    Pass(timing.pauses_for_epochs, only_if=WRONG.__eq__),
    Pass(timing.posts_before_all_else, any_way=True),
    Pass(cuts.fewer_pauses),
    *map(
        Pass,
        (
            simplifying.one_lock_for_all,
            simplifying.layouts_at_the_target,
            simplifying.related_steps,
            simplifying.plainer_windows,
            simplifying.plainer_types,
        ),
    ),
)
_OF_A_PROGRAM_THAT_BRANCHES = (_OF_A_PROGRAM[0], Pass(simplifying.plainer_windows))


def _passes_for(test: Test) -> tuple[Pass, ...]:
    if isinstance(test, Script):
        return _OF_A_PROGRAM if test.is_straight else _OF_A_PROGRAM_THAT_BRANCHES
    return _OF_A_RACE if test.axes.contest else _OF_A_CASE


def _is_race(test: Test) -> bool:
    return isinstance(test, Case) and bool(test.axes.contest)


def _signature(test: Test, outcome: Outcome) -> Hashable:
    """Crashes at one place in the library have one cause. So have programs that fail alike in the same epochs."""
    if isinstance(test, Case):
        return crash_site(outcome)
    syncs = [(line.ranks, step) for line in test.lines for part in line.parts for step in part.statements]
    return way_of(outcome), *((ranks, step) for ranks, step in syncs if step.verb in SYNC_VERBS)


class Reducer:
    def __init__(self, seen: Observations, allows: Callable[[Test], bool] = bool) -> None:
        """No step is taken to a test that `allows` rules out."""
        self.seen, self.allows = seen, allows
        self._least: dict[Hashable, Test | None] = {}  # by a test's identity, and by its signature
        self._failures: dict[Hashable, dict[Hashable, Test]] = {}  # by their least test
        self.latest: Test | None = None  # how far the present failure has come

    def failures_of(self, least: Test) -> list[Test]:
        """Returns every test that was found to come to this one."""
        return list(self._failures[identity(least)].values())

    def _simpler(self, test: Test, by: Pass) -> Test | None:
        seen, own, way = self.seen, sort_key(test), self.seen.way(test)
        if not by.only_if(way):
            return None
        cautious = by.substitutes and way not in DEADLY and not seen.may_die(test)
        candidates = (
            each
            for each in by.candidates(test)
            if each and (isinstance(each, Case) or each.lines) and sort_key(each) < own and self.allows(each)
            if not (by.substitutes and is_masked(seen, test, each))
            if not (cautious and seen.may_die(each) and not seen.seen(each))
        )
        for each in seen.failing(candidates):
            if _is_race(each) and self._simpler(each, _WITH_ONE_ORIGIN):
                continue  # it fails without contention too, so it has another fault
            if fails_alike(seen, test, each, substitutes=by.substitutes, any_way=by.any_way):
                return each
        return None

    def _descend(self, test: Test) -> list[Test]:
        """Returns the tests on the way down, up to one whose least test is known or that no pass improves."""
        path, turn, idle = [test], 0, 0
        while identity(test) not in self._least and idle < len(passes := _passes_for(test)):
            if not (simpler := self._simpler(test, passes[turn % len(passes)])):
                turn, idle = turn + 1, idle + 1
                continue
            # A program stays with a pass while that helps, since starting again would try many new candidates.
            turn, idle = turn if isinstance(simpler, Script) and isinstance(test, Script) else 0, 0
            if isinstance(simpler, Case):
                self.seen.tries = 1
            path.append(test := simpler)
            self.latest = test
        return path

    def always_fails(self, script: Script, way: str | None) -> bool:
        return self.seen.way(script) == way and self.seen.fails_steadily(script, way)

    def _start(self, test: Test, way: str | None) -> Test | None:
        """A program may fail only now and then, so this settles how often each smaller one has to be tried."""
        if isinstance(test, Case) or way in DEADLY:
            return test
        if not (tries := self.seen.tries_to_fail(test, way)):
            return None
        if (
            tries > 1
            and test.is_straight
            and (certain := timing.with_one_late_rank(test, lambda each: self.always_fails(each, way)))
        ):
            return certain
        self.seen.tries = tries
        return test

    def _reduce(self, test: Test, way: str | None) -> Test | None:
        if not (start := self._start(test, way)):
            return None
        *path, last = self._descend(start)
        if identity(last) in self._least:
            least = self._least[identity(last)]
        else:
            # What only the run has seen may have come of something that ran before it.
            least = last if self.seen.was_tried(last) or self.seen.tries_to_fail(last, way) else None
        for each in (*path, last):
            self._settle(each, least)
        return least

    def _settle(self, test: Test, least: Test | None) -> None:
        self._least[identity(test)] = least
        if least:
            self._failures.setdefault(identity(least), {})[identity(test)] = test

    def try_directly(self, test: Test, least: Test) -> None:
        """Tries to take a failing case to a least case in one step, which saves a probe its own reduction."""
        if (
            isinstance(test, Case)
            and isinstance(least, Case)
            and identity(test) not in self._least
            and is_one_step(self.seen, test, least)
        ):
            self._settle(test, least)

    def reassign(self, test: Test, least: Test) -> None:
        """Takes a test out of the failures of the least test that it came to, and puts it with another's."""
        if old := self._least.get(identity(test)):
            del self._failures[identity(old)][identity(test)]
        self._settle(test, least)

    def _like_an_earlier(self, test: Test, signature: Hashable) -> Test | None:
        """Returns the least test of an earlier failure with this signature, if this one has the calls that it needs."""
        least = self._least.get(signature)
        if isinstance(test, Script) and least:
            of_its_calls = {use for use in uses_of(least) - INCIDENTAL if use.startswith(_OF_A_CALL)}
            return least if isinstance(least, Script) and of_its_calls <= uses_of(test) else None
        return least

    def _first_untried(self, case: Case) -> Case | None:
        """Returns the candidate that the case's first pass would run first."""
        for each in filter(None, case_passes.fewer_aspects(case)):
            if not (outcome := self.seen.seen(each)):
                return None if self.seen.may_die(each) else each
            if way_of(outcome):
                break
        return None

    def run_ahead(self, failures: Iterable[Case]) -> None:
        """Runs the first steps of many failures together, since each exchange with the ranks takes time."""
        cases = [case for case in failures if not case.axes.program]
        points = {(*case[1:4], case.axes.window): case for case in cases}
        steps = (step for case in points.values() for step in case_passes.first_steps(case))
        self.seen.outcomes([step for step in steps if step and not self.seen.may_die(step)])
        for _ in range(_STEPS_AHEAD):
            untried = {case: each for case in cases if (each := self._first_untried(case))}
            cases = [case for case, each in untried.items() if not each.axes.threaded]
            self.seen.outcomes([untried[case] for case in cases])

    def least(self, test: Test, outcome: Outcome) -> Test | None:
        """Returns None if the test, which had this outcome, does not fail again by itself."""
        if identity(test) in self._least:
            return self._least[identity(test)]
        self.seen.note(test, outcome)
        self.latest, signature = test, _signature(test, outcome)
        try:
            least = self._like_an_earlier(test, signature) or self._reduce(test, way_of(outcome))
        finally:
            self.seen.tries = 1
        self._settle(test, least)
        if signature:
            self._least[signature] = least
        return least
