"""Takes one rank's steps in a program with registers, up to the next at which it must wait for something.

Such a program works in passive epochs, on single elements. It stores before all its calls, and loads after them.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rmacheck.program import form
from rmacheck.program.events import OF_FORMULAS, Broken
from rmacheck.program.form import OWN, Argument, Assign, Call, Program, Step, Sync
from rmacheck.program.formula import Expression, Formula, evaluate
from rmacheck.program.instructions import Instruction, Jump, instructions, live_names
from rmacheck.program.work import Work
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import CALLS

Cell = tuple[int, str, int]  # a rank, an array and an element
TOO_MANY_SCHEDULES = "its ranks can take their steps in too many ways"


class Issued(NamedTuple):
    """A call that is not known to be complete at its target."""

    call: Call
    cell: Cell
    op: str | None
    operand: Value
    compare: Value
    done: bool = False  # it has taken effect


class Claim(NamedTuple):
    """A lock that a rank has called for."""

    step: Sync
    target: int
    held: bool


@dataclass(eq=False, slots=True)
class Position:
    """How far one rank has come. Equal positions are one object, so they compare and hash quickly."""

    rank: int
    at: int
    instruction: Instruction | None  # None at the end
    variables: dict[str, Any]
    issued: tuple[Issued, ...]
    claims: tuple[Claim, ...]

    def claim(self, window: str, target: int) -> Claim | None:
        return next((claim for claim in self.claims if (claim.step.window, claim.target) == (window, target)), None)


def _computed(formula: Formula, variables: dict[str, Any]) -> int:
    """Raises ArithmeticError where C and Python would differ, and KeyError for a name with no value."""
    if not isinstance(formula, Expression):
        return formula
    if formula.operation in ("variable", "element"):
        (name,) = formula.names
        value: int = variables[name]
    else:
        operands = tuple(_computed(operand, variables) for operand in formula.operands)
        if formula.operation in ("//", "%") and operands[0] < 0:
            raise ArithmeticError("this may divide a negative number")
        value = int(evaluate(Expression(formula.operation, operands), {}))
    if not -(1 << 63) <= value < 1 << 63:
        raise ArithmeticError("this may give a number that no register of 64 bits holds")
    return value


class Stepper:
    """The positions of one rank."""

    def __init__(self, program: Program, rank: int, rounds: int | None, work: Work) -> None:
        self._program, self._rank, self._work = program, rank, work
        self._code = instructions(program.steps, rank, rounds)
        self._live = live_names(self._code)
        self._positions: dict[Any, Position] = {}
        self._onward: dict[Position, Position] = {}
        self._brought = {name: array.initial.values()[0] for name, array in program.arrays.items() if array.initial}
        self.reached: set[Call] = set()

    def _broken(self, rule: str, says: str, step: Step) -> Broken:
        return Broken(rule, says, (self._rank, step))

    def position(
        self, at: int, variables: dict[str, Any], issued: tuple[Issued, ...], claims: tuple[Claim, ...]
    ) -> Position:
        """Values that will not be read again are dropped, since they would only multiply the states."""
        live = {name: variables[name] for name in self._live[at] if name in variables} | {"rank": self._rank}
        key = at, tuple(live.values()), tuple(live), issued, claims
        if key not in self._positions:
            instruction = self._code[at] if at < len(self._code) else None
            self._positions[key] = Position(self._rank, at, instruction, live, issued, claims)
        return self._positions[key]

    def _value(self, formula: Formula, variables: dict[str, Any], step: Step) -> int:
        try:
            return _computed(formula, variables)
        except ArithmeticError as error:
            raise self._broken(OF_FORMULAS, str(error), step) from None
        except KeyError as error:
            raise self._broken(OF_FORMULAS, f"{error.args[0]} may be read before it is set", step) from None

    def _members(self, window: str) -> tuple[int, ...]:
        return self._program.window(window).ranks or tuple(range(self._program.ranks))

    def _peer(self, formula: Formula, variables: dict[str, Any], step: Call | Sync) -> int:
        peer = self._rank if formula == OWN else self._value(formula, variables, step)
        if peer not in self._members(step.window):
            raise self._broken("USE-GROUP", f"this may name rank {peer}, which is not in the window's group", step)
        return peer

    def targets(self, step: Sync, variables: dict[str, Any]) -> tuple[int, ...]:
        return tuple(self._peer(peer, variables, step) for peer in step.peers) or self._members(step.window)

    def _issue(self, call: Call, variables: dict[str, Any], claims: tuple[Claim, ...]) -> Issued:
        def brought(argument: Argument | None) -> Value:
            return argument and variables.get(argument.array, self._brought[argument.array])

        target, origin, result, compare, _ = call.arguments
        owner, index = self._peer(call.peer, variables, call), self._value(target.at, variables, call)
        if not any((claim.step.window, claim.target) == (call.window, owner) for claim in claims):
            raise self._broken("USE-EPOCH", "no lock may cover the target of this call", call)
        if not 0 <= index < self._program.arrays[target.array].length:
            raise self._broken("USE-FIT", f"this call may reach element {index}, outside {target.array}", call)
        array, (size, unit, _) = self._program.arrays[target.array], self._program.window(call.window).segment(owner)
        if array.offset + array.size > size or (array.offset + index * array.element.extent) % unit:
            raise self._broken("USE-FIT", f"no displacement on rank {owner} reaches {array.name}[{index}]", call)
        if result:
            variables.pop(result.array, None)
        self.reached.add(call)
        op = CALLS[call.name].effect(call.op)
        return Issued(call, (owner, target.array, index), op, brought(origin), brought(compare))

    def _assign(self, step: Assign, variables: dict[str, Any]) -> None:
        (name,) = step.place.names
        value = variables[name] = self._value(step.value, variables, step)
        if array := self._program.arrays.get(name):
            low, high = array.element.parts[0].limits
            if not low <= value <= high:
                raise self._broken(OF_FORMULAS, f"this may give {value}, which {array.datatype} does not hold", step)

    def _complete(
        self, step: Sync, variables: dict[str, Any], issued: tuple[Issued, ...], claims: tuple[Claim, ...]
    ) -> tuple[tuple[Issued, ...], tuple[Claim, ...]] | None:
        """What is left after a flush or an unlock, or None while it has to wait."""
        targets = self.targets(step, variables)
        covered = [claim for claim in claims if claim.step.window == step.window and claim.target in targets]
        unlocks = step.name.startswith("unlock")
        if not covered or (unlocks and covered[0].step.name != step.name.removeprefix("un")):
            rule = "USE-EPOCH" if unlocks else "USE-PASSIVE-ONLY"
            raise self._broken(rule, f"no lock may be open for this {step.name}", step)
        if step.name == "sync":
            return issued, claims
        calls = [each for each in issued if each.call.window == step.window and each.cell[0] in targets]
        if "local" in step.name:
            return None if any(each.call.arguments.result and not each.done for each in calls) else (issued, claims)
        if not all(each.done for each in calls):
            return None
        kept = tuple(claim for claim in claims if not (unlocks and claim in covered))
        return tuple(each for each in issued if each not in calls), kept

    def onward(self, position: Position) -> Position:
        """The next position at which it waits: for a call to take effect, for a lock, or for the other ranks."""
        if position not in self._onward:
            self._onward[position] = self._run(position.at, dict(position.variables), position.issued, position.claims)
        return self._onward[position]

    def _run(
        self, at: int, variables: dict[str, Any], issued: tuple[Issued, ...], claims: tuple[Claim, ...]
    ) -> Position:
        turns: set[Position] = set()
        while at < len(self._code):
            self._work.spend(8 + len(issued), TOO_MANY_SCHEDULES)
            match step := self._code[at]:
                case Jump():
                    if step.by < 0:
                        if (turn := self.position(at, variables, issued, claims)) in turns:
                            raise self._broken("USE-PROGRESS", "this loop may never end", step.step)
                        turns.add(turn)
                    at += 0 if self._value(step.unless, variables, step.step) else step.by
                case Assign():
                    self._assign(step, variables)
                case Call():
                    issued = (*issued, self._issue(step, variables, claims))
                case form.Wait():
                    rows = [CALLS[each.call.name] for each in issued if not each.done]
                    if any(row.request and row.fetches for row in rows):
                        break
                case Sync() if step.name.startswith(("flush", "unlock", "sync")):
                    if (left := self._complete(step, variables, issued, claims)) is None:
                        break
                    issued, claims = left
                case Sync(name="lock" | "lock_all") | form.Barrier() | form.Release() | form.Free():
                    break
                case _:
                    raise self._broken(OF_FORMULAS, "a program with registers cannot take this step", step)
            at += 1
        else:
            if claims:
                raise self._broken("USE-FREE", "this epoch may never be closed", claims[0].step)
        return self.position(at, variables, issued, claims)
