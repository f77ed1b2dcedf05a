"""How much window memory fits in /dev/shm.

A library maps a window there without reserving its pages, so a lack of room would show only as a SIGBUS in our store.
"""

import shutil
import sys
from pathlib import Path

from mpi4py import MPI

SHARED_MEMORY = Path("/dev/shm")
_FOR_THE_LIBRARY = 6 << 20  # its own segments there fill as it works


def shared_room(comm: MPI.Intracomm, hosts: list[str]) -> int:
    """Collective. Bytes for each rank, on the host that has least."""
    if not SHARED_MEMORY.is_dir():
        own = sys.maxsize
    else:
        share = shutil.disk_usage(SHARED_MEMORY).free // hosts.count(hosts[comm.Get_rank()])
        own = share - min(_FOR_THE_LIBRARY, share // 2)
    least: int = min(comm.allgather(own))
    return least


def shared_bytes(kind: str, size: int) -> int:
    """What a window takes of each rank's room, given its largest segment."""
    return size if kind in ("allocate", "shared") else 0
