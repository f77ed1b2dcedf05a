"""Layouts: a recipe of datatype constructors, and the shape that it takes for a number of elements."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.errors import InputError, unknown_name
from rmacheck.standard.tables import Names, read_table

_LISTED = ("block", "gap", "start", "order", "holds", "at")
# The constructors, each with the keys of a recipe that it understands.
CONSTRUCTORS = {
    "contiguous": ("holds",),
    "dup": (),
    "resized": ("gap",),
    "vector": ("block", "gap", "order", "holds"),
    "hvector": ("block", "gap", "order", "holds"),
    "subarray": ("block", "gap", "start", "holds"),
    "darray": ("block", "holds"),
    "indexed": _LISTED,
    "hindexed": _LISTED,
    "indexed_block": _LISTED,
    "hindexed_block": _LISTED,
    "struct": _LISTED,
}
_UNEVEN = ("indexed", "hindexed", "struct")  # their last block may be shorter
DARRAY_PROCESSES = 3  # a darray is the middle one's share of a cyclic distribution
MOST_LEVELS = 4
LARGEST_DISTANCE = 100_000
_constructor_name = Names(
    "datatype constructor", {name: [f"type_{name}", f"type_create_{name}"] for name in CONSTRUCTORS}
)


class Recipe(NamedTuple):
    make: str
    block: int = 1  # 0: one block of everything
    gap: int = 0
    start: int = 0
    order: str = "forward"
    holds: int = 0  # 0: all that are left
    at: tuple[int, ...] = ()


@dataclass(frozen=True)
class Level:
    """One constructor call. Block b starts `start + (b * step % blocks) * pitch` children in, unless listed `at`."""

    make: str
    blocks: int = 1
    length: int = 1
    last_length: int = 1
    start: int = 0
    pitch: int = 0
    step: int = 1
    at: tuple[int, ...] = ()
    unit: int = 1  # the child's extent, in elements
    extent: int = 1  # its own

    @property
    def lengths(self) -> list[int]:
        return [self.length] * (self.blocks - 1) + [self.last_length]

    @property
    def displacements(self) -> NDArray[np.int64]:
        if self.at:
            return np.array(self.at, np.int64)
        return self.start + np.arange(self.blocks, dtype=np.int64) * self.step % self.blocks * self.pitch

    @property
    def children(self) -> NDArray[np.int64]:
        """Where each child lies, in the order of the type map."""
        grid = self.displacements[:, None] + np.arange(self.length)
        return grid.ravel()[: (self.blocks - 1) * self.length + self.last_length]


@dataclass(frozen=True)
class Shape:
    """`count` instances of a datatype that together hold `elements` elements."""

    levels: tuple[Level, ...]
    count: int
    elements: int

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Each element's distance from the buffer's address, in elements."""
        offsets = np.zeros(1, np.int64)
        for level in self.levels:
            offsets = (level.children[:, None] * level.unit + offsets).ravel()
        extent = self.levels[-1].extent if self.levels else 1
        return (np.arange(self.count)[:, None] * extent + offsets).ravel()

    @cached_property
    def bounds(self) -> tuple[int, int]:
        """The range of offsets that a buffer must have room for, its own address included."""
        if not self.levels or not self.elements:
            return 0, self.elements
        return min(0, int(self.offsets.min())), max(0, int(self.offsets.max()) + 1)


def _number(key: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) <= LARGEST_DISTANCE):
        raise InputError(f"a layout's {key} must be a whole number from 0 to {LARGEST_DISTANCE}, not {text[:40]!r}.")
    return int(text)


def _parse_recipe(text: str) -> Recipe:
    constructor, *settings = text.split(":")
    make = _constructor_name(constructor)
    fields: dict[str, Any] = {}
    for key, _, value in (setting.partition("=") for setting in settings):
        if key not in CONSTRUCTORS[make]:
            raise unknown_name(f"key of a {make} layout", key, ["make", *CONSTRUCTORS[make]])
        if key == "order":
            orders = ["forward", "backward", *(["shuffled"] if "at" in CONSTRUCTORS[make] else [])]
            fields[key] = Names(f"order of a {make} layout", dict.fromkeys(orders, ()))(value)
        elif key == "at":
            fields[key] = tuple(_number(key, place) for place in value.split("."))
        else:
            fields[key] = 0 if (key, value) == ("block", "all") else _number(key, value)
    recipe = Recipe(make, **fields)
    places = sorted(recipe.at)
    if places and (recipe.block == 0 or any(b - a < recipe.block for a, b in pairwise(places))):
        raise InputError("the blocks of this layout overlap, which USE-NO-OVERLAP forbids. Space them a block apart.")
    return recipe


def _spell(recipes: tuple[Recipe, ...]) -> str:
    def setting(key: str, value: Any) -> str:
        return f"{key}={'.'.join(map(str, value)) if key == 'at' else value}"

    return "+".join(
        ":".join(
            [
                recipe.make,
                *(setting(k, v) for k, v in recipe._asdict().items() if k != "make" and v != Recipe._field_defaults[k]),
            ]
        )
        for recipe in recipes
    )


def spell_levels(levels: list[dict[str, Any]]) -> str:
    """A layout as YAML gives it, in the form that an id takes."""
    return "+".join(
        ":".join(
            [str(level["make"])]
            + [
                f"{key}={'.'.join(value) if isinstance(value, list) else value}"
                for key, value in level.items()
                if key != "make"
            ]
        )
        for level in levels
    )


NAMED = {
    name: tuple(_parse_recipe(spell_levels([level])) for level in levels)
    for name, levels in read_table("layouts").items()
}
_named_layout = Names("layout", dict.fromkeys(NAMED, ()))


@cache
def recipes(layout: str) -> tuple[Recipe, ...]:
    if not any(mark in layout for mark in ":+"):
        return NAMED[_named_layout(layout)]
    levels = layout.casefold().removesuffix("+").split("+")
    if len(levels) > MOST_LEVELS:
        raise InputError(f"a layout may nest at most {MOST_LEVELS} constructors.")
    return tuple(map(_parse_recipe, levels))


def layout_name(text: str) -> str:
    """The one spelling of a named or spelt-out layout."""
    levels = recipes(text)
    for name, named in NAMED.items():
        if named == levels:
            return name
    spelt = _spell(levels)
    return spelt if any(mark in spelt for mark in ":+") else f"{spelt}+"  # apart from the named layout


def span_at_most(layout: str, elements: int) -> int:
    """A bound on the elements that a layout spans, cheap enough to refuse a vast one by."""
    span = max(elements, 1)
    for recipe in recipes(layout):
        span *= DARRAY_PROCESSES if recipe.make == "darray" else 1
        span = span * (1 + -(-recipe.gap // (recipe.block or span))) + (
            recipe.start + max(recipe.at, default=0)
        ) * span // max(elements, 1)
    return span


def fits(layout: str, elements: int) -> bool:
    """Listed displacements fix how many elements a datatype holds; other recipes stretch."""
    return elements % math.prod(len(recipe.at) * recipe.block or 1 for recipe in recipes(layout)) == 0


def _level(recipe: Recipe, available: int, unit: int) -> Level:
    if recipe.make in ("dup", "resized"):
        return Level(recipe.make, unit=unit, extent=unit * (1 + recipe.gap))
    held = len(recipe.at) * recipe.block or math.gcd(recipe.holds, available)
    length = held if recipe.make == "contiguous" or not recipe.block else min(recipe.block, held)
    if recipe.make not in _UNEVEN:
        length = math.gcd(length, held)
    blocks = -(-held // length)
    pitch = length + recipe.gap + (recipe.start if recipe.make == "subarray" else 0)
    start, step = recipe.start, 1
    if recipe.make == "darray":
        start, pitch = length, DARRAY_PROCESSES * length
    if recipe.order == "shuffled":
        step = next(n for n in range(blocks * 5 // 8 + 1, 2 * blocks + 2) if math.gcd(n, blocks) == 1)
    if recipe.order == "backward":
        pitch = -pitch
    level = Level(recipe.make, blocks, length, held - (blocks - 1) * length, start, pitch, step, recipe.at, unit)
    span = blocks * pitch if recipe.make in ("subarray", "darray") else int(np.ptp(level.children)) + 1
    return replace(level, extent=span * unit)


@lru_cache(maxsize=256)
def shape(layout: str, elements: int) -> Shape:
    levels: list[Level] = []
    instances = max(elements, 1)
    pending = list(recipes(layout))
    while pending:
        recipe = pending.pop(0)
        reserved = math.prod(len(outer.at) * outer.block or 1 for outer in pending)
        levels.append(_level(recipe, max(instances // reserved, 1), levels[-1].extent if levels else 1))
        instances = max(instances // sum(levels[-1].lengths), 1)
    return Shape(tuple(levels), instances if elements else 0, elements)
