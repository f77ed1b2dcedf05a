"""Turns a block of calls into the arguments that mpi4py takes. Doing so early lets the calls come close together."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

from rmacheck.execute.derived import DerivedTypes
from rmacheck.execute.memory import LocalMemory
from rmacheck.execute.predefined import handle_of
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role
from rmacheck.program.blocks import inputs_of
from rmacheck.program.contents import Cells
from rmacheck.program.form import OWN, PROC_NULL, USER_OP, Argument, Call, Program, Step
from rmacheck.program.formula import evaluate
from rmacheck.program.loops import Turns, turns_of

_APART = 1 << 40  # more bytes than any window has


class BoundCall(NamedTuple):
    call: str
    origin: Any
    compare: Any
    result: Any
    rank: int
    target: tuple[int, int, MPI.Datatype]
    disp: int
    op: MPI.Op


_as_bound: Callable[[tuple[Any, ...]], BoundCall] = partial(tuple.__new__, BoundCall)  # BoundCall._make, but in C


class OutOfRange(Exception):
    """A register names an element or a rank that does not exist, so the library must have fetched a wrong value."""


@cache
def operator(name: str | None) -> MPI.Op:
    if name == USER_OP:
        return MPI.Op.Create(lambda *_: None, commute=True)
    found: MPI.Op = getattr(MPI, name or "OP_NULL")
    return found


class _Span(NamedTuple):
    """Where the turns of one call are aimed."""

    order: Cells
    at: Cells
    base: int  # the array's first byte, where all windows of all ranks are numbered together
    bounds: tuple[int, int]
    extent: int


def _order_of_issue(spans: list[_Span]) -> Cells:
    return np.concatenate([span.order for span in spans]).argsort()


class BoundBlock:
    def __init__(self, calls: list[BoundCall], spans: list[_Span]) -> None:
        self.calls, self._spans = calls, spans

    @cached_property
    def reach(self) -> Cells:
        """For each call, the first and last of its target's bytes. Only races ask."""
        parts = [base + (at[:, None] + bounds) * extent - (0, 1) for _, at, base, bounds, extent in self._spans]
        return np.concatenate(parts)[_order_of_issue(self._spans)]


class Binder:
    def __init__(self, program: Program, role: Role, windows: dict[str, OpenWindow], memory: LocalMemory) -> None:
        self._program, self._role, self._windows, self._memory = program, role, windows, memory
        self._types: DerivedTypes | None = None
        self._with_types: dict[Any, BoundBlock] = {}  # no other case can use these, since it frees its datatypes
        # All that bound calls depend on, besides their steps.
        self._setting = (
            role,
            *[window.addressing for window in windows.values()],
            *[(array.datatype, array.offset) for array in program.arrays.values() if array.window],
        )

    def free_types(self) -> None:
        if self._types:
            self._types.free()
            self._with_types.clear()

    def comm_rank(self, window: str, peer: int) -> int:
        opened = self._windows[window]
        if peer in (OWN, PROC_NULL):
            return opened.rank if peer == OWN else MPI.PROC_NULL
        return opened.wanted.comm_rank(peer) if opened.wanted.ranks else self._role.peers[peer]

    def check_peer(self, window: str, peer: int) -> None:
        if peer not in (self._windows[window].wanted.ranks or range(self._program.ranks)):
            raise OutOfRange(f"rank {peer}")

    def _check_range(self, turns: Turns, call: Call) -> None:
        if not isinstance(call.peer, int):
            self.check_peer(call.window, evaluate(call.peer, turns.variables))
        for argument in (call.arguments.target, *call.arguments.local):
            (low, high), array = argument.shape.bounds, self._program.arrays[argument.array]
            at = evaluate(argument.at, turns.variables)
            if np.min(at) + low < 0 or np.max(at) + high > array.length:
                raise OutOfRange(f"{array.name}[{np.max(at)}]")

    def _derived(self) -> DerivedTypes:
        self._types = self._types or DerivedTypes()
        return self._types

    def _datatype(self, argument: Argument) -> MPI.Datatype:
        array = self._program.arrays[argument.array]
        base = handle_of(argument.view[0] if argument.view else array.datatype)
        return self._derived().of(base, array.element.extent, argument.shape) if argument.shape.levels else base

    def _buffers(self, turns: Turns, argument: Argument) -> Iterable[Any]:
        extent, count = self._program.arrays[argument.array].element.extent, argument.shape.count
        views, datatype = self._memory.views(argument.array, extent, turns.each(argument.at)), self._datatype(argument)
        if argument.absolute:
            return [(MPI.BOTTOM, 1, self._derived().absolute(datatype, count, MPI.Get_address(view))) for view in views]
        return zip(views, repeat(count * argument.view[1] if argument.view else count), repeat(datatype))

    def _bind(self, turns: Turns, call: Call) -> tuple[Iterable[BoundCall], _Span]:
        target, origin, result, compare, null_has_type = call.arguments
        array, window = self._program.arrays[target.array], self._windows[call.window]
        peer, extent, at = evaluate(call.peer, turns.variables), array.element.extent, turns.each(target.at)
        owner = turns.variables["rank"] if peer == OWN else max(peer, 0)
        start, unit = window.starts[self.comm_rank(call.window, owner)], window.wanted.segment(owner).unit
        disps = [(start + array.offset + first * extent) // unit for first in at.tolist()]
        missing = repeat((None, 0, handle_of(array.datatype) if null_has_type else MPI.DATATYPE_NULL))
        local = [self._buffers(turns, one) if one else missing for one in (origin, compare, result)]
        targets = zip(disps, repeat(target.shape.count), repeat(self._datatype(target)))
        rank, op = self.comm_rank(call.window, peer), operator(call.op)
        base = (self._program.windows.index(window.wanted) * self._program.ranks + owner) * _APART + array.offset
        span = _Span(turns.order, at, base, target.shape.bounds, extent)
        return map(_as_bound, zip(repeat(call.name), *local, repeat(rank), targets, disps, repeat(op))), span

    def _bind_block(self, step: Step, variables: dict[str, int]) -> BoundBlock:
        every, columns, spans = list(turns_of(step, {"rank": self._role.rank, **variables})), [], []
        for turns in every:
            assert isinstance(turns.step, Call)
            if variables:
                self._check_range(turns, turns.step)
            column, span = self._bind(turns, turns.step)
            columns.append(column)
            spans.append(span)
        calls = list(chain.from_iterable(columns))
        if len(every) > 1:
            calls = [calls[position] for position in _order_of_issue(spans).tolist()]
        return BoundBlock(calls, spans)

    def bound(self, step: Step, variables: dict[str, int]) -> BoundBlock:
        """`variables` has the step's inputs, and may have more."""
        inputs = {name: variables[name] for name in inputs_of(step)}
        key = self._setting, *inputs.values()
        shared = self._memory.bound.setdefault(step, {})
        if block := shared.get(key) or self._with_types.get((step, key)):
            return block
        block = self._bind_block(step, inputs)
        if self._types:
            self._with_types[step, key] = block
        else:
            shared[key] = block
        return block
