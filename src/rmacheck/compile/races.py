"""Compiles a matrix case in which several ranks or threads call on the same elements at once."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.features import ORDERINGS, kept_orderings
from rmacheck.compile.addressing import WINDOW, place_window
from rmacheck.compile.algorithms import algorithm, algorithm_bytes
from rmacheck.compile.epochs import TARGET, Epoch, filled, outline
from rmacheck.compile.race_operands import MOST_CALLS, RaceOperands, race_operands
from rmacheck.compile.transfers import NOISE_SEEDS
from rmacheck.program import form
from rmacheck.program.contents import Contents, Fill, Table, guard_cells, listed
from rmacheck.program.form import MOST_CONTENDERS, Argument, Arguments, Array, Call, Program, Ranks, Step, Trials
from rmacheck.program.formula import INDEX, RANK, Formula, choose, equal, offset, variable
from rmacheck.standard.layout import Shape, shape
from rmacheck.standard.representation import Representation
from rmacheck.standard.tables import CALLS

_DEEPEST = MOST_CALLS // MOST_CONTENDERS
_SHORT_CALLS = 4 * MOST_CALLS  # of one contender in one trial
_WIDE_CALLS = 16  # of one contender in one role in one trial
_LEAST_WIDE = 64  # elements
_CHANGED_BY_EVERY_CALL = ("SUM", "PROD", "BXOR", "LXOR", "REPLACE")
_LEAST_LONG = 1024  # bytes
_DECISIVE_STEP = 7
# These give the power that tests/injector/power.py and score.py measure.
_OF_WIDE_CALLS = Trials(3, meetings=160, more=5, pace="in_step")
# A loop over a few cache lines is over so soon that it seldom collides with another.
_OF_BRIEF_WIDE_CALLS = Trials(3, meetings=400, more=19, pace="in_step")
_OF_SHORT_CALLS = Trials(1, meetings=1_000, more=4)
# Unlike calls may take paths that collide only for an instant, and the quicker soon leaves the other behind.
_OF_UNLIKE_CALLS = Trials(1, meetings=8_000, more=59)
_OF_SINGLE_SWAPS = Trials(2, meetings=1_000, more=8, pace="abreast")
_OF_ALGORITHMS = Trials(2, meetings=150, more=6)
_SLOT, _CALL = variable("slot"), variable("call")


class _Role(NamedTuple):
    """What a contender does in one slot. Where a race has two roles, the contenders swap them from slot to slot."""

    call: str
    op: str | None
    shape: Shape
    offset: int = 0


def _roles(kind: str, call: str, op: str | None, count: int, layout: str) -> tuple[_Role, ...]:
    laid_out = shape(layout, count)
    own = _Role(call, op, laid_out, -laid_out.bounds[0])
    plain_update = own._replace(call="accumulate")
    if kind in ("whole", "rar"):
        return plain_update, own._replace(op="NO_OP")
    if kind == "mixed_calls":
        return plain_update, own
    if kind == "short_long":
        return plain_update, _Role(call, op, shape("plain", 1))
    if kind == "assembly":
        lists = ("indexed:block=2:gap=1", "indexed_block:gap=1:order=shuffled")
        return tuple(own._replace(shape=shape(layout, count)) for layout in lists)
    if kind == "shifted":
        return own, own._replace(offset=count // 2)
    return (own,)


def _hides_losses(roles: tuple[_Role, ...]) -> bool:
    """Under MAX, an element can show the loss of only one of its calls, so such a race gets more and shorter slots."""
    return roles[0].op not in _CHANGED_BY_EVERY_CALL and not all(CALLS[role.call].fetches for role in roles)


def _wide_schedule(kind: str, roles: tuple[_Role, ...], size: int) -> tuple[int, Trials]:
    """The calls of one contender in one slot, and the trials. `size` is the bytes of a call."""
    # Threads take turns so slowly that they would seldom be in the same slot.
    depth = _WIDE_CALLS // 2 if _hides_losses(roles) and kind != "threads" else _WIDE_CALLS
    return depth, _OF_WIDE_CALLS if size >= _LEAST_LONG else _OF_BRIEF_WIDE_CALLS


def _short_schedule(kind: str, roles: tuple[_Role, ...]) -> tuple[int, Trials]:
    if kind == "one_winner":
        return 1, _OF_SINGLE_SWAPS
    depth = 4 if _hides_losses(roles) else _DEEPEST
    if kind == "mixed_calls":
        return depth, _OF_UNLIKE_CALLS
    # In shallow slots, a lead of four calls would end all meetings.
    return depth, _OF_SHORT_CALLS._replace(pace="free" if depth == _DEEPEST else "abreast")


class _Race:
    """In each slot of the target, each contender makes `depth` calls. Each call has `width` local cells of its own."""

    def __init__(self, kind: str, roles: tuple[_Role, ...], element: Representation, contenders: int) -> None:
        self._roles, self._element, self._contenders = roles, element, contenders
        self._in_threads, self._side_by_side = kind == "threads", kind == "neighbours"
        self.origins: Ranks = (1,) if self._in_threads else tuple(range(contenders))
        self._width, op = max(role.shape.elements for role in roles), roles[0].op
        is_wide = self._width >= _LEAST_WIDE and kind != "short_long"
        if is_wide:
            self._depth, self.trials = _wide_schedule(kind, roles, self._width * element.extent)
        else:
            self._depth, self.trials = _short_schedule(kind, roles)
        if not self._side_by_side:
            self.trials = self.trials._replace(nearby=0)  # or ranks in neighbouring slots would seem to meet
        self._slots = (len(roles) * _WIDE_CALLS if is_wide else _SHORT_CALLS) // self._depth
        reach = contenders if self._side_by_side else max(role.offset + role.shape.bounds[1] for role in roles)
        self._stride = reach + 1
        if op == "REPLACE" and is_wide and element.kind == "logical":
            op = "LOR"  # with only two values, two lost swaps would cancel, but not under the operands of LOR
        self._operands: RaceOperands = race_operands(op, element, contenders * self._depth, ties=kind == "ties")
        self._who: list[Formula] = [0, 1] if self._in_threads else [RANK]
        self._buffer = self._slots * self._depth * self._width
        self.before, self._initial = self._target(), self._local_arrays()

    def _plays(self, who: Formula, role: int) -> Formula:
        return equal((_SLOT + who) % len(self._roles), role)

    def _target_at(self, who: Formula, role: _Role) -> Formula:
        at = guard_cells(self._element) + role.offset + _SLOT * self._stride
        return at + (_SLOT + who) % self._contenders if self._side_by_side else at

    def _local_at(self, who: Formula) -> Formula:
        first = who * self._buffer if self._in_threads else 0
        return first + (_SLOT * self._depth + _CALL) * self._width

    def _target(self) -> Contents:
        element, guard, length = self._element, guard_cells(self._element), self._slots * self._stride
        fill = Fill(guard, shape("plain", length), Table("initial", element, (self._operands.initial,)))
        return Contents(element, length + 2 * guard, (fill,), NOISE_SEEDS["target"])

    def _origin_fills(self, who: Formula, table: Table) -> list[Fill]:
        loops, number = (("slot", self._slots), ("call", self._depth)), _CALL * self._contenders + who
        at, calls = self._local_at(who), self._contenders * self._depth
        usual = number if len(table.values) >= calls else 0
        if self._operands.decisive is None:
            return [Fill(at, shape("plain", self._width), table, usual, loops)]
        alike = len({(role.shape, role.offset) for role in self._roles}) == 1
        fills = []
        for position, role in enumerate(self._roles[:1] if alike else self._roles):
            cell = self._target_at(who, role) + offset(role.shape, INDEX)
            row = choose(equal(cell * _DECISIVE_STEP % calls, number), len(table.values) - 1, usual)
            when = 1 if alike else self._plays(who, position)
            fills.append(Fill(at, shape("plain", role.shape.elements), table, row, loops, when))
        return fills

    def _local_arrays(self) -> dict[str, Contents]:
        element, (initial, background, decisive) = self._element, self._operands
        values = background if len(set(background)) > 1 else background[:1]
        table = Table("operands", element, values if decisive is None else (*values, decisive))
        length = self._buffer * len(self._who)
        fills = tuple(fill for who in self._who for fill in self._origin_fills(who, table))
        arrays = {"origin": Contents(element, length, fills)}
        if any(CALLS[role.call].fetches for role in self._roles):
            arrays["result"] = Contents(element, length, seed=NOISE_SEEDS["result"])
        if self._roles[0].op is None:
            arrays["compare"] = listed(element, [initial])
        return arrays

    def arrays(self, datatype: str, offset: int) -> dict[str, Array]:
        element = self._element
        return {"target": Array("target", datatype, element, self.before.length, WINDOW, offset, TARGET)} | {
            name: Array(name, datatype, element, contents.length, None, 0, self.origins, contents)
            for name, contents in self._initial.items()
        }

    def _call(self, who: Formula, role: _Role) -> Call:
        origin = Argument("origin", self._local_at(who), shape("plain", role.shape.elements))
        result = origin._replace(array="result") if CALLS[role.call].fetches else None
        compare = None if role.op else Argument("compare", 0, origin.shape)
        target = Argument("target", self._target_at(who, role), role.shape)
        return Call(WINDOW, role.call, role.op, 0, Arguments(target, origin, result, compare))

    def _loop(self, who: Formula, steps: list[Step]) -> Step:
        """It takes one of these steps for each role."""
        first, *second = (form.Repeat(self._depth, (step,), "call") for step in steps)
        in_a_slot = form.If(self._plays(who, 0), (first,), tuple(second)) if second else first
        return form.Repeat(self._slots, (in_a_slot,), "slot", ranks=self.origins)

    def parts(self, orderings: frozenset[str]) -> dict[str, tuple[Step, ...]]:
        loops, notes, origins = [], [], self.origins
        for thread, who in enumerate(self._who):
            calls = [self._call(who, role) for role in self._roles]
            loops.append(self._loop(who, list(calls)))
            notes.append(self._loop(who, [form.Note(call, _needs(call) <= orderings, thread) for call in calls]))
        if self._in_threads:
            threads = form.Threads(tuple((loop,) for loop in loops), ranks=origins)
            contending: tuple[Step, ...] = form.Release(), threads, form.Barrier(sleeps=True)
        else:
            contending = form.Release(ranks=origins), *loops
        return {
            "store": (form.Store("target", 0, self.before, ranks=TARGET),),
            "calls": contending,
            "wait": (form.Wait(ranks=origins),),
            "collect": (*notes, form.Load("origin", 0, self._initial["origin"], untouched=True, ranks=origins)),
            "load": (form.Load("target", 0, Contents(self._element, self.before.length), ranks=TARGET),),
        }


def _needs(call: Call) -> set[str]:
    """The orderings under which such calls keep their order among themselves."""
    if call.op == "NO_OP":
        return {"rar"}
    return set(ORDERINGS) if CALLS[call.name].fetches else {"waw"}


@lru_cache(maxsize=16)
def _race(
    kind: str, roles: tuple[_Role, ...], element: Representation, contenders: int, orderings: frozenset[str]
) -> tuple[_Race, dict[str, tuple[Step, ...]]]:
    race = _Race(kind, roles, element, contenders)
    return race, race.parts(orderings)


def compile_race(case: Case, element: Representation, ranks: int) -> Program:
    _, call, op, datatype, axes = case
    kind = axes.contest
    assert kind
    contenders = 2 if kind == "threads" else min(ranks, MOST_CONTENDERS)
    if axes.algorithm:
        window, offset = place_window(axes, algorithm_bytes(kind, element), element.extent)
        arrays, store, calls, load, checks = algorithm(kind, call, datatype, element, contenders, window, offset)
        origins, trials = tuple(range(contenders)), _OF_ALGORITHMS
        contending = tuple(replace(step, ranks=origins) for step in (form.Release(), *calls))
        parts = {"store": store, "calls": contending, "collect": (), "load": load}
        epoch = Epoch(
            axes.sync, origins, own_locking=any(getattr(step, "name", "") == "lock" for step in form.flattened(calls))
        )
    else:
        roles = _roles(kind, call, op, axes.count, axes.layout)
        race, parts = _race(kind, roles, element, contenders, kept_orderings(axes.info))
        window, offset = place_window(axes, race.before.length * element.extent, element.extent)
        arrays, origins = race.arrays(datatype, offset), race.origins
        checks = (form.SerialOrder(*parts["store"], *parts["load"]),)  # type: ignore[arg-type]
        trials = race.trials
        epoch = Epoch(axes.sync, origins, "waitall" if CALLS[call].request else None)
    steps, named = filled(outline(epoch), parts), (("target", TARGET), ("origin", origins))
    return Program(contenders, (window,), arrays, steps, checks, trials, axes.teams, named, axes.entry, axes.threaded)
