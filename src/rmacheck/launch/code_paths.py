"""Sweeps a library's code paths. A path counts as tested only if the library shows that it took it."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rmacheck.cases.schema import code_paths_schema
from rmacheck.cases.yamlfile import as_list, check_shape, located, read_yaml
from rmacheck.errors import InputError, RunError
from rmacheck.files import write_whole
from rmacheck.folders import CASES
from rmacheck.launch.asking import LibraryDied, NoAnswer
from rmacheck.launch.probing import MpiUnderTest, Setup, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.report.html import html_report
from rmacheck.results.gate import GREEN, LIBRARY_FAILED, NOT_CARRIED_OUT
from rmacheck.results.run import Run
from rmacheck.standard.tables import Names

_INDEX = "sweep.json"


@dataclass
class CodePath:
    name: str
    library: str
    says: str
    settings: dict[str, str]
    verbose: dict[str, str]
    proof: list[re.Pattern[str]]


def _code_path(file: Path, node: Any) -> CodePath:
    def variables(key: str) -> dict[str, str]:
        return {name.typed: str(value) for name, value in node.get(key, {}).items()}

    with located(file, node["proof"]):
        try:
            proof = [re.compile(text) for text in as_list(node["proof"])]
        except re.error as error:
            raise InputError(f"this proof is not a regular expression: {error}.") from None
    return CodePath(
        node["name"], node["library"], node.get("says", ""), variables("settings"), variables("verbose"), proof
    )


def read_code_paths(file: Path | None, wanted: tuple[str, ...]) -> list[CodePath]:
    file = file or CASES / "code_paths.yaml"
    document = read_yaml(file, {})
    check_shape(file, document, code_paths_schema())
    paths = [_code_path(file, node) for node in as_list(document)]
    names = set(map(Names("code path", {path.name: () for path in paths}), wanted))
    return [path for path in paths if path.name in names or not names]


class Sweep:
    def __init__(self, folder: Path, mpi: MpiUnderTest, stop: Stop) -> None:
        if folder.exists() and not (folder.is_dir() and ((folder / _INDEX).is_file() or not any(folder.iterdir()))):
            raise InputError(
                f"{folder} exists and is not a sweep's folder, so it is left alone. Name a new or empty one."
            )
        self._folder, self._mpi, self._stop = folder, mpi, stop
        self.runs: list[Run] = []
        self.untested: dict[str, str] = {}
        self.statuses: list[int] = []  # that untested paths call for
        folder.mkdir(parents=True, exist_ok=True)
        self._save_index()

    def _probe(self, settings: dict[str, str], options: list[str]) -> Setup:
        with tempfile.TemporaryDirectory(prefix=".rmacheck-", dir=self._folder) as work:
            mpi = replace(self._mpi, settings=self._mpi.settings | settings)
            return prepare(mpi, Path(work).absolute(), self._stop, options)

    def of_this_library(self, paths: list[CodePath]) -> Iterator[CodePath]:
        library = self._probe({}, []).environment["library"]["name"]
        own = [path for path in paths if path.library.casefold() == library.casefold()]
        if not own:
            raise InputError(
                f"no code path is listed for {library}. Describe its paths in a file, and name it with --paths."
            )
        return (path for path in own if not self._stop.reason)

    def _leave_out(self, path: CodePath, reason: str, status: int) -> None:
        self.untested[path.name] = reason
        if status:
            self.statuses.append(status)

    def take(self, path: CodePath, *, asked_for: bool) -> MpiUnderTest | None:
        """What to run in order to test this path; None if this build does not take it."""
        if_absent = NOT_CARRIED_OUT if asked_for else GREEN
        try:
            setup = self._probe(path.settings | path.verbose, ["--windows"])
        except RunError as error:
            cause = str(error).splitlines()[0].rstrip(".")
            if isinstance(error, LibraryDied):
                self._leave_out(path, f"broken: {cause}", LIBRARY_FAILED)
            elif isinstance(error, NoAnswer) or self._stop.reason:
                self._leave_out(path, f"not tested: {cause}", NOT_CARRIED_OUT)
            else:
                self._leave_out(path, "not tested: this build cannot start with its settings", if_absent)
            return None
        evidence = f"{setup.environment['library']['version_string']}\n{setup.probe_output}"
        if not all(pattern.search(evidence) for pattern in path.proof):
            self._leave_out(path, "not tested: the library did not show that it took this path", if_absent)
            return None
        return replace(self._mpi, settings=self._mpi.settings | path.settings)

    def _save_index(self) -> None:
        index = {"tested": [run.environment["code_path"] for run in self.runs], "untested": self.untested}
        write_whole(self._folder / _INDEX, json.dumps(index, indent=1) + "\n")

    def publish(self) -> Path | None:
        self._save_index()
        if not self.runs:
            return None
        notes = [f"Code path {name} was {reason}." for name, reason in self.untested.items()]
        write_whole(self._folder / "report.html", html_report(self.runs, notes))
        return self._folder / "report.html"
