"""Reads the formulas of a script, such as `seen + 1` or `ahead != 0 and rank < 2`."""

import ast
import keyword
import re
from functools import lru_cache, reduce

from rmacheck.errors import InputError
from rmacheck.program.formula import Expression, Formula, variable

NAME = r"[A-Za-z][A-Za-z0-9_]{0,30}"
GIVEN = ("rank", "ranks")  # a formula may use these without setting them
_TAKEN = (*GIVEN, "self", "next", "previous", "all", "others", "exclusive", "shared", "nan", "inf", "true", "false")
_LONGEST = 200  # characters
_SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%", ast.And: "and", ast.Or: "or"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}


def register_name(text: str) -> str:
    if not re.fullmatch(NAME, text) or text.casefold() in _TAKEN or keyword.iskeyword(text):
        raise InputError(f"{text[:40]!r} cannot name a register. Choose another word.")
    return text


def _formula(node: ast.expr, ranks: int | None) -> Formula:
    match node:
        case ast.Constant(value=int(number)) if number < 1 << 63:
            return int(number)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _formula(operand, ranks)
            return -inner if isinstance(inner, int) else Expression("-", (0, inner))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return Expression("==", (_formula(operand, ranks), 0))
        case ast.Name(id=name):
            return ranks if name == "ranks" and ranks else variable(name)
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in _SIGNS:
            operands = _formula(left, ranks), _formula(right, ranks)
            is_positive = operands[1] == variable("ranks") or (isinstance(operands[1], int) and operands[1] > 0)
            if isinstance(op, ast.FloorDiv | ast.Mod) and not is_positive:
                raise InputError("a formula may divide only by a positive number or by `ranks`.")
            return Expression(_SIGNS[type(op)], operands)
        case ast.BoolOp(op=joint, values=values):
            return reduce(lambda *both: Expression(_SIGNS[type(joint)], both), [_formula(v, ranks) for v in values])
    raise SyntaxError


@lru_cache(maxsize=1 << 10)
def parse_formula(text: str, ranks: int | None = None) -> Formula:
    """`ranks` is the number that the word stands for, once that is known."""
    try:
        if len(text) > _LONGEST or not re.fullmatch(r"[\w ()+*/%<>=!-]+", text, re.ASCII):
            raise SyntaxError
        return _formula(ast.parse(text.strip(), mode="eval").body, ranks)
    except SyntaxError:
        raise InputError(
            f"{text[:40]!r} is no formula. A formula has whole numbers, registers, brackets, + - * // %, "
            "comparisons of two sides such as == and <, and the words and, or, not."
        ) from None
