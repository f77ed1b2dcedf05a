"""Writes a script as the YAML that people would."""

from typing import Any

import yaml

from rmacheck.script.statements import spell_parts, spell_variable
from rmacheck.script.syntax import ONLY_WINDOW, VARIED, Script, WindowPlan


def _window(window: WindowPlan) -> dict[str, Any]:
    return {
        "kind": window.kind,
        "ranks": window.ranks and " ".join(map(str, window.ranks)),
        "model": window.unified and "unified",
        "size": window.exact and "exact",
        "info": dict(window.info),
        "variables": {variable.name: spell_variable(variable) for variable in window.variables},
    }


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value or (value == 0 and value is not False)}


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
        "thread_level": script.multiple and "multiple",
        **{name: values if len(values) > 1 else values[0] for name, values in varied.items()},
        **windows,
        "steps": [{_who(line.ranks): spell_parts(line.parts)} for line in script.lines],
    }
    return yaml.dump(_given(document), Dumper=yaml.CSafeDumper, sort_keys=False, width=1 << 20, allow_unicode=True)


def _who(ranks: tuple[int, ...] | None) -> int | str:
    return "all" if ranks is None else ranks[0] if len(ranks) == 1 else " ".join(map(str, ranks))
