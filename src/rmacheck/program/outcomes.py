"""Works out what the loads and fetches of a valid program may get, in any order that the standard allows.

An outcome is all that is read from an element. Where those are too many to list, each read gets its own list, and the
judge looks for a serial order.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from rmacheck.program.events import Access, Breach, Trace, breach_by
from rmacheck.program.form import Call, Program
from rmacheck.program.orders import Orders, Seen
from rmacheck.program.touches import Location, is_exact_in_any_order, locations_of
from rmacheck.program.work import TooLarge, Work
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import RMA_CALLS

_WORK_OF_A_TRY, _WORK_OF_ALL_TRIES = 60_000, 400_000  # at checks that a program can do without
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
            found = Orders(self._trace, locations, work, self.open_points).seen(whole=whole)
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
        once_each = len({(access.owner, access.kind) for access in own}) == len(own)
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
        row = RMA_CALLS[access.call.name] if isinstance(access.call, Call) else None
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

    def _groups(self) -> Iterator[list[Location]]:
        """Elements whose outcomes may depend on each other's, through a lock or through calls that are completed."""
        for location in (location for location in self._choices if len(location.elements) > 1):
            if any(
                touch.access.remote and touch.access.lock and touch.access.lock.exclusive for touch in location.touches
            ):
                yield [location, location]
        if len(self._choices) > 1 and math.prod(self._choices.values()) <= _MOST_OUTCOMES:
            yield list(self._choices)
            return
        for pair in combinations(self._choices, 2):
            if self._tries.left < 0:
                return
            yield list(pair)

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
