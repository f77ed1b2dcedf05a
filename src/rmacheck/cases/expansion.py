"""Expands a matrix into its legal cases."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product
from random import Random
from typing import Any

from rmacheck.cases.case import AXES, Axes, Case, make_axes
from rmacheck.cases.conditions import allows
from rmacheck.cases.dimensions import GROUPS, HEAD
from rmacheck.cases.legality import call_problem, draw_problem, item_problem, value_problem, why_illegal
from rmacheck.cases.matrix import Matrix, Pair
from rmacheck.standard.tables import CALLS

Head = tuple[str, str | None, str]  # a call, an operator and a datatype
_DRAWS = 40  # before giving up on finding a legal case


@lru_cache(maxsize=256)
def _legal_heads(suite: str, calls: tuple[str, ...], pairs: tuple[Pair, ...]) -> list[Head]:
    return [(call, *pair) for pair in pairs for call in calls if not item_problem(suite, call, *pair)]


class Expansion:
    def __init__(self, matrix: Matrix) -> None:
        self._matrix, self._suite = matrix, matrix.suites[0]
        self._axes = {name: values for name, values in matrix.values.items() if name in AXES}
        self._random = Random(0).random  # the same draws on every run and Python version
        self._made: dict[tuple[Any, ...], Axes] = {}
        self._groups: dict[tuple[int, ...], list[list[Head]]] = {}
        self.last_refusal: str | None = None
        call_problems = {call: call_problem(call, self._axes) for call in CALLS}
        calls, ops, datatypes = (matrix.values.get(name, GROUPS[name]["all"]) for name in HEAD)
        pairs = tuple(product(ops, datatypes))
        if matrix.pairs:
            pairs = tuple(filter(set(pairs).__contains__, matrix.pairs))
        self._heads = _legal_heads(self._suite, tuple(call for call in calls if not call_problems[call]), pairs)
        if not self._heads and pairs and calls:
            # Compare_and_swap has no operator, and a reason that says so would explain nothing.
            pair = next((pair for pair in pairs if pair[0]), pairs[0])
            self.last_refusal = call_problems[calls[0]] or item_problem(self._suite, calls[0], *pair)
        if where := matrix.where:
            self._heads = [head for head in self._heads if where.on_item(self._suite, *head)]
        # Drawing values that no call here takes would cost many tries for each case.
        self._axes = {name: self._of_use(name, values) or values for name, values in self._axes.items()}

    def _of_use(self, axis: str, values: list[Any]) -> list[Any]:
        if AXES[axis].type == "number":  # no number is ruled out by the call, the operator and the type alone
            return values
        return [
            value for value in values if not all(value_problem(self._suite, *head, axis, value) for head in self._heads)
        ]

    def _crossings(self) -> list[set[str]]:
        """The sets of dimensions of which every combination must appear in some case."""
        matrix = self._matrix
        crossed = {*HEAD, *self._axes} - {*matrix.spread, *matrix.pairwise}
        varied = [name for name in matrix.pairwise if name in HEAD or name in self._axes]
        return [crossed | set(two) for two in combinations(varied, 2)] or [crossed | set(varied)]

    def _head_groups(self, crossed: set[str]) -> list[list[Head]]:
        """The heads that agree in the crossed dimensions. One is drawn from each group."""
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
            head = heads[int(random() * len(heads))]
            if values not in self._made:
                named = dict(zip(self._axes, values))
                if refusal := draw_problem(self._suite, *head, named):
                    self.last_refusal = refusal
                    continue
                self._made[values] = make_axes(named)
            case = Case(self._suite, *head, self._made[values])
            if refusal := why_illegal(case):
                self.last_refusal = refusal
            elif not where or where.match(case):
                return case
        return None

    def _is_ruled_out(self) -> bool:
        """Whether `where` allows no value of some axis. Without this, every combination would be drawn in vain."""
        wanted = self._matrix.where.allowed if self._matrix.where else {}
        return any(
            not any(allows(wanted[name], value) for value in self._axes.get(name, [AXES[name].default]))
            for name in wanted.keys() & AXES.keys()
        )

    def __iter__(self) -> Iterator[Case]:
        if not self._heads or self._is_ruled_out():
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
                        row = (*case[1:4], *(case.axes.value(name) for name in self._axes))
                        for later, seen in zip(crossings[turn + 1 :], covered[turn + 1 :]):
                            seen.add(tuple([row[position] for position in later]))
                    yield case
