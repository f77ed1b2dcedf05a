"""Holds the elements that a program loads against the values that they may have."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rmacheck.check.compare import MOST_EXAMPLES
from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.program.form import ANY_TRUE, Array
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, Value

_MOST_SHOWN = 4


@lru_cache(maxsize=1 << 12)
def _allows(allowed: tuple[Value, ...], element: Representation, data: bytes) -> bool:
    observed = element.decode(data)
    return any(observed != 0 if value == ANY_TRUE else oracle.same(value, observed) for value in allowed)


def wrong_loads(
    array: Array, memory: Any, at: int, expected: Sequence[tuple[Value, ...]], rank: int, line: int
) -> list[Problem]:
    element, extent = array.element, array.element.extent
    data = bytes(memory[at * extent : (at + len(expected)) * extent])
    raw = [data[start : start + extent] for start in range(0, len(data), extent)]
    # Decoding is slow, and a long array holds few distinct values.
    misfits = {(allowed, item) for allowed, item in set(zip(expected, raw)) if not _allows(allowed, element, item)}
    wrong = [index for index, pair in enumerate(zip(expected, raw)) if pair in misfits] if misfits else []
    if not wrong:
        return []

    def example(index: int) -> Example:
        shown = [value if value == ANY_TRUE else element.show(value) for value in expected[index][:_MOST_SHOWN]]
        return {
            "where": f"rank {rank}, {array.name}[{at + index}]{f' (line {line})' if line else ''}",
            "expected": " or ".join(shown + ["another"] * (len(expected[index]) > _MOST_SHOWN)),
            "observed": element.show(element.decode(raw[index])),
        }

    unwritten = not array.window and all(element.decode(raw[index]) == array.initial[0] for index in wrong)
    symptom = "wrong_value" if array.window else "no_fetch" if unwritten else "wrong_fetch"
    detail = f"{len(wrong)} of {len(raw)} elements of {array.name} are wrong on rank {rank}"
    return [Problem(symptom, detail, list(map(example, wrong[:MOST_EXAMPLES])))]
