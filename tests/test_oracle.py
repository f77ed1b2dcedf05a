"""The oracle agrees with a second computation, made with struct and Python's own numbers."""

import math
import struct
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rmacheck.standard import oracle
from rmacheck.standard.representation import usual_representation

INTEGERS = {"INT8_T": "b", "UINT8_T": "B", "SHORT": "h", "UNSIGNED": "I", "INT": "i", "INT64_T": "q", "UINT64_T": "Q"}
PLAIN = {
    "MAX": lambda a, b: a if a > b else b,
    "MIN": lambda a, b: a if a < b else b,
    "SUM": lambda a, b: a + b,
    "PROD": lambda a, b: a * b,
    "LAND": lambda a, b: 1 if a != 0 and b != 0 else 0,
    "LOR": lambda a, b: 1 if a != 0 or b != 0 else 0,
    "LXOR": lambda a, b: ((a != 0) + (b != 0)) % 2,
    "REPLACE": lambda a, b: b,
    "NO_OP": lambda a, b: a,
}
TRUTH_TABLES = {"BAND": "0001", "BOR": "0111", "BXOR": "0110"}


def through_oracle(op, datatype, target, origin):
    element = usual_representation(datatype)
    return element.encode(oracle.apply(op, element, element.decode(target), element.decode(origin)), pad=0)


@given(st.sampled_from(list(INTEGERS)), st.sampled_from(list(PLAIN)), st.data())
def test_integers(datatype, op, data):
    code = INTEGERS[datatype]
    size = struct.calcsize(code)
    target, origin = (data.draw(st.binary(min_size=size, max_size=size)) for _ in range(2))
    result = PLAIN[op](*struct.unpack(f"2{code}", target + origin))
    assert through_oracle(op, datatype, target, origin) == struct.pack(code.upper(), result % 256**size)


@given(
    st.sampled_from(list(TRUTH_TABLES)), st.binary(min_size=16, max_size=16), st.sampled_from(["INT64_T", "UINT64_T"])
)
def test_bitwise_operators_bit_by_bit(op, data, datatype):
    a, b = (f"{int.from_bytes(half):064b}" for half in (data[:8], data[8:]))
    bits = "".join(TRUTH_TABLES[op][int(x + y, 2)] for x, y in zip(a, b))
    assert through_oracle(op, datatype, data[:8], data[8:]) == int(bits, 2).to_bytes(8)


@given(st.sampled_from(["MAX", "MIN", "SUM", "PROD"]), *[st.floats(allow_nan=False, allow_infinity=False)] * 2)
def test_doubles_round_as_the_processor_does(op, a, b):
    result = through_oracle(op, "DOUBLE", struct.pack("d", a), struct.pack("d", b))
    assert struct.unpack("d", result)[0] == PLAIN[op](a, b)


@given(st.sampled_from(["SUM", "PROD"]), *[st.floats(-(2.0**40), 2.0**40, width=32)] * 2)
def test_floats_and_long_doubles_round_as_numpy_does(op, a, b):
    for datatype, kind in (("FLOAT", np.float32), ("LONG_DOUBLE", np.longdouble)):
        x, y = kind(a) / kind(3), kind(b) / kind(7)
        assert np.frombuffer(through_oracle(op, datatype, x.tobytes(), y.tobytes()), kind)[0] == PLAIN[op](x, y)


@given(st.sampled_from(["SUM", "PROD"]), st.lists(st.integers(-1000, 1000), min_size=4, max_size=4))
def test_complex_numbers(op, parts):
    result = through_oracle(op, "C_DOUBLE_COMPLEX", struct.pack("2d", *parts[:2]), struct.pack("2d", *parts[2:]))
    assert complex(*struct.unpack("2d", result)) == PLAIN[op](complex(*parts[:2]), complex(*parts[2:]))


@given(st.sampled_from(["MAXLOC", "MINLOC"]), *[st.tuples(st.integers(-2, 2), st.integers(-(2**31), 2**31 - 1))] * 2)
def test_pairs_follow_the_standards_own_formula(op, a, b):
    (u, i), (v, j) = a, b
    w = PLAIN[op[:3]](u, v)
    k = min(i, j) if u == v else i if u == w else j
    assert through_oracle(op, "SHORT_INT", struct.pack("hi", *a), struct.pack("hi", *b)) == struct.pack("hi", w, k)


@given(*[st.integers(0, 3)] * 3)
def test_compare_and_swap_swaps_only_on_a_match(target, origin, compare):
    assume(target != origin)
    swapped = oracle.apply(None, usual_representation("INT"), target, origin, compare) == origin
    assert swapped == (target == compare)


@pytest.mark.parametrize(
    ("op", "datatype", "target", "origin", "right"),
    [
        ("BAND", "UINT64_T", 0xF0F0F0F0F0F0F0F0, 0xFF00FF00FF00FF00, 0xF000F000F000F000),
        ("MAX", "UINT32_T", 1, 0x80000000, 0x80000000),
        ("LXOR", "INT", 2, 1, 0),
        ("MAXLOC", "SHORT_INT", (3, 7), (4, 0x10002), (4, 0x10002)),
        ("MAXLOC", "DOUBLE_INT", (Fraction(1, 2), 9), (Fraction(1, 2), 2), (Fraction(1, 2), 2)),
        ("REPLACE", "INT", 5, 6, 6),
        ("NO_OP", "INT", 5, 6, 5),
    ],
)
def test_values_that_released_libraries_get_wrong(op, datatype, target, origin, right):
    assert oracle.apply(op, usual_representation(datatype), target, origin) == right


@pytest.mark.parametrize(
    ("op", "datatype", "target", "origin", "point"),
    [
        ("SUM", "UINT8_T", 200, 100, "OPEN-OVERFLOW"),
        ("SUM", "UINT8_T", 200, 55, None),
        ("MAX", "DOUBLE", math.nan, 1, "OPEN-FLOAT"),
        ("SUM", "FLOAT", 1, Fraction(1, 2**30), "OPEN-FLOAT"),
        ("LAND", "C_BOOL", 2, 1, "OPEN-TRUE"),
    ],
)
def test_open_points_are_recognised(op, datatype, target, origin, point):
    assert oracle.open_point(op, usual_representation(datatype), target, origin) == point
