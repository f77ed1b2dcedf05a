"""How much a failure hurts the people who meet it, and findings in that order."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from rmacheck.cases.case import LAYOUT_AXES, Case
from rmacheck.cases.scripts import known_script
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.results.run import Finding, Result, Run
from rmacheck.standard.tables import DATATYPES, SYNC_MODES

RANKING = (
    "Silently wrong data comes before a crash or hang, and that before a refusal. "
    "Within each, common types come before rare ones, and plain calls before special ones."
)
_COMMON_TYPES = ("BYTE", "FLOAT", "DOUBLE", "INTEGER", "REAL", "DOUBLE_PRECISION")  # besides C's integers
_SPECIAL_AXES = {*LAYOUT_AXES, "arguments", "address", "info", "inquiry", "entry"}


class Effect(IntEnum):
    """The worst first."""

    WRONG_DATA = 0
    DEATH = 1
    REFUSAL = 2
    OTHER = 3

    @property
    def words(self) -> str:
        return ("silently wrong data", "a crash or hang", "a refusal", "another breach")[self]


class Rarity(IntEnum):
    COMMON = 0
    LESS_COMMON = 1  # every library must have them
    RARE = 2  # optional

    @property
    def words(self) -> str:
        return ("common types", "less common types", "rare types")[self]


_EFFECTS = {
    **dict.fromkeys(("crash", "hang"), Effect.DEATH),
    **dict.fromkeys(("refused", "no_window"), Effect.REFUSAL),
    **dict.fromkeys(("misaligned", "no_model", "wrong_answer", "callbacks"), Effect.OTHER),
}


class Harm(NamedTuple):
    """Sorts the worst first."""

    effect: Effect
    rarity: Rarity
    special: bool  # it takes a derived datatype, an unusual argument or a certain sequence of steps

    @property
    def words(self) -> str:
        words = f"{self.effect.words} on {self.rarity.words}"
        return f"{words}, in special use" if self.special else words


def effect_of(outcome: Outcome) -> Effect:
    """Of a case that failed, or was held back."""
    return _EFFECTS.get(outcome.get("symptom", outcome["verdict"]), Effect.WRONG_DATA)


@cache
def _rarity_of_type(datatype: str) -> Rarity:
    about = DATATYPES[datatype]
    if about.group == "c_integer" or datatype in _COMMON_TYPES:
        return Rarity.COMMON
    return Rarity.RARE if about.optional else Rarity.LESS_COMMON


def types_of(case: Case) -> list[str]:
    if script := case.axes.program and known_script(case.axes.program):
        names = (variable.datatype or case.datatype for window in script.windows for variable in window.variables)
        return list(filter(None, names))
    return [case.datatype] if case.datatype else []


def rarity_of(case: Case) -> Rarity:
    """A program is as rare as its rarest type."""
    if not case.axes.program:
        return _rarity_of_type(case.datatype)
    return max(map(_rarity_of_type, types_of(case)), default=Rarity.COMMON)


def rarest_types(case: Case) -> list[str]:
    return [name for name in dict.fromkeys(types_of(case)) if _rarity_of_type(name) == rarity_of(case)]


def harm_of(result: Result) -> Harm:
    axes = result.case.axes
    special = axes.program or axes.named.keys() & _SPECIAL_AXES or SYNC_MODES[axes.sync].sequence
    return Harm(effect_of(result.outcome), rarity_of(result.case), bool(special))


class Ranked(NamedTuple):
    finding: Finding
    harm: Harm  # that of its worst case
    members: list[Result]


def ranked(run: Run) -> list[Ranked]:
    """New findings before known ones, then by `RANKING`, then the larger first."""
    failing = {result.case.id: result for result in run.results if result.outcome["verdict"] in FAILING}
    entries = []
    for finding in run.findings:
        members = [failing[case_id] for case_id in finding.cases if case_id in failing]
        unknown = Harm(effect_of(finding.evidence), Rarity.RARE, True)  # a damaged run may have lost its cases
        entries.append(Ranked(finding, min(map(harm_of, members), default=unknown), members))
    return sorted(entries, key=lambda entry: (entry.finding.expected, entry.harm, -len(entry.members)))


def by_harm(run: Run) -> list[Finding]:
    return [entry.finding for entry in ranked(run)]
