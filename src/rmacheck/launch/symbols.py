"""Reads the symbol tables of a shared library, which tell its ABI and name the frames of a stack."""

import mmap
import struct
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The layouts of a 64-bit ELF file, with the fields that are not needed here as padding.
_MAGIC = b"\x7fELF\x02"
_HEADER = struct.Struct("=40xQ10xHH")  # the offset, size and number of the section headers
_SECTION = struct.Struct("=4xI16xQQI")  # its kind, offset and size, and the number of its section of names
_SYMBOL = struct.Struct("=I2xHQQ")  # the offset of its name, its section, its address and its size
EXPORTED, INTERNAL = 11, 2  # the kinds of symbol table: SHT_DYNSYM and SHT_SYMTAB


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


def _read(image: mmap.mmap, table: int) -> Iterator[Symbol]:
    start, step, number = _HEADER.unpack_from(image)
    sections = [_SECTION.unpack_from(image, start + step * index) for index in range(number)]
    for _, offset, length, link in (section for section in sections if section[0] == table):
        names = sections[link][1]
        for name, section, address, size in _SYMBOL.iter_unpack(image[offset : offset + length]):
            if section:
                text = image[names + name : image.find(b"\0", names + name)]
                yield Symbol(text.decode(errors="replace"), address, size)


@cache
def defined_symbols(file: Path, table: int) -> list[Symbol]:
    """Empty for anything that is no library, such as a wheel's libmpi.so, which is a script for the linker."""
    try:
        with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as image:
            return list(_read(image, table)) if image[: len(_MAGIC)] == _MAGIC else []
    except (OSError, ValueError, struct.error):
        return []


def exports(file: Path, name: str) -> bool:
    return any(symbol.name == name for symbol in defined_symbols(file.resolve(), EXPORTED))


def function_at(file: Path, offset: int) -> str | None:
    """A stripped library names only the functions that it exports."""
    symbols = (*defined_symbols(file, INTERNAL), *defined_symbols(file, EXPORTED))
    names = [symbol.name for symbol in symbols if symbol.address <= offset < symbol.address + symbol.size]
    return min(names, key=len, default=None)  # of MPI_Put and PMPI_Put, which are one function, the first


def address_of(file: Path, name: str) -> int:
    return next((symbol.address for symbol in defined_symbols(file, EXPORTED) if symbol.name == name), 0)
