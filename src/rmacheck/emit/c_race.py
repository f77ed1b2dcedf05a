"""A plan's race as the formulas and calls of a C program."""

from collections.abc import Iterable

from rmacheck.compile.addressing import entry_point
from rmacheck.compile.parts import NOISE_SEEDS, Plan, guard_cells
from rmacheck.compile.race import OWNER_STEP, Race, Role
from rmacheck.emit.c_calls import Argument, Invocation
from rmacheck.emit.c_layouts import DerivedTypes, total
from rmacheck.emit.c_values import Spelling, packed
from rmacheck.standard.tables import CALLS, OPERATORS

CONTENDERS = 2
_SELECTING = ("extremum", "location", "replace")
_COMPLEX = {
    "SUM": "(element){a.real + b.real, a.imag + b.imag}",
    "PROD": "(element){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real}",
}


def _by_role(choices: Iterable[object]) -> str:
    """An expression that is each role's choice in turn."""
    texts = list(map(str, choices))
    if len(set(texts)) == 1:
        return texts[0]
    first, second = texts
    return f"(ROLE == 0 ? {first} : {second})"


class RaceProgram:
    owner_step = OWNER_STEP
    noise_seed = NOISE_SEEDS["target"]

    def __init__(self, plan: Plan[Race], spelling: Spelling) -> None:
        race = self._race = plan.content
        self._entry, self._spelling = entry_point(plan.case.axes), spelling
        self.template = "c/counter.c.j2" if race.program else "c/race.c.j2"
        roles = race.roles
        self.types = DerivedTypes(spelling.handle, ((f"role{n}", role.shape) for n, role in enumerate(roles)))
        self.calls = list(dict.fromkeys(role.call for role in roles))
        self.requests = any(CALLS[call].request for call in self.calls)
        self.guard = guard_cells(race.element)
        self.cells = race.target_bytes // race.element.extent
        self.swaps = race.op in (None, "REPLACE")
        self.selects = race.op is None or OPERATORS[race.op].family in _SELECTING
        self.invocations = list(dict.fromkeys(str(self._invocation(role)) for role in roles))
        self.first_cell = total("GUARD", "slot * PITCH", _by_role(role.offset for role in roles))
        self.offset = _by_role(self.types.offset(role.shape, "i") for role in roles)
        self.elements = _by_role(self._elements(role) for role in roles)
        self.updated = _by_role(self._elements(role) if role.op != "NO_OP" else 0 for role in roles)
        self.fetched = _by_role(self._elements(role) if role.fetches else 0 for role in roles)

    def _elements(self, role: Role) -> int | str:
        return "WIDTH" if role.shape.elements == self._race.width else role.shape.elements

    def _invocation(self, role: Role) -> Invocation:
        origin, result = (
            Argument(f"{buffer}[who][slot][call]", role.shape.elements, self._spelling.handle)
            for buffer in ("origin", "result")
        )
        target = Argument("disp", role.shape.count, self.types.handle(role.shape))
        compare = origin._replace(address="&initial")
        request = "&requests[issued++]"
        return Invocation(role.call, self._entry, f"MPI_{role.op}", "TARGET", target, origin, result, compare, request)

    @property
    def background(self) -> list[str]:
        """The lines of the table of operands; none if every call brings the same."""
        values = self._race.operands.background
        return packed(map(self._spelling.literal, values)) if len(set(values)) > 1 else []

    @property
    def operation(self) -> str:
        """What the target value `a` and the operand `b` leave."""
        op = self._race.op
        if op is None:
            return "a == initial ? b : a"
        return _COMPLEX.get(op, OPERATORS[op].c) if self._race.element.form == "complex" else OPERATORS[op].c
