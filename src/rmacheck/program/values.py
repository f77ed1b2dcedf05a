"""Works out what each load and fetch of a program may see, in any order that the standard allows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, pairwise

from rmacheck.program.contents import Contents
from rmacheck.program.events import Access, Breach, Event, Trace, breach_by, keeps_order
from rmacheck.program.form import ANY_TRUE, Argument, Call, Poll, Program, Store, Window
from rmacheck.program.formula import evaluate
from rmacheck.standard import oracle
from rmacheck.standard.representation import ENCODINGS, Representation, Value
from rmacheck.standard.tables import OPERATORS, RMA_CALLS

MOST_STATES = 20_000  # of one element
TOO_MANY_ORDERS = "USE-PROGRESS"  # stands where a breach has its rule
_IN_ANY_ORDER = ("extremum", "logical", "bitwise", "location")
Seen = dict[Access, dict[int, tuple[Value, ...]]]  # for each element that an access reads, all that it may get


@dataclass(eq=False, slots=True)
class _Touch:
    """What an access does to one element."""

    access: Access
    op: str | None
    operand: Value = None
    compare: Value = None


_Stretch = tuple[int, int, _Touch]  # the start and stop of neighbouring elements that are touched alike


class _Unknowable(Exception):
    pass


@lru_cache(maxsize=1 << 8)
def _values_of(contents: Contents) -> Sequence[Value]:
    """One value stands for all."""
    if len(contents.fills) == 1 and len(values := contents.fills[0].table.values) == 1:
        return values
    return contents.values()


def positions(argument: Argument, event: Event) -> list[int]:
    """The elements of its array that a buffer argument holds, in the order of its datatype."""
    first = evaluate(argument.at, event.variables)
    if not argument.shape.levels:
        return list(range(first, first + argument.shape.elements))
    held: list[int] = (first + argument.shape.offsets).tolist()
    return held


def _stretches(program: Program, access: Access) -> list[_Stretch]:
    def brought(argument: Argument | None) -> Sequence[Value]:
        """One value stands for all."""
        if argument is None or not access.writes:
            return (None,)
        contents = program.arrays[argument.array].initial
        assert contents
        initial = _values_of(contents)
        if len(initial) == 1:
            return initial
        return [initial[position % len(initial)] for position in positions(argument, access.event)]

    step, stop = access.event.step, access.elements.bit_length()
    span = range(stop - access.elements.bit_count(), stop)  # if there are no gaps
    rows: list[tuple[Value, Value]]
    if access.call:
        arguments, op = access.call.arguments, access.op
        rows = list(zip(brought(arguments.origin), cycle(brought(arguments.compare))))
        places = positions(arguments.target, access.event) if arguments.target.shape.levels else span
    elif isinstance(step, Store):
        op, rows, places = "REPLACE", [(value, None) for value in _values_of(step.contents)], span
    else:
        op, rows, places = "NO_OP", [(None, None)], span if access.kind == "load" else []
    if len(rows) == 1 and places is span:
        return [(span.start, span.stop, _Touch(access, op, *rows[0]))]
    made = {row: _Touch(access, op, *row) for row in set(rows)}
    return [(place, place + 1, made[row]) for place, row in zip(places, cycle(rows))]


def _alike(stretches: list[_Stretch]) -> dict[tuple[_Touch, ...], list[int]]:
    """The elements of one array, by all that happens to them. Neighbours mostly fare alike."""
    edges = sorted({edge for start, stop, _ in stretches for edge in (start, stop)})
    numbers = {edge: number for number, edge in enumerate(edges)}
    pieces: list[list[_Touch]] = [[] for _ in edges]
    for start, stop, touch in stretches:
        for piece in pieces[numbers[start] : numbers[stop]]:
            piece.append(touch)
    alike: defaultdict[tuple[_Touch, ...], list[int]] = defaultdict(list)
    for piece, (start, stop) in zip(pieces, pairwise(edges)):
        if piece:
            alike[tuple(piece)] += range(start, stop)
    return alike


def _update(
    op: str | None, element: Representation, value: Value, operand: Value, compare: Value
) -> tuple[str | None, Value]:
    """The open point that an update touches, or else its result."""
    if oracle.is_logical(op) and element.kind != "logical":
        return None, ANY_TRUE if oracle.apply(op, element, value, operand) else 0
    if point := "OPEN-TRUE" if value is ANY_TRUE else oracle.open_point(op, element, value, operand):
        return point, None
    return None, oracle.apply(op, element, value, operand, compare)


# Inside a tuple, a key could not tell -0.0 from 0.
_update_of_scalar = lru_cache(maxsize=1 << 12, typed=True)(_update)


def _applied(element: Representation, touch: _Touch, value: Value) -> Value:
    op = touch.op
    if op in ("NO_OP", "REPLACE"):
        return value if op == "NO_OP" else touch.operand
    if value is None:
        raise _Unknowable("USE-NO-CONFLICT", "this call updates an element that nothing was stored to", touch)
    update = _update_of_scalar if element.form == "scalar" else _update
    point, after = update(op, element, value, touch.operand, touch.compare)
    if point:
        raise _Unknowable(point, f"the standard leaves open what {op or 'a swap'} makes of these values", touch)
    return after


def value_so_far(program: Program, poll: Access, earlier: list[Access]) -> Value:
    """What the polled element holds after these accesses, in this one order."""
    element, value = program.arrays[poll.array].element, None
    try:
        for access in (access for access in earlier if access.writes):
            for start, stop, touch in _stretches(program, access):
                value = _applied(element, touch, value) if start < poll.elements.bit_length() <= stop else value
    except _Unknowable:
        return None
    return value


def _adds_exactly(element: Representation, touches: tuple[_Touch, ...]) -> bool:
    """Whether every partial sum is a whole number that the type holds."""
    if any(touch.op not in ("SUM", "REPLACE", "NO_OP") for touch in touches):
        return False
    rows = [element.split(touch.operand) for touch in touches if touch.operand is not None]
    return all(
        all(isinstance(number, int) for number in numbers)
        and sum(map(abs, numbers)) <= (1 << ENCODINGS[part.encoding].precision if part.encoding else part.limits[1])
        for part, numbers in zip(element.parts, zip(*rows))
    )


class _Orders:
    """The orders in which some accesses to one element may take effect."""

    def __init__(self, window: Window, accesses: tuple[Access, ...]) -> None:
        self._window, self._accesses = window, accesses
        self._known: dict[tuple[int, int], bool] = {}
        self._chains: list[list[int]] = []  # each in its one order
        for number in range(len(accesses)):
            chain = next((chain for chain in self._chains if self._before(chain[-1], number)), None)
            self._chains.append([number]) if chain is None else chain.append(number)

    def _before(self, first: int, second: int) -> bool:
        if first >= second:
            return False
        if (first, second) not in self._known:
            a, b = self._accesses[first], self._accesses[second]
            self._known[first, second] = (
                not (a.remote or b.remote)
                or a.over_before(b)
                or keeps_order(self._window, a, b)
                or (
                    b.kind == "accumulate" and any(poll in self._accesses and poll.over_before(b) for poll in a.seen_by)
                )
            )
        return self._known[first, second]

    def _unobserved(self, element: Representation, touches: tuple[_Touch, ...]) -> set[int]:
        """The updates whose place in the order changes nothing that anyone sees."""
        free = set()
        for op in {touch.op for touch in touches if touch.op}:
            if OPERATORS[op].family in _IN_ANY_ORDER or (op == "SUM" and _adds_exactly(element, touches)):
                alike = {number for number, touch in enumerate(touches) if touch.op == op and not touch.access.reads}
                others = [number for number in range(len(touches)) if number not in alike]
                free |= {own for own in alike if all(self._before(*sorted((own, other))) for other in others)}
        return free

    def seen(self, element: Representation, touches: tuple[_Touch, ...]) -> list[dict[Value, None]]:
        """For each access, the values that it may find."""
        chains = self._chains
        found: list[dict[Value, None]] = [{} for _ in touches]
        if len(chains) == 1 and not any(isinstance(touch.access.call, Poll) for touch in touches):
            value: Value = None
            for touch, values in zip(touches, found):
                values[value], value = None, _applied(element, touch, value)
            return found
        free = self._unobserved(element, touches) if len(chains) > 1 else set()
        states, visited = {((0,) * len(chains), None): None}, 0
        for _ in touches:
            following: dict[tuple[tuple[int, ...], Value], None] = {}
            for taken, value in states:
                heads = {own: chain[done] for own, (chain, done) in enumerate(zip(chains, taken)) if done < len(chain)}
                able = [own for own in heads if not any(self._before(head, heads[own]) for head in heads.values())]
                for own in [own for own in able if heads[own] in free][:1] or able:
                    touch = touches[heads[own]]
                    found[heads[own]][value] = None
                    if isinstance(touch.access.call, Poll):
                        self._check_poll(touch, taken, value == touch.access.call.until)
                    after = (*taken[:own], taken[own] + 1, *taken[own + 1 :])
                    following[after, _applied(element, touch, value)] = None
            states, visited = following, visited + len(following)
            if visited > MOST_STATES:
                raise _Unknowable(TOO_MANY_ORDERS, "the calls on this element can fall in too many orders", touch)
        return found

    def _check_poll(self, poll: _Touch, taken: tuple[int, ...], ends: bool) -> None:
        awaited = (self._accesses[number] for chain, done in zip(self._chains, taken) for number in chain[done:])
        if ends == any(poll.access in access.seen_by for access in awaited):
            how = "end before an update that it is meant to wait for" if ends else "miss its value"
            raise _Unknowable("USE-PROGRESS", f"this poll may {how}", poll)


def possible_values(program: Program, trace: Trace) -> tuple[Seen, list[Breach]]:
    """For a program that is otherwise valid. The breaches are operands whose outcome the standard leaves open."""
    by_array: defaultdict[tuple[int, str], list[_Stretch]] = defaultdict(list)
    for access in (access for access in trace.accesses if program.arrays[access.array].window):
        by_array[access.owner, access.array] += _stretches(program, access)
    seen: Seen = defaultdict(dict)
    orders: dict[tuple[Access, ...], _Orders] = {}
    for (_, name), stretches in by_array.items():
        array = program.arrays[name]
        for touches, places in _alike(stretches).items():
            accesses = tuple(touch.access for touch in touches)
            if accesses not in orders:
                orders[accesses] = _Orders(program.window(array.window), accesses)
            try:
                found = orders[accesses].seen(array.element, touches)
            except _Unknowable as reason:
                rule, says, touch = reason.args
                return seen, [breach_by(rule, says, (touch.access.event,))]
            for access, values in ((access, values) for access, values in zip(accesses, found) if access.reads):
                whole = not isinstance(access.call, Call) or RMA_CALLS[access.call.name].single or access.kind == "get"
                if len(values) > 1 and array.element.form == "pair" and not whole:
                    says = "this call may fetch a pair as it changes"
                    return seen, [breach_by("OPEN-PAIR-FETCH", says, (access.event,))]
                seen[access].update(dict.fromkeys(places, tuple(values)))
    return seen, []
