"""A recording: an application's windows, and the distinct calls and sequences of epochs on each."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from rmacheck.script.info import Info

OPENINGS = ("fence", "post", "start", "lock", "lock_all")
TARGETS = ("other", "self", "proc_null")


class Site(NamedTuple):
    """A place in the application, in words."""

    at: str = "an unknown place"
    called_from: tuple[str, ...] = ()  # its callers the first time, the innermost first


NO_SITE = Site()


@dataclass(frozen=True)
class Epoch:
    """An epoch as one rank sees it. It reads like `lock other exclusive NOCHECK` or `start self other other`."""

    opening: str
    assertions: tuple[str, ...] = ()
    exclusive: bool = False
    own: bool = False  # the rank is among its own peers
    others: int = 0
    exposed: bool = False  # a start, made inside the rank's own exposure epoch
    empty: bool = False  # it had no call
    tested: bool = False  # a post, ended by Win_test

    @property
    def is_passive(self) -> bool:
        return self.opening.startswith("lock")

    @property
    def closing(self) -> str:
        return {"start": "complete", "lock": "unlock", "lock_all": "unlock_all"}.get(self.opening, "fence")

    def unasserted(self) -> Self:
        return replace(self, assertions=())

    def __str__(self) -> str:
        peers = [*(["self"] if self.own else []), *("other" for _ in range(self.others))]
        marks = [name for name in ("exclusive", "exposed", "empty", "tested") if getattr(self, name)]
        return " ".join([self.opening, *peers, *marks, *self.assertions])


class Example(NamedTuple):
    """The buffers of one call."""

    elements: int
    layout: str = "plain"
    origin_layout: str = "plain"
    result_layout: str = "plain"
    result_elements: int | None = None  # if the result buffer has room to spare

    @property
    def layouts(self) -> tuple[str, str, str]:
        return self.layout, self.origin_layout, self.result_layout


@dataclass(frozen=True)
class CallUse:
    call: str
    op: str | None
    datatype: str
    examples: tuple[Example, ...]  # the shortest and the longest
    epoch: Epoch
    targets: tuple[str, ...] = ("other",)
    completions: tuple[str, ...] = ()  # such as `flush`, `waitall` or `fence NOSUCCEED`
    pending: int = 1
    origins: int = 1  # that aimed accumulates at the same part of one target
    threads: bool = False
    times: int = 1
    site: Site = NO_SITE


@dataclass(frozen=True)
class SequenceUse:
    first: Epoch
    then: Epoch
    same_peers: bool = True
    barrier: bool = False  # the rank passed an MPI_Barrier between them
    times: int = 1
    site: Site = NO_SITE


class Sizes(NamedTuple):
    """Of one window: the bytes and the displacement unit of each of its first ranks."""

    parts: tuple[int, ...]
    units: tuple[int, ...] = (1,)  # the last stands for the rest

    def unit(self, rank: int) -> int:
        return self.units[min(rank, len(self.units) - 1)]

    def __str__(self) -> str:
        units = "" if self.units == (1,) else f" in units of {' '.join(map(str, self.units))}"
        return " ".join(map(str, self.parts)) + units


@dataclass(frozen=True)
class WindowUse:
    """All windows that one place in the application made, as far as they differ only in size."""

    kind: str
    ranks: int
    sizes: tuple[Sizes, ...] = ()
    info: Info = ()
    calls: tuple[CallUse, ...] = ()
    sequences: tuple[SequenceUse, ...] = ()
    times: int = 1
    site: Site = NO_SITE


class Remark(NamedTuple):
    """A use that no test stands for."""

    what: str
    why: str
    times: int = 0
    at: str = ""


@dataclass
class Recording:
    command: str
    library: str = ""
    ranks: int = 0
    multiple: bool = False  # it had MPI_THREAD_MULTIPLE
    windows: list[WindowUse] = field(default_factory=list)
    not_recorded: list[Remark] = field(default_factory=list)
    misuse: list[Remark] = field(default_factory=list)


def call_in_words(call: str, op: str | None, datatype: str | None) -> str:
    with_op = f" with MPI_{op}" if op else ""
    return f"MPI_{call.capitalize()}{with_op}{f' on MPI_{datatype}' if datatype else ''}"
