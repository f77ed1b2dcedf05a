"""A case, its axes, and the id that names, selects and keys it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote
from weakref import WeakValueDictionary

from rmacheck.errors import InputError
from rmacheck.program import operands
from rmacheck.script.info import checked_info
from rmacheck.script.syntax import VARIED
from rmacheck.standard import tables
from rmacheck.standard.reading import read_table
from rmacheck.standard.recipe import NAMED, layout_name
from rmacheck.standard.tables import Names

NO_OPERATOR = "-"  # in the id of a call that takes none
LARGEST_NUMBER = 1 << 32
PROGRAM_NAME = "[a-z0-9][a-z0-9_-]{0,59}"
LAYOUT_AXES = ("layout", "origin_layout", "result_layout")


@dataclass(frozen=True)
class AxisValue:
    says: str = ""
    clauses: list[str] = field(default_factory=list)
    only: dict[str, list[Any]] = field(default_factory=dict)
    synonyms: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    after: dict[str, str] = field(default_factory=dict)  # the window is made with these, and then given `keys`
    dimensions: list[list[int]] = field(default_factory=list)  # of an array section
    race: str | None = None
    algorithm: bool = False


class Axis:
    def __init__(self, name: str, entry: dict[str, Any]) -> None:
        self.name = name
        self.type: str = entry.get("type", "choice")
        self.default: str | int | None = entry.get("default")
        self.values = {value: AxisValue(**fields) for value, fields in entry.get("values", {}).items()}
        if self.type == "sync":
            self.values = {name: AxisValue(synonyms=mode.synonyms) for name, mode in tables.SYNC_MODES.items()}
        elif self.type == "layout":
            self.values = dict.fromkeys(NAMED, AxisValue())
        self._value_name = Names(name, {value: about.synonyms for value, about in self.values.items()})

    def parse(self, text: str) -> str | int:
        text = text.strip()
        if self.type == "number":
            if not re.fullmatch(r"[0-9][0-9_]{0,15}", text) or int(text.replace("_", "")) > LARGEST_NUMBER:
                raise InputError(f"{self.name} must be a whole number from 0 to {LARGEST_NUMBER}, not {text[:40]!r}.")
            return int(text.replace("_", ""))
        if self.type == "layout":
            return layout_name(text)
        if self.name == "info" and ":" in text:
            entries = (entry.partition(":") for entry in text.split("+"))
            return spell_info({unquote(key): unquote(value) for key, _, value in entries})
        if self.type == "operands":
            if text != self.default:
                operands.parse_own_rows(text.casefold())
            return text.casefold()
        return self._value_name(text)


AXES = {name: Axis(name, entry) for name, entry in read_table("axes").items()}
axis_name = Names("axis", dict.fromkeys(AXES, ()))
_DEFAULTS = {name: axis.default for name, axis in AXES.items()}


def spell_info(keys: dict[str, str]) -> str:
    """Any info keys as one word of an id."""
    return "+".join(f"{key}:{quote(value, safe='').replace('~', '%7E')}" for key, value in checked_info(keys))


@cache
def info_keys(info: str) -> dict[str, str]:
    if info in AXES["info"].values:
        return AXES["info"].values[info].keys
    return {key: unquote(value) for key, _, value in (entry.partition(":") for entry in info.split("+"))}


def _spelt(named: dict[str, Any]) -> str:
    return ",".join([f"{name}={value}" for name, value in named.items()])


class Axes:
    """One value for every axis. Equal ones are the same object, so caches keyed by them are cheap."""

    window: str
    sync: str
    count: int
    layout: str
    origin_layout: str
    result_layout: str
    target: str
    target_rank: str
    entry: str
    arguments: str
    address: str
    memory: str
    info: str
    inquiry: str
    completion: str
    pending: int
    operands: str
    order: str
    overlap: str
    race: str
    point: str
    fortran: str
    section: str
    section_of: str
    thread_level: str
    misuse: str
    program: str | None = None  # its name, in the programs suite

    def __init__(self, named: dict[str, Any]) -> None:
        self.named = named
        self.text = _spelt(named)
        vars(self).update(named)
        self.described = [AXES[name].values[value] for name, value in named.items() if value in AXES[name].values]
        point = AXES["point"].values[self.point]
        # The kind of race, if the case is one.
        self.contest = "rar" if self.order == "rar" else point.race or named.get("race")
        self.algorithm = self.contest if any(value.algorithm for value in self.described) else None
        self.mixed = self.order in ("raw", "war")  # plain accumulates come between the calls under test
        # How the ranks of a launch are cast: see Program.teams.
        self.teams = self.target if self.target in ("self", "remote") else "peer"
        if self.contest not in (None, "threads") or self.target_rank == "higher":
            self.teams = "race" if self.contest else "higher"
        self.threaded = self.thread_level == "multiple" or self.contest == "threads"

    def value(self, name: str) -> Any:
        return getattr(self, name)

    def __repr__(self) -> str:
        return self.text


for _name, _default in _DEFAULTS.items():  # in the class, since `full` has tens of thousands of instances
    setattr(Axes, _name, _default)


class ProgramAxes(Axes):
    """A program's name, and a value for each key that it varies. To it, the axes of a matrix do not apply."""

    def __init__(self, name: str, variation: dict[str, Any]) -> None:
        super().__init__({})
        self.program, self.named = name, variation
        self.text = "/".join(filter(None, [name, _spelt(variation)]))
        self.window, self.count = variation.get("window", ""), 0

    def value(self, name: str) -> Any:
        return self.named.get(name) if name == "window" else None


_made_axes: dict[str, Axes] = {}  # by their text


def make_axes(values: dict[str, Any]) -> Axes:
    named = {name: values[name] for name in AXES if name in values and values[name] != _DEFAULTS[name]}
    if (axes := _made_axes.get(_spelt(named))) is None:
        axes = Axes(named)
        _made_axes[axes.text] = axes
    return axes


@cache
def _parse_setting(setting: str) -> tuple[str, str | int]:
    name, _, value = setting.partition("=")
    name = axis_name(name)
    return name, AXES[name].parse(value)


@cache
def parse_axes(text: str) -> Axes:
    settings = [_parse_setting(setting) for setting in text.split(",")]
    values = dict(settings)
    if len(values) < len(settings):
        raise InputError(f"an axis is named twice in {text!r}. Keep one.")
    missing = [name for name, default in _DEFAULTS.items() if default is None and name not in values]
    if missing:
        raise InputError(f"a case id must name {', '.join(missing)}, as in window=create,sync=fence,count=8.")
    return make_axes(values)


class Case(NamedTuple):
    """In a program, `call`, `op` and `datatype` are empty unless it varies them."""

    suite: str
    call: str
    op: str | None
    datatype: str
    axes: Axes

    @property
    def id(self) -> str:
        if self.axes.program:
            return f"{self.suite}/{self.axes.text}"
        return f"{self.suite}/{self.call}/{self.op or NO_OPERATOR}/{self.datatype}/{self.axes.text}"


@cache
def _parse_head(head: str) -> tuple[str, str, str | None, str]:
    suite, call, op, datatype = head.split("/")
    return (
        tables.suite_name(suite),
        tables.call_name(call),
        None if op == NO_OPERATOR else tables.operator_name(op),
        tables.datatype_name(datatype),
    )


_program_axes = WeakValueDictionary[tuple[Any, ...], ProgramAxes]()  # explored programs come and go


def program_case(name: str, variation: dict[str, Any]) -> Case:
    ordered = {key: variation[key] for key in VARIED if key in variation}
    axes = _program_axes.setdefault((name, *ordered.items()), ProgramAxes(name, ordered))
    return Case("programs", ordered.get("call", ""), ordered.get("op"), ordered.get("datatype", ""), axes)


def _parse_program_id(text: str) -> Case:
    found = re.fullmatch(rf"[^/]+/({PROGRAM_NAME})(?:/([^/]*))?", text.casefold())
    settings = [setting.partition("=") for setting in found[2].split(",")] if found and found[2] else []
    readers: dict[str, Callable[[str], Any]] = {
        "window": AXES["window"].parse,
        "call": tables.call_name,
        "op": tables.operator_name,
        "datatype": tables.datatype_name,
        "late": AXES["count"].parse,
    }
    if not found or any(key not in readers for key, _, _ in settings):
        raise InputError(
            f"{text[:200]!r} is not a program's id, which reads programs/NAME or programs/NAME/window=create."
        )
    return program_case(found[1], {key: readers[key](value) for key, _, value in settings})


def parse_id(text: str) -> Case:
    if text.lstrip()[:9].casefold() == "programs/":
        return _parse_program_id(text.strip())
    if text.count("/") != 4:
        raise InputError(
            f"{text[:200]!r} is not a case id. An id reads SUITE/CALL/OP/DATATYPE/AXES, "
            "as in values/accumulate/SUM/INT/window=create,sync=fence,count=8."
        )
    head, _, axes = text.strip().rpartition("/")
    return Case(*_parse_head(head), parse_axes(axes))
