"""What a C program calls the ranks, windows, arrays, datatypes and variables of its program."""

from typing import NamedTuple

from rmacheck.emit.c.layouts import DerivedTypes
from rmacheck.emit.c.values import Spelling
from rmacheck.emit.formulas import Notation, printed
from rmacheck.program import form
from rmacheck.program.form import Program, Ranks, Window
from rmacheck.program.formula import Formula

_SAFE_NAMES = ("x", "y", "z", "target")  # a prefix keeps any other name of a user's apart from C's own
_LOOP_NAMES = ("rank", "turn", "slot", "call")


class WindowNames(NamedTuple):
    win: str
    base: str
    memory: str
    start: str
    comm: str


class Naming:
    def __init__(self, program: Program) -> None:
        self.program, self.steps = program, form.flattened(program.steps)
        self.calls = [step for step in self.steps if isinstance(step, form.Call | form.Poll)]
        elements = {array.datatype: array.element for array in program.arrays.values()}
        self.spellings = {
            name: Spelling(name, element, "" if len(elements) == 1 else f"_{name.lower()}")
            for name, element in elements.items()
        }
        uses = (use for call in self.calls for use in (call.arguments.target, *call.arguments.local))
        self.types = DerivedTypes((use.array, self.spelling(use.array), use.shape) for use in uses)
        places = (step.place for step in self.steps if isinstance(step, form.Assign))
        self.registers = sorted({place.operands[0] for place in places if place.operation == "variable"})
        self._roles = {ranks[0]: name.upper() for name, ranks in reversed(program.roles) if len(ranks) == 1}
        functions = {
            "pick": "pick({}, {})".format,
            "choose": "({} ? {} : {})".format,
            "offset": self.types.offset,
        }
        operators = {"//": "/", "and": "&&", "or": "||"}
        self._of_steps, self._of_fills = (Notation(name, operators, functions) for name in (self.variable, str))

    def spelling(self, array: str) -> Spelling:
        return self.spellings[self.program.arrays[array].datatype]

    def array(self, name: str, owner: int | None = None) -> str:
        if owner is not None:
            return f"queried_{name}[{self.rank(owner)}]"
        return f"var_{name}" if self.program.arrays[name].window and name not in _SAFE_NAMES else name

    def variable(self, name: str) -> str:
        if name in self.program.arrays:
            return self.array(name)
        return name if name in _LOOP_NAMES and name not in self.registers else f"reg_{name}"

    def formula(self, formula: Formula, within: str | None = None) -> str:
        return printed(formula, self._of_steps, within)

    def fill_formula(self, formula: Formula) -> str:
        """A fill has loops of its own, and sees no register."""
        return printed(formula, self._of_fills)

    def window(self, window: Window) -> WindowNames:
        suffix = "" if len(self.program.windows) == 1 else f"_{window.name}"
        comm = f"team{suffix}" if window.ranks else "comm"
        return WindowNames(f"win{suffix}", f"base{suffix}", f"memory{suffix}", f"start{suffix}", comm)

    def in_bytes(self, window: Window, size: int) -> str:
        """A size or offset in a window. If it holds one datatype, it is given by that type's size in C."""
        first, *others = {array.datatype for array in self.program.arrays.values() if array.window == window.name}
        return str(size) if others else self.spellings[first].in_bytes(size)

    def rank(self, rank: int) -> str:
        return self._roles.get(rank, str(rank))

    def condition(self, *takers: Ranks | None) -> str:
        """True on the ranks that are among all of these. It is empty if that is every rank."""
        ranks = [rank for rank in range(self.program.ranks) if all(each is None or rank in each for each in takers)]
        if len(ranks) == self.program.ranks:
            return ""
        return " || ".join(f"rank == {self.rank(rank)}" for rank in ranks) or "0"

    def only(self, *takers: Ranks | None) -> str:
        condition = self.condition(*takers)
        return condition and f"if ({condition})"
