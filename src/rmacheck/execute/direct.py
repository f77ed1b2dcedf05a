"""The RMA calls through ctypes, for the entry points and arguments that mpi4py cannot reach.

mpi4py always takes the _c forms where they exist, and replaces the buffers of a call to MPI_PROC_NULL by NULL.
"""

import ctypes
from functools import cache
from typing import Any

from mpi4py import MPI

_Handle = ctypes.c_int if MPI._sizeof(MPI.Win) == ctypes.sizeof(ctypes.c_int) else ctypes.c_void_p
# The process comes first, so that a preloaded profiling library is not bypassed.
_LIBRARIES = ctypes.CDLL(None), ctypes.CDLL(MPI.__file__)
Buffer = tuple[Any, int, MPI.Datatype]


@cache
def symbol(name: str) -> Any:
    return next((getattr(library, name) for library in _LIBRARIES if hasattr(library, name)), None)


def symbol_address(name: str) -> int | None:
    return ctypes.cast(symbol(name), ctypes.c_void_p).value if symbol(name) else None


def _address(buffer: Buffer) -> ctypes.c_void_p:
    return ctypes.c_void_p(None if buffer[0] is None else MPI.Get_address(buffer[0]))


class DirectWindow:
    """Stands in for an MPI.Win in the generated tests."""

    def __init__(self, win: MPI.Win, entry: str) -> None:
        self._win = _Handle(win.handle)
        self._prefix = "PMPI_" if entry == "pmpi" else "MPI_"
        self._suffix = "_c" if entry == "large" else ""
        self._count: Any = ctypes.c_int64 if entry == "large" else ctypes.c_int

    def _call(self, name: str, *arguments: Any, request: MPI.Request | None = None) -> None:
        handle = [] if request is None else [ctypes.c_void_p(MPI._addressof(request))]
        if code := symbol(self._prefix + name)(*arguments, self._win, *handle):
            raise MPI.Exception(code)

    def _counted(
        self, name: str, buffers: list[Buffer], rank: int, target: Buffer, op: MPI.Op | None, request: Any = None
    ) -> Any:
        local = [
            part for buffer in buffers for part in (_address(buffer), self._count(buffer[1]), _Handle(buffer[2].handle))
        ]
        remote = rank, ctypes.c_ssize_t(target[0]), self._count(target[1]), _Handle(target[2].handle)
        self._call(name + self._suffix, *local, *remote, *([] if op is None else [_Handle(op.handle)]), request=request)
        return request

    def Accumulate(self, origin: Buffer, rank: int, target: Buffer, op: MPI.Op) -> None:
        self._counted("Accumulate", [origin], rank, target, op)

    def Get_accumulate(self, origin: Buffer, result: Buffer, rank: int, target: Buffer, op: MPI.Op) -> None:
        self._counted("Get_accumulate", [origin, result], rank, target, op)

    def Raccumulate(self, origin: Buffer, rank: int, target: Buffer, op: MPI.Op) -> Any:
        return self._counted("Raccumulate", [origin], rank, target, op, MPI.Request())

    def Rget_accumulate(self, origin: Buffer, result: Buffer, rank: int, target: Buffer, op: MPI.Op) -> Any:
        return self._counted("Rget_accumulate", [origin, result], rank, target, op, MPI.Request())

    def Put(self, origin: Buffer, rank: int, target: Buffer) -> None:
        self._counted("Put", [origin], rank, target, None)

    def Get(self, result: Buffer, rank: int, target: Buffer) -> None:
        self._counted("Get", [result], rank, target, None)

    def Rput(self, origin: Buffer, rank: int, target: Buffer) -> Any:
        return self._counted("Rput", [origin], rank, target, None, MPI.Request())

    def Rget(self, result: Buffer, rank: int, target: Buffer) -> Any:
        return self._counted("Rget", [result], rank, target, None, MPI.Request())

    def Fetch_and_op(self, origin: Buffer, result: Buffer, rank: int, disp: int, op: MPI.Op) -> None:
        where = _Handle(result[2].handle), rank, ctypes.c_ssize_t(disp)
        self._call("Fetch_and_op", _address(origin), _address(result), *where, _Handle(op.handle))

    def Compare_and_swap(self, origin: Buffer, compare: Buffer, result: Buffer, rank: int, disp: int) -> None:
        where = _Handle(result[2].handle), rank, ctypes.c_ssize_t(disp)
        self._call("Compare_and_swap", _address(origin), _address(compare), _address(result), *where)
