"""Operands that can tell a right library from a wrong one."""

import math
import re
from fractions import Fraction
from functools import cache
from itertools import cycle
from typing import NamedTuple

from rmacheck.errors import InputError
from rmacheck.standard import oracle
from rmacheck.standard.representation import ENCODINGS, Number, Representation, Scalar, Value, power_of_two
from rmacheck.standard.tables import OPERATORS

Pairs = list[tuple[Value, Value]]
MOST_OWN_ROWS = 64


class Row(NamedTuple):
    target: Value
    origin: Value
    compare: Value = None


def _both_ways(pairs: Pairs) -> Pairs:
    return [ordered for a, b in pairs for ordered in ((a, b), (b, a))]


def _pattern(scalar: Scalar, digits: str) -> int:
    """The integer whose bytes repeat these hexadecimal digits."""
    return int(scalar.decode(scalar.encode(int((digits * 32)[: 2 * scalar.size], 16))))


def _integer_pairs(op: str, scalar: Scalar) -> Pairs:
    low, high = scalar.limits
    half = 1 << 4 * scalar.size
    top = low or high // 2 + 1  # only the top bit set
    family = OPERATORS[op].family
    if op == "SUM":
        carries = [(half - 1, 1), (high // 2, 1), (_pattern(scalar, "1a2b"), _pattern(scalar, "37f9"))]
        return [(1, 2), *carries, (high - 5, 3), (2, top + 5), (top + 1, 6), (-3, 5), (5, -9), (-1, 1), (-half, -3)]
    if op == "PROD":
        wide = [(half // 2 - 1, half - 1), (half + 1, 3), (5, high // 5), (top // 2 + 1, 2)]
        return [(3, 5), *wide, (1, top + 3), (-3, 7), (-2, -half), (6, -1), (9, 0)]
    if family == "extremum":
        halves = [(half, half - 1), (half + 1, half + half // 2)]
        return [*_both_ways([(1, 2), (1, top), (high - 1, high), *halves, (-3, -2)]), (5, 5)]
    if family == "logical":
        return [
            (0, 0),
            (1, 1),
            (2, 1),
            (2, 4),
            (top, half),
            (top, top),
            *_both_ways([(0, 1), (0, 2), (0, half), (0, top)]),
        ]
    patterns = [("f0", "cc"), ("cc", "aa"), ("0123456789abcdef", "f7e6d5c4b3a29180"), ("ff", "81"), ("00", "5a")]
    return [(_pattern(scalar, a), _pattern(scalar, b)) for a, b in patterns] + [(top + 1, 3), (6, 0)]


def _real_pairs(op: str, scalar: Scalar) -> Pairs:
    encoding = ENCODINGS[scalar.encoding]
    last_bit = power_of_two(1 - encoding.precision)
    middle_bit = power_of_two(1 - encoding.precision // 2)
    big, small = power_of_two(encoding.bias - 2), power_of_two(3 - encoding.bias)
    half, quarter = Fraction(1, 2), Fraction(1, 4)
    if op == "SUM":
        fine = [(1, last_bit), (-half, 1 + last_bit), (1 + last_bit, -quarter)]
        return [(1 + half, 2 + quarter), (-3, half), (-quarter, -2), *fine, (big, big), (small, 2 * small)]
    if op == "PROD":
        fine = [(1 + last_bit, 2), (-4, 1 + last_bit), (1 + middle_bit, 1 + middle_bit)]
        return [(3, 1 + half), (3, -half), (-2, -1 - quarter), *fine, (big, quarter), (8, small)]
    fine = [(1, 1 + last_bit), (-1, -1 - last_bit)]
    return [*_both_ways([(quarter, half), (-2, 1 + half), *fine, (big, 2 * big), (small, 2 * small)]), (3, 3)]


def _scalar_pairs(op: str, scalar: Scalar) -> Pairs:
    if scalar.kind == "logical":
        return [(a, b) for a in (0, scalar.true) for b in (0, scalar.true)]
    if scalar.kind == "real":
        return _real_pairs(op, scalar)
    low, high = scalar.limits
    return [pair for pair in _integer_pairs(op, scalar) if all(low <= number <= high for number in pair)]


def _complex_pairs(op: str, part: Scalar) -> Pairs:
    if op == "PROD":
        # Exact under every formula for the product.
        fine, half = 1 + power_of_two(1 - ENCODINGS[part.encoding].precision), Fraction(1, 2)
        plain: Pairs = [((1, 2), (3, -4)), ((half, -3), (0, 2)), ((-2, 5), (-half, 3))]
        return [*plain, ((fine, fine), (2, 0)), ((0, 2), (fine, 0))]
    pairs = _real_pairs(op, part)
    return [((a, c), (b, d)) for (a, b), (c, d) in zip(pairs, pairs[3:] + pairs[:3])]


def _located_pairs(op: str, value: Scalar, index: Scalar) -> Pairs:
    contests = [(a, b) for a, b in _scalar_pairs("MAX", value) if a != b]
    indexes = [(i, j) for i, j in _scalar_pairs("REPLACE", index) if i != j]
    winners: Pairs = [((a, i), (b, j)) for (a, b), (i, j) in zip(contests, cycle(indexes))]
    ties: Pairs = [((a, i), (a, j)) for (i, j), (a, _) in zip(_scalar_pairs("MAX", index), cycle(contests))]
    return winners + ties if OPERATORS[op].family == "location" else winners


def _swap_rows(scalar: Scalar) -> list[Row]:
    if scalar.kind == "logical":
        truths = (0, scalar.true)
        return [Row(a, b, c) for a in truths for b in truths for c in truths]
    old, new = _pattern(scalar, "8123456789abcdef"), _pattern(scalar, "5a3c")
    near_misses = [int(scalar.decode(scalar.encode(old ^ 0x10 << 8 * byte))) for byte in range(scalar.size)]
    matches = [Row(old, new, old), Row(new, old, new), Row(0, 7, 0), Row(7, 0, 7)]
    return [*matches, Row(1, 2, 3), Row(1, 2, 2), *(Row(old, new, miss) for miss in near_misses)]


@cache
def telling_rows(op: str | None, element: Representation) -> tuple[Row, ...]:
    """Rows whose outcome the standard fixes. No operator means Compare_and_swap."""
    if op is None:
        return tuple(_swap_rows(element.parts[0]))
    if element.form in ("pair", "struct"):
        pairs = _located_pairs(op, *element.parts)
    elif element.form == "complex":
        pairs = _complex_pairs(op, element.parts[0])
    else:
        pairs = _scalar_pairs(op, element.parts[0])
    return tuple(Row(a, b) for a, b in pairs if not oracle.open_point(op, element, a, b))


def open_rows(point: str, op: str | None, element: Representation) -> tuple[Row, ...]:
    """Rows that touch one open point; the telling rows if that point is not about operands."""
    scalar = element.parts[0]
    pairs: Pairs
    if point == "overflow":
        low, high = scalar.limits
        pairs = [(high - high // 4, high // 2), (high, 2), (low + 1, low + 2 if low else high)]
    elif point in ("nan", "infinity", "signed_zero"):
        special = {"nan": (math.nan, 1), "infinity": (math.inf, -2), "signed_zero": (-0.0, 0)}[point]
        pairs = [*_both_ways([special]), (special[0], special[0])]
    elif point == "subnormal":
        tiny = power_of_two(-2 - ENCODINGS[scalar.encoding].bias)
        pairs = _both_ways([(tiny, 2 if op == "PROD" else 2 * tiny)])
    elif point == "rounding":
        last_bit = power_of_two(1 - ENCODINGS[scalar.encoding].precision)
        pairs = [(1, last_bit * Fraction(3, 4)), (1 + last_bit, Fraction(7, 4)), (-3, -1 - 3 * last_bit)]
    else:
        return telling_rows(op, element)
    return tuple(Row(a, b) for a, b in pairs)


def parse_number(text: str) -> Number:
    if text.lstrip("+-.") in ("nan", "inf"):
        return float(text.replace(".", ""))
    if text in ("true", "false"):
        return int(text == "true")
    # The length of the exponent is capped, since 1e999999999 is exact here.
    if len(text) > 64 or ("x" not in text and len(text.partition("e")[2].lstrip("+-")) > 4):
        raise ValueError(text)
    value = Fraction(int(text, 16) if "x" in text else text)
    if value == 0 and text.startswith("-") and "." in text:
        return -0.0
    return int(value) if value.denominator == 1 else value


@cache
def parse_own_rows(text: str) -> tuple[Row, ...]:
    """Reads `target:origin[:compare]` rows joined by `_`, where `@` joins the two parts of a value."""
    rows = []
    for row in text.split("_"):
        try:
            if not re.fullmatch(r"[0-9a-z.+@:-]+", row):  # an id must stay safe in a shell
                raise ValueError(row)
            values = [tuple(map(parse_number, value.split("@"))) for value in row.split(":")]
            rows.append(Row(*(parts[0] if len(parts) == 1 else parts for parts in values)))
        except (ValueError, TypeError):
            raise InputError(
                f"cannot read the operands {row[:80]!r}. Give numbers, as in {{target: 1, origin: 2.5}}; "
                "a pair or a complex number is a list of two."
            ) from None
    if len(rows) > MOST_OWN_ROWS:
        raise InputError(f"more than {MOST_OWN_ROWS} rows of operands. Split them over several matrices.")
    return tuple(rows)


@cache
def misfit(text: str, op: str | None, element: Representation) -> str | None:
    """Why a user's operands cannot be held by this type, if they cannot."""
    for row in parse_own_rows(text):
        if (row.compare is None) == (op is None):
            return "Compare_and_swap, and no other call, takes a compare value among its operands"
        for value in row[: 2 if op else 3]:
            numbers = value if isinstance(value, tuple) else (value,)
            if len(numbers) != len(element.parts):
                return f"each operand of this type has {len(element.parts)} part(s)"
            for part, number in zip(element.parts, numbers):
                low, high = (0, 1) if part.kind == "logical" else part.limits
                if part.kind != "real" and not (isinstance(number, int) and low <= number <= high):
                    return f"the operand {number} is not a whole number from {low} to {high}"
    return None


def own_rows(text: str, op: str | None, element: Representation) -> tuple[Row, ...]:
    """A user's operands, as the type holds them."""
    true = element.parts[0].true

    def held(value: Value) -> Value:
        return None if value is None else element.nearest(value * true if element.kind == "logical" else value)

    return tuple(Row(*map(held, row)) for row in parse_own_rows(text))
