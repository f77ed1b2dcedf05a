"""Adds to a valid program without registers the checks of all that it loads and fetches."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from rmacheck.compile.script_steps import Compiled
from rmacheck.program.contents import Contents, listed_fill
from rmacheck.program.events import ORDERINGS, Access, Trace, kept_orderings
from rmacheck.program.form import (
    ANY_TRUE,
    Array,
    Call,
    Load,
    Note,
    OneOf,
    Program,
    Read,
    Repeat,
    Reuse,
    SerialOrder,
    Step,
    Store,
    Threads,
)
from rmacheck.program.outcomes import Outcomes
from rmacheck.program.touches import positions
from rmacheck.standard.representation import Value

Expected = tuple[Value, ...]  # None for an element that may hold one of several values
Source = Call | Load


def _fetched(program: Program, outcomes: Outcomes, call: Call, accesses: list[Access]) -> Expected:
    result, target = call.arguments.result, call.arguments.target
    assert result
    unwritten = program.arrays[result.array].initial
    assert unwritten
    expected = list(unwritten.fills[0].table.values) * unwritten.length
    for access in accesses:
        certain = outcomes.certain[access]
        for at, source in zip(positions(result, access.event), positions(target, access.event)):
            expected[at] = certain.get(source)
    return tuple(expected)


def _contents(array: Array, expected: Expected) -> Contents:
    fills, at = [], 0
    for match, run in groupby(
        expected, lambda value: value is not None and ("truth" if value is ANY_TRUE else "value")
    ):
        values = [1 if value is ANY_TRUE else value for value in run]
        fills += [listed_fill(array.element, values, at, match)] if match else []
        at += len(values)
    return Contents(array.element, len(expected), tuple(fills))


def _checks_by_position(
    program: Program, trace: Trace, outcomes: Outcomes
) -> dict[int, dict[tuple[Source, str, Expected | None], list[int]]]:
    """After each step, the arrays to check, and the ranks that expect the same of them. None: it was only read."""
    calls: defaultdict[tuple[Call, int], list[Access]] = defaultdict(list)
    checks: defaultdict[int, dict[tuple[Source, str, Expected | None], list[int]]] = defaultdict(dict)
    for access in trace.accesses:
        step, rank = access.event.step, access.event.rank
        if isinstance(access.call, Call):
            calls[access.call, rank].append(access)
        elif isinstance(step, Load):
            expected = tuple(map(outcomes.certain[access].get, range(step.at, step.at + step.expected.length)))
            checks[access.event.top].setdefault((step, step.array, expected), []).append(rank)
    for (call, rank), accesses in calls.items():
        after = checks[max(access.done_at_origin.top for access in accesses if access.done_at_origin)]
        for argument in reversed(call.arguments.local):
            fetched = _fetched(program, outcomes, call, accesses) if argument is call.arguments.result else None
            after.setdefault((call, argument.array, fetched), []).append(rank)
    return checks


def _read(access: Access, elements: list[int], loads: dict[tuple[Step, int], Load]) -> Read:
    """Where a load finds what an access read from these elements."""
    event, load = access.event, loads[access.event.step, access.event.rank]
    if not access.call:
        return Read(event.rank, load, tuple(element - load.at for element in elements))
    target, _, result, _, _ = access.call.arguments
    assert result
    fetched_to = dict(zip(positions(target, event), positions(result, event)))
    return Read(event.rank, load, tuple(fetched_to[element] for element in elements))


def _notes(program: Program, steps: tuple[Step, ...], arrays: set[str], thread: int = 0) -> Iterator[Step]:
    """For the calls on these arrays, in the same loops."""
    for step in steps:
        if isinstance(step, Call) and step.arguments.target.array in arrays:
            ordered = kept_orderings(program.window(step.window)) == ORDERINGS
            yield Note(step, ordered, thread, ranks=step.ranks, line=step.line)
        elif isinstance(step, Repeat) and (inner := tuple(_notes(program, step.steps, arrays, thread))):
            yield Repeat(step.times, inner, step.variable, ranks=step.ranks, line=step.line)
        elif isinstance(step, Threads):
            for number, body in enumerate(step.bodies, 1):
                yield from _notes(program, body, arrays, number)


def with_checks(compiled: Compiled, trace: Trace, outcomes: Outcomes) -> Program:
    """A call's result is checked, and its origin overwritten, at the first step after which that is allowed."""
    program, statements, _ = compiled
    checks = _checks_by_position(program, trace, outcomes)
    steps, loads = list[Step](), dict[tuple[Step, int], Load]()
    for position, step in enumerate(program.steps):
        # A load that expects nothing yet gives way to those below, unless a serial order ends in it.
        steps += [] if isinstance(step, Load) and step.array not in outcomes.serial else [step]
        for (source, name, expected), ranks in sorted(
            checks.get(position, {}).items(), key=lambda entry: min(entry[1])
        ):
            array, who, line = program.arrays[name], tuple(sorted(ranks)), source.line
            takers = None if len(who) == program.ranks else who
            added: list[Step]
            if expected is None:
                assert array.initial
                added = [Load(name, 0, array.initial, untouched=True, ranks=takers, line=line)]
                added.append(Reuse(name, ranks=takers, line=line))
            else:
                at, owner = (source.at, source.owner) if isinstance(source, Load) else (0, None)
                load = Load(name, at, _contents(array, expected), array.initial, owner=owner, ranks=takers, line=line)
                added = [load]
                loads.update({(source, rank): load for rank in ranks})
            steps += added
            statements.update(dict.fromkeys(added, statements[source]))
    joint: list[OneOf | SerialOrder] = [
        OneOf(tuple(_read(access, list(elements), loads) for access, elements in reads), allowed)
        for reads, allowed in outcomes.joint
    ]
    stores = {step.array: step for step in steps if isinstance(step, Store) and step.array in outcomes.serial}
    joint += [
        SerialOrder(stores[step.array], step)
        for step in program.steps
        if isinstance(step, Load) and step.array in stores
    ]
    steps += _notes(program, program.steps, outcomes.serial) if outcomes.serial else ()
    return program._replace(steps=tuple(steps), checks=tuple(joint))
