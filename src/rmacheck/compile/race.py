"""Plans for races: who strikes which cells, how often and with what."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.cases.case import Case
from rmacheck.compile.parts import Column, cells, guard_cells, noise
from rmacheck.compile.race_operands import MOST_CALLS, RaceOperands, race_operands
from rmacheck.standard import oracle
from rmacheck.standard.layout import Shape, shape
from rmacheck.standard.representation import Representation, Value
from rmacheck.standard.tables import CALLS

MOST_CONTENDERS = 4  # more ranks make more groups, so narrow types stay in range at any scale
OWNER_STEP = 7
_DEEPEST = MOST_CALLS // MOST_CONTENDERS
_SHORT_CALLS = 4 * MOST_CALLS  # in one trial
_CHANGED_BY_EVERY_CALL = ("SUM", "PROD", "BXOR", "LXOR", "REPLACE")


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
    program: bool = False
    _origins: dict[int, bytes] = field(default_factory=dict)

    @property
    def calls(self) -> int:
        return self.contenders * self.depth

    @cached_property
    def width(self) -> int:
        return max(role.shape.elements for role in self.roles)

    @cached_property
    def pitch(self) -> int:
        return max(role.offset + role.shape.bounds[1] for role in self.roles) + 1

    @cached_property
    def target_bytes(self) -> int:
        return (self.slots * self.pitch + 2 * guard_cells(self.element)) * self.element.extent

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
        return len(self.roles) == 1 and self.fetches and not self.program

    def role(self, contender: int, slot: int) -> Role:
        return self.roles[(contender + slot) % len(self.roles)]

    def address(self, contender: int, slot: int) -> int:
        return guard_cells(self.element) + slot * self.pitch + self.role(contender, slot).offset

    def reach(self, contender: int, slot: int) -> NDArray[np.int64]:
        return self.address(contender, slot) + self.role(contender, slot).shape.offsets

    @cached_property
    def parts(self) -> list[list[Part]]:
        """For each contender."""
        starts, turns = np.arange(self.slots)[:, None] * self.pitch, range(min(len(self.roles), self.slots))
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


def _roles(kind: str, call: str, op: str | None, count: int, contenders: int) -> tuple[Role, ...]:
    plain = shape("plain", count)
    own, plain_update = Role(call, op, plain), Role("accumulate", op, plain)
    if kind in ("whole", "rar"):
        return plain_update, Role(call, "NO_OP", plain)
    if kind == "mixed_calls":
        return plain_update, own
    if kind == "short_long":
        return plain_update, Role(call, op, shape("plain", 1))
    if kind == "neighbours":
        return tuple(own._replace(offset=offset) for offset in range(contenders))
    if kind == "assembly":
        lists = ("indexed:block=2:gap=1", "indexed_block:gap=1:order=shuffled")
        return tuple(own._replace(shape=shape(layout, count)) for layout in lists)
    if kind == "shifted":
        return own, own._replace(offset=count // 2)
    return (own,)


@lru_cache(maxsize=16)
def _race(kind: str, call: str, op: str | None, element: Representation, count: int, contenders: int) -> Race:
    roles = _roles(kind, call, op, count, contenders)
    # An unlocked update can take 2,000 one-element calls a contender to show, but shows in the first 32 wide ones.
    if kind == "one_winner":
        # Each location is struck once, so contenders collide only in the few trials that find them in step.
        slots, depth, trials = _SHORT_CALLS, 1, 40
    elif count < 64 or kind == "short_long":
        depth = _DEEPEST if op in _CHANGED_BY_EVERY_CALL or all(role.fetches for role in roles) else 4
        slots, trials = _SHORT_CALLS // depth, 5
    else:
        slots, depth, trials = len(roles), 16, 3
    operands = race_operands(op, element, contenders * depth, ties=kind == "ties")
    return Race(kind, element, op, contenders, roles, slots, depth, trials, operands)


@lru_cache(maxsize=4)
def _program(kind: str, call: str, element: Representation, contenders: int) -> Race:
    """A whole program: each contender takes `depth` numbers from the counter in the first cell.

    The other cells, all zero at first, are for its lock.
    """
    role = Role(call, "SUM", shape("plain", 1))
    scratch = Role(call, "NO_OP", shape("plain", MOST_CALLS + 3))
    operands = RaceOperands(0, (1,) * (contenders * _DEEPEST), None)
    return Race(kind, element, "SUM", contenders, (role, scratch), 1, _DEEPEST, 12, operands, program=True)


def race_for(case: Case, element: Representation, ranks: int) -> Race:
    kind = case.axes.contest
    assert kind
    contenders = 2 if kind == "threads" else min(ranks, MOST_CONTENDERS)
    if case.axes.program:
        return _program(kind, case.call, element, contenders)
    return _race(kind, case.call, case.op, element, case.axes.count, contenders)
