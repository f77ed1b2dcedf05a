"""Reads the YAML files of cases/standard. The ranks start many times in a run, so they take what the launcher read."""

import pickle
from pathlib import Path
from typing import Any

from rmacheck.folders import CASES

_FILE = "tables"
_pickled: dict[str, bytes] = {}  # by name; each reader gets a copy of its own


def read_table(name: str) -> dict[str, Any]:
    if name not in _pickled:
        import yaml  # slow to import

        _pickled[name] = pickle.dumps(yaml.load((CASES / "standard" / f"{name}.yaml").read_bytes(), yaml.CSafeLoader))
    table: dict[str, Any] = pickle.loads(_pickled[name])
    return table


def save_tables(folder: Path) -> None:
    (folder / _FILE).write_bytes(pickle.dumps(_pickled))


def take_saved_tables(folder: Path) -> None:
    _pickled.update(pickle.loads((folder / _FILE).read_bytes()))
