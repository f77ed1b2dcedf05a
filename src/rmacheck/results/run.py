"""A run in memory: the contents of run.json, results.jsonl and findings.json."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict

from rmacheck import __version__
from rmacheck.cases.case import Case
from rmacheck.cases.scripts import own_script_texts
from rmacheck.cases.selection import Selection
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import VERDICTS
from rmacheck.errors import unknown_name
from rmacheck.results.deaths import Death
from rmacheck.standard.tables import Edition, parse_edition

FORMAT = 1
PROGRAMS = "programs"  # in a run's folder: its programs that are not shipped
EXPLORED = "explored.yaml.gz"  # and there, all programs of an exploration
EXPLORING = "explore"  # stands where other runs have their profile
FAILED_FAST = "--fail-fast stopped it at the first unexpected failure"  # as a header's `stopped`


class Result(NamedTuple):
    case: Case
    outcome: Outcome  # shared between cases, so never changed in place

    @property
    def verdict(self) -> str:
        return self.outcome["verdict"]


class VariationRow(TypedDict):
    """What came of changing one thing in a finding's least program. Values are in words."""

    what: str
    fails: list[str]
    passes: list[str]


class Workaround(TypedDict):
    says: str
    settings: NotRequired[list[str]]  # NAME=VALUE, if it changes the library's settings and not the program
    # Once `diagnose` has checked it: on the finding's cases, and on a sample of passing ones.
    fixes: NotRequired[int]
    of: NotRequired[int]
    breaks: NotRequired[int]
    sampled: NotRequired[int]
    broken: NotRequired[str]  # the operators and types of those that it breaks
    slowdown: NotRequired[float]  # the sample's time with it, over its time without
    meets: NotRequired[list[str]]  # the keys of other findings that it can lead into


class Link(TypedDict):
    key: str
    why: str


class Example(TypedDict):
    """The one test that a finding's evidence, rerun command and C program all refer to."""

    id: str
    ranks: int
    evidence: Outcome


@dataclass
class Finding:
    key: str
    sentence: str
    conditions: dict[str, Any]  # as an expectation's `match` spells them
    clause: str
    verdicts: dict[str, int]
    smallest: str
    evidence: Outcome  # the smallest case's
    nearest_pass: str | None
    reduce_local: str | None  # right, wrong, refused, or None where it has no say
    hosts: list[str]
    expected: bool
    cases: list[str]
    held_back: int = 0
    uncharged_deaths: int = 0
    program: str | None = None  # relative to the run's folder
    source: str = ""  # the program's text
    confirmation: str = "not tried"  # or "confirmed in C", or "not reproduced"
    confirmation_detail: str = ""
    title: str = ""  # runs stored by release 0.1.0 have none
    least: str | None = None  # the id of the least case that still fails, which need not be one of the run's
    variations: list[VariationRow] = field(default_factory=list)
    controls: dict[str, str] = field(default_factory=dict)  # the same data by other calls: right, wrong and so on
    window_name: str = ""  # which tells the component, in Open MPI
    workarounds: list[Workaround] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    clauses: list[str] = field(default_factory=list)  # all that its cases break
    stack: list[str] = field(default_factory=list)  # of its crash or hang, the innermost function first
    example: Example | None = None
    valgrind: str = ""  # its first error inside the library

    @property
    def suffix(self) -> str:
        """Of its program's file."""
        return "f90" if self.example and self.example["id"].startswith("fortran/") else "c"

    @property
    def heading(self) -> str:
        return self.title or self.sentence


@dataclass
class Run:
    header: dict[str, Any]
    results: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)  # what could not be read of a stored run
    folder: Path = field(default=Path(), compare=False)

    @property
    def environment(self) -> dict[str, Any]:
        return self.header["environment"]  # type: ignore[no-any-return]

    @property
    def deaths(self) -> list[Death]:
        """Crashes and hangs that no case could be charged with."""
        return self.header["uncharged_deaths"]  # type: ignore[no-any-return]

    @property
    def entries(self) -> list[dict[str, Any]]:
        """How each entry of the expectations stood."""
        return self.header.get("expectations", {}).get("entries", [])  # type: ignore[no-any-return]

    @property
    def edition(self) -> Edition:
        return parse_edition(self.environment["library"]["edition"])

    @property
    def title(self) -> str:
        library, path = self.environment["library"], self.environment.get("code_path")
        return f"{library['name']} {library['version']}{f', {path}' if path else ''}"

    def lacking(self, cases: list[Case]) -> list[Case]:
        """Those of the cases that have no result."""
        done = {result.case for result in self.results}
        return [case for case in cases if case not in done]

    def totals(self) -> dict[str, int]:
        counted = Counter([result.outcome["verdict"] for result in self.results])
        return {verdict: counted[verdict] for verdict in VERDICTS}


def finding_named(run: Run, key: str) -> Finding:
    keys = {finding.key: finding for finding in run.findings}
    if (found := keys.get(key.strip().casefold().removesuffix(".c"))) is None:
        raise unknown_name(f"finding of {run.folder}", key, keys)
    return found


def digest(cases: list[Case]) -> str:
    hashed = hashlib.sha256()
    for case in cases:
        hashed.update(f"{case.id}\n".encode())
    hashed.update("".join(own_script_texts(cases).values()).encode())
    return hashed.hexdigest()[:16]


def new_header(selection: Selection, cases: list[Case], environment: dict[str, Any]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "rmacheck": __version__,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "stopped": "the run did not reach its end",  # None once every case has had its turn
        "selection": {
            "profile": selection.profile,
            "patterns": selection.patterns,
            "filters": {name: texts for name, texts in selection.filters.items() if texts},
            "files": [path.name for path in selection.files],
            "cases": len(cases),
            "digest": digest(cases),
            **selection.origin,
        },
        "allow_inconclusive": selection.allow_inconclusive,
        "programs": list(own_script_texts(cases)),
        "environment": environment,
        "totals": {},
        "uncharged_deaths": [],
        "launches": 0,
        "seconds": {},
    }
