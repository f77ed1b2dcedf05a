"""A race: who strikes which elements, how often and with what."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.program.form import Argument, Arguments, Call, Repeat, Step, Sync, Threads, Wait
from rmacheck.program.pattern import Column, cells, guard_cells, noise
from rmacheck.standard import oracle
from rmacheck.standard.layout import Shape, shape
from rmacheck.standard.representation import Representation, Value
from rmacheck.standard.tables import CALLS

MOST_CONTENDERS = 4  # more ranks make more groups, so narrow types stay in range at any scale
OWNER_STEP = 7


class RaceOperands(NamedTuple):
    """Call u brings `background[u]`, except to the cells that it owns, where it brings `decisive`.

    An operator that settles, such as MAX, hides most lost updates. It cannot hide the owner's.
    """

    initial: Value
    background: tuple[Value, ...]
    decisive: Value | None


@lru_cache(maxsize=256)
def _outcomes(op: str | None, form: str, operands: RaceOperands, contenders: int) -> dict[int, Value]:
    return {}


@lru_cache(maxsize=1024)
def _encoded(element: Representation, values: tuple[Value, ...]) -> NDArray[np.void]:
    return Column("", element, values).encoded


class Role(NamedTuple):
    call: str
    op: str | None
    shape: Shape
    offset: int = 0

    @property
    def fetches(self) -> bool:
        return CALLS[self.call].fetches


class Part(NamedTuple):
    """All the slots in which a contender plays one role."""

    role: Role
    slots: slice
    reach: NDArray[np.int64]  # the cells that it strikes, as slots by elements


@dataclass(frozen=True, eq=False)
class Race:
    """In each slot, contender r plays role (r + slot) % len(roles), and makes `depth` calls there."""

    kind: str
    element: Representation
    op: str | None
    contenders: int
    roles: tuple[Role, ...]
    slots: int
    depth: int
    trials: int  # how many must overlap for a pass
    operands: RaceOperands
    algorithm: bool = False  # a lock or counter algorithm, which each back end has written out
    _origins: dict[int, bytes] = field(default_factory=dict)

    @cached_property
    def calls(self) -> int:
        return self.contenders * self.depth

    @cached_property
    def width(self) -> int:
        return max(role.shape.elements for role in self.roles)

    @cached_property
    def stride(self) -> int:
        return max(role.offset + role.shape.bounds[1] for role in self.roles) + 1

    @cached_property
    def target_bytes(self) -> int:
        return (self.slots * self.stride + 2 * guard_cells(self.element)) * self.element.extent

    @property
    def buffer_bytes(self) -> int:
        """The size of a contender's origin buffer, and of its result buffer: `width` cells for each call."""
        return self.slots * self.depth * self.width * self.element.extent

    @cached_property
    def fetches(self) -> bool:
        return any(role.fetches for role in self.roles)

    @cached_property
    def serial(self) -> bool:
        """Every call is a fetching update, so the whole history can be judged."""
        return len(self.roles) == 1 and self.fetches and not self.algorithm

    def role(self, contender: int, slot: int) -> Role:
        return self.roles[(contender + slot) % len(self.roles)]

    def address(self, contender: int, slot: int) -> int:
        return guard_cells(self.element) + slot * self.stride + self.role(contender, slot).offset

    def reach(self, contender: int, slot: int) -> NDArray[np.int64]:
        return self.address(contender, slot) + self.role(contender, slot).shape.offsets

    @cached_property
    def parts(self) -> list[list[Part]]:
        """For each contender."""
        starts, turns = np.arange(self.slots)[:, None] * self.stride, range(min(len(self.roles), self.slots))
        return [
            [
                Part(self.role(contender, turn), slots, starts[slots] - starts[turn] + self.reach(contender, turn))
                for turn in turns
                for slots in [slice(turn, None, len(self.roles))]
            ]
            for contender in range(self.contenders)
        ]

    def owner(self, cell: Value) -> Value:
        """The number of the call that is decisive for a cell. Call c of contender r is c * contenders + r."""
        return cell * OWNER_STEP % self.calls

    def operand(self, number: int, owner: int) -> Value:
        decisive = self.operands.decisive
        return decisive if number == owner and decisive is not None else self.operands.background[number]

    def origin_image(self, contender: int) -> bytes:
        if contender not in self._origins:
            self._origins[contender] = self._draw_origin(contender)
        return self._origins[contender]

    def _draw_origin(self, contender: int) -> bytes:
        _, background, decisive = self.operands
        encoded = _encoded(self.element, (*background, background[0] if decisive is None else decisive))
        numbers = np.arange(contender, self.calls, self.contenders)[:, None]
        image = np.empty((self.slots, self.depth, self.width), encoded.dtype)
        image[:] = encoded.take(numbers)
        for _, slots, reach in self.parts[contender] if decisive is not None else ():
            turn, owner = np.divmod(self.owner(reach), self.contenders)
            slot, element = np.nonzero(owner == contender)
            image[slots][slot, turn[slot, element], element] = encoded[-1]
        return image.tobytes()

    @cached_property
    def writers(self) -> NDArray[np.int64]:
        """For each cell of the target buffer, the contenders that update it, one bit each."""
        bits = np.zeros(self.target_bytes // self.element.extent, np.int64)
        for contender, parts in enumerate(self.parts):
            for part in parts:
                bits[part.reach] |= (part.role.op != "NO_OP") << contender
        return bits

    @cached_property
    def before(self) -> bytearray:
        image = noise("target", self.target_bytes)
        guard = guard_cells(self.element)
        cells(image, self.element)[guard:-guard] = self.element.encode(self.operands.initial)
        return image

    @cached_property
    def after(self) -> bytearray:
        """The outcome if the calls ran in the order of their numbers. Only swaps depend on the order."""
        image = bytearray(self.before)
        struck = np.flatnonzero(self.writers)
        owners = self.owner(struck) * (self.operands.decisive is not None)
        of_cells = self.writers[struck] * self.calls + owners
        signatures = np.flatnonzero(np.bincount(of_cells))
        # Most types of one form race with the same small numbers, so they share the arithmetic.
        known = _outcomes(self.op, self.element.form, self.operands, self.contenders)
        for signature in set(signatures.tolist()) - known.keys():
            known[signature] = self._outcome(*divmod(signature, self.calls))
        outcomes = tuple(known[signature] for signature in signatures.tolist())
        cells(image, self.element)[struck] = _encoded(self.element, outcomes).take(signatures.searchsorted(of_cells))
        return image

    def step(self, value: Value, operand: Value) -> Value:
        return oracle.apply(self.op, self.element, value, operand, self.operands.initial)

    def _outcome(self, writers: int, owner: int) -> Value:
        made = (number for number in range(self.calls) if writers >> number % self.contenders & 1)
        return reduce(self.step, (self.operand(number, owner) for number in made), self.operands.initial)

    def as_steps(self, window: str, contender: int) -> tuple[Step, ...]:
        """A contender's calls as plain steps, one for all the calls that it makes in a role. For the validator."""
        if self.kind == "threads":
            return (Threads((self._calls(window, 0), self._calls(window, 1))),) if contender else ()
        calls = self._calls(window, contender)
        if self.kind == "exclusive":
            return Sync(window, "lock", (0,), exclusive=True), *calls, Wait(), Sync(window, "unlock", (0,))
        return (*calls, Wait(), Sync(window, "flush", (0,))) if self.algorithm else calls

    def _calls(self, window: str, contender: int) -> tuple[Step, ...]:
        steps = []
        for turn, (role, slots, _) in enumerate(self.parts[contender]):
            if self.algorithm:
                adds = self.kind == "cas_mix" and contender % 2
                call = "fetch_and_op" if adds else self.roles[0].call
                op = "REPLACE" if self.kind in ("queue_lock", "exclusive") else "SUM"
                role = self.roles[0]._replace(call=call, op=None if call == "compare_and_swap" else op)
            plain, stride = shape("plain", role.shape.elements), len(self.roles)
            own = ((self.kind == "threads") * contender * self.slots + turn) * self.width
            origin, result = (Argument(name, own, stride * self.width, plain) for name in ("origin", "result"))
            target = Argument("target", self.address(contender, turn), stride * self.stride, role.shape)
            arguments = Arguments(target, origin, result if role.fetches else None, None if role.op else origin)
            steps.append(Repeat(len(range(self.slots)[slots]), (Call(window, role.call, role.op, 0, arguments),)))
        return tuple(steps)
