"""Changes one thing at a time in a least test, to learn how far its fault reaches.

A finding's words must not depend on which cases a run held, so the probes go where a whole run would.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case
from rmacheck.cases.features import datatype_features
from rmacheck.cases.program_features import Test, uses_of
from rmacheck.cases.scripts import cases_of, shipped_scripts
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import OF_THE_WINDOW
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.experiments import launch_of
from rmacheck.findings.words import use_in_words
from rmacheck.reduce import edits
from rmacheck.reduce.case_passes import SEVERAL_BLOCKS
from rmacheck.reduce.edits import aspects, changed, edited, value_of
from rmacheck.reduce.observations import DEADLY
from rmacheck.reduce.order import needs, sort_key
from rmacheck.reduce.sameness import is_masked
from rmacheck.reduce.scripts import written_out
from rmacheck.script.syntax import Script
from rmacheck.standard.tables import CALLS, SYNC_MODES

_ONE_TYPE_OF_EACH_KIND = list(
    {(datatype_features(name)["kind"], datatype_features(name)["padded"]): name for name in edits.TYPES[::-1]}.values()
)
_SEVERAL = 8  # elements
_MOST_RELATED = 80  # cases of shipped programs


def _rows(least: Case) -> Iterator[tuple[str, Sequence[Any]]]:
    yield from (("datatype", edits.TYPES), ("op", edits.OPS), ("call", list(CALLS)), ("window", edits.WINDOWS))
    yield "sync", edits.USUAL_MODES if least.axes.sync in edits.USUAL_MODES else list(SYNC_MODES)
    yield "target", ("peer", "self")
    for name in sorted(aspects(least).keys() - {"call", "sync", "target"}):
        yield name, ["plain", *edits.LAYOUTS] if name in LAYOUT_AXES else [AXES[name].default]


def _detours(case: Case, name: str) -> Iterator[Case | None]:
    """A fault may reach this value only with a derived datatype, more elements or another target."""
    count = case.axes.count
    if name in ("datatype", "op", "call", "window") and not edits.is_derived(case):
        yield edited(case, layout="vector", count=max(count, SEVERAL_BLOCKS))
        yield (
            edited(case, layout="vector", count=max(count, SEVERAL_BLOCKS), op="REPLACE")
            if name == "datatype"
            else None
        )
        yield edited(case, count=_SEVERAL) if count == 1 else None
    elif name in ("datatype", "op", "call", "window") and count < SEVERAL_BLOCKS:
        yield edited(case, count=SEVERAL_BLOCKS)
    if name == "window":
        yield edited(case, target="self")
    if name == "call" and case.op == "REPLACE":  # a library may only copy for REPLACE, and compute elsewhere
        yield edited(case, op="SUM", count=max(count, SEVERAL_BLOCKS))
    if name in ("window", "call"):
        yield edited(case, count=max(count, edits.LONG + 1))


def _in_other_buffers(least: Case) -> Iterator[Case | None]:
    """Yields the case with its derived datatype as the target's, the origin's and the result's."""
    for name in {value_of(least, axis) for axis in LAYOUT_AXES} - {"plain"}:
        for axis in LAYOUT_AXES:
            call = "get_accumulate" if axis == "result_layout" else least.call
            yield edited(least, call=call, **dict.fromkeys(LAYOUT_AXES, "plain") | {axis: name})


class Prober:
    def __init__(self, cause: Cause, recorded: dict[Case, Outcome], *, thorough: bool) -> None:
        """Unless it is `thorough`, it tries little that is likely to cost a launch."""
        self._cause, self._seen, self._recorded, self._thorough = cause, cause.reducer.seen, recorded, thorough
        self._cleared: dict[str, list[Any]] = {}

    def _is_worth_a_try(self, test: Test) -> bool:
        affordable = self._thorough or self._seen.seen(test) or not self._seen.may_die(test)
        return bool(affordable) and self._cause.reducer.allows(test)

    def _try_together(self, tests: Sequence[Test]) -> None:
        """After each death, those like it are left out."""
        while untried := [test for test in tests if not self._seen.seen(test) and self._is_worth_a_try(test)]:
            self._seen.try_some(untried)

    def _bases(self) -> list[Case]:
        """Returns the simplest failure of each call, operator and type, the simplest first."""
        cases = (test for test, _ in self._cause.failures() if isinstance(test, Case) and not test.axes.contest)
        bases = {case[1:4]: case for case in sorted(cases, key=sort_key, reverse=True)}
        return sorted(bases.values(), key=sort_key)

    def _probes(self, name: str, values: Sequence[Any]) -> dict[Any, Case]:
        """For each value that no failure has yet: the simplest failure that can take it, with that value."""
        simplest, known = self._bases(), {*self._cause.evidence().values(name), *self._cleared.get(name, ())}
        probes = {}
        for value in (value for value in values if value not in known):
            if probe := next(filter(None, (self._with_value(base, name, value) for base in simplest)), None):
                probes[value] = probe
        return probes

    @staticmethod
    def _with_value(base: Case, name: str, value: Any) -> Case | None:
        if name == "datatype" and ("count", "many") in needs(base):  # the fault may begin at a number of bytes
            ratio = -(-edits.data_size(base.datatype) // edits.data_size(value))
            return edited(base, datatype=value, count=ratio * base.axes.count)
        return edited(base, **{name: value})

    def _vary(self, name: str, values: Sequence[Any]) -> None:
        seen, probes = self._seen, self._probes(name, values)
        probes = {value: probe for value, probe in probes.items() if not is_masked(seen, self._cause.least, probe)}
        self._try_together(list(probes.values()))
        for probe in (probe for probe in probes.values() if seen.seen(probe)):
            self._cause.takes_in(probe)
        passed = {value: probe for value, probe in probes.items() if seen.seen(probe) and seen.passes(probe)}
        detours = {value: list(filter(None, _detours(probe, name))) for value, probe in passed.items()}
        self._try_together([case for cases in detours.values() for case in cases])
        self._cleared.setdefault(name, []).extend(
            value
            for value, cases in detours.items()
            if not any(self._cause.takes_in(case) for case in cases if seen.seen(case))
        )

    def _vary_until_a_death(self, name: str, values: Sequence[Any], own: Any) -> None:
        """One more value that dies shows that the fault is not particular to the least test's own."""
        had, cleared = self._cause.evidence().values(name), self._cleared.setdefault(name, [])
        for value in (value for value in values if value != own):
            probe = changed(self._cause.least, name, value)
            if not probe or not self._cause.reducer.allows(probe):
                continue
            if value not in had and self._seen.passes(probe):
                cleared.append(value)
            elif (value in had or self._cause.takes_in(probe)) and not self._thorough and self._cause.way in DEADLY:
                return

    def _edge(self, fails: Callable[[int], bool | None], failing: int, passing: int) -> None:
        while abs(failing - passing) > 1 and (failed := fails(middle := (failing + passing) // 2)) is not None:
            failing, passing = (middle, passing) if failed else (failing, middle)

    def _vary_count(self, least: Case) -> None:
        """Finds the counts at which the fault begins and first ends."""
        own, cleared, failing = least.axes.count, self._cleared.setdefault("count", []), self._cause.failing_counts
        cheap = self._thorough or self._cause.way not in DEADLY

        def fails(count: int) -> bool | None:
            case = edited(least, count=count)
            if not case or not self._is_worth_a_try(case):
                return None
            if self._seen.passes(case):
                cleared.append(count)
                return False
            failing.extend([count] if self._cause.takes_in(case) else [])
            return count in failing or None

        failing.append(own)
        below = [count for count in edits.counts_up_to(own)[:-1] if fails(count) is False]
        if below and cheap:
            self._edge(fails, own, below[-1])
        may_grow = self._thorough or not any(symptom in DEADLY for _, symptom in self._cause.failures())
        for power in (power for power in edits.POWERS_OF_TWO if power > own > 0 and may_grow):
            if (failed := fails(power)) is False:
                self._edge(fails, max(failing), power)
            if not failed or self._seen.way(edited(least, count=power) or least) in DEADLY:
                return

    def _probe_case(self, least: Case) -> None:
        way, plainest = self._cause.way, {"datatype": edits.TYPES[0], "op": edits.OPS[0]}
        rows = [row for row in _rows(least) if way not in OF_THE_WINDOW or row[0] not in ("datatype", "op", "call")]
        has_a_size = not edits.is_derived(least) and way not in OF_THE_WINDOW
        if way in DEADLY:
            if has_a_size:
                self._vary_count(least)
            for name, values in rows:
                particular = name in aspects(least) or plainest.get(name, value_of(least, name)) != value_of(
                    least, name
                )
                if particular or name == "window" or (self._thorough and name != "datatype"):
                    self._vary_until_a_death(name, values, value_of(least, name))
            return
        if least.datatype == plainest["datatype"] and needs(least) and rows[0][0] == "datatype":
            self._vary("datatype", _ONE_TYPE_OF_EACH_KIND)
            rows = rows if self._cleared["datatype"] else rows[1:]  # the type does not matter
        # A value that the least case cannot take may suit a failure that a later row finds, so there are two rounds.
        for name, values in (*rows, *rows[:3]):
            self._vary(name, values)
        for probe in filter(None, _in_other_buffers(least)):
            if self._is_worth_a_try(probe) and any("layout=" in use for use in self._cause.evidence().shared_uses()):
                self._cause.takes_in(probe)
        if has_a_size:
            self._vary_count(least)

    def _probe_program(self, least: Script) -> None:
        """Tries the other kinds of window, and the shipped programs that share its most telling use."""
        telling = list(use_in_words(uses_of(least)))[:1]
        scripts = [
            each
            for each in shipped_scripts().values()
            if telling and telling[0] in uses_of(written_out(cases_of(each)[0]))
        ]
        related = {case: written_out(case) for script in scripts for case in cases_of(script)}
        for case, test in (
            sorted(related.items(), key=lambda pair: launch_of(pair[1])) if len(related) <= _MOST_RELATED else ()
        ):
            if case in self._recorded and not self._seen.seen(test):
                self._seen.note(test, self._recorded[case])
            if self._cause.reducer.allows(test):
                self._cause.takes_in(test)
        self._vary_until_a_death("window", edits.WINDOWS, least.windows[0].kind)

    def probe(self) -> None:
        """A race may pass by luck, so its passes would show nothing."""
        least = self._cause.least
        if isinstance(least, Case) and least.axes.contest:
            return
        if isinstance(least, Case):
            self._probe_case(least)
        else:
            self._probe_program(least)
        self._cause.cleared = self._cleared
