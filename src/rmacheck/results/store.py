"""Writes a run's folder. Whatever stops the writing, what is there stays readable."""

import fcntl
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TextIO

from rmacheck.cases.case import Axes, Case, program_case
from rmacheck.cases.citing import cited_clauses
from rmacheck.cases.scripts import add_script, known_script
from rmacheck.check.outcome import Outcome
from rmacheck.errors import InputError
from rmacheck.files import TEMPORARY, is_empty, write_whole
from rmacheck.results.expectations import Expectations
from rmacheck.results.protection import DERIVED_FILES, reproducer_files, stored_reproducer_files
from rmacheck.results.run import PROGRAMS, Finding, Result, Run
from rmacheck.script.syntax import Script
from rmacheck.script.writing import script_text

_LOCK, _WORK = f"{TEMPORARY}lock", f"{TEMPORARY}work"
_COMPACT = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def _members(fields: Mapping[str, Any]) -> str:
    return _COMPACT.encode(fields)[1:-1]


@cache
def _head_fields(*head: str | None) -> str:
    return _members({key: name or None for key, name in zip(("suite", "call", "op", "datatype"), head)})


def _program_fields(axes: Axes) -> str:
    late = {"late": axes.named["late"]} if "late" in axes.named else {}
    return _members({"window": axes.window or None, "sync": None, "count": None, "program": axes.program} | late)


@lru_cache(maxsize=1 << 16)
def _axes_fields(axes: Axes, unreached: bool) -> str:
    """The key `pending` also marks a case that the run did not reach. Such a case has that axis in its id only."""
    return _members({name: value for name, value in axes.named.items() if not (unreached and name == "pending")})


@cache
def _clause_fields(keys: tuple[str, ...]) -> str:
    return _members({"clauses": keys})


@cache
def _pass_fields(placement: str) -> str:
    return _members({"verdict": "pass", "placement": placement})


def _line(case: Case, outcome: Outcome) -> str:
    bare = len(outcome) == 2 and "placement" in outcome
    fields = _pass_fields(outcome["placement"]) if bare else _members(outcome)
    cited = _clause_fields(cited_clauses(case, outcome.get("clause")))
    axes = _program_fields(case.axes) if case.axes.program else _axes_fields(case.axes, "pending" in outcome)
    return f'{{"id":"{case.id}",{_head_fields(*case[:4])},{axes},{fields},{cited}}}\n'


def is_run(folder: Path) -> bool:
    try:
        return {"format", "rmacheck"}.issubset(json.loads((folder / "run.json").read_bytes()).keys())
    except (OSError, ValueError, AttributeError):
        return False


class RunWriter:
    """Locks a folder against other runs, and writes to it. Nothing in it is touched before `begin`."""

    run: Run

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.work = folder.absolute() / _WORK  # what the launcher and the ranks exchange
        self.expectations = Expectations()
        self._results: TextIO | None = None

    def __enter__(self) -> Self:
        folder = self.folder
        self._is_new = not folder.exists()
        if not self._is_new and not (is_run(folder) or is_empty(folder)):
            if (folder / "results.jsonl").is_file():
                raise InputError(
                    f"{folder / 'run.json'} is missing, cut off or damaged, so the run cannot be resumed or replaced. "
                    "`rmacheck report` still reads its results. Name a new or empty folder."
                )
            raise InputError(
                f"{folder} exists and is not a run's folder, so it is left alone. Name a new or empty one."
            )
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = (folder / _LOCK).open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InputError(f"another run is writing to {folder}. Wait for it, or name another folder.") from None
        self.work.mkdir(exist_ok=True)
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        (self.folder / _LOCK).unlink(missing_ok=True)
        self._lock.close()
        if self._results:
            with suppress(OSError):  # a full disk was reported when it was first met
                self._results.close()
        elif self._is_new and not any(self.folder.iterdir()):
            self.folder.rmdir()

    def begin(self, run: Run, expectations: Expectations) -> None:
        """Starts a run. One that is being resumed already has results."""
        self.expectations = expectations
        run.results[:] = [Result(case, expectations.marked(case, outcome)) for case, outcome in run.results]
        self.replace_with(run, resuming=bool(run.results))

    def replace_with(self, run: Run, *, resuming: bool = False) -> None:
        """Writes this run in place of the one that the folder held."""
        self.run, run.folder = run, self.folder
        outdated = [*stored_reproducer_files(self.folder), *(self.folder / name for name in DERIVED_FILES)]
        with suppress(OSError, ValueError, KeyError, TypeError):
            names = set(json.loads((self.folder / "run.json").read_bytes())["programs"])
            names -= set(run.header.get("programs", []))
            outdated += [self.folder / PROGRAMS / Path(f"{name}.yaml").name for name in names]
        if not resuming:
            # If the writing stops here, the old results must not stand under the new header.
            (self.folder / "results.jsonl").unlink(missing_ok=True)
        self.save_header()
        for name in run.header.get("programs", []):
            self.save_script(name)
        self.save_results()
        for path in outdated:
            path.unlink(missing_ok=True)
        self._results = (self.folder / "results.jsonl").open("a", buffering=1 << 18)

    def add(self, case: Case, outcome: Outcome) -> None:
        assert self._results
        outcome = self.expectations.marked(case, outcome)
        self.run.results.append(Result(case, outcome))
        self._results.write(_line(case, outcome))

    def add_to_file(self, case: Case, outcome: Outcome) -> None:
        """Keeps nothing in memory. It is for a run of no fixed length, which reads its results back at its end."""
        assert self._results
        self._results.write(_line(case, self.expectations.marked(case, outcome)))

    def save_script(self, name: str) -> None:
        """Stores a program, so that the run can be read and repeated without the user's file."""
        if script := known_script(name):
            self.write(f"{PROGRAMS}/{name}.yaml", [script_text(script)])

    def keep_script(self, script: Script) -> Case:
        """Gives a generated program a file of its own, which `run --cases` takes."""
        if script.name not in self.run.header.setdefault("programs", []):
            add_script(script)
            self.run.header["programs"].append(script.name)
            self.save_script(script.name)
        return program_case(script.name, {})

    def reopen(self, run: Run) -> None:
        """Takes up a finished run, whose findings are to change."""
        self.run = run

    def save_results(self) -> None:
        """Rewrites the file of results. No result may be added after this."""
        self.write("results.jsonl", (_line(*result) for result in self.run.results))

    def remove_programs_of(self, findings: Iterable[Finding]) -> None:
        for path in reproducer_files(self.folder, [finding.key for finding in findings]):
            path.unlink(missing_ok=True)

    def flush(self) -> None:
        assert self._results
        self._results.flush()

    def save_header(self) -> None:
        self.write("run.json", [json.dumps(self.run.header, indent=1), "\n"])

    def write(self, name: str, pieces: Iterable[str]) -> None:
        write_whole(self.folder / name, pieces)
