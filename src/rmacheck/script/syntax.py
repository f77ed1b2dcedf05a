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
ONLY_WINDOW = "win"
Variation = dict[str, Any]  # one value for each key that a script varies


class Place(NamedTuple):
    """As in `x`, `x[2]@1` or `x[2..5]@next`."""

    variable: str
    first: int | None = None
    last: int | None = None
    rank: str | None = None


class Statement(NamedTuple):
    verb: str
    place: Place | None = None
    op: str | None = None
    values: tuple[Value, ...] = ()
    peers: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    # The rest are written as key=value.
    count: int | None = None  # type: ignore[assignment]
    layout: str = "plain"
    origin_layout: str = "plain"
    result_layout: str = "plain"
    result_count: int | None = None
    compare: Value = None
    until: Value = None
    by: str | None = None
    on: str | None = None


class Part(NamedTuple):
    """What one thread does in a line."""

    statements: tuple[Statement, ...]
    times: int = 1


class Line(NamedTuple):
    ranks: tuple[int, ...] | None  # None: all
    parts: tuple[Part, ...]  # several run in threads
    number: int = 0  # in its file


class Variable(NamedTuple):
    name: str
    datatype: str | None  # None: the varied one
    length: int = 1
    initial: tuple[Value, ...] = (0,)


class WindowPlan(NamedTuple):
    name: str
    variables: tuple[Variable, ...]
    kind: str | None = None  # None: the varied one
    ranks: tuple[int, ...] | None = None
    info: tuple[tuple[str, str], ...] = ()
    unified: bool = False
    exact: bool = False  # it has just its variables' bytes, and the alignment of its base is checked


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

    @cached_property
    def statements(self) -> list[Statement]:
        return [statement for line in self.lines for part in line.parts for statement in part.statements]

    @cached_property
    def is_straight(self) -> bool:
        """Whether it has no register, formula or block."""
        return True

    @cached_property
    def threaded(self) -> bool:
        return self.multiple or any(len(line.parts) > 1 for line in self.lines)

    @cached_property
    def polls(self) -> bool:
        """Whether a rank that only calls test procedures may have to serve another epoch than the one it tests."""
        verbs = {statement.verb for statement in self.statements}
        for_messages = any(statement.by and not statement.by.startswith("wait") for statement in self.statements)
        other_epochs = len(self.windows) > 1 or not verbs.isdisjoint(("lock", "lock_all"))
        return for_messages or "poll" in verbs or ("test" in verbs and other_epochs)

    def variations(self) -> Iterator[Variation]:
        names = [name for name in VARIED if name in self.varied]
        return (dict(zip(names, values)) for values in product(*(self.varied[name] for name in names)))
