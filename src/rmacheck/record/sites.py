"""Turns the addresses of call sites into files, lines and functions."""

import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from rmacheck.launch.symbols import function_at
from rmacheck.record.recording import Site
from rmacheck.record.tables import Entry
from rmacheck.report.wording import printable

_SOURCE_LINE = re.compile(r"([^?].*):([1-9][0-9]*)(?: \(discriminator \d+\))?")
_STARTS_A_THREAD = re.compile(r"lib(c|pthread|gomp)[-.].*")
Frame = tuple[str, int]  # a file, and an address in it


def _short(file: str) -> str:
    path = Path(file)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _source_lines(file: str, addresses: list[int]) -> dict[int, str]:
    """Only for the addresses that have debug information."""
    if not shutil.which("addr2line"):
        return {}
    question = "".join(f"{address:#x}\n" for address in addresses)
    command = ["addr2line", "--functions", "--demangle", "--exe", file]
    lines = subprocess.run(
        command, input=question, capture_output=True, text=True, errors="replace"
    ).stdout.splitlines()
    found = zip(addresses, lines[::2], map(_SOURCE_LINE.fullmatch, lines[1::2]))
    return {address: f"{_short(line[1])}:{line[2]} ({function})" for address, function, line in found if line}


class Sites:
    def __init__(self) -> None:
        self._names: dict[Frame, str] = {}

    def learn(self, entries: Iterable[Entry]) -> None:
        """Asks about all addresses of a file at once, since reading its debug information may take seconds."""
        new = defaultdict[str, set[int]](set)
        for file, address in (frame for entry in entries for frame in entry.get("frames", ())):
            if (file, address) not in self._names:
                new[file].add(address)
        for file, addresses in new.items():
            lines = _source_lines(file, sorted(addresses))
            for address in addresses:
                place = f"{Path(file).name}+{address:#x}"
                function = None if address in lines else function_at(Path(file), address)
                self._names[file, address] = printable(
                    lines.get(address, f"{function} ({place})" if function else place)
                )

    def of(self, entry: Entry | None) -> Site:
        if entry and "line" in entry:
            return Site(printable(f"{_short(entry['file'])}:{entry['line']}"))
        if not entry or not entry["frames"]:
            return Site()
        names = [self._names[file, address] for file, address in entry["frames"]]
        for depth, (file, _) in enumerate(entry["frames"]):
            if depth and _STARTS_A_THREAD.fullmatch(Path(file).name):
                return Site(names[0], tuple(names[1:depth]))
        return Site(names[0], tuple(names[1:]))
