"""Which of several runs to choose, with the reasons, for the page and the terminal alike."""

from collections.abc import Iterator
from itertools import combinations
from string import ascii_uppercase

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.conformance import Answer, commonest_types
from rmacheck.report.phrases import Cases, Phrase, joined, plain
from rmacheck.report.text import counted
from rmacheck.results.harm import Effect, Rarity, effect_of, rarity_of
from rmacheck.results.recommending import LEVELS, Comparison, Level
from rmacheck.results.run import Result, Run


def letter(position: int) -> str:
    return ascii_uppercase[position % 26] * (position // 26 + 1)


class Recommendation:
    def __init__(self, runs: list[Run]) -> None:
        self._runs, self._comparison = runs, Comparison(runs)
        self._failing: list[dict[Level, list[Result]]] = [{level: [] for level in LEVELS} for _ in runs]
        for run, failing in zip(runs, self._failing):
            for result in (result for result in run.results if result.outcome["verdict"] in FAILING):
                failing[effect_of(result.outcome), rarity_of(result.case)].append(result)

    def _name(self, position: int) -> str:
        return f"{letter(position)} ({self._runs[position].title})"

    def _failed(self, position: int, level: Level, noun: str = "") -> Cases:
        filters = {"run": letter(position), "effect": level[0].value, "rarity": level[1].value}
        return Cases(len(self._failing[position][level]), dict(filters), noun)

    def _died(self, position: int, noun: str = "") -> Cases:
        deaths = sum(len(self._failing[position][Effect.DEATH, rarity]) for rarity in Rarity)
        return Cases(deaths, {"run": letter(position), "effect": Effect.DEATH.value}, noun)

    def _held_back(self, position: int, noun: str = "") -> Cases:
        held = sum("cause" in outcome for _, outcome in self._runs[position].results)
        return Cases(held, {"run": letter(position), "held": 1}, noun)

    def _unjudged(self, position: int) -> Cases:
        unjudged = sum(outcome["verdict"] not in JUDGED for _, outcome in self._runs[position].results)
        return Cases(unjudged, {"run": letter(position), "verdict": "unjudged"}, "")

    def _advantage(self, own: int, rival: int, levels: list[Level]) -> Phrase:
        """The gravest point on which `own` does better, in counts that the table has too."""
        a, b = letter(own), letter(rival)
        for level in levels:
            ours, theirs = self._failed(own, level, "case"), self._failed(rival, level)
            if ours.number < theirs.number:
                subject = f"{a} shows {level[0].words} on {level[1].words} in "
                return [subject, ours, f", {b} in ", theirs, f" ({commonest_types(self._failing[rival][level])})."]
        ours, theirs = self._held_back(own, "case"), self._held_back(rival)
        if ours.number < theirs.number:
            return [f"Failures held back ", ours, f" of {a}, and ", theirs, f" of {b}."]
        deaths = [self._comparison.records[position].uncharged_deaths for position in (own, rival)]
        if deaths[0] < deaths[1]:
            return [f"With no case to charge, {a} died or hung {counted(deaths[0], 'time')}, and {b} {deaths[1]:,}."]
        return [f"{b} leaves out more cases that {a} judged, or fails them."]

    def _obstacle(self, own: int, rival: int) -> Phrase:
        match, a, b = self._comparison.matches[own, rival], letter(own), letter(rival)
        deaths = counted(self._comparison.records[own].uncharged_deaths, "time")
        sentences = {
            "partial": f"{a} is partial, so it may have more faults.",
            "unjudged": f"{a} did not judge over a tenth of what {b} did, so it may have more faults.",
            "deaths": f"{a} died or hung {deaths} with no case to charge, which no program can steer clear of.",
        }
        return [sentences[match.obstacle]] if match.obstacle in sentences else []

    def _undecided(self, a: int, b: int) -> Phrase:
        matches, both = self._comparison.matches, f"{letter(a)} and {letter(b)}"
        if "same build" in (matches[a, b].obstacle, matches[b, a].obstacle):
            return [f"{both} are runs of one build with the same settings; `rmacheck diff` lists what changed."]
        sides = [(own, rival) for own, rival in ((a, b), (b, a)) if matches[own, rival].better]
        phrases = [self._advantage(own, rival, matches[own, rival].better) for own, rival in sides]
        if len(sides) == 1 and matches[sides[0]].worse:
            phrases.append(self._advantage(*sides[0][::-1], matches[sides[0]].worse))
        phrases += filter(None, (self._obstacle(own, rival) for own, rival in ((a, b), (b, a))))
        if not sides:
            phrases.insert(0, [f"Nothing that was tried sets {both} clearly apart."])
        return [piece for phrase in phrases for piece in (" ", *phrase)][1:]

    def _deaths(self) -> Iterator[Phrase]:
        parts: list[Phrase] = []
        for position, record in enumerate(self._comparison.records):
            uncharged = f" (and {record.uncharged_deaths:,} uncharged)" * bool(record.uncharged_deaths)
            parts.append([self._died(position), f"{uncharged} in {letter(position)}"])
        if any(self._died(at).number or record.uncharged_deaths for at, record in enumerate(self._comparison.records)):
            yield ["Crashes and hangs: ", *joined(parts), "."]
        unjudged = [self._unjudged(position) for position in range(len(self._runs))]
        if any(cases.number for cases in unjudged):
            yield ["Not judged: ", *joined([[cases, f" in {cases.filters['run']}"] for cases in unjudged]), "."]

    def answer(self) -> Answer:
        comparison, chosen = self._comparison, self._comparison.recommended
        beaten_by = {loser: winner for winner, loser in comparison.wins if chosen in (None, winner)}
        reasons: list[Phrase] = [
            [
                f"{letter(winner)} does less harm than {letter(loser)}: ",
                *self._advantage(winner, loser, comparison.matches[winner, loser].better),
            ]
            for loser, winner in sorted(beaten_by.items())
        ]
        if chosen is None:
            reasons += [self._undecided(*pair) for pair in combinations(comparison.unbeaten, 2)]
            return Answer("inconclusive", "These runs support no recommendation.", [*reasons, *self._deaths()])
        reasons += self._deaths()
        if findings := len(self._runs[chosen].findings):
            reasons.append([f"{letter(chosen)} breaks the standard too: see its {counted(findings, 'finding')}."])
        return Answer("pass", f"Of these, choose {self._name(chosen)}.", reasons)

    def table(self) -> Iterator[tuple[str, list[Cases | int]]]:
        """A row for each kind of harm that some run showed, with a count for each run."""
        positions = range(len(self._runs))
        rows: list[tuple[str, list[Cases | int]]] = [
            (f"{level[0].words} on {level[1].words}", [self._failed(position, level) for position in positions])
            for level in LEVELS
        ]
        rows += [
            ("held back after a failure", [self._held_back(position) for position in positions]),
            ("deaths with no case to charge", [record.uncharged_deaths for record in self._comparison.records]),
            ("not judged, in all", [self._unjudged(position) for position in positions]),
        ]
        return (row for row in rows if any(cell if isinstance(cell, int) else cell.number for cell in row[1]))


def recommendation_lines(runs: list[Run]) -> Iterator[str]:
    answer = Recommendation(runs).answer()
    yield from (f"{letter(position)}  {run.title}" for position, run in enumerate(runs))
    yield answer.lead
    yield from (f"  {plain(reason)}" for reason in answer.reasons)
