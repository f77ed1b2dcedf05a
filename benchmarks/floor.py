"""Under mpiexec: the epochs and calls of the cases in a file, as a bare mpi4py loop with no checks. Prints seconds."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mpi4py import MPI

from rmacheck.cases.case import parse_id
from rmacheck.compile import compile_case
from rmacheck.execute.memory import LocalMemory
from rmacheck.execute.opening import open_windows, role_in
from rmacheck.execute.predefined import element_of
from rmacheck.execute.room import shared_room
from rmacheck.execute.trial import Trial
from rmacheck.execute.windows import WindowPool
from rmacheck.execute.world import World
from rmacheck.standard.tables import CALLS

Bound = list[Callable[[], Any]]


class Recording:
    """Stands in for a window or a communicator, and keeps each call with its arguments."""

    def __init__(self, subject: Any, epoch: tuple[Bound, Bound, Bound]) -> None:
        self._subject, self._epoch = subject, epoch

    def __getattr__(self, name: str) -> Callable[..., None]:
        opening, calls, closing = self._epoch
        into = calls if name.casefold() in CALLS else closing if calls else opening
        return lambda *arguments: into.append(partial(getattr(self._subject, name), *arguments))


def prepare(case_id: str, world: World, pool: WindowPool, memory: LocalMemory) -> tuple[Bound, Bound, Bound]:
    """What comes before the calls, the calls, and what follows."""
    program, epoch = compile_case(parse_id(case_id), element_of), (Bound(), Bound(), Bound())
    role = role_in(program, world)
    trial = Trial(program, role, open_windows(program, role, world, pool), memory)
    trial.window = lambda name: Recording(trial.windows[name].win, epoch)
    trial.comm = Recording(role.comm, epoch)
    trial.take_data_steps = lambda *_: None
    trial.run()
    return epoch


def main() -> None:
    world, memory = World(), LocalMemory()
    windows = WindowPool(lambda _: None, shared_room(world.comm, world.hosts))
    epochs = [prepare(case_id, world, windows, memory) for case_id in Path(sys.argv[1]).read_text().split()]
    world.comm.Barrier()
    began = time.perf_counter()
    for opening, calls, closing in epochs:
        for step in opening:
            step()
        requests = [call() for call in calls]
        if requests and requests[0] is not None:
            MPI.Request.Waitall(requests)
        for step in closing:
            step()
    world.comm.Barrier()
    if world.rank == 0:
        print(f"floor: {time.perf_counter() - began}")
    windows.free_all()


main()
