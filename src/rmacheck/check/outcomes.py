"""Holds what several loads found against the outcomes that they may make together."""

from collections.abc import Sequence
from functools import lru_cache

from rmacheck.check.loads import place_of
from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.program.form import ANY_TRUE, OneOf, Program, Read
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, Value

_MOST_SHOWN = 4


@lru_cache(maxsize=1 << 12)
def _matches(element: Representation, value: Value, data: bytes) -> bool:
    observed = element.decode(data)
    return bool(observed != 0) if value == ANY_TRUE else oracle.same(value, observed)


def _example(read: Read, number: int, allowed: list[Value], data: bytes) -> Example:
    element = read.load.expected.element
    shown = [value if value == ANY_TRUE else element.show(value) for value in allowed[:_MOST_SHOWN]]
    return {
        "where": place_of(read.load, read.rank, read.positions[number]),
        "expected": " or ".join([*shown, "another"] if len(allowed) > _MOST_SHOWN else shown),
        "observed": element.show(element.decode(data)),
    }


def _alone(program: Program, read: Read, number: int, allowed: list[Value], data: bytes) -> Problem:
    """For a value that is in no outcome at all."""
    extent, before = len(data), read.load.before
    start = read.positions[number] * extent
    if program.arrays[read.load.array].window:
        symptom = "wrong_value"
    else:
        symptom = "no_fetch" if before and before.image(read.rank)[start : start + extent] == data else "wrong_fetch"
    detail = f"an element of {read.load.array} is wrong on rank {read.rank}"
    return Problem(symptom, detail, [_example(read, number, allowed, data)])


def _problem(program: Program, check: OneOf, number: int, seen: tuple[bytes, ...]) -> Problem | None:
    """Narrows the outcomes down read by read, so that it can tell which read none of the rest allows."""
    left, examples = list(check.outcomes), []
    for column, (read, data) in enumerate(zip(check.reads, seen)):
        allowed = list(dict.fromkeys(outcome[column] for outcome in check.outcomes))
        fitting = {value for value in allowed if _matches(read.load.expected.element, value, data)}
        if not fitting:
            return _alone(program, read, number, allowed, data)
        if left:
            examples.append(_example(read, number, list(dict.fromkeys(outcome[column] for outcome in left)), data))
            left = [outcome for outcome in left if outcome[column] in fitting]
    if left:
        return None
    others = "; ".join(f"{example['where']} is {example['observed']}" for example in examples[:-1])
    detail = f"no allowed order gives {examples[-1]['observed']} at {examples[-1]['where']} when {others}"
    return Problem("no_serial_order", detail, examples[-1:])


def judge_outcomes(program: Program, check: OneOf, loaded: Sequence[bytes]) -> list[Problem]:
    """`loaded` has all that each read's load found."""
    columns = [
        [data[position * extent : (position + 1) * extent] for position in read.positions]
        for read, data in zip(check.reads, loaded)
        for extent in [read.load.expected.element.extent]
    ]
    firsts: dict[tuple[bytes, ...], int] = {}
    for number, seen in enumerate(zip(*columns)):
        firsts.setdefault(seen, number)
    problems = (_problem(program, check, number, seen) for seen, number in firsts.items())
    first = next(filter(None, problems), None)
    return [first] if first else []
