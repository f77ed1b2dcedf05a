"""What the page says of one finding."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import jinja2

from rmacheck.cases.case import AXES, Case, parse_id
from rmacheck.cases.citing import is_circumstantial, leading_clauses
from rmacheck.check.verdict import own_clause
from rmacheck.report import markdown
from rmacheck.report.advice import best_first
from rmacheck.report.finding_text import example_of, interpretations
from rmacheck.report.html_uses import uses_of
from rmacheck.results.deaths import Death
from rmacheck.results.harm import Ranked, types_of
from rmacheck.results.rerunning import rerun_command
from rmacheck.results.run import Result, Run
from rmacheck.standard.tables import OPERATORS, Clause

_MOST_NAMED = 12


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, names)))
    named, more = ", ".join(distinct[:_MOST_NAMED]), len(distinct) - _MOST_NAMED
    return f"{named} and {more} more" if more > 0 else named


class ShownFinding:
    def __init__(self, run: Run, entry: Ranked, number: int, letter: str) -> None:
        self._run, self.number, self.label = run, number, f"{letter}{number}"
        self.finding, self.harm, self.members = entry
        self.anchor = "-".join(filter(None, ["finding", letter, self.finding.key]))
        self.verdicts = Counter(member.verdict for member in self.members)
        self.workarounds = best_first(self.finding.workarounds)
        self.entries = Counter(
            member.outcome["excused_by"] for member in self.members if "excused_by" in member.outcome
        )

    @cached_property
    def example(self) -> Result:
        """The case whose evidence and rerun command are shown. A run of release 0.1.0 has only its smallest."""
        case_id, outcome = example_of(self.finding)
        return Result(parse_id(case_id), outcome)

    @cached_property
    def reduced(self) -> Case:
        """The case of the C program. Only in a run of release 0.1.0 can it differ from the example."""
        least = self.finding.least
        return parse_id(least) if least and not self.finding.example else self.example.case

    @property
    def rerun(self) -> str:
        return rerun_command(self._run, self.example.case.id)

    @cached_property
    def clauses(self) -> dict[str, int]:
        """The clauses that it breaks, each with the number of its cases that are charged to it.

        That number is 0 for a clause that only its reduced case breaks.
        """
        charged = Counter(filter(None, (own_clause(*member) for member in self.members)))
        return {key: charged[key] for key in (self.finding.clause, *dict(charged.most_common()), *self.finding.clauses)}

    def fails_without(self, key: str) -> bool:
        """Whether experiments showed that the fault does not need the circumstances that this clause is about."""
        finding = self.finding
        if not (finding.least or finding.example) or finding.clause == key or not is_circumstantial(key):
            return False
        # A program that shrinking made has only the rule of its symptom, whatever circumstances it still needs.
        cases = [member.case for member in self.members] + ([] if self.reduced.axes.program else [self.reduced])
        return any(key not in leading_clauses(case) for case in cases)

    @cached_property
    def interpretations(self) -> list[Clause]:
        """The clauses behind its reduced case that the standard does not spell out."""
        return interpretations(self.finding)

    @cached_property
    def stacks(self) -> list[list[str]]:
        """Where each rank waited, in the first of its hangs that recorded it."""
        outcomes = (outcome for _, outcome in (self.example, *self.members))
        return next((outcome["stacks"] for outcome in outcomes if outcome.get("stacks")), [])

    @cached_property
    def seen_with(self) -> dict[str, str]:
        """What its failing cases have, by the name of each part."""
        cases = [member.case for member in self.members]
        counts = sorted({case.axes.count for case in cases if not case.axes.program})
        uses = [use for case in cases for use in uses_of(case)]
        values = {
            "operators": _listed(use.column for use in uses if use.column in OPERATORS),
            "types": _listed(name for case in cases for name in types_of(case)),
            "calls": _listed(use.call.capitalize() for use in uses if use.call),
            "windows": _listed(AXES["window"].values[use.window].says for use in uses if use.window),
            "counts": " to ".join(f"{count:,}" for count in dict.fromkeys(counts[:1] + counts[-1:])),
        }
        return {name: words for name, words in values.items() if words}

    @cached_property
    def deaths(self) -> list[Death]:
        return [death for death in self._run.deaths if death.get("finding") == self.finding.key]

    @cached_property
    def bug_report(self) -> str:
        try:
            return markdown.bug_report(self.finding, self._run)
        except jinja2.UndefinedError:  # the run lost its header, or cites a rule of a later release
            return ""
