"""Did the library break the standard in anything that was tried, and where does that hurt?"""

from collections import Counter
from collections.abc import Iterable

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.phrases import Answer, Cases, Phrase, joined
from rmacheck.report.text import untested_fortran
from rmacheck.report.wording import counted, how_often
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.gate import mostly_unjudged
from rmacheck.results.harm import Rarity, rarest_types, rarity_of
from rmacheck.results.run import Result, Run

_MOST_TYPES = 3


def commonest_types(results: Iterable[Result]) -> str:
    """The types that most of these cases have, as in "INT, LONG, UNSIGNED and others"."""
    times = Counter(name for result in results for name in rarest_types(result.case))
    names = [name for name, _ in times.most_common(_MOST_TYPES)]
    return f"{', '.join(names)} and others" if len(times) > _MOST_TYPES else ", ".join(names)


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


def unjudged_suites(run: Run) -> list[str]:
    """The suites in which so few cases were judged that --require would object."""
    return [suite for suite in dict.fromkeys(case.suite for case, _ in run.results) if mostly_unjudged(run, [suite])]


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
        mark, caveat = ("inconclusive", ", but the run is partial") if run.header["stopped"] else ("pass", "")
        lead = f"It kept the standard in every case that was judged{caveat}."
        reasons.append(["It failed none of ", of_judged, "."])
    if deaths:
        reasons.append([f"It died or hung {how_often(deaths)} with no case to charge."])
    if unjudged := len(run.results) - judged:
        suites = " and ".join(unjudged_suites(run))
        among = f", with half or more of the {suites} cases" if judged and suites else ""
        reasons.append(["Not judged: ", Cases(unjudged, {"verdict": "unjudged"}), f"{among}."])
    reasons += [[sentence] for sentence in untested_fortran(run)]
    if avoided := run.header.get("exploration", {}).get("avoided"):
        reasons.append(
            [f"{counted(avoided, 'program')} would have met a fault that was known by then, and did not run."]
        )
    return Answer(mark, lead, reasons)
