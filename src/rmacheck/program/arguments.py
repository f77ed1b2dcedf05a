"""The rules on windows and on the arguments of each call, which need no other step."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from rmacheck.program.events import Breach
from rmacheck.program.form import (
    OWN,
    Argument,
    Array,
    Assign,
    Call,
    If,
    Poll,
    Program,
    Repeat,
    Segment,
    Step,
    While,
    Window,
    bodies_of,
)
from rmacheck.program.formula import Formula, Variables, evaluate, names_in
from rmacheck.program.loops import turns_of
from rmacheck.standard.layout import Shape
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, admits

_Fault = tuple[str, str]  # a rule, and how


@lru_cache(maxsize=1 << 12)
def _names_a_location_twice(shape: Shape) -> bool:
    return bool(shape.levels) and len(np.unique(shape.offsets)) < shape.elements


def as_call(step: Call | Poll) -> tuple[str, str | None]:
    """The name and the operator of the call that a step makes."""
    return (step.name, step.op) if isinstance(step, Call) else ("fetch_and_op", "NO_OP")


def _values(formula: Formula, variables: Variables) -> list[int]:
    """All that a formula gives in the turns of its loops. What registers decide is left to the schedules."""
    if isinstance(formula, int):
        return [formula]
    return np.unique(evaluate(formula, variables)).tolist() if names_in(formula) <= variables.keys() else []


def _operator(name: str, op: str | None, datatype: str) -> Iterator[_Fault]:
    row = CALLS[name]
    if not row.atomic:
        return
    if (op is not None) != row.takes_op or (op and op not in OPERATORS):
        yield "USE-OP", f"{name} takes {'a predefined' if row.takes_op else 'no'} operator"
    elif op == "NO_OP" and not row.fetches:
        yield "USE-OP", "NO_OP goes only to calls that fetch"
    elif DATATYPES[datatype].group == "character" and op in ("REPLACE", "NO_OP"):
        yield "OPEN-REPLACE-CHAR", f"{op} may not be defined for {datatype}"
    elif not admits(name, op, datatype):
        yield "USE-OP-TYPE", f"{op or name} is not defined for {datatype}"


def _buffers(program: Program, step: Call | Poll, variables: Variables) -> Iterator[_Fault]:
    (name, op), arguments = as_call(step), step.arguments
    target, origin, result = arguments.target, arguments.origin, arguments.result
    datatype, count = program.arrays[target.array].datatype, target.shape.elements
    for argument in (target, *arguments.local):
        array, (low, high) = program.arrays[argument.array], argument.shape.bounds
        if argument.view == ("INT", 2) and datatype == "2INT":
            if CALLS[name].atomic:  # Put and Get need only equal type signatures
                yield "OPEN-PAIR-VIEW", "a pair is passed as its two parts"
        elif (argument.view[0] if argument.view else array.datatype) != datatype:
            yield "USE-ONE-TYPE", f"{argument.array} is not passed as {datatype}"
        starts = _values(argument.at, variables)
        if starts and (starts[0] + low < 0 or starts[-1] + high > array.length):
            yield "USE-FIT", f"this call reaches outside {array.name}"
        if CALLS[name].single and (argument.shape.levels or argument.shape.elements != 1):
            yield "USE-FIT", f"{name} takes one element of a predefined type"
    if any(argument and _names_a_location_twice(argument.shape) for argument in (target, result)):
        yield "USE-NO-OVERLAP", "the target or result datatype names a location twice"
    if CALLS[name].fetches and (not result or result.shape.elements < count):
        yield "USE-FIT", "the target's data does not fit the result buffer"
    if CALLS[name].effect(op) == "NO_OP":
        if CALLS[name].single and not origin:
            yield "OPEN-FOP-NULL", "Fetch_and_op has no origin buffer"
    elif not origin or origin.shape.elements > count:
        yield "USE-FIT", "the origin's data does not fit the target buffer"
    elif origin.shape.elements < count:
        yield "OPEN-SHORT-ORIGIN", "the origin has fewer elements than the target buffer"


def _address(array: Array, segment: Segment, target: Argument, starts: list[int]) -> Iterator[_Fault]:
    extent = array.element.extent
    if array.offset + array.size > segment.size:
        yield "USE-FIT", f"{array.name} does not fit the target's window"
    if segment.unit > 1 and any((array.offset + at * extent) % segment.unit for at in starts):
        yield "USE-FIT", f"no displacement in units of {segment.unit} bytes reaches this element"
    if array.offset % array.element.alignment:
        yield "OPEN-ALIGN", f"{array.name} is misaligned"
    for at in starts if segment.regions and target.shape.elements else ():
        low, high = (array.offset + (at + end) * extent for end in target.shape.bounds)
        if not any(start <= low and high <= start + length for start, length in segment.regions):
            yield "USE-ATTACH", "this call does not stay inside one attached region"


def _of_call(program: Program, step: Call | Poll, variables: Variables) -> Iterator[_Fault]:
    target = step.arguments.target
    array = program.arrays[target.array]
    yield from _operator(*as_call(step), array.datatype)
    yield from _buffers(program, step, variables)
    if array.window != step.window:
        yield "USE-FIT", f"{array.name} is not in the window {step.window}"
        return
    for peer in _values(variables["rank"] if step.peer == OWN else step.peer, variables):
        if peer >= 0:
            segment = program.window(step.window).segment(peer)
            yield from _address(array, segment, target, _values(target.at, variables))


def _of_window(program: Program, window: Window) -> Iterator[_Fault]:
    for key, field in (("same_size", "size"), ("same_disp_unit", "unit")):
        if (key, "true") in window.info and len({getattr(segment, field) for segment in window.segments}) > 1:
            yield "USE-ASSERT", f"{key} is false for the window {window.name}"
    arrays = sorted((a for a in program.arrays.values() if a.window == window.name), key=lambda a: a.offset)
    for a, b in pairwise(arrays):
        # Conflicts are found by array, so no location may be in two.
        if a.offset + a.size > b.offset:
            yield "USE-SAME-TYPE", f"{a.name} and {b.name} give one location two types or displacements"


def _calls(steps: tuple[Step, ...], rank: int) -> Iterator[tuple[Call | Poll, Variables]]:
    """A rank's calls, each with the turns in which it is made, as far as no register decides them."""
    own = {"rank": rank}
    for step in (step for step in steps if step.ranks is None or rank in step.ranks):
        if isinstance(step, Call | Poll):
            yield step, own
        elif isinstance(step, Repeat | If) and not uses_registers((step,)):
            for turns in turns_of(step, own):
                yield from ((call, turns.variables) for call, _ in _calls((turns.step,), rank))
        else:
            yield from (call for body in bodies_of(step) for call in _calls(body, rank))


def uses_registers(steps: tuple[Step, ...], known: frozenset[str] = frozenset(["rank"])) -> bool:
    """Whether they set a register, or take a course that depends on one."""
    for step in steps:
        if isinstance(step, Assign | While) or (isinstance(step, If) and not names_in(step.condition) <= known):
            return True
        for body in bodies_of(step):
            if uses_registers(body, known | {step.variable} if isinstance(step, Repeat) else known):
                return True
    return False


def argument_breaches(program: Program) -> Iterator[Breach]:
    for window in program.windows:
        yield from (Breach(*broken) for broken in _of_window(program, window))
    calling = tuple(step for step in program.steps if isinstance(step, Call | Poll) or bodies_of(step))
    for rank in range(program.ranks):
        for step, variables in _calls(calling, rank):
            yield from (Breach(*broken, ((rank, step),)) for broken in _of_call(program, step, variables))
