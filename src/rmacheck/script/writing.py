"""Writes a script as the YAML that people would."""

from itertools import groupby
from typing import Any

import yaml

from rmacheck.script.statements import spell_parts, spell_statement, spell_variable
from rmacheck.script.syntax import ONLY_WINDOW, VARIED, Line, Part, Script, WindowPlan


def _window(window: WindowPlan) -> dict[str, Any]:
    return {
        "kind": window.kind,
        "ranks": window.ranks and " ".join(map(str, window.ranks)),
        "model": window.unified and "unified",
        "size": "exact" if window.exact else " ".join(map(str, window.sizes)),
        "unit": " ".join(map(str, window.units)),
        "first_info": dict(window.first_info),
        "info": dict(window.info),
        "inquiry": window.attributes and "attributes",
        "variables": {variable.name: spell_variable(variable) for variable in window.variables},
    }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value or (value == 0 and value is not False)}


def _entries(line: Line) -> list[Any]:
    """Text for steps, and a mapping for each block."""
    if not any(statement.body for part in line.parts for statement in part.statements):
        return [spell_parts(line.parts)]
    ((statements, times),) = line.parts
    entries: list[Any] = []
    for is_block, run in groupby(statements, lambda statement: bool(statement.body)):
        if not is_block:
            entries.append(spell_parts((Part(tuple(run)),)))
            continue
        for block in run:
            for head, body in ((spell_statement(block), block.body), ("else", block.otherwise)):
                entries += [{head: [entry for inner in body for entry in _entries(inner)]}] if body else []
    return [{f"repeat {times}": entries}] if times > 1 else entries


def written_steps(script: Script) -> list[dict[int | str, Any]]:
    lines = [(_who(line.ranks), _entries(line)) for line in script.lines]
    return [
        {who: entries[0] if len(entries) == 1 and isinstance(entries[0], str) else entries} for who, entries in lines
    ]


def script_text(script: Script) -> str:
    first = script.windows[0]
    if len(script.windows) == 1 and (first.name, first.kind, first.ranks) == (ONLY_WINDOW, None, None):
        windows = _given(_window(first))
    else:
        windows = {"windows": {window.name: _given(_window(window)) for window in script.windows}}
    varied = {name: script.varied[name] for name in VARIED if name in script.varied}
    document = {
        "program": script.name,
        "says": script.says,
        "rule": list(script.rules) if len(script.rules) != 1 else script.rules[0],
        "ranks": script.ranks,
        "trials": script.trials or None,
        "runs": script.runs > 1 and script.runs,
        "thread_level": script.multiple and "multiple",
        **{name: values if len(values) > 1 else values[0] for name, values in varied.items()},
        **windows,
        "steps": written_steps(script),
    }
    return yaml.dump(_given(document), Dumper=yaml.CSafeDumper, sort_keys=False, width=1 << 20, allow_unicode=True)


def _who(ranks: tuple[int, ...] | None) -> int | str:
    return "all" if ranks is None else ranks[0] if len(ranks) == 1 else " ".join(map(str, ranks))
