"""What plans are made of. Buffers are arrays of cells, one element wide, and all positions count cells."""

from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rmacheck.cases.case import Case
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import PAD, Representation, Value

GUARD_BYTES = 128
NOISE_SEEDS = {"target": 1, "origin": 86, "result": 171}
_FILL_CHUNK = 1 << 16


def guard_cells(element: Representation) -> int:
    return GUARD_BYTES // element.extent


@cache
def _noise_period(buffer: str) -> bytearray:
    position = np.arange(1 << 16)
    return bytearray((position * 167 + position // 256 * 13 + NOISE_SEEDS[buffer]).astype(np.uint8).tobytes())


def noise(buffer: str, size: int) -> bytearray:
    """Filler for guards and gaps. It differs by buffer and position, so a stray copy or update shows."""
    period = _noise_period(buffer)
    if size <= len(period):
        return period[:size]
    filler = period * (size // len(period) + 1)
    del filler[size:]
    return filler


def cells(image: Any, element: Representation) -> NDArray[np.void]:
    return np.frombuffer(image, f"V{element.extent}")


def pick(position: Any, rows: int) -> Any:
    """The row for an element. It takes the rows in turn, and does not repeat at any likely chunk size."""
    return (position + position // rows + position // 251) % rows


@lru_cache(maxsize=64)
def _pick_period(rows: int) -> NDArray[np.uint8]:
    return pick(np.arange(rows * rows * 251), rows).astype(np.uint8)  # type: ignore[no-any-return]


def picks(first: int, stop: int, rows: int) -> NDArray[np.uint8]:
    """pick() for a range of positions, looked up, since dividing is slow."""
    period = _pick_period(rows)
    start = first % len(period)
    end = start + stop - first
    return (period if end <= len(period) else np.tile(period, -(-end // len(period))))[start:end]


@dataclass(frozen=True, eq=False)
class Column:
    """The values that a run of elements draws from."""

    name: str
    element: Representation
    values: tuple[Value, ...]
    pad: int = PAD

    @cached_property
    def encoded(self) -> NDArray[np.void]:
        return cells(b"".join([self.element.encode(value, self.pad) for value in self.values]), self.element)

    @cached_property
    def inverted(self) -> NDArray[np.void]:
        """Each value with all its bits flipped, for a result that has yet to be written."""
        rows = self.encoded.view(np.uint8).reshape(len(self.values), -1)
        return cells((rows ^ value_mask(self.element)).tobytes(), self.element)


@cache
def value_mask(element: Representation) -> NDArray[np.uint8]:
    """0xFF for each byte of an element that is not padding."""
    mask = np.zeros(element.extent, np.uint8)
    for part, offset in zip(element.parts, element.offsets):
        mask[offset : offset + part.used] = 0xFF
    return mask


class Place(NamedTuple):
    """A buffer argument. In slot s of its batch, its address is the cell `at + s * pitch`."""

    buffer: str
    at: int
    pitch: int
    shape: Shape


class Strip(NamedTuple):
    """Elements `first` to `stop` of a place, in every slot. Element i of slot s takes row pick(s * count + i)."""

    place: Place
    first: int
    stop: int
    before: Column | None  # None in a result buffer
    after: Column
    operand: Column | None = None


class Transfer(NamedTuple):
    call: str | None  # None: the case's own
    op: str | None
    target: Place
    origin: Place | None = None
    result: Place | None = None
    compare: Place | None = None


class Batch(NamedTuple):
    """Its transfers are issued in order for slot 0, then for slot 1, and so on."""

    slots: int
    count: int  # type: ignore[assignment]
    transfers: tuple[Transfer, ...]
    strips: tuple[Strip, ...]

    def locate(self, strip: Strip, first: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """The cells of some elements of a strip, and their rows, each as a slots-by-elements array."""
        _, at, pitch, shape = strip.place
        offsets = shape.offsets[first:stop] if shape.levels else np.arange(first, stop)
        return np.arange(at, at + self.slots * pitch, pitch)[:, None] + offsets, self.rows(strip, first, stop)

    def rows(self, strip: Strip, first: int, stop: int) -> NDArray[np.uint8]:
        rows = len(strip.after.values)
        if self.slots == 1:
            return picks(first, stop, rows)[None, :]
        return picks(0, self.slots * self.count, rows).reshape(self.slots, self.count)[:, first:stop]

    def fill(self, image: bytearray, strip: Strip, values: NDArray[np.void]) -> None:
        (_, at, pitch, shape), size = strip.place, values.itemsize
        for first in range(strip.first, strip.stop, _FILL_CHUNK):
            stop = min(first + _FILL_CHUNK, strip.stop)
            if shape.levels:
                where, rows = self.locate(strip, first, stop)
                np.frombuffer(image, values.dtype).put(where, values.take(rows))
            else:
                grid = self.slots, stop - first
                block = np.ndarray(grid, values.dtype, image, (at + first) * size, (pitch * size, size))
                values.take(self.rows(strip, first, stop), out=block, mode="clip")  # the default mode copies twice


@dataclass(eq=False)
class Traffic:
    """One origin's calls in one epoch, and what each buffer must hold before and after."""

    element: Representation
    batches: list[Batch]
    lengths: dict[str, int]
    truth_only: bool = False  # a target element is right if it is rightly zero or non-zero
    bit_exact: bool = False
    # For each buffer, its bytes before and after.
    _images: dict[str, dict[bool, bytearray]] = field(default_factory=lambda: {name: {} for name in NOISE_SEEDS})

    def __post_init__(self) -> None:
        self.target_bytes = self.lengths["target"] * self.element.extent
        self.fetches = any(transfer.result for transfer in self.batches[0].transfers)

    @property
    def total_bytes(self) -> int:
        return sum(self.lengths.values()) * self.element.extent

    @property
    def regions(self) -> tuple[tuple[int, int], ...]:
        """Up to eight separate byte ranges, as (start, length), that hold whole slots of the target."""
        spans = [
            (
                place.at + slot * place.pitch + place.shape.bounds[0],
                place.at + slot * place.pitch + place.shape.bounds[1],
            )
            for batch in self.batches
            for place in [batch.transfers[0].target]
            for slot in range(batch.slots)
        ]
        size, extent = -(-len(spans) // 8), self.element.extent
        runs = [spans[start : start + size] for start in range(0, len(spans), size)]
        return tuple((run[0][0] * extent, max(run[-1][1] - run[0][0], 1) * extent) for run in runs)

    @cached_property
    def without_results(self) -> "Traffic":
        """The same through calls that fetch nothing. The other two buffers keep their images."""
        batches = [
            Batch(
                slots,
                count,
                tuple([transfer._replace(result=None) for transfer in transfers]),
                tuple([strip for strip in strips if strip.place.buffer != "result"]),
            )
            for slots, count, transfers, strips in self.batches
        ]
        lengths = self.lengths | {"result": guard_cells(self.element)}
        return Traffic(self.element, batches, lengths, self.truth_only, self.bit_exact, self._images | {"result": {}})

    def image(self, buffer: str, *, after: bool) -> bytearray:
        after, drawn = after and buffer != "origin", self._images[buffer]
        if after not in drawn:
            drawn[after] = self._draw(buffer, after)
        return drawn[after]

    def _draw(self, buffer: str, after: bool) -> bytearray:
        image = noise(buffer, self.lengths[buffer] * self.element.extent)
        for batch in self.batches:
            for strip in batch.strips:
                if strip.place.buffer == buffer:
                    before = strip.before.encoded if strip.before else strip.after.inverted
                    batch.fill(image, strip, strip.after.encoded if after else before)
        return image


class Window(NamedTuple):
    """Cases with equal windows share one."""

    kind: str
    memory: str
    info: str
    epoch: str  # fence, pscw or passive: a window never changes between them. "once" is never shared
    size: int
    unit: int
    origin_size: int
    origin_unit: int
    lead: int  # bytes of its allocation that come before the window
    regions: tuple[tuple[int, int], ...]


Content = TypeVar("Content")


@dataclass(slots=True)
class Plan(Generic[Content]):
    case: Case
    content: Content
    window: Window
    image_at: int  # the byte of the window at which the target buffer starts
