"""Spells a recorded datatype as a layout over one predefined type."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.errors import InputError
from rmacheck.standard import layout
from rmacheck.standard.recipe import layout_name, spell_levels
from rmacheck.standard.tables import DATATYPES, datatype_name

_MOST_ELEMENTS = 1 << 23  # in one instance of a derived datatype
_LEAST_ADDRESS = 1 << 22  # a displacement from here on is taken for one
Node = dict[str, Any]  # a datatype, as the recorder describes it
Offsets = NDArray[np.int64]


class CannotRun(Exception):
    """No test can stand for a use, for the reason given."""


class Misuse(Exception):
    """A use breaks a rule of the standard."""

    def __init__(self, rule: str, how: str) -> None:
        super().__init__(how)
        self.rule = rule


class Buffer(NamedTuple):
    datatype: str
    elements: int
    layout: str = "plain"


def _predefined(node: Node) -> str | None:
    if "name" in node:
        if known := datatype_name.get(node["name"]):
            return known
        raise CannotRun(f"rmacheck does not know the datatype {node['name'] or 'that has no name'}")
    if not node["make"].startswith("f90"):
        return None
    for datatype in DATATYPES.values():
        if datatype.make == [node["make"], *node["numbers"]]:
            return datatype.name
    raise CannotRun(f"rmacheck has no type from MPI_Type_create_{node['make']} with this precision and range")


def predefined_types(node: Node) -> list[tuple[str, int]]:
    """The name and the extent of each type on which a datatype rests."""
    if name := _predefined(node):
        return [(name, node["extent"])]
    if node["make"] == "other":
        raise CannotRun("its datatype is too large to record, or has a constructor that rmacheck does not know")
    children = [child for child in node["of"] if child["size"]] or node["of"]
    return list(dict.fromkeys(found for child in children for found in predefined_types(child)))


def _blocks(node: Node, extent: int) -> tuple[list[int], list[int]]:
    """The length of each block, and its place in bytes. `extent` is the child's."""
    make, numbers = node["make"], node.get("numbers", [])
    if make in ("dup", "resized", "contiguous"):
        return [numbers[0] if make == "contiguous" else 1], [0]
    scale = extent if make in ("vector", "indexed", "indexed_block") else 1
    if make.endswith("vector") or "regular" in node:
        count, length, start, stride = node.get("regular") or (*numbers[:2], 0, numbers[2])
        return [length] * count, [(start + block * stride) * scale for block in range(count)]
    if "places" not in node:
        raise CannotRun(f"its {make} datatype lists too many irregular blocks to record")
    places = [place * scale for place in node["places"]]
    return node["lengths"] * len(places) if make.endswith("_block") else node["lengths"], places


def _dotted(numbers: list[int]) -> str:
    return ".".join(map(str, numbers))


def _subarray(node: Node, extent: int) -> tuple[dict[str, Any], Offsets]:
    sizes, subsizes, starts = np.reshape(node["numbers"], (3, -1)).tolist()
    order: Any = "F" if node["fortran"] else "C"
    indexes = np.unravel_index(np.arange(math.prod(subsizes)), subsizes, order)
    places = np.ravel_multi_index([index + start for index, start in zip(indexes, starts)], sizes, order=order)
    keys = {"sizes": _dotted(sizes), "subsizes": _dotted(subsizes), "starts": _dotted(starts)}
    return keys | ({"order": "fortran"} if node["fortran"] else {}), places.astype(np.int64) * extent


def _keys_of_blocks(make: str, lengths: list[int], places: list[int], extent: int, element: int) -> dict[str, Any]:
    strides = {b - a for a, b in pairwise(places)} or {lengths[0] * extent}
    if any(place % extent for place in places):
        if make == "hvector" and lengths[0] == 1 and not places[1] % element:
            return {"stride": places[1] // element, "holds": len(places)}
        raise CannotRun(f"the blocks of its {make} datatype are not a whole number of elements apart")
    starts, stride, block = [place // extent for place in places], max(strides) // extent, lengths[0]
    if len(strides) == len(set(lengths)) == 1 and (abs(stride) >= block or not stride):
        keys: dict[str, Any] = {"block": block, **({"start": starts[0]} if starts[0] else {})}
        if not stride:
            return keys | {"order": "repeated"}
        return (
            keys | {"gap": abs(stride) - block, "holds": sum(lengths)} | ({"order": "backward"} if stride < 0 else {})
        )
    if len(set(lengths)) == 1:
        return {"block": block, "at": _dotted(starts)}
    return {"at": _dotted(starts), "lengths": _dotted(lengths)}


def _level(node: Node, element: int) -> tuple[dict[str, Any], Node, Offsets]:
    """One constructor's recipe, its child, and the place in bytes of each instance of that child."""
    make, children = node["make"], node["of"]
    empty = children[0].get("make") if not children[0]["size"] else None
    child, *others = children[1:] if empty else children
    if any(other != child for other in others):
        raise CannotRun("its struct datatype has members of different types")
    extent = child["extent"]
    if make == "darray" or extent <= 0:
        raise CannotRun(f"rmacheck cannot spell its {make} datatype")
    if make == "subarray":
        keys, places = _subarray(node, extent)
        return {"make": make} | keys, child, places
    lengths, starts = (listed[1:] if empty else listed for listed in _blocks(node, extent))
    if make == "resized":
        whole, rest = divmod(node["extent"], extent)
        keys = {"gap": whole - 1} if whole > 0 and not rest else {"extent": node["extent"] // element}
    elif make in ("dup", "contiguous"):
        keys = {"holds": lengths[0]} if make == "contiguous" else {}
    else:
        keys = _keys_of_blocks(make, lengths, starts, extent, element) | ({"empty": empty} if empty else {})
    within = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return {"make": make} | keys, child, np.repeat(starts, lengths) + within * extent


def _from_its_first_byte(node: Node) -> Node:
    """A datatype for MPI_BOTTOM holds addresses. Their distances are kept, and the test supplies the buffer."""
    if node["make"] not in ("hindexed", "hindexed_block", "struct"):
        return node
    if "regular" in node:
        blocks, length, start, stride = node["regular"]
        lowest = min(start, start + (blocks - 1) * stride)
        return node | {"regular": [blocks, length, start - lowest, stride]} if lowest >= _LEAST_ADDRESS else node
    lowest = min(node.get("places") or [0])
    return node | {"places": [place - lowest for place in node["places"]]} if lowest >= _LEAST_ADDRESS else node


def buffer_of(count: int, node: Node) -> Buffer:
    """Raises CannotRun unless the layout has just the datatype's constructors and reaches just its locations."""
    types = predefined_types(node)
    if len(types) != 1:
        raise CannotRun("its datatype mixes predefined types, as a struct may")
    ((datatype, element),), leaf = types, node
    if _predefined(node) or not count or not node["size"]:
        return Buffer(datatype, count if node["size"] else 0)
    while not _predefined(leaf):
        leaf = max(leaf["of"], key=lambda child: child["size"])
    held = node["size"] // leaf["size"]
    if held > _MOST_ELEMENTS:
        raise CannotRun(f"its datatype holds more than {_MOST_ELEMENTS:,} elements")
    instances = min(count, 2)
    levels, offsets, inner = list[dict[str, Any]](), np.arange(instances) * node["extent"], _from_its_first_byte(node)
    while not _predefined(inner):
        recipe, inner, places = _level(inner, element)
        levels.insert(0, recipe)
        offsets = np.add.outer(offsets, places).ravel()
    if count == 1 and "stride" not in levels[-1]:
        levels[-1].pop("holds", None)
    try:
        name = layout_name(f"{spell_levels(levels)}+")
        shape = layout.shape(name, instances * held)
    except InputError as error:
        raise CannotRun(f"rmacheck cannot spell its datatype: {str(error).rstrip('.')}") from None
    if shape.count != instances or not np.array_equal(shape.offsets * element, offsets):
        raise CannotRun(f"rmacheck cannot spell its {node['make']} datatype")
    return Buffer(datatype, count * held, name)
