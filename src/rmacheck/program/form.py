"""A program as plain data: windows, arrays, each rank's steps and what is checked. Every test takes this form.

Ranks are the program's own, counted from 0. Positions in arrays count elements.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from rmacheck.program.contents import Contents
from rmacheck.program.formula import Expression, Formula
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Representation, Value

Ranks = tuple[int, ...]
OWN, PROC_NULL = -1, -2  # as a step's peer: the rank that takes the step, and MPI_PROC_NULL
USER_OP = "USER"  # an operator from Op_create, which no valid program has
ANY_TRUE = "any true value"  # in an outcome, since the standard does not say which one an operator writes
WIDEST_ALIGNMENT = 16
MOST_CONTENDERS = 4  # more ranks make more teams, so narrow types stay in range at any scale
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
    """It is made before the first step, with all its regions attached. If no step frees it, it is freed afterwards."""

    name: str
    kind: str  # create, allocate, shared or dynamic
    segments: tuple[Segment, ...]  # by rank; the last one also stands for any further ranks
    ranks: Ranks | None = None  # of its communicator, in order; by default the program's own
    info: tuple[tuple[str, str], ...] = ()
    first_info: tuple[tuple[str, str], ...] = ()  # if it is made with these, Win_set_info gives it `info` at once
    attributes: bool = False  # its predefined attributes are checked
    queried: Ranks = ()  # those whose memory every rank asks for with Win_shared_query
    fortran: str = "none"  # or the binding through which it is made, and through which all calls on it go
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
    ranks: Ranks | None = None  # those that have it, by default all; the others leave out its stores and loads
    initial: Contents | None = None  # of a local array, at the start of each trial

    @property
    def size(self) -> int:
        return self.length * self.element.extent


class Argument(NamedTuple):
    """A buffer argument, whose address is that of the element `at`."""

    array: str
    at: Formula
    shape: Shape
    absolute: bool = False  # passed as MPI_BOTTOM, with a datatype that holds its address
    view: tuple[str, int] | None = None  # another predefined type than the array's, and how many make an element


class Arguments(NamedTuple):
    """The buffers of a call."""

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
    """One of the calls of calls.yaml. A peer that is an expression gives a rank of the program."""

    window: str
    name: str
    op: str | None
    peer: Formula
    arguments: Arguments


@dataclass(frozen=True, eq=False)
class Sync(_Step):
    """MPI_Win_<name>. `test` polls until it succeeds."""

    window: str
    name: str
    peers: tuple[Formula, ...] = ()  # a group, or the one target of a lock or flush
    assertions: tuple[str, ...] = ()
    exclusive: bool = False


@dataclass(frozen=True, eq=False)
class Free(_Step):
    window: str


@dataclass(frozen=True, eq=False)
class Wait(_Step):
    """Completes all of this thread's requests. `mixed` is a Waitall with other kinds of request among them.

    As soon as request number `turn` is complete, its `result` and `origin` are read and the origin is overwritten.
    The next load of their arrays is judged by what was read then.
    """

    method: str = "waitall"
    origin: Argument | None = None
    result: Argument | None = None


@dataclass(frozen=True, eq=False)
class Poll(_Step):
    """Reads one element with Fetch_and_op and a flush, again and again, until it holds this value."""

    window: str
    peer: int
    arguments: Arguments
    until: Value


@dataclass(frozen=True, eq=False)
class Progress(_Step):
    """An Iprobe that finds nothing. Only such a call obliges a spinning rank to serve the others."""


@dataclass(frozen=True, eq=False)
class Attach(_Step):
    array: str
    detaches: bool = False


@dataclass(frozen=True, eq=False)
class Barrier(_Step):
    sleeps: bool = False  # a waiting rank leaves its core to others


@dataclass(frozen=True, eq=False)
class Release(_Step):
    """A barrier from which the ranks start at one instant. From here on, a trial measures how often calls meet."""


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
    contents: Contents
    owner: int | None = None  # it reaches this rank's array, through the address from Win_shared_query


@dataclass(frozen=True, eq=False)
class Load(_Step):
    """Reads as many elements as `expected` has. Those that it leaves open are for the program's checks."""

    array: str
    at: int
    expected: Contents
    before: Contents | None = None  # for evidence: what they held before the calls
    untouched: bool = False  # no call may write any of them, so every byte counts
    owner: int | None = None  # as in a store


@dataclass(frozen=True, eq=False)
class Reuse(_Step):
    """Overwrites a local array."""

    array: str


@dataclass(frozen=True, eq=False)
class Note(_Step):
    """Adds a call to the history that a SerialOrder judges. The call is complete at its origin, and its buffers and
    the variables of its formulas are still as they were.
    """

    call: Call
    ordered: bool = True  # it took effect after the ordered calls that its thread has noted for the same location
    thread: int = 0


@dataclass(frozen=True, eq=False)
class Assign(_Step):
    """Sets a register, or an element of a local array of integers. Registers hold 64-bit signed integers."""

    place: Expression
    value: Formula


@dataclass(frozen=True, eq=False)
class FreeTypes(_Step):
    pass


@dataclass(frozen=True, eq=False)
class Repeat(_Step):
    times: int
    steps: tuple["Step", ...]
    variable: str = "turn"


@dataclass(frozen=True, eq=False)
class While(_Step):
    condition: Formula
    steps: tuple["Step", ...]
    most: int | None = None  # it ends after this many turns, whatever its condition


@dataclass(frozen=True, eq=False)
class If(_Step):
    condition: Formula
    steps: tuple["Step", ...]
    otherwise: tuple["Step", ...] = ()


@dataclass(frozen=True, eq=False)
class Threads(_Step):
    """Runs each list of steps in a thread of its own, and joins them."""

    bodies: tuple[tuple["Step", ...], ...]


Step = (
    Call | Sync | Free | Wait | Poll | Progress | Attach | Barrier | Release | Message | Pause | Store | Load | Reuse
    | Note | Assign | FreeTypes | Repeat | While | If | Threads
)  # fmt: skip


class Read(NamedTuple):
    """Elements that one rank gets from a load. They count from the load's first."""

    rank: int
    load: Load
    positions: tuple[int, ...]


class OneOf(NamedTuple):
    """The first elements of all reads together make one of the outcomes. So do their second elements, and so on."""

    reads: tuple[Read, ...]
    outcomes: tuple[tuple[Value, ...], ...]  # each with one value for each read


class SerialOrder(NamedTuple):
    """On each rank that takes both steps, each element goes from what was stored to what is loaded by some serial
    order of the calls that were noted for it, and that order explains all they fetched. Other elements keep every byte.
    """

    first: Store
    last: Load


class Trials(NamedTuple):
    """A race repeats its steps `least` times, and then until its calls have met so often, for up to `more` trials."""

    least: int
    meetings: int = 0
    more: int = 0
    # Under `free`, each call follows the last at once.
    # Under `in_step`, the ranks start their calls at nearly the same instants. Two loops over many elements seldom
    # collide otherwise, since the one that starts later waits for the other's cache lines and stays behind.
    # Under `abreast`, they also keep to the same number of calls, as they must if a location gets only a few.
    pace: str = "free"
    nearby: int = 8  # bytes apart at which calls still meet, since a processor may read and write a word together


class Program(NamedTuple):
    ranks: int
    windows: tuple[Window, ...]
    arrays: dict[str, Array]
    steps: tuple[Step, ...]  # each rank takes its own, in this order
    checks: tuple[OneOf | SerialOrder, ...] = ()  # of what several ranks saw, after the last step of each trial
    trials: Trials | None = None
    # How the ranks of a launch are put into teams, each of which runs a copy. Under `own`, each team has a communicator
    # to itself. Under `peer`, `higher`, `remote`, `self` and `race`, all teams share one window.
    teams: str = "own"
    roles: tuple[tuple[str, Ranks], ...] = ()  # names for some ranks, by which printed steps suit many programs
    entry: str = "binding"  # of its calls; or int, large or pmpi
    threaded: bool = False  # it asks for MPI_THREAD_MULTIPLE
    late: int | None = None
    runs: int = 1  # times that all of it is done, each with new windows, for a fault that comes only now and then

    def window(self, name: str | None) -> Window:
        return next(window for window in self.windows if window.name == name)


def bodies_of(step: Step) -> tuple[tuple[Step, ...], ...]:
    if isinstance(step, (Repeat, While)):
        return (step.steps,)
    if isinstance(step, If):
        return step.steps, step.otherwise
    return step.bodies if isinstance(step, Threads) else ()


def flattened(steps: tuple[Step, ...]) -> list[Step]:
    """Each step once, with those inside loops, branches and threads."""
    found: list[Step] = []
    for step in steps:
        found.append(step)
        for body in bodies_of(step):
            found += flattened(body)
    return found
