"""Moves a case's data by other means than accumulating, to show how far its fault reaches."""

from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.check.loads import judge_load
from rmacheck.check.outcome import Outcome
from rmacheck.compile.one_origin import transfers_of
from rmacheck.execute.derived import DerivedTypes
from rmacheck.execute.memory import SLACK
from rmacheck.execute.predefined import element_of, handle_of
from rmacheck.execute.windows import aligned_bytes
from rmacheck.execute.world import World
from rmacheck.program.form import Load
from rmacheck.program.formula import evaluate


def send_and_receive(case: Case, world: World) -> Outcome:
    """Collective, for an Accumulate of REPLACE. Rank 1 sends each origin buffer into its target buffer on rank 0."""
    element, types = element_of(case.datatype), DerivedTypes()
    transfers, name = transfers_of(case, element), "origin" if world.rank else "target"
    image, argument = transfers.before[name].image(), getattr(transfers.calls[0].arguments, name)
    memory = aligned_bytes(len(image) + SLACK)[: len(image)]
    memory[:] = image
    datatype = types.of(handle_of(case.datatype), element.extent, argument.shape)
    for turn in range(transfers.slots if world.rank < 2 else 0):
        buffer = memory[evaluate(argument.at, {"turn": turn}) * element.extent :], argument.shape.count, datatype
        world.comm.Send(buffer, 0) if world.rank else world.comm.Recv(buffer, 1)
    types.free()
    wrong = world.rank == 0 and judge_load(Load(name, 0, transfers.after[name]), 0, bytearray(memory), in_window=True)
    if world.comm.allreduce(bool(wrong), MPI.LOR):
        return {"verdict": "fail", "symptom": "wrong_value"}
    return {"verdict": "pass"}
