"""A pattern as the tables and loops of a C program."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from rmacheck.emit.c.layouts import times, total
from rmacheck.emit.c.steps import SharedWindowSource
from rmacheck.emit.c.values import packed
from rmacheck.program.form import USER_OP, Argument, Call, FreeTypes, Program, Repeat, Step, Wait
from rmacheck.program.pattern import NOISE_SEEDS, Batch, Column, Pattern, Range, pick
from rmacheck.standard.tables import CALLS

_COLUMN_ORDER = ("before", "operand", "compare", "after")


class Cell(NamedTuple):
    """An element's first value (None: yet to be fetched) and its right last value."""

    buffer: str
    where: str
    before: str | None
    after: str
    padding: int


class Fill(NamedTuple):
    """A loop over elements `first` to `stop` of each slot."""

    slots: int
    first: int
    stop: int
    row: str
    cells: list[Cell]


class Table(NamedTuple):
    name: str
    fields: list[str]
    lines: list[str]
    fills: list[Fill]


def _in_turn(repeat: Repeat, turn: int) -> list[object]:
    """All that tells the calls of one turn from other calls."""
    return [
        (call.name, call.op, argument._replace(at=argument.at + turn * argument.stride))
        for call in repeat.steps
        if isinstance(call, Call)
        for argument in (call.arguments.target, *call.arguments.local)
    ]


def _with_joined_loops(steps: tuple[Step, ...]) -> list[Step]:
    """A repeat that carries on where the last one stopped shares its loop."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        if isinstance(last, Repeat) and isinstance(step, Repeat) and _in_turn(last, last.times) == _in_turn(step, 0):
            joined[-1] = replace(last, times=last.times + step.times)
        else:
            joined.append(step)
    return joined


def _field_names(batch: Batch) -> dict[Column, str]:
    used = dict.fromkeys(column for span in batch.ranges for column in (span.before, span.after) if column)
    # The first range names the target's last state, which belongs at the end.
    columns = sorted(used, key=lambda c: (_COLUMN_ORDER.index(c.name), c is batch.ranges[0].after))
    totals, seen = Counter(column.name for column in columns), Counter[str]()
    names = {}
    for column in columns:
        seen[column.name] += 1
        names[column] = column.name + (str(seen[column.name]) if totals[column.name] > 1 else "")
    return names


class PatternSource(SharedWindowSource):
    template = "c/pattern.c.j2"

    def __init__(self, program: Program, pattern: Pattern, *, reports_errors: bool) -> None:
        self.reports_errors, self.joined = reports_errors, _with_joined_loops(program.steps)
        self.loops = [step for step in self.joined if isinstance(step, Repeat)]
        calls = [(loop.times, call) for loop in self.loops for call in loop.steps if isinstance(call, Call)]
        uses = [use for _, call in calls for use in (call.arguments.target, *call.arguments.local)]
        super().__init__(program, [call.op for _, call in calls], uses, as_truth=pattern.truth_only)
        self._spelling, batches = self.spelling("target"), pattern.batches
        self.buffers = {name: seed for name, seed in NOISE_SEEDS.items() if any(use.array == name for use in uses)}
        self.tables = [
            self._table(batch, f"rows{number}" if len(batches) > 1 else "rows")
            for number, batch in enumerate(batches, 1)
        ]
        self.requests = sum(turns * CALLS[call.name].request for turns, call in calls)
        self.wait = next((step.method for step in program.steps if isinstance(step, Wait)), None)
        self.user_op = any(call.op == USER_OP for _, call in calls)
        self.absolute = next((use for use in uses if use.absolute), None)
        self.frees_early = any(isinstance(step, FreeTypes) for step in program.steps)
        self.chained = any(len(batch.calls) > 1 for batch in batches)
        self.has_nan = any("NAN" in line for table in self.tables for line in table.lines)
        fills = [fill for table in self.tables for fill in table.fills]
        self.picks = any(fill.row.startswith("pick") for fill in fills)
        self.flips = any(cell.before is None for fill in fills for cell in fill.cells)

    @property
    def only_loop(self) -> Repeat:
        """For code that finds a call's buffers by its number."""
        (loop,) = self.loops
        assert len(loop.steps) == 1
        return loop

    def address(self, argument: Argument) -> str:
        return f"&{argument.array}.data[{self.index(argument)}]"

    def _table(self, batch: Batch, name: str) -> Table:
        fields = _field_names(batch)
        rows = list(zip(*(column.values for column in fields)))
        index = "i" if batch.count != 1 else "0"
        position = total(times(batch.period or batch.count, "turn"), f"i % {batch.period}" if batch.period else index)
        positions = batch.slots * (batch.period or batch.count)
        in_turn = positions <= len(rows) and all(pick(n, len(rows)) == n for n in range(positions))

        def cell(span: Range) -> Cell:
            argument, after = span.argument, f"{name}[row].{fields[span.after]}"
            before = f"{name}[row].{fields[span.before]}" if span.before else None
            where = total(self.index(argument), self.types.offset(self._spelling, argument.shape, index))
            return Cell(argument.array, where, before, after, span.after.pad)

        def bounds(span: Range) -> tuple[int, int]:
            return span.first, span.stop

        row = position if in_turn else f"pick({position}, {len(rows)})"
        fills = [
            Fill(batch.slots, first, stop, row, list(map(cell, ranges)))
            for (first, stop), ranges in groupby(sorted(batch.ranges, key=bounds), bounds)
        ]
        lines = packed(f"{{{', '.join(map(self._spelling.literal, values))}}}" for values in rows)
        return Table(name, list(fields.values()), lines, fills)
