"""A program of single steps as straight-line C, with its values in sight."""

from itertools import groupby

from rmacheck.emit.c.layouts import total
from rmacheck.emit.c.steps import Source, under
from rmacheck.emit.c.values import Spelling, packed
from rmacheck.program import form
from rmacheck.program.form import ANY_TRUE, SCRIBBLE, Argument, Array, Call, Poll, Program, Step
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import OPERATORS, RMA_CALLS

_LONGEST_INLINE = 8  # values


def _spellings(program: Program, calls: list[Call | Poll]) -> dict[str, Spelling]:
    elements = {array.datatype: array.element for array in program.arrays.values()}
    bitwise = {
        program.arrays[call.arguments.target.array].datatype
        for call in calls
        if isinstance(call, Call) and call.op and OPERATORS[call.op].family == "bitwise"
    }
    return {
        name: Spelling(name, element, name in bitwise, suffix="" if len(elements) == 1 else f"_{name.lower()}")
        for name, element in elements.items()
    }


class ScriptSource(Source):
    template = "c/script.c.j2"

    def __init__(self, program: Program) -> None:
        steps = form.flattened(program.steps)
        calls = [step for step in steps if isinstance(step, Call | Poll)]
        uses = [use for call in calls for use in (call.arguments.target, *call.arguments.local)]
        super().__init__(program, _spellings(program, calls), uses)
        self.threads = [step for step in steps if isinstance(step, form.Threads)]
        self.polls = {step.poll for step in steps if isinstance(step, form.Message) and not step.sends}
        self.waits = {step.method for step in steps if isinstance(step, form.Wait)}
        self.has_messages = any(isinstance(step, form.Message | Poll) for step in steps)
        self.checked = {program.arrays[step.array].datatype for step in steps if isinstance(step, form.Load)}
        self.polled = {program.arrays[call.arguments.target.array].datatype for call in calls if isinstance(call, Poll)}
        turns = max((step.times for step in steps if isinstance(step, form.Repeat)), default=1)
        requests = turns * sum(RMA_CALLS[call.name].request for call in self.calls)
        self.most_requests = max(requests, int(bool(self.waits)))
        touched = {step.array for step in steps if isinstance(step, form.Store | form.Load | form.Attach)}
        self.arrays = [array for array in program.arrays.values() if not array.window or array.name in touched]

    def rank(self, rank: int) -> str:
        return str(rank)

    def name(self, array: str) -> str:
        return f"var_{array}" if self.program.arrays[array].window else array

    def literals(self, array: Array, values: tuple[Value, ...]) -> str:
        texts = list(map(self.spelling(array.name).literal, values))
        return ", ".join(texts) if len(texts) <= _LONGEST_INLINE else "\n    ".join(["", *packed(texts)]) + "\n"

    def declaration(self, array: Array) -> str:
        element = self.spelling(array.name).name
        if array.window:
            return f"static {element} *{self.name(array.name)};"
        values = array.initial * (array.length // len(array.initial))
        given = "" if self.is_filled_later(array) else f" = {{{self.literals(array, values)}}}"
        return f"static {element} {array.name}[{array.length}]{given};"

    def is_filled_later(self, array: Array) -> bool:
        return len(array.initial) == 1 and array.length > _LONGEST_INLINE

    def store(self, array: Array, at: int, values: tuple[Value, ...]) -> str:
        name, spelling = self.name(array.name), self.spelling(array.name)
        if len(set(values)) > 1:
            listed = f"({spelling.name}[]){{{self.literals(array, values)}}}"
            return f"memcpy(&{name}[{at}], ({listed}), {len(values)} * sizeof *{name});"
        if len(values) == 1:
            return f"{name}[{at}] = {spelling.expression(values[0])};"
        return under(
            f"for (int i = {at}; i < {at + len(values)}; i++)", f"{name}[i] = {spelling.expression(values[0])};"
        )

    def check(self, array: str, index: int | str, seen: str, allowed: str) -> str:
        return f'EXPECT{self.spelling(array).suffix}("{array}", {index}, {seen}, {allowed});'

    def _load(self, step: form.Load) -> str:
        array, spelling = self.program.arrays[step.array], self.spelling(step.array)
        name, lines, at = self.name(array.name), [], step.at

        def expect(index: int | str, allowed: str, *, as_truth: bool = False) -> str:
            return self.check(array.name, index, f"{'!!' * as_truth}{name}[{index}]", allowed)

        runs = [(allowed, len(list(run))) for allowed, run in groupby(step.expected)]
        if len(runs) > 4 and all(len(allowed) == 1 and allowed[0] != ANY_TRUE for allowed, _ in runs):
            values = tuple(allowed[0] for allowed in step.expected)
            own = f"right[{total('i', -at)}]"
            table = f"static const {spelling.name} right[] = {{{self.literals(array, values)}}};"
            return under(f"for (int i = {at}; i < {at + len(values)}; i++)", f"{table}\n{expect('i', own)}")
        for allowed, length in runs:
            as_truth = ANY_TRUE in allowed
            values = tuple(dict.fromkeys(int(bool(value)) for value in allowed)) if as_truth else allowed
            check = expect("i" if length > 1 else at, self.literals(array, values).strip(",\n "), as_truth=as_truth)
            lines.append(under(f"for (int i = {at}; i < {at + length}; i++)" * (length > 1), check))
            at += length
        return "\n".join(lines)

    def _poll(self, step: Poll) -> str:
        assert step.arguments.result
        call = self.invocation(step.window, "fetch_and_op", "NO_OP", step.peer, step.arguments)
        spelling = self.spelling(step.arguments.result.array)
        serve = "MPI_Iprobe(MPI_ANY_SOURCE, UNSENT_TAG, comm, &found, MPI_STATUS_IGNORE); /* serves the other ranks */"
        body = under("do", f"{call};\nMPI_Win_flush({call.rank}, {call.win});\n{serve}")
        wanted = spelling.expression(step.until)
        return f"{body} while (!same{spelling.suffix}({step.arguments.result.array}[0], {wanted}));"

    def data_step(self, step: Step) -> str:
        match step:
            case form.Store():
                return self.store(self.program.arrays[step.array], step.at, step.values)
            case form.Load():
                return self._load(step)
            case form.Reuse():
                return f"memset({step.array}, {SCRIBBLE:#x}, sizeof {step.array}); /* it may be reused now */"
            case form.Attach():
                array = self.program.arrays[step.array]
                where = f"{self.names(self.program.window(array.window)).win}, {self.name(array.name)}"
                return f"MPI_Win_detach({where});" if step.detaches else f"MPI_Win_attach({where}, {array.size});"
            case form.Wait():
                return f"finish_by_{step.method}();"
            case form.Message(sends=True):
                plain = f"MPI_Send(&byte, 1, MPI_BYTE, {step.peer}, 0, comm);"
                return f"send_partitioned({step.peer}, comm);" if step.poll else plain
            case form.Message():
                plain = f"MPI_Recv(&byte, 1, MPI_BYTE, {step.peer}, 0, comm, MPI_STATUS_IGNORE);"
                return f"receive_by_{step.poll}({step.peer}, comm);" if step.poll else plain
            case form.Threads():
                functions = (f"thread{self.threads.index(step)}_{number}" for number in range(len(step.bodies)))
                return f"in_threads({len(step.bodies)}, (void (*[])(void)){{{', '.join(functions)}}});"
        assert isinstance(step, Poll)
        return self._poll(step)

    def address(self, argument: Argument) -> str:
        index = self.index(argument)
        return argument.array if index == "0" else f"&{argument.array}[{index}]"

    def displacement(self, target: Argument, peer: int) -> str:
        array = self.program.arrays[target.array]
        window = self.program.window(array.window)
        offset = (array.offset + target.at * array.element.extent) // window.segments[0].unit
        start = f"{self.names(window).start}[{self.peer(window.name, peer)}]"
        if window.kind == "dynamic":
            return f"MPI_Aint_add({start}, {offset})"
        return total(start, offset) if window.shifts else str(offset)
