"""Goes through the orders in which the accesses to a few elements may take effect, and lists what is seen in each."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.program.events import Access, Breach, Broken, Lock, Trace, breach_by, keeps_order
from rmacheck.program.form import Poll
from rmacheck.program.touches import Location, Touch, commutes
from rmacheck.program.updates import updated
from rmacheck.program.work import Work
from rmacheck.standard.representation import Value

TOO_MANY_ORDERS = "the calls on one element can fall in too many orders"
_State = tuple[tuple[int, ...], tuple[Value, ...]]  # how far each chain has come, and the value of each element
_History = frozenset[tuple[int, Value]]  # what each reader has seen


class Reader(NamedTuple):
    location: int  # its position among those that were given
    access: Access


class Seen(NamedTuple):
    """What some readers may get together."""

    readers: tuple[Reader, ...]
    outcomes: tuple[tuple[Value, ...], ...]


class Orders:
    """Each location stands for one of its elements. The same location may be given twice, for two."""

    def __init__(self, trace: Trace, locations: list[Location], work: Work, open_points: dict[str, Breach]) -> None:
        self._locations, self._work, self._open_points = locations, work, open_points
        listed = [(place, touch) for place, location in enumerate(locations) for touch in location.touches]
        self._items = sorted(listed, key=lambda item: item[1].access.number) if len(locations) > 1 else listed
        last = self._items[max(len(self._items) - 2, 0)][1].access.event
        self._blamed = last.rank, last.step
        self._polls = {(place, touch.access) for place, touch in listed if isinstance(touch.access.call, Poll)}
        self.racing: set[Access] = set()  # those that `seen` has found to have no fixed place
        self._chains: list[list[int]] = []  # of items, each in its one order
        for item in range(len(self._items)):
            chain = next((chain for chain in self._chains if self._before(chain[-1], item)), None)
            if chain is None:
                trace.work.spend(2 * (len(self._items) - item), TOO_MANY_ORDERS, self._blamed)
                self._chains.append([item])
            else:
                chain.append(item)

    def _spend(self, units: int) -> None:
        self._work.spend(units, TOO_MANY_ORDERS, self._blamed)

    def _before(self, first: int, second: int) -> bool:
        (place, touch), (other_place, other) = self._items[first], self._items[second]
        a, b = touch.access, other.access
        if a.lock and a.lock.held and a.excludes(b) and a.lock.held.precedes(b.start):
            return True  # the first lock was held before the second could be needed
        if a.number >= b.number:
            return False
        if a.queried or b.queried:
            return a.usually_before(b)  # where that is not sure, the program rests on an open point
        if not (a.remote or b.remote):
            return a.event.precedes(b.start)
        if a.over_before(b):
            return True
        return place == other_place and (
            keeps_order(self._locations[place].window, a, b)
            or any((place, poll) in self._polls and poll.over_before(b) for poll in a.seen_by)
        )

    def _unobserved(self) -> set[int]:
        """The updates whose place in the order changes nothing that anyone sees."""
        free: set[int] = set()
        for place, location in enumerate(self._locations):
            items = {item: touch for item, (own, touch) in enumerate(self._items) if own == place}
            for op in {touch.op for touch in items.values() if not touch.access.reads}:
                if commutes(op, location):
                    alike = {item for item, touch in items.items() if touch.op == op and not touch.access.reads}
                    others = items.keys() - alike
                    self._spend(len(alike) * len(others))
                    free |= {own for own in alike if all(self._before(*sorted((own, other))) for other in others)}
        return free

    def _needs(self, free: set[int]) -> dict[int, list[tuple[int, int]]]:
        """For each item, how far other chains must have come before it."""
        backwards = [list(enumerate(chain, 1))[::-1] for chain in self._chains]
        # An update that nobody observes commutes with others of its operator on its element, and with no more.
        sorts = {item: (self._items[item][0], self._items[item][1].op) for item in free}
        unlike = {
            sort: [[entry for entry in chain if sorts.get(entry[1]) != sort] for chain in backwards]
            for sort in set(sorts.values())
        }
        needs: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for own, item in ((own, item) for own, chain in enumerate(self._chains) for item in chain):
            for other, chain in enumerate(unlike[sorts[item]] if item in free else backwards):
                if other != own:
                    done = next((done for done, earlier in chain if self._before(earlier, item)), 0)
                    self._spend(1 + max(len(chain) - done, 0) // 2)
                    needs[item] += [(other, done)] if done else []
        return needs

    def _rivals(self, free: set[int]) -> dict[int, list[list[tuple[int, int]]]]:
        """For each item, the locks that exclude its own, each as the places in the chains of its items."""
        by_lock: defaultdict[Lock, list[tuple[int, int]]] = defaultdict(list)
        for own, chain in enumerate(self._chains):
            for position, item in enumerate(chain):
                if (lock := self._items[item][1].access.lock) and item not in free:
                    by_lock[lock].append((own, position))
        divisible = {lock: places for lock, places in by_lock.items() if len(places) > 1}
        self._spend(len(by_lock) * len(divisible))
        rivals = {lock: [places for other, places in divisible.items() if lock.excludes(other)] for lock in by_lock}
        return {self._chains[own][at]: rivals[lock] for lock, places in by_lock.items() for own, at in places}

    def _applied(self, place: int, touch: Touch, value: Value) -> Value:
        point, after = updated(touch.op, self._locations[place].element, value, touch.operand, touch.compare)
        if point and point not in self._open_points:
            says = f"the standard leaves open what {touch.op or 'a swap'} makes of these values"
            self._open_points[point] = breach_by(point, says, (touch.access.event,))
        return after

    def _awaited(self, place: int, poll: Access) -> list[tuple[int, int]]:
        """How far the chains must have come for all updates that a poll waits for to be over."""
        self._spend(len(self._items) // 4)
        farthest = {
            own: done
            for own, chain in enumerate(self._chains)
            for done, item in enumerate(chain, 1)
            if self._items[item][0] == place and poll in self._items[item][1].access.seen_by
        }
        return list(farthest.items())

    def _check_poll(self, poll: Access, value: Value, *, is_early: bool) -> None:
        assert isinstance(poll.call, Poll)
        if (ends := value == poll.call.until) == is_early:
            how = "end before an update that it is meant to wait for" if ends else "miss its value"
            raise Broken("USE-PROGRESS", f"this poll may {how}", (poll.event.rank, poll.event.step))

    def _seen(self, histories: set[_History]) -> Iterator[Seen]:
        """Readers that always get the same are given by themselves."""
        rows = [dict(history) for history in histories]
        self._spend(len(rows) * len(rows[0]))
        varying = [item for item in sorted(rows[0]) if any(row[item] != rows[0][item] for row in rows)]
        yield from (self._of_items([item], rows[:1]) for item in sorted(rows[0].keys() - varying))
        if varying:
            yield self._of_items(varying, rows)

    def _of_items(self, items: list[int], rows: list[dict[int, Value]]) -> Seen:
        readers = tuple(Reader(self._items[item][0], self._items[item][1].access) for item in items)
        return Seen(readers, tuple(sorted({tuple(row[item] for item in items) for row in rows}, key=_sort_key)))

    def _in_one_order(self) -> list[Seen]:
        found, values = list[Seen](), [None] * len(self._locations)
        for place, touch in self._items:
            if touch.access.reads:
                found.append(Seen((Reader(place, touch.access),), ((values[place],),)))
            values[place] = self._applied(place, touch, values[place])
        return found

    def seen(self, *, whole: bool = True) -> list[Seen]:
        """Unless `whole`, each reader is given by itself, which takes far fewer states."""
        chains = self._chains
        if len(chains) == 1 and not self._polls:
            return self._in_one_order()
        free = self._unobserved()
        needs, rivals = self._needs(free), self._rivals(free)
        awaited = {poll: self._awaited(*poll) for poll in self._polls}

        def may_go(item: int, taken: tuple[int, ...]) -> bool:
            """Whether all that comes before it is over, and no epoch that excludes its own is half done."""
            if any(taken[other] < done for other, done in needs[item]):
                return False
            return not any(len({taken[own] > at for own, at in places}) > 1 for places in rivals.get(item, ()))

        found: list[Seen] = []
        alone: defaultdict[int, set[Value]] = defaultdict(set)
        states: dict[_State, set[_History]] = {((0,) * len(chains), (None,) * len(self._locations)): {frozenset()}}
        for _ in self._items:
            following: defaultdict[_State, set[_History]] = defaultdict(set)
            for (taken, values), histories in states.items():
                heads = [
                    (own, chain[done]) for own, (chain, done) in enumerate(zip(chains, taken)) if done < len(chain)
                ]
                self._spend(sum(2 + len(rivals.get(item, ())) for _, item in heads))
                able = [(own, item) for own, item in heads if may_go(item, taken)]
                able = [head for head in able if head[1] in free][:1] or able
                if len(able) > 1:
                    self.racing.update([self._items[item][1].access for _, item in able])
                for own, item in able:
                    place, touch = self._items[item]
                    value, longer = values[place], histories
                    self._spend(4 + len(histories) * (1 + len(next(iter(histories))) // 16))
                    if isinstance(touch.access.call, Poll):
                        is_early = any(taken[chain] < done for chain, done in awaited[place, touch.access])
                        self._check_poll(touch.access, value, is_early=is_early)
                    elif touch.access.reads and whole:
                        longer = {history | {(item, value)} for history in histories}
                    elif touch.access.reads:
                        alone[item].add(value)
                    after = (*values[:place], self._applied(place, touch, value), *values[place + 1 :])
                    following[(*taken[:own], taken[own] + 1, *taken[own + 1 :]), after] |= longer
            if not following:
                raise Broken("USE-PROGRESS", "no order of these calls lets each lock exclude the others", self._blamed)
            states = following
            if len(states) == 1:  # all orders have come to one state, so the rest does not depend on what was seen
                ((state, histories),) = states.items()
                found += self._seen(histories)
                states = {state: {frozenset()}}
        found += self._seen(set().union(*states.values()))
        return found + [self._of_items([item], [{item: value} for value in values]) for item, values in alone.items()]


def _sort_key(outcome: tuple[Value, ...]) -> list[tuple[int, str]]:
    """Values are of unlike types, and small whole numbers should still read in their order."""
    return [(len(str(value)), str(value)) for value in outcome]
