"""How an element's value is laid out in bytes.

Values are exact: integers, fractions, and tuples of two for complex numbers and pairs.
A float stands only for what a fraction cannot say: NaN, the infinities and negative zero.
"""

import ctypes
import math
import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from rmacheck.standard.tables import DATATYPES

Number = int | Fraction | float
Value = Any  # a Number, or a tuple of two


class Encoding(NamedTuple):
    precision: int
    exponent_bits: int
    explicit_one: bool = False

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def mantissa_bits(self) -> int:
        return self.precision - (not self.explicit_one)


ENCODINGS = {
    "binary16": Encoding(11, 5),
    "binary32": Encoding(24, 8),
    "binary64": Encoding(53, 11),
    "binary128": Encoding(113, 15),
    "x87": Encoding(64, 15, explicit_one=True),
}
# None where C's long double is none of these, as with the double-double of PowerPC.
LONG_DOUBLE_ENCODING = {52: "binary64", 63: "x87", 112: "binary128"}.get(np.finfo(np.longdouble).nmant)
PAD = 0xEE
LARGEST_DECIMAL = 0xFF


def power_of_two(exponent: int) -> int | Fraction:
    return 1 << exponent if exponent >= 0 else Fraction(1, 1 << -exponent)


@dataclass(frozen=True)
class Scalar:
    kind: str  # signed, unsigned, real or logical
    size: int
    encoding: str = ""
    true: int = 1

    @cached_property
    def used(self) -> int:
        """The bytes that carry the value."""
        return 10 if self.encoding == "x87" else self.size

    @property
    def limits(self) -> tuple[int, int]:
        bits = 8 * self.size
        return (0, (1 << bits) - 1) if self.kind == "unsigned" else (-(1 << bits - 1), (1 << bits - 1) - 1)

    def encode(self, value: Number) -> bytes:
        """Integers wrap around, and reals round to nearest."""
        bits = _real_to_bits(ENCODINGS[self.encoding], value) if self.kind == "real" else int(value)
        return (bits % (1 << 8 * self.used)).to_bytes(self.used, sys.byteorder)

    def decode(self, data: bytes) -> Number:
        bits = int.from_bytes(data[: self.used], sys.byteorder, signed=self.kind in ("signed", "logical"))
        return _bits_to_real(ENCODINGS[self.encoding], bits) if self.kind == "real" else bits

    def holds_as_normal(self, value: int | Fraction) -> bool:
        """Whether a real takes this value with no rounding, and not as a subnormal number."""
        encoding = ENCODINGS[self.encoding]
        if value.denominator == 1 and value.numerator.bit_length() <= encoding.precision:
            return True
        return _binary_exponent(value) >= 1 - encoding.bias and self.decode(self.encode(value)) == value

    def show(self, value: Number) -> str:
        """A large integer is most likely a bit pattern, so it is shown as its unsigned bits. C programs do the same."""
        if self.kind != "real":
            if -LARGEST_DECIMAL <= value <= LARGEST_DECIMAL or not self.limits[0] <= value <= self.limits[1]:
                return str(value)
            bits = int(value) % (1 << 8 * self.size)
            return f"0x{bits:032x}" if self.size == 16 else hex(bits)
        short = f"{float(value):.9g}" if isinstance(value, float) or -1e300 < value < 1e300 else ""
        return short if isinstance(value, float) or (short and Fraction(short) == value) else hex_float(value)


def _scaled(value: Number, exponent: int) -> tuple[int, int]:
    """The magnitude times a power of two, as a numerator and a denominator: arithmetic on fractions is slow."""
    numerator, denominator = value.as_integer_ratio()
    return abs(numerator) << max(exponent, 0), denominator << max(-exponent, 0)


def _binary_exponent(value: Number) -> int:
    numerator, denominator = value.as_integer_ratio()
    estimate = numerator.bit_length() - denominator.bit_length()
    numerator, denominator = _scaled(value, -estimate)
    return estimate - (numerator < denominator)


def hex_float(value: int | Fraction) -> str:
    """A non-zero binary fraction in C's hexadecimal notation, exactly."""
    magnitude = abs(Fraction(value))
    exponent = _binary_exponent(magnitude)
    digits = f"{int((magnitude / power_of_two(exponent) - 1) * 16**28):028x}".rstrip("0")
    return f"{'-' if value < 0 else ''}0x1{'.' if digits else ''}{digits}p{exponent}"


def _real_to_bits(encoding: Encoding, value: Number) -> int:
    one = 1 << encoding.precision - 1
    special = (1 << encoding.exponent_bits) - 1
    negative = math.copysign(1, value) < 0 if isinstance(value, float) else value < 0
    if isinstance(value, float) and not math.isfinite(value):
        biased, significand = special, one | (one >> 1 if math.isnan(value) else 0)
    elif value == 0:
        biased = significand = 0
    else:
        exponent = max(_binary_exponent(value), 1 - encoding.bias)
        numerator, denominator = _scaled(value, encoding.precision - 1 - exponent)
        significand, rest = divmod(numerator, denominator)
        significand += 2 * rest + significand % 2 > denominator  # a tie goes to the even neighbour
        if significand == 2 * one:
            exponent, significand = exponent + 1, one
        biased = exponent + encoding.bias if significand >= one else 0
        if biased >= special:
            biased, significand = special, one
    head = negative << encoding.exponent_bits | biased
    return head << encoding.mantissa_bits | significand % (1 << encoding.mantissa_bits)


@lru_cache(maxsize=1 << 14)
def _bits_to_real(encoding: Encoding, bits: int) -> Number:
    one = 1 << encoding.precision - 1
    head, significand = divmod(bits, 1 << encoding.mantissa_bits)
    negative, biased = divmod(head, 1 << encoding.exponent_bits)
    sign = -1 if negative else 1
    if biased == (1 << encoding.exponent_bits) - 1:
        return math.nan if significand % one else sign * math.inf
    if biased and not encoding.explicit_one:
        significand |= one
    if significand == 0:
        return -0.0 if negative else 0
    numerator, denominator = _scaled(significand, max(biased, 1) - encoding.bias - encoding.precision + 1)
    return Fraction(sign * numerator, denominator) if numerator % denominator else sign * numerator // denominator


@dataclass(frozen=True)
class Representation:
    form: str  # scalar, complex, pair or struct
    parts: tuple[Scalar, ...]

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Kept, since every case looks its pattern up by it."""
        return hash((self.form, self.parts))

    @property
    def kind(self) -> str:
        return self.parts[0].kind if self.form == "scalar" else self.form

    @cached_property
    def alignment(self) -> int:
        return max(part.size for part in self.parts)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        """Where the parts start, as in a C struct."""
        return (0,) if self.form == "scalar" else (0, self.alignment)

    @cached_property
    def extent(self) -> int:
        return self.alignment * len(self.parts)

    @cached_property
    def padded(self) -> bool:
        return sum(part.used for part in self.parts) < self.extent

    def split(self, value: Value) -> tuple[Number, ...]:
        return (value,) if self.form == "scalar" else tuple(value)

    def encode(self, value: Value, pad: int = PAD) -> bytes:
        parts, width, filler = self.parts, self.alignment, pad.to_bytes()
        if self.form == "scalar":
            return parts[0].encode(value).ljust(width, filler)
        return parts[0].encode(value[0]).ljust(width, filler) + parts[1].encode(value[1]).ljust(width, filler)

    def decode(self, data: bytes) -> Value:
        first = self.parts[0].decode(data)
        return first if self.form == "scalar" else (first, self.parts[1].decode(data[self.alignment :]))

    def nearest(self, value: Value) -> Value:
        return self.decode(self.encode(value))

    def show(self, value: Value) -> str:
        texts = [part.show(number) for part, number in zip(self.parts, self.split(value))]
        return texts[0] if self.form == "scalar" else f"({', '.join(texts)})"


def _usual_scalar(name: str) -> Scalar:
    datatype = DATATYPES[name]
    assert datatype.scalar
    kind, size = datatype.scalar
    width = size if isinstance(size, int) else ctypes.sizeof(getattr(ctypes, size))
    if kind != "real":
        return Scalar(kind, width)
    return Scalar(kind, width, (size == "c_longdouble" and LONG_DOUBLE_ENCODING) or f"binary{8 * width}")


@cache
def interned(element: Representation) -> Representation:
    """One object for all equal ones, so that caches keyed by them need not compare their parts."""
    return element


@cache
def usual_representation(name: str) -> Representation:
    """C's on this platform. For other types, what most builds have: the ranks ask the library."""
    datatype = DATATYPES[name]
    if datatype.parts:
        return interned(Representation(datatype.group, tuple(map(_usual_scalar, datatype.parts))))
    return interned(Representation("scalar", (_usual_scalar(name),)))
