"""Reads the table that the recorder keeps for each process. generators/record/recorder.h defines it."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rmacheck.program.epochs import FLUSHES
from rmacheck.program.form import WAITS
from rmacheck.record.recording import OPENINGS, Epoch

_CHUNK = 1 << 18
_HEADER = struct.Struct("=IIQQQQQqq")
_NUMBERS = ("id", "times", "ways", "pending", "targets", "threads", "lowest", "highest")
_ASSERTIONS = ("NOCHECK", "NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED")
_WAYS = (*FLUSHES, "unlock", "unlock_all", "complete", "wait", "waitall", *WAITS[2:])
_FIRST_FENCE = 16
Entry = dict[str, Any]


@dataclass
class Table:
    by_id: dict[int, Entry]
    by_kind: defaultdict[str, list[Entry]]
    torn: int  # entries that were being written as the process ended

    @property
    def process(self) -> Entry:
        return self.by_kind["process"][0]


def _texts(data: bytes) -> Iterator[tuple[Entry, bytes]]:
    for start in range(0, len(data), _CHUNK):
        position, end = start, min(start + _CHUNK, len(data))
        while position + _HEADER.size <= end:
            size, *numbers = _HEADER.unpack_from(data, position)
            if size < _HEADER.size:
                break
            yield dict(zip(_NUMBERS, numbers)), data[position + _HEADER.size : position + size].partition(b"\0")[0]
            position += size


def read_table(path: Path) -> Table:
    table = Table({}, defaultdict(list), 0)
    for numbers, text in _texts(path.read_bytes()):
        if not text:
            continue
        try:
            entry = numbers | json.loads(text.decode(errors="surrogateescape"))
        except ValueError:
            table.torn += 1
            continue
        table.by_id[entry["id"]] = entry
        table.by_kind[entry["is"]].append(entry)
    return table


def _assertions(bits: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(_ASSERTIONS) if bits >> bit & 1)


def epoch_of(number: int) -> Epoch | None:
    if not number & 7:
        return None
    exclusive, own, exposed, empty, tested = (bool(number >> bit & 1) for bit in (3, 9, 10, 11, 12))
    return Epoch(
        OPENINGS[(number & 7) - 1], _assertions(number >> 4), exclusive, own, number >> 13, exposed, empty, tested
    )


def completions_of(ways: int) -> tuple[str, ...]:
    fences = [" ".join(["fence", *_assertions(bits << 1)]) for bits in range(16) if ways >> _FIRST_FENCE + bits & 1]
    return (*(name for bit, name in enumerate(_WAYS) if ways >> bit & 1), *fences)
