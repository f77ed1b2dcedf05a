"""The parts of a script."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from rmacheck.standard.representation import Value

ANY_CALL, ANY_OP = "$call", "$op"
VARIED = ("window", "call", "op", "datatype", "late")  # in the order of an id
WINDOW_KINDS = ("create", "allocate", "shared", "dynamic")
RELATIVE_RANKS, GROUPS = ("self", "next", "previous"), ("all", "others")
ONLY_WINDOW = "win"
Variation = dict[str, Any]  # one value for each key that a script varies


class Place(NamedTuple):
    """As in `x`, `x[2]@1`, `x[2..5]@next` or `x[task]@victim`."""

    variable: str
    first: int | None = None
    last: int | None = None
    rank: str | None = None
    formula: str | None = None  # of the element, in place of `first`


class Statement(NamedTuple):
    """A step as it is written. A value that is text is a formula.

    The verb `set` gives a register its one value. A block has a body: `repeat` takes it `count` times, and `if`,
    `while` and `until` have their condition as their value, and the most turns as their `count`.
    """

    verb: str
    place: Place | None = None
    op: str | None = None
    values: tuple[Value, ...] = ()
    peers: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    # These are written as key=value.
    count: int | None = None  # type: ignore[assignment]
    layout: str = "plain"
    origin_layout: str = "plain"
    result_layout: str = "plain"
    result_count: int | None = None
    compare: Value = None
    until: Value = None
    by: str | None = None
    on: str | None = None
    # These are not.
    register: str | None = None  # which it sets to what it fetches, to its value or to the turn
    body: tuple["Line", ...] = ()
    otherwise: tuple["Line", ...] = ()

    @property
    def is_queried(self) -> bool:
        """Whether it loads or stores through the address from Win_shared_query."""
        return self.verb in ("load", "store") and bool(self.place and self.place.rank)

    @property
    def formulas(self) -> list[str]:
        peers = (*self.peers, self.place and self.place.rank)
        found = [peer for peer in peers if peer and not peer.isdigit() and peer not in (*RELATIVE_RANKS, *GROUPS)]
        values = (*self.values, self.compare, self.until, self.place and self.place.formula)
        return found + [value for value in values if isinstance(value, str)]


class Part(NamedTuple):
    """What one thread does in a line."""

    statements: tuple[Statement, ...]
    times: int = 1


class Line(NamedTuple):
    ranks: tuple[int, ...] | None  # None: all
    parts: tuple[Part, ...]  # several run in threads
    number: int = 0  # in its file


class Nested(NamedTuple):
    """A statement, and where it stands."""

    statement: Statement
    line: Line  # with the ranks that take it
    part: Part
    blocks: tuple[tuple[Statement, bool], ...]  # around it, outermost first, each with whether it is in the `else`


def nested(lines: tuple[Line, ...], blocks: tuple[tuple[Statement, bool], ...] = ()) -> Iterator[Nested]:
    """Each statement in the order of writing, so that a block comes before those inside it."""
    for line in lines:
        for part in line.parts:
            for statement in part.statements:
                yield Nested(statement, line, part, blocks)
                if statement.body:
                    for inner, is_else in ((statement.body, False), (statement.otherwise, True)):
                        taken = tuple(each._replace(ranks=line.ranks) for each in inner)
                        yield from nested(taken, (*blocks, (statement, is_else)))


class Variable(NamedTuple):
    name: str
    datatype: str | None  # None: the varied one
    length: int = 1
    initial: tuple[Value, ...] = (0,)
    at: int | None = None  # bytes into its window; by default it follows the one before


class WindowPlan(NamedTuple):
    name: str
    variables: tuple[Variable, ...]
    kind: str | None = None  # None: the varied one
    ranks: tuple[int, ...] | None = None
    info: tuple[tuple[str, str], ...] = ()
    unified: bool = False
    exact: bool = False  # it has just its variables' bytes, and the alignment of its base is checked
    # In bytes, by rank; the last stands for the rest. A dynamic window has neither.
    sizes: tuple[int, ...] = ()
    units: tuple[int, ...] = ()
    first_info: tuple[tuple[str, str], ...] = ()  # it is made with these, and Win_set_info then gives it `info`
    attributes: bool = False  # its predefined attributes are checked


@dataclass(frozen=True, eq=False)
class Script:
    name: str
    ranks: int
    windows: tuple[WindowPlan, ...]
    lines: tuple[Line, ...]
    varied: dict[str, list[Any]] = field(default_factory=dict)
    says: str = ""
    rules: tuple[str, ...] = ()  # the one that a wrong value breaks, and others that are checked in passing
    multiple: bool = False  # it asks for MPI_THREAD_MULTIPLE even without threads
    file: str = ""
    trials: int = 0  # if any, it is a race, and runs at least this often
    runs: int = 1  # times that all of it is done, each with new windows

    @cached_property
    def statements(self) -> list[Statement]:
        return [each.statement for each in nested(self.lines)]

    @cached_property
    def is_straight(self) -> bool:
        """Whether it has no register, formula or block."""
        return not any(each.register or each.body or each.formulas for each in self.statements)

    @cached_property
    def least_ranks(self) -> int:
        """Enough for those that it names by number."""
        peers = [peer for each in self.statements for peer in (*each.peers, each.place and each.place.rank) if peer]
        groups = [*(window.ranks for window in self.windows), *(line.ranks for line in self.lines)]
        listed = [rank for group in groups for rank in group or ()]
        listed += [len(given) - 1 for window in self.windows for given in (window.sizes, window.units)]
        return max([1, *listed, *(int(peer) for peer in peers if peer.isdigit())]) + 1

    @cached_property
    def threaded(self) -> bool:
        return self.multiple or any(len(line.parts) > 1 for line in self.lines)

    @cached_property
    def polls(self) -> bool:
        """Whether a rank that only calls test procedures may have to serve another epoch than the one it tests."""
        verbs = {statement.verb for statement in self.statements}
        for_messages = any(statement.by and not statement.by.startswith("wait") for statement in self.statements)
        other_epochs = len(self.windows) > 1 or not verbs.isdisjoint(("lock", "lock_all"))
        return for_messages or not verbs.isdisjoint(("poll", "while", "until")) or ("test" in verbs and other_epochs)

    @cached_property
    def _queried_places(self) -> list[Place]:
        return [each.place for each in self.statements if each.place and each.is_queried]

    def queried_ranks(self, window: WindowPlan) -> set[str]:
        """As they are written, the ranks whose part of this window is loaded or stored through Win_shared_query."""
        names = {variable.name for variable in window.variables}
        return {place.rank for place in self._queried_places if place.rank and place.variable in names}

    def variations(self) -> Iterator[Variation]:
        names = [name for name in VARIED if name in self.varied]
        return (dict(zip(names, values)) for values in product(*(self.varied[name] for name in names)))
