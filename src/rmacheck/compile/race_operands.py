"""Operands for races: every lost update changes the outcome, and every order stays exact and in range."""

from functools import lru_cache
from typing import NamedTuple

from rmacheck.standard.representation import ENCODINGS, Representation, Scalar, Value, power_of_two

MOST_CALLS = 96  # on one location, so that a signed byte can count them
_HIGH = 120


class RaceOperands(NamedTuple):
    """Call number n brings `background[n]`, except to the cells for which it is decisive, where it brings `decisive`.

    An operator such as MAX hides most lost updates, but it cannot hide the loss of the decisive one.
    """

    initial: Value
    background: tuple[Value, ...]
    decisive: Value | None


def _in_every_byte(scalar: Scalar, byte: int) -> int:
    return int.from_bytes(bytes([byte]) * scalar.size)


def _token(scalar: Scalar, number: int) -> Value:
    """A value that differs from the other tokens in each of its words, so that a torn one shows."""
    if scalar.kind == "logical":
        return number % 2 * scalar.true
    if scalar.kind == "real":
        return power_of_two(number % 13) * (1 + number * power_of_two(1 - ENCODINGS[scalar.encoding].precision))
    return _in_every_byte(scalar, number)


@lru_cache(maxsize=1024)
def race_operands(op: str | None, element: Representation, calls: int, *, ties: bool = False) -> RaceOperands:
    assert calls <= MOST_CALLS
    scalar, numbers = element.parts[0], range(1, calls + 1)
    if op is None:
        return RaceOperands(
            0, tuple(scalar.true if scalar.kind == "logical" else _token(scalar, n) for n in numbers), None
        )
    if op == "REPLACE":
        tokens = [tuple(_token(part, number) for part in element.parts) for number in range(calls + 1)]
        initial, *rest = [token[0] for token in tokens] if element.form == "scalar" else tokens
        return RaceOperands(initial, tuple(rest), None)
    if op in ("MAX", "MIN", "MAXLOC", "MINLOC"):
        ranks = [0, *numbers, _HIGH]
        values: list[Value] = [_HIGH - rank for rank in ranks] if ties or op.startswith("MIN") else list(ranks)
        if element.form == "pair":
            values = [(5, value) if ties else (value, 3 * value + 1) for value in values]
        return RaceOperands(values[0], tuple(values[1:-1]), values[-1])
    if op in ("BOR", "BAND") and calls < 8 * scalar.size:
        # Each call has a bit of its own, so no loss is hidden. They are spread over the bytes, and spare the sign.
        step = (8 * scalar.size - 1) // calls
        bits = [1 << (number - 1) * step for number in numbers]
        initial = sum(bits) if op == "BAND" else 0
        return RaceOperands(initial, tuple(initial ^ bit for bit in bits), None)
    if op in ("BOR", "BAND", "BXOR"):
        flip = 0x7F if op == "BAND" else 0
        values = [
            0,
            *(number if op == "BXOR" else 1 << number % 6 for number in numbers),
            0x7F if op == "BXOR" else 0x40,
        ]
        values = [_in_every_byte(scalar, byte ^ flip) for byte in values]
        return RaceOperands(values[0], tuple(values[1:-1]), values[-1])
    if op in ("LOR", "LAND", "LXOR"):
        usual = 0 if op == "LOR" else scalar.true
        return RaceOperands(usual, (usual,) * calls, scalar.true - usual)
    is_complex = element.form == "complex"
    if op == "SUM":
        return RaceOperands((1, 2), ((1, 3),) * calls, (2, 5)) if is_complex else RaceOperands(1, (1,) * calls, 2)
    if is_complex:
        return RaceOperands((1, 2), tuple((2, 0) if number < 4 else (0, 1) for number in numbers), (3, 0))
    turn = 1 if scalar.kind == "unsigned" else -1
    return RaceOperands(1, tuple(2 if number < 4 else turn for number in numbers), 3)
