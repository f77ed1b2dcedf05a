"""Sorts the steps that handle a program's data into numbered blocks.

A generated test spells out the MPI calls, and takes all data from its trial by these numbers. So one test serves every
program with the same steps, whatever its values, counts and layouts.
"""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rmacheck.program import form
from rmacheck.program.form import Call, If, Note, Repeat, Step, bodies_of
from rmacheck.program.formula import names_in
from rmacheck.program.loops import holds_only

_KINDS: dict[type, str] = {
    form.Store: "store",
    form.Load: "check",
    form.Reuse: "check",
    Note: "check",
    Call: "calls",
    form.Wait: "wait",
    form.Poll: "poll",
}
_JOINED = ("store", "check")  # neighbouring steps of such a kind make one block
_COMPOUND = (Repeat, If, form.While, form.Threads)
_kinds_of_loops: WeakKeyDictionary[Step, str | None] = WeakKeyDictionary()
_inputs: WeakKeyDictionary[Step, tuple[str, ...]] = WeakKeyDictionary()


class Block(NamedTuple):
    kind: str | None  # None: one step that handles no data, though those inside it may
    steps: list[Step]


def kind_of(step: Step) -> str | None:
    if type(step) not in (Repeat, If):
        return _KINDS.get(type(step))
    if step not in _kinds_of_loops:
        _kinds_of_loops[step] = next((_KINDS[kind] for kind in (Call, Note) if holds_only(kind, step)), None)
    return _kinds_of_loops[step]


def blocks_of(steps: tuple[Step, ...]) -> Iterator[Block]:
    block = None
    for step in steps:
        kind = kind_of(step)
        if block and kind == block.kind and kind in _JOINED:
            block.steps.append(step)
            continue
        if block:
            yield block
        block = Block(kind, [step])
    if block:
        yield block


def numbered_blocks(steps: tuple[Step, ...]) -> dict[str, list[list[Step]]]:
    """For each kind, its blocks in the order in which they are written. Every case asks this, so it takes one pass."""
    found: dict[str, list[list[Step]]] = {"store": [], "calls": [], "check": [], "wait": [], "poll": []}
    last = None
    for step in steps:
        kind = _KINDS.get(type(step))
        if kind is None and type(step) in _COMPOUND and (kind := kind_of(step)) is None:
            for body in bodies_of(step):
                for inner, listed in numbered_blocks(body).items():
                    found[inner] += listed
        elif kind and kind == last and kind in _JOINED:
            found[kind][-1].append(step)
        elif kind:
            found[kind].append([step])
        last = kind
    return found


def _names(step: Step) -> frozenset[str]:
    match step:
        case Note():
            return _names(step.call)
        case Call():
            places = [argument.at for argument in (step.arguments.target, *step.arguments.local)]
            return names_in(step.peer).union(*map(names_in, places))
        case Repeat():
            return frozenset[str]().union(*map(_names, step.steps)) - {step.variable}
        case If():
            return names_in(step.condition).union(*map(_names, step.steps + step.otherwise))
    return frozenset()


def inputs_of(step: Step) -> tuple[str, ...]:
    """The registers, and the variables of enclosing loops, on which a step of a block depends."""
    if (names := _inputs.get(step)) is None:
        names = _inputs[step] = tuple(sorted(_names(step) - {"rank"}))
    return names
