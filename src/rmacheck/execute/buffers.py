"""The origin and result buffers, which all cases of a launch share."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from mpi4py import MPI

from rmacheck.execute.windows import aligned_bytes

_USUAL_SIZE = 1 << 21
_MOST_VIEW_LISTS = 256
SLACK = 1 << 12  # so that a library's overrun lands on nothing of ours


class Buffers:
    def __init__(self) -> None:
        self.memory: dict[str, memoryview] = {}
        self.address: dict[str, int] = {}
        # Argument lists that point into `memory`, by pattern or race. They must not keep a large pattern alive.
        self.arguments: WeakKeyDictionary[Any, dict[Any, Any]] = WeakKeyDictionary()
        self._views: dict[tuple[str, Sequence[int]], list[memoryview]] = {}

    def reserve(self, name: str, size: int) -> memoryview:
        room = len(self.memory.get(name, b""))
        if not size + SLACK <= room <= max(8 * size, _USUAL_SIZE):
            self.memory[name] = aligned_bytes(max(size + SLACK, _USUAL_SIZE))
            self.address[name] = MPI.Get_address(self.memory[name])
            self.arguments.clear()
            self._views.clear()
        return self.memory[name][:size]

    def views(self, name: str, starts: Sequence[int]) -> list[memoryview]:
        """A buffer from each of these bytes on. Most cases start their calls where some earlier case did."""
        if (name, starts) not in self._views:
            if len(self._views) > _MOST_VIEW_LISTS:
                self._views.clear()
            self._views[name, starts] = [self.memory[name][start:] for start in starts]
        return self._views[name, starts]
