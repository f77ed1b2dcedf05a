"""Ends the ranks of a dead launch and removes their files, by the ids that they reported and nothing else.

Run as a program under the launcher, it does so on every host.
"""

import json
import platform
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

SHARED_MEMORY = "/dev/shm/"
_SAME_START = 1.5  # seconds; a start time is derived from the boot time, which drifts


def mapped_files(pid: int) -> set[str]:
    try:
        maps = Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines()
    except OSError:
        return set()
    return {SHARED_MEMORY + line.partition(f" {SHARED_MEMORY}")[2] for line in maps if f" {SHARED_MEMORY}" in line}


def end(processes: list[psutil.Process]) -> None:
    files = {name for process in processes for name in mapped_files(process.pid)}
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    _remove(files)


def _remove(files: set[str]) -> None:
    for name in files:
        with suppress(OSError):
            Path(name).unlink()


def clear(record: dict[str, Any]) -> None:
    """`record` has the launch's `processes` as they described themselves, and its `temporary` folder."""
    here = [process for process in record["processes"] if process["host"] == platform.node()]
    alive = []
    for reported in here:
        with suppress(psutil.Error):
            process = psutil.Process(reported["pid"])
            if abs(process.create_time() - reported["started"]) < _SAME_START:
                alive.append(process)
    end(alive)
    _remove({name for process in here for name in process["files"] if name.startswith(SHARED_MEMORY)})
    if Path(record["temporary"]).name.startswith("rmacheck-"):
        shutil.rmtree(record["temporary"], ignore_errors=True)


if __name__ == "__main__":
    clear(json.loads(Path(sys.argv[1]).read_bytes()))
