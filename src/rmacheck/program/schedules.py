"""Follows a program with registers through its schedules, since what it fetches decides what it does.

A call takes effect at any one moment between its issue and its completion. Two calls meet if some schedule has both
pending at once, so a lock that the program builds for itself keeps calls apart exactly if it works.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple, TypeGuard

from rmacheck.program import form
from rmacheck.program.conflicts import between_operators
from rmacheck.program.events import ORDERINGS, Breach, Broken, breaks_a_rule, kept_orderings
from rmacheck.program.form import OWN, Call, Program, Store, Sync
from rmacheck.program.instructions import Jump
from rmacheck.program.stepping import TOO_MANY_SCHEDULES, Cell, Claim, Issued, Position, Stepper
from rmacheck.program.updates import updated
from rmacheck.program.work import Work
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import CALLS

Memory = frozenset[tuple[Cell, Value]]  # the elements that no longer hold what was stored
State = tuple[tuple[Position, ...], Memory]
_COLLECTIVE = (form.Barrier, form.Release, form.Free)
_LONGEST_SPIN = 16  # moves


class Endings(NamedTuple):
    breaches: list[Breach]
    memories: set[Memory]  # none, if no schedule comes to an end
    reached: set[Call]


def _is_lock(instruction: object) -> TypeGuard[Sync]:
    return isinstance(instruction, Sync) and instruction.name.startswith("lock")


def _clash(program: Program, a: Call, b: Call, *, one_rank: bool) -> tuple[str, str] | None:
    """The rule that two calls break by meeting on a location."""
    rows = CALLS[a.name], CALLS[b.name]
    ops = rows[0].effect(a.op), rows[1].effect(b.op)
    if rows[0].atomic and rows[1].atomic:
        return between_operators(program.window(a.window), *ops, one_thread=one_rank)
    if not (rows[0].atomic or rows[1].atomic) and ops == ("NO_OP", "NO_OP"):
        return None
    return "USE-NO-CONFLICT", f"this {b.name} may meet another step's {a.name} on one location"


class _Schedules:
    """With `defers`, the library takes a lock on another rank only when a call needs it."""

    def __init__(self, program: Program, rounds: int | None, work: Work, *, defers: bool = False) -> None:
        self._program, self._work, self._defers = program, work, defers
        self._steppers = [Stepper(program, rank, rounds, work) for rank in range(program.ranks)]
        steps = form.flattened(program.steps)
        self._stored = {
            (rank, step.array): values
            for step in steps
            if isinstance(step, Store)
            for values in [step.contents.values()]
            for rank in step.ranks or range(program.ranks)
        }
        kinds = {(step.arguments.target.array, step.name, step.op): step for step in steps if isinstance(step, Call)}
        self._guarded = {  # the arrays on which some calls must not meet
            a.arguments.target.array
            for a in kinds.values()
            for b in kinds.values()
            if a.arguments.target.array == b.arguments.target.array and _clash(program, a, b, one_rank=False)
        }
        self._ordered = {window.name for window in program.windows if kept_orderings(window) == ORDERINGS}
        loops = [step for step in steps if isinstance(step, form.While) and step.most is None]
        self.locks_in_a_while = any(map(_is_lock, form.flattened(tuple(loops))))
        self._open_points: dict[str, Breach] = {}

    def start(self) -> State:
        return tuple(each.onward(each.position(0, {}, (), ())) for each in self._steppers), frozenset()

    def endings(self, broken: list[Breach], memories: set[Memory]) -> Endings:
        reached = {call for stepper in self._steppers for call in stepper.reached}
        return Endings([*broken, *self._open_points.values()], memories, reached)

    def _note(self, breach: Breach) -> None:
        if not breach.is_open:
            raise Broken(breach.rule, breach.says, *breach.steps)
        self._open_points.setdefault(breach.rule, breach)

    def check_meetings(self, state: State) -> None:
        pending = [(own, each) for own in state[0] for each in own.issued if each.cell[1] in self._guarded]
        self._work.spend(len(pending) ** 2 // 4, TOO_MANY_SCHEDULES)
        for (own, a), (other, b) in combinations(pending, 2):
            if a.cell == b.cell and (broken := _clash(self._program, a.call, b.call, one_rank=own is other)):
                claims = [position.claim(a.call.window, a.cell[0]) for position in (own, other)]
                if own is other or not any(claim and claim.step.exclusive for claim in claims):
                    self._note(Breach(*broken, ((other.rank, b.call), (own.rank, a.call))))

    def check_fairness(self, state: State) -> None:
        """A rank that spins on a lock could keep it for ever from the one that it waits for."""
        asking = [(own.rank, step) for own in state[0] if _is_lock(step := own.instruction)]
        for (rank, step), (other, rival) in permutations(asking, 2):
            if step.window == rival.window and (step.exclusive or rival.exclusive) and self._spins(state, rank):
                says = "this lock may be taken again and again while another rank waits for it"
                self._note(Breach("OPEN-FAIRNESS", says, ((rank, step), (other, rival))))

    def _spins(self, state: State, rank: int) -> bool:
        """Whether a rank that moves alone soon comes back to the same state."""
        later = state
        for _ in range(_LONGEST_SPIN):
            if (moved := next(self.moves(later, rank), None)) is None or moved == state:
                return moved == state
            later = moved
        return False

    def _is_free(self, wanted: Claim, own: Position, positions: tuple[Position, ...]) -> bool:
        for other in positions:
            rival = other.claim(wanted.step.window, wanted.target) if other is not own else None
            if rival and (rival.step.exclusive or wanted.step.exclusive):
                if "NOCHECK" in (*rival.step.assertions, *wanted.step.assertions):
                    says = "NOCHECK is false: another rank may want a conflicting lock"
                    raise Broken("USE-ASSERT", says, (own.rank, wanted.step), (other.rank, rival.step))
                if rival.held:
                    return False
        return True

    def _locked(self, step: Sync, own: Position, positions: tuple[Position, ...]) -> Position | None:
        stepper = self._steppers[own.rank]
        targets = stepper.targets(step, own.variables)
        if ("no_locks", "true") in self._program.window(step.window).info:
            raise Broken("USE-ASSERT", "the window was made with no_locks", (own.rank, step))
        if any(own.claim(step.window, target) for target in targets):
            raise Broken("USE-EPOCH", "an access epoch may be open already", (own.rank, step))
        wanted = [Claim(step, target, target == own.rank or not self._defers) for target in targets]
        if any(not self._is_free(claim, own, positions) and claim.held for claim in wanted):
            return None
        return stepper.onward(stepper.position(own.at + 1, own.variables, own.issued, (*own.claims, *wanted)))

    def _effect(self, number: int, own: Position, state: State) -> tuple[Position, Memory] | None:
        """What follows if one of a rank's calls takes effect now, if it can."""
        each, (positions, memory), claims = own.issued[number], state, own.claims
        call, (owner, name, index) = each.call, each.cell
        earlier = own.issued[:number] if call.window in self._ordered else ()
        if each.done or any(other.cell == each.cell and not other.done for other in earlier):
            return None
        if self._defers and (claim := own.claim(call.window, owner)) and not claim.held:
            if not self._is_free(claim, own, positions):
                return None
            claims = tuple(other._replace(held=True) if other is claim else other for other in claims)
        stored = self._stored[owner, name][index]
        before = dict(memory).get(each.cell, stored)
        point, after = updated(each.op, self._program.arrays[name].element, before, each.operand, each.compare)
        if point:
            self._note(
                Breach(point, "the standard leaves open what this call makes of its values", ((own.rank, call),))
            )
        if after != before:
            memory = memory - {(each.cell, before)} | ({(each.cell, after)} if after != stored else set())
        # Others can see an accumulate before it is complete, and so it can still meet what they do next.
        stays = name in self._guarded and CALLS[call.name].atomic and each.op != "NO_OP"
        kept: list[Issued] = [each._replace(done=True)] if stays else []
        issued = (*own.issued[:number], *kept, *own.issued[number + 1 :])
        fetched = {call.arguments.result.array: before} if call.arguments.result else {}
        stepper = self._steppers[own.rank]
        position = stepper.position(own.at, own.variables | fetched, issued, claims)
        return position if any(other.done for other in issued) else stepper.onward(position), memory

    def _past_collective(self, own: Position, positions: tuple[Position, ...]) -> tuple[Position, ...] | None:
        def meeting(position: Position) -> tuple[type, str | None]:
            return type(position.instruction), getattr(position.instruction, "window", None)

        step = own.instruction
        members = self._program.window(step.window).ranks if isinstance(step, form.Free) else None
        present = [positions[rank] for rank in members or range(len(positions))]
        if own is not present[0] or any(meeting(other) != meeting(own) for other in present):
            return None
        after = list(positions)
        for other in present:
            stepper = self._steppers[other.rank]
            after[other.rank] = stepper.onward(
                stepper.position(other.at + 1, other.variables, other.issued, other.claims)
            )
        return tuple(after)

    def moves(self, state: State, rank: int) -> Iterator[State]:
        positions, memory = state
        own = positions[rank]
        self._work.spend(3 + len(own.issued) * (14 + len(own.issued) + len(memory) // 8), TOO_MANY_SCHEDULES)
        moved = [self._effect(number, own, state) for number in range(len(own.issued))]
        if isinstance(step := own.instruction, _COLLECTIVE):
            if everyone := self._past_collective(own, positions):
                yield everyone, memory
        elif _is_lock(step):
            if locked := self._locked(step, own, positions):
                moved.append((locked, memory))
        elif (onward := self._steppers[rank].onward(own)) is not own:
            moved.append((onward, memory))
        for position, after in filter(None, moved):
            yield (*positions[:rank], position, *positions[rank + 1 :]), after


def _has_ended(state: State) -> bool:
    return all(position.instruction is None for position in state[0])


def _stuck(state: State) -> Breach:
    waiting = [
        (own.rank, own.issued[0].call if own.issued else step)
        for own in state[0]
        if (step := own.instruction) and not isinstance(step, Jump)
    ]
    waiting.sort(key=lambda entry: isinstance(entry[1], _COLLECTIVE))
    return Breach("USE-PROGRESS", "the ranks may come to wait here for ever", tuple(waiting[:2]))


def _search(schedules: _Schedules, ranks: int) -> Endings:
    sources: defaultdict[State, list[State]] = defaultdict(list)
    try:
        states = [schedules.start()]
        sources[states[0]] = []
        for state in states:
            schedules.check_meetings(state)
            if schedules.locks_in_a_while:
                schedules.check_fairness(state)
            for after in (after for rank in range(ranks) for after in schedules.moves(state, rank)):
                if after not in sources:
                    states.append(after)
                sources[after].append(state)
    except Broken as broken:
        return schedules.endings([broken.breach], set())
    can_end = list(filter(_has_ended, states))
    memories = {memory for _, memory in can_end}
    for state in can_end:
        can_end += sources.pop(state, ())
    doomed = [state for state in states if state in sources]
    return schedules.endings([_stuck(doomed[-1])] if doomed else [], memories)


def every_schedule(program: Program, rounds: int | None, work: Work) -> Endings:
    """Each outermost Repeat takes at most `rounds` turns."""
    found = _search(_Schedules(program, rounds, work), program.ranks)
    steps = form.flattened(program.steps)
    contended = any(isinstance(step, Sync) and step.exclusive and step.peers != (OWN,) for step in steps)
    if not contended or breaks_a_rule(found.breaches):
        return found
    deferred = _search(_Schedules(program, rounds, work, defers=True), program.ranks)
    return Endings(deferred.breaches + found.breaches, found.memories | deferred.memories, found.reached)


def one_schedule(program: Program, seed: int, longest_run: int, work: Work) -> Endings:
    """All rounds, in a random schedule in which a rank makes up to `longest_run` moves before another does."""
    schedules, dice = _Schedules(program, None, work), random.Random(seed)
    try:
        state, idle = schedules.start(), set[int]()
        while len(idle) < program.ranks:
            rank = dice.choice([rank for rank in range(program.ranks) if rank not in idle])
            for _ in range(dice.randint(1, longest_run)):
                if not (following := [after for after in schedules.moves(state, rank) if after != state]):
                    idle.add(rank)
                    break
                state, idle = dice.choice(following), set()
                schedules.check_meetings(state)
    except Broken as broken:
        return schedules.endings([broken.breach], set())
    return schedules.endings([], {state[1]}) if _has_ended(state) else schedules.endings([_stuck(state)], set())


def varying_arrays(memories: set[Memory]) -> set[str]:
    """Those that end differently from one schedule to another."""
    return {cell[1] for cell, _ in frozenset().union(*memories) - frozenset.intersection(*memories)}
