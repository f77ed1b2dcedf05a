"""What the library says about itself, and what a launcher needs to clean up after a rank."""

import os
import platform
import zlib
from pathlib import Path
from typing import Any

import mpi4py
import psutil
from mpi4py import MPI

from rmacheck.execute.direct import symbol_address
from rmacheck.results.library_name import name_and_version

_THREAD_LEVELS = {MPI.THREAD_SINGLE: "single", MPI.THREAD_FUNNELED: "funneled", MPI.THREAD_SERIALIZED: "serialized"}


def _mappings() -> list[tuple[range, str]]:
    rows = (line.split(maxsplit=5) for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines())
    return [(range(*(int(end, 16) for end in row[0].split("-"))), row[5]) for row in rows if len(row) == 6]


def describe_library() -> dict[str, Any]:
    text = MPI.Get_library_version().partition("\0")[0].strip()
    vendor, numbers = MPI.get_vendor()
    name, version = name_and_version(text) or (vendor, ".".join(map(str, numbers)))
    address = symbol_address("PMPI_Get_version")
    file = next((path for span, path in _mappings() if address in span), None)
    return {
        "name": name,
        "version": version,
        "version_string": text,
        "file": file,
        # It tells builds of one version apart, as when a library is rebuilt in place.
        "checksum": f"{zlib.crc32(Path(file).read_bytes()):08x}" if file and Path(file).is_file() else None,
        "edition": "{}.{}".format(*MPI.Get_version()),
    }


def describe_environment(hosts: list[str]) -> dict[str, Any]:
    return {
        "library": describe_library(),
        "ranks": len(hosts),
        "hosts": hosts,
        "thread_level": _THREAD_LEVELS.get(MPI.Query_thread(), "multiple"),
        "mpi4py": mpi4py.__version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def describe_process() -> dict[str, Any]:
    files = {path for _, path in _mappings() if path.startswith("/dev/shm/") and not path.endswith("(deleted)")}
    return {
        "host": platform.node(),
        "pid": os.getpid(),
        "started": psutil.Process().create_time(),
        "files": sorted(files),
        # Containers and namespaces are hosts of their own, but share the cores of one machine.
        "machine": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "cores": sorted(os.sched_getaffinity(0)),
    }
