"""Whole arrays by formula: what the target, origin and result of many calls hold before and after."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.program.form import Argument, Arguments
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


@cache
def _opaque(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))


def cells(image: Any, element: Representation) -> NDArray[np.void]:
    return np.frombuffer(image, _opaque(element.extent))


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


class Range(NamedTuple):
    """Elements `first` to `stop` of an argument, in every slot. Element i of slot s takes row pick(s * count + i)."""

    argument: Argument
    first: int
    stop: int
    before: Column | None  # None in a result buffer
    after: Column
    operand: Column | None = None


class BatchCall(NamedTuple):
    name: str | None  # None: the call under test
    op: str | None
    arguments: Arguments


class Batch(NamedTuple):
    """Its calls are issued in order for slot 0, then for slot 1, and so on."""

    slots: int
    count: int  # type: ignore[assignment]
    calls: tuple[BatchCall, ...]
    ranges: tuple[Range, ...]
    period: int = 0  # where the origin repeats its elements after this many, so do the rows

    def locate(self, span: Range, first: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """The cells of some elements of a range, and their rows, each as a slots-by-elements array."""
        _, at, stride, shape, *_ = span.argument
        offsets = shape.offsets[first:stop] if shape.levels else np.arange(first, stop)
        return np.arange(at, at + self.slots * stride, stride)[:, None] + offsets, self.rows(span, first, stop)

    def rows(self, span: Range, first: int, stop: int) -> NDArray[np.uint8]:
        rows = len(span.after.values)
        if self.period:
            distinct = picks(0, self.slots * self.period, rows).reshape(self.slots, self.period)
            return distinct[:, np.arange(first, stop) % self.period]
        if self.slots == 1:
            return picks(first, stop, rows)[None, :]
        return picks(0, self.slots * self.count, rows).reshape(self.slots, self.count)[:, first:stop]

    def fill(self, image: bytearray, span: Range, values: NDArray[np.void]) -> None:
        (_, at, stride, shape, *_), size = span.argument, values.itemsize
        for first in range(span.first, span.stop, _FILL_CHUNK):
            stop = min(first + _FILL_CHUNK, span.stop)
            if shape.levels:
                where, rows = self.locate(span, first, stop)
                np.frombuffer(image, values.dtype).put(where, values.take(rows))
            else:
                grid = self.slots, stop - first
                block = np.ndarray(grid, values.dtype, image, (at + first) * size, (stride * size, size))
                values.take(self.rows(span, first, stop), out=block, mode="clip")  # the default mode copies twice


@dataclass(eq=False)
class Pattern:
    """The arrays `target`, `origin` and `result` of one origin's calls."""

    element: Representation
    batches: list[Batch]
    lengths: dict[str, int]
    truth_only: bool = False  # a target element is right if it is rightly zero or non-zero
    bit_exact: bool = False
    # For each buffer, its bytes before and after.
    _images: dict[str, dict[bool, bytearray]] = field(default_factory=lambda: {name: {} for name in NOISE_SEEDS})
    kept: dict[Any, Any] = field(default_factory=dict)  # parts of programs, for as long as the pattern itself is kept

    def __post_init__(self) -> None:
        self.target_bytes = self.lengths["target"] * self.element.extent
        self.fetches = any(call.arguments.result for call in self.batches[0].calls)

    @property
    def total_bytes(self) -> int:
        return sum(self.lengths.values()) * self.element.extent

    @property
    def regions(self) -> tuple[tuple[int, int], ...]:
        """Up to eight separate byte ranges, as (start, length), that hold whole slots of the target."""
        spans = [
            (
                place.at + slot * place.stride + place.shape.bounds[0],
                place.at + slot * place.stride + place.shape.bounds[1],
            )
            for batch in self.batches
            for place in [batch.calls[0].arguments.target]
            for slot in range(batch.slots)
        ]
        size, extent = -(-len(spans) // 8), self.element.extent
        runs = [spans[start : start + size] for start in range(0, len(spans), size)]
        return tuple((run[0][0] * extent, max(run[-1][1] - run[0][0], 1) * extent) for run in runs)

    @cached_property
    def without_results(self) -> "Pattern":
        """The same through calls that fetch nothing. The other two buffers keep their images."""
        batches = [
            batch._replace(
                calls=tuple([call._replace(arguments=replace(call.arguments, result=None)) for call in batch.calls]),
                ranges=tuple([span for span in batch.ranges if span.argument.array != "result"]),
            )
            for batch in self.batches
        ]
        lengths = self.lengths | {"result": guard_cells(self.element)}
        return Pattern(self.element, batches, lengths, self.truth_only, self.bit_exact, self._images | {"result": {}})

    def image(self, buffer: str, *, after: bool) -> bytearray:
        after, drawn = after and buffer != "origin", self._images[buffer]
        if after not in drawn:
            drawn[after] = self._draw(buffer, after)
        return drawn[after]

    def _draw(self, buffer: str, after: bool) -> bytearray:
        image = noise(buffer, self.lengths[buffer] * self.element.extent)
        for batch in self.batches:
            for span in batch.ranges:
                if span.argument.array == buffer:
                    before = span.before.encoded if span.before else span.after.inverted
                    batch.fill(image, span, span.after.encoded if after else before)
        return image
