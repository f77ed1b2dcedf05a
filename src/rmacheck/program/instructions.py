"""One rank's steps as a flat list with jumps, so that a position and some registers say how far the rank has come."""

from typing import NamedTuple

from rmacheck.program import form
from rmacheck.program.form import Assign, Call, If, Repeat, Step, Sync, While
from rmacheck.program.formula import Expression, Formula, names_in, variable

_WITHOUT_EFFECT = (form.Note, form.Pause, form.Progress, form.FreeTypes, form.Store, form.Load, form.Reuse)


class Jump(NamedTuple):
    step: Step  # the loop or branch that it is part of
    unless: Formula
    by: int  # positions, from the next one


Instruction = Step | Jump


def _loop(step: Repeat | While, condition: Formula, body: list[Instruction]) -> list[Instruction]:
    return [Jump(step, condition, len(body) + 1), *body, Jump(step, 0, -len(body) - 2)]


def _counted(step: Repeat | While, name: str, most: int, also: Formula, body: list[Instruction]) -> list[Instruction]:
    turn = variable(name)
    condition = Expression("and", (Expression("<", (turn, most)), also))
    return [Assign(turn, 0), *_loop(step, condition, [*body, Assign(turn, turn + 1)])]


def instructions(steps: tuple[Step, ...], rank: int, rounds: int | None) -> list[Instruction]:
    """Each outermost Repeat takes at most `rounds` turns."""
    found: list[Instruction] = []
    for step in (step for step in steps if step.ranks is None or rank in step.ranks):
        if isinstance(step, Repeat):
            times = min(step.times, rounds or step.times)
            found += _counted(step, step.variable, times, 1, instructions(step.steps, rank, None))
        elif isinstance(step, While) and step.most is not None:
            body = instructions(step.steps, rank, rounds)
            found += _counted(step, f"turns of {id(step)}", step.most, step.condition, body)
        elif isinstance(step, While):
            found += _loop(step, step.condition, instructions(step.steps, rank, rounds))
        elif isinstance(step, If):
            then, otherwise = (instructions(body, rank, rounds) for body in form.bodies_of(step))
            found += [Jump(step, step.condition, len(then) + 1), *then, Jump(step, 0, len(otherwise)), *otherwise]
        elif not isinstance(step, _WITHOUT_EFFECT):
            found.append(step)
    return found


def _reads_and_writes(instruction: Instruction) -> tuple[set[str], frozenset[str]]:
    formulas: list[Formula] = []
    written = frozenset[str]()
    match instruction:
        case Jump():
            formulas = [instruction.unless]
        case Assign():
            formulas, written = [instruction.value], instruction.place.names
        case Sync():
            formulas = list(instruction.peers)
        case Call(peer=peer, arguments=arguments):
            brought = [variable(buffer.array) for buffer in (arguments.origin, arguments.compare) if buffer]
            formulas = [peer, arguments.target.at, *brought]
            written = frozenset([arguments.result.array] if arguments.result else [])
    return {name for formula in formulas for name in names_in(formula)}, written


def live_names(code: list[Instruction]) -> list[set[str]]:
    """For each position and the end, the registers and buffers that may be read before they are next set."""
    live: list[set[str]] = [set() for _ in range(len(code) + 1)]
    effects, grown = [_reads_and_writes(instruction) for instruction in code], True
    while grown:
        grown = False
        for at, instruction in reversed(list(enumerate(code))):
            later = live[at + 1]
            if isinstance(instruction, Jump):
                later = live[at + 1 + instruction.by] | (set() if instruction.unless == 0 else later)
            read, written = effects[at]
            if (needed := read | (later - written)) != live[at]:
                live[at], grown = needed, True
    return live
