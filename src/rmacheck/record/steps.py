"""The steps that open, complete and close a recorded epoch, for any origins and targets."""

from collections.abc import Iterable

from rmacheck.program.epochs import ASSERTIONS
from rmacheck.program.operands import Row, telling_rows
from rmacheck.record.recording import CallUse, Epoch, Example
from rmacheck.script.statements import parse_statement
from rmacheck.script.syntax import Line, Part, Place, Statement
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS

Edges = list[tuple[int, int]]  # each origin with one of its targets
_MOST_BITS = 180  # of a numerator and its denominator, so that a stored program can be read again


def updates(use: CallUse) -> bool:
    return CALLS[use.call].effect(use.op) != "NO_OP"


def rows_for(use: CallUse) -> list[Row]:
    """Operands that are hard to get right."""
    op, element = CALLS[use.call].effect(use.op), usual_representation(use.datatype)
    rows = telling_rows("REPLACE" if op == "NO_OP" else op, element)

    def is_short(row: Row) -> bool:
        numbers = (number for value in row if value is not None for number in element.split(value))
        return all(sum(part.bit_length() for part in number.as_integer_ratio()) <= _MOST_BITS for number in numbers)

    return list(filter(is_short, rows))


def call_step(use: CallUse, place: Place, rows: list[Row], example: Example) -> Statement:
    """`rows` has the operands of each element, or one row for all."""
    row = CALLS[use.call]
    values = tuple(each.origin for each in rows) or (1,)
    brings = "origin" in row.buffers and use.op != "NO_OP"
    step = Statement(use.call, place, use.op, values if brings else ())
    if row.single:
        return step._replace(compare=rows[0].compare)
    return step._replace(
        count=example.elements,
        layout=example.layout,
        origin_layout=example.origin_layout,
        result_layout=example.result_layout,
        result_count=example.result_elements,
    )


def _with_peers(verb: str, peers: Iterable[int], words: Iterable[str] = ()) -> str:
    return " ".join([verb, *map(str, peers), *words])


class Steps:
    """The lines of a script. `ranks` are those of its window."""

    def __init__(self, ranks: int) -> None:
        self.ranks = range(ranks)
        self.lines: list[Line] = []

    def add(self, ranks: Iterable[int] | None, *steps: str | Statement) -> None:
        if steps and (takers := None if ranks is None else tuple(sorted(ranks))) != ():
            statements = tuple(parse_statement(step) if isinstance(step, str) else step for step in steps)
            self.lines.append(Line(takers, (Part(statements),)))

    def add_in_threads(self, rank: int, steps: list[Statement], ending: list[str]) -> None:
        """Two threads share the steps, and each then takes those of the ending."""
        parts = (Part((*own, *map(parse_statement, ending))) for own in (steps[::2], steps[1::2]))
        self.lines.append(Line((rank,), tuple(parts)))

    def fence(self, assertions: Iterable[str], updated: set[int]) -> None:
        """Each rank gives those of the assertions that are true for it."""
        given = [name for name in assertions if name in ASSERTIONS["fence"]]
        if "NOPUT" not in given or not updated:
            self.add(None, _with_peers("fence", (), given))
            return
        self.add(set(self.ranks) - updated, _with_peers("fence", (), given))
        self.add(updated, _with_peers("fence", (), (name for name in given if name != "NOPUT")))

    def open(self, epoch: Epoch, edges: Edges, *, updating: bool, late: bool = False) -> None:
        """With no edges, rank 0 opens an epoch with an empty group."""
        given = [name for name in epoch.assertions if name in ASSERTIONS[epoch.opening]]
        origins, targets = _peers(epoch, edges)
        if epoch.opening == "fence":
            self.fence(given, set(origins) if updating else set())
        elif epoch.opening == "lock_all":
            self.add(None, _with_peers("lock_all", (), given))
        elif epoch.opening == "lock":
            for origin, target in edges:
                self.add(
                    [origin], _with_peers("lock", [target], [*given, "exclusive" if epoch.exclusive else "shared"])
                )
        else:
            for target, group in origins.items():
                self.add([target], _with_peers("post", group, given))
            if "NOCHECK" in given:
                self.add(None, "barrier", *(["late"] if late else []))
            for origin, group in targets.items():
                self.add([origin], _with_peers("start", group, (name for name in given if name == "NOCHECK")))

    def close(self, epoch: Epoch, edges: Edges, assertions: Iterable[str] = ()) -> None:
        origins, targets = _peers(epoch, edges)
        if epoch.opening == "fence":
            self.fence((name for name in assertions if name != "NOPRECEDE"), set())
        elif epoch.opening == "lock_all":
            self.add(None, "unlock_all")
        elif epoch.opening == "lock":
            for origin, target in edges:
                self.add([origin], f"unlock {target}")
        else:
            self.add(targets, "complete")
            self.add(origins, "test" if epoch.tested else "wait")

    def in_own_memory(self, epoch: Epoch, steps: dict[int, list[str | Statement]]) -> None:
        """Loads or stores between passive epochs. The ranks lock as the application does, and in no other way."""
        own = [(rank, rank) for rank in self.ranks]
        self.add(None, "barrier")
        self.open(epoch, own, updating=False)
        for rank, taken in steps.items():
            self.add([rank], *taken)
        self.close(epoch, own)
        self.add(None, "barrier")

    def finish(self, last: Epoch | None, variables: dict[int, list[str]]) -> None:
        """Checks each rank's variables, and frees the window."""
        loads: dict[int, list[str | Statement]] = {
            rank: [f"load {name}" for name in own] for rank, own in variables.items()
        }
        if last and last.is_passive:
            self.in_own_memory(last, loads)
        else:
            for rank, steps in loads.items():
                self.add([rank], *steps)
        self.add(None, "free")


def _peers(epoch: Epoch, edges: Edges) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """The origins of each target, and the targets of each origin."""
    origins, targets = dict[int, list[int]](), dict[int, list[int]]()
    for origin, target in edges:
        origins.setdefault(target, []).append(origin)
        targets.setdefault(origin, []).append(target)
    if not edges:
        (origins if epoch.opening == "post" else targets)[0] = []
    return origins, targets
