"""Judges the history of one location: the calls that reached it, what they fetched and what it ended as."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from rmacheck.check.history import Chain, Witness, can_interleave, find_witness
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, Value
from rmacheck.standard.tables import OPERATORS

_SELECTING = {None, "REPLACE", "MAX", "MIN", "MAXLOC", "MINLOC"}  # they leave one whole operand or the old value


class States(dict[bytes, int]):
    """Numbers each distinct value, so that padding, the sign of zero and which value is true drop out."""

    def __init__(self, element: Representation, as_truth: bool) -> None:
        self.element, self._as_truth = element, as_truth
        self._numbers: dict[Value, int] = {}
        self._updates: dict[tuple[str | None, bytes, bytes], Update] = {}
        self.values: list[Value] = []  # type: ignore[assignment]

    def number(self, value: Value) -> int:
        if self._as_truth:
            value = self.element.parts[0].true if value else 0
        if value not in self._numbers:
            self._numbers[value] = len(self.values)
            self.values.append(value)
        return self._numbers[value]

    def __missing__(self, data: bytes) -> int:
        self[data] = self.number(self.element.decode(data))
        return self[data]

    def show(self, state: int) -> str:
        return self.element.show(self.values[state])

    def update_by(self, op: str | None, operand: bytes, compare: bytes) -> "Update":
        key = op, operand, compare
        return self._updates[key] if key in self._updates else self._updates.setdefault(key, Update(self, *key))


class Update(dict[int, int]):
    """The state that a call leaves, by the state that it finds."""

    def __init__(self, states: States, op: str | None, operand: bytes, compare: bytes) -> None:
        self._states, self.op, self.operand = states, op, states[operand]
        self._compare = None if op else states.element.decode(compare)

    def __missing__(self, found: int) -> int:
        states = self._states
        left = oracle.apply(self.op, states.element, states.values[found], states.values[self.operand], self._compare)
        self[found] = states.number(left)
        return self[found]


states_of = lru_cache(maxsize=64)(States)  # the races on one type share what is learnt of its arithmetic


class Source(NamedTuple):
    """What all calls of one step of one rank have in common."""

    op: str | None
    fetches: bool
    rank: int
    thread: int
    ordered: bool


class Fault(NamedTuple):
    symptom: str  # empty where the search for an order gave up
    expected: str = ""
    observed: str = ""


UNDECIDED = Fault("")


class Location:
    """The calls on a location, with each thread's in its own order. Many locations have the same."""

    def __init__(self, states: States, initial: int, sources: Sequence[Source], updates: Sequence[Update]) -> None:
        self.states, self.initial, self._sources, self._updates = states, initial, sources, updates
        self._fetching = [position for position, source in enumerate(sources) if source.fetches]
        self._ops = {source.op for source in sources} - {"NO_OP"}

    @cached_property
    def _operands(self) -> set[int]:
        return {update.operand for update in self._updates if update.op != "NO_OP"}

    @cached_property
    def _finals(self) -> set[int] | None:
        """What it may end as, where the operator tells that whatever the order."""
        if self._ops == {"REPLACE"}:
            return self._operands
        if len(self._ops) > 1 or None in self._ops:
            return None
        state = self.initial
        for update in self._updates:
            state = update[state]
        return {state}

    def _torn(self, seen: Iterable[int]) -> set[int]:
        return set(seen) - self._operands - {self.initial} if self._ops <= _SELECTING else set()

    def wrong_end(self, final: int) -> Fault | None:
        torn = self._torn([final])
        if not torn and (self._finals is None or final in self._finals):
            return None
        expected = self.states.show(*self._finals) if self._finals and len(self._finals) == 1 else "one whole operand"
        return Fault("torn" if torn else "lost_update", expected, self.states.show(final))

    def wrong_order(self, final: int, fetched: list[int]) -> Fault | None:
        """`fetched` has one state for each call that fetches."""
        if not fetched and self._finals is not None:
            return None
        # A torn fetch breaks every order too, but is the better explanation, and needs no search.
        if torn := self._torn(fetched):
            first = min(map(fetched.index, torn))
            seen = f"{self._name(self._fetching[first])} fetched {self.states.show(fetched[first])}"
            return Fault("torn_fetch", "one whole operand", seen)
        if len(fetched) < len(self._sources):
            return self._interleaved(final, fetched)
        left = [update[state] for update, state in zip(self._updates, fetched)]
        witness = find_witness(self.initial, final, fetched, left)
        return witness and self._explained(witness)

    def _name(self, position: int) -> str:
        own = self._sources[position]
        earlier = sum(1 for other in self._sources[:position] if (other.rank, other.thread) == (own.rank, own.thread))
        thread = f"thread {own.thread} of " if any(source.thread for source in self._sources) else ""
        return f"call {earlier} of {thread}rank {own.rank}"

    def _explained(self, witness: Witness) -> Fault:
        value, calls = self.states.show(witness.value), " and ".join(map(self._name, witness.calls[:3]))
        if witness.kind == "cut off":
            observed = f"{calls} fetched {value}, which no chain from the start reaches"
            return Fault("no_serial_order", "one chain of updates", observed)
        expected = f"{value} is seen at most {witness.written} time(s), as often as it was written"
        return Fault(
            "no_serial_order", expected, f"{value} was fetched by {calls}" if calls else f"it ended as {value}"
        )

    def _chains(self, fetched: list[int], *, in_order: bool) -> list[Chain]:
        """Calls that may fall in any order share a chain only if they are alike, so that it makes no difference."""
        chains: defaultdict[Hashable, list[tuple[Update, int | None]]] = defaultdict(list)
        results = iter(fetched)
        for (_, fetches, rank, thread, ordered), update in zip(self._sources, self._updates):
            seen = next(results) if fetches else None
            chains[(rank, thread) if ordered and in_order else (id(update), seen)].append((update, seen))
        return list(chains.values())

    def _interleaved(self, final: int, fetched: list[int]) -> Fault | None:
        if possible := can_interleave(self.initial, final, self._chains(fetched, in_order=True)):
            return None
        if possible is None:
            return UNDECIDED
        values = ", ".join(map(self.states.show, fetched[:24])) + (" and more" if len(fetched) > 24 else "")
        observed = f"fetches of {values or 'nothing'}, and an end of {self.states.show(final)}"
        if can_interleave(self.initial, final, self._chains(fetched, in_order=False)):
            return Fault("reordered", "each origin's calls in the order of issue", observed)
        return Fault("no_serial_order", "values that some serial order of the calls gives", observed)


def is_judged_as_truth(sources: Sequence[Source]) -> bool:
    return any(source.op and OPERATORS[source.op].family == "logical" for source in sources)
