"""Lays the buffers of one origin's calls out side by side, with guards between them."""

from rmacheck.compile.parts import Batch, Place, Traffic, guard_cells
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Representation

_GAP = 2


class Builder:
    def __init__(self, element: Representation, edge: str | None = None, unit: int = 1) -> None:
        self.element = element
        self.batches: list[Batch] = []
        self._edge, self._unit = edge, unit
        self._ends: dict[str, int] = {}

    def reserve(self, buffer: str, shape: Shape, slots: int) -> Place:
        in_window = buffer == "target"
        unit = self._unit if in_window else 1
        low, high = shape.bounds
        lead = 0 if in_window and self._edge == "first" else guard_cells(self.element)
        at = (self._ends[buffer] + _GAP if buffer in self._ends else lead) - low
        pitch = high - low + _GAP
        place = Place(buffer, at + -at % unit, pitch + -pitch % unit, shape)
        self._ends[buffer] = place.at + (slots - 1) * place.pitch + max(high, 1)
        return place

    def finish(self, *, truth_only: bool, bit_exact: bool = False) -> Traffic:
        guard = guard_cells(self.element)
        lengths = {buffer: self._ends.get(buffer, 0) + guard for buffer in ("target", "origin", "result")}
        if self._edge == "last":
            lengths["target"] -= guard
        return Traffic(self.element, self.batches, lengths, truth_only, bit_exact)
