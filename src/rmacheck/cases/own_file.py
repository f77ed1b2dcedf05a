"""Reads a user's file of cases, which may hold matrices, programs or both."""

from pathlib import Path

from rmacheck.cases.dimensions import KEY_SYNONYMS
from rmacheck.cases.matrix import Matrix, read_matrix
from rmacheck.cases.schema import cases_schema
from rmacheck.cases.script_file import is_script, read_script
from rmacheck.cases.yamlfile import as_list, check_shape, located, read_yaml
from rmacheck.errors import InputError
from rmacheck.script.syntax import Script

_SYNONYMS = KEY_SYNONYMS | {"profile": "profiles", "pair": "pairs", "rules": "rule"}


def read_cases(path: Path) -> list[Matrix | Script]:
    document = read_yaml(path, _SYNONYMS)
    for node in (node for node in as_list(document) if is_script(node)):
        # To a matrix, `windows` is just another way to write `window`.
        if isinstance(node.get("window"), dict):
            node["windows"] = node.pop("window")
    check_shape(path, document, cases_schema())
    entries, names = list[Matrix | Script](), set[str]()
    for node in as_list(document):
        entries.append(read_script(path, node) if is_script(node) else read_matrix(path, node))
        if isinstance(entries[-1], Script):
            with located(path, node["program"]):
                if entries[-1].name in names:
                    raise InputError(f"a second program is called {entries[-1].name}. Give each its own name.")
            names.add(entries[-1].name)
    return entries
