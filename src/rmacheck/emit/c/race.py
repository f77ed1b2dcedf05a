"""A race as the formulas and calls of a C program."""

from collections.abc import Iterable

from rmacheck.emit.c.calls import Buffer, Invocation
from rmacheck.emit.c.layouts import total
from rmacheck.emit.c.steps import SharedWindowSource
from rmacheck.emit.c.values import packed
from rmacheck.program.form import Argument, Program
from rmacheck.program.pattern import NOISE_SEEDS, guard_cells
from rmacheck.program.race import OWNER_STEP, Race, Role
from rmacheck.standard import oracle
from rmacheck.standard.tables import CALLS, OPERATORS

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


class RaceSource(SharedWindowSource):
    owner_step = OWNER_STEP
    noise_seed = NOISE_SEEDS["target"]

    def __init__(self, program: Program, race: Race) -> None:
        self._race, roles = race, race.roles
        uses = [Argument("target", 0, 0, role.shape) for role in roles]
        super().__init__(program, [race.op], uses, as_truth=oracle.is_logical(race.op))
        (self.entry,), self._spelling = self.entries, self.spelling("target")
        self.template = "c/counter.c.j2" if race.algorithm else "c/race.c.j2"
        self.requests = any(CALLS[call].request for call in self.call_names)
        self.guard = guard_cells(race.element)
        self.cells = race.target_bytes // race.element.extent
        self.swaps = race.op in (None, "REPLACE")
        self.selects = race.op is None or OPERATORS[race.op].family in _SELECTING
        self.invocations = list(dict.fromkeys(str(self._invocation(role)) for role in roles))
        self.first_cell = total("GUARD", "slot * STRIDE", _by_role(role.offset for role in roles))
        self.offset = _by_role(self.types.offset(self._spelling, role.shape, "i") for role in roles)
        self.elements = _by_role(self._elements(role) for role in roles)
        self.updated = _by_role(self._elements(role) if role.op != "NO_OP" else 0 for role in roles)
        self.fetched = _by_role(self._elements(role) if role.fetches else 0 for role in roles)

    @property
    def call_names(self) -> list[str]:
        return list(dict.fromkeys(role.call for role in self._race.roles))

    @property
    def has_threads(self) -> bool:
        return self._race.kind == "threads"

    def _elements(self, role: Role) -> int | str:
        return "WIDTH" if role.shape.elements == self._race.width else role.shape.elements

    def _invocation(self, role: Role) -> Invocation:
        origin, result = (
            Buffer(f"{buffer}[who][slot][call]", role.shape.elements, self._spelling.handle)
            for buffer in ("origin", "result")
        )
        target = Buffer("disp", role.shape.count, self.types.handle(self._spelling, role.shape))
        compare = origin._replace(address="&initial")
        return Invocation(role.call, self.entry, f"MPI_{role.op}", "TARGET", target, origin, result, compare)

    def fetch(self, operand: str, result: str, cell: str, op: str) -> str:
        """The statements by which an algorithm updates one element."""
        call = "fetch_and_op" if self._race.kind == "cas_mix" else self._race.roles[0].call
        places = f"AT({cell})", f"&{operand}", f"&{result}"
        target, origin, old = (Buffer(address, 1, self._spelling.handle) for address in places)
        invocation = Invocation(call, self.entry, f"MPI_{op}", "TARGET", target, origin, old, request="&request")
        return f"{invocation};" + "\nMPI_Wait(&request, MPI_STATUS_IGNORE);" * CALLS[call].request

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
