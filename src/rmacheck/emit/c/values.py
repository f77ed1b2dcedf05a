"""How C spells an element: its type, its literals, its printf format and its equality."""

import ctypes
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rmacheck.standard.representation import (
    ENCODINGS,
    LONG_DOUBLE_ENCODING,
    Number,
    Representation,
    Scalar,
    Value,
    usual_representation,
)
from rmacheck.standard.tables import DATATYPES

_MEMBERS = {"scalar": ("",), "complex": (".real", ".imag"), "pair": (".value", ".index")}
# By encoding: the type, and the suffix of literals that a double may not hold.
_REALS = {
    "binary16": ("_Float16", ""),
    "binary32": ("float", ""),
    "binary64": ("double", ""),
    "binary128": ("long double", "L") if LONG_DOUBLE_ENCODING == "binary128" else ("_Float128", "f128"),
    "x87": ("long double", "L"),
}
_X87_BYTES = "(LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))"
_COMPILER_NEEDS = {
    "_Float16": "defined(__FLT16_MANT_DIG__)",
    "_Float128": "defined(__FLT128_MANT_DIG__)",
    "__int128": "defined(__SIZEOF_INT128__)",
    "long": f"__SIZEOF_LONG__ == {ctypes.sizeof(ctypes.c_long)}",
    "MPI_Aint": f"__SIZEOF_POINTER__ == {ctypes.sizeof(ctypes.c_void_p)}",
    "long double": f"LDBL_MANT_DIG >= {ENCODINGS[LONG_DOUBLE_ENCODING or 'binary64'].precision}",
}
_WORD = 1 << 64
_TABLE_WIDTH = 104


def _c_type(datatype: str, scalar: Scalar) -> str:
    named = DATATYPES[datatype].c
    # A _Bool that holds a wrong byte could be neither compared nor printed.
    if named and scalar.kind != "logical" and (scalar,) == usual_representation(datatype).parts:
        return named
    if scalar.kind == "real":
        return _REALS[scalar.encoding][0]
    if scalar.size == 16:
        return "unsigned __int128" if scalar.kind == "unsigned" else "__int128"
    return f"{'u' if scalar.kind == 'unsigned' else ''}int{8 * scalar.size}_t"


def _real_literal(scalar: Scalar, number: Number) -> str:
    if isinstance(number, float):
        sign = "-" if math.copysign(1, number) < 0 else ""
        return "NAN" if math.isnan(number) else sign + ("INFINITY" if number else "0.0")
    text = scalar.show(number)
    return text if text.lstrip("-").isdigit() else text + _REALS[scalar.encoding][1]


def _integer_literal(scalar: Scalar, number: int, as_bits: bool, name: str) -> str:
    if scalar.size == 16 and abs(number) >= _WORD // 2:
        return f"WIDE({number // _WORD % _WORD:#x}, {number % _WORD:#x})"
    if as_bits and abs(number) > 9 and scalar.size < 16:
        return f"{f'({name})' if number < 0 else ''}{number % (1 << 8 * scalar.size):#x}"
    if number == scalar.limits[0] < 0:
        return f"INT{8 * scalar.size}_MIN"
    if number < -0xFFFF and scalar.size < 16:
        return f"(int{8 * scalar.size}_t){number % (1 << 8 * scalar.size):#x}"
    return scalar.show(number)


def _conversion(scalar: Scalar, value: str, as_bits: bool) -> tuple[str, str]:
    """A printf conversion and its arguments."""
    if scalar.kind == "real":
        if scalar.size > 8:
            return "%.21Lg", value if scalar.encoding == "x87" else f"(long double){value}"
        return "%.17g" if scalar.size == 8 else "%.9g", f"(double){value}" if scalar.size == 2 else value
    if scalar.size == 16:
        return "0x%016llx%016llx", f"(unsigned long long)({value} >> 64), (unsigned long long){value}"
    if as_bits:
        cast = {8: "(unsigned long long)", 4: "(unsigned)"}.get(scalar.size, f"(uint{8 * scalar.size}_t)")
        return "%#llx" if scalar.size == 8 else "%#x", cast + value
    if scalar.size == 8:
        return (
            ("%llu", f"(unsigned long long){value}") if scalar.kind == "unsigned" else ("%lld", f"(long long){value}")
        )
    return "%u" if scalar.kind == "unsigned" else "%d", value


def packed(items: Iterable[str]) -> list[str]:
    """The lines of an initialiser, in columns."""
    entries = [f"{item}," for item in items]
    width = max(map(len, entries)) + 1
    across = max(_TABLE_WIDTH // width, 1)
    return [
        "".join(entry.ljust(width) for entry in entries[start : start + across]).rstrip()
        for start in range(0, len(entries), across)
    ]


@dataclass(frozen=True)
class Spelling:
    datatype: str
    element: Representation
    as_bits: bool = False
    as_truth: bool = False
    suffix: str = ""  # of its names, in a program of several types

    @property
    def name(self) -> str:
        return f"element{self.suffix}"

    @property
    def handle(self) -> str:
        return f"datatype{self.suffix}" if DATATYPES[self.datatype].make else f"MPI_{self.datatype}"

    @property
    def doubtful(self) -> bool:
        """Whether a library may lack the type, or give it another size."""
        return DATATYPES[self.datatype].optional or DATATYPES[self.datatype].ask

    @property
    def members(self) -> tuple[str, ...]:
        return _MEMBERS[self.element.form]

    @property
    def definition(self) -> str:
        types = list(map(_c_type, DATATYPES[self.datatype].parts or [self.datatype], self.element.parts))
        if self.element.form == "scalar":
            return types[0]
        return f"struct {{ {' '.join(f'{c} {member[1:]};' for c, member in zip(types, self.members))} }}"

    @property
    def integer(self) -> bool:
        return self.element.kind in ("signed", "unsigned", "logical")

    @property
    def real(self) -> bool:
        return any(part.kind == "real" for part in self.element.parts)

    @property
    def wide_integer(self) -> bool:
        return any(part.kind != "real" and part.size == 16 for part in self.element.parts)

    @property
    def prints_exactly(self) -> bool:
        return all(part.encoding != "binary128" for part in self.element.parts)

    @property
    def equal_as_bytes(self) -> bool:
        """Whether each value has one representation only."""
        return not (self.as_truth or self.real or self.element.padded)

    @property
    def has_long_double(self) -> bool:
        """Its size and alignment differ even among machines of one word size."""
        return "long double" in self.definition

    @property
    def compiler_needs(self) -> list[str]:
        """What the preprocessor must find for the operands to fit, on a machine other than this one."""
        words = re.findall(r"long double|long long|\w+", self.definition)
        return [need for word in words if (need := _COMPILER_NEEDS.get(word))]

    def in_bytes(self, size: int) -> str:
        """A size or offset that was worked out from this machine's extent."""
        cells, rest = divmod(size, self.element.extent)
        if not (self.has_long_double and cells):
            return str(size)
        return f"({cells} * (MPI_Aint)sizeof({self.name}){f' + {rest}' if rest else ''})"

    @property
    def padding(self) -> list[tuple[str, str]]:
        """Where each gap in `*cell` starts and stops, in bytes."""
        starts = ["", *(f"offsetof({self.name}, {member[1:]})" for member in self.members[1:]), "sizeof *cell"]
        gaps = []
        for part, member, start, stop in zip(self.element.parts, self.members, starts, starts[1:]):
            used = _X87_BYTES if part.encoding == "x87" else f"sizeof cell->{member[1:]}"
            gaps += [(f"{start} + {used}" if start else used, stop)] * (part.used < self.element.alignment)
        return gaps

    def literal(self, value: Value) -> str:
        texts = [
            _real_literal(part, number)
            if part.kind == "real"
            else _integer_literal(part, int(number), self.as_bits, self.name)
            for part, number in zip(self.element.parts, self.element.split(self.element.nearest(value)))
        ]
        return texts[0] if self.element.form == "scalar" else f"{{{', '.join(texts)}}}"

    def expression(self, value: Value) -> str:
        """As a literal, but outside an initialiser."""
        return self.literal(value) if self.element.form == "scalar" else f"({self.name}){self.literal(value)}"

    @property
    def format(self) -> str:
        conversions = [_conversion(part, "", self.as_bits)[0] for part in self.element.parts]
        return conversions[0] if self.element.form == "scalar" else f"({', '.join(conversions)})"

    def printed(self, value: str) -> str:
        """The arguments that go with `format`."""
        parts = zip(self.element.parts, self.members)
        return ", ".join(_conversion(part, value + member, self.as_bits)[1] for part, member in parts)

    def equality(self, *, nan: bool = False) -> str:
        """Whether `a` and `b` are the same in all that the standard fixes."""
        if self.as_truth:
            return "!a == !b"
        return " && ".join(
            f"(a{member} == b{member} || (isnan(a{member}) && isnan(b{member})))"
            if nan and part.kind == "real"
            else f"a{member} == b{member}"
            for part, member in zip(self.element.parts, self.members)
        )
