"""Reads a run's folder: all that is whole in it, with a note of what is not."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, cast

from rmacheck.cases.case import AXES, parse_id
from rmacheck.cases.own_file import read_cases
from rmacheck.cases.scripts import add_script
from rmacheck.check.outcome import MISALIGNED, Outcome
from rmacheck.check.problem import VERDICTS
from rmacheck.errors import InputError
from rmacheck.results.run import FORMAT, PROGRAMS, Finding, Result, Run
from rmacheck.script.syntax import Script

_OF_THE_CASE = {"id", "suite", "call", "op", "datatype", "clauses", "program", "late", *AXES}
_STOPPED = re.compile(
    "interrupted by|the time limit|the run was cut|three launches|rmacheck itself|pytest stopped|a hang ended"
)
_UNKNOWN_LIBRARY = {"name": "unknown library", "version": "", "version_string": "", "file": None, "edition": "5.0"}


def _header(folder: Path, damage: list[str]) -> dict[str, Any]:
    path = folder / "run.json"
    try:
        header: dict[str, Any] = json.loads(path.read_bytes())
        if header["format"] > FORMAT:
            raise InputError(
                f"{path} has format {header['format']}, from rmacheck {header.get('rmacheck')}, "
                f"and this release reads formats up to {FORMAT}. Upgrade rmacheck."
            )
        if {"environment", "selection", "uncharged_deaths", "stopped"} <= header.keys():
            return header
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        pass
    damage.append(f"{path} is {'cut off or damaged' if path.exists() else 'missing'}, so the library is unknown")
    return {
        "format": FORMAT,
        "started": "",
        "stopped": None,
        "selection": {"profile": "unknown", "patterns": [], "filters": {}, "files": [], "cases": 0, "digest": ""},
        "environment": {"library": _UNKNOWN_LIBRARY, "ranks": 0, "hosts": [], "platform": "", "settings": {}},
        "uncharged_deaths": [],
    }


def _why_not_run(record: dict[str, Any]) -> dict[str, Any]:
    """The keys that say why a case was not run, for records that lack them.

    The earliest runs gave the reason in words only, and lost the mark `pending` when they were resumed.
    """
    detail = record.get("detail", "")
    if record.get("pending") is True or ("due_to" not in record and _STOPPED.match(detail)):
        return {"pending": True}
    if "due_to" in record:
        return {}
    if "cause" in record or detail.startswith("expected to"):
        symptom = "no_window" if "window" in detail else "hang" if re.search("h[au]ng", detail) else "crash"
        return {"due_to": "library", "symptom": symptom}
    return {"due_to": "standard" if detail == MISALIGNED else "rmacheck"}


def _results(path: Path, damage: list[str]) -> Iterator[Result]:
    shared: dict[tuple[Any, ...], dict[str, Any]] = {}
    unreadable = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line)
                case = parse_id(record["id"])
                outcome = {key: value for key, value in record.items() if key not in _OF_THE_CASE}
                VERDICTS.index(outcome["verdict"])
                if outcome["verdict"] == "not-run":
                    outcome |= _why_not_run(record)
                if outcome.keys() == {"verdict", "placement"}:  # a plain pass, of which there are many
                    outcome = shared.setdefault(tuple(outcome.items()), outcome)
            except (ValueError, KeyError, TypeError, AttributeError, InputError):
                unreadable += [number] if line.strip() else []
                continue
            yield Result(case, cast(Outcome, outcome))
    if unreadable:
        damage.append(f"{path}: {len(unreadable)} line(s) are cut off or damaged, the first being line {unreadable[0]}")


def _findings(path: Path) -> list[Finding] | None:
    known = {field.name for field in fields(Finding)}
    try:
        return [Finding(**{key: entry[key] for key in known & entry.keys()}) for entry in json.loads(path.read_bytes())]
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return None


def _add_scripts(run: Run) -> None:
    for name in run.header.get("programs", []):
        path = run.folder / PROGRAMS / Path(f"{name}.yaml").name
        try:
            for script in (entry for entry in read_cases(path) if isinstance(entry, Script)):
                add_script(script)
        except InputError as error:
            run.damage.append(str(error).rstrip("."))


def _folder(named: Path) -> Path:
    folder = named.parent if named.name in ("run.json", "results.jsonl") and named.is_file() else named
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}. Name one that `rmacheck run` wrote.")
    return folder


def load_header(folder: Path) -> dict[str, Any]:
    return _header(_folder(folder), [])


def load_run(folder: Path, *, with_findings: bool = True) -> Run:
    folder, damage = _folder(folder), list[str]()
    run = Run(_header(folder, damage), damage=damage, folder=folder)
    _add_scripts(run)
    if not (folder / "results.jsonl").is_file():
        raise InputError(f"{folder} has no results.jsonl. Name a folder that `rmacheck run` wrote.")
    run.results = list(_results(folder / "results.jsonl", damage))
    planned = run.header["selection"]["cases"]
    if len(run.results) < planned:
        damage.append(f"{folder} holds {len(run.results)} of its {planned} results: it was cut off")
        run.header["stopped"] = run.header["stopped"] or "its results were cut off"
    if unreached := next((outcome for _, outcome in run.results if outcome.get("pending")), None):
        run.header["stopped"] = run.header["stopped"] or unreached.get("detail", "it was stopped")
    if with_findings:
        stored = _findings(folder / "findings.json")
        if stored is None or len(run.results) < planned:
            from rmacheck.results.findings import find  # slow to import, and seldom needed

            stored = find(run)
        run.findings = stored
    return run
