"""Makes windows, and keeps them for the cases that follow."""

import mmap
from collections.abc import Callable
from typing import Any, Protocol
from weakref import ref

import numpy as np
from mpi4py import MPI

from rmacheck.execute import fortran
from rmacheck.execute.direct import DirectWindow
from rmacheck.execute.errors import Unavailable
from rmacheck.execute.room import SHARED_MEMORY, shared_bytes
from rmacheck.execute.world import Role
from rmacheck.program.form import WIDEST_ALIGNMENT, Window
from rmacheck.standard.tables import CALLS

MOST_WINDOWS = 64
MOST_BYTES = 96 << 20


def aligned_bytes(size: int) -> memoryview:
    block = np.empty(size + 64, np.uint8)
    start = -MPI.Get_address(block) % 64
    return block.data[start : start + size]


def _largest(window: Window) -> int:
    return max([segment.size for segment in window.segments])


class ErrorTaker(Protocol):
    def note_error(self, error: Exception) -> None: ...


class NotingWindow:
    """Stands in for an MPI.Win in a test. It notes an error, and lets the steps go on."""

    taker: ref[ErrorTaker]  # weak, or each kept window would keep its last trial's data

    def __init__(self, win: MPI.Win, entry: str) -> None:
        self._win, self._calls = win, win if entry == "binding" else DirectWindow(win, entry)

    def __getattr__(self, name: str) -> Any:
        function = getattr(self._calls if name.casefold() in CALLS else self._win, name)

        def noting(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except Exception as error:
                if (taker := self.taker()) is None:
                    raise
                taker.note_error(error)
                return True if name == "Test" else None

        setattr(self, name, noting)
        return noting


class OpenWindow:
    def __init__(self, wanted: Window, comm: MPI.Intracomm, rank: int | None) -> None:
        """Collective over `comm`. `rank` is this process's in the program."""
        self.wanted, self.comm, self.rank = wanted, comm, comm.Get_rank()
        self.largest, self.shared = _largest(wanted), shared_bytes(wanted.kind, _largest(wanted))
        size, unit, regions = wanted.segment(rank)
        info = MPI.Info.Create(dict(wanted.first_info or wanted.info)) if wanted.info else MPI.INFO_NULL
        self._allocation: MPI.buffer | None = None
        self._attached: list[memoryview] = []
        self.queried: dict[int, memoryview] = {}  # the `memory` of the program's ranks, through Win_shared_query
        self._views: dict[str, NotingWindow] = {}
        maker: Any = MPI.Win if wanted.fortran == "none" else fortran.binding(wanted.fortran)
        self.win: MPI.Win
        if wanted.kind in ("allocate", "shared"):
            self.win = (maker.Allocate if wanted.kind == "allocate" else maker.Allocate_shared)(size, unit, info, comm)
            whole = memoryview(self.win.tomemory())
        elif wanted.kind == "create":
            self.win = maker.Create(whole := self._own_memory(size), unit, info, comm)
        else:
            whole, self.win = self._own_memory(size), maker.Create_dynamic(info, comm)
            for start, length in regions or ([(0, size)] if size else []):
                self._attached.append(whole[start : start + length])
                self.win.Attach(self._attached[-1])
        if wanted.info:
            info.Free()
        address = MPI.Get_address(whole) if size else 0
        shift = -address % WIDEST_ALIGNMENT if wanted.shifts else 0
        self.memory = whole[shift:]
        unified = self.win.Get_attr(MPI.WIN_MODEL) == MPI.WIN_UNIFIED if wanted.unified else None
        # For each rank: the displacement in bytes of its `memory`, and that memory's address.
        own = address + shift if wanted.kind == "dynamic" else shift, address + shift, unified
        self.starts, self.addresses, self.unified = zip(*comm.allgather(own))

    def _own_memory(self, size: int) -> memoryview:
        lead = self.wanted.lead
        if self.wanted.fortran != "none" and self.wanted.kind == "dynamic":
            # The displacements must need more than 32 bits, and the heap of some Pythons lies lower.
            return memoryview(mmap.mmap(-1, size + lead))[lead:]
        if self.wanted.memory == "heap":
            return aligned_bytes(size + lead)[lead:]
        self._allocation = MPI.Alloc_mem(size + lead + WIDEST_ALIGNMENT)
        start = -self._allocation.address % WIDEST_ALIGNMENT + lead
        return memoryview(self._allocation)[start : start + size]  # type: ignore[arg-type]

    def noting(self, entry: str, taker: ErrorTaker) -> NotingWindow:
        if (view := self._views.get(entry)) is None:
            view = self._views[entry] = NotingWindow(self.win, entry)
        view.taker = ref(taker)
        return view

    def free_memory(self) -> None:
        if self._allocation is not None:
            MPI.Free_mem(self._allocation)
            self._allocation = None

    def free(self) -> None:
        for region in self._attached:
            self.win.Detach(region)
        self.win.Free()
        self.free_memory()


class WindowPool:
    """Every rank makes the same calls on its pool, since making and freeing windows is collective."""

    def __init__(self, announce: Callable[[str | None], None], room: int) -> None:
        self._announce, self.room = announce, room
        self._open: dict[Any, OpenWindow] = {}  # the least recently used first
        self._spent = False  # the latest may not be used again
        self.abandoned: list[OpenWindow] = []
        self.abandoned_bytes = self._abandoned_shared = 0
        self.may_finalize = True  # no window was left in an undefined state

    def get(self, wanted: Window, role: Role) -> OpenWindow:
        key = wanted if len(wanted.segments) == 1 else (wanted, role)
        if self._spent:
            self._free(next(reversed(self._open)))
        window = self._open.pop(key, None)
        if window is None:
            self.make_room((wanted,))
            window = OpenWindow(wanted, role.comm, role.rank)
        self._open[key], self._spent = window, wanted.reuse is None
        return window

    def make_room(self, wanted: tuple[Window, ...]) -> None:
        """Raises Unavailable if these windows cannot fit even alone."""
        size = sum(map(_largest, wanted))
        room = self.room - self._abandoned_shared - sum(shared_bytes(each.kind, _largest(each)) for each in wanted)
        if room < 0:
            detail = f"its window of {size / 2**20:.1f} MiB a rank does not fit in {SHARED_MEMORY}"
            raise Unavailable("not-run", detail, "machine")
        while self._open and (
            len(self._open) >= MOST_WINDOWS
            or sum([kept.shared for kept in self._open.values()]) > room
            or sum([kept.largest for kept in self._open.values()]) + size > MOST_BYTES
        ):
            self._free(next(iter(self._open)))

    def abandon_last(self) -> None:
        """After an error a window's state is undefined, so it is neither used again nor freed."""
        self.abandoned.append(window := self._open.popitem()[1])
        self.abandoned_bytes += window.largest
        self._abandoned_shared += window.shared
        self._spent = self.may_finalize = False

    def _free(self, key: Any) -> None:
        self._announce("MPI_Win_free")
        self._spent = self._spent and key != next(reversed(self._open))
        self._open.pop(key).free()
        self._announce(None)

    def free_all(self) -> None:
        while self._open:
            self._free(next(iter(self._open)))
