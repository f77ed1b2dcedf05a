"""Run under the launcher before any case: reports what the ranks loaded, and whether they form one world."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

from mpi4py import MPI

from rmacheck.ranks.identity import describe_environment, describe_process
from rmacheck.ranks.inherit import FOUND


def try_windows() -> None:
    """Prints what a code path is recognised by. A path that is taken and refuses a window is for the run to judge."""
    world = MPI.COMM_WORLD
    print(f"ranks sharing memory: {world.Split_type(MPI.COMM_TYPE_SHARED).Get_size()}", flush=True)
    makers: list[Callable[[], MPI.Win]] = [
        lambda: MPI.Win.Create(MPI.Alloc_mem(64), comm=world),
        lambda: MPI.Win.Allocate(64, comm=world),
    ]
    for make in makers:
        try:
            win = make()
        except MPI.Exception:
            continue
        print(f"window name: {win.Get_name()}", flush=True)
        win.Free()


def main(answer: Path, *options: str) -> None:
    world = MPI.COMM_WORLD
    everyone = world.gather((describe_process(), json.loads(os.environ[FOUND])))
    environment = describe_environment(world.allgather(MPI.Get_processor_name()))
    if "--windows" in options:
        try_windows()
    if everyone:
        processes, found = map(list, zip(*everyone))
        # Appended, because under another library's launcher every rank is rank 0.
        with answer.open("a") as file:
            file.write(json.dumps(environment | {"processes": processes, "found": found}) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
