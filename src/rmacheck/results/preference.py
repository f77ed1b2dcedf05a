"""Which of several runs does the least harm, where the runs can tell."""

from collections import Counter
from collections.abc import Iterable
from itertools import permutations, product
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.harm import Effect, Rarity, effect_of, rarity_of
from rmacheck.results.run import Run
from rmacheck.results.settings import effective_settings

PREFERRING = (
    "One run is preferred to another if it does less harm, whatever weights you give that follow the ranking of "
    "findings. A difference of a tenth or less is none. A held-back case counts like the case that held it back, and a "
    "case that was not judged counts as failed if the other run failed it. A run is never preferred if it was cut "
    "short, left over a tenth of the other's cases unjudged, or died more often with no case to charge; nor if its "
    "crashes and hangs outnumber the other's by over a tenth of all the other's failures."
)
_MARGIN = 0.1
HarmLevel = tuple[Effect, Rarity]
HARM_LEVELS: list[HarmLevel] = list(product(Effect, Rarity))


def _harms(outcome: Outcome) -> bool:
    return outcome["verdict"] in FAILING or (outcome["verdict"] == "not-run" and outcome.get("due_to") == "library")


class RunHarm:
    """The cases that one run judged, and the level of harm of each that failed or was held back."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.harmed: dict[Case, HarmLevel] = {
            case: (effect_of(outcome), rarity_of(case)) for case, outcome in run.results if _harms(outcome)
        }
        self.answered = {case for case, outcome in run.results if outcome["verdict"] in JUDGED} | self.harmed.keys()
        self.deadly = sum(effect == Effect.DEATH for effect, _ in self.harmed.values())
        self.uncharged_deaths = sum(map(is_the_librarys, run.deaths))


def _at_or_above(levels: Iterable[HarmLevel]) -> dict[HarmLevel, int]:
    """For each level, the cases whose effect is as bad or worse, on types as common or more so."""
    times = Counter(levels)
    return {
        (effect, rarity): sum(number for own, number in times.items() if own[0] <= effect and own[1] <= rarity)
        for effect, rarity in HARM_LEVELS
    }


def _clearly_fewer(few: int, many: int) -> bool:
    return few < (1 - _MARGIN) * many


def _build(run: Run) -> tuple[object, ...]:
    """Equal for two runs of one library with the same launcher, hosts and settings."""
    environment = run.environment
    about = [environment.get(key) for key in ("library", "launcher", "hosts", "code_path")]
    return *about, effective_settings(environment)


class Matchup(NamedTuple):
    """How one run compares with another."""

    better: list[HarmLevel]  # where it does clearly less harm
    worse: list[HarmLevel]
    dies_less: bool  # with no case to charge
    obstacles: list[str]  # what keeps it from being preferred, whatever its harm

    @property
    def is_won(self) -> bool:
        return bool(self.better or self.dies_less) and not self.worse and not self.obstacles


def _matchup(own: RunHarm, rival: RunHarm) -> Matchup:
    unjudged = rival.answered - own.answered
    assumed = [level for case, level in rival.harmed.items() if case in unjudged]
    ours, theirs = _at_or_above([*own.harmed.values(), *assumed]), _at_or_above(rival.harmed.values())
    obstacles = {
        "same build": _build(own.run) == _build(rival.run),
        "partial": own.run.header["stopped"] or own.run.damage,
        "unjudged": len(unjudged) > _MARGIN * len(rival.answered),
        "uncharged": own.uncharged_deaths > rival.uncharged_deaths,
        "deadly": own.deadly - rival.deadly > _MARGIN * len(rival.harmed),
    }
    return Matchup(
        [level for level in HARM_LEVELS if _clearly_fewer(ours[level], theirs[level])],
        [level for level in HARM_LEVELS if _clearly_fewer(theirs[level], ours[level])],
        own.uncharged_deaths < rival.uncharged_deaths,
        [name for name, holds in obstacles.items() if holds],
    )


class Comparison:
    """Compares every two runs. A run is referred to by its position in the list."""

    def __init__(self, runs: list[Run]) -> None:
        self.harms = list(map(RunHarm, runs))
        positions = range(len(runs))
        self.matchups = {(a, b): _matchup(self.harms[a], self.harms[b]) for a, b in permutations(positions, 2)}
        self.wins = [pair for pair, matchup in self.matchups.items() if matchup.is_won]
        self.unbeaten = [position for position in positions if all(loser != position for _, loser in self.wins)]
        wins_of = Counter(winner for winner, _ in self.wins)
        self.recommended = next((position for position in positions if wins_of[position] == len(runs) - 1), None)
