"""What an operator must produce, in exact arithmetic and without MPI."""

import math
import operator
from collections.abc import Callable
from typing import Any

from rmacheck.standard.representation import Number, Representation, Value
from rmacheck.standard.tables import OPERATORS


def _extremum(pick: Callable[..., Number]) -> Callable[[Number, Number], Number]:
    """IEEE 754's maximum or minimum: NaN wins, and -0 is below +0."""

    def rank(number: Number) -> tuple[Number, float]:
        return number, math.copysign(1, number) if number == 0 else 0

    return lambda a, b: math.nan if a != a or b != b else pick(a, b, key=rank)


def _arithmetic(combine: Callable[[Any, Any], Number]) -> Callable[[Number, Number], Number]:
    """Python would round an exact number that meets NaN, an infinity or -0 to a double, so only its sign does."""

    def exactly(a: Number, b: Number) -> Number:
        special, exact = (a, b) if isinstance(a, float) else (b, a)
        if not isinstance(special, float) or isinstance(exact, float):
            return combine(a, b)
        return exact if combine is operator.add and special == 0 else combine(special, (exact > 0) - (exact < 0))

    return exactly


_FUNCTIONS: dict[str, Callable[[Value, Value], Value]] = {
    "MAX": _extremum(max),
    "MIN": _extremum(min),
    "SUM": _arithmetic(operator.add),
    "PROD": _arithmetic(operator.mul),
    "LAND": lambda a, b: bool(a) and bool(b),
    "LOR": lambda a, b: bool(a) or bool(b),
    "LXOR": lambda a, b: bool(a) != bool(b),
    "BAND": operator.and_,
    "BOR": operator.or_,
    "BXOR": operator.xor,
    "MAXLOC": lambda a, b: min(a, b, key=lambda pair: (-pair[0], pair[1])),
    "MINLOC": min,
    "REPLACE": lambda a, b: b,
    "NO_OP": lambda a, b: a,
}


def is_logical(op: str | None) -> bool:
    return op is not None and OPERATORS[op].family == "logical"


def apply(op: str | None, element: Representation, target: Value, origin: Value, compare: Value = None) -> Value:
    """The target's new value, neither rounded nor wrapped. No operator means Compare_and_swap."""
    if op is None:
        return origin if target == compare else target
    if element.form == "complex" and op in ("SUM", "PROD"):
        (a, b), (c, d) = target, origin
        return (a + c, b + d) if op == "SUM" else (a * c - b * d, a * d + b * c)
    result = _FUNCTIONS[op](target, origin)
    return result * element.parts[0].true if is_logical(op) else result


def same(a: Value, b: Value, *, as_truth: bool = False) -> bool:
    """Equality that ignores what the standard leaves open: the sign of zero, and which value is true."""
    if isinstance(a, tuple):
        return all(same(x, y) for x, y in zip(a, b))
    if as_truth:
        return bool(a) == bool(b)
    return bool(a == b or (a != a and b != b))


def open_point(op: str | None, element: Representation, target: Value, origin: Value) -> str | None:
    """The clause under which the standard leaves the outcome for these operands open, if there is one."""
    if op in (None, "REPLACE", "NO_OP"):
        return None
    if element.kind == "logical":
        return None if {target, origin} <= {0, element.parts[0].true} else "OPEN-TRUE"
    for value in (target, origin, apply(op, element, target, origin)):
        for part, number in zip(element.parts, element.split(value)):
            if part.kind != "real":
                low, high = part.limits
                if not low <= number <= high:
                    return "OPEN-OVERFLOW"
            elif isinstance(number, float) or not part.holds_as_normal(number):
                return "OPEN-FLOAT"
    return None
