"""Holds what a buffer contains against what its pattern expects."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.program.pattern import Pattern, Range, cells, value_mask
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation

MOST_EXAMPLES = 3
_CHUNK = 1 << 20
_LARGEST_REMEMBERED = 1 << 19


def changed_cells(element: Representation, expected: Any, observed: Any) -> NDArray[np.int64]:
    word = f"u{min(element.extent, 8)}"
    differs = np.flatnonzero(np.frombuffer(expected, word) != np.frombuffer(observed, word))
    if element.extent <= 8 or not len(differs):
        return differs
    differs //= element.extent // 8
    return np.compress(np.append(True, differs[1:] != differs[:-1]), differs)


@lru_cache(maxsize=1024)
def _same_value(element: Representation, expected: bytes, observed: bytes, as_truth: bool) -> bool:
    return oracle.same(element.decode(expected), element.decode(observed), as_truth=as_truth)


def wrong_values(
    element: Representation, expected: NDArray[np.void], observed: NDArray[np.void], *, as_truth: bool
) -> NDArray[np.int64]:
    """Which of these elements differ by value, whatever their padding holds."""
    if element.padded:
        mask = value_mask(element)
        expected, observed = (
            cells(side.view(np.uint8).reshape(-1, len(mask)) & mask, element) for side in (expected, observed)
        )
    suspects = changed_cells(element, expected, observed)
    if not as_truth and all(part.kind != "real" for part in element.parts):
        return suspects
    # A long buffer holds few distinct pairs of values, and decoding is slow.
    both = np.stack([expected[suspects], observed[suspects]], axis=1).view(f"V{2 * element.extent}").ravel().tolist()
    half = element.extent
    right = {pair for pair in set(both) if _same_value(element, pair[:half], pair[half:], as_truth)}
    return suspects[[pair not in right for pair in both]] if right else suspects


def stray_write(
    buffer: str, element: Representation, expected: Any, observed: Any, where: NDArray[np.int64]
) -> Problem:
    examples: list[Example] = [
        {
            "where": f"{buffer} buffer, byte {cell * element.extent}",
            "expected": bytes(cells(expected, element)[cell]).hex(" "),
            "observed": bytes(cells(observed, element)[cell]).hex(" "),
        }
        for cell in where[:MOST_EXAMPLES].tolist()
    ]
    symptom = "origin_changed" if buffer == "origin" else "stray_write"
    return Problem(symptom, f"{len(where)} cell(s) of the {buffer} buffer changed that no call may write", examples)


def _example(pattern: Pattern, span: Range, where: str, row: int, observed: bytes) -> Example:
    element = pattern.element
    expected, seen = element.show(span.after.values[row]), element.show(element.decode(observed))
    if expected == seen:
        expected, seen = bytes(span.after.encoded[row]).hex(" "), observed.hex(" ")
    example = Example(where=where, expected=expected, observed=seen)
    if span.before:
        example["before"] = element.show(span.before.values[row])
    if span.operand:
        example["operand"] = element.show(span.operand.values[row])
    return example


class _Tally:
    """The wrong elements of one buffer."""

    def __init__(self, pattern: Pattern, buffer: str, observed: Any) -> None:
        self.pattern, self.buffer = pattern, buffer
        self.observed = cells(observed, pattern.element)
        self.wrong = self.untouched = self.ties = self.total = 0
        self.examples: list[Example] = []

    def add(self, span: Range, first: int, slot_base: int, where: Any, rows: Any) -> None:
        pattern, element = self.pattern, self.pattern.element
        seen, expected = self.observed[where.ravel()], span.after.encoded.take(rows.ravel())
        if pattern.bit_exact:
            wrong = changed_cells(element, expected, seen)
        else:
            # Any true value may be written, but one that was only fetched or left alone must be the same.
            as_truth = pattern.truth_only and span.after.name != "before"
            wrong = wrong_values(element, expected, seen, as_truth=as_truth)
        self.total += len(seen)
        if not len(wrong):
            return
        wrong_rows = rows.ravel()[wrong]
        self.wrong += len(wrong)
        before = (span.before.encoded if span.before else span.after.inverted).take(wrong_rows)
        self.untouched += len(wrong) - len(wrong_values(element, before, seen[wrong], as_truth=False))
        if element.form == "pair" and span.before and span.operand:
            tied = np.array([old[0] == new[0] for old, new in zip(span.before.values, span.operand.values)])
            self.ties += int(tied[wrong_rows].sum())
        for position in wrong[: MOST_EXAMPLES - len(self.examples)].tolist():
            slot, index = divmod(position, where.shape[1])
            label = f"{self.buffer} {slot_base + slot}, element {first + index}"
            self.examples.append(_example(pattern, span, label, rows.ravel()[position], bytes(seen[position])))

    def problem(self) -> Problem:
        if self.buffer == "result":
            symptom = "no_fetch" if self.untouched == self.wrong else "wrong_fetch"
        elif self.ties == self.wrong:
            symptom = "wrong_tie"
        else:
            symptom = "unchanged" if self.untouched == self.wrong else "wrong_value"
        return Problem(symptom, f"{self.wrong} of {self.total} {self.buffer} elements are wrong", self.examples)


def compare(pattern: Pattern, buffer: str, observed: Any, *, updated: bool = True) -> list[Problem]:
    """Without `updated`, the buffer is one that no call was aimed at."""
    expected = pattern.image(buffer, after=updated)
    if expected == observed:
        return []
    if len(expected) > _LARGEST_REMEMBERED:
        return _differences(pattern, buffer, observed, updated)
    # Other calls and windows mostly leave the very same bytes.
    return list(_remembered(pattern, buffer, bytes(observed), updated))


def _differences(pattern: Pattern, buffer: str, observed: Any, updated: bool) -> list[Problem]:
    element, expected = pattern.element, pattern.image(buffer, after=updated)
    stray = changed_cells(element, expected, observed)
    problems = []
    if updated and buffer != "origin":
        tally, slot_base = _Tally(pattern, buffer, observed), 0
        is_element = np.zeros(pattern.lengths[buffer], bool)
        for batch in pattern.batches:
            for span in (span for span in batch.ranges if span.argument.array == buffer):
                for first in range(span.first, span.stop, _CHUNK):
                    where, rows = batch.locate(span, first, min(first + _CHUNK, span.stop))
                    is_element[where] = True
                    tally.add(span, first, slot_base, where, rows)
            slot_base += batch.slots
        stray = stray[~is_element[stray]]
        problems = [tally.problem()] if tally.wrong else []
    return [*problems, stray_write(buffer, element, expected, observed, stray)] if len(stray) else problems


_remembered = lru_cache(maxsize=12)(_differences)
