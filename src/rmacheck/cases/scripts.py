"""The scripts that are known by name: the shipped ones, and those of a user's file or of a stored run.

Most launches meet no script, so what reads and writes YAML is imported only when it is needed.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from rmacheck.cases.case import Case, program_case
from rmacheck.errors import unknown_name
from rmacheck.folders import CASES
from rmacheck.script.syntax import Script, Variation

_added: dict[str, Script] = {}
_generated: set[str] = set()


def scripts_in(text: str | bytes, path: Path) -> list[Script]:
    """For text that rmacheck wrote or ships, whose shape needs no check."""
    from rmacheck.cases.script_file import read_script
    from rmacheck.cases.yamlfile import as_list, parse_yaml

    document = parse_yaml(text.encode() if isinstance(text, str) else text, path, {})
    return [read_script(path, node) for node in as_list(document)]


@cache
def shipped_scripts() -> dict[str, Script]:
    paths = sorted((CASES / "programs").glob("*.yaml"))
    return {script.name: script for path in paths for script in scripts_in(path.read_bytes(), Path(path.name))}


def add_script(script: Script) -> None:
    """From now on, ids with its name mean this script."""
    _added[script.name] = script


@contextmanager
def registered(script: Script) -> Iterator[None]:
    """For a generated script, which is known by its name only for a while."""
    is_new = script.name not in _added
    if is_new:
        _added[script.name] = script
        _generated.add(script.name)
    try:
        yield
    finally:
        if is_new:
            del _added[script.name]
            _generated.discard(script.name)


def is_shipped(name: str) -> bool:
    return name not in _added and name in shipped_scripts()


def is_a_users(name: str) -> bool:
    return name in _added and name not in _generated


def known_script(name: str) -> Script | None:
    return _added.get(name) or shipped_scripts().get(name)


def script_of(case: Case) -> Script:
    name = case.axes.program or ""
    if script := known_script(name):
        return script
    raise unknown_name("program", name, [*_added, *shipped_scripts()])


def own_script_texts(cases: Iterable[Case]) -> dict[str, str]:
    """By name, the YAML of the programs among these that are not shipped."""
    from rmacheck.script.writing import script_text

    names = dict.fromkeys(case.axes.program for case in cases)
    return {name: script_text(_added[name]) for name in names if name in _added}


def variation_of(case: Case) -> Variation:
    return case.axes.named


def cases_of(script: Script) -> list[Case]:
    return [program_case(script.name, variation) for variation in script.variations()]


def ranks_needed(case: Case) -> int:
    return script_of(case).ranks if case.axes.program else 2


def is_threaded(case: Case) -> bool:
    return script_of(case).threaded if case.axes.program else case.axes.threaded
