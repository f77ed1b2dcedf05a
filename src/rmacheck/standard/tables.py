"""The tables of cases/standard: clauses, operators, datatypes, calls, synchronisation modes and suites."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

from rmacheck.errors import unknown_name
from rmacheck.standard.reading import read_table

Edition = tuple[int, int]


class Names:
    """Finds a name in any letter case, with or without MPI_, or by a synonym."""

    def __init__(self, kind: str, synonyms: Mapping[str, Iterable[str]]) -> None:
        self.kind = kind
        self.all = list(synonyms)
        self._spellings = {
            spelling.casefold(): name for name, others in synonyms.items() for spelling in (name, *others)
        }

    def get(self, text: str) -> str | None:
        spelling = text.strip().casefold()
        return self._spellings.get(spelling) or self._spellings.get(spelling.removeprefix("mpi_"))

    def __call__(self, text: str) -> str:
        name = self.get(text)
        if name is None:
            raise unknown_name(self.kind, text, self.all)
        return name


class Citation(NamedTuple):
    edition: str
    number: str
    title: str
    url: str

    def __str__(self) -> str:
        return f"MPI-{self.edition} section {self.number}"


@dataclass(frozen=True)
class Clause:
    key: str
    binds: str  # library, program or open
    topics: list[str]
    says: str
    interpretation: str | None = None
    untested: str | None = None

    def citations(self, claimed: Edition | None = None) -> list[Citation]:
        """Its sections in the edition that a library claims and in the newest one."""
        table = _sections()
        editions = list(table["editions"])
        own = next((name for name in editions if claimed and parse_edition(name) >= claimed), editions[-1])
        return [
            Citation(edition, section[edition][0], section["title"], table["editions"][edition] + section[edition][1])
            for edition in dict.fromkeys([own, editions[-1]])
            for section in (table["sections"][topic] for topic in self.topics)
            if edition in section
        ]

    def cite(self, claimed: Edition | None = None) -> str:
        leading: dict[str, Citation] = {}
        for citation in self.citations(claimed):
            leading.setdefault(citation.edition, citation)
        return f"{self.key} ({', '.join(map(str, leading.values()))})"


@dataclass(frozen=True)
class Operator:
    family: str
    groups: list[str]
    clauses: list[str]
    c: str


@dataclass(frozen=True)
class Call:
    """A row of calls.yaml, which explains the fields."""

    buffers: list[str]
    clauses: list[str]
    atomic: bool = False
    single: bool = False
    request: bool = False
    op: str | None = None
    groups: list[str] | None = None

    @cached_property
    def fetches(self) -> bool:
        return "result" in self.buffers

    @property
    def takes_op(self) -> bool:
        return self.op is None

    def effect(self, given: str | None) -> str | None:
        """The operator by which it changes the target, when it is given this one. None stands for a swap."""
        return None if self.op == "swap" else self.op or given

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """As mpi4py takes them."""
        where = "disp" if self.single else "target"
        return (*self.buffers, "rank", where, "op") if self.takes_op else (*self.buffers, "rank", where)


@dataclass(frozen=True)
class Datatype:
    name: str
    group: str
    scalar: tuple[str, int | str] | None = None
    parts: tuple[str, str] | None = None
    c: str | None = None
    synonyms: list[str] = field(default_factory=list)
    ask: bool = False
    optional: bool = False
    since: str = "3.0"
    make: list[Any] | None = None
    handles: dict[str, Any] | None = None


class ModeStep(NamedTuple):
    who: str  # origin, target or all
    action: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class SyncMode:
    epoch: str  # fence, pscw, lock or lock_all
    clauses: list[str]
    steps: tuple[ModeStep, ...]
    synonyms: list[str] = field(default_factory=list)
    group: str = "all"  # by which a matrix names it

    @property
    def sequence(self) -> bool:
        """Whether it has several epochs in a row."""
        return self.group == "sequences"

    @property
    def passive(self) -> bool:
        return self.epoch.startswith("lock")


@dataclass(frozen=True)
class Suite:
    says: str
    clauses: list[str]
    about: list[str]
    also: list[str]
    needs: str | None = None
    only: dict[str, list[Any]] = field(default_factory=dict)
    binding: bool = True
    isolated: bool = False


def parse_edition(text: str) -> Edition:
    major, minor = text.split(".")
    return int(major), int(minor)


@cache
def _sections() -> dict[str, Any]:
    return read_table("sections")


@cache
def clauses() -> dict[str, Clause]:
    return {
        key: Clause(key, binds, entry.pop("in"), **entry)
        for binds, entries in read_table("clauses").items()
        for key, entry in entries.items()
    }


def _flatten_steps(entries: list[Any]) -> Iterator[ModeStep]:
    for entry in entries:
        if isinstance(entry, list):
            yield from _flatten_steps(entry)
        else:
            ((who, text),) = entry.items()
            action, *arguments = text.split()
            yield ModeStep(who, action, tuple(arguments))


OPERATORS = {name: Operator(**entry) for name, entry in read_table("operators").items()}
CALLS = {name: Call(**entry) for name, entry in read_table("calls").items()}
SUITES = {name: Suite(**entry) for name, entry in read_table("suites").items()}
DATATYPES = {
    name: Datatype(name, group, **entry)
    for group, members in read_table("datatypes").items()
    for name, entry in members.items()
}
SYNC_MODES = {
    name: SyncMode(**{**entry, "steps": tuple(_flatten_steps(entry["steps"]))})
    for name, entry in read_table("sync").items()
}

operator_name = Names("operator", dict.fromkeys(OPERATORS, ()))
call_name = Names("call", dict.fromkeys(CALLS, ()))
suite_name = Names("suite", dict.fromkeys(SUITES, ()))
datatype_name = Names("datatype", {name: datatype.synonyms for name, datatype in DATATYPES.items()})


def admits(call: str, op: str | None, datatype: str) -> bool:
    """Whether the standard pairs this operator, or a call that has none, with this type."""
    groups = OPERATORS[op].groups if op else CALLS[call].groups or []
    return DATATYPES[datatype].group in groups
