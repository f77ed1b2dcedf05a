"""What to do about findings: the ways round each, and which settings cure what."""

from collections.abc import Iterable
from typing import NamedTuple

from rmacheck.findings.words import listing
from rmacheck.results.run import Finding, Workaround

_NOTABLE_SLOWDOWN = 1.1


def is_cure(workaround: Workaround) -> bool:
    return "of" in workaround and workaround.get("fixes") == workaround["of"]


def checked(workaround: Workaround) -> str:
    """How far a workaround was tried, and what came of it."""
    if "fixes" not in workaround or "of" not in workaround:
        return "tried on the least case only"  # in a run that an earlier release stored
    fixes, cases = workaround["fixes"], workaround["of"]
    parts = [f"fixes {fixes:,} of the {cases:,} failing cases tried"]
    if workaround.get("sampled"):
        which = f" ({workaround['broken']})" if "broken" in workaround else ""
        parts.append(f"breaks {workaround.get('breaks') or 'none'} of {workaround['sampled']:,} that passed{which}")
    if (slowdown := workaround.get("slowdown", 1)) >= _NOTABLE_SLOWDOWN:
        parts.append(f"takes {slowdown:.1f} times as long")
    if workaround.get("meets"):
        parts.append(f"but can lead into {listing(workaround['meets'], 'or')}")
    return ", ".join(parts)


def workaround_in_words(workaround: Workaround) -> str:
    return f"{workaround['says'].rstrip('.')} ({checked(workaround)})."


def best_first(workarounds: Iterable[Workaround]) -> list[Workaround]:
    def drawbacks(workaround: Workaround) -> tuple[bool, ...]:
        in_part = "of" in workaround and not is_cure(workaround)
        return bool(workaround.get("breaks")), bool(workaround.get("meets")), in_part, "of" not in workaround

    return sorted(workarounds, key=drawbacks)


class Cure(NamedTuple):
    settings: tuple[str, ...]
    effects: list[tuple[Finding, Workaround]]


def cures(findings: Iterable[Finding]) -> list[Cure]:
    """Each set of settings once, in the order of the first finding that it helps."""
    effects: dict[tuple[str, ...], list[tuple[Finding, Workaround]]] = {}
    for finding in findings:
        for workaround in best_first(finding.workarounds):
            if workaround.get("settings") and workaround.get("fixes") != 0:
                effects.setdefault(tuple(sorted(workaround["settings"])), []).append((finding, workaround))
    return [Cure(*entry) for entry in effects.items()]
