"""Reads the memory errors of a C program's ranks from valgrind's logs."""

import re
import shutil
from pathlib import Path

SLOWNESS = 3  # times the timeout; a finding's program is short, so most of the time goes to the start
_MOST_FRAMES = 8  # that are quoted of each stack
_RANK_PREFIX = re.compile(r"^==\d+== ?", re.MULTILINE)
_ERROR = re.compile(r"(Thread \d+.*\n)?(Invalid|Source and destination overlap|Mismatched free|Jump to the invalid)")
_FRAME = re.compile(r"^ +(at|by) 0x[0-9A-F]+: ")
_MPI_CALL = re.compile(r": P?MPI_(\w+)")
_FOLDER = re.compile(r"(?<=\(in )/.*/")


def is_installed() -> bool:
    return shutil.which("valgrind") is not None


def command(logs: Path) -> list[str]:
    """Libraries send padding that was never written, so undefined values are not reported."""
    folder = str(logs).replace("%", "%%")
    return ["valgrind", "--quiet", "--undef-value-errors=no", "--num-callers=50", f"--log-file={folder}/%p"]


def _is_inside_the_library(error: str) -> bool:
    """What goes wrong as the library starts or ends is the same for every program, and tells nothing of this one."""
    call = _MPI_CALL.search(error.partition("\n Address")[0])
    return bool(_ERROR.match(error) and call and not call[1].startswith(("Init", "Finalize")))


def _shortened(error: str) -> str:
    lines, depth = [], 0
    for line in error.strip().splitlines():
        depth = depth + 1 if _FRAME.match(line) else 0
        if depth <= _MOST_FRAMES:
            lines.append(_FOLDER.sub("", _FRAME.sub(r"   \1 ", line)))
    return "\n".join(lines)


def first_error(logs: Path) -> str | None:
    """Of the first rank that has one."""
    texts = (_RANK_PREFIX.sub("", file.read_text(errors="replace")) for file in sorted(logs.iterdir()))
    errors = (error for text in texts for error in text.split("\n\n"))
    return next((_shortened(error) for error in errors if _is_inside_the_library(error)), None)
