"""Under mpiexec: the epochs and calls of the cases in a file, as a bare mpi4py loop with no checks. Prints seconds."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from mpi4py import MPI
from rmacheck.execute.buffers import Buffers
from rmacheck.execute.calls import issue
from rmacheck.execute.pattern_trial import PatternTrial

from rmacheck.cases.case import parse_id
from rmacheck.compile import compile_case
from rmacheck.execute.predefined import element_of, handle_of
from rmacheck.execute.room import shared_room
from rmacheck.execute.windows import WindowPool
from rmacheck.execute.world import World
from rmacheck.program.form import Barrier, Repeat, Sync

Bound = list[Callable[[], Any]]


class Recording:
    """Stands in for a window, and keeps each call with its arguments."""

    def __init__(self, win: MPI.Win) -> None:
        self._win, self.calls = win, Bound()

    def __getattr__(self, name: str) -> Callable[..., bool]:
        return lambda *arguments: not self.calls.append(partial(getattr(self._win, name), *arguments))


def prepare(case_id: str, world: World, windows: WindowPool, buffers: Buffers) -> tuple[Bound, Bound, Bound]:
    """What comes before the calls, the calls, and what follows."""
    case, role = parse_id(case_id), world.role("peer", 2, shared="window=shared" in case_id)
    program = compile_case(case, element_of)
    window = windows.get(program.windows[0], role)
    trial, win = PatternTrial(program, role, window, handle_of, buffers), window.win
    opening, calls, closing = Recording(win), Recording(win), Recording(win)
    window.win = opening  # type: ignore[assignment]
    for step in program.steps:
        if isinstance(step, Repeat):
            window.win = closing  # type: ignore[assignment]
        elif isinstance(step, Sync):
            trial.take([step], [])
        elif isinstance(step, Barrier):
            window.win.calls.append(role.comm.Barrier)  # type: ignore[attr-defined]
    window.win = win
    for transfer in trial.transfers:
        issue(calls, case.call, transfer)
    return opening.calls, calls.calls, closing.calls


def main() -> None:
    world, buffers = World(), Buffers()
    windows = WindowPool(lambda _: None, shared_room(world.comm, world.hosts))
    epochs = [prepare(case_id, world, windows, buffers) for case_id in Path(sys.argv[1]).read_text().split()]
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
