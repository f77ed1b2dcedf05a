"""Adds to a valid program the checks of all that it loads and fetches."""

from collections import defaultdict
from itertools import groupby

from rmacheck.program.contents import Contents, listed_fill
from rmacheck.program.events import Access, Trace
from rmacheck.program.form import ANY_TRUE, Array, Call, Load, OneOf, Program, Read, Reuse, Step
from rmacheck.program.values import Seen, positions
from rmacheck.script.syntax import Statement
from rmacheck.standard.representation import Value

Expected = tuple[tuple[Value, ...], ...]


def _fetched(program: Program, seen: Seen, call: Call, accesses: list[Access]) -> Expected:
    result, target = call.arguments.result, call.arguments.target
    assert result
    array = program.arrays[result.array]
    assert array.initial
    expected = [array.initial.fills[0].table.values] * array.length
    for access in accesses:
        for at, source in zip(positions(result, access.event), positions(target, access.event)):
            expected[at] = seen[access][source]
    return tuple(expected)


def _contents(array: Array, expected: Expected) -> Contents:
    def match(allowed: tuple[Value, ...]) -> str | None:
        return None if len(allowed) != 1 else "truth" if allowed[0] is ANY_TRUE else "value"

    fills, at = [], 0
    for how, run in groupby(expected, match):
        values = [1 if how == "truth" else allowed[0] for allowed in run]
        fills += [listed_fill(array.element, values, at, how)] if how else []
        at += len(values)
    return Contents(array.element, len(expected), tuple(fills))


def with_checks(program: Program, trace: Trace, seen: Seen, statements: dict[Step, Statement]) -> Program:
    """A call's result is checked, and its origin overwritten, at the first step after which that is allowed."""
    calls: defaultdict[tuple[Call, int], list[Access]] = defaultdict(list)
    # By position, for each check the ranks that make it.
    checks: defaultdict[int, dict[tuple[Step, str, Expected | None], list[int]]] = defaultdict(dict)
    for access in trace.accesses:
        step, rank = access.event.step, access.event.rank
        if isinstance(access.call, Call):
            calls[access.call, rank].append(access)
        elif isinstance(step, Load):
            expected = tuple(values for _, values in sorted(seen[access].items()))
            checks[access.event.top].setdefault((step, step.array, expected), []).append(rank)
    for (call, rank), accesses in calls.items():
        after = checks[max(access.done_at_origin.top for access in accesses if access.done_at_origin)]
        for argument in reversed(call.arguments.local):
            fetched = _fetched(program, seen, call, accesses) if argument is call.arguments.result else None
            after.setdefault((call, argument.array, fetched), []).append(rank)
    steps, joint = list[Step](), list[OneOf]()
    for position, step in enumerate(program.steps):
        steps += [] if isinstance(step, Load) else [step]
        if position not in checks:
            continue
        for (source, array, wanted), ranks in sorted(checks[position].items(), key=lambda entry: min(entry[1])):
            who, at, line = (
                None if len(ranks) == program.ranks else (*sorted(ranks),),
                getattr(source, "at", 0),
                source.line,
            )
            held = program.arrays[array]
            if wanted is None:
                assert held.initial
                added: list[Step] = [
                    Load(array, 0, held.initial, untouched=True, ranks=who, line=line),
                    Reuse(array, ranks=who, line=line),
                ]
            else:
                load = Load(array, at, _contents(held, wanted), held.initial, ranks=who, line=line)
                added = [load]
                for allowed in dict.fromkeys(allowed for allowed in wanted if len(allowed) > 1):
                    places = tuple(place for place, own in enumerate(wanted) if own == allowed)
                    joint += [OneOf((Read(rank, load, places),), tuple(zip(allowed))) for rank in ranks]
            steps += added
            statements.update(dict.fromkeys(added, statements[source]))
    return program._replace(steps=tuple(steps), checks=tuple(joint))
