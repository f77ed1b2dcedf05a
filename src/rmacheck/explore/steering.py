"""Leaves out the programs that would only show a fault again."""

from collections.abc import Iterator
from dataclasses import replace

from rmacheck.cases.case import Case
from rmacheck.cases.conditions import Conditions, parse_traits
from rmacheck.cases.program_features import INCIDENTAL, Test, Uses, uses_of
from rmacheck.cases.scripts import cases_of, known_script
from rmacheck.results.expectations import Entry, Expectations
from rmacheck.script.syntax import WINDOW_KINDS, Script

_OF_THE_MATRIX_ONLY = ("suite", "racing")


def _of_named_programs(entry: Entry) -> Iterator[Conditions]:
    """A shipped program stands for all that have its uses, on the kinds of window that the entry covers."""
    names = [name for pattern in entry.patterns for name in pattern.allowed.get("program", ())]
    for script in filter(None, map(known_script, names)):
        if covered := [case.axes.window for case in cases_of(script) if entry.covers(case)]:
            kinds = [kind for kind in WINDOW_KINDS if kind in covered] or WINDOW_KINDS
            uses = uses_of(replace(script, multiple=False)) - INCIDENTAL
            fixed = [use for use in uses if "$" not in use and not use.startswith("window=")]
            yield Conditions({}, [f"window={'|'.join(kinds)}", *fixed])


def _of_entry(entry: Entry) -> Iterator[Conditions]:
    yield from (*_of_named_programs(entry), *map(parse_traits, entry.traits))
    for pattern in (pattern for pattern in entry.patterns if "program" not in pattern.allowed):
        if allowed := {name: values for name, values in pattern.allowed.items() if name not in _OF_THE_MATRIX_ONLY}:
            yield Conditions(allowed)


class Steering:
    def __init__(self, expectations: Expectations) -> None:
        self._expectations = expectations
        self._expected = [conditions for entry in expectations.entries for conditions in _of_entry(entry)]
        # By the key of a fault that this exploration has found, or by the name of a failure that is yet to be reduced.
        self.found: dict[str, Conditions] = {}

    def is_news(self, test: Test) -> bool:
        """Whether a failure of this test would not be put down to an expected fault."""
        if isinstance(test, Case):
            return not self._expectations.covering(test)
        uses = uses_of(test)
        return not any(conditions.met_in(test, uses) for conditions in self._expected)

    def avoids(self, script: Script, uses: Uses) -> bool:
        return any(conditions.met_in(script, uses) for conditions in (*self.found.values(), *self._expected))
