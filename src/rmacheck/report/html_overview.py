"""What the page says of one run before any script has run."""

import re
from collections import Counter
from string import ascii_uppercase
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.check.problem import JUDGED, SYMPTOMS
from rmacheck.report.text import headline
from rmacheck.results.deaths import Death
from rmacheck.results.run import Run

_EFFECT = re.compile(rf" (often )?(is often refused|{'|'.join(map(re.escape, SYMPTOMS.values()))})")


def sentence_parts(sentence: str) -> tuple[str, str, str]:
    """A finding's subject, what goes wrong with it, and where it goes right."""
    claim, separator, contrast = sentence.partition("; ")
    effect = _EFFECT.search(claim)
    end = effect.start() if effect else 0
    return claim[:end], claim[end:], separator + contrast


class Reason(NamedTuple):
    """Why some cases got no judgement."""

    verdict: str
    detail: str
    cases: int
    example: str


def _reasons(run: Run) -> list[Reason]:
    """The most frequent first."""
    times: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], Case] = {}
    for case, outcome in run.results:
        if outcome["verdict"] not in JUDGED:
            key = outcome["verdict"], outcome.get("detail", "")
            times[key] += 1
            examples.setdefault(key, case)
    return [Reason(*key, number, examples[key].id) for key, number in times.most_common()]


class Overview:
    def __init__(self, run: Run, position: int | None) -> None:
        """`position` is the run's place among several. Its letter tells runs of one title apart."""
        self.run = run
        self.letter = "" if position is None else ascii_uppercase[position % 26] * (position // 26 + 1)
        self.headline = headline(run)
        self.totals = run.totals()
        self.judged = {verdict: number for verdict, number in self.totals.items() if number and verdict in JUDGED}
        self.unjudged = {verdict: number for verdict, number in self.totals.items() if number and verdict not in JUDGED}
        reasons = _reasons(run)
        self.errors = [reason for reason in reasons if reason.verdict == "error"]
        self.reasons = [reason for reason in reasons if reason.verdict != "error"]

    def anchor(self, finding_key: str) -> str:
        return "-".join(filter(None, ["finding", self.letter, finding_key]))

    def deaths_of(self, finding_key: str) -> list[Death]:
        return [death for death in self.run.deaths if death.get("finding") == finding_key]

    def stray_deaths(self) -> list[Death]:
        keys = {finding.key for finding in self.run.findings}
        return [death for death in self.run.deaths if death.get("finding") not in keys]
