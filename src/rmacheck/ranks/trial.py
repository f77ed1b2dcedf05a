"""One origin's calls in one epoch: sets the buffers up, hands out the arguments and checks the data."""

import ctypes
from collections.abc import Iterable
from functools import cache
from itertools import chain, repeat
from typing import Any

from mpi4py import MPI

from rmacheck.check.compare import compare
from rmacheck.compile.addressing import entry_point
from rmacheck.compile.parts import Place, Plan, Traffic
from rmacheck.ranks import completion
from rmacheck.ranks.buffers import Buffers
from rmacheck.ranks.derived import DerivedTypes
from rmacheck.ranks.epoch import Epoch, Transfer, as_transfer, operator
from rmacheck.ranks.windows import OpenWindow
from rmacheck.ranks.world import Seat

Span = tuple[str, slice]  # a buffer, and bytes of it
_WATCHED_BYSTANDER = 1 << 15  # up to this size, ranks that are no target check their windows too
_LARGEST_SNAPSHOT = 1 << 26
_SCRIBBLE = 0x3C


@cache
def _user_operator() -> MPI.Op:
    return MPI.Op.Create(lambda *_: None, commute=True)


def _snapshot(memory: memoryview) -> Any:
    """Data that is still arriving must not change while it is judged."""
    return bytearray(memory) if len(memory) < _LARGEST_SNAPSHOT else memory


class Trial(Epoch):
    def __init__(
        self, plan: Plan[Traffic], datatype: MPI.Datatype, window: OpenWindow, seat: Seat, buffers: Buffers
    ) -> None:
        axes, traffic = plan.case.axes, plan.content
        super().__init__(window, seat, axes.sync, entry_point(axes))
        self.plan, self.traffic, self._datatype, self._buffers = plan, traffic, datatype, buffers
        self._types: DerivedTypes | None = None
        self._own = window.memory[plan.image_at : plan.image_at + traffic.target_bytes]
        self._watched = seat.is_target or len(self._own) == traffic.target_bytes <= _WATCHED_BYSTANDER
        self._early: list[tuple[str, slice, bytes]] = []
        self._collected = False
        self.transfers = []
        if seat.is_origin:
            self._local = {"origin": self._fill("origin")}
            if traffic.fetches:
                self._local["result"] = self._fill("result")
            try:
                self.transfers = self._arguments()
            except MPI.Exception as error:
                self.refuse(error)
        elif seat.is_target:
            traffic.image("target", after=True)  # drawn now, while the origin is busy anyway

    def _fill(self, name: str) -> memoryview:
        image = self.traffic.image(name, after=False)
        memory = self._buffers.reserve(name, len(image))
        memory[:] = image
        return memory

    def _arguments(self) -> list[Transfer]:
        case, seat = self.plan.case, self.seat
        rank = MPI.PROC_NULL if case.axes.target == "proc_null" else seat.target
        start = self.window.starts[seat.target] + self.plan.image_at
        key = self.traffic, case.axes.arguments, rank, start, self.plan.window.unit
        transfers: list[Transfer] | None = self._buffers.arguments.get(key)
        if transfers is None:
            self._types = DerivedTypes(self._datatype, self.traffic.element.extent)
            transfers = self._build(self._types, rank, start)
            if not self._types.made:
                self._buffers.arguments[key] = transfers
        return transfers

    def _build(self, types: DerivedTypes, rank: int, start: int) -> list[Transfer]:
        case, unit = self.plan.case, self.plan.window.unit
        transfers = list[Transfer]()
        for batch in self.traffic.batches:
            columns = []
            for call, op, target, origin, result, compared in batch.transfers:
                disps = [(start + at) // unit for at in self._starts(target, batch.slots)]
                targets = zip(disps, repeat(target.shape.count), repeat(types.of(target.shape)))
                mpi_op = _user_operator() if case.axes.misuse == "user_op" else operator(op)
                local = [self._buffer_arguments(types, place, batch.slots) for place in (origin, compared, result)]
                fields = zip(repeat(call), *local, repeat(rank), targets, disps, repeat(mpi_op))
                columns.append(map(as_transfer, fields))
            transfers += chain.from_iterable(zip(*columns))
        return transfers

    def _starts(self, place: Place, slots: int) -> range:
        """In bytes."""
        extent = self.traffic.element.extent
        return range(place.at * extent, (place.at + slots * place.pitch) * extent, place.pitch * extent)

    def _buffer_arguments(self, types: DerivedTypes, place: Place | None, slots: int) -> Iterable[Any]:
        axes = self.plan.case.axes
        if place is None:
            return repeat((None, 0, self._datatype if axes.arguments == "zero_origin" else MPI.DATATYPE_NULL))
        starts = self._starts(place, slots)
        if axes.arguments == f"bottom_{place.buffer}":
            address = self._buffers.address[place.buffer]
            return [(MPI.BOTTOM, 1, types.absolute(place.shape, address + start)) for start in starts]
        count, datatype = place.shape.count, types.of(place.shape)
        if place.buffer == "origin" and axes.point == "pair_view":
            count, datatype = 2 * count, MPI.INT
        elif place.buffer == "origin" and axes.misuse == "mismatched_types":
            datatype = MPI.FLOAT
        return zip(self._buffers.views(place.buffer, starts), repeat(count), repeat(datatype))

    def complete(self, requests: list[MPI.Request]) -> None:
        """Completes the requests in the case's way, and uses each call's buffers as soon as that is allowed."""
        if not requests:
            return
        self._free_early()
        method = self.plan.case.axes.completion
        if method in ("flush", "flush_local"):
            (self.window.win.Flush if method == "flush" else self.window.win.Flush_local)(self.seat.target)
            self.collect()
        if method == "mixed":
            self.problems += completion.wait_with_others(requests)
        elif method in ("waitall", "flush", "flush_local"):
            MPI.Request.Waitall(requests)
        else:
            spans = self._spans()
            for positions in completion.one_by_one(method, requests):
                for position in positions:
                    self._collect_one(spans[position])
        if len(requests) == len(self.transfers):
            self.collect()

    def _spans(self) -> list[tuple[Span, ...]]:
        """For each call, the bytes that it may use of the result and the origin."""
        extent, spans = self.traffic.element.extent, list[tuple[Span, ...]]()

        def of_place(place: Place, slots: int) -> list[Span]:
            low, high = (bound * extent for bound in place.shape.bounds)
            return [(place.buffer, slice(start + low, start + high)) for start in self._starts(place, slots)]

        for slots, _, transfers, _ in self.traffic.batches:
            columns = [zip(*(of_place(place, slots) for place in (t.result, t.origin) if place)) for t in transfers]
            spans += chain.from_iterable(zip(*columns))
        return spans

    def _collect_one(self, spans: tuple[Span, ...]) -> None:
        for name, span in spans:
            memory = self._local[name][span]
            self._early.append((name, span, memory.tobytes()))
            if name == "origin":
                memory[:] = _SCRIBBLE.to_bytes() * len(memory)

    def _free_early(self) -> None:
        if self._types and self.plan.case.axes.arguments == "freed_types":
            self._types.free()

    after_calls = _free_early

    def store(self) -> None:
        if self._watched:
            self._own[:] = self.traffic.image("target", after=False)

    def collect(self) -> None:
        if self._collected or self.refused:
            return
        self._collected = True
        seen = {name: _snapshot(memory) for name, memory in reversed(self._local.items())}  # the result first
        if isinstance(seen["origin"], bytearray):
            ctypes.memset(self._buffers.address["origin"], _SCRIBBLE, len(seen["origin"]))
        for name, span, data in self._early:
            seen[name][span] = data
        for name, data in seen.items():
            self.problems += compare(self.traffic, name, data)

    def load(self) -> None:
        if self._watched:
            self.problems += compare(self.traffic, "target", _snapshot(self._own), updated=self.seat.is_target)
        if self._types and not self.refused:
            self._types.free()
