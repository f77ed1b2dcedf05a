"""Turns the names that people type, groups included, into the values of a case's dimensions."""

from collections.abc import Iterable
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES
from rmacheck.cases.commas import ambiguous_comma
from rmacheck.errors import unknown_name
from rmacheck.standard import tables
from rmacheck.standard.reading import read_table
from rmacheck.standard.recipe import LAYOUT_GROUPS
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SYNC_MODES, Names

HEAD = ("call", "op", "datatype")
DIMENSIONS = (*HEAD, *AXES)
_PLURALS = {f"{name}s": name for name in (*DIMENSIONS, "suite") if not name.endswith("s")}
KEY_SYNONYMS = _PLURALS | {"operator": "op", "operators": "op", "type": "datatype", "types": "datatype"}


def _grouped(members: Iterable[tuple[str, str]]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for group, name in members:
        groups.setdefault(group, []).append(name)
    return groups


_USUAL = LAYOUT_GROUPS["usual"]
_NAMES: dict[str, Names] = {
    "suite": tables.suite_name,
    "call": tables.call_name,
    "op": tables.operator_name,
    "datatype": tables.datatype_name,
}
GROUPS: dict[str, dict[str, list[Any]]] = {
    "suite": {},
    "call": _grouped(("all" if about.atomic else "transfers", name) for name, about in CALLS.items()),
    # None stands for the calls that have no operator.
    "op": {"all": [*OPERATORS, None], **_grouped((about.family, name) for name, about in OPERATORS.items())},
    "datatype": {
        "all": [name for name, about in DATATYPES.items() if about.group not in ("character", "struct")],
        **_grouped((about.group, name) for name, about in DATATYPES.items()),
        **read_table("datatype_sets"),
    },
    **{
        name: {"all": [value for value, about in axis.values.items() if value != "none" and not about.after]}
        if axis.values
        else {}
        for name, axis in AXES.items()
    },
    "sync": _grouped((mode.group, name) for name, mode in SYNC_MODES.items()),
    **{name: {"all": _USUAL, "derived": _USUAL[1:], **LAYOUT_GROUPS} for name in LAYOUT_AXES},
}


def known_names(dimension: str) -> list[str]:
    own = _NAMES[dimension].all if dimension in _NAMES else list(AXES[dimension].values)
    return [*own, *(group for group in GROUPS[dimension] if not single_name(dimension, group))]


def single_name(dimension: str, text: str) -> str | None:
    """The one call, operator or datatype that the text names, unless it names a group."""
    return _NAMES[dimension].get(text) if dimension in _NAMES else None


def resolve(dimension: str, text: str) -> list[Any]:
    # A type's name wins over a group's, so COMPLEX is MPI_COMPLEX and the group is complex_types.
    if name := single_name(dimension, text):
        return [name]
    group = text.strip().casefold().replace("-", "_").replace(" ", "_")
    for spelling in (group, group.removesuffix("_types"), group.removesuffix("s")):
        if spelling in GROUPS[dimension]:
            return GROUPS[dimension][spelling]
    if dimension in _NAMES:
        raise unknown_name(_NAMES[dimension].kind, text, known_names(dimension))
    if AXES[dimension].type == "number" and "," in text:
        raise ambiguous_comma(text)
    return [AXES[dimension].parse(text)]
