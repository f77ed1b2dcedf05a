"""Holds what a library says of a datatype's size and extents against the layout that the cases assume, and C's."""

import ctypes
from typing import Any, NamedTuple

from rmacheck.check.outcome import DueTo
from rmacheck.standard.representation import Representation
from rmacheck.standard.tables import DATATYPES, Datatype


class Measures(NamedTuple):
    size: int
    extent: tuple[int, int]  # each with its lower bound first
    true_extent: tuple[int, int]  # of a pair, this shows how its index is aligned

    def __str__(self) -> str:
        bounds = {self.extent[0], self.true_extent[0]} - {0}
        shifted = f", from byte {min(bounds)}" if bounds else ""
        return f"size {self.size}, extent {self.extent[1]} and true extent {self.true_extent[1]}{shifted}"


def assumed(element: Representation) -> Measures:
    size = sum(part.size for part in element.parts)
    return Measures(size, (0, element.extent), (0, element.offsets[-1] + element.parts[-1].size))


def _c_type(datatype: Datatype) -> Any:
    assert datatype.scalar
    size = datatype.scalar[1]
    return getattr(ctypes, f"c_int{8 * size}" if isinstance(size, int) else size)


def in_c(datatype: Datatype) -> Measures:
    """As this platform's compiler lays a C type out."""
    parts = [_c_type(DATATYPES[name]) for name in datatype.parts or [datatype.name]]
    fields = [(f"part{number}", part) for number, part in enumerate(parts)]
    struct = type("Element", (ctypes.Structure,), {"_fields_": fields})
    last = getattr(struct, fields[-1][0])
    return Measures(sum(map(ctypes.sizeof, parts)), (0, ctypes.sizeof(struct)), (0, last.offset + last.size))


def misfit(datatype: Datatype, element: Representation, reported: Measures) -> tuple[str, DueTo] | None:
    """Why the type's cases cannot be run, if they cannot."""
    if reported == assumed(element):
        return None
    claim = f"MPI_{datatype.name} has {reported}"
    if not datatype.ask and reported != in_c(datatype):
        return f"{claim}, but its C type has {in_c(datatype)}", "library"
    return f"{claim}, and rmacheck can lay it out only with {assumed(element)}", "rmacheck"
