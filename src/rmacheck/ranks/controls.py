"""Moves a case's data by other means than accumulating, to show how far its fault reaches."""

from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.check.compare import compare
from rmacheck.check.outcome import Outcome
from rmacheck.compile.patterns import pattern_for
from rmacheck.execute.buffers import SLACK
from rmacheck.execute.derived import DerivedTypes
from rmacheck.execute.predefined import element_of, handle_of
from rmacheck.execute.windows import aligned_bytes
from rmacheck.execute.world import World


def send_and_receive(case: Case, world: World) -> Outcome:
    """Collective, for an Accumulate of REPLACE. Rank 1 sends each origin buffer into its target buffer on rank 0."""
    element, types, wrong = element_of(case.datatype), DerivedTypes(), False
    pattern, name = pattern_for(case, element), "origin" if world.rank else "target"
    image = pattern.image(name, after=False)
    memory = aligned_bytes(len(image) + SLACK)[: len(image)]
    memory[:] = image
    for batch in pattern.batches if world.rank < 2 else ():
        argument = getattr(batch.calls[0].arguments, name)
        datatype = types.of(handle_of(case.datatype), element.extent, argument.shape)
        for slot in range(batch.slots):
            buffer = memory[(argument.at + slot * argument.stride) * element.extent :], argument.shape.count, datatype
            world.comm.Send(buffer, 0) if world.rank else world.comm.Recv(buffer, 1)
    types.free()
    if world.rank == 0:
        wrong = bool(compare(pattern, name, bytearray(memory)))
    return (
        {"verdict": "fail", "symptom": "wrong_value"} if world.comm.allreduce(wrong, MPI.LOR) else {"verdict": "pass"}
    )
