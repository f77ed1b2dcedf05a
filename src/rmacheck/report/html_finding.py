"""What the page says of one finding."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

import jinja2

from rmacheck.cases.case import AXES
from rmacheck.check.problem import SYMPTOMS
from rmacheck.report import markdown
from rmacheck.report.advice import best_first
from rmacheck.results.deaths import Death
from rmacheck.results.harm import Ranked, types_of
from rmacheck.results.run import Run

_EFFECT = re.compile(rf" (often )?(is often refused|{'|'.join(map(re.escape, SYMPTOMS.values()))})")
_MOST_NAMED = 12


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, names)))
    more = len(distinct) - _MOST_NAMED
    return ", ".join(distinct[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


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
    def sentence_parts(self) -> tuple[str, str, str]:
        """Its subject, what goes wrong with it, and where it went right."""
        claim, _, contrast = self.finding.sentence.partition("; ")
        effect = _EFFECT.search(claim)
        end = effect.start() if effect else 0
        return claim[:end], f"{claim[end:].rstrip('.')}.", contrast.removeprefix("it is right ")

    @cached_property
    def seen_with(self) -> dict[str, str]:
        cases = [member.case for member in self.members]
        counts = sorted({case.axes.count for case in cases if not case.axes.program})
        values = {
            "operators": _listed(case.op or "" for case in cases),
            "types": _listed(name for case in cases for name in types_of(case)),
            "calls": _listed(case.call.capitalize() for case in cases),
            "windows": _listed(AXES["window"].values[case.axes.window].says for case in cases if case.axes.window),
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
