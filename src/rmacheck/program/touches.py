"""Sorts a trace's accesses by the elements that they touch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle, pairwise

from rmacheck.program.contents import Contents
from rmacheck.program.events import Access, Event, Trace
from rmacheck.program.form import Argument, Attach, Program, Store, Window
from rmacheck.program.formula import evaluate
from rmacheck.program.updates import updated
from rmacheck.program.work import Work
from rmacheck.standard.representation import ENCODINGS, Representation, Value
from rmacheck.standard.tables import OPERATORS

_IN_ANY_ORDER = ("extremum", "logical", "bitwise", "location")
_TOO_MANY_ELEMENTS = "its steps touch too many elements"


@dataclass(eq=False, slots=True)
class Touch:
    """What an access does to one element."""

    access: Access
    op: str | None
    operand: Value = None
    compare: Value = None


@dataclass(eq=False, slots=True)
class Location:
    """Elements of one rank's array to which just the same happens."""

    window: Window
    array: str
    element: Representation
    touches: tuple[Touch, ...]
    elements: list[int]


_Stretch = tuple[int, int, Touch]  # the start and stop of neighbouring elements that are touched alike


@lru_cache(maxsize=1 << 8)
def _values_of(contents: Contents) -> Sequence[Value]:
    """One value stands for all."""
    if len(contents.fills) == 1 and len(values := contents.fills[0].table.values) == 1:
        return values
    return contents.values()


def positions(argument: Argument, event: Event) -> list[int]:
    """The elements of its array that a buffer argument holds, in the order of its datatype."""
    first = evaluate(argument.at, event.variables)
    if argument.shape.is_plain:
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
        # A detach may conflict like a load, but it sees no value.
        op, rows, places = "NO_OP", [(None, None)], [] if isinstance(step, Attach) else span
    if len(rows) == 1 and places is span:
        return [(span.start, span.stop, Touch(access, op, *rows[0]))]
    made = {row: Touch(access, op, *row) for row in set(rows)}
    return [(place, place + 1, made[row]) for place, row in zip(places, cycle(rows))]


def _alike(stretches: list[_Stretch], work: Work) -> dict[tuple[Touch, ...], list[int]]:
    """The elements of one array, by all that happens to them. Neighbours mostly fare alike."""
    edges = sorted({edge for start, stop, _ in stretches for edge in (start, stop)})
    numbers = {edge: number for number, edge in enumerate(edges)}
    pieces: list[list[Touch]] = [[] for _ in edges]
    for start, stop, touch in stretches:
        work.spend((numbers[stop] - numbers[start]) // 8, _TOO_MANY_ELEMENTS)
        for piece in pieces[numbers[start] : numbers[stop]]:
            piece.append(touch)
    alike: defaultdict[tuple[Touch, ...], list[int]] = defaultdict(list)
    for piece, (start, stop) in zip(pieces, pairwise(edges)):
        if piece:
            alike[tuple(piece)] += range(start, stop)
    return alike


def locations_of(program: Program, trace: Trace) -> Iterator[Location]:
    by_array: defaultdict[tuple[int, str], list[_Stretch]] = defaultdict(list)
    for number, access in enumerate(trace.accesses):
        if program.arrays[access.array].window:
            access.number = number
            trace.work.spend(8 + access.elements.bit_count() // (4 if access.reads else 256), _TOO_MANY_ELEMENTS)
            by_array[access.owner, access.array] += (stretches := _stretches(program, access))
            trace.work.spend(2 * len(stretches), _TOO_MANY_ELEMENTS)
    for (_, name), stretches in by_array.items():
        array = program.arrays[name]
        for touches, elements in _alike(stretches, trace.work).items():
            trace.work.spend(15, _TOO_MANY_ELEMENTS)
            yield Location(program.window(array.window), name, array.element, touches, elements)


def value_so_far(program: Program, poll: Access, earlier: list[Access]) -> Value:
    """What the polled element holds after these accesses, in this one order."""
    element, value = program.arrays[poll.array].element, None
    for access in (access for access in earlier if access.writes):
        for start, stop, touch in _stretches(program, access):
            if start < poll.elements.bit_length() <= stop and (value is not None or touch.op == "REPLACE"):
                _, value = updated(touch.op, element, value, touch.operand, touch.compare)
    return value


def _adds_exactly(element: Representation, touches: tuple[Touch, ...]) -> bool:
    """Whether every partial sum is a whole number that the type holds."""
    if any(touch.op not in ("SUM", "REPLACE", "NO_OP") for touch in touches):
        return False
    rows = [element.split(touch.operand) for touch in touches if touch.operand is not None]
    return all(
        all(isinstance(number, int) for number in numbers)
        and sum(map(abs, numbers)) <= (1 << ENCODINGS[part.encoding].precision if part.encoding else part.limits[1])
        for part, numbers in zip(element.parts, zip(*rows))
    )


def commutes(op: str | None, location: Location) -> bool:
    """Whether its updates with this operator give one result in any order."""
    if op == "SUM":
        return _adds_exactly(location.element, location.touches)
    return op is not None and OPERATORS[op].family in _IN_ANY_ORDER


def is_exact_in_any_order(location: Location) -> bool:
    """Whether no order of its updates can come to an open point."""
    ops = {touch.op for touch in location.touches} - {None, "REPLACE", "NO_OP"}
    operands = [touch.operand for touch in location.touches if touch.operand is not None]
    plain = not any(isinstance(number, float) for operand in operands for number in location.element.split(operand))
    return plain and all(commutes(op, location) for op in ops)
