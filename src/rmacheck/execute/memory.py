"""The memory of a program's local arrays, which all cases of a launch share."""

from typing import Any
from weakref import WeakKeyDictionary

from mpi4py import MPI

from rmacheck.execute.windows import aligned_bytes
from rmacheck.program.contents import Cells
from rmacheck.program.form import Step
from rmacheck.standard.representation import Representation

_USUAL_SIZE = 1 << 21
_MOST_VIEW_LISTS = 256
SLACK = 1 << 12  # so that a library's overrun lands on nothing of ours


class LocalMemory:
    def __init__(self) -> None:
        self._blocks: dict[str, memoryview] = {}
        self.address: dict[str, int] = {}
        # Calls whose arguments point into the blocks. They must not keep a large program alive.
        self.bound: WeakKeyDictionary[Step, dict[Any, Any]] = WeakKeyDictionary()
        self._views: dict[tuple[str, int, bytes], list[memoryview]] = {}

    def reserve(self, name: str, size: int) -> memoryview:
        block = self._blocks.get(name)
        if block is None or not size + SLACK <= len(block) <= max(8 * size, _USUAL_SIZE):
            block = self._blocks[name] = aligned_bytes(max(size + SLACK, _USUAL_SIZE))
            self.address[name] = MPI.Get_address(block)
            self.bound.clear()
            self._views.clear()
        return block[:size]

    def views(self, name: str, extent: int, firsts: Cells) -> list[memoryview]:
        """An array from each of these elements on. Most cases start their calls where some earlier case did."""
        key = name, extent, firsts.tobytes()
        if (views := self._views.get(key)) is None:
            if len(self._views) > _MOST_VIEW_LISTS:
                self._views.clear()
            block = self._blocks[name]
            views = self._views[key] = [block[first * extent :] for first in firsts.tolist()]
        return views


class Integers:
    """A local array as formulas read and write it."""

    def __init__(self, memory: memoryview, element: Representation) -> None:
        self._memory, self._integer, self._size = memory, element.parts[0], element.extent

    def __getitem__(self, index: int) -> int:
        return int(self._integer.decode(self._memory[index * self._size :]))  # type: ignore[arg-type]

    def __setitem__(self, index: int, value: int) -> None:
        self._memory[index * self._size : (index + 1) * self._size] = self._integer.encode(value)
