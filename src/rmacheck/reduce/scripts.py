"""Puts a program into the form that the passes work on, and back into one that reads well."""

import hashlib
from collections.abc import Hashable
from dataclasses import fields, replace
from itertools import groupby
from pathlib import Path

from rmacheck.cases.case import Case
from rmacheck.cases.program_features import Test, window_of
from rmacheck.cases.scripts import script_of, scripts_in
from rmacheck.errors import InputError
from rmacheck.script.statements import MOST_RANKS, SYNC_VERBS
from rmacheck.script.syntax import ANY_CALL, ANY_OP, Line, Part, Script, Statement, Variation
from rmacheck.script.writing import script_text

_LATE = 3  # milliseconds, as a compiled program has it
_MOST_IN_A_LINE = 5
_CONTENT = [field.name for field in fields(Script) if field.name not in ("name", "varied", "says", "rules", "file")]


def content_of(script: Script) -> Hashable:
    return tuple(getattr(script, name) for name in _CONTENT)


def _is_single(line: Line) -> bool:
    return len(line.parts) == 1 and line.parts[0].times == 1


def _for_rank(script: Script, variation: Variation, rank: int, step: Statement) -> Statement | None:
    window = window_of(script, step)
    concerns_a_window = bool(step.place) or step.verb in (*SYNC_VERBS, "free")
    members = (concerns_a_window and window.ranks) or tuple(range(script.ranks))
    if rank not in members or (step.verb == "late" and rank != variation["late"]):
        return None
    own = members.index(rank)
    relative = {"self": [rank], "next": [members[(own + 1) % len(members)]], "previous": [members[own - 1]]}
    relative |= {"all": list(members), "others": [other for other in members if other != rank]}

    def numbers(*names: str) -> tuple[str, ...]:
        return tuple(str(peer) for name in names for peer in relative.get(name, [name]))

    return step._replace(
        verb={ANY_CALL: variation.get("call", ""), "late": "pause"}.get(step.verb, step.verb),
        op=variation["op"] if step.op == ANY_OP else step.op,
        values=step.values or ((_LATE,) if step.verb == "late" else ()),
        peers=numbers(*step.peers),
        place=step.place._replace(rank=numbers(step.place.rank)[0]) if step.place and step.place.rank else step.place,
        on=window.name if concerns_a_window and not step.place else None,
    )


def _lines_by_rank(script: Script, variation: Variation, line: Line) -> list[Line]:
    lines = []
    for piece in [(Part((step,)),) for step in line.parts[0].statements] if _is_single(line) else [line.parts]:
        if _is_single(line) and piece[0].statements[0].verb == "barrier" and not line.ranks:
            lines.append(Line(None, piece))
            continue
        for rank in line.ranks or range(script.ranks):
            steps = [[_for_rank(script, variation, rank, step) for step in part.statements] for part in piece]
            own = [part._replace(statements=tuple(filter(None, each))) for each, part in zip(steps, piece) if any(each)]
            if own:
                lines.append(Line((rank,), tuple(own)))
    return lines


def _whole_for_rank(lines: tuple[Line, ...], variation: Variation, rank: int) -> tuple[Line, ...]:
    """Settles what is open in steps that have blocks or formulas, and leaves them whole."""

    def settled(step: Statement) -> Statement:
        if step.verb == "late":
            return Statement("pause", values=(_LATE if rank == variation["late"] else 1,))
        return step._replace(
            verb=variation["call"] if step.verb == ANY_CALL else step.verb,
            op=variation["op"] if step.op == ANY_OP else step.op,
            body=_whole_for_rank(step.body, variation, rank),
            otherwise=_whole_for_rank(step.otherwise, variation, rank),
        )

    return tuple(
        line._replace(
            parts=tuple(part._replace(statements=tuple(map(settled, part.statements))) for part in line.parts)
        )
        for line in lines
    )


def _lines(script: Script, variation: Variation) -> tuple[Line, ...]:
    if script.is_straight:
        return tuple(own for line in script.lines for own in _lines_by_rank(script, variation, line))
    if "late" not in variation:
        return _whole_for_rank(script.lines, variation, 0)
    by_rank = [(rank, line) for line in script.lines for rank in line.ranks or range(script.ranks)]
    return tuple(_whole_for_rank((line._replace(ranks=(rank,)),), variation, rank)[0] for rank, line in by_rank)


def written_out(case: Case) -> Test:
    """Writes a program's case out, with nothing left open and, unless it branches, one step of one rank in a line."""
    if not case.axes.program:
        return case
    script, variation = script_of(case), case.axes.named
    lines = _lines(script, variation)
    windows = tuple(
        window._replace(
            kind=window.kind or variation["window"],
            variables=tuple(
                each._replace(datatype=each.datatype or variation["datatype"]) for each in window.variables
            ),
        )
        for window in script.windows
    )
    return replace(script, windows=windows, lines=lines, varied={}, says="")


def side_by_side(script: Script, ranks: int) -> Script:
    """Returns the program as a larger launch runs it: a copy for each group of ranks, on communicators of their own."""

    def moved(step: Statement, copy: int) -> Statement:
        def peer(name: str) -> str:
            return str(int(name) + copy * script.ranks)

        place = step.place and step.place._replace(
            variable=f"{step.place.variable}_{copy}", rank=step.place.rank and peer(step.place.rank)
        )
        return step._replace(place=place, peers=tuple(map(peer, step.peers)), on=step.on and f"{step.on}_{copy}")

    copies, lines = range(min(ranks, MOST_RANKS) // script.ranks), []
    for line in _lines(script, {}):
        for copy in copies if line.ranks else [0]:
            parts = (
                part._replace(statements=tuple(moved(step, copy) for step in part.statements)) for part in line.parts
            )
            lines.append(Line(line.ranks and (line.ranks[0] + copy * script.ranks,), tuple(parts)))
    windows = tuple(
        window._replace(
            name=f"{window.name}_{copy}",
            variables=tuple(each._replace(name=f"{each.name}_{copy}") for each in window.variables),
            ranks=tuple(rank + copy * script.ranks for rank in window.ranks or range(script.ranks)),
        )
        for copy in copies
        for window in script.windows
    )
    return replace(script, ranks=len(copies) * script.ranks, windows=windows, lines=tuple(lines))


def _without_window_name(part: Part) -> Part:
    return part._replace(statements=tuple(step._replace(on=None) if step.on else step for step in part.statements))


def _joined(script: Script) -> Script:
    if not script.is_straight:
        return script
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
        lines = [Line(line.ranks, tuple(map(_without_window_name, line.parts))) for line in lines]
    return replace(script, lines=tuple(lines))


def named(script: Script, name: str | None = None) -> tuple[Script, str]:
    """Returns the program with several steps in a line, and its YAML. Its content names it, unless `name` does."""
    script = _joined(script)
    _, _, content = script_text(script).partition("\n")
    name = name or f"explored-{hashlib.sha256(content.encode()).hexdigest()[:12]}"
    return replace(script, name=name), f"program: {name}\n{content}"


def as_stored(script: Script, name: str) -> Script | None:
    """Reads the program back from its text, so that a failure names the lines of its file.

    Returns None if it is past the limits of a file.
    """
    try:
        return scripts_in(named(script, name)[1], Path(f"{name}.yaml"))[0]
    except InputError:
        return None
