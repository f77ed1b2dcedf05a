"""A plan's traffic as the tables and loops of a C program."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from rmacheck.compile.addressing import entry_point
from rmacheck.compile.parts import NOISE_SEEDS, Batch, Column, Place, Plan, Strip, Traffic, Transfer, pick
from rmacheck.emit.c_calls import NO_BUFFER, Argument, Invocation
from rmacheck.emit.c_layouts import DerivedTypes, times, total
from rmacheck.emit.c_values import Spelling, packed
from rmacheck.standard.layout import shape
from rmacheck.standard.tables import CALLS

_COLUMN_ORDER = ("before", "operand", "compare", "after")


class Put(NamedTuple):
    """An element's first value (None: yet to be fetched) and its right last value."""

    buffer: str
    cell: str
    before: str | None
    after: str
    padding: int


class Fill(NamedTuple):
    """A loop over elements `first` to `stop` of each slot."""

    slots: int
    first: int
    stop: int
    row: str
    puts: list[Put]


class Table(NamedTuple):
    name: str
    fields: list[str]
    lines: list[str]
    fills: list[Fill]


class CallLoop(NamedTuple):
    slots: int
    transfers: tuple[Transfer, ...]


def cell(place: Place, slot: str = "slot") -> str:
    return total(place.at, times(place.pitch, slot))


def _places(transfer: Transfer) -> list[Place]:
    return [place for place in (transfer.target, transfer.origin, transfer.result, transfer.compare) if place]


def _in_slot(transfers: tuple[Transfer, ...], slot: int) -> list[object]:
    """All that tells the calls of one slot from other calls."""
    return [
        (transfer.call, transfer.op, place._replace(at=place.at + slot * place.pitch))
        for transfer in transfers
        for place in _places(transfer)
    ]


def _call_loops(batches: list[Batch]) -> list[CallLoop]:
    """A batch that carries on where the last one stopped shares its loop."""
    loops: list[CallLoop] = []
    for batch in batches:
        if loops and _in_slot(loops[-1].transfers, loops[-1].slots) == _in_slot(batch.transfers, 0):
            loops[-1] = loops[-1]._replace(slots=loops[-1].slots + batch.slots)
        else:
            loops.append(CallLoop(batch.slots, batch.transfers))
    return loops


def _field_names(batch: Batch) -> dict[Column, str]:
    used = dict.fromkeys(column for strip in batch.strips for column in (strip.before, strip.after) if column)
    # The first strip names the target's last state, which belongs at the end.
    columns = sorted(used, key=lambda c: (_COLUMN_ORDER.index(c.name), c is batch.strips[0].after))
    totals, seen = Counter(column.name for column in columns), Counter[str]()
    names = {}
    for column in columns:
        seen[column.name] += 1
        names[column] = column.name + (str(seen[column.name]) if totals[column.name] > 1 else "")
    return names


class TrafficProgram:
    template = "c/traffic.c.j2"
    cell = staticmethod(cell)

    def __init__(self, plan: Plan[Traffic], spelling: Spelling) -> None:
        self._case, self._traffic, self._spelling = plan.case, plan.content, spelling
        batches = plan.content.batches
        transfers = [transfer for batch in batches for transfer in batch.transfers]
        places = [place for transfer in transfers for place in _places(transfer)]
        self.types = DerivedTypes(spelling.handle, ((place.buffer, place.shape) for place in places))
        self.calls = list(dict.fromkeys(transfer.call or plan.case.call for transfer in transfers))
        self.buffers = {name: seed for name, seed in NOISE_SEEDS.items() if any(p.buffer == name for p in places)}
        self.tables = [
            self._table(batch, f"rows{number}" if len(batches) > 1 else "rows")
            for number, batch in enumerate(batches, 1)
        ]
        self.loops = _call_loops(batches)
        self.requests = sum(
            loop.slots * CALLS[transfer.call or plan.case.call].request
            for loop in self.loops
            for transfer in loop.transfers
        )
        self.only_requests = all(CALLS[call].request for call in self.calls)
        self.has_nan = any("NAN" in line for table in self.tables for line in table.lines)
        fills = [fill for table in self.tables for fill in table.fills]
        self.picks = any(fill.row.startswith("pick") for fill in fills)
        self.flips = any(put.before is None for fill in fills for put in fill.puts)

    @property
    def only_loop(self) -> CallLoop:
        """For code that finds a call's buffers by its number."""
        (loop,) = self.loops
        assert len(loop.transfers) == 1
        return loop

    @property
    def absolute(self) -> Place | None:
        """The buffer that is passed as MPI_BOTTOM."""
        if not self._case.axes.arguments.startswith("bottom_"):
            return None
        return next(filter(self._from_bottom, _places(self.only_loop.transfers[0])))

    def _from_bottom(self, place: Place) -> bool:
        return self._case.axes.arguments == f"bottom_{place.buffer}"

    def _table(self, batch: Batch, name: str) -> Table:
        fields = _field_names(batch)
        rows = list(zip(*(column.values for column in fields)))
        index = "i" if batch.count != 1 else "0"
        position = total(times(batch.count, "slot"), index)
        positions = batch.slots * batch.count
        in_turn = positions <= len(rows) and all(pick(n, len(rows)) == n for n in range(positions))

        def put(strip: Strip) -> Put:
            place, after = strip.place, f"{name}[row].{fields[strip.after]}"
            before = f"{name}[row].{fields[strip.before]}" if strip.before else None
            where = total(cell(place), self.types.offset(place.shape, index))
            return Put(place.buffer, where, before, after, strip.after.pad)

        def span(strip: Strip) -> tuple[int, int]:
            return strip.first, strip.stop

        row = position if in_turn else f"pick({position}, {len(rows)})"
        fills = [
            Fill(batch.slots, first, stop, row, list(map(put, strips)))
            for (first, stop), strips in groupby(sorted(batch.strips, key=span), span)
        ]
        lines = packed(f"{{{', '.join(map(self._spelling.literal, values))}}}" for values in rows)
        return Table(name, list(fields.values()), lines, fills)

    def _argument(self, place: Place | None) -> Argument:
        if place is None:
            typed = self._case.axes.arguments == "zero_origin"
            return Argument("NULL", 0, self.types.handle(shape("plain", 0))) if typed else NO_BUFFER
        if self._from_bottom(place):
            return Argument("MPI_BOTTOM", 1, "absolute[slot]")
        axes, address = self._case.axes, f"&{place.buffer}.data[{cell(place)}]"
        if place.buffer == "origin" and axes.point == "pair_view":
            return Argument(address, 2 * place.shape.count, "MPI_INT")
        if place.buffer == "origin" and axes.misuse == "mismatched_types":
            return Argument(address, place.shape.count, "MPI_FLOAT")
        return Argument(address, place.shape.count, self.types.handle(place.shape))

    def invocation(self, transfer: Transfer) -> Invocation:
        axes, shape = self._case.axes, transfer.target.shape
        return Invocation(
            transfer.call or self._case.call,
            entry_point(axes),
            "user_op" if axes.misuse == "user_op" else f"MPI_{transfer.op}",
            "MPI_PROC_NULL" if axes.target == "proc_null" else "TARGET",
            Argument("disp", shape.count, self.types.handle(shape)),
            self._argument(transfer.origin),
            self._argument(transfer.result),
            self._argument(transfer.compare),
            "&requests[issued++]",
        )
