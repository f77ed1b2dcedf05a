"""Windows and requests whose calls go through a Fortran binding. They stand in for those of mpi4py.

The launcher builds generators/fortran/calls.f90.j2 for each binding. Every argument is passed to it by reference.
"""

import ctypes
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_ssize_t
from functools import cache, partialmethod
from pathlib import Path
from typing import Any

from mpi4py import MPI

from rmacheck.execute.errors import Unavailable, WrongAnswer
from rmacheck.execute.predefined import handle_of
from rmacheck.standard import fortran
from rmacheck.standard.layout import Triplet
from rmacheck.standard.tables import CALLS, OPERATORS

_Three = c_int * 3


class _Buffer(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_void_p),
        ("bytes", ctypes.c_int64),
        *((name, c_int) for name in ("count", "datatype", "is_bottom", "element", "dimensions")),
        *((name, _Three) for name in ("extent", "lower", "upper", "step")),
    )


class Binding:
    def __init__(self, library: Path) -> None:
        # MPI_BOTTOM is a variable that MPI and each binding's library define. Only global symbols make it one variable.
        ctypes.CDLL(MPI.__file__, os.RTLD_GLOBAL)
        self._library = ctypes.CDLL(str(library), os.RTLD_GLOBAL)
        names = ("SUBARRAYS_SUPPORTED", *fortran.HANDLES, *fortran.NUMBERS)
        self.call("constants", values := (c_int * len(names))())
        self.constants: dict[str, int] = dict(zip(names, values))
        self._by_c_handle = {getattr(MPI, name).handle: self.constants[name] for name in OPERATORS}

    def call(self, name: str, *arguments: Any) -> None:
        error = c_int()
        passed = [byref(c_int(each) if isinstance(each, int) else each) for each in (*arguments, error)]
        getattr(self._library, f"rmacheck_{name}")(*passed)
        if error.value:
            raise MPI.Exception(error.value)

    def take_datatype(self, name: str) -> None:
        self._by_c_handle[handle_of(name).handle] = self.constants[name]

    def handle(self, thing: MPI.Datatype | MPI.Op) -> int:
        return self._by_c_handle.get(thing.handle) or thing.py2f()

    def assertion(self, in_c: int) -> int:
        return sum(self.constants[name] for name in fortran.ASSERTIONS if in_c & getattr(MPI, name))

    @contextmanager
    def info(self, in_c: MPI.Info) -> Iterator[c_int]:
        if not in_c:
            yield c_int(self.constants["INFO_NULL"])
            return
        self.call("info_create", made := c_int())
        for key, value in in_c.items():
            texts = [ctypes.create_string_buffer(text.encode()) for text in (key, value)]
            self.call("info_set", made, *(part for text in texts for part in (text, len(text.value))))
        yield made
        self.call("info_free", made)

    def _window(self, name: str, memory: Any, size: int, unit: int, info: MPI.Info, comm: MPI.Comm) -> "FortranWindow":
        base, win = c_ssize_t(MPI.Get_address(memory) if memory else 0), c_int()
        with self.info(info) as hints:
            self.call(f"win_{name}", base, c_ssize_t(size), unit, hints, comm.py2f(), win)
        return FortranWindow(self, win, MPI.buffer.fromaddress(base.value, size))

    # These are named as in mpi4py's Win.

    def Create(self, memory: memoryview, unit: int, info: MPI.Info, comm: MPI.Comm) -> "FortranWindow":
        return self._window("create", memory, len(memory), unit, info, comm)

    def Create_dynamic(self, info: MPI.Info, comm: MPI.Comm) -> "FortranWindow":
        return self._window("create_dynamic", None, 0, 1, info, comm)

    Allocate = partialmethod(_window, "allocate", None)
    Allocate_shared = partialmethod(_window, "allocate_shared", None)


@cache
def _load(name: str) -> Binding | Unavailable:
    if not (folder := os.environ.get(fortran.FOLDER_VARIABLE)):
        return Unavailable("unsupported", "only `rmacheck run` builds what the Fortran cases need")
    if obstacle := json.loads(Path(folder, fortran.OBSTACLES).read_bytes()).get(name):
        return Unavailable(obstacle["verdict"], obstacle["detail"], "machine")
    try:
        return Binding(Path(folder, name, "calls.so"))
    except OSError as error:
        return Unavailable("not-run", f"the ranks cannot load what --mpifort built: {error}", "machine")


def binding(name: str) -> Binding:
    found = _load(name)
    if isinstance(found, Unavailable):
        raise found.with_traceback(None)
    return found


class FortranRequest:
    def __init__(self, through: Binding, handle: int) -> None:
        self._binding, self._handle = through, handle

    def __bool__(self) -> bool:
        return self._handle != self._binding.constants["REQUEST_NULL"]

    @staticmethod
    def _complete(method: str, requests: list["FortranRequest"]) -> list[int] | None:
        """Returns the indices that the call gave, counted from 0, or None for MPI_UNDEFINED."""
        through, total, completed = requests[0]._binding, len(requests), c_int()
        handles, indices = (c_int * total)(*(each._handle for each in requests)), (c_int * total)(1)
        through.call(method, total, handles, completed, indices)
        done = [position for position, each in enumerate(requests) if each._handle != handles[position]]
        for each, handle in zip(requests, handles):
            each._handle = handle
        if completed.value == through.constants["UNDEFINED"]:
            return None
        told = [index - 1 for index in indices[: completed.value]]
        if method != "waitall" and sorted(told) != done:
            FortranRequest._complete("waitall", requests)
            said, right = ([position + 1 for position in listed[:5]] for listed in (told, done))
            raise WrongAnswer(f"MPI_{method.capitalize()} gives the indices {said}, but it completed {right}")
        return told

    def Test(self) -> bool:
        return bool(self._complete("test", [self]))

    @classmethod
    def Waitall(cls, requests: list["FortranRequest"]) -> None:
        cls._complete("waitall", requests)

    @classmethod
    def Waitany(cls, requests: list["FortranRequest"]) -> int:
        return (cls._complete("waitany", requests) or [MPI.UNDEFINED])[0]

    @classmethod
    def Waitsome(cls, requests: list["FortranRequest"]) -> list[int] | None:
        return cls._complete("waitsome", requests)


class FortranWindow:
    def __init__(self, through: Binding, handle: c_int, memory: MPI.buffer) -> None:
        self._binding, self._win, self._memory, self._is_freed = through, handle, memory, False

    def __bool__(self) -> bool:
        return not self._is_freed

    def tomemory(self) -> MPI.buffer:
        return self._memory

    def _on_window(self, name: str, *arguments: Any) -> None:
        self._binding.call(f"win_{name}", *arguments, self._win)

    def _asserting(self, name: str, assertion: int = 0) -> None:
        self._on_window(name, self._binding.assertion(assertion))

    def _with_group(self, name: str, group: MPI.Group, assertion: int = 0) -> None:
        self._on_window(name, group.py2f(), self._binding.assertion(assertion))

    def _with_region(self, name: str, region: memoryview) -> None:
        self._binding.call(f"win_{name}", self._win, c_ssize_t(MPI.Get_address(region)), c_ssize_t(len(region)))

    Fence, Lock_all = partialmethod(_asserting, "fence"), partialmethod(_asserting, "lock_all")
    Post, Start = partialmethod(_with_group, "post"), partialmethod(_with_group, "start")
    Attach, Detach = partialmethod(_with_region, "attach"), partialmethod(_with_region, "detach")
    Complete, Wait = partialmethod(_on_window, "complete"), partialmethod(_on_window, "wait")
    Unlock, Unlock_all = partialmethod(_on_window, "unlock"), partialmethod(_on_window, "unlock_all")
    Flush, Flush_all = partialmethod(_on_window, "flush"), partialmethod(_on_window, "flush_all")
    Flush_local, Sync = partialmethod(_on_window, "flush_local"), partialmethod(_on_window, "sync")
    Flush_local_all = partialmethod(_on_window, "flush_local_all")

    def Lock(self, rank: int, lock_type: int, assertion: int = 0) -> None:
        named = "LOCK_EXCLUSIVE" if lock_type == MPI.LOCK_EXCLUSIVE else "LOCK_SHARED"
        self._on_window("lock", self._binding.constants[named], rank, self._binding.assertion(assertion))

    def Test(self) -> bool:
        self._binding.call("win_test", self._win, done := c_int())
        return bool(done)

    def Free(self) -> None:
        self._on_window("free")
        self._is_freed = True

    def Get_attr(self, key_in_c: int) -> int | None:
        key = next(self._binding.constants[name] for name in fortran.KEYS if getattr(MPI, name) == key_in_c)
        self._binding.call("win_get_attr", self._win, key, value := c_ssize_t(), found := c_int())
        return value.value if found else None

    def Set_info(self, info: MPI.Info) -> None:
        with self._binding.info(info) as hints:
            self._binding.call("win_set_info", self._win, hints)

    def Get_info(self) -> MPI.Info:
        self._binding.call("win_get_info", self._win, used := c_int())
        return MPI.Info.f2py(used.value)

    def _buffer(
        self, memory: Any, count: int, datatype: MPI.Datatype, section: tuple[Triplet, ...] = (), of: str = ""
    ) -> _Buffer:
        handle = self._binding.handle(datatype)
        if memory is MPI.BOTTOM:
            return _Buffer(None, 0, count, handle, 1)
        element = fortran.SECTION_TYPES.index(of) + 1 if section else 0
        triplets = (_Three(*column) for column in zip(*section))
        return _Buffer(MPI.Get_address(memory), len(memory), count, handle, 0, element, len(section), *triplets)

    def _issue(self, name: str, *arguments: Any) -> FortranRequest | None:
        call, handle, request = CALLS[name], self._binding.handle, c_int()
        given = dict(zip(call.parameters, arguments))
        disp, count, datatype = (given["disp"], 1, given["result"][2]) if call.single else given["target"]
        target = given["rank"], c_ssize_t(disp), count, handle(datatype)
        buffers = [self._buffer(*given[role]) for role in call.buffers]
        self._binding.call(name, *buffers, *target, handle(given["op"]) if call.takes_op else 0, self._win, request)
        return FortranRequest(self._binding, request.value) if call.request else None


for _name in CALLS:
    setattr(FortranWindow, _name.capitalize(), partialmethod(FortranWindow._issue, _name))
