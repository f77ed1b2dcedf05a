"""A message of one byte, and the ways to wait for it."""

from collections.abc import Callable
from typing import Any

from mpi4py import MPI

UNSENT_TAG = 99
_TESTS: dict[str, Callable[[MPI.Request], Any]] = {
    "test": MPI.Request.Test,
    "testall": lambda request: MPI.Request.Testall([request]),
    "testany": lambda request: MPI.Request.Testany([request])[1],
    "testsome": lambda request: MPI.Request.Testsome([request]),
    "get_status": MPI.Request.Get_status,
}


def until(test: Callable[[], Any]) -> Any:
    while not (found := test()):
        pass
    return found


def send(comm: MPI.Intracomm, peer: int, poll: str | None) -> None:
    byte = bytearray(1), 1, MPI.BYTE
    if poll != "parrived":
        return comm.Send(byte, peer)
    request = comm.Psend_init(byte, 1, peer)
    request.Start()
    request.Pready(0)
    request.Wait()
    request.Free()


def receive(comm: MPI.Intracomm, peer: int, poll: str | None) -> None:
    byte = bytearray(1), 1, MPI.BYTE
    if poll == "parrived":
        partitioned = comm.Precv_init(byte, 1, peer, 0)
        partitioned.Start()
        until(lambda: partitioned.Parrived(0))
        partitioned.Wait()
        partitioned.Free()
    elif poll == "improbe":
        until(lambda: comm.Improbe(peer, 0)).Recv(byte)
    elif poll in _TESTS:
        request = comm.Irecv(byte, peer, 0)
        until(lambda: _TESTS[poll](request))
        request.Wait()
    else:
        until(lambda: not poll or comm.Iprobe(peer, 0))
        comm.Recv(byte, peer, 0)
