"""What gdb and eu-stack add to the stacks that the ranks give, where they are installed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

_GDB = ("gdb", "-nx", "-batch")
_MOST_SECONDS = 20


def _output_of(*command: str) -> str:
    """Empty if the tool is not installed, or takes too long."""
    if not shutil.which(command[0]):
        return ""
    offline = os.environ | {"DEBUGINFOD_URLS": "", "LC_ALL": "C"}
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=offline,
            timeout=_MOST_SECONDS,
        ).stdout
    except subprocess.TimeoutExpired:
        return ""


def functions_at(file: Path, offsets: list[int]) -> dict[int, str]:
    """gdb also finds the symbols of a stripped library in its distribution's debug package."""
    questions = [word for offset in offsets for word in ("-ex", f"echo @{offset}\\n", "-ex", f"info symbol {offset}")]
    said = _output_of(
        *_GDB, "--readnever", *questions, str(file)
    )  # the symbol table will do, and DWARF is slow to read
    answers = re.findall(r"(?m)^@(\d+)\n(\S+)(?: \+ \d+)? in section", said)
    return {int(offset): name for offset, name in answers}


def stack_of_process(pid: int) -> list[str]:
    """The functions of its main thread, the innermost first. The system may forbid attaching to it."""
    shown = _output_of("eu-stack", "-1", "-p", str(pid)) or _output_of(*_GDB, "-p", str(pid), "-ex", "backtrace")
    return re.findall(r"(?m)^#\d+ +(?:0x[0-9a-f]+ (?:in )?)?(?!0x)(\w[\w.]*)", shown)
