"""Sentences whose counts know their cases, so that the terminal prints what the page links."""

from collections.abc import Sequence
from typing import NamedTuple


class Cases(NamedTuple):
    """A count of one run's cases. reports/html/filters.js reads the filters."""

    number: int
    filters: dict[str, str | int]
    noun: str = "case"

    def __str__(self) -> str:
        return f"{self.number:,}{f' {self.noun}' * bool(self.noun)}{'s' * bool(self.noun and self.number != 1)}"


Phrase = list[str | Cases]


def plain(phrase: Phrase) -> str:
    return "".join(map(str, phrase))


def joined(phrases: Sequence[Phrase], last: str = " and ") -> Phrase:
    pieces: Phrase = []
    for position, phrase in enumerate(phrases):
        pieces += [*([last if position == len(phrases) - 1 else ", "] if position else []), *phrase]
    return pieces


class Answer(NamedTuple):
    mark: str  # a verdict
    lead: str
    reasons: list[Phrase]
