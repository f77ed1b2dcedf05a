"""Takes all turns of a loop of calls at once, since races and long matrices have thousands."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.program.form import Argument, Call, If, Note, Repeat, Step, bodies_of, flattened
from rmacheck.program.formula import Formula, evaluate, names_in

_ONCE = np.zeros(1, np.int64)


class Turns(NamedTuple):
    """All the times that one rank takes a step."""

    step: Step
    variables: dict[str, Any]  # a loop's variable is an array, with one entry for each time
    order: NDArray[np.int64]  # it rises in the order in which this step and the others of its loop are taken

    def each(self, formula: Formula) -> NDArray[np.int64]:
        values = evaluate(formula, self.variables)
        return values if isinstance(values, np.ndarray) else np.full(len(self.order), values)

    def cells(self, argument: Argument) -> NDArray[np.int64]:
        """The elements of its array that a buffer holds, with one row for each time."""
        return self.each(argument.at)[:, None] + argument.shape.offsets


def _is_fixed(step: Step, known: frozenset[str]) -> bool:
    """Whether the turns of its loops, and nothing else, decide its branches."""
    if isinstance(step, Repeat):
        return all(_is_fixed(inner, known | {step.variable}) for inner in step.steps)
    if isinstance(step, If):
        return names_in(step.condition) <= known and all(_is_fixed(each, known) for each in step.steps + step.otherwise)
    return True


def holds_only(kind: type[Call | Note], step: Step) -> bool:
    """Whether it is a step of this kind, or a loop of them on one window, with no branch or peer left to registers."""
    inner = [each for each in flattened((step,)) if not isinstance(each, Repeat | If)]
    if type(step) is kind or not all(type(each) is kind for each in inner):
        return type(step) is kind
    calls: list[Call] = [getattr(each, "call", each) for each in inner]  # type: ignore[arg-type]
    one_window = len({call.window for call in calls}) == 1
    return one_window and all(isinstance(call.peer, int) for call in calls) and _is_fixed(step, frozenset(["rank"]))


def _size(steps: tuple[Step, ...]) -> int:
    """A bound on how many steps are taken."""
    return sum(getattr(step, "times", 1) * (sum(map(_size, bodies_of(step))) or 1) for step in steps)


def _of_body(steps: tuple[Step, ...], variables: dict[str, Any], order: NDArray[np.int64]) -> Iterator[Turns]:
    for position, step in enumerate(steps):
        yield from turns_of(step, variables, order + _size(steps[:position]) if position else order)


def _taken(variables: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: value[rows] if isinstance(value, np.ndarray) else value for name, value in variables.items()}


def turns_of(step: Step, variables: dict[str, Any], order: NDArray[np.int64] = _ONCE) -> Iterator[Turns]:
    """For a step of which `holds_only` is true. `variables` has `rank`, and all else that its formulas use."""
    if (step.ranks is not None and variables["rank"] not in step.ranks) or not len(order):
        return
    if isinstance(step, Repeat):
        outer, turn = np.divmod(np.arange(len(order) * step.times), step.times)
        inner = _taken(variables, outer) | {step.variable: turn}
        yield from _of_body(step.steps, inner, order[outer] + turn * _size(step.steps))
    elif isinstance(step, If):
        holds = Turns(step, variables, order).each(step.condition) != 0
        for body, rows in ((step.steps, holds), (step.otherwise, ~holds)):
            yield from _of_body(body, _taken(variables, rows), order[rows])
    else:
        yield Turns(step, variables, order)
