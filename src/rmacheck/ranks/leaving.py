"""The ways in which the ranks of a supervised launch end."""

import ctypes
import os
import traceback
from typing import NoReturn

from mpi4py import MPI

from rmacheck.exchange.journal import OWN_ERROR, JournalWriter
from rmacheck.execute.errors import describe_error
from rmacheck.execute.windows import WindowPool
from rmacheck.execute.world import World


def leave(message: str) -> NoReturn:
    os.write(2, f"{message}\n".encode(errors="replace"))  # in one piece, since all ranks share the log
    os._exit(70)


def leave_on(error: BaseException) -> NoReturn:
    """An exception has left this rank out of step with the others, so the launch cannot go on."""
    if isinstance(error, MPI.Exception):
        leave(f"rmacheck: an MPI call outside the epoch failed with {describe_error(error)}")
    leave(f"{OWN_ERROR}\n{''.join(traceback.format_exception(error))}")


def finish(world: World, windows: WindowPool, journal: JournalWriter | None) -> NoReturn:
    try:
        windows.free_all()
    except MPI.Exception as error:
        leave_on(error)
    if journal:
        journal.event(phase="MPI_Finalize")
    if windows.may_finalize:
        MPI.Finalize()
    if journal:
        journal.event(done=True, finalized=windows.may_finalize)
    if windows.may_finalize:
        # Tearing Python down takes time, but C's exit handlers must run: in one, MPICH takes leave of its launcher.
        ctypes.CDLL(None).exit(0)
    world.comm.Barrier()  # the first rank to leave gets the others killed
    os._exit(0)
