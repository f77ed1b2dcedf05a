"""Turns a draft into a program that reads well, and names it by its content."""

import hashlib
from dataclasses import replace
from itertools import groupby

from rmacheck.script.syntax import Line, Part, Script, Statement
from rmacheck.script.writing import script_text

PREFIX = "explored-"
_MOST_IN_A_LINE = 5


def _is_single(line: Line) -> bool:
    return len(line.parts) == 1 and line.parts[0].times == 1


def _unplaced(statement: Statement) -> Statement:
    return statement._replace(on=None) if statement.on else statement


def _joined(script: Script) -> Script:
    lines: list[Line] = []
    for (ranks, single), run in groupby(script.lines, lambda line: (line.ranks, _is_single(line))):
        if not single:
            lines += run
            continue
        steps = tuple(statement for line in run for statement in line.parts[0].statements)
        lines += [
            Line(ranks, (Part(steps[at : at + _MOST_IN_A_LINE]),)) for at in range(0, len(steps), _MOST_IN_A_LINE)
        ]
    if len(script.windows) == 1:
        lines = [
            Line(ranks, tuple(Part(tuple(map(_unplaced, steps)), times) for steps, times in parts))
            for ranks, parts, _ in lines
        ]
    return replace(script, lines=tuple(lines))


def named(draft: Script) -> tuple[Script, str]:
    """The program, and its YAML."""
    script = _joined(draft)
    _, _, content = script_text(script).partition("\n")
    name = PREFIX + hashlib.sha256(content.encode()).hexdigest()[:12]
    return replace(script, name=name), f"program: {name}\n{content}"
