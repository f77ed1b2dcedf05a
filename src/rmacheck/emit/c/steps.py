"""How C spells the steps of a program."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import assert_never

from rmacheck.emit.c.calls import NO_BUFFER, Buffer, Invocation
from rmacheck.emit.c.checks import CheckPrinter
from rmacheck.emit.c.data import DataPrinter
from rmacheck.emit.c.layouts import total
from rmacheck.emit.c.naming import Naming
from rmacheck.emit.c.text import counting, under
from rmacheck.program import form
from rmacheck.program.form import OWN, PROC_NULL, SCRIBBLE, USER_OP, Argument, Call, Ranks, Step, Sync
from rmacheck.program.formula import Formula, names_in


def by_condition(parts: Iterable[tuple[str, str]]) -> str:
    """One `if` for each run of statements that have the same condition."""
    runs = groupby((part for part in parts if part[1]), key=lambda part: part[0])
    return "\n".join(
        under(condition and f"if ({condition})", "\n".join(text for _, text in run)) for condition, run in runs
    )


def _joined(steps: Iterable[Step]) -> list[Step]:
    """Where several ranks take the same synchronisation one after the other, it is printed once."""
    joined: list[Step] = []
    for step in steps:
        last = joined[-1] if joined else None
        if isinstance(step, Sync) and isinstance(last, Sync) and step.ranks and last.ranks:
            alike = vars(step) | {"ranks": last.ranks, "line": last.line} == vars(last)
            if alike and set(step.ranks).isdisjoint(last.ranks):
                step = replace(joined.pop(), ranks=last.ranks + step.ranks)
        joined.append(step)
    return joined


class StepPrinter:
    def __init__(self, naming: Naming, *, brief: bool, reports_errors: bool) -> None:
        self._naming, self._program, self._reports_errors = naming, naming.program, reports_errors
        self.data, self.checks = DataPrinter(naming, brief=brief), CheckPrinter(naming)
        self.threads = [step for step in naming.steps if isinstance(step, form.Threads)]

    def steps(self, steps: Iterable[Step], takers: Ranks | None = None) -> str:
        """`takers` are the ranks that get this far."""
        return by_condition(self._with_conditions(_joined(steps), takers))

    def _with_conditions(self, steps: Iterable[Step], takers: Ranks | None) -> Iterator[tuple[str, str]]:
        for step in steps:
            has_array = isinstance(step, form.Store | form.Load | form.Reuse)
            has_array = has_array and getattr(step, "owner", None) is None
            holders = self._program.arrays[step.array].ranks if has_array else None  # type: ignore[union-attr]
            condition = self._naming.condition(step.ranks, holders, takers)
            if condition != "0":
                yield (
                    "" if condition == self._naming.condition(takers) else condition,
                    self._step(step, step.ranks or takers),
                )

    def _step(self, step: Step, takers: Ranks | None) -> str:
        naming = self._naming
        match step:
            case Call():
                return self._checked(str(self._invocation(step)))
            case Sync():
                return self._sync(step)
            case form.Free():
                return f"MPI_Win_free(&{self._win(step.window)});"
            case form.Wait():
                return f"finish_by_{step.method}();"
            case form.Poll():
                return self._poll(step)
            case form.Progress():
                return "serve_the_others();"
            case form.Attach():
                array = self._program.arrays[step.array]
                where = f"{self._win(array.window)}, {naming.array(array.name)}"
                size = naming.in_bytes(self._program.window(array.window), array.size)
                return f"MPI_Win_detach({where});" if step.detaches else f"MPI_Win_attach({where}, {size});"
            case form.Barrier():
                return "sleeping_barrier();" if step.sleeps else "MPI_Barrier(comm);"
            case form.Release():
                return "MPI_Barrier(comm); /* start together */"
            case form.Message(sends=True):
                plain = f"MPI_Send(&byte, 1, MPI_BYTE, {step.peer}, 0, comm);"
                return f"send_partitioned({step.peer});" if step.poll else plain
            case form.Message():
                plain = f"MPI_Recv(&byte, 1, MPI_BYTE, {step.peer}, 0, comm, MPI_STATUS_IGNORE);"
                return f"receive_by_{step.poll}({step.peer});" if step.poll else plain
            case form.Pause():
                late = f"if (rank == {self._program.late})" if step.if_late else ""
                return under(late, f"usleep({round(step.seconds * 1e6)});")
            case form.Store():
                stored = self.data.store(step.array, step.at, step.contents, step.owner)
                return "\n".join([stored, *self.checks.after(step)])
            case form.Load():
                # An invalid call has no right result.
                lines = [] if self._reports_errors else [self.data.load(step), *self.checks.after(step)]
                return "\n".join(filter(None, lines))
            case form.Reuse():
                size = f"{self._program.arrays[step.array].length} * sizeof *{step.array}"
                return f"memset({step.array}, {SCRIBBLE:#x}, {size}); /* it may be reused now */"
            case form.Note():
                return self.checks.note(step)
            case form.Assign():
                return f"{naming.formula(step.place)} = {naming.formula(step.value)};"
            case form.FreeTypes():
                return naming.types.frees.strip()
            case form.Repeat():
                going = " && !errors" if self._reports_errors else ""
                return under(
                    counting(naming.variable(step.variable), step.times, going=going), self.steps(step.steps, takers)
                )
            case form.While():
                condition = f"!stopped && {naming.formula(step.condition, 'and')}".removesuffix(" && 1")
                head = (
                    f"while ({condition})"
                    if step.most is None
                    else counting("round", step.most, going=f" && {condition}")
                )
                return under(head, self.steps(step.steps, takers))
            case form.If():
                then, otherwise = (self.steps(body, takers) for body in (step.steps, step.otherwise))
                first = under(f"if ({naming.formula(step.condition)})", then or "{}")
                return f"{first}\n{under('else', otherwise)}" if otherwise else first
            case form.Threads():
                functions = (f"thread{self.threads.index(step)}_{number}" for number in range(len(step.bodies)))
                return f"in_threads({len(step.bodies)}, (void (*[])(void)){{{', '.join(functions)}}});"
            case _:
                assert_never(step)

    def _checked(self, call: str) -> str:
        return f"report({textwrap.indent(call, ' ' * 7).lstrip()});" if self._reports_errors else f"{call};"

    def _win(self, window: str | None) -> str:
        return self._naming.window(self._program.window(window)).win

    def _within(self, formula: Formula, least: int, most: int) -> str:
        """A register may hold anything that a faulty library has fetched."""
        text = self._naming.formula(formula)
        return f"within({text}, {least}, {most})" if names_in(formula).intersection(self._naming.registers) else text

    def _peer(self, window: str, peer: Formula) -> str:
        wanted = self._program.window(window)
        if not isinstance(peer, int):
            rank = self._within(peer, 0, self._program.ranks - 1)
            return f"{self._naming.window(wanted).comm}_ranks[{rank}]" if wanted.ranks else rank
        if peer in (OWN, PROC_NULL):
            return "rank" if peer == OWN else "MPI_PROC_NULL"
        return self._naming.rank(wanted.comm_rank(peer))

    def _sync(self, step: Sync) -> str:
        names = self._naming.window(self._program.window(step.window))
        if step.name == "test":
            return under("for (int done = 0; !done;)", f"MPI_Win_test({names.win}, &done);")
        arguments = [self._peer(step.window, peer) for peer in step.peers]
        if step.name in ("post", "start"):
            listed = f"(int[]){{{', '.join(arguments)}}}" if arguments else "NULL"
            arguments = [f"group({names.comm}, {len(arguments)}, {listed})"]
        if step.name == "lock":
            arguments.insert(0, "MPI_LOCK_EXCLUSIVE" if step.exclusive else "MPI_LOCK_SHARED")
        if step.name in ("fence", "post", "start", "lock", "lock_all"):
            arguments.append(" | ".join(f"MPI_MODE_{name}" for name in step.assertions) or "0")
        return self._checked(f"MPI_Win_{step.name}({', '.join([*arguments, names.win])})")

    def _poll(self, step: form.Poll) -> str:
        assert step.arguments.result
        call = self._invocation(Call(step.window, "fetch_and_op", "NO_OP", step.peer, step.arguments))
        spelling, result = self._naming.spelling(step.arguments.result.array), step.arguments.result.array
        body = under("do", f"{call};\nMPI_Win_flush({call.rank}, {call.win});\nserve_the_others();")
        return f"{body} while (!same{spelling.suffix}({result}[0], {spelling.expression(step.until)}));"

    def _index(self, argument: Argument) -> str:
        low, high = argument.shape.bounds
        return self._within(argument.at, -low, self._program.arrays[argument.array].length - high)

    def datatype(self, argument: Argument) -> str:
        return self._naming.types.handle(self._naming.spelling(argument.array), argument.shape)

    def address(self, argument: Argument) -> str:
        return argument.array if argument.at == 0 else f"&{argument.array}[{self._index(argument)}]"

    def _buffer(self, argument: Argument | None) -> Buffer:
        if argument is None:
            return NO_BUFFER
        if argument.absolute:
            return Buffer("MPI_BOTTOM", 1, "absolute[turn]")
        if argument.view:
            return Buffer(self.address(argument), argument.view[1] * argument.shape.count, f"MPI_{argument.view[0]}")
        return Buffer(self.address(argument), argument.shape.count, self.datatype(argument))

    def _displacement(self, call: Call) -> str:
        target, naming = call.arguments.target, self._naming
        array, window = self._program.arrays[target.array], self._program.window(call.window)
        owner = 0 if call.peer == PROC_NULL else call.peer
        unit, extent, index = (
            window.segment(max(owner, 0) if isinstance(owner, int) else 0).unit,
            array.element.extent,
            self._index(target),
        )
        if unit == extent > 1 and array.offset % extent == 0:
            disp = total(array.offset // extent, index)
        else:
            if isinstance(target.at, int):
                disp = naming.in_bytes(window, array.offset + target.at * extent)
            else:
                size = f"(MPI_Aint)sizeof({naming.spelling(array.name).name})"
                disp = total(naming.in_bytes(window, array.offset), f"({index}) * {size}")
            disp = f"({disp}) / {naming.in_bytes(window, unit)}" if unit > 1 else disp
        start = f"{naming.window(window).start}[{self._peer(window.name, owner)}]"
        if window.kind == "dynamic":
            return f"MPI_Aint_add({start}, {disp})"
        return total(start, disp) if window.shifts else disp

    def _invocation(self, call: Call) -> Invocation:
        target, origin, result, compare, null_has_type = call.arguments
        given = self._buffer(origin)
        return Invocation(
            call.name,
            self._program.entry,
            "user_op" if call.op == USER_OP else f"MPI_{call.op}",
            self._peer(call.window, call.peer),
            Buffer(self._displacement(call), target.shape.count, self.datatype(target)),
            given._replace(datatype=self._naming.spelling(target.array).handle) if null_has_type else given,
            self._buffer(result),
            self._buffer(compare),
            self._win(call.window),
        )
