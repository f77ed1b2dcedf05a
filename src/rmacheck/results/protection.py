"""Keeps a command from writing over the files of a run, or over its own input."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rmacheck.errors import InputError
from rmacheck.results.run import EXPLORED, PROGRAMS

DERIVED_FILES = ("findings.json", "junit.xml", "report.html", "summary.md", EXPLORED)


def reproducer_files(folder: Path, keys: Iterable[str]) -> list[Path]:
    return [folder / "repro" / Path(key + suffix).name for key in keys for suffix in (".c", ".f90", ".md")]


def stored_reproducer_files(folder: Path) -> list[Path]:
    """Those that the run wrote. Users may keep files of their own beside them."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        findings = json.loads((folder / "findings.json").read_bytes())
        return reproducer_files(folder, [finding["key"] for finding in findings])
    return []


def _run_that_owns(path: Path) -> Path | None:
    """The folder of the run that has written this file, or will write it."""
    for file in (Path(os.path.realpath(path)), Path(os.path.realpath(path.parent), path.name)):
        folder = file.parent.parent if file.parent.name in (PROGRAMS, "repro") else file.parent
        own = [folder / name for name in ("run.json", "results.jsonl", *DERIVED_FILES)]
        is_run = (folder / "results.jsonl").is_file() or (folder / "run.json").is_file()
        if is_run and (file.parent == folder / PROGRAMS or file in own or file in stored_reproducer_files(folder)):
            return folder
    return None


def check_output(path: Path, *, is_report: bool = False) -> None:
    """Refuses an output file that belongs to a run. Only an HTML report may replace a run's report.html."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if (folder := _run_that_owns(path)) and not (is_report and path.name == path.resolve().name == "report.html"):
        raise InputError(f"{path} belongs to the run in {folder}, so it is left alone. Name another file.")


def check_inputs_survive(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuses to replace the run in this folder if one of its files is an input of the new run."""
    for path in inputs:
        if _run_that_owns(path) == folder.resolve():
            raise InputError(f"{path} would be replaced with the rest of the run in {folder}. Name another folder.")
