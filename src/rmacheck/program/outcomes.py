"""Works out what the loads and fetches of a valid program may get, in any order that the standard allows.

An outcome is all that is read from an element. Where those are too many to list, each read gets its own list, and the
judge looks for a serial order.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from rmacheck.program.events import Access, Breach, Trace, breach_by
from rmacheck.program.form import Call, Program
from rmacheck.program.orders import TOO_MANY_ORDERS, Orders, Seen
from rmacheck.program.touches import Location, is_exact_in_any_order, locations_of
from rmacheck.program.work import TooLarge, Work
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import CALLS

_WORK_OF_A_TRY, _WORK_OF_ALL_TRIES = 60_000, 400_000  # at checks that a program can do without
_MOST_COMPARED = 32  # locations, for outcomes that span several
_MOST_OUTCOMES = 1_000  # in one list


class Joint(NamedTuple):
    """The first elements of all reads together make one of the outcomes. So do their second elements, and so on."""

    reads: tuple[tuple[Access, Sequence[int]], ...]  # each with elements of the array that it reads
    outcomes: tuple[tuple[Value, ...], ...]


class Outcomes:
    """Raises Broken for a poll that may go wrong, and TooLarge."""

    def __init__(self, program: Program, trace: Trace) -> None:
        self._program, self._trace, self._tries = program, trace, Work(_WORK_OF_ALL_TRIES, trace.work)
        self.certain: defaultdict[Access, dict[int, Value]] = defaultdict(dict)  # by element
        self.joint: list[Joint] = []
        self.serial: set[str] = set()  # the arrays whose calls need a serial order
        self.open_points: dict[str, Breach] = {}
        self._too_many: set[tuple[tuple[Access, ...], bool]] = set()
        self._choices: dict[Location, int] = {}  # how many outcomes each has, of those that have several
        self._racing: dict[Location, set[Access]] = {}
        for location in locations_of(program, trace):
            self._add(location, self._of_location(location))
        for group in self._groups():
            self._add_joint(group)

    def _tried(self, locations: list[Location], *, whole: bool) -> list[Seen] | None:
        """Elements that differ only in their values have as many orders, so one try that fails speaks for all."""
        key = tuple(touch.access for location in locations for touch in location.touches), whole
        if key in self._too_many:
            return None
        work = Work(_WORK_OF_A_TRY, self._tries)
        try:
            orders = Orders(self._trace, locations, work, self.open_points)
            found = orders.seen(whole=whole)
            self._racing.setdefault(locations[0], orders.racing)
            if all(len(seen.outcomes) <= _MOST_OUTCOMES for seen in found):
                return found
        except TooLarge as error:
            if error.work not in (work, self._tries):
                raise
        self._too_many.add(key)
        return None

    def _suits_serial_order(self, location: Location) -> bool:
        """Whether only calls come between a store and a load of its whole array, and no order reaches an open point."""
        own = [access for access in self._trace.accesses if access.array == location.array and not access.remote]
        self._trace.work.spend(len(self._trace.accesses) // 8, "it has too many elements that fare differently")
        once_each = len({(access.owner, access.kind) for access in own if not access.queried}) == len(own)
        polled = any(touch.access.seen_by for touch in location.touches)
        ends = [access.kind for access in (location.touches[0].access, location.touches[-1].access)]
        whole = all(access.elements.bit_count() == self._program.arrays[location.array].length for access in own)
        return once_each and whole and not polled and ends == ["store", "load"] and is_exact_in_any_order(location)

    def _of_location(self, location: Location) -> list[Seen]:
        if (found := self._tried([location], whole=True)) is not None:
            if (choices := math.prod(len(seen.outcomes) for seen in found)) > 1:
                self._choices[location] = choices
            return found
        if not self._suits_serial_order(location):
            return Orders(self._trace, [location], self._trace.work, self.open_points).seen(whole=False)
        self.serial.add(location.array)
        for touch in location.touches:
            self._note_pair_fetch(location, touch.access)
        return self._tried([location], whole=False) or []

    def _note_pair_fetch(self, location: Location, access: Access) -> None:
        row = CALLS[access.call.name] if isinstance(access.call, Call) else None
        if location.element.form == "pair" and row and row.atomic and row.fetches and not row.single:
            says = "this call may fetch a pair as it changes"
            self.open_points.setdefault("OPEN-PAIR-FETCH", breach_by("OPEN-PAIR-FETCH", says, (access.event,)))

    def _add(self, location: Location, found: list[Seen]) -> None:
        for readers, outcomes in found:
            if len(outcomes) == 1:
                self.certain[readers[0].access].update(dict.fromkeys(location.elements, outcomes[0][0]))
                continue
            self.joint.append(Joint(tuple((reader.access, location.elements) for reader in readers), outcomes))
            for reader in readers:
                self._note_pair_fetch(location, reader.access)

    def _bears_on(self, first: Location, second: Location) -> bool:
        """Whether the order at one location may restrict that at another, through completed calls or a lock."""
        earlier, later = self._racing[first], self._racing[second]
        self._trace.work.spend(1 + len(earlier) * len(later) // 2, TOO_MANY_ORDERS)
        by_calls = first is not second and any(a.over_before(b) for a in earlier for b in later)
        return by_calls or any(a.excludes(b) for a in earlier for b in later)

    def _groups(self) -> Iterator[list[Location]]:
        """Locations whose outcomes may depend on each other's. One comes twice if that holds for its own elements."""
        uncertain = list(self._choices)[:_MOST_COMPARED]
        yield from ([own, own] for own in uncertain if len(own.elements) > 1 and self._bears_on(own, own))
        links = [pair for pair in permutations(uncertain, 2) if self._bears_on(*pair)]
        # Only a circle of links can rule an outcome out.
        firsts, seconds = {first for first, _ in links}, {second for _, second in links}
        linked = [own for own in uncertain if own in firsts and own in seconds]
        if len(linked) > 1 and math.prod(map(self._choices.__getitem__, linked)) <= _MOST_OUTCOMES:
            yield linked
        else:
            yield from ([a, b] for a, b in combinations(linked, 2) if (a, b) in links and (b, a) in links)

    def _add_joint(self, group: list[Location]) -> None:
        """Adds what holds for elements of several locations together, beyond what holds for each."""
        most = max(len(location.elements) for location in group)
        elements = [[own.elements[number % len(own.elements)] for number in range(most)] for own in group]
        if group[0] is group[1]:
            elements = [elements[0][:-1], elements[0][1:]]
        for readers, outcomes in self._tried(group, whole=True) or ():
            columns = [[at for at, reader in enumerate(readers) if reader.location == own] for own in range(len(group))]
            apart = [{tuple(outcome[at] for at in own) for outcome in outcomes} for own in columns]
            if len(outcomes) < math.prod(map(len, apart)):
                reads = tuple((reader.access, elements[reader.location]) for reader in readers)
                self.joint.append(Joint(reads, outcomes))
