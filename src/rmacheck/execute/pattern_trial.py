"""One origin's calls in one epoch: sets the arrays up from their pattern, binds the calls and checks the data."""

import ctypes
from itertools import chain
from typing import Any

from mpi4py import MPI

from rmacheck.check.compare import compare
from rmacheck.execute import completion
from rmacheck.execute.buffers import Buffers
from rmacheck.execute.calls import BoundCall
from rmacheck.execute.execution import HandleOf
from rmacheck.execute.trial import Trial
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role
from rmacheck.program.form import SCRIBBLE, Argument, Call, Program, Repeat, Wait
from rmacheck.program.pattern import Pattern

Span = tuple[str, slice]  # a local array, and bytes of it
_LARGEST_SNAPSHOT = 1 << 26


def _snapshot(memory: memoryview) -> Any:
    """Data that is still arriving must not change while it is judged."""
    return bytearray(memory) if len(memory) < _LARGEST_SNAPSHOT else memory


class PatternTrial(Trial):
    _collected = False
    _early: tuple[tuple[str, slice, bytes], ...] | list[tuple[str, slice, bytes]] = ()

    def __init__(self, program: Program, role: Role, window: OpenWindow, handle_of: HandleOf, buffers: Buffers) -> None:
        calling = role.rank in role.origins
        repeats: list[Any] = [step for step in program.steps if type(step) is Repeat] if calling else []
        super().__init__(program, role, window, handle_of, buffers, repeats[0].steps[0].entry if calling else "binding")
        self.pattern: Pattern = program.bulk  # type: ignore[assignment]
        self._watched = self.is_target or program.arrays["target"].ranks is None
        if calling:
            self._repeats, self._local = repeats, {"origin": self._fill("origin")}
            if self.pattern.fetches:
                self._local["result"] = self._fill("result")
            try:
                self._bind_all()
            except MPI.Exception as error:
                self.refuse(error)
        elif self.is_target:
            self.pattern.image("target", after=True)  # drawn now, while the origin is busy anyway

    def _fill(self, name: str) -> memoryview:
        image = self.pattern.image(name, after=False)
        memory = self._buffers.reserve(name, len(image))
        memory[:] = image
        return memory

    def _bind_all(self) -> None:
        array, window, first = self.program.arrays["target"], self.window, self._repeats[0].steps[0]
        where = first.peer, self.target, window.starts[self.target] + array.offset, window.wanted.segments[0].unit
        key = array.datatype, first.name == "accumulate", where
        kept = self._buffers.arguments.setdefault(self.pattern, {})
        if (transfers := kept.get(key)) is None:
            transfers = []
            for repeat in self._repeats:
                turns = range(repeat.times)
                columns = [self.bind(c.window, c.name, c.op, c.peer, c.arguments, turns) for c in repeat.steps]
                transfers += chain.from_iterable(zip(*columns))
            if not self._types:
                kept[key] = transfers
        self.transfers = transfers

    def bound(self, call: Call, turn: int) -> BoundCall:
        before = 0
        for repeat in self._repeats:
            if call in repeat.steps:
                break
            before += repeat.times * len(repeat.steps)
        return self.transfers[before + turn * len(repeat.steps) + repeat.steps.index(call)]  # type: ignore[no-any-return]

    def wait(self, requests: list[MPI.Request], method: str = "") -> None:
        """Completes the requests in the program's way, and uses each call's buffers as soon as that is allowed."""
        if not requests or self.refused:
            return
        method = method or next(step.method for step in self.program.steps if type(step) is Wait)
        try:
            if method == "waitall":
                MPI.Request.Waitall(requests)
            elif method == "mixed":
                self.problems += completion.wait_with_others(requests)
            else:
                spans = self._spans()
                completed = chain.from_iterable(completion.one_by_one(method, requests))
                self._early = [self._collect_one(*span) for position in completed for span in spans[position]]
        except MPI.Exception as error:
            self.refuse(error)

    def _spans(self) -> list[tuple[Span, ...]]:
        """For each call, the bytes that it may use of the result and the origin."""
        extent, spans = self.pattern.element.extent, list[tuple[Span, ...]]()

        def of_argument(argument: Argument, turns: int) -> list[Span]:
            low, high = (bound * extent for bound in argument.shape.bounds)
            return [
                (argument.array, slice(start + low, start + high)) for start in self._starts(argument, range(turns))
            ]

        for repeat in self._repeats:
            columns = [
                zip(*(of_argument(argument, repeat.times) for argument in reversed(call.arguments.local)))
                for call in repeat.steps
            ]
            spans += chain.from_iterable(zip(*columns))
        return spans

    def _collect_one(self, name: str, span: slice) -> tuple[str, slice, bytes]:
        memory = self._local[name][span]
        data = memory.tobytes()
        if name == "origin":
            memory[:] = SCRIBBLE.to_bytes() * len(memory)
        return name, span, data

    def store(self) -> None:
        if self._watched:
            self._own[:] = self.pattern.image("target", after=False)

    def collect(self) -> None:
        if self.refused:
            return
        self._collected = True
        origin = self._local["origin"]
        seen = {"result": _snapshot(self._local["result"])} if self.pattern.fetches else {}
        if self._early or self.pattern.image("origin", after=False) != origin:
            seen["origin"] = _snapshot(origin)
        if len(origin) < _LARGEST_SNAPSHOT:
            ctypes.memset(self._buffers.address["origin"], SCRIBBLE, len(origin))
        for name, span, data in self._early:
            seen[name][span] = data
        for name, data in seen.items():
            self.problems += compare(self.pattern, name, data)

    def load(self) -> None:
        if self._watched:
            self.problems += compare(self.pattern, "target", _snapshot(self._own), updated=self.is_target)
        if self._types and not self.refused:
            self._types.free()
        self.ran = self._collected or self.refused or not self.is_origin
