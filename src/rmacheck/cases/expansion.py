"""Expands a matrix into its legal cases."""

import math
from collections.abc import Iterator
from itertools import combinations, product
from random import Random
from typing import Any

from rmacheck.cases.case import AXES, Axes, Case, make_axes
from rmacheck.cases.dimensions import GROUPS, HEAD
from rmacheck.cases.legality import call_problem, item_problem, value_problem, why_illegal
from rmacheck.cases.matrix import Matrix
from rmacheck.standard.tables import CALLS

Head = tuple[str, str | None, str]
_DRAWS = 40  # before giving up on finding a legal case


class Expansion:
    def __init__(self, matrix: Matrix) -> None:
        self._matrix, self._suite = matrix, matrix.suites[0]
        self._axes = {name: values for name, values in matrix.values.items() if name in AXES}
        self._random = Random(0).random  # the same draws on every run and Python version
        self._made: dict[tuple[Any, ...], Axes] = {}
        self._groups: dict[tuple[int, ...], list[list[Head]]] = {}
        self.last_refusal: str | None = None
        self._call_problems = {call: call_problem(call, self._axes) for call in CALLS}
        calls, ops, datatypes = (matrix.values.get(name, GROUPS[name]["all"]) for name in HEAD)
        pairs = [
            (op, datatype)
            for op, datatype in matrix.pairs or product(ops, datatypes)
            if op in ops and datatype in datatypes
        ]
        self._heads = [(call, *pair) for pair in pairs for call in calls if self._usable(call, *pair)]
        # Drawing values that no call here takes would cost many tries for each case.
        self._axes = {name: self._of_use(name, values) or values for name, values in self._axes.items()}

    def _of_use(self, axis: str, values: list[Any]) -> list[Any]:
        return [
            value for value in values if not all(value_problem(self._suite, *head, axis, value) for head in self._heads)
        ]

    def _usable(self, call: str, op: str | None, datatype: str) -> bool:
        if problem := self._call_problems[call] or item_problem(self._suite, call, op, datatype):
            self.last_refusal = problem if op or not self.last_refusal else self.last_refusal
        return not problem and (not self._matrix.where or self._matrix.where.on_item(self._suite, call, op, datatype))

    def _crossings(self) -> list[set[str]]:
        matrix = self._matrix
        crossed = {*HEAD, *self._axes} - {*matrix.spread, *matrix.pairwise}
        varied = [name for name in matrix.pairwise if name in HEAD or name in self._axes]
        return [crossed | set(two) for two in combinations(varied, 2)] or [crossed | set(varied)]

    def _head_groups(self, crossed: set[str]) -> list[list[Head]]:
        kept = tuple(position for position, name in enumerate(HEAD) if name in crossed)
        if kept not in self._groups:
            groups: dict[Any, list[Head]] = {}
            for head in self._heads:
                groups.setdefault(tuple([head[position] for position in kept]), []).append(head)
            self._groups[kept] = list(groups.values())
        return self._groups[kept]

    def size(self) -> int:
        """An upper bound, known without expanding."""
        return sum(
            len(self._head_groups(crossed)) * math.prod(len(self._axes[name]) for name in crossed & set(self._axes))
            for crossed in self._crossings()
        )

    def _draw(self, heads: list[Head], options: list[list[Any]], attempts: int) -> Case | None:
        random, where = self._random, self._matrix.where
        for _ in range(attempts):
            values = tuple(
                [choice[int(random() * len(choice))] if len(choice) > 1 else choice[0] for choice in options]
            )
            if values not in self._made:
                self._made[values] = make_axes(dict(zip(self._axes, values)))
            case = Case(self._suite, *heads[int(random() * len(heads))], self._made[values])
            if refusal := why_illegal(case):
                self.last_refusal = refusal
            elif not where or where.match(case):
                return case
        return None

    def __iter__(self) -> Iterator[Case]:
        if not self._heads:
            return
        names = [*HEAD, *self._axes]
        crossings = [sorted(map(names.index, crossed)) for crossed in self._crossings()]
        covered: list[set[tuple[Any, ...]]] = [set() for _ in crossings]
        for turn, positions in enumerate(crossings):
            crossed = {names[position] for position in positions}
            units = [
                [[value] for value in values] if name in crossed else [values] for name, values in self._axes.items()
            ]
            groups = self._head_groups(crossed)
            for options in map(list, product(*units)):
                choices = math.prod(map(len, options))
                offered = dict(zip(self._axes, options))
                unfit = {call for call in CALLS if call_problem(call, offered)} if "call" in crossed else ()
                for heads in groups:
                    if heads[0][0] in unfit:
                        continue
                    if turn:
                        sample = (*heads[0], *(choice[0] for choice in options))
                        if tuple([sample[position] for position in positions]) in covered[turn]:
                            continue
                    case = self._draw(heads, options, _DRAWS if choices * len(heads) > 1 else 1)
                    if case is None:
                        continue
                    if len(crossings) > 1:
                        row = (*case[1:4], *(case.axes.values[name] for name in self._axes))
                        for later, seen in zip(crossings[turn + 1 :], covered[turn + 1 :]):
                            seen.add(tuple([row[position] for position in later]))
                    yield case
