"""One origin's calls on many slots: their buffers side by side with guards between, and what these hold."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from rmacheck.program.contents import Contents, Fill, Table, guard_cells
from rmacheck.program.form import WIDEST_ALIGNMENT, Argument, Arguments
from rmacheck.program.formula import INDEX, TURN, Formula, pick
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Representation

NOISE_SEEDS = {"target": 1, "origin": 86, "result": 171}
_GAP = 2
_MOST_REGIONS = 8


@lru_cache(maxsize=1 << 12)
def _stepping(first: int, stride: int) -> Formula:
    return first + TURN * stride


@lru_cache(maxsize=1 << 12)
def row_of_element(count: int, period: int, rows: int) -> Formula:
    """Where the origin repeats its elements after a period, so do the rows."""
    if period:
        return pick(TURN * period + INDEX % period, rows)
    return pick(TURN if count == 1 else TURN * count + INDEX, rows)


class Place(NamedTuple):
    """One buffer in each slot."""

    array: str
    first: int
    stride: int
    shape: Shape

    def at(self, slot: int = 0) -> Formula:
        """For a loop that starts at this slot."""
        return _stepping(self.first + slot * self.stride, self.stride)

    @property
    def argument(self) -> Argument:
        return Argument(self.array, self.at(), self.shape)


class SlotCall(NamedTuple):
    name: str | None  # None: the call under test
    op: str | None
    arguments: Arguments


@dataclass(eq=False)
class Transfers:
    """The calls are issued in order for slot 0, then for slot 1, and so on."""

    slots: int
    calls: tuple[SlotCall, ...]
    target: Place
    before: dict[str, Contents]  # by array
    after: dict[str, Contents]
    kept: dict[Any, Any] = field(default_factory=dict)  # parts of programs, for as long as this object lives

    @property
    def regions(self) -> tuple[tuple[int, int], ...]:
        """A few separate byte ranges, as (start, length), that hold whole slots of the target."""
        _, first, stride, shape = self.target
        (low, high), extent = shape.bounds, self.before["target"].element.extent
        size = -(-self.slots // _MOST_REGIONS)
        runs = [range(start, min(start + size, self.slots)) for start in range(0, self.slots, size)]
        return tuple(
            ((first + run[0] * stride + low) * extent, max((len(run) - 1) * stride + high - low, 1) * extent)
            for run in runs
        )

    def without(self, array: str) -> "Transfers":
        """The same through calls that have no origin buffer, or no result buffer."""
        if array not in self.kept:
            absent: dict[str, Any] = {array: None}
            calls = tuple(call._replace(arguments=call.arguments._replace(**absent)) for call in self.calls)
            before, after = ({name: side[name] for name in side if name != array} for side in (self.before, self.after))
            self.kept[array] = Transfers(self.slots, calls, self.target, before, after)
        fewer: Transfers = self.kept[array]
        return fewer


class Builder:
    def __init__(self, element: Representation, slots: int, edge: str | None = None, unit: int = 1) -> None:
        """`edge` is the end of the window that the target touches, and `unit` divides each of its addresses."""
        self._element, self._slots, self._edge, self._unit = element, slots, edge, unit
        self._ends: dict[str, int] = {}
        self._before: dict[str, list[Fill]] = {name: [] for name in NOISE_SEEDS}
        self._after: dict[str, list[Fill]] = {name: [] for name in NOISE_SEEDS}

    def reserve(self, array: str, shape: Shape) -> Place:
        in_window = array == "target"
        unit = self._unit if in_window else 1
        low, high = shape.bounds
        lead = 0 if in_window and self._edge in ("first", "both") else guard_cells(self._element)
        at = (self._ends[array] + _GAP if array in self._ends else lead) - low
        stride = high - low + _GAP
        place = Place(array, at + -at % unit, stride + -stride % unit, shape)
        self._ends[array] = place.first + (self._slots - 1) * place.stride + max(high, 1)
        return place

    def fill(
        self,
        place: Place,
        slots: range,
        row: Formula,
        before: Table | None,
        after: Table,
        *,
        elements: range | None = None,
        operand: Table | None = None,
    ) -> None:
        """Without `before`, the buffer is a result that has yet to be written."""
        at, loops = place.at(slots.start), (("turn", len(slots)),)
        self._before[place.array].append(Fill(at, place.shape, before or after, row, loops, 1, elements, not before))
        self._after[place.array].append(Fill(at, place.shape, after, row, loops, 1, elements, False, operand))

    def finish(self, target: Place, *calls: SlotCall) -> Transfers:
        element, guard = self._element, guard_cells(self._element)
        lengths = {name: self._ends.get(name, 0) + guard for name in NOISE_SEEDS}
        if self._edge in ("last", "both"):
            lengths["target"] -= guard
        if self._edge == "both" and element.extent < WIDEST_ALIGNMENT:
            # The next rank's memory would be aligned by luck after a round size.
            is_round = lengths["target"] * element.extent % WIDEST_ALIGNMENT == 0
            lengths["target"] += 1 if is_round else 0
        before, after = (
            {name: Contents(element, lengths[name], tuple(fills[name]), seed) for name, seed in NOISE_SEEDS.items()}
            for fills in (self._before, self._after)
        )
        return Transfers(self._slots, calls, target, before, after | {"origin": before["origin"]})
