"""Which of several runs to choose, with the reasons, for the page and the terminal alike."""

from collections.abc import Iterator
from itertools import combinations, product
from string import ascii_uppercase

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.conformance import commonest_types
from rmacheck.report.phrases import Answer, Cases, Phrase, joined, plain
from rmacheck.report.wording import counted, how_often
from rmacheck.results.harm import Effect, Rarity, effect_of, rarity_of
from rmacheck.results.preference import HARM_LEVELS, Comparison, HarmLevel
from rmacheck.results.run import Result, Run


def letter(position: int) -> str:
    return ascii_uppercase[position % 26] * (position // 26 + 1)


class Recommendation:
    def __init__(self, runs: list[Run]) -> None:
        self._runs, self._comparison = runs, Comparison(runs)
        self._failing: list[dict[HarmLevel, list[Result]]] = [{level: [] for level in HARM_LEVELS} for _ in runs]
        for run, failing in zip(runs, self._failing):
            for result in (result for result in run.results if result.outcome["verdict"] in FAILING):
                failing[effect_of(result.outcome), rarity_of(result.case)].append(result)

    def _name(self, position: int) -> str:
        return f"{letter(position)} ({self._runs[position].title})"

    def _failed(self, position: int, level: HarmLevel, noun: str = "") -> Cases:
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

    def _advantage(self, own: int, rival: int, levels: list[HarmLevel]) -> Phrase:
        """The gravest point on which `own` does better, in counts that the table has too."""
        a, b = letter(own), letter(rival)
        if not levels:
            ours, theirs = (how_often(self._comparison.harms[at].uncharged_deaths) for at in (own, rival))
            return [f"With no case to charge, {b} died or hung {theirs}, and {a} {ours}."]
        for level in HARM_LEVELS:
            fewer, more = self._failed(own, level), self._failed(rival, level, "case")
            if fewer.number < more.number and any(
                level[0] <= effect and level[1] <= rarity for effect, rarity in levels
            ):
                subject = (
                    f"{b} shows {level[0].words} on {level[1].words} ({commonest_types(self._failing[rival][level])})"
                )
                return [f"{subject} in ", more, f", and {a} in ", fewer if fewer.number else "none", "."]
        fewer, more = self._held_back(own), self._held_back(rival, "case")
        if fewer.number < more.number:
            return ["Failures held back ", more, f" of {b}, and ", fewer, f" of {a}."]
        return [f"{b} did not run cases that {a} fails, so it gets no credit for them."]

    def _obstacles(self, own: int, rival: int) -> list[Phrase]:
        a, b = letter(own), letter(rival)
        deaths = how_often(self._comparison.harms[own].uncharged_deaths)
        sentences = {
            "partial": f"{a} is partial, so it may have more faults.",
            "unjudged": f"{a} did not judge over a tenth of what {b} did.",
            "uncharged": f"{a} died or hung {deaths} with no case to charge, which no program can steer clear of.",
            "deadly": f"{a} crashes or hangs far more often than {b}, counting the cases that this held back.",
        }
        return [[sentences[name]] for name in self._comparison.matchups[own, rival].obstacles]

    def _undecided(self, a: int, b: int) -> Phrase:
        matchups, both = self._comparison.matchups, f"{letter(a)} and {letter(b)}"
        if "same build" in matchups[a, b].obstacles:
            return [f"{both} are runs of one build with the same settings; `rmacheck diff` lists what changed."]
        sides = [pair for pair in ((a, b), (b, a)) if matchups[pair].better]
        phrases = [self._advantage(*pair, matchups[pair].better) for pair in sides]
        if len(sides) == 1 and matchups[sides[0]].worse and not matchups[sides[0]].obstacles:
            phrases.append(self._advantage(*sides[0][::-1], matchups[sides[0]].worse))
        phrases = phrases or [[f"No failure sets {both} clearly apart."]]
        phrases += [*self._obstacles(a, b), *self._obstacles(b, a)]
        return [piece for phrase in phrases for piece in (" ", *phrase)][1:]

    def _types_that_fail(self) -> Iterator[Phrase]:
        """On which types most of each run's failures lie. It is said only if the runs differ in that."""
        parts: list[Phrase] = []
        rarities = set()
        for position, rarity in product(range(len(self._runs)), Rarity):
            own = [result for effect in Effect for result in self._failing[position][effect, rarity]]
            if 2 * len(own) > sum(map(len, self._failing[position].values())):
                rarities.add(rarity)
                cases = Cases(len(own), {"run": letter(position), "verdict": "failing", "rarity": rarity.value}, "")
                parts.append([f"on {rarity.words} in {letter(position)} (", cases, f": {commonest_types(own)})"])
        if len(rarities) > 1:
            yield ["Most failures are ", *joined(parts, ", and "), "."]

    def _deaths(self) -> Iterator[Phrase]:
        parts: list[Phrase] = []
        for position, harm in enumerate(self._comparison.harms):
            uncharged = f" (and {harm.uncharged_deaths:,} uncharged)" if harm.uncharged_deaths else ""
            parts.append([self._died(position), f"{uncharged} in {letter(position)}"])
        if any(self._died(at).number or harm.uncharged_deaths for at, harm in enumerate(self._comparison.harms)):
            yield ["Crashes and hangs: ", *joined(parts), "."]
        unjudged = [self._unjudged(position) for position in range(len(self._runs))]
        if any(cases.number for cases in unjudged):
            yield ["Not judged: ", *joined([[cases, f" in {cases.filters['run']}"] for cases in unjudged]), "."]

    def answer(self) -> Answer:
        comparison, chosen = self._comparison, self._comparison.recommended
        beaten_by = {loser: winner for winner, loser in comparison.wins if chosen in (None, winner)}
        reasons: list[Phrase] = [
            [
                f"{letter(winner)} does less harm than {letter(loser)}. ",
                *self._advantage(winner, loser, comparison.matchups[winner, loser].better),
            ]
            for loser, winner in sorted(beaten_by.items())
        ]
        if chosen is None:
            reasons += [self._undecided(*pair) for pair in combinations(comparison.unbeaten, 2)]
            return Answer(
                "inconclusive",
                "These runs support no recommendation.",
                [*reasons, *self._types_that_fail(), *self._deaths()],
            )
        reasons += [*self._types_that_fail(), *self._deaths()]
        if findings := len(self._runs[chosen].findings):
            reasons.append([f"{letter(chosen)} breaks the standard too: see its {counted(findings, 'finding')}."])
        return Answer("pass", f"Of these, choose {self._name(chosen)}.", reasons)

    def table(self) -> Iterator[tuple[str, list[Cases | int]]]:
        """A row for each kind of harm that some run showed, with a count for each run."""
        positions = range(len(self._runs))
        rows: list[tuple[str, list[Cases | int]]] = [
            (f"{level[0].words} on {level[1].words}", [self._failed(position, level) for position in positions])
            for level in HARM_LEVELS
        ]
        rows += [
            ("held back after a failure", [self._held_back(position) for position in positions]),
            ("deaths with no case to charge", [harm.uncharged_deaths for harm in self._comparison.harms]),
            ("not judged, in all", [self._unjudged(position) for position in positions]),
        ]
        return (row for row in rows if any(cell if isinstance(cell, int) else cell.number for cell in row[1]))


def recommendation_lines(runs: list[Run]) -> Iterator[str]:
    answer = Recommendation(runs).answer()
    yield from (f"{letter(position)}  {run.title}" for position, run in enumerate(runs))
    yield answer.lead
    yield from (f"  {plain(reason)}" for reason in answer.reasons)
