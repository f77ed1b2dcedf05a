"""The rules on the arguments of one call, and on what a pattern expects of it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from rmacheck.program.form import Argument, Arguments, Array, Call, Poll, Program, Segment, Window
from rmacheck.program.pattern import Column, Pattern
from rmacheck.standard import oracle
from rmacheck.standard.layout import Shape
from rmacheck.standard.tables import DATATYPES, OPERATORS, RMA_CALLS, admits

Broken = tuple[str, str]  # a rule, and how


@lru_cache(maxsize=1 << 12)
def _names_a_location_twice(shape: Shape) -> bool:
    return bool(shape.levels) and len(np.unique(shape.offsets)) < shape.elements


def _span(argument: Argument, times: int) -> tuple[int, int]:
    low, high = argument.shape.bounds
    return argument.at + low, argument.at + (times - 1) * argument.stride + high


def _operator(name: str, op: str | None, datatype: str) -> Iterator[Broken]:
    if name in ("put", "get"):
        return
    if (op is None) != (name == "compare_and_swap") or (op and op not in OPERATORS):
        yield "USE-OP", f"{name} takes {'no' if name == 'compare_and_swap' else 'a predefined'} operator"
    elif op == "NO_OP" and not RMA_CALLS[name].fetches:
        yield "USE-OP", "NO_OP goes only to calls that fetch"
    elif DATATYPES[datatype].group == "character" and op in ("REPLACE", "NO_OP"):
        yield "OPEN-REPLACE-CHAR", f"{op} may not be defined for {datatype}"
    elif not admits(name, op, datatype):
        yield "USE-OP-TYPE", f"{op or name} is not defined for {datatype}"


def _buffers(program: Program, name: str, op: str | None, arguments: Arguments, times: int) -> Iterator[Broken]:
    target, origin, result = arguments.target, arguments.origin, arguments.result
    datatype, count = program.arrays[target.array].datatype, target.shape.elements
    for argument in (target, *arguments.local):
        array, (low, high) = program.arrays[argument.array], _span(argument, times)
        if argument.view == ("INT", 2) and datatype == "2INT":
            yield "OPEN-PAIR-VIEW", "a pair is passed as its two parts"
        elif (argument.view[0] if argument.view else array.datatype) != datatype:
            yield "USE-ONE-TYPE", f"{argument.array} is not passed as {datatype}"
        if low < 0 or high > array.length:
            yield "USE-FIT", f"this call reaches outside {array.name}"
        if RMA_CALLS[name].single and (argument.shape.levels or argument.shape.elements != 1):
            yield "USE-FIT", f"{name} takes one element of a predefined type"
    if any(argument and _names_a_location_twice(argument.shape) for argument in (target, result)):
        yield "USE-NO-OVERLAP", "the target or result datatype names a location twice"
    if RMA_CALLS[name].fetches and (not result or result.shape.elements < count):
        yield "USE-FIT", "the target's data does not fit the result buffer"
    if name == "get" or op == "NO_OP":
        if name == "fetch_and_op" and not origin:
            yield "OPEN-FOP-NULL", "Fetch_and_op has no origin buffer"
    elif not origin or origin.shape.elements > count:
        yield "USE-FIT", "the origin's data does not fit the target buffer"
    elif origin.shape.elements < count:
        yield "OPEN-SHORT-ORIGIN", "the origin has fewer elements than the target buffer"


def _address(array: Array, segment: Segment, target: Argument, times: int) -> Iterator[Broken]:
    extent = array.element.extent
    if array.offset + array.size > segment.size:
        yield "USE-FIT", f"{array.name} does not fit the target's window"
    if (array.offset + target.at * extent) % segment.unit or (times > 1 and target.stride * extent % segment.unit):
        yield "USE-FIT", f"no displacement in units of {segment.unit} bytes reaches this element"
    if array.offset % array.element.alignment:
        yield "OPEN-ALIGN", f"{array.name} is misaligned"
    for turn in range(times if segment.regions and target.shape.elements else 0):
        low, high = (array.offset + (end + turn * target.stride) * extent for end in _span(target, 1))
        if not any(start <= low and high <= start + length for start, length in segment.regions):
            yield "USE-ATTACH", "this call does not stay inside one attached region"


def call_breaches(program: Program, step: Call | Poll, target_rank: int, times: int) -> Iterator[Broken]:
    name, op = (step.name, step.op) if isinstance(step, Call) else ("fetch_and_op", "NO_OP")
    array = program.arrays[step.arguments.target.array]
    yield from _operator(name, op, array.datatype)
    yield from _buffers(program, name, op, step.arguments, times)
    if array.window != step.window:
        yield "USE-FIT", f"{array.name} is not in the window {step.window}"
    elif target_rank >= 0:
        yield from _address(array, program.window(step.window).segment(target_rank), step.arguments.target, times)


def window_breaches(window: Window) -> Iterator[Broken]:
    for key, field in (("same_size", "size"), ("same_disp_unit", "unit")):
        if (key, "true") in window.info and len({getattr(segment, field) for segment in window.segments}) > 1:
            yield "USE-ASSERT", f"{key} is false for the window {window.name}"


@lru_cache(maxsize=1 << 12)
def _open_operands(op: str | None, before: Column, operand: Column) -> str | None:
    points = (oracle.open_point(op, before.element, *row) for row in zip(before.values, operand.values))
    return next(filter(None, points), None)


def pattern_breaches(pattern: Pattern, datatype: str) -> Iterator[Broken]:
    """What the pattern expects beyond what the standard fixes."""
    for batch in pattern.batches:
        (name, op, _), span = batch.calls[0], batch.ranges[0]
        if op not in OPERATORS or not admits(name or "accumulate", op, datatype):
            continue
        if span.before and span.operand and (point := _open_operands(op, span.before, span.operand)):
            yield point, "the standard leaves the outcome for these operands open"
        elif pattern.bit_exact:
            yield "OPEN-PADDING", "padding is compared"
        elif oracle.is_logical(op) and not pattern.truth_only:
            yield "OPEN-TRUE", "one value for true is expected"
