"""Holds what a buffer contains against what its plan expects."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.compile.parts import Strip, Traffic, cells, value_mask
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


def _example(traffic: Traffic, strip: Strip, where: str, row: int, observed: bytes) -> Example:
    element = traffic.element
    expected, seen = element.show(strip.after.values[row]), element.show(element.decode(observed))
    if expected == seen:
        expected, seen = bytes(strip.after.encoded[row]).hex(" "), observed.hex(" ")
    example = Example(where=where, expected=expected, observed=seen)
    if strip.before:
        example["before"] = element.show(strip.before.values[row])
    if strip.operand:
        example["operand"] = element.show(strip.operand.values[row])
    return example


class _Tally:
    """The wrong elements of one buffer."""

    def __init__(self, traffic: Traffic, buffer: str, observed: Any) -> None:
        self.traffic, self.buffer = traffic, buffer
        self.observed = cells(observed, traffic.element)
        self.wrong = self.untouched = self.ties = self.total = 0
        self.examples: list[Example] = []

    def add(self, strip: Strip, first: int, slot_base: int, where: Any, rows: Any) -> None:
        traffic, element = self.traffic, self.traffic.element
        seen, expected = self.observed[where.ravel()], strip.after.encoded.take(rows.ravel())
        if traffic.bit_exact:
            wrong = changed_cells(element, expected, seen)
        else:
            # Any true value may be written, but one that was only fetched or left alone must be the same.
            as_truth = traffic.truth_only and strip.after.name != "before"
            wrong = wrong_values(element, expected, seen, as_truth=as_truth)
        self.total += len(seen)
        if not len(wrong):
            return
        wrong_rows = rows.ravel()[wrong]
        self.wrong += len(wrong)
        before = (strip.before.encoded if strip.before else strip.after.inverted).take(wrong_rows)
        self.untouched += len(wrong) - len(wrong_values(element, before, seen[wrong], as_truth=False))
        if element.form == "pair" and strip.before and strip.operand:
            tied = np.array([old[0] == new[0] for old, new in zip(strip.before.values, strip.operand.values)])
            self.ties += int(tied[wrong_rows].sum())
        for position in wrong[: MOST_EXAMPLES - len(self.examples)].tolist():
            slot, index = divmod(position, where.shape[1])
            label = f"{self.buffer} {slot_base + slot}, element {first + index}"
            self.examples.append(_example(traffic, strip, label, rows.ravel()[position], bytes(seen[position])))

    def problem(self) -> Problem:
        if self.buffer == "result":
            symptom = "no_fetch" if self.untouched == self.wrong else "wrong_fetch"
        elif self.ties == self.wrong:
            symptom = "wrong_tie"
        else:
            symptom = "unchanged" if self.untouched == self.wrong else "wrong_value"
        return Problem(symptom, f"{self.wrong} of {self.total} {self.buffer} elements are wrong", self.examples)


def compare(traffic: Traffic, buffer: str, observed: Any, *, updated: bool = True) -> list[Problem]:
    """Without `updated`, the buffer is one that no call was aimed at."""
    expected = traffic.image(buffer, after=updated)
    if expected == observed:
        return []
    if len(expected) > _LARGEST_REMEMBERED:
        return _differences(traffic, buffer, observed, updated)
    # Other calls and windows mostly leave the very same bytes.
    return list(_remembered(traffic, buffer, bytes(observed), updated))


def _differences(traffic: Traffic, buffer: str, observed: Any, updated: bool) -> list[Problem]:
    element, expected = traffic.element, traffic.image(buffer, after=updated)
    stray = changed_cells(element, expected, observed)
    problems = []
    if updated and buffer != "origin":
        tally, slot_base = _Tally(traffic, buffer, observed), 0
        is_element = np.zeros(traffic.lengths[buffer], bool)
        for batch in traffic.batches:
            for strip in (strip for strip in batch.strips if strip.place.buffer == buffer):
                for first in range(strip.first, strip.stop, _CHUNK):
                    where, rows = batch.locate(strip, first, min(first + _CHUNK, strip.stop))
                    is_element[where] = True
                    tally.add(strip, first, slot_base, where, rows)
            slot_base += batch.slots
        stray = stray[~is_element[stray]]
        problems = [tally.problem()] if tally.wrong else []
    return [*problems, stray_write(buffer, element, expected, observed, stray)] if len(stray) else problems


_remembered = lru_cache(maxsize=12)(_differences)
