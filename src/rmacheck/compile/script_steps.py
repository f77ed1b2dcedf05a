"""Turns the statements of a script into steps and arrays."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import NamedTuple, cast

from rmacheck.errors import InputError, unknown_name
from rmacheck.program import form
from rmacheck.program.contents import Contents, listed, listed_fill
from rmacheck.program.form import OWN, Argument, Arguments, Array, Program, Ranks, Step, Window
from rmacheck.program.formula import TURN, Formula
from rmacheck.script.formulas import parse_formula
from rmacheck.script.statements import CALL_VERBS, SYNC_VERBS, spell_value
from rmacheck.script.syntax import ANY_CALL, ANY_OP, Line, Part, Script, Statement, Variation
from rmacheck.standard import layout
from rmacheck.standard.recipe import fits
from rmacheck.standard.representation import Representation, Value
from rmacheck.standard.tables import CALLS, clauses

MOST_STEPS = 5_000  # of all ranks together, with repeats unrolled
MOST_ELEMENTS = 400_000  # that all calls of all ranks hold together
UNWRITTEN = 77  # in a result buffer
_PAUSE_MILLISECONDS = 3
Peers = tuple[Formula, ...]
Unplaced = Callable[..., Step]  # a step that only lacks its ranks and line
_ONLY_OUTSIDE_REPEAT = ("load", "poll", "free")
_WITH_NUMBERED_PEERS = ("post", "start", "send", "receive", "load", "store")


class Compiled(NamedTuple):
    program: Program
    statements: dict[Step, Statement]  # behind each step
    open_points: tuple[str, ...] = ()  # the clauses of those that it rests on


class LineError(InputError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def held(datatype: str, element: Representation, value: Value) -> Value:
    """A written value as the type holds it. One number stands for both parts of a pair."""
    numbers = value if isinstance(value, tuple) else (value,) * len(element.parts)
    if len(numbers) != len(element.parts):
        raise InputError(f"{datatype} takes single numbers, not {spell_value(value)}.")
    for part, number in zip(element.parts, numbers):
        low, high = (0, 1) if part.kind == "logical" else part.limits
        if part.kind != "real" and not (isinstance(number, int) and low <= number <= high):
            raise InputError(f"{datatype} holds whole numbers from {low} to {high}, not {spell_value(value)[:40]}.")
    if element.kind in ("signed", "unsigned", "logical"):
        return numbers[0] * element.parts[0].true
    return element.nearest(numbers if len(numbers) > 1 else numbers[0])


def filled(element: Representation, values: tuple[Value, ...], length: int) -> Contents:
    """One value stands for all."""
    if len(values) != 1:
        return listed(element, values)
    return Contents(element, length, (listed_fill(element, values)._replace(shape=layout.shape("plain", length)),))


@lru_cache(maxsize=1 << 12)
def _by_peers(names: tuple[str, ...], takers: Ranks, members: Ranks, ranks: int, symbolic: bool) -> dict[Peers, Ranks]:
    """The ranks that take a step, by the peers that these names mean to them."""
    grouped: dict[Peers, Ranks] = {}
    for rank in takers:
        own = members.index(rank)
        relative = {
            "self": (OWN if symbolic else rank,),
            "next": (members[(own + 1) % len(members)],),
            "previous": (members[own - 1],),
            "all": members,
            "others": members[:own] + members[own + 1 :],
        }
        peers = tuple(
            peer for name in names for peer in (relative[name] if name in relative else (parse_formula(name, ranks),))
        )
        grouped[peers] = (*grouped.get(peers, ()), rank)
    return grouped


class Steps:
    def __init__(
        self, script: Script, windows: dict[str, Window], arrays: dict[str, Array], variation: Variation
    ) -> None:
        self._everyone, self._windows, self._variation = tuple(range(script.ranks)), windows, variation
        self._variables = dict(arrays)
        self._registers = {each.register for each in script.statements if each.register}
        self.arrays = arrays
        self.statements: dict[Step, Statement] = {}
        self._numbers = Counter[str]()
        self._elements = self._steps = 0

    def of_lines(self, lines: Iterable[Line]) -> list[Step]:
        steps: list[Step] = []
        for line in lines:
            try:
                steps += self._of_line(line)
            except LineError:
                raise
            except InputError as error:
                raise LineError(line.number, str(error)) from None
        return steps

    def of_surroundings(self, line: Line) -> list[Step]:
        """For the steps that rmacheck adds before and after a script's own."""
        return self._of_part(line.parts[0], line)

    def _of_line(self, line: Line) -> list[Step]:
        self._steps += len(line.ranks or self._everyone) * sum(len(part.statements) * part.times for part in line.parts)
        if self._steps > MOST_STEPS:
            raise InputError(f"the ranks may take at most {MOST_STEPS:,} steps in all, repeats included.")
        bodies = [self._of_part(part, line) for part in line.parts]
        if len(bodies) == 1:
            return bodies[0]
        threads = form.Threads(tuple(map(tuple, bodies)), ranks=line.ranks, line=line.number)
        self.statements[threads] = Statement("threads")
        return [threads]

    def _of_part(self, part: Part, line: Line) -> list[Step]:
        if part.times > 1 and (verbs := [each.verb for each in part.statements if each.verb in _ONLY_OUTSIDE_REPEAT]):
            raise InputError(f"{verbs[0]} cannot be repeated. Give it a line of its own.")
        steps = [step for statement in part.statements for step in self._of_statement(statement, line, part.times)]
        return [form.Repeat(part.times, tuple(steps), ranks=line.ranks, line=line.number)] if part.times > 1 else steps

    def _variable(self, name: str) -> Array:
        if name not in self._variables:
            raise unknown_name("variable", name, self._variables)
        return self._variables[name]

    def window_of(self, statement: Statement) -> Window | None:
        if statement.place:
            return self._windows[self._variable(statement.place.variable).window or ""]
        if statement.verb not in SYNC_VERBS and statement.verb != "free":
            return None
        if statement.on is None and len(self._windows) > 1:
            raise InputError(f"say which window this {statement.verb} is for, as in on={next(iter(self._windows))}.")
        if statement.on is not None and statement.on not in self._windows:
            raise unknown_name("window", statement.on, self._windows)
        return self._windows[statement.on or next(iter(self._windows))]

    def _of_statement(self, statement: Statement, line: Line, times: int) -> list[Step]:
        """One step for all the ranks to which it means the same."""
        window = self.window_of(statement)
        members = (window and window.ranks) or self._everyone
        if strangers := [rank for rank in line.ranks or () if rank not in members]:
            raise InputError(f"rank {min(strangers)} is not in the group of this step's window.")
        if statement.place and not statement.place.rank:
            holders = self._variable(statement.place.variable).ranks or members
            if lacking := [rank for rank in line.ranks or () if rank not in holders]:
                raise InputError(f"{statement.place.variable} does not fit the window of rank {min(lacking)}.")
        takers = line.ranks or tuple(sorted(members))
        names = (statement.place.rank,) if statement.place and statement.place.rank else statement.peers
        # A group is clearer in numbers, and on another communicator the own rank has another number.
        symbolic = members == self._everyone and statement.verb not in _WITH_NUMBERED_PEERS
        make, steps = self._maker(statement, window, times, len(takers)), []
        for peers, ranks in _by_peers(names, takers, members, len(self._everyone), symbolic).items():
            steps.append(make(peers)(ranks=None if len(ranks) == len(self._everyone) else ranks, line=line.number))
            self.statements[steps[-1]] = statement
        return steps

    def _maker(
        self, statement: Statement, window: Window | None, times: int, takers: int
    ) -> Callable[[Peers], Unplaced]:
        verb, name = statement.verb, window.name if window else ""
        if verb in CALL_VERBS or verb == "poll":
            call = {ANY_CALL: self._variation.get("call", ""), "poll": "fetch_and_op"}.get(verb, verb)
            op = {ANY_OP: self._variation.get("op")}.get(statement.op or "", statement.op)
            arguments = self._arguments(statement, call, times, takers)
            if verb != "poll":
                return lambda peers: partial(form.Call, name, call, op, peers[0], arguments)
            (until,) = self._held(self.arrays[arguments.target.array], (statement.until,))
            return lambda peers: partial(form.Poll, name, cast(int, peers[0]), arguments, until)
        if verb in SYNC_VERBS:
            assertions = tuple(flag for flag in statement.flags if flag != "EXCLUSIVE")
            return lambda peers: partial(form.Sync, name, verb, peers, assertions, "EXCLUSIVE" in statement.flags)
        if verb in ("send", "receive"):
            return lambda peers: partial(form.Message, cast(int, peers[0]), verb == "send", statement.by)
        if window and statement.is_queried:
            if window.kind != "shared":
                raise InputError(f"only a shared window lets a {verb} name a rank. Give it `window: shared`.")
            return lambda peers: partial(self._in_memory(statement), owner=peers[0])
        step = self._in_memory(statement) if statement.place else self._plain(statement, name)
        return lambda _: step

    def _plain(self, statement: Statement, window: str) -> Unplaced:
        if statement.verb in ("pause", "late"):
            return partial(form.Pause, (*statement.values, _PAUSE_MILLISECONDS)[0] / 1000, statement.verb == "late")
        if statement.verb == "wait_requests":
            return partial(form.Wait, statement.by or "waitall")
        if statement.verb == "free":
            return partial(form.Free, window)
        return form.Progress if statement.verb == "progress" else form.Barrier

    def _in_memory(self, statement: Statement) -> Unplaced:
        assert statement.place
        array, first, count = self._extent(statement)
        if statement.verb == "store":
            contents = filled(array.element, self._held(array, statement.values), count)
            return partial(form.Store, array.name, first, contents)
        if statement.verb == "load":
            return partial(form.Load, array.name, first, Contents(array.element, count))  # its values come later
        if statement.place.first is not None:
            raise InputError(f"{statement.verb} takes a whole variable.")
        return partial(form.Attach, array.name, statement.verb == "detach")

    def _held(self, array: Array, values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple(held(array.datatype, array.element, value) for value in values)

    def _extent(self, statement: Statement) -> tuple[Array, int, int]:
        """The variable, the first element and the number of elements that a statement names."""
        assert statement.place
        array, (_, first, last, _, formula) = self._variable(statement.place.variable), statement.place
        first = 0 if formula else first
        counts = [statement.count, None if last is None else last - (first or 0) + 1]
        counts.append(len(statement.values) if len(statement.values) > 1 else None)
        given = {count for count in counts if count is not None}
        if len(given) > 1:
            raise InputError("the range, the count and the number of values must agree. One value stands for all.")
        return array, first or 0, given.pop() if given else array.length if first is None else 1

    def _local(self, stem: str, like: Array, shape: layout.Shape, turns: int, initial: tuple[Value, ...]) -> Argument:
        low, high = shape.bounds
        while (name := f"{stem}{self._numbers[stem] + 1}") in self.arrays or name in self._registers:
            self._numbers[stem] += 1
        length = max((high - low) * turns, 1)
        contents = filled(like.element, initial, length)
        self.arrays[name] = Array(name, like.datatype, like.element, length, initial=contents)
        return Argument(name, TURN * (high - low) + -low if turns > 1 else -low, shape)

    def _shape(self, name: str, count: int) -> layout.Shape:
        if not fits(name, count) or layout.span_at_most(name, count) > MOST_ELEMENTS:
            raise InputError(f"the layout {name} does not suit {count} elements, or spans too many.")
        if layout.overlaps(name, count):
            raise InputError(f"the layout {name} names an element twice. See {clauses()['USE-NO-OVERLAP'].cite()}.")
        return layout.shape(name, count)

    def _arguments(self, statement: Statement, call: str, times: int, takers: int) -> Arguments:
        array, first, count = self._extent(statement)
        row, origin_shape = CALLS[call], self._shape(statement.origin_layout, count)
        room = count if statement.result_count is None else statement.result_count
        result_shape = self._shape(statement.result_layout, room)
        self._elements += takers * times * max(count, result_shape.bounds[1] - result_shape.bounds[0])
        if self._elements > MOST_ELEMENTS:
            raise InputError(f"the calls of a program may hold at most {MOST_ELEMENTS:,} elements in all.")
        origin = compare = result = None
        if "origin" in row.buffers:
            values = self._held(array, statement.values or (0,))
            if len(values) > 1 and origin_shape.levels:
                low, high = origin_shape.bounds
                spread = dict(zip(origin_shape.offsets.tolist(), values))
                if origin_shape.period and tuple(map(spread.get, origin_shape.offsets.tolist())) != values:
                    raise InputError("an origin that repeats its elements must repeat their values too.")
                values = tuple(spread.get(offset, values[0]) for offset in range(low, high))
            origin = self._local("origin", array, origin_shape, 1, values)
        if "compare" in row.buffers:
            compare = self._local("compare", array, origin_shape, 1, self._held(array, (statement.compare,)))
        if row.fetches:
            unwritten = 0 if array.element.kind == "logical" else UNWRITTEN
            result = self._local("result", array, result_shape, times, self._held(array, (unwritten,)))
        return Arguments(Argument(array.name, first, self._shape(statement.layout, count)), origin, result, compare)
