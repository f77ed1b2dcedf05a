"""Integer formulas. They give the places and values of a million elements in one node, and they compute on registers.

A formula is evaluated on numbers, or on numpy arrays for all turns of a loop at once. It means the same in C and in
Python as long as nothing negative is divided.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.standard.layout import Shape

Variables = Mapping[str, Any]
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# From the loosest to the tightest. `and` and `or` give 0 or 1.
PRECEDENCE = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 3), "+": 4, "-": 4, "*": 5, "//": 5, "%": 5}


def _row(position: Any, rows: int) -> Any:
    return (position + position // rows + position // 251) % rows


@lru_cache(maxsize=64)
def _period_of_rows(rows: int) -> NDArray[np.int64]:
    return _row(np.arange(rows * rows * 251), rows)  # type: ignore[no-any-return]


def picked_row(position: Any, rows: int) -> Any:
    """Takes the rows of a table in turn, and does not repeat at any likely chunk size.

    The rows are looked up, since dividing three times is slow.
    """
    period = _period_of_rows(rows)
    return period[position - position // len(period) * len(period)]


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "and": lambda a, b: (a != 0) & (b != 0),
    "or": lambda a, b: (a != 0) | (b != 0),
    "choose": np.where,
    "pick": picked_row,
    "offset": lambda shape, index: shape.offsets[index],
    "element": operator.getitem,
}


@dataclass(frozen=True)
class Expression:
    """An operation of `_OPERATIONS` on its operands, or the operation `variable` on a name."""

    operation: str
    operands: tuple[Any, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since values are looked up by their formulas."""
        return hash((self.operation, self.operands))

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves the hash behind, which differs between processes."""
        return Expression, (self.operation, self.operands)

    @cached_property
    def names(self) -> frozenset[str]:
        """The variables and arrays that it reads."""
        if self.operation == "variable":
            return frozenset(self.operands)
        return frozenset[str]().union(*map(names_in, self.operands))

    def __add__(self, other: "Formula") -> "Expression":
        return self if other == 0 else Expression("+", (self, other))

    def __radd__(self, other: int) -> "Expression":
        return self if other == 0 else Expression("+", (other, self))

    def __sub__(self, other: "Formula") -> "Expression":
        return self if other == 0 else Expression("-", (self, other))

    def __mul__(self, factor: int) -> "Formula":
        return {0: 0, 1: self}.get(factor, Expression("*", (self, factor)))  # type: ignore[return-value]

    def __mod__(self, divisor: int) -> "Formula":
        return 0 if divisor == 1 else Expression("%", (self, divisor))


Formula = int | Expression


def variable(name: str) -> Expression:
    """A loop's turn, a register, or `rank`."""
    return Expression("variable", (name,))


RANK, TURN, INDEX = variable("rank"), variable("turn"), variable("i")


def element(array: str, index: Formula = 0) -> Expression:
    """One element of a local array of integers."""
    return Expression("element", (variable(array), index))


def equal(a: Formula, b: Formula) -> Formula:
    return int(a == b) if isinstance(a, int) and isinstance(b, int) else Expression("==", (a, b))


def choose(condition: Formula, then: Formula, otherwise: Formula) -> Expression:
    return Expression("choose", (condition, then, otherwise))


def pick(position: Formula, rows: int) -> Formula:
    return 0 if rows == 1 else Expression("pick", (position, rows))


def offset(shape: Shape, index: Formula) -> Formula:
    """The distance of a buffer's element from the buffer's address."""
    return index if shape.is_plain else Expression("offset", (shape, index))


def names_in(formula: object) -> frozenset[str]:
    return formula.names if isinstance(formula, Expression) else frozenset()


def evaluate(formula: Any, variables: Variables) -> Any:
    """Anything that is no expression stands for itself."""
    if type(formula) is not Expression:
        return formula
    if formula.operation == "variable":
        return variables[formula.operands[0]]
    return _OPERATIONS[formula.operation](*[evaluate(operand, variables) for operand in formula.operands])


def substituted(formula: Any, values: Mapping[str, int]) -> Any:
    """The formula with these variables fixed, and with all that no longer varies worked out."""
    if not names_in(formula) & values.keys():
        return formula
    if names_in(formula) <= values.keys():
        return int(evaluate(formula, values))
    operands = tuple(substituted(operand, values) for operand in formula.operands)
    return operands[0] + operands[1] if formula.operation == "+" else Expression(formula.operation, operands)
