"""Layouts as C formulas, so that a program's length does not grow with its count."""

from collections.abc import Iterable
from typing import NamedTuple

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

    @property
    def function(self) -> str:
        make = self.level.make
        return f"MPI_Type_{make}" if make in _NAMED_WITHOUT_CREATE else f"MPI_Type_create_{make}"

    def displacement(self, block: str) -> str:
        """Where a block starts, in children."""
        level = self.level
        if level.at:
            return f"{self.name}_blocks[{block}]"
        if level.blocks == 1:
            return str(level.start)
        place = block if level.step == 1 else f"{block} * {level.step} % {level.blocks}"
        return total(level.start, times(level.pitch, place))

    def position(self, child: str) -> str:
        """Where the type map's nth child lies, in children."""
        length = self.level.length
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
            children = (level.blocks - 1) * level.length + level.last_length
            child = "i" if inner == 1 else f"i / {inner}"
            inner *= children
            if inner < self.shape.elements:
                child = f"{child} % {children}"
            terms.append(times(level.unit, construction.position(child if children > 1 else "0")))
        if self.shape.count > 1 or inner == 1:
            terms.append(times(self.shape.levels[-1].extent, "i" if inner == 1 else f"i / {inner}"))
        return [term for term in terms if term != "0"]


class DerivedTypes:
    """One datatype for each distinct shape, named after its first use."""

    def __init__(self, base: str, uses: Iterable[tuple[str, Shape]]) -> None:
        self._base = base
        self._by_shape: dict[Shape, DerivedType] = {}
        for use, shape in uses:
            if shape.levels and shape not in self._by_shape:
                stem = use + "_other" * sum(made.stem.startswith(use) for made in self.all)
                names = [*(f"{stem}_part{depth}" for depth in range(1, len(shape.levels))), f"{stem}_type"]
                constructions = list(map(Construction, names, [base, *names], shape.levels))
                self._by_shape[shape] = DerivedType(stem, shape, constructions)

    @property
    def all(self) -> list[DerivedType]:
        return list(self._by_shape.values())

    @property
    def constructions(self) -> list[Construction]:
        return [construction for made in self.all for construction in made.constructions]

    def handle(self, shape: Shape) -> str:
        return self._by_shape[shape].name if shape.levels else self._base

    def offset(self, shape: Shape, index: str) -> str:
        return f"{self._by_shape[shape].stem}_offset({index})" if shape.levels else index
