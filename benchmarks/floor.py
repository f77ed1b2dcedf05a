"""Under mpiexec: the epochs and calls of the cases in a file, as a bare mpi4py loop with no checks. Prints seconds."""

import sys
import time
from pathlib import Path
from typing import Any

from mpi4py import MPI
from rmacheck.ranks.buffers import Buffers
from rmacheck.ranks.predefined import predefined
from rmacheck.ranks.trial import Trial
from rmacheck.ranks.windows import WindowPool
from rmacheck.ranks.world import World

from rmacheck.cases.case import parse_id
from rmacheck.compile import make_plan
from rmacheck.standard.tables import CALLS

ARGUMENTS = {
    "accumulate": ("origin", "rank", "target", "op"),
    "get_accumulate": ("origin", "result", "rank", "target", "op"),
    "fetch_and_op": ("origin", "result", "rank", "disp", "op"),
    "compare_and_swap": ("origin", "compare", "result", "rank", "disp"),
}


def prepare(case_id: str, world: World, windows: WindowPool, buffers: Buffers) -> tuple[Any, ...]:
    case = parse_id(case_id)
    datatype, element = predefined(case.datatype)
    plan, seat = make_plan(case, element), world.seat("peer", None, case.axes.window)
    trial = Trial(plan, datatype, windows.get(plan.window, seat), seat, buffers)
    opening, closing = (list(filter(callable, steps)) for steps in (trial._opening, trial._closing))
    names = ARGUMENTS[case.call.removeprefix("r")]
    calls = [[getattr(transfer, name) for name in names] for transfer in trial.transfers]
    return opening, getattr(trial.win, case.call.capitalize()), calls, CALLS[case.call].request, closing


def main() -> None:
    world, windows, buffers = World(), WindowPool(lambda _: None), Buffers()
    epochs = [prepare(case_id, world, windows, buffers) for case_id in Path(sys.argv[1]).read_text().split()]
    world.comm.Barrier()
    began = time.perf_counter()
    for opening, call, calls, has_requests, closing in epochs:
        for step in opening:
            step()
        requests = [call(*arguments) for arguments in calls]
        if has_requests:
            MPI.Request.Waitall(requests)
        for step in closing:
            step()
    world.comm.Barrier()
    if world.rank == 0:
        print(f"floor: {time.perf_counter() - began}")
    windows.free_all()


main()
