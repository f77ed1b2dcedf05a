"""The tests of a recorded call: scripts in its own epochs, and matrix cases for races and for what is too long."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

from rmacheck.cases.case import Case, make_axes, spell_info
from rmacheck.cases.legality import MOST_PENDING
from rmacheck.program.epochs import FLUSHES
from rmacheck.program.form import WAITS
from rmacheck.record.recording import CallUse, Example, WindowUse
from rmacheck.record.steps import Steps, call_step, rows_for, updates
from rmacheck.script.statements import LONGEST_VARIABLE
from rmacheck.script.syntax import ONLY_WINDOW, Place, Script, Statement, Variable, WindowPlan
from rmacheck.standard import layout
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS

# The validator follows each element of a script, and each pair of its calls.
_MOST_ELEMENTS, _MOST_CALLS = 2_048, 32
_MOST_BYTES = 256 << 20  # of the calls of one matrix case
_RACED_ELEMENTS = 1_024
_ROUND = 64  # bytes


def roomy_window(window: WindowUse, variables: list[Variable], unit: int) -> WindowPlan:
    """A window of the application's kind, info and unit, in a size that fits the test."""
    element = usual_representation(variables[0].datatype or "")
    plan = WindowPlan(ONLY_WINDOW, tuple(variables), window.kind, (0,) if window.ranks == 1 else None, window.info)
    if window.kind == "dynamic" or element.alignment > 8:
        return plan
    size = sum(variable.length for variable in variables) * element.extent
    return plan._replace(sizes=(size + -size % _ROUND,), units=(unit,))


def unit_of(window: WindowUse) -> int:
    units = (sizes.unit(rank) for sizes in window.sizes for rank, part in enumerate(sizes.parts) if part)
    return next(units, 1)


def _slot(window: WindowUse, use: CallUse, example: Example) -> tuple[int, int]:
    """The elements that one call takes in the window, and where among them its displacement points."""
    unit = unit_of(window)
    step = unit // math.gcd(unit, usual_representation(use.datatype).extent)
    low, high = layout.shape(example.layout, example.elements).bounds
    before = -low + low % step
    length = before + high + 1  # one more, which must stay as it is
    return length + -length % step, before


def _suits_a_script(window: WindowUse, use: CallUse, example: Example) -> bool:
    if max(example.elements, example.result_elements or 0) > _MOST_ELEMENTS:
        return False
    spans = (layout.span_at_most(name, example.elements) for name in example.layouts)
    return max(spans) <= LONGEST_VARIABLE and _slot(window, use, example)[0] <= LONGEST_VARIABLE


def _most_calls(window: WindowUse, use: CallUse, example: Example) -> int:
    span = max(
        _slot(window, use, example)[0], *(layout.span_at_most(name, example.elements) for name in example.layouts)
    )
    return max(1, min(_MOST_CALLS, _MOST_ELEMENTS // max(example.elements, 1), LONGEST_VARIABLE // span))


def _calls(
    window: WindowUse, use: CallUse, example: Example, target: int, batch: int
) -> tuple[Variable, list[Statement]]:
    """Enough calls to try each row of operands, each on elements of its own."""
    rows, (length, before) = rows_for(use), _slot(window, use, example)
    offsets = layout.shape(example.layout, example.elements).offsets.tolist()
    period = layout.shape(example.origin_layout, example.elements).period or max(example.elements, 1)
    calls = min(max(-(-len(rows) // period), batch), _most_calls(window, use, example))
    initial, steps = [rows[0].target] * (calls * length), []
    for number in range(calls):
        own, first = (
            [rows[(number * period + i % period) % len(rows)] for i in range(len(offsets))],
            number * length + before,
        )
        for offset, row in zip(offsets, own):
            initial[first + offset] = row.target
        steps.append(call_step(use, Place("x", first, rank=str(target)), own, example))
    return Variable("x", use.datatype, len(initial), tuple(initial)), steps


def _script(window: WindowUse, use: CallUse, example: Example, target: int, completion: str) -> Script:
    epoch, edges, (way, *assertions) = use.epoch, [(0, target)], completion.split()
    batch = max(use.pending, 2 if use.threads else 1)
    variable, calls = _calls(window, use, example, target, batch)
    steps, stays_open = Steps(min(window.ranks, 2)), way in (*FLUSHES, *WAITS)
    flushing = [way if way.endswith("all") else f"{way} {target}"] if way in FLUSHES else []
    waiting = [f"wait_requests by={way if way in WAITS else 'waitall'}"] if CALLS[use.call].request else []
    ending = flushing + waiting if stays_open or use.threads else []  # a thread must wait for its own requests
    if epoch.assertions and not stays_open:
        batch = len(calls)  # a second such epoch is a use of its own, which the application may not have
    if "NOSTORE" in epoch.assertions:
        steps.fence((), set())
    for first in range(0, len(calls), batch):
        if not (stays_open and first):
            steps.open(epoch, edges, updating=updates(use))
        if use.threads and len(calls[first : first + batch]) > 1:
            steps.add_in_threads(0, calls[first : first + batch], ending)
        else:
            steps.add([0], *calls[first : first + batch], *ending)
        if not stays_open:
            steps.close(epoch, edges, assertions)
            steps.add([0], *([] if use.threads else waiting))
    if epoch.opening == "lock_all" and way in ("flush", "flush_all"):  # which alone must have updated the target
        steps.add(None, "barrier", "sync", "load x")
    if stays_open:
        steps.close(epoch, edges)
    steps.finish(epoch, {rank: ["x"] for rank in steps.ranks})
    rule = "ACC-DERIVED" if set(example.layouts) != {"plain"} else "ACC-PREDEFINED-OP"
    rules = (rule,) if use.op and updates(use) else ()
    return Script("", 2, (roomy_window(window, [variable], unit_of(window)),), tuple(steps.lines), rules=rules)


def script_examples(window: WindowUse, use: CallUse) -> list[Example]:
    """If none suits a script, the nearest call that does still tries the epoch and the completion."""
    nearest = Example(min(_MOST_ELEMENTS, *(example.elements for example in use.examples)))
    suits = partial(_suits_a_script, window, use)
    return list(filter(suits, use.examples)) or list(filter(suits, [nearest]))


def call_scripts(window: WindowUse, use: CallUse) -> Iterator[Script]:
    examples = script_examples(window, use)
    targets = [int(target == "other") for target in use.targets if target != "proc_null"]
    for example, target, completion in product(examples, targets, use.completions or [use.epoch.closing]):
        yield _script(window, use, example, target, completion)


def _sync_mode(use: CallUse) -> str:
    """The mode of a matrix that is nearest to the call's epoch."""
    epoch, unchecked = use.epoch, "NOCHECK" in use.epoch.assertions
    if epoch.opening == "fence":
        return "fence_asserted" if "NOPRECEDE" in epoch.assertions else "fence"
    if epoch.opening == "start":
        return "pscw_nocheck" if unchecked else "pscw"
    if epoch.opening == "lock":
        return "lock_shared" if not epoch.exclusive else "lock_nocheck" if unchecked else "lock_exclusive"
    flushes = (way for way in ("flush", "flush_all", "flush_local_all") if way in use.completions)
    return "lock_all_nocheck" if unchecked else next(flushes, "lock_all")


def _case(suite: str, window: WindowUse, use: CallUse, example: Example, multiple: bool, **more: Any) -> Case:
    axes = {
        "window": window.kind,
        "sync": _sync_mode(use),
        "count": example.elements,
        **dict(zip(("layout", "origin_layout", "result_layout"), example.layouts)),
        "info": spell_info(dict(window.info)) or "default",
        "thread_level": "multiple" if multiple else "funneled",
    }
    return Case(suite, use.call, use.op, use.datatype, make_axes(axes | more))


def _races(window: WindowUse, use: CallUse, multiple: bool) -> Iterator[Case]:
    row, elements = CALLS[use.call], min(max(example.elements for example in use.examples), _RACED_ELEMENTS)
    if not (row.atomic and updates(use) and elements) or use.epoch.exclusive:
        return
    longest = max(use.examples, key=lambda example: example.elements)
    example = Example(elements, longest.layout if longest.elements == elements else "plain")
    if use.origins > 1:
        race = "one_winner" if not use.op else "serial" if row.fetches else "wide"
        yield _case("atomicity", window, use, example, multiple, race=race)
    if use.threads and use.call in ("accumulate", "get_accumulate"):
        yield _case("atomicity", window, use, Example(elements), False, race="threads")


def call_cases(window: WindowUse, use: CallUse, multiple: bool) -> Iterator[Case | str]:
    """Yields a text where a part of the use is too large to run."""
    extent = usual_representation(use.datatype).extent
    for example, name in product(use.examples, use.targets):
        target, size = "peer" if name == "other" else name, max(example.elements, 1) * extent
        if size > _MOST_BYTES:
            yield f"a call of {example.elements:,} elements is longer than the {_MOST_BYTES >> 20} MiB that are tried"
            continue
        is_short = name != "proc_null" and _suits_a_script(window, use, example)
        if is_short and use.pending <= _most_calls(window, use, example):
            continue
        span = max(layout.span_at_most(name, example.elements) for name in example.layouts) * extent
        pending = min(use.pending, MOST_PENDING, _MOST_BYTES // 32 // span)
        spare = {"arguments": "large_result"} if example.result_elements else {}
        yield _case(
            "values", window, use, example, multiple, target=target, pending=pending if pending > 1 else 0, **spare
        )
    yield from _races(window, use, multiple)
