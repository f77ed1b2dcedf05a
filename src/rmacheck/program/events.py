"""What following a program records: who did what, what came before it, and which rules were broken."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rmacheck.program.form import Call, Poll, Step, Window
from rmacheck.program.formula import Variables
from rmacheck.program.work import Work
from rmacheck.standard.tables import clauses

Clock = tuple[int, ...]  # for each thread, how many of its steps are known to be over
OF_FORMULAS = "FORMULA"  # stands where a breach has its rule, if the rule is rmacheck's own and not MPI's
ORDERINGS = frozenset(["rar", "raw", "war", "waw"])


def joined(*clocks: Clock) -> Clock:
    return tuple(map(max, *clocks)) if len(clocks) > 1 else clocks[0]


@dataclass(eq=False, slots=True)
class Event:
    """One rank's taking of a step."""

    step: Step
    top: int  # the position in the program's steps of the step itself, or of the one that holds it
    rank: int
    thread: int
    tick: int
    variables: Variables  # its rank, and the turns of the loops around it
    sure: Clock  # what has happened by its end, in any library
    may: Clock  # what it waits for, in a library where each call that may block does

    @property
    def before_its_end(self) -> Clock:
        return (*self.sure[: self.thread], self.tick - 1, *self.sure[self.thread + 1 :])

    def precedes(self, clock: Clock) -> bool:
        return clock[self.thread] >= self.tick


class Breach(NamedTuple):
    rule: str
    says: str
    steps: tuple[tuple[int, Step], ...] = ()  # the rank and step that break the rule, then any that they conflict with

    @property
    def is_open(self) -> bool:
        """Whether it is a point that the standard leaves open, and not a broken rule."""
        return self.rule != OF_FORMULAS and clauses()[self.rule].binds == "open"


def breaks_a_rule(breaches: Iterable[Breach]) -> bool:
    return not all(breach.is_open for breach in breaches)


class Broken(Exception):
    """Ends a search at the first broken rule."""

    def __init__(self, rule: str, says: str, *steps: tuple[int, Step]) -> None:
        self.breach = Breach(rule, says, steps)


def breach_by(rule: str, says: str, events: Iterable[Event]) -> Breach:
    return Breach(rule, says, tuple((event.rank, event.step) for event in events))


@dataclass(eq=False, slots=True)
class Lock:
    """One rank's lock on one target, from the call that takes it to the call that gives it up."""

    window: str
    target: int
    exclusive: bool
    unchecked: bool
    taken: Event
    first_flush: Event | None = None  # a library may put off taking the lock until then
    held: Event | None = None  # the first step that shows it to be held
    released: Event | None = None

    def excludes(self, other: "Lock") -> bool:
        same_target = self.target == other.target and self.window == other.window
        return same_target and self.taken.rank != other.taken.rank and (self.exclusive or other.exclusive)


@dataclass(eq=False, slots=True)
class Exposure:
    window: str
    target: int
    opened: Event
    closed: Event | None = None


@dataclass(eq=False, slots=True)
class Access:
    """A read or write of some elements of one rank's array."""

    kind: str  # load, store, attach, get, put or accumulate
    event: Event
    owner: int
    array: str
    elements: int  # one bit for each
    start: Clock  # it takes effect after all this
    ends: list[Event] = field(default_factory=list)  # it is over once any of these is
    # A load or store in a window is seen by RMA, and sees RMA, only by way of synchronisation calls.
    published: Event | None = None
    refreshed: Clock | None = None
    fences: int = 0  # that its rank has passed in its window
    lock: Lock | None = None
    call: Call | Poll | None = None
    starts: tuple[int, ...] = ()  # the elements at which a call's target buffers start
    overlaps_itself: bool = False  # it stands for several turns of a loop, and two of them meet
    op: str | None = None
    done_at_origin: Event | None = None
    seen_by: list["Access"] = field(default_factory=list)  # polls that end only once it has taken effect
    number: int = 0  # in its trace
    remote: bool = field(init=False)
    queried: bool = field(init=False)  # it is a load or store in another rank's memory
    writes: bool = field(init=False)
    fetches: bool = False

    def __post_init__(self) -> None:
        self.remote = self.kind in ("get", "put", "accumulate")
        self.queried = not self.remote and self.owner != self.event.rank
        self.writes = self.kind not in ("load", "get") and self.op != "NO_OP"

    @property
    def reads(self) -> bool:
        """Whether the program gets to see what it finds."""
        return self.fetches or not self.writes

    def over_before(self, later: "Access") -> bool:
        if (self.queried or later.queried) and not (self.remote or later.remote or self.event.rank == later.event.rank):
            return bool(self.published and later.refreshed and self.published.precedes(later.refreshed))
        if not self.remote and later.remote and self.writes:
            return bool(self.published and self.published.precedes(later.start))
        clock = later.refreshed if self.remote and self.writes and later.refreshed else later.start
        for end in self.ends:  # noqa: SIM110 - any() costs twice as much, and this is the validator's commonest question
            if end.precedes(clock):
                return True
        return False

    def usually_before(self, later: "Access") -> bool:
        """Whether it comes first if fences hold ranks back, and a store in shared memory shows without any call."""
        return self.fences < later.fences or any(end.precedes(later.start) for end in self.ends)

    def excludes(self, other: "Access") -> bool:
        """Whether locks keep the two apart, in an order that is not known."""
        return bool(self.lock and other.lock and self.lock.excludes(other.lock))


def kept_orderings(window: Window) -> frozenset[str]:
    listed = dict(window.info).get("accumulate_ordering")
    return ORDERINGS if listed is None else frozenset(listed.split(","))


def keeps_order(window: Window, a: Access, b: Access) -> bool:
    """Whether two accumulates take effect in their order of issue. A fetching update needs all four orderings."""
    if a.kind != "accumulate" or b.kind != "accumulate" or a.event.rank != b.event.rank:
        return False
    if not a.event.precedes(b.start):
        return False
    kept = kept_orderings(window)
    if (a.writes and a.fetches) or (b.writes and b.fetches):
        return kept == ORDERINGS
    return f"{'w' if b.writes else 'r'}a{'w' if a.writes else 'r'}" in kept


@dataclass
class Trace:
    """Accesses are in an order in which they could have happened."""

    accesses: list[Access] = field(default_factory=list)
    locks: list[Lock] = field(default_factory=list)
    exposures: list[Exposure] = field(default_factory=list)
    attaches: list[Event] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)
    work: Work = field(default_factory=Work)

    def breach(self, rule: str, says: str, *events: Event) -> None:
        self.breaches.append(breach_by(rule, says, events))
