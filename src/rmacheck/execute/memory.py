"""The memory of a program's local arrays, which all cases of a launch share."""

from typing import Any

from mpi4py import MPI

from rmacheck.execute.windows import aligned_bytes
from rmacheck.standard.representation import Representation

_USUAL_SIZE = 1 << 21
_MOST_KEPT = 512
SLACK = 1 << 12  # so that a library's overrun lands on nothing of ours


class LocalMemory:
    def __init__(self) -> None:
        self.blocks: dict[str, memoryview] = {}
        self.address: dict[str, int] = {}
        self.kept: dict[Any, list[Any]] = {}  # arguments of calls, which may point into the blocks

    def reserve(self, name: str, size: int) -> memoryview:
        block = self.blocks.get(name)
        if block is None or not size + SLACK <= len(block) <= max(8 * size, _USUAL_SIZE):
            block = self.blocks[name] = aligned_bytes(max(size + SLACK, _USUAL_SIZE))
            self.address[name] = MPI.Get_address(block)
            self.kept.clear()
        return block[:size]

    def keep(self, key: Any, arguments: list[Any]) -> list[Any]:
        if len(self.kept) > _MOST_KEPT:
            self.kept.clear()
        self.kept[key] = arguments
        return arguments


class Integers:
    """A local array as formulas read and write it."""

    def __init__(self, memory: memoryview, element: Representation) -> None:
        self._memory, self._integer, self._size = memory, element.parts[0], element.extent

    def __getitem__(self, index: int) -> int:
        return int(self._integer.decode(self._memory[index * self._size :]))  # type: ignore[arg-type]

    def __setitem__(self, index: int, value: int) -> None:
        self._memory[index * self._size : (index + 1) * self._size] = self._integer.encode(value)
