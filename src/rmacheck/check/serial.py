"""Sorts the calls that were noted in a trial by the locations that they reached, and has each location judged."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.check.loads import MOST_EXAMPLES, changed_cells, place_of, stray_write
from rmacheck.check.location import UNDECIDED, Fault, Location, Source, is_judged_as_truth, states_of
from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.check.record import Noted, Record, recorded_steps
from rmacheck.program.contents import Cells, cells
from rmacheck.program.form import OWN, Argument, Note, Program, SerialOrder, flattened
from rmacheck.program.loops import Turns, turns_of
from rmacheck.standard.tables import CALLS

_Key = tuple[Any, ...]  # a rank, and all of one of its notes but the results


class Share(NamedTuple):
    """One of several parts into which the locations are dealt, so that the ranks can judge side by side."""

    number: int
    of: int


WHOLE = Share(0, 1)


class _Touches(NamedTuple):
    """One entry for each element that a call reaches."""

    location: Cells
    source: Cells
    operand: NDArray[np.void]
    compare: NDArray[np.void]
    result: Cells  # where the fetched value lies among the note's results


class _Group(NamedTuple):
    """Locations that are reached by the same sources in the same order."""

    where: Cells
    locations: list[Location]
    results: Cells  # for each, where its fetched values lie among all results


def _rows(*matrices: NDArray[Any]) -> list[bytes]:
    """The bytes of each row of these, side by side."""
    joined = np.concatenate([np.ascontiguousarray(each).view(np.uint8) for each in matrices], axis=1)
    return joined.view(f"V{joined.shape[1]}").ravel().tolist()  # type: ignore[no-any-return]


class SerialJudge:
    """For one check. Trials mostly repeat their calls and their histories, so it remembers both."""

    def __init__(self, program: Program, check: SerialOrder, share: Share) -> None:
        self._program, self._check, self._share, self._steps = program, check, share, recorded_steps(program)
        self._array, self._length = program.arrays[check.last.array], check.last.expected.length
        self._element = self._array.element
        takers = (step.ranks or range(program.ranks) for step in (self._array, check.first, check.last))
        self._owners = sorted(set.intersection(*map(set, takers)))
        self._first = b"".join(check.first.contents.image(rank) for rank in self._owners)
        self._own_steps = {
            place
            for place, step in enumerate(self._steps)
            for note in flattened((step,))
            if isinstance(note, Note) and note.call.arguments.target.array == self._array.name
        }
        self._sources: dict[Source, int] = {}
        self._touches: dict[_Key, _Touches | None] = {}
        self._keys: list[_Key] | None = None
        self.undecided = False  # in the latest trial

    def _brought(self, turns: Turns, argument: Argument | None, noted: Noted, size: int) -> NDArray[np.void]:
        if argument is None:
            return np.zeros(size, f"V{self._element.extent}")
        initial = self._program.arrays[argument.array].initial
        image = dict(noted.operands).get(argument.array) or (initial and initial.image(turns.variables["rank"]))
        return cells(image, self._element).take(turns.cells(argument).ravel())

    def _of_turns(self, turns: Turns, noted: Noted) -> Iterator[tuple[Cells, _Touches]]:
        assert isinstance(turns.step, Note)
        call, rank = turns.step.call, turns.variables["rank"]
        about, (target, origin, result, compare, _) = CALLS[call.name], call.arguments
        peer = int(turns.each(call.peer)[0])
        owner = rank if peer == OWN else peer
        if target.array != self._array.name or owner not in self._owners:
            return
        source = Source(about.effect(call.op), about.fetches, rank, turns.step.thread, turns.step.ordered)
        location = (turns.cells(target) + (self._owners.index(owner) * self._length - self._check.last.at)).ravel()
        size, width = len(location), target.shape.elements
        fetched = np.zeros(size, np.int64)
        if result:
            earlier = noted.results[: [name for name, _ in noted.results].index(result.array)]
            start = sum(len(data) for _, data in earlier) // self._element.extent
            fetched = start + turns.cells(result)[:, :width].ravel()
        number = np.full(size, self._sources.setdefault(source, len(self._sources)))
        operands, compares = (self._brought(turns, each, noted, size) for each in (origin, compare))
        yield np.repeat(turns.order, width), _Touches(location, number, operands, compares, fetched)

    def _of_note(self, rank: int, noted: Noted) -> _Touches | None:
        """In the order of issue."""
        every = turns_of(self._steps[noted.step], {"rank": rank, **dict(noted.variables)})
        found = [entry for turns in every for entry in self._of_turns(turns, noted)]
        if len(found) < 2:
            return found[0][1] if found else None
        order = np.concatenate([order for order, _ in found]).argsort(kind="stable")
        return _Touches(*(np.concatenate(column).take(order) for column in zip(*(each for _, each in found))))

    def _sort(self, notes: list[tuple[int, Noted]]) -> None:
        """Finds the groups, and the locations that a call may write."""
        parts, starts, start = [], [], 0
        for key, (rank, noted) in zip(self._keys or (), notes):
            if key not in self._touches:
                self._touches[key] = self._of_note(rank, noted)
            if touches := self._touches[key]:
                parts.append(touches)
                starts.append(start)
            start += sum(len(data) for _, data in noted.results) // self._element.extent
        self._groups: list[_Group] = []
        self._sound: set[Any] = set()
        self._written = np.zeros(len(self._owners) * self._length, bool)
        if parts:
            location, source, operand, compare, result = map(_concatenated, zip(*parts))
            result = result + np.repeat(starts, [len(part.location) for part in parts])
            self._group(_Touches(location, source, operand, compare, result))

    def _group(self, touches: _Touches) -> None:
        sources = list(self._sources)
        states = states_of(self._element, is_judged_as_truth(sources))
        self._written[touches.location[np.array([each.op != "NO_OP" for each in sources])[touches.source]]] = True
        # Narrow keys are sorted in linear time.
        order = touches.location.astype(np.min_scalar_type(len(self._written))).argsort(kind="stable")
        counts = np.bincount(touches.location)
        firsts, numbers = np.cumsum(counts) - counts, touches.source.astype(np.int16)
        for count in set(counts.tolist()) - {0}:
            where = np.flatnonzero(counts == count)[self._share.number :: self._share.of]
            entries = order[firsts[where, None] + np.arange(count)]
            by_sources: dict[bytes, list[int]] = {}
            for row, key in enumerate(_rows(numbers.take(entries))):
                by_sources.setdefault(key, []).append(row)
            for rows in by_sources.values():
                own = entries[rows]
                listed = [sources[number] for number in numbers[own[0]].tolist()]
                initial, operands = cells(self._first, self._element)[where[rows], None], touches.operand.take(own)
                swaps = any(source.op is None for source in listed)
                compares = touches.compare.take(own) if swaps else operands
                keys = _rows(initial, operands, compares) if swaps else _rows(initial, operands)
                made, ops = {}, [source.op for source in listed]
                for key, row in {key: row for row, key in enumerate(keys)}.items():
                    updates = list(map(states.update_by, ops, operands[row].tolist(), compares[row].tolist()))
                    made[key] = Location(states, states[bytes(initial[row, 0])], listed, updates)
                results = touches.result.take(own[:, [source.fetches for source in listed]])
                self._groups.append(_Group(where[rows], list(map(made.__getitem__, keys)), results))

    def _faults(self, final: bytes, results: bytes) -> Iterator[tuple[int, Location, Fault]]:
        element, seeks_order = self._element, True
        for where, locations, places in self._groups:
            fetched = _rows(cells(results, element).take(places)) if places.size else [b""] * len(where)
            histories = list(zip(locations, cells(final, element).take(where).tolist(), fetched))
            faults: dict[Any, Fault] = {}
            for history in set(histories) - self._sound:
                location, last, column = history
                states = location.states
                fault = location.wrong_end(states[last])
                if not fault and seeks_order:
                    seen = list(map(states.__getitem__, cells(column, element).tolist())) if column else []
                    fault = location.wrong_order(states[last], seen)
                    seeks_order = not fault  # a search that fails is slow, and one is enough
                if fault:
                    faults[history] = fault
                elif seeks_order:
                    self._sound.add(history)
            for cell, history in zip(where.tolist(), histories) if faults else ():
                if history in faults:
                    yield cell, history[0], faults[history]

    def _place(self, location: int) -> str:
        owner, cell = divmod(location, self._length)
        return place_of(self._check.last, self._owners[owner], cell)

    def _example(self, cell: int, location: Location, fault: Fault) -> Example:
        before = location.states.show(location.initial)
        return Example(where=self._place(cell), expected=fault.expected, observed=fault.observed, before=before)

    def _strays(self, final: bytes) -> Iterator[Problem]:
        changed, size = changed_cells(self._element, self._first, final), len(final) // len(self._owners)
        stray = changed[~self._written[changed]]
        for number, rank in enumerate(self._owners) if len(stray) else ():
            if len(own := stray[stray // self._length == number] % self._length):
                before, after = (side[number * size : (number + 1) * size] for side in (self._first, final))
                yield stray_write(self._check.last, rank, before, after, own, "stray_write")

    def judge(self, records: Sequence[Record]) -> list[Problem]:
        own = self._own_steps
        notes = [(rank, noted) for rank, record in enumerate(records) for noted in record.notes if noted.step in own]
        keys = [(rank, *noted[:3]) for rank, noted in notes]
        if keys != self._keys:
            self._keys = keys
            self._sort(notes)
        position = self._steps.index(self._check.last)
        final = b"".join([records[rank].loads[position] for rank in self._owners])
        results = b"".join([data for _, noted in notes for _, data in noted.results])
        self.undecided = False
        if not results and final in self._sound:
            return []
        by_symptom: dict[str, list[tuple[int, Location, Fault]]] = {}
        for cell, location, fault in self._faults(final, results):
            if fault is UNDECIDED:
                self.undecided = True
            else:
                by_symptom.setdefault(fault.symptom, []).append((cell, location, fault))
        problems = [
            _problem(symptom, len(faults), [self._example(*each) for each in faults[:MOST_EXAMPLES]])
            for symptom, faults in by_symptom.items()
        ]
        problems += self._strays(final)
        if not (problems or results or self.undecided):
            self._sound.add(final)
        return problems


def _concatenated(column: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """numpy would compare the types of all opaque parts, which takes longer than the copying."""
    return np.frombuffer(b"".join([part.data for part in column]), column[0].dtype)


def _problem(symptom: str, wrong: int, examples: list[Example]) -> Problem:
    if symptom in ("torn", "lost_update"):
        detail = f"{wrong} element(s) ended with a value that no order of the calls gives"
    else:
        detail = f"no serial order explains {examples[0]['where']}: {examples[0]['observed']}"
    return Problem(symptom, detail, examples)
