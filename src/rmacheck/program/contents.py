"""What a stretch of an array holds, by formula. Stores write such contents, and loads expect them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.program.formula import INDEX, Formula, evaluate, names_in, offset
from rmacheck.standard.layout import Shape, shape
from rmacheck.standard.representation import PAD, Representation, Value

GUARD_BYTES = 128
_CHUNK = 1 << 15  # elements, so that the indexes of a long fill stay in the cache
_LEAST_RUN = 256  # neighbouring elements, from which it pays to write them as one slice
Cells = NDArray[Any]  # of integers
Loops = tuple[tuple[str, int], ...]  # each variable and its number of turns, the outermost first


def guard_cells(element: Representation) -> int:
    return GUARD_BYTES // element.extent


@cache
def _noise_period(seed: int) -> bytearray:
    position = np.arange(1 << 16)
    return bytearray((position * 167 + position // 256 * 13 + seed).astype(np.uint8).tobytes())


def noise(seed: int, size: int) -> bytearray:
    """Filler for guards and gaps. It differs by seed and position, so a stray copy or update shows."""
    period = _noise_period(seed)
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


@cache
def value_mask(element: Representation) -> NDArray[np.uint8]:
    """0xFF for each byte of an element that is not padding."""
    mask = np.zeros(element.extent, np.uint8)
    for part, start in zip(element.parts, element.offsets):
        mask[start : start + part.used] = 0xFF
    return mask


@dataclass(frozen=True, eq=False)
class Table:
    """The values that a fill draws from."""

    name: str  # for printing
    element: Representation
    values: tuple[Value, ...]
    pad: int = PAD
    # How a load is held against it: by `value`, by `truth` (zero or not), or by `bytes`, padding included.
    match: str = "value"
    breaks_ties: bool = False  # its values are what MAXLOC or MINLOC leave

    @cached_property
    def encoded(self) -> NDArray[np.void]:
        known: dict[int, bytes] = {}  # by identity, since a key could not tell -0.0 from 0
        for value in self.values:
            if id(value) not in known:
                known[id(value)] = self.element.encode(value, self.pad)
        return cells(b"".join([known[id(value)] for value in self.values]), self.element)

    @cached_property
    def inverted(self) -> NDArray[np.void]:
        rows = self.encoded.view(np.uint8).reshape(len(self.values), -1)
        return cells((rows ^ value_mask(self.element)).tobytes(), self.element)


class Fill(NamedTuple):
    """Element `i` of a buffer of this shape at the cell `at` holds `table[row]`, in each turn of the loops.

    The formulas may use the loops' variables and `rank`. `row` may use `i` too.
    """

    at: Formula
    shape: Shape
    table: Table
    row: Formula = 0
    loops: Loops = ()
    when: Formula = 1  # the turns in which this is false are left out
    elements: range | None = None  # by default all of the shape
    inverted: bool = False  # every bit of the value is flipped, as in a result that has yet to be written
    operand: Table | None = None  # for evidence: what the call brought to each element, in the same rows

    @property
    def indexes(self) -> range:
        return range(self.shape.elements) if self.elements is None else self.elements

    def pieces(self, rank: int) -> Iterator[tuple[range, Cells, Cells]]:
        """For some elements at a time: their numbers `i`, then their cells and rows as turns by elements."""
        indexes, turns = self.indexes, (self.loops, self.when, rank)
        for first in indexes[::_CHUNK]:
            some = range(first, min(first + _CHUNK, indexes.stop))
            yield some, _grid(_cell(self.at, self.shape), some, *turns), _grid(self.row, some, *turns)

    def write(self, into: NDArray[np.void], rank: int) -> None:
        values, indexes = self.table.inverted if self.inverted else self.table.encoded, self.indexes
        if not self.shape.is_plain or len(indexes) < _LEAST_RUN:
            for _, where, rows in self.pieces(rank):
                into.put(where, values.take(rows))
            return
        turns = self.loops, self.when, rank
        starts = _grid(self.at, range(1), *turns).ravel().tolist()
        for first in indexes[::_CHUNK]:
            stop = min(first + _CHUNK, indexes.stop)
            for start, rows in zip(starts, _grid(self.row, range(first, stop), *turns)):
                values.take(rows, out=into[start + first : start + stop], mode="clip")  # the default mode copies twice


def _evaluated(formula: Formula, indexes: range, loops: Loops, when: Formula, rank: int) -> Cells:
    """A formula's values, as turns by elements, in the narrowest type that holds them."""
    columns = np.indices([turns for _, turns in loops]).reshape(len(loops), -1, 1) if loops else ()
    variables = {name: column for (name, _), column in zip(loops, columns)}
    if when != 1:
        kept = evaluate(when, variables | {"rank": rank}).ravel()
        variables = {name: column[kept] for name, column in variables.items()}
    values = evaluate(formula, variables | {"rank": rank, "i": np.arange(indexes.start, indexes.stop)})
    height = len(variables[loops[0][0]]) if loops else 1
    grid = np.empty(
        (height, len(indexes)),
        np.uint8 if np.min(values, initial=0) == 0 and np.max(values, initial=0) < 256 else np.int64,
    )
    grid[:] = values
    return grid


# The arrays of a case share their rows, and many cases share their places.
_remembered = lru_cache(maxsize=512)(_evaluated)


def _grid(formula: Formula, indexes: range, loops: Loops, when: Formula, rank: int) -> Cells:
    size = len(indexes)
    for _, turns in loops:
        size *= turns
    return (_remembered if size <= _CHUNK else _evaluated)(formula, indexes, loops, when, rank)


@lru_cache(maxsize=512)
def _cell(at: Formula, shape: Shape) -> Formula:
    return at + offset(shape, INDEX)


@dataclass(frozen=True, eq=False)
class Contents:
    """Fills, applied in order to `length` cells that count from 0.

    With a seed, all other cells hold noise. Without one, a store has no other cells, and a load does not judge them.
    """

    element: Representation
    length: int
    fills: tuple[Fill, ...] = ()
    seed: int | None = None
    _images: dict[int, bytearray] = field(default_factory=dict, repr=False)

    @cached_property
    def differs_by_rank(self) -> bool:
        return any("rank" in names_in(fill.at) | names_in(fill.row) | names_in(fill.when) for fill in self.fills)

    def image(self, rank: int = 0) -> bytearray:
        rank = rank if rank and self.differs_by_rank else 0
        if (image := self._images.get(rank)) is None:
            size = self.length * self.element.extent
            image = self._images[rank] = bytearray(size) if self.seed is None else noise(self.seed, size)
            into = cells(image, self.element)
            for fill in self.fills:
                fill.write(into, rank)
        return image

    def values(self, rank: int = 0) -> list[Value]:
        """The exact value of each cell, or None where no fill gives one."""
        found: list[Value] = [None] * self.length
        for fill in (fill for fill in self.fills if not fill.inverted):
            for _, where, rows in fill.pieces(rank):
                for cell, row in zip(where.ravel().tolist(), rows.ravel().tolist()):
                    found[cell] = fill.table.values[row]
        return found


def listed_fill(element: Representation, values: Sequence[Value], at: int = 0, match: str = "value") -> Fill:
    """These values in neighbouring cells, with zeros as their padding."""
    alike = all(value is values[0] or repr(value) == repr(values[0]) for value in values)
    table = Table("values", element, tuple(values[:1] if alike else values), 0, match)
    return Fill(at, shape("plain", len(values)), table, 0 if alike else INDEX)


def listed(element: Representation, values: Sequence[Value]) -> Contents:
    return Contents(element, len(values), (listed_fill(element, values),) if values else ())
