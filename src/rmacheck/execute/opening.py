"""Gets a program its ranks and windows, or tells why it cannot start. All of it is collective."""

from mpi4py import MPI

from rmacheck.check.outcome import MISALIGNED
from rmacheck.check.problem import Problem
from rmacheck.execute import fortran, inquiries
from rmacheck.execute.direct import symbol
from rmacheck.execute.errors import Unavailable, refusals
from rmacheck.execute.windows import OpenWindow, WindowPool
from rmacheck.execute.world import Role, World
from rmacheck.program.form import Call, Message, Program, flattened


class CannotStart(Exception):
    """The library has broken a rule in making a window."""

    def __init__(self, symptom: str, detail: str) -> None:
        self.problem = Problem(symptom, detail)


def _check_binding(program: Program) -> None:
    binding = fortran.binding(program.windows[0].fortran)
    binding.take_datatype(program.arrays["target"].datatype)
    calls = (step for step in flattened(program.steps) if isinstance(step, Call))
    has_section = any(argument.shape.section for call in calls for argument in call.arguments.local)
    if has_section and not binding.constants["SUBARRAYS_SUPPORTED"]:
        raise Unavailable("unsupported", "MPI_SUBARRAYS_SUPPORTED is false in this binding")


def role_in(program: Program, world: World) -> Role:
    """Raises Unavailable if this launch lacks what the program needs."""
    if program.entry == "large" and not (world.edition >= (4, 0) and symbol("MPI_Accumulate_c")):
        raise Unavailable("unsupported", "the large-count calls came with MPI-4.0")
    if program.threaded and MPI.Query_thread() < MPI.THREAD_MULTIPLE:
        raise Unavailable("unsupported", "MPI_THREAD_MULTIPLE is not provided")
    may_have_messages = program.teams == "own" and world.edition < (4, 0)
    for step in flattened(program.steps) if may_have_messages else ():
        if isinstance(step, Message) and step.poll == "parrived":
            raise Unavailable("unsupported", "partitioned messages came with MPI-4.0")
    if world.edition < (4, 1) and any(window.queried and window.kind != "shared" for window in program.windows):
        raise Unavailable("unsupported", "Win_shared_query takes only shared windows before MPI-4.1")
    if program.windows[0].fortran != "none":
        _check_binding(program)
    shared = "shared" in [window.kind for window in program.windows]
    return world.role(program.teams, program.ranks, shared=shared, joint=bool(program.checks))


def _skew(program: Program, window: OpenWindow) -> int:
    """How far any rank's memory is from the alignment that the window's arrays need."""
    needed = max(array.element.alignment for array in program.arrays.values() if array.window == window.wanted.name)
    return max(int(address) % needed for address in window.addresses)


def _misaligned(skew: int, world: World) -> Exception:
    if world.edition < (4, 0):
        return Unavailable("not-run", MISALIGNED, "standard")
    return CannotStart("misaligned", f"a rank's memory starts {skew} bytes past the alignment that its elements need")


def _inquire(program: Program, windows: dict[str, OpenWindow], role: Role, world: World) -> None:
    """Raises CannotStart or Unavailable, on all ranks alike."""
    if not any(wanted.first_info or wanted.attributes or wanted.unified for wanted in program.windows):
        return
    refusal, wrong, lacking = "", list[str](), list[str]()
    try:
        for window in windows.values():
            wanted = window.wanted
            if False in window.unified:
                lacking.append("this program relies on the unified memory model")
            ignored = inquiries.change_info(window) if wanted.first_info else []
            lacking += [f"Win_get_info does not confirm the change of {key}" for key in ignored]
            wrong += inquiries.wrong_attributes(window, role.rank) if wanted.attributes else []
            for rank in wanted.queried if role.rank is not None else ():
                wrong += inquiries.query_memory(window, rank, wanted.comm_rank(role.peers[rank]))
                if rank not in window.queried:
                    lacking.append("Win_shared_query says that loads and stores cannot reach this memory")
    except MPI.Exception as error:
        refusal = refusals.tell(error)
    refusal, wrong, lacking = map(max, zip(*world.comm.allgather((refusal, wrong, lacking))))
    if refusal or wrong:
        raise CannotStart("refused" if refusal else "wrong_answer", refusal or "; ".join(wrong))
    if lacking:
        raise Unavailable("unsupported", lacking[0])


def _common_window(program: Program, role: Role, world: World, pool: WindowPool) -> dict[str, OpenWindow]:
    (wanted,) = program.windows
    try:
        window = pool.get(wanted, role)
    except MPI.Exception as error:
        raise CannotStart("no_window", min(world.comm.allgather(refusals.tell(error)))) from None
    may_be_skewed = wanted.kind in ("allocate", "shared") and not wanted.shifts
    # Each host has a shared window of its own, so the ranks have to ask each other.
    if may_be_skewed and (skew := max(world.comm.allgather(_skew(program, window)))):
        raise _misaligned(skew, world)
    _inquire(program, windows := {wanted.name: window}, role, world)
    return windows


def _own_windows(program: Program, role: Role, world: World, pool: WindowPool) -> dict[str, OpenWindow]:
    pool.make_room(program.windows)
    windows, refusal = {}, ""
    try:
        for wanted in program.windows if role.rank is not None else ():
            if comm := role.comm_of(wanted.ranks):
                windows[wanted.name] = OpenWindow(wanted, comm, role.rank)
    except MPI.Exception as error:
        refusal = refusals.tell(error)
    own = max((_skew(program, window) for window in windows.values()), default=0)
    refused, skews = zip(*world.comm.allgather((refusal, own)))
    if any(refused):
        pool.may_finalize = False
        raise CannotStart("no_window", max(refused))
    try:
        if skew := max(skews):
            raise _misaligned(skew, world)
        _inquire(program, windows, role, world)
    except (Unavailable, CannotStart):
        for window in windows.values():
            window.free()
        raise
    return windows


def open_windows(program: Program, role: Role, world: World, pool: WindowPool) -> dict[str, OpenWindow]:
    """Raises CannotStart or Unavailable. A window that all teams share stays in the pool for later cases."""
    return (_own_windows if program.teams == "own" else _common_window)(program, role, world, pool)
