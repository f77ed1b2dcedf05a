"""Turns a block of calls into the arguments that mpi4py takes. Doing so early lets the calls come close together."""

from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import repeat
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
_NOWHERE = np.zeros((0, 2), np.int64)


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


class BoundBlock(NamedTuple):
    calls: list[BoundCall]
    reach: Cells  # in a race: for each call, the first and last of its target's bytes, numbered across all windows


class Binder:
    def __init__(self, program: Program, role: Role, windows: dict[str, OpenWindow], memory: LocalMemory) -> None:
        self._program, self._role, self._windows, self._memory = program, role, windows, memory
        self._types: DerivedTypes | None = None
        self._blocks: dict[Any, BoundBlock] = {}

    def free_types(self) -> None:
        if self._types:
            self._types.free()
            self._blocks.clear()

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

    def _buffers(self, turns: Turns, argument: Argument) -> list[Any]:
        extent, count = self._program.arrays[argument.array].element.extent, argument.shape.count
        block, datatype = self._memory.blocks[argument.array], self._datatype(argument)
        views = [block[first * extent :] for first in turns.each(argument.at).tolist()]
        if argument.absolute:
            return [(MPI.BOTTOM, 1, self._derived().absolute(datatype, count, MPI.Get_address(view))) for view in views]
        if section := argument.shape.section:
            return [(view, count, datatype, section, self._program.arrays[argument.array].datatype) for view in views]
        return list(zip(views, repeat(count * argument.view[1] if argument.view else count), repeat(datatype)))

    def _local(self, turns: Turns, argument: Argument) -> list[Any]:
        """Most cases pass buffers that some earlier case did, so those with a predefined datatype are kept."""
        if not argument.shape.is_plain or argument.absolute:
            return self._buffers(turns, argument)
        key = argument, self._program.arrays[argument.array].datatype, turns.path, turns.inputs
        return self._memory.kept.get(key) or self._memory.keep(key, self._buffers(turns, argument))

    def _displacements(self, turns: Turns, call: Call, owner: int) -> list[int]:
        target, window = call.arguments.target, self._windows[call.window]
        array, unit = self._program.arrays[target.array], window.wanted.segment(owner).unit
        start, extent = window.starts[self.comm_rank(call.window, owner)] + array.offset, array.element.extent
        key = target.at, start, extent, unit, turns.path, turns.inputs
        kept = self._memory.kept.get(key)
        return kept or self._memory.keep(key, [(start + at * extent) // unit for at in turns.each(target.at).tolist()])

    def _peer_and_owner(self, turns: Turns, call: Call) -> tuple[int, int]:
        """The owner is the rank whose window gives the displacement, since MPI_PROC_NULL has none."""
        peer = call.peer if isinstance(call.peer, int) else evaluate(call.peer, turns.variables)
        return peer, (self._role.rank or 0) if peer == OWN else max(peer, 0)

    def _bind(self, turns: Turns, call: Call) -> Iterable[BoundCall]:
        target, origin, result, compare, null_has_type = call.arguments
        peer, owner = self._peer_and_owner(turns, call)
        disps = self._displacements(turns, call, owner)
        null = handle_of(self._program.arrays[target.array].datatype) if null_has_type else MPI.DATATYPE_NULL
        local = [self._local(turns, one) if one else repeat((None, 0, null)) for one in (origin, compare, result)]
        targets = zip(disps, repeat(target.shape.count), repeat(self._datatype(target)))
        rank, op = self.comm_rank(call.window, peer), operator(call.op)
        return map(_as_bound, zip(repeat(call.name), *local, repeat(rank), targets, disps, repeat(op)))

    def _reach(self, turns: Turns, call: Call) -> Cells:
        target, program = call.arguments.target, self._program
        array, window = program.arrays[target.array], program.windows.index(program.window(call.window))
        base = (window * program.ranks + self._peer_and_owner(turns, call)[1]) * _APART + array.offset
        return base + (turns.each(target.at)[:, None] + target.shape.bounds) * array.element.extent - (0, 1)  # type: ignore[no-any-return]

    def _bind_block(self, step: Step, inputs: dict[str, int]) -> BoundBlock:
        calls: list[BoundCall] = []
        reaches, every = [], turns_of(step, {"rank": self._role.rank or 0, **inputs})
        for turns in every:
            assert isinstance(turns.step, Call)
            if inputs:
                self._check_range(turns, turns.step)
            calls += self._bind(turns, turns.step)
            if self._program.trials:
                reaches.append(self._reach(turns, turns.step))
        reach = np.concatenate(reaches) if reaches else _NOWHERE
        if len(every) < 2:
            return BoundBlock(calls, reach)
        order = np.concatenate([turns.order for turns in every]).argsort()
        return BoundBlock([calls[position] for position in order.tolist()], reach[order] if reaches else reach)

    def bound(self, step: Step, variables: dict[str, int]) -> BoundBlock:
        """`variables` has the step's inputs, and may have more."""
        inputs = {name: variables[name] for name in inputs_of(step)} if variables else {}
        key = step, *inputs.values()
        return self._blocks.get(key) or self._blocks.setdefault(key, self._bind_block(step, inputs))
