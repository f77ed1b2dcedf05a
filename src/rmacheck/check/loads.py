"""Holds what a load found against the contents that it expects."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.program.contents import Cells, Fill, cells, value_mask
from rmacheck.program.form import ANY_TRUE, Load
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation

MOST_EXAMPLES = 3
_LARGEST_REMEMBERED = 1 << 19


def changed_cells(element: Representation, expected: Any, observed: Any) -> Cells:
    word = f"u{min(element.extent, 8)}"
    differs = np.flatnonzero(np.frombuffer(expected, word) != np.frombuffer(observed, word))
    if element.extent <= 8 or not len(differs):
        return differs
    differs //= element.extent // 8
    return np.compress(np.append(True, differs[1:] != differs[:-1]), differs)


@lru_cache(maxsize=1024)
def _same_value(element: Representation, expected: bytes, observed: bytes, as_truth: bool) -> bool:
    return oracle.same(element.decode(expected), element.decode(observed), as_truth=as_truth)


def wrong_values(element: Representation, expected: NDArray[np.void], observed: NDArray[np.void], match: str) -> Cells:
    """Which of these elements differ. `match` is that of a table."""
    if element.padded and match != "bytes":
        mask = value_mask(element)
        expected, observed = (
            cells(side.view(np.uint8).reshape(-1, len(mask)) & mask, element) for side in (expected, observed)
        )
    suspects = changed_cells(element, expected, observed)
    if match == "bytes" or (match == "value" and all(part.kind != "real" for part in element.parts)):
        return suspects
    # A long buffer holds few distinct pairs of values, and decoding is slow.
    both = np.stack([expected[suspects], observed[suspects]], axis=1).view(f"V{2 * element.extent}").ravel().tolist()
    half = element.extent
    right = {pair for pair in set(both) if _same_value(element, pair[:half], pair[half:], match == "truth")}
    return suspects[[pair not in right for pair in both]] if right else suspects


def at_owner(load: Load) -> str:
    """What follows a place in another rank's memory, as a step writes it."""
    return "" if load.owner is None else f"@{load.owner}"


def place_of(load: Load, rank: int, cell: int) -> str:
    line = f" (line {load.line})" if load.line else ""
    return f"rank {rank}, {load.array}[{load.at + cell}]{at_owner(load)}{line}"


def stray_write(load: Load, rank: int, expected: Any, observed: Any, where: Cells, symptom: str) -> Problem:
    element = load.expected.element
    examples: list[Example] = [
        {
            "where": place_of(load, rank, cell),
            "expected": bytes(cells(expected, element)[cell]).hex(" "),
            "observed": bytes(cells(observed, element)[cell]).hex(" "),
        }
        for cell in where[:MOST_EXAMPLES].tolist()
    ]
    return Problem(symptom, f"{len(where)} element(s) of {load.array} changed that no call may write", examples)


class _Tally:
    """The wrong elements of one load."""

    def __init__(self, load: Load, rank: int, observed: Any) -> None:
        self._load, self._rank, self._element = load, rank, load.expected.element
        self._observed = cells(observed, self._element)
        self.wrong = self._unchanged = self._ties = self._total = 0
        self._examples: list[Example] = []

    def _before(self, where: Any) -> NDArray[np.void]:
        assert self._load.before
        return cells(self._load.before.image(self._rank), self._element)[where]  # type: ignore[no-any-return]

    def add(self, fill: Fill, indexes: range, where: Cells, rows: Cells) -> None:
        element, seen = self._element, self._observed.take(where)
        wrong = wrong_values(element, fill.table.encoded.take(rows), seen, fill.table.match)
        self._total += len(seen)
        self.wrong += len(wrong)
        if len(wrong) and self._load.before:
            before = self._before(where[wrong])
            self._unchanged += len(wrong) - len(wrong_values(element, before, seen[wrong], "value"))
            if fill.operand and fill.table.breaks_ties:
                _, firsts, counts = np.unique(rows[wrong], return_index=True, return_counts=True)
                for first, count in zip(firsts.tolist(), counts.tolist()):
                    is_tie = element.decode(bytes(before[first]))[0] == fill.operand.values[rows[wrong[first]]][0]
                    self._ties += count if is_tie else 0
        for position in wrong[: MOST_EXAMPLES - len(self._examples)].tolist():
            self._examples.append(
                self._example(fill, indexes[position % len(indexes)], int(where[position]), rows[position])
            )

    def _example(self, fill: Fill, index: int, cell: int, row: int) -> Example:
        element, load, data = self._element, self._load, bytes(self._observed[cell])
        expected, observed = element.show(fill.table.values[row]), element.show(element.decode(data))
        if expected == observed:
            expected, observed = bytes(fill.table.encoded[row]).hex(" "), data.hex(" ")
        elif fill.table.match == "truth" and fill.table.values[row]:
            expected = ANY_TRUE
        # Among guards and gaps, the position in the array says little.
        within = f", element {index} of its call" if fill.loops and fill.shape.elements > 1 else ""
        example = Example(where=place_of(load, self._rank, cell) + within, expected=expected, observed=observed)
        if load.before and fill.operand:
            example["before"] = element.show(element.decode(bytes(self._before(cell))))
            example["operand"] = element.show(fill.operand.values[row])
        return example

    def problem(self, *, in_window: bool) -> Problem:
        if not in_window:
            symptom = "no_fetch" if self._unchanged == self.wrong else "wrong_fetch"
        elif self._ties == self.wrong:
            symptom = "wrong_tie"
        else:
            symptom = "unchanged" if self._unchanged == self.wrong else "wrong_value"
        detail = f"{self.wrong} of {self._total} elements of {self._load.array} are wrong on rank {self._rank}"
        return Problem(symptom, detail, self._examples)


def _differences(load: Load, in_window: bool, rank: int, observed: Any) -> list[Problem]:
    expected = load.expected
    stray = changed_cells(expected.element, expected.image(rank), observed)
    if load.untouched:
        symptom = "stray_write" if in_window else "origin_changed"
        return [stray_write(load, rank, expected.image(rank), observed, stray, symptom)]
    tally, is_filled = _Tally(load, rank, observed), np.zeros(expected.length, bool)
    for fill in expected.fills:
        for indexes, where, rows in fill.pieces(rank):
            is_filled[where] = True
            tally.add(fill, indexes, where.ravel(), rows.ravel())
    problems = [tally.problem(in_window=in_window)] if tally.wrong else []
    if expected.seed is not None and len(stray := stray[~is_filled[stray]]):
        problems.append(stray_write(load, rank, expected.image(rank), observed, stray, "stray_write"))
    return problems


_remembered = lru_cache(maxsize=12)(_differences)


def judge_load(load: Load, rank: int, observed: Any, *, in_window: bool) -> list[Problem]:
    expected = load.expected
    if (expected.seed is None and not expected.fills) or expected.image(rank) == observed:
        return []
    if len(observed) > _LARGEST_REMEMBERED:
        return _differences(load, in_window, rank, observed)
    # Other calls and windows mostly leave the very same bytes.
    return list(_remembered(load, in_window, rank, bytes(observed)))
