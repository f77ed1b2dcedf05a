"""Which traits the programs of an exploration had, and which of them met in one program."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

from rmacheck.cases.program_features import Uses

_MOST_NAMED = 5


class Coverage:
    def __init__(self) -> None:
        self._programs = Counter[str]()
        self._met: dict[str, set[str]] = {}
        self._generated: set[str] = set()

    def generated(self, uses: Uses) -> None:
        self._generated |= uses

    def judged(self, uses: Uses) -> None:
        self._programs.update(uses)
        for name in uses:
            self._met.setdefault(name, set()).update(uses)

    def record(self) -> dict[str, Any]:
        pairs = list(combinations(sorted(self._generated), 2))
        unmet = [[a, b] for a, b in pairs if b not in self._met.get(a, ())]
        return {
            "traits": {name: self._programs[name] for name in sorted(self._generated)},
            "pairs_met": len(pairs) - len(unmet),
            "pairs_not_met": unmet,
        }


def coverage_lines(record: dict[str, Any]) -> Iterator[str]:
    programs, unmet = record["traits"], record["pairs_not_met"]
    unused = [name for name, number in programs.items() if not number]
    yield (
        f"{len(programs) - len(unused)} traits were tried. {record['pairs_met']:,} pairs of traits met in a program, "
        f"and {len(unmet):,} did not; run.json lists them."
    )
    commonest = sorted(unmet, key=lambda pair: -programs[pair[0]] * programs[pair[1]])[:_MOST_NAMED]
    if commonest:
        yield f"The commonest that never met: {'; '.join(' with '.join(pair) for pair in commonest)}."
    if unused:
        yield f"Never tried: {', '.join(unused)}."
