"""Judges one trial of a race from what the ranks recorded."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from operator import getitem
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.check.compare import MOST_EXAMPLES, changed_cells, stray_write, wrong_values
from rmacheck.check.history import Witness, find_witness
from rmacheck.check.outcome import Example
from rmacheck.check.problem import Problem
from rmacheck.program.pattern import cells, guard_cells
from rmacheck.program.race import Race, RaceOperands
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, Value


class _States(dict[bytes, int]):
    """Numbers each distinct value, so that padding, the sign of zero and which value is true drop out."""

    def __init__(self, op: str | None, element: Representation) -> None:
        self._element, self._truth = element, oracle.is_logical(op)
        self._numbers: dict[Value, int] = {}
        self.meanings: list[Value] = []

    def number(self, value: Value) -> int:
        value = bool(value) * self._element.parts[0].true if self._truth else value
        if value not in self._numbers:
            self._numbers[value] = len(self.meanings)
            self.meanings.append(value)
        return self._numbers[value]

    def __missing__(self, data: bytes) -> int:
        self[data] = self.number(self._element.decode(data))
        return self[data]


class _Step(dict[int, int]):
    """The state that a call with one operand leaves, by the state that it fetched."""

    def __init__(self, apply: Callable[[Value], Value], states: _States) -> None:
        self._apply, self._states = apply, states

    def __missing__(self, fetched: int) -> int:
        self[fetched] = self._states.number(self._apply(self._states.meanings[fetched]))
        return self[fetched]


class _Arithmetic:
    """What is learnt about an operator's values. The races of one pair share it."""

    def __init__(self, op: str | None, element: Representation, initial: Value) -> None:
        self.states = _States(op, element)
        self._apply = partial(oracle.apply, op, element, compare=initial)
        self._steps: dict[Value, _Step] = {}

    def step(self, operand: Value) -> _Step:
        if operand not in self._steps:
            self._steps[operand] = _Step(partial(self._apply, origin=operand), self.states)
        return self._steps[operand]


_arithmetic = lru_cache(maxsize=64)(_Arithmetic)


@lru_cache(maxsize=8)
def _sound_histories(op: str | None, element: Representation, operands: RaceOperands) -> set[Any]:
    """Those already judged. Most recur, across cells, trials and the races that have these operands."""
    return set()


class HistoryChecker:
    def __init__(self, race: Race) -> None:
        self.race, self.element = race, race.element
        self._arithmetic = _arithmetic(race.op, race.element, race.operands.initial)
        self._states = self._arithmetic.states
        self._initial = self._states.number(race.operands.initial)
        self._sound = _sound_histories(race.op, race.element, race.operands)

    def judge(self, target: Any, results: Any) -> list[Problem]:
        """`results` holds the contenders' result buffers, one after another."""
        race = self.race
        final = cells(target, self.element)
        shape = (race.contenders, race.slots, race.depth, race.width)
        fetched = cells(results, self.element).reshape(shape) if race.fetches else final
        if race.algorithm:
            return list(self._counter(final, fetched))
        problems = list(self._final_values(target, final))
        if race.serial and all(problem.symptom == "lost_update" for problem in problems):
            disorder = list(self._serial_orders(final, fetched))
            # A torn fetch breaks every order too, and is the better explanation.
            problems += (disorder and not problems and list(self._whole_fetches(fetched))) or disorder
        elif race.fetches and not problems:
            problems += self._whole_fetches(fetched)
        if race.kind == "rar" and not problems:
            problems += self._rising_reads(fetched)
        return problems

    def _show(self, state: int) -> str:
        return self.element.show(self._states.meanings[state])

    @cached_property
    def _whole(self) -> set[int]:
        """Every value that an operator which only selects among its operands can leave."""
        initial, background, decisive = self.race.operands
        return {self._states.number(value) for value in (initial, *background, decisive) if value is not None}

    @property
    def _selects(self) -> bool:
        return self.race.op in (None, "REPLACE", "MAX", "MIN", "MAXLOC", "MINLOC")

    def _final_values(self, target: Any, final: NDArray[np.void]) -> Iterator[Problem]:
        race, element = self.race, self.element
        if race.after == target:
            return
        changed = changed_cells(element, race.after, target)
        struck = race.writers[changed] > 0
        expected, suspects = cells(race.after, element), changed[struck]
        if race.op in (None, "REPLACE"):
            # Any contender may come last. A logical's tokens include its initial value.
            written = {self._states.number(value) for value in race.operands.background}
            seen = final[suspects].tolist()
            foreign = {data for data in set(seen) if self._states[data] not in written}
            wrong = suspects[[data in foreign for data in seen]] if foreign else suspects[:0]
        else:
            wrong = suspects[
                wrong_values(element, expected[suspects], final[suspects], as_truth=oracle.is_logical(race.op))
            ]
        if len(wrong):
            states = [self._states[data] for data in final[wrong].tolist()]
            examples: list[Example] = [
                {
                    "where": f"target element {cell - guard_cells(element)}",
                    "before": self._show(self._initial),
                    "expected": "one whole operand"
                    if race.op in (None, "REPLACE")
                    else self._show(self._states[bytes(expected[cell])]),
                    "observed": self._show(state),
                }
                for cell, state in zip(wrong[:MOST_EXAMPLES].tolist(), states)
            ]
            torn = self._selects and not self._whole.issuperset(states)
            detail = f"{len(wrong)} element(s) ended with a value that no order of the calls gives"
            yield Problem("torn" if torn else "lost_update", detail, examples)
        if not struck.all():
            yield stray_write("target", element, race.after, target, changed[~struck])

    def _fetchers(self, fetched: NDArray[np.void]) -> Iterator[tuple[int, NDArray[np.void]]]:
        """Each contender, and what it fetched in one role, as slots by calls by elements."""
        for contender, parts in enumerate(self.race.parts):
            for role, slots, _ in parts:
                if role.fetches:
                    yield contender, fetched[contender, slots, :, : role.shape.elements]

    def _whole_fetches(self, fetched: NDArray[np.void]) -> Iterator[Problem]:
        if not self._selects:
            return
        for contender, values in self._fetchers(fetched):
            flat = values.ravel()
            # Neighbours mostly agree, so only the last of each run needs a look.
            seen = {bytes(flat[-1]), *flat.take(changed_cells(self.element, flat[:-1], flat[1:])).tolist()}
            if foreign := set(map(self._states.__getitem__, seen)) - self._whole:
                who = f"contender {contender}"
                example: Example = {
                    "where": f"a fetch by {who}",
                    "expected": "one whole operand",
                    "observed": self._show(min(foreign)),
                }
                yield Problem("torn_fetch", f"{who} fetched a value that nobody wrote", [example])
                return

    def _steps_at(self, owner: int) -> list[_Step]:
        steps, decisive = self._background_steps, self.race.operands.decisive
        return steps if decisive is None else [*steps[:owner], self._arithmetic.step(decisive), *steps[owner + 1 :]]

    @cached_property
    def _background_steps(self) -> list[_Step]:
        return list(map(self._arithmetic.step, self.race.operands.background))

    @cached_property
    def _struck(self) -> tuple[NDArray[np.int64], list[int]]:
        """The cells of a race with one role, and the owner of each."""
        where = self.race.parts[0][0].reach.ravel()
        return where, (self.race.owner(where) * (self.race.operands.decisive is not None)).tolist()

    def _serial_orders(self, final: NDArray[np.void], fetched: NDArray[np.void]) -> Iterator[Problem]:
        race, states, (where, owners) = self.race, self._states, self._struck
        by_cell = np.ascontiguousarray(fetched.transpose(1, 3, 2, 0)).reshape(len(where), race.calls)
        columns = by_cell.view(f"V{race.calls * self.element.extent}").ravel().tolist()
        histories = list(zip(owners, final[where].tolist(), columns))
        for history in set(histories) - self._sound:
            owner, last, column = history
            seen = list(map(states.__getitem__, cells(column, self.element).tolist()))
            left = list(map(getitem, self._steps_at(owner), seen))
            if witness := find_witness(self._initial, states[last], seen, left):
                yield self._explain(
                    witness, f"target element {where[histories.index(history)] - guard_cells(self.element)}"
                )
                return
            self._sound.add(history)

    def _explain(self, witness: Witness, where: str) -> Problem:
        value = self._show(witness.value)
        calls = " and ".join(
            "call {} of contender {}".format(*divmod(number, self.race.contenders)) for number in witness.calls[:3]
        )
        if witness.kind == "cut off":
            expected, observed = (
                "one chain of updates",
                f"{calls} fetched {value}, which no chain from the start reaches",
            )
        else:
            expected = f"{value} is seen at most {witness.written} time(s), as often as it was written"
            observed = f"{value} was fetched by {calls}" if calls else f"the target ended as {value}"
        example: Example = {"where": where, "expected": expected, "observed": observed}
        return Problem("no_serial_order", f"no serial order explains {where}: {observed}", [example])

    def _rising_reads(self, fetched: NDArray[np.void]) -> Iterator[Problem]:
        for contender, values in self._fetchers(fetched):
            columns = np.ascontiguousarray(values.swapaxes(1, 2)).view(f"V{self.race.depth * self.element.extent}")
            for column in set(columns.ravel().tolist()) - self._sound:
                reads = [self._states[data] for data in cells(column, self.element).tolist()]
                for number, (earlier, later) in enumerate(pairwise(reads), 1):
                    if self._states.meanings[later] < self._states.meanings[earlier]:
                        where = f"read {number} of contender {contender}"
                        example: Example = {
                            "where": where,
                            "expected": f"at least {self._show(earlier)}",
                            "observed": self._show(later),
                        }
                        yield Problem("reordered", f"{where} saw an older value than the read before it", [example])
                        return
                self._sound.add(column)

    def _counter(self, final: NDArray[np.void], fetched: NDArray[np.void]) -> Iterator[Problem]:
        taken = [self._states[data.tobytes()] for data in fetched[:, 0, :, 0].T.ravel()]
        left = list(map(self._arithmetic.step(1).__getitem__, taken))
        last = self._states[bytes(final[guard_cells(self.element)])]
        if witness := find_witness(self._initial, last, taken, left):
            yield self._explain(witness, "the counter")
