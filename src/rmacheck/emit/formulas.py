"""Prints a formula in C or in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rmacheck.program.formula import COMPARISONS, PRECEDENCE, Expression, Formula

_TIGHTEST = max(PRECEDENCE.values()) + 1


class Notation(NamedTuple):
    name: Callable[[str], str]  # of a variable or an array
    operators: dict[str, str]  # those that the language spells in its own way
    functions: dict[str, Callable[..., str]]  # each gets its operands, with the formulas among them printed


def _strength(formula: Formula) -> int:
    return PRECEDENCE.get(formula.operation, _TIGHTEST) if isinstance(formula, Expression) else _TIGHTEST


def printed(formula: Any, notation: Notation, within: str | None = None) -> str:
    """`within` is the operator of which it is an operand, if it is one."""
    if not isinstance(formula, Expression):
        return str(formula)
    operation, operands = formula.operation, formula.operands
    if operation == "variable":
        return notation.name(operands[0])
    if operation == "element":
        return f"{printed(operands[0], notation)}[{printed(operands[1], notation)}]"
    if operation not in PRECEDENCE:
        return notation.functions[operation](
            *(printed(each, notation) if isinstance(each, Expression | int) else each for each in operands)
        )
    left, right = (printed(operand, notation, operation) for operand in operands)
    if _strength(operands[1]) == _strength(formula) and operation not in ("+", *COMPARISONS):
        right = f"({right})"
    text = f"{left} {notation.operators.get(operation, operation)} {right}"
    # Python would chain comparisons, and C compilers warn of `&&` inside `||`.
    unclear = (operation in COMPARISONS and within in COMPARISONS) or (operation, within) == ("and", "or")
    return f"({text})" if within and (PRECEDENCE[operation] < PRECEDENCE[within] or unclear) else text
