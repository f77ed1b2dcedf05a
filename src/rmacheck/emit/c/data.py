"""How C stores and checks the contents of arrays. Formulas stay formulas, so its length does not grow with a count."""

from collections.abc import Callable
from typing import NamedTuple

from rmacheck.emit.c.naming import Naming
from rmacheck.emit.c.text import counting, under
from rmacheck.emit.c.values import Spelling, packed
from rmacheck.program.contents import Contents, Fill, Table
from rmacheck.program.form import Array, Load
from rmacheck.program.formula import INDEX, offset, substituted

_LONGEST_INLINE = 8  # values
_LARGEST_STATIC = 1 << 10  # bytes, since an exported suite has thousands of programs in one file


class Definition(NamedTuple):
    name: str
    text: str


def initialiser(texts: list[str]) -> str:
    if len(", ".join(texts)) <= 72:
        return f"{{{', '.join(texts)}}}"
    return "\n    ".join(["{", *packed(texts)]) + "\n}"


class DataPrinter:
    def __init__(self, naming: Naming, *, brief: bool) -> None:
        self._naming, self._brief = naming, brief
        self._tables: dict[tuple[str, str], str] = {}  # each name, by its datatype and its values
        self.definitions: list[Definition] = []
        loads = [step for step in naming.steps if isinstance(step, Load)]
        # Noise is checked in the cells that no fill has marked.
        self.marks = 0
        if not brief and any(load.expected.seed is not None for load in loads):
            self.marks = max(load.at + load.expected.length for load in loads)

    def _value(self, spelling: Spelling, fill: Fill, row: str) -> str:
        table = fill.table
        if row.isdigit():
            value = spelling.expression(table.values[int(row)])
        else:
            values = initialiser(list(map(spelling.literal, table.values)))
            if (key := (spelling.datatype, values)) not in self._tables:
                earlier = sum(other.rstrip("0123456789") == table.name for other in self._tables.values())
                name = self._tables[key] = f"{table.name}{earlier + 1 if earlier else ''}"
                self.definitions.append(Definition(name, f"static const {spelling.name} {name}[] = {values};"))
            value = f"{self._tables[key]}[{row}]"
        if not fill.inverted:
            return value
        return f"({spelling.name})~{value}" if spelling.integer else f"flipped{spelling.suffix}({value})"

    def _each_element(self, array: str, first: int, fill: Fill, statement: Callable[[str, str], str]) -> str:
        """`statement` gets an element's cell and value."""
        indexes, text = fill.indexes, self._naming.fill_formula
        if not indexes:
            return ""
        loops = {name: range(turns) for name, turns in fill.loops} | {"i": indexes}
        fixed = {name: turns[0] for name, turns in loops.items() if len(turns) == 1}
        cell, row, when = (
            substituted(each, fixed) for each in (first + fill.at + offset(fill.shape, INDEX), fill.row, fill.when)
        )
        body = statement(text(cell), self._value(self._naming.spelling(array), fill, text(row))) if when != 0 else ""
        for name, turns in reversed(loops.items()):
            body = body if name in fixed else under(counting(name, turns.stop, turns.start), body)
            body = under(f"if ({text(when)})", body) if name == "i" and not isinstance(when, int) else body
        return body

    def store(self, array: str, at: int, contents: Contents, owner: int | None = None) -> str:
        name, spelling, lines = self._naming.array(array, owner), self._naming.spelling(array), []
        if contents.seed is not None and not self._brief:
            lines.append(f"fill_with_noise(&{name}[{at}], {contents.length} * sizeof *{name}, {contents.seed});")
        for fill in contents.fills:

            def storing(cell: str, value: str, pad: int = fill.table.pad) -> str:
                if spelling.padding and not self._brief:
                    return f"set{spelling.suffix}(&{name}[{cell}], {value}, {pad:#04x});"
                return f"{name}[{cell}] = {value};"

            lines.append(self._each_element(array, at, fill, storing))
        return "\n".join(filter(None, lines))

    def load(self, step: Load) -> str:
        name, spelling = self._naming.array(step.array, step.owner), self._naming.spelling(step.array)
        expected, lines = step.expected, []
        for fill in expected.fills:

            def checking(cell: str, value: str, table: Table = fill.table) -> str:
                start = f'{spelling.suffix}("{step.array}", {cell},'
                if (step.untouched or table.match == "bytes") and not spelling.equal_as_bytes:
                    return f"expect_bytes{start} {name}, {value}, {table.pad:#04x});"
                if table.match == "truth" and not step.untouched:
                    return f"expect_truth{start} {name}, {value});"
                return f"expect{start} {name}, {value});"

            lines.append(self._each_element(step.array, step.at, fill, checking))
        if self.marks and expected.seed is not None:
            where = f"{step.at}, {expected.length}, {name}, sizeof *{name}"
            lines.append(f'expect_noise("{step.array}", {where}, {expected.seed});')
        elif self.marks and expected.fills:
            lines.append(f"memset(judged, 0, {self.marks});")
        return "\n".join(filter(None, lines))

    def is_static(self, array: Array) -> bool:
        return array.size <= (1 << 20 if self._brief else _LARGEST_STATIC)

    def is_initialised_in_place(self, array: Array) -> bool:
        program = self._naming.program
        if not array.initial or program.trials or program.runs > 1 or array.length > _LONGEST_INLINE:
            return False
        return None not in array.initial.values() and not array.initial.differs_by_rank

    def declaration(self, array: Array) -> str:
        name, spelling = self._naming.array(array.name), self._naming.spelling(array.name)
        if array.window or not self.is_static(array):
            return f"static {spelling.name} *{name};"
        if array.initial and self.is_initialised_in_place(array):
            values = initialiser(list(map(spelling.literal, array.initial.values())))
            return f"static {spelling.name} {name}[{array.length}] = {values};"
        return f"static {spelling.name} {name}[{array.length}];"

    def initial_stores(self) -> list[tuple[str, str]]:
        """Each with the condition under which a rank makes it."""
        return [
            (self._naming.condition(array.ranks), self.store(array.name, 0, array.initial))
            for array in self._naming.program.arrays.values()
            if array.initial and not self.is_initialised_in_place(array)
        ]
