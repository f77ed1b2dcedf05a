"""Explains a program: whether it is valid, its steps, and what its loads and fetches must give."""

from collections.abc import Iterator

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import script_of
from rmacheck.check.loads import at_owner
from rmacheck.compile import compile_case
from rmacheck.compile.script import open_points
from rmacheck.program.form import ANY_TRUE, Load, OneOf, Program, Read, SerialOrder
from rmacheck.report.wording import counted
from rmacheck.script.statements import spell_parts
from rmacheck.script.syntax import Line
from rmacheck.standard.representation import Representation, Value
from rmacheck.standard.tables import clauses

_MOST_SHOWN = 12  # values of a load, outcomes of a check, or checks


def outline(lines: tuple[Line, ...], indent: str = "  ", *, outermost: bool = True) -> Iterator[str]:
    for line in lines:
        first, margin = line.parts[0].statements[0], indent
        if outermost:
            margin += f"{' '.join(map(str, line.ranks or ['all']))}: "
        yield f"{margin}{spell_parts(line.parts)}{':' if first.body else ''}"
        inner = " " * len(margin)
        yield from outline(first.body, f"{inner}  ", outermost=False)
        if first.otherwise:
            yield f"{inner}else:"
            yield from outline(first.otherwise, f"{inner}  ", outermost=False)


def _shown(element: Representation, value: Value) -> str:
    if value is None:
        return "?"
    if value is ANY_TRUE or element.kind in ("signed", "unsigned"):
        return str(value)
    return element.show(value)


def _some(texts: list[str], between: str) -> str:
    return between.join([*texts[:_MOST_SHOWN], "..."] if len(texts) > _MOST_SHOWN else texts)


def _when(load: Load) -> str:
    return f"line {load.line}" if load.line else "at the end"


def _certain(program: Program, load: Load) -> str:
    array, values = program.arrays[load.array], load.expected.values()[: _MOST_SHOWN + 1]
    for fill in (fill for fill in load.expected.fills if fill.table.match == "truth"):
        assert isinstance(fill.at, int)
        values[fill.at : fill.at + fill.shape.elements] = [ANY_TRUE] * len(values[fill.at :][: fill.shape.elements])
    ranks = " ".join(map(str, load.ranks or range(program.ranks)))
    what = f"{array.name}{at_owner(load)} holds" if array.window else "a fetch gives"
    return f"rank {ranks}, {_when(load)}: {what} {_some([_shown(array.element, value) for value in values], ', ')}"


def _read(program: Program, read: Read) -> str:
    array = program.arrays[read.load.array]
    index = f"[{read.load.at + read.positions[0]}]" if array.length > 1 else ""
    what = f"{array.name}{index}{at_owner(read.load)}" if array.window else f"the fetch{index}"
    return f"{what} of rank {read.rank}{', ' if read.load.line else ' '}{_when(read.load)}"


def _one_of(program: Program, check: OneOf) -> Iterator[str]:
    elements = [program.arrays[read.load.array].element for read in check.reads]
    rows = [", ".join(map(_shown, elements, outcome)) for outcome in check.outcomes]
    more = len(check.reads[0].positions) - 1
    alike = f", and likewise for {counted(more, 'more element')}" if more else ""
    reads = _some([_read(program, read) for read in check.reads], "; ")
    if len(check.reads) == 1:
        yield f"{reads}: {_some(rows, ' or ')}{alike}"
    else:
        yield f"{reads} together{alike}:"
        yield f"  {_some([f'({row})' for row in rows], ' or ')}"


def _expected(program: Program) -> Iterator[str]:
    loads = [step for step in program.steps if isinstance(step, Load) and not step.untouched]
    yield from (_certain(program, load) for load in loads if load.expected.fills)
    choices = [check for check in program.checks if isinstance(check, OneOf)]
    for check in choices[:_MOST_SHOWN]:
        yield from _one_of(program, check)
    if len(choices) > _MOST_SHOWN:
        yield f"and {counted(len(choices) - _MOST_SHOWN, 'more list')} of outcomes"
    if serial := dict.fromkeys(check.last.array for check in program.checks if isinstance(check, SerialOrder)):
        yield f"{', '.join(serial)}: one serial order of an element's calls explains all fetches and its last value"


def explain_program(cases: list[Case]) -> Iterator[str]:
    """For variations of one script, which have been validated."""
    script, program = script_of(cases[0]), compile_case(cases[0])
    points = dict.fromkeys(point for case in cases for point in open_points(case))
    ranks = counted(script.ranks, "rank")
    standing = f"is a program for {ranks} that breaks no rule" if points else f"is a valid program for {ranks}"
    yield f"{script.name} {standing}. {script.says}".rstrip()
    yield from outline(script.lines)
    if points:
        yield "It rests on what the standard leaves open, so it runs, but a failure is only advisory:"
        yield from (f"  {clauses()[point].cite()}: {clauses()[point].says}" for point in points)
    if script.runs > 1:
        yield f"All of it is done {script.runs:,} times, each with new windows."
    if script.trials:
        yield f"It is a race. It runs at least {counted(script.trials, 'time')}, and passes only if its calls have met."
    yield f"What is expected in {cases[0].id}, the first of {len(cases)} cases:" if cases[1:] else "What is expected:"
    yield from (f"  {line}" for line in _expected(program))
