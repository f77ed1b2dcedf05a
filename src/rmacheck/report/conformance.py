"""Did the library break the standard in anything that was tried, and where does that hurt?"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.phrases import Cases, Phrase, joined
from rmacheck.report.text import counted
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.harm import Rarity, rarity_of, types_of
from rmacheck.results.run import Result, Run

_MOST_TYPES = 3


class Answer(NamedTuple):
    mark: str  # a verdict
    lead: str
    reasons: list[Phrase]


def commonest_types(results: Iterable[Result]) -> str:
    """As in "INT, LONG, UNSIGNED and others"."""
    times = Counter(name for result in results for name in dict.fromkeys(types_of(result.case)))
    names = [name for name, _ in times.most_common(_MOST_TYPES)]
    return ", ".join(names) + " and others" * (len(times) > _MOST_TYPES)


def _by_rarity(failing: list[Result]) -> Phrase:
    groups = {rarity: [result for result in failing if rarity_of(result.case) == rarity] for rarity in Rarity}
    parts: list[Phrase] = [
        [
            Cases(len(group), {"verdict": "failing", "rarity": rarity.value}, ""),
            f" on {rarity.words} ({commonest_types(group)})",
        ]
        for rarity, group in groups.items()
        if group
    ]
    return [*joined(parts), "."]


def conformance(run: Run) -> Answer:
    judged = sum(result.outcome["verdict"] in JUDGED for result in run.results)
    failing = [result for result in run.results if result.outcome["verdict"] in FAILING]
    deaths = sum(map(is_the_librarys, run.deaths))
    of_judged = Cases(judged, {"verdict": "judged"}, "judged case")
    reasons: list[Phrase] = []
    if failing:
        mark, lead = "fail", "It breaks the standard."
        failed = Cases(len(failing), {"verdict": "failing"}, "")
        reasons.append(["It failed ", failed, " of ", of_judged, ": ", *_by_rarity(failing)])
    elif deaths:
        mark, lead = "fail", "It crashed or hung, though no single case failed."
        reasons.append(["It failed none of ", of_judged, "."])
    elif not judged:
        mark, lead = "inconclusive", "No case could be judged."
    else:
        mark = "inconclusive" if run.header["stopped"] else "pass"
        lead = f"It kept the standard in all that was tried{', but the run is partial' * bool(run.header['stopped'])}."
        reasons.append(["It failed none of ", of_judged, "."])
    if deaths:
        reasons.append([f"{counted(deaths, 'time')} it died or hung with no case to charge."])
    if unjudged := len(run.results) - judged:
        reasons.append(["Nothing is known of ", Cases(unjudged, {"verdict": "unjudged"}, "more case"), "."])
    return Answer(mark, lead, reasons)
