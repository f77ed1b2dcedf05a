"""How C spells an element: its type, its literals, how it is shown, and its equality."""

import ctypes
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rmacheck.standard.representation import (
    ENCODINGS,
    LARGEST_DECIMAL,
    LONG_DOUBLE_ENCODING,
    Number,
    Representation,
    Scalar,
    Value,
    usual_representation,
)
from rmacheck.standard.tables import DATATYPES

_MEMBERS = {"scalar": ("",), "complex": (".real", ".imag"), "pair": (".value", ".index")}
_MEMBERS["struct"] = ".first", ".second"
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


def _integer_literal(scalar: Scalar, number: int) -> str:
    if scalar.size == 16:
        return f"WIDE({number // _WORD % _WORD:#x}, {number % _WORD:#x})" if abs(number) >= _WORD // 2 else str(number)
    if number == scalar.limits[0] < 0:
        return f"INT{8 * scalar.size}_MIN"
    return f"(int{8 * scalar.size}_t){scalar.show(number)}" if number < -LARGEST_DECIMAL else scalar.show(number)


def _printing(scalar: Scalar, value: str, before: str, after: str) -> str:
    """A statement that adds a part to `text`, as Scalar.show gives it."""

    def sprintf(conversion: str, arguments: str) -> str:
        return f"sprintf({'text + strlen(text)' if before.startswith(',') else 'text'}, {conversion}, {arguments})"

    def quoted(conversion: str) -> str:
        return f'"{before}{conversion}{after}"'

    if scalar.kind == "real":
        digits = {2: 9, 4: 9, 8: 17}.get(scalar.size, 21)
        return sprintf(quoted(f"%.{digits}Lg"), f"(long double){value}") + ";"
    if scalar.size == 1:
        return sprintf(quoted("%d"), value) + ";"
    negative = f"{value} < -{LARGEST_DECIMAL}"
    large = f"{value} > {LARGEST_DECIMAL}" + ("" if scalar.kind == "unsigned" else f" || {negative}")
    if scalar.size == 16:
        halves = sprintf(quoted("0x%016llx%016llx"), f"(long long)({value} >> 64), (long long){value}")
        return f"{large} ? {halves}\n    : {sprintf(quoted('%d'), f'(int){value}')};"
    bits = f"(long long){value}"
    if scalar.kind != "unsigned" and scalar.size < 8:
        bits = f"{negative} ? (uint{8 * scalar.size}_t){value} : {bits}"
    return sprintf(f"{large} ? {quoted('%#llx')} : {quoted('%lld')}", bits) + ";"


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
    def prints_exactly(self) -> bool:
        return all(part.encoding != "binary128" for part in self.element.parts)

    @property
    def equal_as_bytes(self) -> bool:
        """Whether each value has one representation only."""
        return not (self.real or self.element.padded)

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
            if part.used < self.element.alignment:
                gaps.append((f"{start} + {used}" if start else used, stop))
        return gaps

    def literal(self, value: Value) -> str:
        texts = [
            _real_literal(part, number) if part.kind == "real" else _integer_literal(part, int(number))
            for part, number in zip(self.element.parts, self.element.split(self.element.nearest(value)))
        ]
        return texts[0] if self.element.form == "scalar" else f"{{{', '.join(texts)}}}"

    def expression(self, value: Value) -> str:
        """As a literal, but outside an initialiser."""
        return self.literal(value) if self.element.form == "scalar" else f"({self.name}){self.literal(value)}"

    @property
    def printing(self) -> list[str]:
        """The statements that write the element `value` into `text`."""
        marks = [("", "")] if self.element.form == "scalar" else [("(", ""), (", ", ")")]
        parts = zip(self.element.parts, self.members, marks)
        return [_printing(part, f"value{member}", *around) for part, member, around in parts]

    def equality(self, *, nan: bool = False) -> str:
        """Whether `a` and `b` are the same in all that the standard fixes."""
        return " && ".join(
            f"(a{member} == b{member} || (isnan(a{member}) && isnan(b{member})))"
            if nan and part.kind == "real"
            else f"a{member} == b{member}"
            for part, member in zip(self.element.parts, self.members)
        )
