"""A program as plain data: windows, arrays and each rank's steps. Every back end reads this and nothing else.

Ranks are the program's own, counted from 0. Positions in arrays count elements.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Representation, Value

if TYPE_CHECKING:
    from rmacheck.program.pattern import Pattern
    from rmacheck.program.race import Race

Ranks = tuple[int, ...]
OWN, PROC_NULL = -1, -2  # as a step's peer: the rank that takes the step, and MPI_PROC_NULL
USER_OP = "USER"  # an operator from Op_create, which no valid program has
ANY_TRUE = "any true value"  # among expected values, since the standard does not say which one an operator writes
WIDEST_ALIGNMENT = 16
SCRIBBLE = 0x3C  # the byte that overwrites an origin buffer once it may be reused
# The ways to complete requests, and the ways to poll for a message: MPI's test procedures.
WAITS = ("waitall", "wait", "waitany", "waitsome", "test", "testall", "testany", "testsome")
POLLS = ("iprobe", "improbe", "test", "testall", "testany", "testsome", "get_status", "parrived")


class Segment(NamedTuple):
    """One rank's part of a window, in bytes."""

    size: int
    unit: int = 1
    regions: tuple[tuple[int, int], ...] = ()  # of a dynamic window, as (start, length); by default all of it


@dataclass(frozen=True, eq=False)
class Window:
    """It is made before the first step, with all its regions attached."""

    name: str
    kind: str  # create, allocate, shared or dynamic
    segments: tuple[Segment, ...]  # by rank; the last one also stands for any further ranks
    ranks: Ranks | None = None  # of its communicator, in order; by default the program's own
    info: tuple[tuple[str, str], ...] = ()
    memory: str = "alloc_mem"  # or heap
    lead: int = 0  # bytes of its allocation that come before it
    shifts: bool = False  # the arrays start at the first aligned byte, since MPI-3.1 promises no alignment
    inspected: bool = False  # its memory model and its alignment are checked
    unified: bool = False  # the program relies on the unified memory model
    reuse: str | None = None  # programs with equal windows may share one; the word keeps kinds of epoch apart

    def segment(self, rank: int | None) -> Segment:
        return self.segments[-1 if rank is None else min(rank, len(self.segments) - 1)]

    def comm_rank(self, rank: int) -> int:
        return self.ranks.index(rank) if self.ranks and rank >= 0 else rank


class Array(NamedTuple):
    """Elements of one predefined type, in a window or in local memory. Each rank has its own."""

    name: str
    datatype: str
    element: Representation
    length: int
    window: str | None = None
    offset: int = 0  # bytes into the window
    ranks: Ranks | None = None  # those that have it; by default all
    initial: tuple[Value, ...] = ()  # of a local array; a single value stands for all

    @property
    def size(self) -> int:
        return self.length * self.element.extent


class Argument(NamedTuple):
    """A buffer argument. In turn t of a Repeat, its address is the element `at + t * stride`."""

    array: str
    at: int
    stride: int
    shape: Shape
    absolute: bool = False  # passed as MPI_BOTTOM, with a datatype that holds its address
    view: tuple[str, int] | None = None  # another predefined type than the array's, and how many make an element


@dataclass(frozen=True, eq=False)
class Arguments:
    """The buffers of a call. Programs share these objects, so that the executor can keep what it makes of them."""

    target: Argument
    origin: Argument | None = None  # None: NULL and a count of 0
    result: Argument | None = None
    compare: Argument | None = None
    null_has_type: bool = False  # a missing origin has the real datatype, and not MPI_DATATYPE_NULL

    @property
    def local(self) -> list[Argument]:
        return [argument for argument in (self.origin, self.compare, self.result) if argument]


@dataclass(frozen=True, eq=False)
class _Step:
    ranks: Ranks | None = field(default=None, kw_only=True)  # those that take it; by default all
    line: int = field(default=0, kw_only=True)  # of the file that it was written in


@dataclass(frozen=True, eq=False)
class Call(_Step):
    """One of the six accumulate calls, Put or Get."""

    window: str
    name: str
    op: str | None
    peer: int
    arguments: Arguments
    entry: str = "binding"  # or int, large or pmpi


@dataclass(frozen=True, eq=False)
class Sync(_Step):
    """MPI_Win_<name>. `test` polls until it succeeds."""

    window: str
    name: str
    peers: Ranks = ()  # a group, or the one target of a lock or flush
    assertions: tuple[str, ...] = ()
    exclusive: bool = False


@dataclass(frozen=True, eq=False)
class Free(_Step):
    window: str


@dataclass(frozen=True, eq=False)
class Wait(_Step):
    """Completes all of this thread's requests. `mixed` is a Waitall with other kinds of request among them."""

    method: str = "waitall"


@dataclass(frozen=True, eq=False)
class Poll(_Step):
    """Reads one element with Fetch_and_op and a flush, again and again, until it holds this value."""

    window: str
    peer: int
    arguments: Arguments
    until: Value


@dataclass(frozen=True, eq=False)
class Attach(_Step):
    array: str
    detaches: bool = False


@dataclass(frozen=True, eq=False)
class Barrier(_Step):
    pass


@dataclass(frozen=True, eq=False)
class Message(_Step):
    """Sends or receives one byte. `poll` is the test procedure by which the receiver waits."""

    peer: int
    sends: bool
    poll: str | None = None


@dataclass(frozen=True, eq=False)
class Pause(_Step):
    seconds: float
    if_late: bool = False  # only the program's late rank pauses


@dataclass(frozen=True, eq=False)
class Store(_Step):
    array: str
    at: int
    values: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Load(_Step):
    array: str
    at: int
    expected: tuple[tuple[Value, ...], ...]  # for each element, all that it may hold


@dataclass(frozen=True, eq=False)
class Reuse(_Step):
    """Overwrites a local array."""

    array: str


@dataclass(frozen=True, eq=False)
class Bulk(_Step):
    """Acts on whole arrays, as the program's pattern or race says.

    `store` fills the window's array, and `load` checks it. `collect` checks the local arrays and overwrites the origin.
    """

    action: str


@dataclass(frozen=True, eq=False)
class Contend(_Step):
    """Each contender of the program's race makes its calls."""

    window: str
    entry: str = "binding"


@dataclass(frozen=True, eq=False)
class FreeTypes(_Step):
    pass


@dataclass(frozen=True, eq=False)
class Repeat(_Step):
    times: int
    steps: tuple["Step", ...]


@dataclass(frozen=True, eq=False)
class Threads(_Step):
    """Runs each list of steps in a thread of its own, and joins them."""

    bodies: tuple[tuple["Step", ...], ...]


Step = (
    Call | Sync | Free | Wait | Poll | Attach | Barrier | Message | Pause | Store | Load | Reuse | Bulk | Contend
    | FreeTypes | Repeat | Threads
)  # fmt: skip


class Program(NamedTuple):
    ranks: int
    windows: tuple[Window, ...]
    arrays: dict[str, Array]
    steps: tuple[Step, ...]  # each rank takes its own, in this order
    bulk: "Pattern | Race | None" = None
    # How the ranks of a launch are cast. Under `own`, each team has a communicator to itself. Under `peer`, `higher`,
    # `remote`, `self` and `race`, rank 0 is the target, and all teams share their window.
    teams: str = "own"
    threaded: bool = False  # it asks for MPI_THREAD_MULTIPLE
    late: int | None = None

    def window(self, name: str | None) -> Window:
        return next(window for window in self.windows if window.name == name)


def flattened(steps: tuple[Step, ...]) -> list[Step]:
    """Each step once, with those inside repeats and threads."""
    found: list[Step] = []
    for step in steps:
        found.append(step)
        for body in (step.steps,) if isinstance(step, Repeat) else step.bodies if isinstance(step, Threads) else ():
            found += flattened(body)
    return found
