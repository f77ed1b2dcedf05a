"""Makes windows, and keeps them for the cases that follow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpi4py import MPI

from rmacheck.cases.case import AXES
from rmacheck.compile.addressing import WIDEST_ALIGNMENT
from rmacheck.compile.parts import Window
from rmacheck.ranks.predefined import Unavailable
from rmacheck.ranks.room import SHARED_MEMORY, shared_bytes
from rmacheck.ranks.world import Seat

MOST_WINDOWS = 24
MOST_BYTES = 96 << 20


def aligned_bytes(size: int) -> memoryview:
    block = np.empty(size + 64, np.uint8)
    start = -block.ctypes.data % 64
    return block.data[start : start + size]


class OpenWindow:
    def __init__(self, wanted: Window, seat: Seat) -> None:
        self.wanted = wanted
        size, unit = (wanted.size, wanted.unit) if seat.is_target else (wanted.origin_size, wanted.origin_unit)
        keys = AXES["info"].values[wanted.info].keys
        info = MPI.Info.Create(keys) if keys else MPI.INFO_NULL
        self._allocation: MPI.buffer | None = None
        self._attached: list[memoryview] = []
        if wanted.kind in ("allocate", "shared"):
            self.win = (MPI.Win.Allocate if wanted.kind == "allocate" else MPI.Win.Allocate_shared)(
                size, unit, info, seat.comm
            )
            whole = memoryview(self.win.tomemory())  # type: ignore[arg-type]
        else:
            whole = self._own_memory(size)
            if wanted.kind == "create":
                self.win = MPI.Win.Create(whole, unit, info, seat.comm)
            else:
                self.win = MPI.Win.Create_dynamic(info, seat.comm)
                regions = wanted.regions if seat.is_target and wanted.regions else [(0, size)] * bool(size)
                for start, length in regions:
                    self._attached.append(whole[start : start + length])
                    self.win.Attach(self._attached[-1])
        if keys:
            info.Free()
        address = MPI.Get_address(whole) if size else 0
        # MPI-3.1 promises no alignment, so the buffer starts at the first aligned byte.
        skew = -(address - wanted.lead) % WIDEST_ALIGNMENT if size else 0
        self.memory = whole[skew:]
        # For each rank: the displacement in bytes of its `memory`, and that memory's distance from the window's base.
        self.starts, self.skews = zip(*seat.comm.allgather((skew + address * (wanted.kind == "dynamic"), skew)))
        self.epochs: dict[Any, Any] = {}  # compiled for this window

    def _own_memory(self, size: int) -> memoryview:
        lead = self.wanted.lead
        if self.wanted.memory == "heap":
            return aligned_bytes(size + lead)[lead:]
        self._allocation = MPI.Alloc_mem(size + lead + WIDEST_ALIGNMENT)
        start = -self._allocation.address % WIDEST_ALIGNMENT + lead
        return memoryview(self._allocation)[start : start + size]  # type: ignore[arg-type]

    def free(self) -> None:
        for region in self._attached:
            self.win.Detach(region)
        self.win.Free()
        if self._allocation is not None:
            MPI.Free_mem(self._allocation)


class WindowPool:
    """Every rank makes the same calls on its pool, since making and freeing windows is collective."""

    def __init__(self, announce: Callable[[str | None], None], room: int) -> None:
        self._announce, self.room = announce, room
        self._open: dict[Any, OpenWindow] = {}  # the least recently used first
        self._spent = False  # the latest may not be used again
        self.abandoned: list[OpenWindow] = []

    def get(self, wanted: Window, seat: Seat) -> OpenWindow:
        symmetric = wanted.size == wanted.origin_size and wanted.unit == wanted.origin_unit and not wanted.regions
        key = wanted if symmetric else (wanted, seat)
        if self._spent:
            self._free(next(reversed(self._open)))
        window = self._open.pop(key, None)
        if window is None:
            if not self._fits(wanted, self.abandoned):
                detail = f"its window of {wanted.size / 2**20:.1f} MiB a rank does not fit in {SHARED_MEMORY}"
                raise Unavailable("not-run", detail, "machine")
            while self._open and (
                len(self._open) >= MOST_WINDOWS
                or not self._fits(wanted, [*self.abandoned, *self._open.values()])
                or sum(kept.wanted.size for kept in self._open.values()) + wanted.size > MOST_BYTES
            ):
                self._free(next(iter(self._open)))
            window = OpenWindow(wanted, seat)
        self._open[key], self._spent = window, wanted.epoch == "once"
        return window

    def _fits(self, wanted: Window, beside: list[OpenWindow]) -> bool:
        windows = [wanted, *(window.wanted for window in beside)]
        return sum(shared_bytes(window.kind, window.size, window.origin_size) for window in windows) <= self.room

    def abandon_last(self) -> None:
        """After an error a window's state is undefined, so it is neither used again nor freed."""
        self.abandoned.append(self._open.popitem()[1])
        self._spent = False

    def _free(self, key: Any) -> None:
        self._announce("MPI_Win_free")
        self._spent = False
        self._open.pop(key).free()
        self._announce(None)

    def free_all(self) -> None:
        while self._open:
            self._free(next(iter(self._open)))
