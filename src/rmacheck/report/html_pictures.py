"""Programs as a column of steps for each rank, and the steps at which a case went wrong."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import is_shipped, known_script, scripts_in
from rmacheck.check.outcome import Example, Outcome
from rmacheck.report.html_uses import call_of
from rmacheck.script.statements import CALL_VERBS, spell_statement, spell_variable
from rmacheck.script.syntax import Nested, Script, Statement, WindowPlan, nested
from rmacheck.script.writing import script_text
from rmacheck.standard.tables import CALLS

_WHERE = re.compile(r"rank (\d+), (\w+)\[(\d+)\](?:@(\d+))?(?: \(line (\d+)\))?")
LAST_CHECK = -1  # stands for the load of each variable's last value, which rmacheck adds


class ShownStatement(NamedTuple):
    """A statement, with the ranks that take it. The page numbers these in the order of the program's text."""

    statement: Statement
    ranks: tuple[int, ...]
    line: int
    context: str  # the block that it is in, its thread, and how often it is repeated


def _window_of(script: Script, statement: Statement) -> WindowPlan | None:
    variable = statement.place and statement.place.variable
    holding = (plan for plan in script.windows if plan.name == statement.on or variable in _names(plan))
    return next(holding, None)


def _names(plan: WindowPlan) -> list[str]:
    return [variable.name for variable in plan.variables]


def _members(script: Script, plan: WindowPlan | None) -> tuple[int, ...]:
    return (plan and plan.ranks) or tuple(range(script.ranks))


def _context(place: Nested) -> str:
    line, part = place.line, place.part
    words = [f"in {'the else of ' if is_else else ''}{spell_statement(block)}" for block, is_else in place.blocks[-1:]]
    if len(line.parts) > 1:
        words.append(f"thread {next(number for number, each in enumerate(line.parts, 1) if each is part)}")
    if part.times > 1:
        words.append(f"{part.times:,} times")
    return ", ".join(words)


def _steps(script: Script) -> Iterator[ShownStatement]:
    for place in nested(script.lines):
        ranks = place.line.ranks or _members(script, _window_of(script, place.statement))
        yield ShownStatement(place.statement, ranks, place.line.number, _context(place))


def picture(script: Script) -> dict[str, Any]:
    """The data from which reports/html/picture.js draws the program."""
    return {
        "ranks": script.ranks,
        "windows": [
            [plan.name, plan.kind, [f"{variable.name}: {spell_variable(variable)}" for variable in plan.variables]]
            for plan in script.windows
        ],
        "steps": [[spell_statement(step.statement), step.ranks, step.context] for step in _steps(script)],
    }


def _fetchers(script: Script, case: Case, steps: list[ShownStatement]) -> dict[str, int]:
    """By the name of each result buffer, the step that fills it."""
    taken = {name for plan in script.windows for name in _names(plan)} | {step.statement.register for step in steps}
    names = (name for number in count(1) if (name := f"result{number}") not in taken)
    calls = [call_of(step.statement, case.axes.named) for step in steps]
    return dict(zip(names, (at for at, call in enumerate(calls) if call and CALLS[call[0]].fetches)))


def _may_target(script: Script, statement: Statement, origin: int, target: int) -> bool:
    assert statement.place and statement.place.rank
    named = statement.place.rank
    if named.isdigit():
        return int(named) == target
    members = _members(script, _window_of(script, statement))
    shift = {"self": 0, "next": 1, "previous": -1}.get(named)
    return shift is None or members[(members.index(origin) + shift) % len(members)] == target  # a formula may be any


def _touches(statement: Statement, variable: str, index: int) -> bool:
    place = statement.place
    if not place or place.variable != variable:
        return False
    if place.first is None or statement.layout != "plain":
        return True
    length = statement.count or len(statement.values) or 1
    return place.first <= index <= (place.first + length - 1 if place.last is None else place.last)


def _marks(script: Script, case: Case, example: Example, *, lines_known: bool) -> Iterator[tuple[int, int, str]]:
    where = _WHERE.fullmatch(example["where"])
    if not where:
        return
    rank, array, index, line = int(where[1]), where[2], int(where[3]), int(where[5] or 0)
    owner = int(where[4] or rank)
    steps, seen = list(_steps(script)), f"{example['observed']}; expected {example['expected']}"
    if (fetcher := _fetchers(script, case, steps).get(array)) is not None:
        yield rank, fetcher, f"fetched {seen}"
        return
    touching = [(at, step) for at, step in enumerate(steps) if _touches(step.statement, array, index)]
    loads = [(at, step.line) for at, step in touching if step.statement.verb == "load" and rank in step.ranks]
    loads.append((LAST_CHECK, 0))
    suspects = [at for at, own_line in loads if own_line == line and (line or lines_known)] or [at for at, _ in loads]
    doubt = " (here, or at another marked step)" if len(suspects) > 1 else ""
    yield from ((rank, at, f"{array}[{index}] held {seen}{doubt}") for at in suspects)
    for at, (statement, origins, _, _) in touching:
        if statement.verb in CALL_VERBS and statement.verb != "get" and statement.op != "NO_OP":
            yield from ((origin, at, "") for origin in origins if _may_target(script, statement, origin, owner))


def wrong_steps(case: Case, outcome: Outcome, *, explored: bool) -> list[tuple[int, int, str]]:
    """The steps to mark, each as its rank, its number and what it saw.

    A call that may update a wrong element is marked too, with an empty text.
    """
    script = known_script(case.axes.program or "")
    if not script:
        return []
    if not is_shipped(script.name):
        (script,) = scripts_in(script_text(script), Path())  # the ranks counted the lines of this text
    examples = outcome.get("examples", [])
    return list(
        dict.fromkeys(mark for each in examples for mark in _marks(script, case, each, lines_known=not explored))
    )
