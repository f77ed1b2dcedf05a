"""The difference between two runs, in words."""

from collections.abc import Iterator

from rmacheck.cases.selection import simplicity
from rmacheck.report.text import counted, describe_death
from rmacheck.results.diff import Difference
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
        case_id: finding.sentence for finding in (source.findings if source else []) for case_id in finding.cases
    }
    groups: dict[str, list[Result]] = {}
    for result in results:
        reason = sentences.get(result.case.id) or f"{result.verdict}: {result.outcome.get('detail', 'before')}"
        groups.setdefault(reason, []).append(result)
    for reason, members in groups.items():
        yield f"  {reason} ({counted(len(members), 'case')})"
        yield from _listed(members, everything)


def describe_changes(old: Run, new: Run, difference: Difference, *, everything: bool) -> Iterator[str]:
    yield f"From {old.title} ({old.header['started']}) to {new.title} ({new.header['started']})"
    for title, results, source, always in (
        ("Broke", difference.broke, new, True),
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
