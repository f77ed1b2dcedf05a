"""Lays the buffers of one origin's calls out side by side, with guards between them."""

from rmacheck.program.form import WIDEST_ALIGNMENT, Argument
from rmacheck.program.pattern import Batch, Pattern, guard_cells
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Representation

_GAP = 2


class Builder:
    def __init__(self, element: Representation, edge: str | None = None, unit: int = 1) -> None:
        self.element = element
        self.batches: list[Batch] = []
        self._edge, self._unit = edge, unit
        self._ends: dict[str, int] = {}

    def reserve(self, buffer: str, shape: Shape, slots: int) -> Argument:
        in_window = buffer == "target"
        unit = self._unit if in_window else 1
        low, high = shape.bounds
        lead = 0 if in_window and self._edge in ("first", "both") else guard_cells(self.element)
        at = (self._ends[buffer] + _GAP if buffer in self._ends else lead) - low
        stride = high - low + _GAP
        place = Argument(buffer, at + -at % unit, stride + -stride % unit, shape)
        self._ends[buffer] = place.at + (slots - 1) * place.stride + max(high, 1)
        return place

    def finish(self, *, truth_only: bool, bit_exact: bool = False) -> Pattern:
        guard = guard_cells(self.element)
        lengths = {buffer: self._ends.get(buffer, 0) + guard for buffer in ("target", "origin", "result")}
        if self._edge in ("last", "both"):
            lengths["target"] -= guard
        if self._edge == "both" and self.element.extent < WIDEST_ALIGNMENT:
            # The next rank's memory would be aligned by luck after a round size.
            lengths["target"] += lengths["target"] * self.element.extent % WIDEST_ALIGNMENT == 0
        return Pattern(self.element, self.batches, lengths, truth_only, bit_exact)
