"""Recipes: the datatype constructors of a layout, as YAML and ids spell them."""

import math
from functools import lru_cache
from itertools import cycle, pairwise
from typing import Any, NamedTuple

from rmacheck.errors import InputError, unknown_name
from rmacheck.standard.reading import read_table
from rmacheck.standard.tables import Names

_LISTED = ("block", "gap", "start", "order", "holds", "at")
# The constructors, each with the keys of a recipe that it understands.
CONSTRUCTORS = {
    "contiguous": ("holds",),
    "dup": (),
    "resized": ("gap", "extent"),
    "vector": ("block", "gap", "order", "holds"),
    "hvector": ("block", "gap", "order", "holds", "stride"),
    "subarray": ("block", "gap", "start", "holds", "dimensions", "order", "sizes", "subsizes", "starts"),
    "darray": ("block", "holds"),
    "indexed": (*_LISTED, "lengths"),
    "hindexed": (*_LISTED, "lengths"),
    "indexed_block": _LISTED,
    "hindexed_block": _LISTED,
    "struct": (*_LISTED, "lengths", "empty"),
}
EMPTY_MEMBERS = ("contiguous", "vector", "hvector", "indexed")
MOST_DIMENSIONS = 6
MOST_LEVELS = 4
LARGEST_DISTANCE = 100_000
LARGEST_SPAN = 1 << 23  # elements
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
    lengths: tuple[int, ...] = ()  # of the blocks in turn, instead of `block`
    empty: str = ""  # the constructor of a first member that holds nothing
    dimensions: int = 2
    # These are passed to the constructor as they are. An extent and a stride count elements, not children.
    extent: int | None = None
    stride: int | None = None
    sizes: tuple[int, ...] = ()
    subsizes: tuple[int, ...] = ()
    starts: tuple[int, ...] = ()

    @property
    def fixed_children(self) -> int:
        """How many children its lists hold. Without lists it stretches, and this is 0."""
        if self.sizes:
            return math.prod(self.subsizes)
        return sum(self.lengths) if self.at and self.lengths else len(self.at) * self.block

    @property
    def may_interleave(self) -> bool:
        return self.extent is not None or self.stride is not None


def _number(key: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) <= LARGEST_DISTANCE):
        raise InputError(f"a layout's {key} must be a whole number from 0 to {LARGEST_DISTANCE}, not {text[:40]!r}.")
    return int(text)


def _subarray_problem(recipe: Recipe) -> str | None:
    sizes, subsizes, starts = recipe.sizes, recipe.subsizes, recipe.starts
    if not (sizes or subsizes or starts):
        return (
            None if 2 <= recipe.dimensions <= MOST_DIMENSIONS else f"a subarray has 2 to {MOST_DIMENSIONS} dimensions"
        )
    if recipe != Recipe("subarray", order=recipe.order, sizes=sizes, subsizes=subsizes, starts=starts):
        return "a subarray with sizes takes only subsizes, starts and order besides"
    if not len(sizes) == len(subsizes) == len(starts) <= MOST_DIMENSIONS:
        return f"a subarray needs sizes, subsizes and starts for each dimension, of at most {MOST_DIMENSIONS}"
    if not all(0 < subsize <= size - start for size, subsize, start in zip(sizes, subsizes, starts)):
        return "a subarray must hold an element, and lie inside its array"
    return f"a subarray's array may have at most {LARGEST_SPAN} elements" if math.prod(sizes) > LARGEST_SPAN else None


def _blocks_problem(recipe: Recipe) -> str | None:
    if recipe.lengths and (recipe.order != "forward" or not any(recipe.lengths) or recipe.block != 1):
        return "a layout's lengths must hold an element, and leave no room for block or order"
    if recipe.lengths and recipe.at and (len(recipe.lengths) != len(recipe.at) or recipe.start):
        return "a layout with at and lengths needs one length for each place, and takes no start"
    blocks = sorted(block for block in zip(recipe.at, recipe.lengths or cycle([recipe.block])) if block[1])
    if (recipe.at and not blocks) or any(at + length > following for (at, length), (following, _) in pairwise(blocks)):
        return "the blocks of this layout overlap, which USE-NO-OVERLAP forbids. Space them a block apart"
    if recipe.order == "repeated" and (recipe.at or recipe.holds):
        return "a layout whose blocks are repeated takes neither at nor holds"
    if recipe.may_interleave and (recipe.block, recipe.gap, recipe.order) != (1, 0, "forward"):
        return "a layout's extent or stride leaves no room for block, gap or order"
    return "a stride may not be 0. For an origin, write order=repeated" if recipe.stride == 0 else None


def _parse_recipe(text: str) -> Recipe:
    constructor, *settings = text.split(":")
    make = _constructor_name(constructor)
    fields: dict[str, Any] = {}
    for key, _, value in (setting.partition("=") for setting in settings):
        if key not in CONSTRUCTORS[make]:
            raise unknown_name(f"key of a {make} layout", key, ["make", *CONSTRUCTORS[make]])
        if key == "order":
            orders = ["backward", "repeated", *(["shuffled"] if "at" in CONSTRUCTORS[make] else [])]
            orders = ["forward", *(["fortran"] if make == "subarray" else orders)]
            fields[key] = Names(f"order of a {make} layout", dict.fromkeys(orders, ()))(value)
        elif key == "empty":
            fields[key] = Names("constructor of an empty member", dict.fromkeys(EMPTY_MEMBERS, ()))(value)
        elif key in ("at", "lengths", "sizes", "subsizes", "starts"):
            fields[key] = tuple(_number(key, place) for place in value.split("."))
        elif key == "extent" and value.startswith("-"):
            fields[key] = -_number(key, value[1:])
        else:
            fields[key] = 0 if (key, value) == ("block", "all") else _number(key, value)
    recipe = Recipe(make, **fields)
    if problem := _blocks_problem(recipe) or _subarray_problem(recipe):
        raise InputError(f"{problem}.")
    return recipe


def _spell(recipes: tuple[Recipe, ...]) -> str:
    def setting(key: str, value: Any) -> str:
        return f"{key}={'.'.join(map(str, value)) if isinstance(value, tuple) else value}"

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
                f"{key}={'.'.join(map(str, value)) if isinstance(value, list) else value}"
                for key, value in level.items()
                if key != "make"
            ]
        )
        for level in levels
    )


_TABLE = read_table("layouts")
LAYOUT_GROUPS = {group: list(members) for group, members in _TABLE.items()}
NAMED: dict[str, tuple[Recipe, ...]] = {
    name: tuple(_parse_recipe(spell_levels([level])) for level in levels)
    for group in _TABLE.values()
    for name, levels in group.items()
}
_named_layout = Names("layout", dict.fromkeys(NAMED, ()))


@lru_cache(maxsize=1 << 11)
def recipes(layout: str) -> tuple[Recipe, ...]:
    if not any(mark in layout for mark in ":+"):
        return NAMED[_named_layout(layout)]
    levels = layout.casefold().removesuffix("+").split("+")
    if len(levels) > MOST_LEVELS:
        raise InputError(f"a layout may nest at most {MOST_LEVELS} constructors.")
    parsed = tuple(map(_parse_recipe, levels))
    if len(parsed) > 1 and any(recipe.order == "repeated" for recipe in parsed):
        raise InputError("a layout whose blocks are repeated cannot be nested.")
    if any(recipe.extent is not None and recipe.extent <= 0 for recipe in parsed[:-1]):
        raise InputError("only the outermost constructor may have an extent of 0 or less.")
    return parsed


def layout_name(text: str) -> str:
    """The one spelling of a named or spelt-out layout."""
    levels = recipes(text)
    for name, named in NAMED.items():
        if named == levels:
            return name
    spelt = _spell(levels)
    return spelt if any(mark in spelt for mark in ":+") else f"{spelt}+"  # apart from the named layout


def repeats(layout: str) -> bool:
    """Whether it names a location more than once, as only an origin may."""
    return any(recipe.order == "repeated" or recipe.extent == 0 for recipe in recipes(layout))


def fits(layout: str, elements: int) -> bool:
    """Lists fix how many elements a datatype holds; other recipes stretch."""
    return elements % math.prod(recipe.fixed_children or 1 for recipe in recipes(layout)) == 0
