"""One rank's arrays in one program: takes the steps that write and read them, and keeps what others must judge."""

import ctypes
from collections.abc import Iterable
from typing import Any

import numpy as np

from rmacheck.check.loads import judge_load
from rmacheck.check.problem import Problem
from rmacheck.check.record import Noted, Record, Timeline, recorded_steps
from rmacheck.execute.memory import LocalMemory
from rmacheck.execute.windows import OpenWindow
from rmacheck.program import form
from rmacheck.program.blocks import inputs_of
from rmacheck.program.form import SCRIBBLE, Load, Program, Step, Store, Wait
from rmacheck.program.formula import evaluate, names_in
from rmacheck.standard.tables import CALLS

_LARGEST_COPY = 1 << 26


class _Notes:
    """What is recorded for a program's checks."""

    def __init__(self, program: Program, held: dict[str, memoryview]) -> None:
        self._held, self.places = held, {step: place for place, step in enumerate(recorded_steps(program))}
        assigned = (step.place for step in form.flattened(program.steps) if isinstance(step, form.Assign))
        self._changing = {name for place in assigned for name in names_in(place)}
        self._arrays: dict[Step, tuple[list[str], list[str], bool]] = {}
        self.loads: dict[int, bytes] = {}
        self.notes: list[Noted] = []

    def _arrays_of(self, step: Step) -> tuple[list[str], list[str], bool]:
        """The operands that may change, the results, and whether the calls only read."""
        calls = [inner.call for inner in form.flattened((step,)) if isinstance(inner, form.Note)]
        names = {one.array: one is call.arguments.result for call in calls for one in call.arguments.local}
        operands = [name for name, is_result in names.items() if not is_result and name in self._changing]
        reads = all(CALLS[call.name].effect(call.op) == "NO_OP" for call in calls)
        return operands, [name for name, is_result in names.items() if is_result], reads

    def add(self, step: Step, variables: dict[str, int]) -> None:
        operands, results, reads = self._arrays.get(step) or self._arrays.setdefault(step, self._arrays_of(step))
        noted = Noted(
            self.places[step],
            tuple([(name, variables[name]) for name in inputs_of(step)]),
            tuple([(name, self._held[name].tobytes()) for name in operands]),
            tuple([(name, self._held[name].tobytes()) for name in results]),
        )
        # A spinning rank reads one value again and again, which tells nothing new.
        if not (reads and self.notes and self.notes[-1] == noted):
            self.notes.append(noted)


class Arrays:
    def __init__(self, program: Program, rank: int | None, windows: dict[str, OpenWindow], memory: LocalMemory) -> None:
        self._program, self._rank, self._memory, self._windows = program, rank or 0, memory, windows
        self.held: dict[str, memoryview] = {}
        for name, _, element, length, window, offset, holders, _ in program.arrays.values():
            if holders is not None and rank not in holders:
                continue
            if window is None:
                self.held[name] = memory.reserve(name, length * element.extent)
            elif window in windows:
                self.held[name] = windows[window].memory[offset : offset + length * element.extent]
        self._early: dict[str, list[tuple[slice, bytes]]] = {}
        self._notes = _Notes(program, self.held) if program.checks else None

    def reset(self) -> None:
        """Before each trial."""
        for name, memory in self.held.items():
            if initial := self._program.arrays[name].initial:
                memory[:] = initial.image(self._rank)
        if self._notes:
            self._notes.loads, self._notes.notes = {}, []

    def _reached_by(self, step: Store | Load) -> memoryview | None:
        if step.owner is None:
            return self.held.get(step.array)
        array = self._program.arrays[step.array]
        memory = self._windows[array.window or ""].queried.get(step.owner)
        return memory and memory[array.offset : array.offset + array.size]

    def store(self, step: Store) -> None:
        if (memory := self._reached_by(step)) is not None:
            image, start = step.contents.image(self._rank), step.at * step.contents.element.extent
            memory[start : start + len(image)] = image

    def load(self, step: Load) -> list[Problem]:
        if (memory := self._reached_by(step)) is None:
            return []
        extent = step.expected.element.extent
        seen: Any = memory
        # Data that is still arriving must not change while it is judged.
        if len(memory) < _LARGEST_COPY and (self._early or not step.untouched):
            seen = bytearray(memory)
            for span, data in self._early.pop(step.array, ()):
                seen[span] = data
        if step.expected.length * extent < len(seen):
            seen = seen[step.at * extent : (step.at + step.expected.length) * extent]
        if self._notes and not step.untouched:
            self._notes.loads[self._notes.places[step]] = bytes(seen)
        return judge_load(step, self._rank, seen, in_window=bool(self._program.arrays[step.array].window))

    def reuse(self, array: str) -> None:
        if 0 < (size := len(self.held.get(array, b""))) < _LARGEST_COPY:
            ctypes.memset(self._memory.address[array], SCRIBBLE, size)

    def note(self, step: Step, variables: dict[str, int]) -> None:
        assert self._notes
        self._notes.add(step, variables)

    def read_early(self, step: Wait, requests: int, completed: Iterable[int]) -> None:
        """Keeps what each call's buffers hold as its request completes, for the next load of their arrays."""
        buffers = []
        for buffer in filter(None, (step.result, step.origin)):
            extent, (low, high) = self._program.arrays[buffer.array].element.extent, buffer.shape.bounds
            starts = ((evaluate(buffer.at, {"turn": np.arange(requests)}) + low) * extent).tolist()
            size = (high - low) * extent
            scribble = SCRIBBLE.to_bytes() * size if buffer is step.origin else None
            buffers.append((self.held[buffer.array], starts, size, scribble, self._early.setdefault(buffer.array, [])))
        for turn in completed:
            for memory, starts, size, scribble, copies in buffers:
                span = slice(starts[turn], starts[turn] + size)
                copies.append((span, memory[span].tobytes()))
                if scribble:
                    memory[span] = scribble

    def record(self, timelines: list[Timeline]) -> Record:
        return Record(self._notes.loads, self._notes.notes, timelines) if self._notes else Record({}, [], timelines)
