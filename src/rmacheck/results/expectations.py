"""Known faults of a library, as patterns over cases."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.conditions import Conditions, parse_conditions, parse_truth
from rmacheck.cases.dimensions import KEY_SYNONYMS
from rmacheck.cases.matrix import profile_name
from rmacheck.cases.schema import expectations_schema
from rmacheck.cases.selection import id_matcher
from rmacheck.cases.yamlfile import as_list, check_shape, located, parse_yaml, read_limited, warn_of
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, NOT_RUN, SYMPTOMS
from rmacheck.errors import InputError
from rmacheck.folders import CASES
from rmacheck.results.settings import WITHHELD, effective_settings
from rmacheck.standard.tables import Names

FORMAT = 1
_outcome_name = Names("outcome", dict.fromkeys(sorted(FAILING), ()))
_symptom_name = Names("symptom", {name: [name.replace("_", "-")] for name in (*SYMPTOMS, NOT_RUN)})
_SIZE_FACTOR = 32  # a file may be this many times as large as others, since drafts list ids


def needs_excuse(outcome: Outcome) -> bool:
    """Whether a case keeps the run from being green unless an expectation names it."""
    if outcome["verdict"] == "not-run":
        return outcome.get("due_to") != "standard" and not outcome.get("pending")
    return outcome["verdict"] in FAILING


def symptom_of(outcome: Outcome) -> str:
    return outcome.get("symptom", NOT_RUN)


def _is_among(version: str, listed: list[str]) -> bool:
    """5.0 stands for 5.0.2 too, and an empty list for every version."""
    return any(fnmatchcase(version, wanted) or version.startswith(f"{wanted}.") for wanted in listed or ["*"])


@dataclass(eq=False)
class Entry:
    line: int
    reason: str
    upstream: str | None
    patterns: list[Conditions]
    ids: re.Pattern[str] | None
    whole_ids: frozenset[str]  # in lower case, and apart from the patterns, since there may be thousands
    symptoms: frozenset[str]  # empty if it excuses every symptom
    outcome: str
    example: Case | None
    intermittent: bool
    profiles: list[str]  # in other profiles, it need not match anything
    versions: list[str]
    settings: list[str]
    traits: list[str]  # each names the programs that `explore` leaves out

    @property
    def deadly(self) -> bool:
        return self.outcome != "fail"

    @property
    def lists_ids_only(self) -> bool:
        return not self.patterns and not self.ids

    def covers(self, case: Case) -> bool:
        return bool(
            any(pattern.match(case) for pattern in self.patterns)
            or (self.whole_ids and case.id.casefold() in self.whole_ids)
            or (self.ids and self.ids.match(case.id))
        )

    def may_cover_the_like_of(self, case: Case) -> bool:
        """False if it covers no case of this suite, call, operator and type, so that those can be passed over."""
        if self.ids or self.whole_ids or case.axes.program:
            return True
        return any(pattern.on_item(*case[:4]) for pattern in self.patterns)

    def among(self, cases: Iterable[Case]) -> list[Case]:
        """The cases that it covers."""
        groups = (list(alike) for _, alike in groupby(cases, itemgetter(slice(4))))
        return [case for alike in groups if self.may_cover_the_like_of(alike[0]) for case in filter(self.covers, alike)]

    def admits(self, symptom: str) -> bool:
        return not self.symptoms or symptom in self.symptoms or (self.deadly and symptom == self.outcome)

    def applies_to(self, environment: dict[str, Any], withheld: Mapping[str, str] | None = None) -> bool:
        """A stored run lacks the `withheld` values of private settings, so there a setting's name is enough."""
        values = effective_settings(environment)
        values |= {name: value for name, value in (withheld or {}).items() if name in values}
        settings = [f"{name}={value}" for name, value in values.items()]
        wanted_settings = [text for text in self.settings if values.get(text.partition("=")[0]) != WITHHELD]
        return _is_among(environment["library"]["version"], self.versions) and all(
            any(fnmatchcase(setting, wanted) for setting in settings) for wanted in wanted_settings
        )


@dataclass
class Expectations:
    source: str | None = None
    entries: list[Entry] = field(default_factory=list)
    void: str | None = None  # why the file excuses nothing on this library

    def covering(self, case: Case) -> Entry | None:
        """An entry that covers the case, whatever its symptoms. One that expects a crash or a hang comes first."""
        matching = [entry for entry in self.entries if entry.covers(case)]
        return max(matching, key=lambda entry: entry.deadly, default=None)

    def excusing(self, case: Case, symptom: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.admits(symptom) and entry.covers(case)), None)

    def marked(self, case: Case, outcome: Outcome) -> Outcome:
        if not needs_excuse(outcome):
            return outcome
        cases = [case, parse_id(outcome["shrunk_to"])] if "shrunk_to" in outcome else [case]
        entry = next(filter(None, (self.excusing(each, symptom_of(outcome)) for each in cases)), None)
        marked = outcome | {"expected": bool(entry)}
        marked.pop("excused_by", None)  # a resumed run may have other expectations
        return marked | {"excused_by": entry.line} if entry else marked


def _entry(path: Path, node: Any) -> Entry:
    def parsed(key: str, parse: Any, default: Any) -> Any:
        with located(path, node.get(key)):
            return parse(node[key]) if key in node else default

    with located(path, node):
        if not any(node.get(key) for key in ("match", "ids", "traits")):
            raise InputError("this entry covers no case. Give it a match, as in {op: BAND}, or ids.")
        if any("=" not in setting for setting in as_list(node.get("settings", []))):
            raise InputError("each of an entry's settings reads NAME=VALUE.")
    for pattern in as_list(node.get("match", [])):
        if not pattern:
            warn_of(path, pattern, "an empty match, {}, covers every case. Name a feature in it, as in {op: BAND}.")
    ids = as_list(node.get("ids", []))
    whole = {text for text in ids if re.fullmatch(r"(?i)(?!.*\bmpi_)(([^/*?[]+/){4}|programs/[^/*?[]+/)[^/*?[]+", text)}
    patterns = [text for text in ids if text not in whole]
    return Entry(
        node.line,
        str(node["reason"]),
        parsed("upstream", str, None),
        [parse_conditions(path, pattern) for pattern in as_list(node.get("match", []))],
        id_matcher(patterns) if patterns else None,
        frozenset(text.casefold() for text in whole),
        parsed("symptoms", lambda names: frozenset(map(_symptom_name, as_list(names))), frozenset()),
        parsed("outcome", _outcome_name, "fail"),
        parsed("example", parse_id, None),
        parsed("intermittent", parse_truth, False),
        parsed("profiles", lambda names: [profile_name(name) for name in as_list(names)], []),
        as_list(node.get("versions", [])),
        as_list(node.get("settings", [])),
        as_list(node.get("traits", [])),
    )


def _plain_name(library: str) -> str:
    return re.sub(r"[^a-z0-9]", "", library.casefold())


def parse_document(data: bytes, path: Path) -> Any:
    """The file's YAML, with its keys in their usual spelling."""
    plurals = {key: f"{key}s" for key in ("version", "setting", "id", "symptom")}
    document: Any = parse_yaml(data, path, KEY_SYNONYMS | plurals, _SIZE_FACTOR)
    if isinstance(document, dict):
        with located(path, document.get("format")):
            if document.get("format", str(FORMAT)) != str(FORMAT):
                raise InputError(f"this release reads expectations of format {FORMAT} only. Upgrade rmacheck.")
        if document.get("expected") == "":
            document["expected"] = []
    return document


def _read_document(path: Path, library: str | None, *, trusted: bool) -> Any:
    document = parse_document(read_limited(path, _SIZE_FACTOR), path)
    if not trusted:
        check_shape(path, document, expectations_schema())
    with located(path, document.get("library")):
        if library and _plain_name(document.get("library", library)) != _plain_name(library):
            raise InputError(f"these expectations are for {document['library']}, but the library is {library}.")
    return document


def read_entries(path: Path, library: str | None = None, *, trusted: bool = False) -> list[Entry]:
    """Every entry of a file, for any version. The shape of a `trusted` file is not checked."""
    return [_entry(path, node) for node in _read_document(path, library, trusted=trusted)["expected"]]


def covers_version(path: Path, environment: dict[str, Any]) -> bool:
    versions = _read_document(path, None, trusted=True).get("versions", [])
    return _is_among(environment["library"]["version"], as_list(versions))


def load_expectations(
    expect: str | None, environment: dict[str, Any], withheld: Mapping[str, str] | None = None
) -> Expectations:
    """`expect` is a path or `known`. Entries for other versions or settings are left out."""
    if expect is None:
        return Expectations()
    library, version = environment["library"]["name"], environment["library"]["version"]
    path = CASES / "expectations" / f"{_plain_name(library)}.yaml" if expect == "known" else Path(expect)
    drafting = "`rmacheck expect RUN` drafts a file for this build."
    if expect == "known" and not path.is_file():
        return Expectations("known", void=f"Nothing is excused: rmacheck lists no faults of {library}. {drafting}")
    document = _read_document(path, library, trusted=expect == "known")
    entries = [_entry(path, node) for node in document["expected"]]
    if not _is_among(version, versions := as_list(document.get("versions", []))):
        reason = f"{path.name} lists the faults of {library} {' and '.join(versions)}, and this is {version}"
        return Expectations(path.name, void=f"Nothing is excused: {reason}. {drafting}")
    applying = [entry for entry in entries if entry.applies_to(environment, withheld)]
    if entries and not applying:
        reason = f"every entry of {path.name} is for another version than {version}, or for other settings"
        return Expectations(path.name, void=f"Nothing is excused: {reason}.")
    return Expectations(path.name, applying)
