"""What one call makes of one element."""

from functools import lru_cache

from rmacheck.program.form import ANY_TRUE
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, Value


def _updated(
    op: str | None, element: Representation, value: Value, operand: Value, compare: Value
) -> tuple[str | None, Value]:
    point = "OPEN-TRUE" if value is ANY_TRUE else None
    value = 1 if value is ANY_TRUE else value
    if oracle.is_logical(op) and element.kind != "logical":
        return None, ANY_TRUE if oracle.apply(op, element, value, operand) else 0
    point = point or oracle.open_point(op, element, value, operand)
    after = oracle.apply(op, element, value, operand, compare)
    return point, element.nearest(after) if point else after


# Inside a tuple, a key could not tell -0.0 from 0.
_updated_scalar = lru_cache(maxsize=1 << 12, typed=True)(_updated)


def updated(
    op: str | None, element: Representation, value: Value, operand: Value, compare: Value
) -> tuple[str | None, Value]:
    """The open point that the update touches, if any, and its result. At an open point that is the usual result."""
    if op in ("NO_OP", "REPLACE"):
        return None, value if op == "NO_OP" else operand
    return (_updated_scalar if element.form == "scalar" else _updated)(op, element, value, operand, compare)
