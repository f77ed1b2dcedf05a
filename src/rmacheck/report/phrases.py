"""Sentences with counts of cases in them. The terminal prints a count as text, and the page as a link."""

from collections.abc import Sequence
from typing import NamedTuple

from rmacheck.report.wording import counted


class Cases(NamedTuple):
    """A count of one run's cases. reports/html/filters.js reads the filters."""

    number: int
    filters: dict[str, str | int]
    noun: str = "case"

    def __str__(self) -> str:
        return counted(self.number, self.noun) if self.noun else f"{self.number:,}"


Phrase = list[str | Cases]


def plain(phrase: Phrase) -> str:
    return "".join(map(str, phrase))


def joined(phrases: Sequence[Phrase], last: str = " and ") -> Phrase:
    """The phrases as a list in a sentence, with `last` before the last one and commas between the others."""
    pieces: Phrase = []
    for position, phrase in enumerate(phrases):
        if position:
            pieces.append(last if position == len(phrases) - 1 else ", ")
        pieces += phrase
    return pieces


class Answer(NamedTuple):
    mark: str  # a verdict
    lead: str
    reasons: list[Phrase]
