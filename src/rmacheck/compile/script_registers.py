"""Turns the statements of a script with registers, formulas or blocks into steps.

What such a script fetches cannot be listed ahead, so each call is noted for the judge of serial orders.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from rmacheck.compile.script_steps import LineError, Steps
from rmacheck.errors import InputError
from rmacheck.program import form
from rmacheck.program.events import ORDERINGS, kept_orderings
from rmacheck.program.form import Array, Assign, Call, Step, Window
from rmacheck.program.formula import Expression, Formula, element, names_in, variable
from rmacheck.script.formulas import parse_formula
from rmacheck.script.statements import CALL_VERBS
from rmacheck.script.syntax import ANY_CALL, Line, Part, Script, Statement, Variation
from rmacheck.standard import oracle
from rmacheck.standard.tables import CALLS

_COMPLETING = ("flush", "flush_local", "unlock", "flush_all", "flush_local_all", "unlock_all")
_PASSIVE = (*_COMPLETING, "lock", "lock_all", "sync", "wait_requests", "barrier", "progress", "pause", "late")


class _Pending(NamedTuple):
    """A call that has yet to be noted."""

    call: Call
    statement: Statement
    depth: int  # of the block that it is in


class RegisterSteps(Steps):
    def __init__(self, script: Script, windows: dict[str, Window], arrays: dict[str, Array], variation: Variation):
        super().__init__(script, windows, arrays, variation)
        self._pending: list[_Pending] = []
        self._depth = 0
        calls = [variation["call"] if each.verb == ANY_CALL else each.verb for each in script.statements]
        self._has_requests = any(call in CALLS and CALLS[call].request for call in calls)

    def of_lines(self, lines: Iterable[Line]) -> list[Step]:
        """The lines of one block. Its calls are noted before it ends."""
        self._depth += 1
        steps = super().of_lines(lines)
        left = [each for each in self._pending if each.depth == self._depth]
        for call, statement, _ in left:
            if call.arguments.result or any(isinstance(value, str) for value in (*statement.values, statement.compare)):
                says = "this call's buffers are needed again. Flush it before its block ends, naming its target alike."
                raise LineError(call.line, says)
        self._depth -= 1
        return steps + self._noted(left)

    def _of_line(self, line: Line) -> list[Step]:
        if len(line.parts) > 1:
            raise InputError("a program with registers, formulas or blocks cannot have threads.")
        statements, times = line.parts[0]
        if times > 1:
            body = (line._replace(parts=(Part(statements),)),)
            statements = (Statement("repeat", count=times, body=body),)
        return [step for statement in statements for step in self._of_one(statement, line)]

    def _formula(self, text: str) -> Formula:
        return parse_formula(text, len(self._everyone))

    def _own_name(self, stem: str) -> str:
        names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        name = next(name for name in names if name not in self._registers and name not in self.arrays)
        self._registers.add(name)
        return name

    def _check_registers(self, statement: Statement, line: Line) -> None:
        read = {name for text in statement.formulas for name in names_in(self._formula(text))}
        for call, earlier, _ in self._pending:
            if set(call.ranks or self._everyone).isdisjoint(line.ranks or self._everyone):
                continue
            if earlier.register and earlier.register in (*read, statement.register):
                raise InputError(f"{earlier.register} has no value until its call of line {call.line} is flushed.")
            if statement.register in names_in(call.peer) | names_in(call.arguments.target.at):
                raise InputError(f"{statement.register} says where the call of line {call.line} goes. Flush it first.")

    def _of_one(self, statement: Statement, line: Line) -> list[Step]:
        self._check_registers(statement, line)
        verb = statement.verb
        if statement.body:
            steps = self._block(statement, line)
        elif verb == "set":
            value = self._formula(statement.values[0])
            steps = [Assign(variable(statement.register or ""), value, ranks=line.ranks, line=line.number)]
        elif verb == "poll":
            steps = self._poll(statement, line)
        elif verb in CALL_VERBS:
            steps = self._call(statement, line)
        elif verb == "wait_requests" and not self._has_requests:
            steps = []
        elif verb in _PASSIVE:
            steps = self._of_statement(statement, line, 1)
            steps += self._noted([each for each in self._pending if self._completes(statement, line, each)])
        else:
            raise InputError(f"a program with registers, formulas or blocks works under locks, and cannot {verb}.")
        for step in form.flattened(tuple(steps)):
            if verb == "poll" or step not in self.statements:
                self.statements[step] = statement
        return steps

    def _block(self, statement: Statement, line: Line) -> list[Step]:
        ranks, number = line.ranks, line.number
        body, otherwise = (
            tuple(self.of_lines(inner._replace(ranks=ranks) for inner in lines))
            for lines in (statement.body, statement.otherwise)
        )
        if statement.verb == "repeat":
            name = statement.register or self._own_name("turn")
            return [form.Repeat(statement.count or 1, body, name, ranks=ranks, line=number)]
        condition = self._formula(statement.values[0])
        if statement.verb == "if":
            return [form.If(condition, body, otherwise, ranks=ranks, line=number)]
        if not any(isinstance(step, form.Progress) for step in body):
            body = (*body, form.Progress(ranks=ranks, line=number))
        if statement.verb == "while":
            return [form.While(condition, body, statement.count, ranks=ranks, line=number)]
        done = variable(self._own_name("done"))
        body = (*body, Assign(done, condition, ranks=ranks, line=number))
        loop = form.While(Expression("==", (done, 0)), body, statement.count, ranks=ranks, line=number)
        return [Assign(done, 0, ranks=ranks, line=number), loop]

    def _poll(self, statement: Statement, line: Line) -> list[Step]:
        assert statement.place and statement.place.rank
        seen, window = self._own_name("seen"), self._variable(statement.place.variable).window
        fetch = Statement("fetch_and_op", statement.place, "NO_OP", register=seen)
        flush = Statement("flush", peers=(statement.place.rank,), on=window)
        body = (line._replace(parts=(Part((fetch, flush)),)),)
        return self._block(Statement("until", values=(f"{seen} == ({statement.until})",), body=body), line)

    def _call(self, statement: Statement, line: Line) -> list[Step]:
        assert statement.place
        array, _, elements = self._extent(statement)
        layouts = {statement.layout, statement.origin_layout, statement.result_layout}
        if elements != 1 or layouts != {"plain"} or statement.result_count is not None:
            raise InputError(f"with registers, formulas or blocks, a call takes one element, as in {array.name}[0].")
        given = {"origin": (*statement.values, None)[0], "compare": statement.compare}
        formulas = {buffer: self._formula(text) for buffer, text in given.items() if isinstance(text, str)}
        if (formulas or statement.register) and array.element.kind not in ("signed", "unsigned"):
            raise InputError(f"registers and formulas hold whole numbers, and {array.name} is {array.datatype}.")
        plain = statement._replace(
            values=(0,) if "origin" in formulas else statement.values,
            compare=0 if "compare" in formulas else statement.compare,
        )
        steps: list[Step] = []
        for call in self._of_statement(plain, line, 1):
            assert isinstance(call, Call)
            if statement.register and not call.arguments.result:
                raise InputError(f"{call.name} fetches nothing, so it cannot set {statement.register}.")
            if call.op and oracle.is_logical(call.op) and array.element.kind != "logical":
                raise InputError(
                    f"{call.op} may write any value for true, so registers cannot follow it. Use BOR or BAND."
                )
            for buffer, formula in formulas.items():
                steps.append(
                    Assign(element(getattr(call.arguments, buffer).array), formula, ranks=call.ranks, line=call.line)
                )
            target = call.arguments.target
            if statement.place.formula:
                target = target._replace(at=self._formula(statement.place.formula))
            steps.append(placed := replace(call, arguments=call.arguments._replace(target=target)))
            self._pending.append(_Pending(placed, statement, self._depth))
        return steps

    def _completes(self, statement: Statement, line: Line, pending: _Pending) -> bool:
        """Whether it is sure to complete this call at its origin."""
        call, place = pending.call, pending.statement.place
        if pending.depth != self._depth or not set(call.ranks or self._everyone) <= set(line.ranks or self._everyone):
            return False
        if statement.verb == "wait_requests":
            return CALLS[call.name].request
        if statement.verb not in _COMPLETING or self.window_of(statement) is not self._windows[call.window]:
            return False
        return place is not None and statement.peers in ((), (place.rank,))

    def _noted(self, completed: list[_Pending]) -> list[Step]:
        """Their notes, and then the steps that set their registers."""
        notes, settings = list[Step](), list[Step]()
        for each in completed:
            call, register = each.call, each.statement.register
            earlier = {other.call.arguments.target.array for other in self._pending[: self._pending.index(each)]}
            in_order = kept_orderings(self._windows[call.window]) == ORDERINGS
            self._pending.remove(each)
            ordered = in_order and call.arguments.target.array not in earlier
            notes.append(form.Note(call, ordered, ranks=call.ranks, line=call.line))
            if register and call.arguments.result:
                fetched = element(call.arguments.result.array)
                settings.append(Assign(variable(register), fetched, ranks=call.ranks, line=call.line))
                self.statements[settings[-1]] = each.statement
        return notes + settings
