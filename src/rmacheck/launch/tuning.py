"""The settings that rmacheck adds so that a first run works. Each gives way to the user's own."""

import os
import re
from collections import Counter
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import psutil

_FAST_NETWORKS = ("infiniband", "cxi", "gni")
_REGISTERING_DRIVERS = ("xpmem", "knem")  # they copy between the processes of one host
_THROTTLE = "MPIR_CVAR_CH4_PROGRESS_THROTTLE"
_WITHOUT_YIELDING = 8  # ranks that never yield meet once in a time slice, where the timeouts allow for 2 ms
_GLANCE, _BUSY = 0.05, 70  # seconds, and per cent


def _has_fast_network() -> bool:
    return any(any(Path("/sys/class", kind).glob("*")) for kind in _FAST_NETWORKS)


def _may_need_ucx_hooks(library: dict[str, Any], own: dict[str, str]) -> bool:
    """UCX needs them to cache registrations of memory. Open MPI before 5 may choose UCX unasked, and relies on them."""
    is_old = library["name"] == "Open MPI" and re.match(r"[1-4]\.", library["version"]) is not None
    is_named = any(re.search("(?i)uc[xt]", f"{name}={value}") for name, value in own.items())
    return is_old or is_named or any(Path("/dev", driver).exists() for driver in _REGISTERING_DRIVERS)


def _named_for_prte(word: str) -> bool:
    file = Path("~/.prte/mca-params.conf").expanduser()
    return file.is_file() and word in file.read_text(errors="replace")


def _unless_set(settings: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if name not in os.environ}


def to_start() -> dict[str, str]:
    """Open MPI's launcher refuses to run as root without these. Others ignore them."""
    as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    return _unless_set(as_root) if os.geteuid() == 0 else {}


def _is_srun(command: list[str]) -> bool:
    return Path(command[0]).name == "srun"


def for_srun(command: list[str]) -> dict[str, str]:
    """Or the other tasks outlive a crash, which then looks like a hang. The option --kill-on-bad-exit overrules it."""
    return _unless_set({"SLURM_KILL_BAD_EXIT": "1"}) if _is_srun(command) else {}


def to_oversubscribe() -> dict[str, str]:
    """Only for when Open MPI has found too few slots, since these also change which hosts get ranks."""
    prte = {} if _named_for_prte("mapping_policy") else {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
    return _unless_set({"OMPI_MCA_rmaps_base_oversubscribe": "1", **prte})


def for_open_mpi_launcher(command: list[str], own: dict[str, str]) -> dict[str, str]:
    """Ranks bound to one core each cannot race two threads, and binding would overrule taskset."""
    chosen = any("bind" in text for text in (*command[1:], *own)) or _named_for_prte("binding_policy")
    if chosen or _is_srun(command):  # srun binds by itself, and these would not reach it
        return {}
    return {"OMPI_MCA_hwloc_base_binding_policy": "none", "PRTE_MCA_hwloc_default_binding_policy": "none"}


def thread_level(*, threaded: bool) -> dict[str, str]:
    """mpi4py would always ask for MPI_THREAD_MULTIPLE, which few C programs do."""
    return {"MPI4PY_RC_THREAD_LEVEL": "multiple" if threaded else "funneled"}


def lasting_heap() -> dict[str, str]:
    """Or glibc gives each case's large buffers back to the system, and the next case pays for their pages again."""
    return _unless_set({"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)})


def stored_bytecode(folder: Path) -> dict[str, str]:
    """Where Python has stored none, as is common in containers, every launch would compile its imports anew."""
    if Path(cache_from_source(__file__)).exists():
        return {}
    return {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}


def watchful_heap() -> dict[str, str]:
    """Without these caches, glibc checks a block's neighbour at every free, so an overrun kills in its own case."""
    return _unless_set({"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"})


def busy_cores() -> int:
    """How many of this process's cores other work keeps busy just now."""
    shares = psutil.cpu_percent(_GLANCE, percpu=True)
    return sum(share > _BUSY for core, share in enumerate(shares) if core in os.sched_getaffinity(0))


def is_crowded(processes: list[dict[str, Any]], busy: int) -> bool:
    """Spinning ranks that share a core lose a time slice at every meeting."""
    ranks = Counter(process["machine"] for process in processes)
    cores = {
        machine: {core for process in processes if process["machine"] == machine for core in process["cores"]}
        for machine in ranks
    }
    return any(ranks[machine] + busy > len(cores[machine]) for machine in ranks)


def _to_yield(library: dict[str, Any]) -> dict[str, str]:
    """What makes a waiting rank give up its core. MPICH has had a way only since 5.0, and most derivatives lack it."""
    if library["name"] == "Open MPI":
        return {"OMPI_MCA_mpi_yield_when_idle": "1"}
    if library["name"] == "Intel MPI":
        return {"I_MPI_THREAD_YIELD": "2", "I_MPI_SPIN_COUNT": "1"}
    file = Path(library["file"] or "")
    if file.is_file() and _THROTTLE.encode() in file.read_bytes():
        return {_THROTTLE: "1", f"{_THROTTLE}_NO_PROGRESS_COUNT": "4"}
    return {}


def slowness(library: dict[str, Any], *, crowded: bool) -> float:
    """How much longer than usual a sound library may go without progress."""
    return _WITHOUT_YIELDING if crowded and not _to_yield(library) else 1


def for_ranks(library: dict[str, Any], own: dict[str, str], *, one_host: bool, crowded: bool) -> dict[str, str]:
    """`own` has the user's settings, wherever they were made."""
    settings = _to_yield(library) if crowded else {}
    # Where there is a fast network, leaving it out would change the code under test.
    shared_memory_only = one_host and not _has_fast_network()
    if library["name"] == "Open MPI":
        settings["OMPI_MCA_opal_signal"] = ""  # its own signal handler can make a death look like a hang
        if shared_memory_only and not any("ofi" in value for value in own.values()):
            settings["OMPI_MCA_btl"] = "^ofi"  # saves a second at each launch
    elif library["name"] in ("MPICH", "MVAPICH") and shared_memory_only and not any("NOLOCAL" in name for name in own):
        settings["UCX_TLS"] = "sm,self"
    if (settings.keys() - own) & {"OMPI_MCA_btl", "UCX_TLS"} and not _may_need_ucx_hooks(library, own):
        settings["UCX_MEM_EVENTS"] = "no"  # patching the C library takes a quarter of each launch's start
    return {name: value for name, value in settings.items() if name not in own}
