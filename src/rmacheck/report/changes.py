"""The difference between two runs, in words."""

from collections import Counter
from collections.abc import Iterator

from rmacheck.cases.selection import simplicity
from rmacheck.report.text import describe_death
from rmacheck.report.wording import counted
from rmacheck.results.diff import Difference, differing_conditions
from rmacheck.results.fates import STILL_THERE, Fate, fates
from rmacheck.results.harm import by_harm
from rmacheck.results.run import Result, Run

_SHOWN = 3


def _listed(results: list[Result], everything: bool) -> Iterator[str]:
    ordered = sorted(results, key=lambda result: simplicity(result.case))
    yield from (f"    {result.case.id}  {result.verdict}" for result in ordered[: None if everything else _SHOWN])
    if not everything and len(ordered) > _SHOWN:
        yield f"    and {len(ordered) - _SHOWN:,} more"


def _grouped(results: list[Result], source: Run | None, everything: bool) -> Iterator[str]:
    """By the findings of `source`, or else by the reason given."""
    sentences = {
        case_id: finding.heading for finding in (source.findings if source else []) for case_id in finding.cases
    }
    groups: dict[str, list[Result]] = {}
    for result in results:
        reason = sentences.get(result.case.id) or f"{result.verdict}: {result.outcome.get('detail', 'before')}"
        groups.setdefault(reason, []).append(result)
    for reason, members in groups.items():
        yield f"  {reason} ({counted(len(members), 'case')})"
        yield from _listed(members, everything)


def describe_fate(fate: Fate) -> str:
    numbers = {"fail": fate.failing, "pass": fate.passing, "were not judged": fate.unjudged}
    told = ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number)
    symptoms = f"; new symptoms: {', '.join(fate.new_symptoms)}" if fate.new_symptoms else ""
    return f"{fate.state}: {fate.finding.heading}\n      {fate.finding.key}; of its cases, {told}{symptoms}"


def _findings(old: Run, new: Run) -> Iterator[str]:
    failed = {case_id for finding in old.findings for case_id in finding.cases}
    keys, found = {finding.key for finding in old.findings}, fates(old, new, by_harm(old))
    fresh = [each for each in by_harm(new) if each.key not in keys and failed.isdisjoint(each.cases)]
    states = Counter(["new"] * len(fresh) + [fate.state for fate in found])
    yield f"Findings: {', '.join(f'{number} {state}' for state, number in states.items()) or 'none in either run'}"
    yield from (f"  new: {each.heading}\n      {each.key}; {counted(len(each.cases), 'case')}" for each in fresh)
    yield from (f"  {describe_fate(fate)}" for fate in found if fate.state != STILL_THERE)


def describe_conditions(old: Run, new: Run) -> list[str]:
    differing = differing_conditions(old, new)
    if not differing:
        return ["Both runs recorded the same library and settings."]
    return ["What was tested has changed:", *(f"  {line}" for line in differing)]


def describe_changes(old: Run, new: Run, difference: Difference, *, everything: bool) -> Iterator[str]:
    yield f"From {old.title} ({old.header['started']}) to {new.title} ({new.header['started']})"
    yield from describe_conditions(old, new)
    yield from _findings(old, new)
    for title, results, source, always in (
        ("Broke", difference.broke, new, True),
        ("Lost, since the library no longer takes them", difference.lost, None, False),
        ("Failing, and not judged before", difference.newly_seen, new, False),
        ("Fixed", difference.fixed, old, True),
        ("No longer judged", difference.no_longer_judged, None, True),
    ):
        if results or always:
            yield f"{title}: {counted(len(results), 'case')}"
            yield from _grouped(results, source, everything)
    if deaths := difference.new_deaths:
        yield f"New crashes and hangs with no case to charge: {len(deaths):,}"
        yield from (f"    {describe_death(death)}" for death in deaths[: None if everything else _SHOWN])
    if difference.absent:
        yield f"No longer judged, since the new run lacks them: {counted(len(difference.absent), 'case')}"
        yield from _listed(difference.absent, everything)
