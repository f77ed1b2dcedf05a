"""The shape that a layout takes for a number of elements."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.standard.recipe import LARGEST_SPAN, Recipe, recipes

_UNEVEN = ("indexed", "hindexed", "struct")  # their blocks may differ in length
DARRAY_PROCESSES = 3  # a darray is the middle one's share of a cyclic distribution


@dataclass(frozen=True)
class Level:
    """One constructor call. Block b starts `start + (b * step % blocks) * stride` children in, unless listed `at`."""

    make: str
    blocks: int = 1
    length: int = 1
    last_length: int = 1
    start: int = 0
    stride: int = 0
    step: int = 1
    at: tuple[int, ...] = ()
    unit: int = 1  # the child's extent, in elements
    extent: int = 1  # its own
    cycle: tuple[int, ...] = ()  # the blocks' lengths in turn, where they differ
    empty: str = ""
    rows: tuple[int, ...] = ()  # of a subarray of three dimensions or more: the subsizes of all but the last
    fortran: bool = False
    dimensions: tuple[tuple[int, int, int], ...] = ()  # of a subarray whose recipe lists them

    @property
    def lengths(self) -> list[int]:
        return [*islice(cycle(self.cycle or [self.length]), self.blocks - 1), self.last_length]

    @property
    def subarray(self) -> list[tuple[int, int, int]]:
        """The size, subsize and start of each dimension, in C's order."""
        if self.dimensions:
            return list(self.dimensions)
        outer = [(rows + 1, rows, (number + 1) % 2) for number, rows in enumerate(self.rows)]
        return [*(outer or [(self.blocks, self.blocks, 0)]), (self.stride, self.length, self.start)]

    @property
    def displacements(self) -> NDArray[np.int64]:
        if self.at:
            return np.array(self.at, np.int64)
        places = np.arange(self.blocks, dtype=np.int64) * self.step % self.blocks
        if self.rows:
            sizes, _, starts = zip(*self.subarray[:-1])
            indexes = [index + start for index, start in zip(np.unravel_index(places, self.rows), starts)]
            places = np.ravel_multi_index(indexes, sizes).astype(np.int64)
        return self.start + places * self.stride

    @property
    def children(self) -> NDArray[np.int64]:
        """Where each child lies, in the order of the type map."""
        grid = self.displacements[:, None] + np.arange(self.length)
        if self.cycle:
            return grid[np.arange(self.length) < np.array(self.lengths)[:, None]]
        return grid.ravel()[: (self.blocks - 1) * self.length + self.last_length]


class Triplet(NamedTuple):
    """One dimension of a Fortran array section: lower:upper:step, out of 1:extent."""

    extent: int
    lower: int
    upper: int
    step: int

    @property
    def indexes(self) -> NDArray[np.int64]:
        """Counted from 0."""
        return np.arange(self.lower - 1, self.upper - 1 + self.step, self.step)


@dataclass(frozen=True)
class Shape:
    """`count` instances of a datatype that together hold `elements` elements."""

    levels: tuple[Level, ...]
    count: int
    elements: int
    layout: str = field(default="plain", compare=False)
    section: tuple[Triplet, ...] = ()  # the datatype applies to this section of an array at the buffer's address

    @cached_property
    def is_plain(self) -> bool:
        return not (self.levels or self.section)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Each element's distance from the buffer's address, in elements."""
        offsets = np.zeros(1, np.int64)
        for level in self.levels:
            offsets = (level.children[:, None] * level.unit + offsets).ravel()
        extent = self.levels[-1].extent if self.levels else 1
        offsets = (np.arange(self.count)[:, None] * extent + offsets).ravel()
        if not self.section:
            return offsets
        taken = np.ix_(*(triplet.indexes for triplet in self.section))
        cells = np.ravel_multi_index(taken, [triplet.extent for triplet in self.section], order="F")
        return cells.ravel("F").astype(np.int64)[offsets]

    @property
    def period(self) -> int:
        """How many elements come before a location is named again; 0 if none ever is."""
        if self.count > 1 and self.levels and not self.levels[-1].extent:
            return self.elements // self.count
        repeated = len(self.levels) == 1 and self.levels[0].blocks > 1
        return self.levels[0].length if repeated and not (self.levels[0].stride or self.levels[0].at) else 0

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The range of offsets that a buffer must have room for, its own address included."""
        if self.section:
            return 0, math.prod(triplet.extent for triplet in self.section)
        if not self.levels or not self.elements:
            return 0, self.elements
        return min(0, int(self.offsets.min())), max(0, int(self.offsets.max()) + 1)


def span_at_most(layout: str, elements: int) -> int:
    """A bound on the elements that a layout spans, cheap enough to refuse a vast one by."""
    span = max(elements, 1)
    if span <= LARGEST_SPAN and any(recipe.may_interleave or recipe.sizes for recipe in recipes(layout)):
        made = shape(layout, elements)
        if max(abs(level.extent) for level in made.levels) > LARGEST_SPAN:
            return LARGEST_SPAN + 1
        return made.bounds[1] - made.bounds[0]
    for recipe in recipes(layout):
        span *= DARRAY_PROCESSES if recipe.make == "darray" else 1
        span *= 2 ** (recipe.dimensions - 1) if recipe.dimensions > 2 else 1
        span *= len(recipe.lengths) * max(recipe.lengths) if recipe.lengths and not recipe.at else 1
        span = span * (1 + -(-recipe.gap // (recipe.block or span))) + (
            recipe.start + max(recipe.at, default=0)
        ) * span // max(elements, 1)
    return span


@lru_cache(maxsize=256)
def overlaps(layout: str, elements: int) -> bool:
    """Whether an extent or a stride makes elements coincide, other than by repeating the whole."""
    if not any(recipe.may_interleave for recipe in recipes(layout)):
        return False
    made = shape(layout, elements)
    offsets = made.offsets[: made.period or None]
    return len(np.unique(offsets)) < len(offsets)


def _cycled(recipe: Recipe, held: int) -> tuple[int, int]:
    """How many blocks of the listed lengths hold this many children, and the last one's length."""
    rounds, left = divmod(held - 1, sum(recipe.lengths))
    last = next(number for number, total in enumerate(accumulate(recipe.lengths)) if total > left)
    return rounds * len(recipe.lengths) + last + 1, left + 1 - sum(recipe.lengths[:last])


def _rows(blocks: int, dimensions: int) -> tuple[int, ...]:
    rows: list[int] = []
    for number in range(dimensions - 2):
        rows.append(math.gcd(blocks // math.prod(rows), 2 + number % 2))
    return (*rows, blocks // math.prod(rows)) if rows else ()


def _listed_subarray(recipe: Recipe, unit: int) -> Level:
    fortran = recipe.order == "fortran"
    dimensions = tuple(zip(recipe.sizes, recipe.subsizes, recipe.starts))[:: -1 if fortran else 1]
    rows, (size, subsize, start) = tuple(subsize for _, subsize, _ in dimensions[:-1]), dimensions[-1]
    level = Level("subarray", math.prod(rows), subsize, subsize, start, size, unit=unit, rows=rows, fortran=fortran)
    return replace(level, extent=math.prod(recipe.sizes) * unit, dimensions=dimensions)


def _level(recipe: Recipe, available: int, unit: int) -> Level:
    if recipe.make in ("dup", "resized"):
        return Level(recipe.make, unit=unit, extent=unit * (1 + recipe.gap) if recipe.extent is None else recipe.extent)
    if recipe.sizes:
        return _listed_subarray(recipe, unit)
    held = recipe.fixed_children or math.gcd(recipe.holds, available)
    if recipe.stride:
        return Level(recipe.make, held, stride=recipe.stride, extent=(held - 1) * recipe.stride + unit)
    length = held if recipe.make == "contiguous" or not recipe.block else min(recipe.block, held)
    if recipe.make not in _UNEVEN:
        length = math.gcd(length, held)
    blocks = -(-held // length)
    last_length = held - (blocks - 1) * length
    if recipe.lengths:
        length = max(recipe.lengths)
        blocks, last_length = (len(recipe.at), recipe.lengths[-1]) if recipe.at else _cycled(recipe, held)
    stride = length + recipe.gap + (recipe.start if recipe.make == "subarray" else 0)
    start, step = recipe.start, 1
    if recipe.make == "darray":
        start, stride = length, DARRAY_PROCESSES * length
    if recipe.order == "shuffled":
        step = next(n for n in range(blocks * 5 // 8 + 1, 2 * blocks + 2) if math.gcd(n, blocks) == 1)
    stride *= {"backward": -1, "repeated": 0}.get(recipe.order, 1)
    level = Level(recipe.make, blocks, length, last_length, start, stride, step, recipe.at, unit)
    rows = _rows(blocks, recipe.dimensions)
    level = replace(level, cycle=recipe.lengths, empty=recipe.empty, rows=rows, fortran=recipe.order == "fortran")
    if recipe.make == "subarray":
        span = math.prod(size for size, _, _ in level.subarray)
    else:
        span = blocks * stride if recipe.make == "darray" else int(np.ptp(level.children)) + 1
    return replace(level, extent=span * unit)


def in_section(whole: Shape, dimensions: tuple[tuple[int, ...], ...]) -> Shape:
    """Each dimension has the elements that it takes, its step and its margin. The last takes as many as are needed."""
    *inner, (_, *last) = dimensions
    needed = max(-(-whole.bounds[1] // math.prod(taken for taken, _, _ in inner)), 2)
    triplets = []
    for taken, step, margin in (*inner, (needed, *last)):
        ends = (margin + 1, margin + 1 + (taken - 1) * abs(step))[:: 1 if step > 0 else -1]
        triplets.append(Triplet(taken * abs(step) + 2 * margin, ends[0], ends[1], step))
    return replace(whole, section=tuple(triplets))


@lru_cache(maxsize=256)
def shape(layout: str, elements: int) -> Shape:
    levels: list[Level] = []
    instances = max(elements, 1)
    pending = list(recipes(layout))
    while pending:
        recipe = pending.pop(0)
        reserved = math.prod(outer.fixed_children or 1 for outer in pending)
        levels.append(_level(recipe, max(instances // reserved, 1), levels[-1].extent if levels else 1))
        instances = max(instances // sum(levels[-1].lengths), 1)
    return Shape(tuple(levels), instances if elements else 0, elements, layout)
