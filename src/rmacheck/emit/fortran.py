"""Prints a program whose window is a Fortran binding's. It has one origin, one datatype and no registers."""

import math
import textwrap
from collections.abc import Iterator
from itertools import groupby

from rmacheck.emit.c import Heading
from rmacheck.emit.formulas import Notation, printed
from rmacheck.emit.templates import environment
from rmacheck.program import form
from rmacheck.program.contents import Contents, Table
from rmacheck.program.form import OWN, Argument, Call, Program, Step, Sync
from rmacheck.program.formula import INDEX, TURN, Formula, offset, substituted
from rmacheck.standard import fortran
from rmacheck.standard.layout import Shape
from rmacheck.standard.representation import Number, Scalar
from rmacheck.standard.tables import CALLS

_WIDTH = 128  # Fortran allows 132 columns
_NAMES = {"target": "cells", "result": "fetched"}  # the arrays' own names are keywords


def calls_source(binding: str) -> str:
    section_types = [fortran.DECLARED[name] for name in fortran.SECTION_TYPES]
    template = environment().get_template("fortran/calls.f90.j2")
    return template.render(
        binding=binding, calls=CALLS, handles=fortran.HANDLES, numbers=fortran.NUMBERS, section_types=section_types
    )


def _offset(shape: Shape, index: str) -> str:
    """The datatype leads to an element of the section, and the section to a cell of the array."""
    if shape.levels and (level := shape.levels[0]).blocks > 1:
        index = f"({index} / {level.length} * {level.stride} + mod({index}, {level.length}))"
    terms, inner, span = list[str](), 1, 1
    for extent, lower, upper, step in shape.section:
        taken, quotient = (upper - lower) // step + 1, index if inner == 1 else f"{index} / {inner}"
        place = f"{lower - 1} + " if lower > 1 else ""
        place += f"mod({quotient}, {taken})" if step == 1 else f"mod({quotient}, {taken}) * ({step})"
        terms.append(place if span == 1 else f"({place}) * {span}")
        inner, span = inner * taken, span * extent
    return " + ".join(terms) or index


_NOTATION = Notation(str, {"//": "/"}, {"pick": "pick({}, {})".format, "offset": _offset})


def _number(scalar: Scalar, number: Number) -> str:
    if scalar.kind == "logical":
        return ".true." if number else ".false."
    if scalar.kind == "real":
        return f"{float(number):.17e}".replace("e", "d") if scalar.size == 8 else f"{float(number):.9e}"
    suffix = "_8" if scalar.size == 8 else ""
    return f"-huge(1{suffix}) - 1" if number == scalar.limits[0] else f"{number}{suffix}"


def _continued(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return " &\n".join(textwrap.wrap(line, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)) or line


def _under(head: str, lines: list[str], end: str) -> list[str]:
    return [head, *(f"  {line}" for line in lines), end]


class _Printer:
    def __init__(self, program: Program) -> None:
        self._program, (self.window,), self.target = program, program.windows, program.arrays["target"]
        self.element, self.is_pair = self.target.element, self.target.element.form == "pair"
        self._parts = ":, " if self.is_pair else ""
        self.tables: dict[str, tuple[str, int]] = {}  # each name and length, by its values
        self.calls = [step for step in form.flattened(program.steps) if isinstance(step, Call)]
        self.buffers = [each for call in self.calls for each in (call.arguments.target, *call.arguments.local)]
        self.datatypes = {each.shape: f"{each.array}_type" for each in self.buffers[::-1] if each.shape.levels}

    def call(self, name: str, *arguments: object) -> str:
        listed = [*arguments, *([] if self.window.fortran == "mpi_f08" else ["ierror"])]
        return f"call MPI_{name}({', '.join(map(str, listed))})"

    def _table(self, table: Table) -> str:
        element = self.element
        rows = [", ".join(map(_number, element.parts, element.split(element.nearest(each)))) for each in table.values]
        values = ", ".join(f"({row})" if element.form == "complex" else row for row in rows)
        return self.tables.setdefault(values, (f"{table.name}{len(self.tables) + 1}", len(rows)))[0]

    def filling(self, name: str, contents: Contents) -> list[str]:
        """Cells that no call may write hold 7, and so does a result that has yet to be written."""
        lines = [f"{name} = {'.false.' if self.element.kind == 'logical' else 7}"]
        for fill in (fill for fill in contents.fills if fill.indexes and not fill.inverted):
            loops = {loop: range(turns) for loop, turns in fill.loops} | {"i": fill.indexes}
            fixed = {loop: turns[0] for loop, turns in loops.items() if len(turns) == 1}
            ranges = ", ".join(f"{loop} = {turns[0]}:{turns[-1]}" for loop, turns in loops.items() if loop not in fixed)
            cell, row = (
                printed(substituted(each, fixed), _NOTATION) for each in (fill.at + offset(fill.shape, INDEX), fill.row)
            )
            head = f"forall ({ranges}) " if ranges else ""
            lines.append(f"{head}{name}({self._parts}{cell}) = {self._table(fill.table)}({self._parts}{row})")
        return lines

    def _load(self, step: form.Load) -> list[str]:
        name, parts = _NAMES[step.array], self._parts
        seen, right = name, f"wanted({parts}:{step.expected.length - 1})"
        if any(fill.table.match == "truth" for fill in step.expected.fills) or self.element.kind == "logical":
            same = f"{seen} .eqv. {right}"
        else:
            same = f"all({seen} == {right}, 1)" if self.is_pair else f"{seen} == {right}"
        said = f"'WRONG: {name}(', i, ') is', {name}({parts}i), 'and not', wanted({parts}i)"
        return [
            *self.filling("wanted", step.expected),
            f"i = findloc({same}, .false., 1) - 1",
            f"if (i >= 0) print '(*(g0, 1x))', {said}",
            "wrong = wrong .or. i >= 0",
        ]

    def datatype(self, argument: Argument) -> str:
        return self.datatypes.get(argument.shape, f"MPI_{self.target.datatype}")

    def _buffer(self, argument: Argument, at: str, *, single: bool) -> tuple[list[str], list[object]]:
        """The statements that must come before the call, and the call's arguments."""
        name, shape = _NAMES.get(argument.array, argument.array), argument.shape
        before, given = list[str](), [f"{name}({self._parts}{at}:)", shape.count, self.datatype(argument)]
        if shape.section:
            before = [f"grid({', '.join(f'1:{each.extent}' for each in shape.section)}) => {given[0]}"]
            given[0] = f"grid({', '.join(f'{lower}:{upper}:{step}' for _, lower, upper, step in shape.section)})"
        elif argument.absolute:
            before = [
                self.call("Get_address", given[0], "address"),
                self.call("Type_create_hindexed", 1, f"[{shape.count}]", "[address]", given[2], "absolute"),
                self.call("Type_commit", "absolute"),
            ]
            given = ["MPI_BOTTOM", 1, "absolute"]
        return before, given[:1] if single else given

    def _issue(self, call: Call, turn: dict[str, int]) -> list[str]:
        def text(formula: Formula, within: str | None = None) -> str:
            return printed(substituted(formula, turn), _NOTATION, within)

        about, target, lines, given = CALLS[call.name], call.arguments.target, list[str](), list[object]()
        for argument in call.arguments.local:
            before, arguments = self._buffer(argument, text(argument.at), single=about.single)
            lines, given = lines + before, given + arguments
        unit = self.window.segment(0).unit
        disp = f"{text(target.at, '*')} * {self.element.extent}_MPI_ADDRESS_KIND{f' / {unit}' if unit > 1 else ''}"
        disp = f"start + {disp}" if self.window.kind == "dynamic" else disp
        datatype = self.datatype(target)
        given += [datatype, 0, disp] if about.single else [0, disp, target.shape.count, datatype]
        given += [f"MPI_{call.op}", "win"] if about.takes_op else ["win"]
        given += [f"requests({text(TURN + 1)})"] if about.request else []
        return [*lines, self.call(call.name.capitalize(), *given)]

    def _sync(self, step: Sync) -> list[str]:
        if step.name == "test":
            return _under("do", [self.call("Win_test", "win", "done"), "if (done) exit"], "end do")
        lines, given = list[str](), list[object](["rank" if peer == OWN else peer for peer in step.peers])
        if step.name in ("post", "start"):
            lines, given = [self.call("Group_incl", "everyone", 1, f"[{given[0]}]", "group")], ["group"]
        if step.name == "lock":
            given.insert(0, "MPI_LOCK_EXCLUSIVE" if step.exclusive else "MPI_LOCK_SHARED")
        if step.name in ("fence", "post", "start", "lock", "lock_all"):
            given.append(" + ".join(f"MPI_MODE_{name}" for name in step.assertions) or 0)
        return [*lines, self.call(f"Win_{step.name}", *given, "win")]

    def _wait(self, method: str) -> list[str]:
        if method == "waitall":
            return [self.call("Waitall", "size(requests)", "requests", "MPI_STATUSES_IGNORE")]
        if method == "test":
            testing = [self.call("Test", "requests(turn)", "done", "MPI_STATUS_IGNORE"), "if (done) exit"]
            return _under("do turn = 1, size(requests)", _under("do", testing, "end do"), "end do")
        indices = (
            ("indices(1)", "MPI_STATUS_IGNORE") if method == "waitany" else ("i", "indices", "MPI_STATUSES_IGNORE")
        )
        waiting = [
            self.call(method.capitalize(), "size(requests)", "requests", *indices),
            "done = indices(1) >= 1 .and. indices(1) <= size(requests)",
            "if (done) done = requests(indices(1)) == MPI_REQUEST_NULL",
            f"if (.not. done) print '(a, i0)', 'WRONG: MPI_{method.capitalize()} gives the index ', indices(1)",
            "wrong = wrong .or. .not. done",
        ]
        active = "any([(requests(turn) /= MPI_REQUEST_NULL, turn = 1, size(requests))])"
        return _under(f"do while ({active})", waiting, "end do")

    def _step(self, step: Step) -> list[str]:
        match step:
            case form.Store():
                return self.filling(_NAMES[step.array], step.contents)
            case form.Load():
                return [] if step.untouched else self._load(step)
            case form.Repeat(steps=(Call() as call,)):
                if step.times == 1:
                    return self._issue(call, {"turn": 0})
                return _under(f"do turn = 0, {step.times - 1}", self._issue(call, {}), "end do")
            case Sync():
                return self._sync(step)
            case form.Wait():
                return self._wait(step.method)
            case form.Barrier():
                return [self.call("Barrier", "MPI_COMM_WORLD")]
            case form.Reuse():
                return self.filling(step.array, Contents(self.element, 0))
            case form.Pause():
                return ["began = MPI_Wtime()", f"do while (MPI_Wtime() < began + {step.seconds}d0)", "end do"]
        raise AssertionError(f"the fortran suite has no step {step}")

    def steps(self) -> Iterator[str]:
        arrays = self._program.arrays.values()
        parts = [
            (None, self.filling(_NAMES.get(each.name, each.name), each.initial)) for each in arrays if each.initial
        ]
        parts += [(step.ranks, self._step(step)) for step in self._program.steps]  # type: ignore[misc]
        for ranks, run in groupby((part for part in parts if part[1]), lambda part: part[0]):
            lines = [line for _, own in run for line in own]
            if ranks and len(lines) == 1:
                yield f"if (rank == {ranks[0]}) {lines[0]}"
            else:
                yield from _under(f"if (rank == {ranks[0]}) then", lines, "end if") if ranks else lines


def fortran_program(program: Program, heading: Heading) -> str:
    """It runs on two ranks, and stops with 1 if the library is wrong."""
    printer = _Printer(program)
    steps = "\n".join(printer.steps())  # printing them tells which tables are needed
    text = (
        environment()
        .get_template("fortran/program.f90.j2")
        .render(
            program=program,
            heading=heading,
            printer=printer,
            steps=steps,
            binding=printer.window.fortran,
            declared=fortran.DECLARED[printer.target.datatype],
            names=_NAMES,
            dimensions=max(len(each.shape.section) for each in printer.buffers),
            requests=math.prod(step.times for step in program.steps if isinstance(step, form.Repeat)),
        )
    )
    return "".join(f"{line if line.startswith('!') else _continued(line)}\n" for line in text.splitlines())
