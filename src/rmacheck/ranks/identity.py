"""What the library says about itself, and what a launcher needs to clean up after a rank."""

import ctypes
import os
import platform
import re
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mpi4py
import psutil
from mpi4py import MPI

from rmacheck.execute.direct import symbol_address
from rmacheck.results.library_name import name_and_version
from rmacheck.results.settings import settings_in_environment

_THREAD_LEVELS = {MPI.THREAD_SINGLE: "single", MPI.THREAD_FUNNELED: "funneled", MPI.THREAD_SERIALIZED: "serialized"}
# The C runtime, and what Python itself links.
_NO_PART_OF_MPI = re.compile(
    r"(ld|ld64|libc|libm|libdl|librt|libutil|libpthread|libgcc_s|libnss_\w+|libpython3|libffi|libz|libbz2|liblzma)[.-]"
)


def _mappings() -> list[tuple[range, str, str]]:
    """The addresses, permissions and file of each."""
    rows = (line.split(maxsplit=5) for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines())
    return [(range(*(int(end, 16) for end in row[0].split("-"))), row[1], row[5]) for row in rows if len(row) == 6]


def _library_file() -> str | None:
    address = symbol_address("PMPI_Get_version")
    return next((path for span, _, path in _mappings() if address in span), None)


def _checksums(files: Iterable[str]) -> dict[str, str]:
    return {file: f"{zlib.crc32(Path(file).read_bytes()):08x}" for file in sorted(files)}


def _code_files() -> set[str]:
    """All mapped code that is not Python's. Open MPI's RMA, for one, is not in libmpi."""
    modules = (getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
    pythons = {os.path.realpath(file) for file in (sys.executable, *(file for file in modules if file.endswith(".so")))}
    mapped = {path for _, permissions, path in _mappings() if "x" in permissions and Path(path).is_file()}
    return {
        path for path in mapped - pythons if not _NO_PART_OF_MPI.match(Path(path).name) and "/numpy.libs/" not in path
    }


def _with_other_modules(mapped: set[str]) -> set[str]:
    """Which modules of a folder such as lib/openmpi or lib/ucx are mapped can vary between launches, so all count."""
    home = Path(_library_file() or "/").parent
    folders = {folder for file in mapped if home in (folder := Path(file).parent).parents}
    return mapped | {str(file.resolve()) for folder in folders for file in folder.glob("*.so*") if file.is_file()}


class _LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_size_t), ("file", ctypes.c_char_p))


def _loaded_file(name: str) -> str | None:
    """The loader is asked, since a name in LD_PRELOAD may lack its folder, or hold a variable such as $LIB."""
    try:
        loaded = ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None
    # The handle of a library is the loader's record of it.
    return os.path.realpath(os.fsdecode(_LinkMap.from_address(loaded._handle).file))


def _preloads() -> dict[str, str | None]:
    return {name: _loaded_file(name) for name in os.environ.get("LD_PRELOAD", "").replace(":", " ").split()}


def _variables_named_in(files: Iterable[str]) -> list[str]:
    """Those that are set and are no known settings. A preloaded tool may act on them, so a rerun needs them too."""
    names = {
        name.decode() for file in files for name in re.findall(rb"([A-Z][A-Z0-9_]{2,})\0", Path(file).read_bytes())
    }
    return sorted((names & os.environ.keys()) - settings_in_environment(os.environ).keys())


def _describe_files() -> dict[str, Any]:
    """Checksums tell builds of one version apart, as when a library is rebuilt in place."""
    mapped = _code_files()
    preloads = set(filter(None, _preloads().values())) - {_library_file()}
    return {
        "files": _checksums(_with_other_modules(mapped - preloads) - preloads),
        "preloads": _checksums(preloads),
        "read_by_preloads": _variables_named_in(preloads),
    }


def _describe_library(files: dict[str, str]) -> dict[str, Any]:
    text = MPI.Get_library_version().partition("\0")[0].strip()
    vendor, numbers = MPI.get_vendor()
    name, version = name_and_version(text) or (vendor, ".".join(map(str, numbers)))
    file = _library_file()
    return {
        "name": name,
        "version": version,
        "version_string": text,
        "file": file,
        "checksum": files.get(file or ""),
        "files": files,
        "edition": "{}.{}".format(*MPI.Get_version()),
    }


def _of_all_hosts(of_each: list[dict[str, str]]) -> dict[str, str]:
    """A file that differs between hosts has all of its checksums."""
    files = sorted({file for own in of_each for file in own})
    return {file: " ".join(sorted({own[file] for own in of_each if file in own})) for file in files}


def describe_environment(hosts: list[str]) -> dict[str, Any]:
    """Collective."""
    world = MPI.COMM_WORLD
    own = (
        _describe_files() if hosts.index(hosts[world.rank]) == world.rank else None
    )  # one rank reads them on each host
    of_each = list(filter(None, world.allgather(own)))
    return {
        "library": _describe_library(_of_all_hosts([host["files"] for host in of_each])),
        "preloads": _of_all_hosts([host["preloads"] for host in of_each]),
        "read_by_preloads": of_each[0]["read_by_preloads"],
        "ranks": len(hosts),
        "hosts": hosts,
        "thread_level": _THREAD_LEVELS.get(MPI.Query_thread(), "multiple"),
        "mpi4py": mpi4py.__version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def describe_process() -> dict[str, Any]:
    files = {path for *_, path in _mappings() if path.startswith("/dev/shm/") and not path.endswith("(deleted)")}
    return {
        "host": platform.node(),
        "pid": os.getpid(),
        "started": psutil.Process().create_time(),
        "files": sorted(files),
        "library": _library_file(),
        "not_preloaded": [name for name, file in _preloads().items() if not file],
        # Containers and namespaces are hosts of their own, but share the cores of one machine.
        "machine": Path("/proc/sys/kernel/random/boot_id").read_text().strip(),
        "cores": sorted(os.sched_getaffinity(0)),
    }
