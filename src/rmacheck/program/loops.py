"""Takes all turns of a loop of calls at once, since races and long matrices have thousands."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.program.form import Argument, Call, If, Note, Repeat, Step, flattened
from rmacheck.program.formula import Formula, evaluate, names_in

# The loops and branches around a step, the outermost first. A loop is its variable, its turns and the size of its body.
# A branch is its condition and whether that holds. A number counts the steps before it in a body.
Path = tuple[tuple[str, int, int] | tuple[Formula, bool] | int, ...]
Inputs = tuple[tuple[str, int], ...]


@lru_cache(maxsize=256)
def _unrolled(path: Path, inputs: Inputs) -> tuple[dict[str, Any], NDArray[np.int64]]:
    if not path:
        return dict(inputs), np.zeros(1, np.int64)
    variables, order = _unrolled(path[:-1], inputs)
    match path[-1]:
        case (str(name), times, size):
            rows, turn = np.divmod(np.arange(len(order) * times), times)
            return _taken(variables, rows) | {name: turn}, order[rows] + turn * size
        case (condition, holds):
            rows = np.broadcast_to(evaluate(condition, variables) != 0, order.shape) == holds
            return _taken(variables, rows), order[rows]
        case skipped:
            return variables, order + skipped


def _taken(variables: dict[str, Any], rows: Any) -> dict[str, Any]:
    return {name: value[rows] if isinstance(value, np.ndarray) else value for name, value in variables.items()}


class Turns(NamedTuple):
    """All the times that one rank takes a step."""

    step: Step
    path: Path
    inputs: Inputs

    @property
    def variables(self) -> dict[str, Any]:
        """A loop's variable is an array, with one entry for each time."""
        return _unrolled(self.path, self.inputs)[0]

    @property
    def order(self) -> NDArray[np.int64]:
        """It rises in the order in which this step and the others of its loop are taken."""
        return _unrolled(self.path, self.inputs)[1]

    def each(self, formula: Formula) -> NDArray[np.int64]:
        variables, order = _unrolled(self.path, self.inputs)
        values = evaluate(formula, variables)
        return values if isinstance(values, np.ndarray) else np.full(len(order), values)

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
    inner = [each for each in flattened((step,)) if not isinstance(each, (Repeat, If))]
    if type(step) is kind or not all(type(each) is kind for each in inner):
        return type(step) is kind
    calls: list[Call] = [getattr(each, "call", each) for each in inner]  # type: ignore[arg-type]
    one_window = len({call.window for call in calls}) == 1
    return one_window and all(isinstance(call.peer, int) for call in calls) and _is_fixed(step, frozenset(["rank"]))


def _size(steps: tuple[Step, ...]) -> int:
    """A bound on how many steps are taken."""
    size = 0
    for step in steps:
        if isinstance(step, Repeat):
            size += step.times * _size(step.steps)
        else:
            size += _size(step.steps + step.otherwise) if isinstance(step, If) else 1
    return size


def _walk(steps: tuple[Step, ...], path: Path, inputs: Inputs, rank: int, found: list[Turns]) -> None:
    for position, step in enumerate(steps):
        if step.ranks is not None and rank not in step.ranks:
            continue
        own = (*path, _size(steps[:position])) if position else path
        if isinstance(step, Repeat):
            _walk(step.steps, (*own, (step.variable, step.times, _size(step.steps))), inputs, rank, found)
        elif isinstance(step, If):
            _walk(step.steps, (*own, (step.condition, True)), inputs, rank, found)
            _walk(step.otherwise, (*own, (step.condition, False)), inputs, rank, found)
        elif len(_unrolled(own, inputs)[1]):
            found.append(Turns(step, own, inputs))


def turns_of(step: Step, variables: Mapping[str, int]) -> list[Turns]:
    """For a step of which `holds_only` is true. `variables` has `rank`, and all else that its formulas use."""
    found: list[Turns] = []
    _walk((step,), (), tuple(variables.items()), variables["rank"], found)
    return found
