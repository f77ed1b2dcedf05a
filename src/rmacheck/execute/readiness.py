"""Whether the library and its windows allow a program to start."""

import sys

from mpi4py import MPI

from rmacheck.check.outcome import MISALIGNED
from rmacheck.check.problem import Problem
from rmacheck.execute.errors import Unavailable, describe_error
from rmacheck.execute.windows import OpenWindow, WindowPool
from rmacheck.execute.world import Role, World
from rmacheck.program.form import Message, Program


def _skew(program: Program, window: OpenWindow) -> int:
    """How far any rank's memory is from the alignment that the window's arrays need."""
    needed = max(array.element.alignment for array in program.arrays.values() if array.window == window.wanted.name)
    return max(int(address) % needed for address in window.addresses)


def _misaligned(skew: int, world: World) -> Problem:
    if world.edition < (4, 0):
        raise Unavailable("not-run", MISALIGNED, "standard")
    return Problem("misaligned", f"a rank's memory starts {skew} bytes past the alignment that its elements need")


def misalignment(program: Program, window: OpenWindow, world: World) -> Problem | None:
    """For a window that all teams share, and whose arrays cannot move to an aligned byte."""
    if window.wanted.kind not in ("allocate", "shared"):
        return None
    skew = max(world.comm.allgather(_skew(program, window)))  # each host has a shared window of its own
    return _misaligned(skew, world) if skew else None


def open_own_windows(
    program: Program, world: World, pool: WindowPool
) -> tuple[Role, dict[str, OpenWindow], Problem | None]:
    """Collective. Raises Unavailable if the program cannot be tried here."""
    if program.threaded and MPI.Query_thread() < MPI.THREAD_MULTIPLE:
        raise Unavailable("unsupported", "MPI_THREAD_MULTIPLE is not provided")
    if world.edition < (4, 0) and any(isinstance(step, Message) and step.poll == "parrived" for step in program.steps):
        raise Unavailable("unsupported", "partitioned messages came with MPI-4.0")
    role = world.role("own", program.ranks, shared=any(window.kind == "shared" for window in program.windows))
    pool.make_room(program.windows)
    windows, refusal = {}, ""
    try:
        for wanted in program.windows if role.rank is not None else ():
            if comm := role.comm_of(wanted.ranks):
                windows[wanted.name] = OpenWindow(wanted, comm, role.rank)
    except MPI.Exception as error:
        refusal = describe_error(error)
        # If only this rank was refused, the others never come back, and the log is all that tells why.
        print(f"rmacheck: rank {world.rank} got {refusal}", file=sys.stderr, flush=True)
    own = [(_skew(program, window), False in window.unified) for window in windows.values()]
    refusals, states = zip(*world.comm.allgather((refusal, own)))
    if any(refusals):
        pool.may_finalize = False
        return role, {}, Problem("no_window", max(refusals))
    skew, separate = map(max, zip(*(state for listed in states for state in listed)))
    if not (skew or separate):
        return role, windows, None
    for window in windows.values():
        window.free()
    if separate:
        raise Unavailable("unsupported", "this program relies on the unified memory model")
    return role, {}, _misaligned(skew, world)
