"""Adds to a valid program the checks of all that it loads and fetches."""

from collections import defaultdict

from rmacheck.program.events import Access
from rmacheck.program.form import Call, Load, Program, Reuse, Step
from rmacheck.program.validator import Validation
from rmacheck.program.values import positions
from rmacheck.script.syntax import Statement
from rmacheck.standard.representation import Value

Expected = tuple[tuple[Value, ...], ...]


def _fetched(program: Program, validation: Validation, call: Call, accesses: list[Access]) -> Expected:
    result, target = call.arguments.result, call.arguments.target
    assert result
    array = program.arrays[result.array]
    expected = [array.initial] * array.length
    for access in accesses:
        for at, source in zip(positions(result, access.event.turn), positions(target, access.event.turn)):
            expected[at] = validation.seen[access][source]
    return tuple(expected)


def with_checks(program: Program, validation: Validation, statements: dict[Step, Statement]) -> Program:
    """A call's result is checked, and its origin overwritten, at the first step after which that is allowed."""
    calls: defaultdict[tuple[Call, int], list[Access]] = defaultdict(list)
    # By position, for each check the ranks that make it.
    checks: defaultdict[int, dict[tuple[Step, str, Expected | None], list[int]]] = defaultdict(dict)
    for access in validation.trace.accesses:
        step, rank = access.event.step, access.event.rank
        if isinstance(access.call, Call):
            calls[access.call, rank].append(access)
        elif isinstance(step, Load):
            seen = validation.seen[access]
            expected = tuple(seen[position] for position in sorted(seen))
            checks[access.event.top].setdefault((step, step.array, expected), []).append(rank)
    for (call, rank), accesses in calls.items():
        after = checks[max(access.done_at_origin.top for access in accesses if access.done_at_origin)]
        for argument in reversed(call.arguments.local):
            fetched = _fetched(program, validation, call, accesses) if argument is call.arguments.result else None
            after.setdefault((call, argument.array, fetched), []).append(rank)
    steps: list[Step] = []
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
            steps.append(
                Reuse(array, ranks=who, line=line) if wanted is None else Load(array, at, wanted, ranks=who, line=line)
            )
            statements[steps[-1]] = statements[source]
    return program._replace(steps=tuple(steps))
