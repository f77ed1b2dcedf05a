"""A case, its axes, and the id that names, selects and keys it."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from rmacheck.errors import InputError
from rmacheck.program import operands
from rmacheck.standard import layout, tables
from rmacheck.standard.tables import Names

NO_OPERATOR = "-"  # in the id of a Compare_and_swap case
LARGEST_NUMBER = 1 << 32
LAYOUT_AXES = ("layout", "origin_layout", "result_layout")


@dataclass(frozen=True)
class AxisValue:
    says: str = ""
    clauses: list[str] = field(default_factory=list)
    only: dict[str, list[Any]] = field(default_factory=dict)
    synonyms: list[str] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)
    race: str | None = None
    program: bool = False


class Axis:
    def __init__(self, name: str, entry: dict[str, Any]) -> None:
        self.name = name
        self.type: str = entry.get("type", "choice")
        self.default: str | int | None = entry.get("default")
        self.values = {value: AxisValue(**fields) for value, fields in entry.get("values", {}).items()}
        if self.type == "sync":
            self.values = {name: AxisValue(synonyms=mode.synonyms) for name, mode in tables.SYNC_MODES.items()}
        elif self.type == "layout":
            self.values = dict.fromkeys(layout.NAMED, AxisValue())
        self._value_name = Names(name, {value: about.synonyms for value, about in self.values.items()})

    def parse(self, text: str) -> str | int:
        text = text.strip()
        if self.type == "number":
            if not re.fullmatch(r"[0-9][0-9_]{0,15}", text) or int(text.replace("_", "")) > LARGEST_NUMBER:
                raise InputError(f"{self.name} must be a whole number from 0 to {LARGEST_NUMBER}, not {text[:40]!r}.")
            return int(text.replace("_", ""))
        if self.type == "layout":
            return layout.layout_name(text)
        if self.type == "operands":
            if text != self.default:
                operands.parse_own_rows(text.casefold())
            return text.casefold()
        return self._value_name(text)


AXES = {name: Axis(name, entry) for name, entry in tables.read_table("axes").items()}
axis_name = Names("axis", dict.fromkeys(AXES, ()))
_DEFAULTS = {name: axis.default for name, axis in AXES.items()}


class Axes:
    """One value for every axis. Equal ones are the same object, so caches keyed by them are cheap."""

    window: str
    sync: str
    count: int
    layout: str
    origin_layout: str
    result_layout: str
    target: str
    entry: str
    arguments: str
    address: str
    memory: str
    info: str
    completion: str
    pending: int
    operands: str
    order: str
    overlap: str
    race: str
    point: str
    thread_level: str
    misuse: str

    def __init__(self, named: dict[str, Any]) -> None:
        self.named = named
        self.text = ",".join([f"{name}={value}" for name, value in named.items()])
        self.values: dict[str, Any] = _DEFAULTS | named
        vars(self).update(self.values)
        self.described = [AXES[name].values[value] for name, value in named.items() if value in AXES[name].values]
        point = AXES["point"].values[self.point]
        # The kind of race, if the case is one.
        self.contest = "rar" if self.order == "rar" else point.race or named.get("race")
        self.program = self.contest if any(value.program for value in self.described) else None
        self.threaded = self.thread_level == "multiple" or self.contest == "threads"

    def __repr__(self) -> str:
        return self.text


@cache
def _axes(*named: tuple[str, Any]) -> Axes:
    return Axes(dict(named))


def make_axes(values: dict[str, Any]) -> Axes:
    return _axes(*[(name, values[name]) for name in AXES if name in values and values[name] != _DEFAULTS[name]])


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


class Item(NamedTuple):
    """The cases that one pytest item runs."""

    suite: str
    program: str | None
    call: str
    op: str | None
    datatype: str


class Case(NamedTuple):
    suite: str
    call: str
    op: str | None
    datatype: str
    axes: Axes

    @property
    def id(self) -> str:
        return f"{self.suite}/{self.call}/{self.op or NO_OPERATOR}/{self.datatype}/{self.axes.text}"

    @property
    def item(self) -> Item:
        return Item(self.suite, self.axes.program, self.call, self.op, self.datatype)


@cache
def _parse_head(head: str) -> tuple[str, str, str | None, str]:
    suite, call, op, datatype = head.split("/")
    return (
        tables.suite_name(suite),
        tables.call_name(call),
        None if op == NO_OPERATOR else tables.operator_name(op),
        tables.datatype_name(datatype),
    )


def parse_id(text: str) -> Case:
    if text.count("/") != 4:
        raise InputError(
            f"{text[:200]!r} is not a case id. An id reads SUITE/CALL/OP/DATATYPE/AXES, "
            "as in values/accumulate/SUM/INT/window=create,sync=fence,count=8."
        )
    head, _, axes = text.strip().rpartition("/")
    return Case(*_parse_head(head), parse_axes(axes))
