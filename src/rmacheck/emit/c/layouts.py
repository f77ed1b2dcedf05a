"""Layouts as C formulas, so that a program's length does not grow with its count."""

import re
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from rmacheck.emit.c.values import Spelling
from rmacheck.standard.layout import Level, Shape

_NAMED_WITHOUT_CREATE = ("contiguous", "vector", "indexed", "dup")


def total(*terms: str | int) -> str:
    """A sum without its zero terms."""
    return " + ".join(str(term) for term in terms if term not in (0, "0")).replace("+ -", "- ") or "0"


def times(factor: int, term: str) -> str:
    if factor == 1 or term == "0":
        return term
    return f"{factor} * {f'({term})' if ' ' in term else term}" if factor else "0"


class Construction(NamedTuple):
    """One constructor call, which makes the datatype `name` from `child`."""

    name: str
    child: str
    level: Level
    element: str  # the C type

    @property
    def functions(self) -> list[str]:
        """Its own, and that of any empty member."""
        makes = filter(None, [self.level.make, self.level.empty])
        return [f"MPI_Type_{make}" if make in _NAMED_WITHOUT_CREATE else f"MPI_Type_create_{make}" for make in makes]

    @property
    def cycle_places(self) -> list[int]:
        """Where blocks differ in length: where each child of their first round lies."""
        level = self.level
        starts = level.at or [block * level.stride for block in range(len(level.cycle))]
        return [start + child for start, length in zip(starts, level.cycle) for child in range(length)]

    def length(self, block: str) -> str:
        level = self.level
        usual = f"{self.name}_cycle[{block} % {len(level.cycle)}]" if level.cycle else level.length
        return (
            str(usual)
            if usual == level.last_length
            else f"{block} < {level.blocks - 1} ? {usual} : {level.last_length}"
        )

    def _row(self, block: str) -> str:
        """In a subarray of three dimensions or more, the row of the whole array that a block lies in."""
        terms, inner, span = list[str](), 1, 1
        for size, subsize, start in reversed(self.level.subarray[:-1]):
            terms.append(times(span, total(f"{block} / {inner} % {subsize}", start)))
            inner, span = inner * subsize, span * size
        return total(*terms)

    def displacement(self, block: str) -> str:
        """Where a block starts, in children."""
        level = self.level
        if level.at:
            return f"{self.name}_blocks[{block}]"
        if level.rows:
            return total(level.start, times(level.stride, self._row(block)))
        if level.blocks == 1:
            return str(level.start)
        place = block if level.step == 1 else f"{block} * {level.step} % {level.blocks}"
        return total(level.start, times(level.stride, place))

    def position(self, child: str) -> str:
        """Where the type map's nth child lies, in children."""
        length, cycle = self.level.length, self.level.cycle
        if cycle:
            rounds = times(len(cycle) * self.level.stride, f"{child} / {sum(cycle)}")
            return total(self.level.start, rounds, f"{self.name}_round[{child} % {sum(cycle)}]")
        if length == 1:
            return self.displacement(child)
        return total(
            self.displacement(f"{child} / {length}"), child if self.level.blocks == 1 else f"{child} % {length}"
        )


class DerivedType(NamedTuple):
    stem: str
    shape: Shape
    constructions: list[Construction]  # from the inside out

    @property
    def name(self) -> str:
        return self.constructions[-1].name

    @property
    def offset_terms(self) -> list[str]:
        """Their sum is the distance of element `i` from the buffer's address."""
        terms, inner = [], 1
        for construction in self.constructions:
            level = construction.level
            children = sum(level.lengths)
            child = "i" if inner == 1 else f"i / {inner}"
            inner *= children
            if inner < self.shape.elements:
                child = f"{child} % {children}"
            terms.append(times(level.unit, construction.position(child if children > 1 else "0")))
        if self.shape.count > 1 or inner == 1:
            terms.append(times(self.shape.levels[-1].extent, "i" if inner == 1 else f"i / {inner}"))
        terms = [term for term in terms if term != "0"]
        return terms if any(re.search(r"\bi\b", term) for term in terms) else [*terms, "0 * i"]


class DerivedTypes:
    """One datatype for each distinct shape of each predefined type, named after its first use."""

    def __init__(self, uses: Iterable[tuple[str, Spelling, Shape]]) -> None:
        self._made: dict[tuple[str, Shape], DerivedType] = {}
        for use, spelling, shape in uses:
            if shape.levels and (spelling.datatype, shape) not in self._made:
                stem = use if use in ("target", "origin", "result") else "layout"
                stem += str(taken + 1) if (taken := sum(made.stem.startswith(stem) for made in self.all)) else ""
                names = [*(f"{stem}_part{depth}" for depth in range(1, len(shape.levels))), f"{stem}_type"]
                made = map(Construction, names, [spelling.handle, *names], shape.levels, repeat(spelling.name))
                self._made[spelling.datatype, shape] = DerivedType(stem, shape, list(made))

    @property
    def all(self) -> list[DerivedType]:
        return list(self._made.values())

    @property
    def constructions(self) -> list[Construction]:
        return [construction for made in self.all for construction in made.constructions]

    @property
    def names(self) -> list[str]:
        return [
            name
            for made in self.constructions
            for name in ([f"{made.name}_empty", made.name] if made.level.empty else [made.name])
        ]

    @property
    def frees(self) -> str:
        return "".join(f"MPI_Type_free(&{name});\n" for name in reversed(self.names))

    def handle(self, spelling: Spelling, shape: Shape) -> str:
        return self._made[spelling.datatype, shape].name if shape.levels else spelling.handle

    def offset(self, shape: Shape, index: str) -> str:
        """Offsets count elements, so the function of any datatype with this shape will do."""
        return f"{next(made.stem for made in self.all if made.shape == shape)}_offset({index})"
