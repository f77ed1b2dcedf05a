"""Asks the library which predefined datatypes it has, and how they are represented."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from mpi4py import MPI

from rmacheck.check.measures import Measures, misfit
from rmacheck.execute.direct import symbol, symbol_address
from rmacheck.execute.errors import Unavailable
from rmacheck.standard.representation import (
    LONG_DOUBLE_ENCODING,
    Representation,
    Scalar,
    interned,
    usual_representation,
)
from rmacheck.standard.tables import DATATYPES, Datatype, parse_edition

_ABI_BY_INT_HANDLE = {0x4C000405: "mpich", 0x209: "standard"}  # the first in MPICH's derivatives too
_RIVAL_ENCODINGS = {2: ["binary16"], 16: ["binary128", "x87"]}  # two bytes may also be bfloat16


class Predefined(NamedTuple):
    handle: MPI.Datatype
    element: Representation


def _from_the_abi(name: str, handles: dict[str, Any]) -> MPI.Datatype:
    if abi := _ABI_BY_INT_HANDLE.get(MPI.INT.handle):
        handle = MPI.Datatype.fromhandle(handles[abi])
        # In an older release, this value may be another type's.
        return handle if handle.Get_name() == f"MPI_{name}" else MPI.DATATYPE_NULL
    if "openmpi" not in handles:
        return MPI.DATATYPE_NULL
    if address := symbol_address(handles["openmpi"]):
        return MPI.Datatype.fromhandle(address)
    raise Unavailable("not-run", f"mpi4py has no name for MPI_{name}, and this library's handle for it is unknown")


def _struct(datatype: Datatype) -> MPI.Datatype:
    """It is resized only if it ends in padding, whose length the standard does not fix."""
    assert datatype.parts
    element = usual_representation(datatype.name)
    made = MPI.Datatype.Create_struct([1, 1], element.offsets, [_handle(DATATYPES[part]) for part in datatype.parts])
    return (made.Create_resized(0, element.extent) if element.parts[1].size < element.alignment else made).Commit()


def _handle(datatype: Datatype) -> MPI.Datatype:
    if MPI.Get_version() < parse_edition(datatype.since):
        raise Unavailable("unsupported", f"this type came with MPI-{datatype.since}")
    if not datatype.make:
        names = [datatype.name.replace("2INT", "TWOINT"), *datatype.synonyms]
        named: MPI.Datatype = next((getattr(MPI, name) for name in names if hasattr(MPI, name)), MPI.DATATYPE_NULL)
        if named != MPI.DATATYPE_NULL or not datatype.handles:
            return named
        _handle_with_size(DATATYPES["INTEGER"])  # these are all Fortran's
        return _from_the_abi(datatype.name, datatype.handles)
    maker, *arguments = datatype.make
    if maker == "struct":
        return _struct(datatype)
    if maker == "value_index":
        assert datatype.parts
        if not symbol("MPI_Type_get_value_index"):  # mpi4py would emulate it
            return MPI.DATATYPE_NULL
        return MPI.Datatype.Get_value_index(*(_handle(DATATYPES[part]) for part in datatype.parts))
    _handle_with_size(DATATYPES["INTEGER"])  # without Fortran, asking for any precision is an error
    made: MPI.Datatype = getattr(MPI.Datatype, f"Create_{maker}")(*arguments)
    return made


def _handle_with_size(datatype: Datatype) -> MPI.Datatype:
    try:
        handle = _handle(datatype)
        if handle != MPI.DATATYPE_NULL and handle.Get_size() > 0:
            return handle
        answer = "is null" if handle == MPI.DATATYPE_NULL else f"has a size of {handle.Get_size()}"
    except (MPI.Exception, NotImplementedError):
        answer = "is refused"
    if not datatype.optional:
        raise Unavailable("not-run", f"MPI_{datatype.name}, which every library must have, {answer}", "library")
    raise Unavailable("unsupported", f"this library lacks MPI_{datatype.name}")


def _reduces(handle: MPI.Datatype, scalar: Scalar, op: MPI.Op, a: int, b: int, result: int) -> bool:
    element = Representation("scalar", (scalar,))
    into = bytearray(element.encode(a, pad=0))
    try:
        op.Reduce_local((bytearray(element.encode(b, pad=0)), 1, handle), (into, 1, handle))
    except MPI.Exception:
        return False
    return bool(element.decode(bytes(into)) == result)


def _learn_scalar(handle: MPI.Datatype, usual: Scalar, name: str) -> Scalar:
    """A representation is learnt only if it is the single candidate that the library's own arithmetic fits."""
    scalar = replace(usual, size=handle.Get_size())
    if scalar.kind == "logical":
        table = [(MPI.LOR, 0, 0, 0), (MPI.LOR, 0, 1, 1), (MPI.LAND, 1, 1, 1), (MPI.LXOR, 1, 0, 1), (MPI.LXOR, 1, 1, 0)]
        fitting = [
            replace(scalar, true=true)
            for true in (1, -1)
            if all(_reduces(handle, scalar, op, *(true * bit for bit in bits)) for op, *bits in table)
        ]
    elif scalar.kind == "real" and scalar.size in _RIVAL_ENCODINGS:
        candidates = [replace(scalar, encoding=encoding) for encoding in _RIVAL_ENCODINGS[scalar.size]]
        sums = [(MPI.SUM, 1, 2, 3), (MPI.PROD, 3, -5, -15)]
        fitting = [candidate for candidate in candidates if all(_reduces(handle, candidate, *row) for row in sums)]
    elif scalar.kind == "real":
        fitting = [replace(scalar, encoding=f"binary{8 * scalar.size}")] if scalar.size in (4, 8) else []
    else:
        fitting = [scalar]
    if len(fitting) != 1:
        unknown = "value for true" if scalar.kind == "logical" else "encoding"
        raise Unavailable("not-run", f"the {unknown} of MPI_{name} could not be learnt from this library")
    return fitting[0]


def _learn(datatype: Datatype) -> Predefined:
    handle, element = _handle_with_size(datatype), usual_representation(datatype.name)
    if LONG_DOUBLE_ENCODING is None and "LONG_DOUBLE" in datatype.name:
        raise Unavailable("not-run", "this platform's long double has an encoding that rmacheck does not know")
    if datatype.ask and datatype.parts:
        element = replace(element, parts=tuple(predefined(part).element.parts[0] for part in datatype.parts))
    elif datatype.ask:
        element = replace(element, parts=(_learn_scalar(handle, element.parts[0], datatype.name),))
    reported = Measures(handle.Get_size(), handle.Get_extent(), handle.Get_true_extent())
    if obstacle := misfit(datatype, element, reported):
        raise Unavailable("not-run", *obstacle)
    return Predefined(handle, interned(element))


@cache
def _learn_once(name: str) -> Predefined | Unavailable:
    try:
        return _learn(DATATYPES[name])
    except Unavailable as reason:
        return reason


def predefined(name: str) -> Predefined:
    found = _learn_once(name)
    if isinstance(found, Unavailable):
        raise found.with_traceback(None)
    return found


@cache
def handle_of(name: str) -> MPI.Datatype:
    return predefined(name).handle


@cache
def element_of(name: str) -> Representation:
    return predefined(name).element
