"""How C spells the steps of a program."""

import textwrap
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, assert_never

from rmacheck.emit.c.calls import NO_BUFFER, Buffer, Invocation, function_name
from rmacheck.emit.c.layouts import DerivedTypes, times, total
from rmacheck.emit.c.values import Spelling
from rmacheck.program import form
from rmacheck.program.form import OWN, PROC_NULL, USER_OP, Argument, Arguments, Call, Program, Ranks, Step, Sync, Window
from rmacheck.standard.layout import shape
from rmacheck.standard.tables import RMA_CALLS

_INDENT = "    "


def under(head: str, body: str) -> str:
    """A C statement that controls `body`, with braces unless the body is a single call or assignment."""
    body = body.strip("\n")
    if not head or not body:
        return body
    if body.count(";") == 1 and not body.startswith(("if", "for", "while", "/*")):
        return f"{head}\n{textwrap.indent(body, _INDENT)}"
    return f"{head} {{\n{textwrap.indent(body, _INDENT)}\n}}"


class WindowNames(NamedTuple):
    """A prefix keeps a user's name apart from C's own."""

    win: str
    base: str
    memory: str
    start: str
    comm: str


class Source:
    """What the templates need of a program. Subclasses spell the steps that read or write its arrays."""

    template: str
    reports_errors = False

    def __init__(self, program: Program, spellings: dict[str, Spelling], uses: Iterable[Argument]) -> None:
        self.program, self.spellings = program, spellings
        self.types = DerivedTypes((use.array, self.spelling(use.array), use.shape) for use in uses)
        self.every_step = form.flattened(program.steps)
        self.calls = [step for step in self.every_step if isinstance(step, Call)]
        self.absolute: Argument | None = None
        self._own: dict[str, str] = {}

    def spelling(self, array: str) -> Spelling:
        return self.spellings[self.program.arrays[array].datatype]

    def in_bytes(self, size: int) -> str:
        """A size or offset in a window."""
        return str(size)

    def names(self, window: Window) -> WindowNames:
        suffix = "" if len(self.program.windows) == 1 else f"_{window.name}"
        comm = f"team{suffix}" if window.ranks else "comm"
        return WindowNames(f"win{suffix}", f"base{suffix}", f"memory{suffix}", f"start{suffix}", comm)

    @property
    def entries(self) -> set[str]:
        return {step.entry for step in self.every_step if isinstance(step, Call | form.Contend)}

    @property
    def call_names(self) -> list[str]:
        return list(dict.fromkeys(call.name for call in self.calls))

    @cached_property
    def large_count_forms(self) -> list[str]:
        """The functions whose _c form mpi4py takes where there is one."""
        calls = [name for name in self.call_names if not RMA_CALLS[name].single and self.entries == {"binding"}]
        absolute = ["MPI_Type_create_hindexed"] if self.absolute else []
        constructors = [name for made in self.types.constructions for name in made.functions if name != "MPI_Type_dup"]
        return list(dict.fromkeys([*(function_name(call, "int") for call in calls), *constructors, *absolute]))

    @property
    def has_threads(self) -> bool:
        return any(isinstance(step, form.Threads) for step in self.every_step)

    @property
    def has_groups(self) -> bool:
        return any(isinstance(step, Sync) and step.name in ("post", "start") for step in self.every_step)

    def rank(self, rank: int) -> str:
        return str(rank) if self.program.teams in ("own", "race") and rank else ("TARGET", "ORIGIN")[rank]

    def peer(self, window: str, peer: int) -> str:
        if peer in (OWN, PROC_NULL):
            return "rank" if peer == OWN else "MPI_PROC_NULL"
        return self.rank(self.program.window(window).comm_rank(peer))

    def condition(self, ranks: Ranks | None) -> str:
        everyone = ranks is None or len(ranks) == self.program.ranks
        return "" if everyone else " || ".join(f"rank == {self.rank(rank)}" for rank in ranks or ())

    def steps(self, steps: Iterable[Step], own: dict[str, str] | None = None) -> str:
        """One `if` for each run of steps that the same ranks take. `own` has the template's C for whole arrays."""
        self._own = self._own if own is None else own
        spelt = [(self.condition(step.ranks), text.strip("\n")) for step in steps if (text := self.step(step)).strip()]
        return "\n".join(
            under(condition and f"if ({condition})", "\n".join(text for _, text in run))
            for condition, run in groupby(spelt, key=lambda pair: pair[0])
        )

    def step(self, step: Step) -> str:
        match step:
            case Call():
                return self._checked(
                    str(self.invocation(step.window, step.name, step.op, step.peer, step.arguments, step.entry))
                )
            case Sync():
                return self._sync(step)
            case form.Free():
                return f"MPI_Win_free(&{self.names(self.program.window(step.window)).win});"
            case form.Barrier():
                return "MPI_Barrier(comm);"
            case form.Pause():
                late = step.if_late and f"if (rank == {self.program.late})"
                return under(late or "", f"usleep({round(step.seconds * 1e6)});")
            case form.Repeat():
                going = " && !errors" * self.reports_errors
                return under(f"for (long turn = 0; turn < {step.times}{going}; turn++)", self.steps(step.steps))
            case form.FreeTypes():
                return self.types.frees
            case form.Bulk():
                return self._own[step.action]
            case form.Contend() | form.Wait() | form.Message() | form.Poll() | form.Threads():
                return self.data_step(step)
            case form.Store() | form.Load() | form.Reuse() | form.Attach():
                return self.data_step(step)
            case _:
                assert_never(step)

    def data_step(self, step: Step) -> str:
        return self._own[type(step).__name__.lower()]

    def _checked(self, call: str) -> str:
        return f"report({textwrap.indent(call, ' ' * 7).lstrip()});" if self.reports_errors else f"{call};"

    def _sync(self, step: Sync) -> str:
        names = self.names(self.program.window(step.window))
        if step.name == "test":
            return f"for (int done = 0; !done;)\n{_INDENT}MPI_Win_test({names.win}, &done);"
        arguments = [self.peer(step.window, peer) for peer in step.peers]
        if step.name in ("post", "start"):
            listed = f"(int[]){{{', '.join(arguments)}}}" if arguments else "NULL"
            arguments = [f"group({names.comm}, {len(arguments)}, {listed})"]
        if step.name == "lock":
            arguments.insert(0, "MPI_LOCK_EXCLUSIVE" if step.exclusive else "MPI_LOCK_SHARED")
        if step.name in ("fence", "post", "start", "lock", "lock_all"):
            arguments.append(" | ".join(f"MPI_MODE_{name}" for name in step.assertions) or "0")
        return self._checked(f"MPI_Win_{step.name}({', '.join([*arguments, names.win])})")

    @staticmethod
    def index(argument: Argument) -> str:
        return total(argument.at, times(argument.stride, "turn"))

    def address(self, argument: Argument) -> str:
        raise NotImplementedError

    def displacement(self, target: Argument, peer: int) -> str:
        raise NotImplementedError

    def datatype(self, argument: Argument) -> str:
        return self.types.handle(self.spelling(argument.array), argument.shape)

    def _buffer(self, argument: Argument | None) -> Buffer:
        if argument is None:
            return NO_BUFFER
        if argument.absolute:
            return Buffer("MPI_BOTTOM", 1, "absolute[turn]")
        if argument.view:
            return Buffer(self.address(argument), argument.view[1] * argument.shape.count, f"MPI_{argument.view[0]}")
        return Buffer(self.address(argument), argument.shape.count, self.datatype(argument))

    def invocation(
        self, window: str, name: str, op: str | None, peer: int, arguments: Arguments, entry: str = "binding"
    ) -> Invocation:
        target, origin = arguments.target, self._buffer(arguments.origin)
        if arguments.null_has_type:
            origin = origin._replace(datatype=self.datatype(target._replace(shape=shape("plain", 0))))
        return Invocation(
            name,
            entry,
            "user_op" if op == USER_OP else f"MPI_{op}",
            self.peer(window, peer),
            Buffer(self.displacement(target, peer), target.shape.count, self.datatype(target)),
            origin,
            self._buffer(arguments.result),
            self._buffer(arguments.compare),
            self.names(self.program.window(window)).win,
        )


class SharedWindowSource(Source):
    """For a program whose rank 0 is the target, and whose one window holds the array `target`."""

    def __init__(
        self, program: Program, ops: Iterable[str | None], uses: Iterable[Argument], *, as_truth: bool
    ) -> None:
        self.window, self.array = program.windows[0], program.arrays["target"]
        as_bits = any(op in ("BAND", "BOR", "BXOR") for op in ops) and self.array.element.kind != "real"
        spelling = Spelling(self.array.datatype, self.array.element, as_bits, as_truth)
        super().__init__(program, {self.array.datatype: spelling}, uses)
        self.has_start = self.window.shifts or self.window.kind == "dynamic"
        self.is_target = self.condition((0,)) or "1"

    def in_bytes(self, size: int) -> str:
        return self.spelling("target").in_bytes(size)

    def at(self, index: str) -> str:
        """The displacement of an element of the target array."""
        offset = total(self.in_bytes(self.array.offset), f"({index}) * (MPI_Aint)sizeof(element)")
        if self.window.kind == "dynamic":
            return f"MPI_Aint_add(start, {offset})"
        unit = self.window.segments[0].unit
        return f"({offset}) / {self.in_bytes(unit)}" if unit > 1 else total("start" if self.has_start else 0, offset)

    def displacement(self, target: Argument, peer: int) -> str:
        return self.at(self.index(target))
