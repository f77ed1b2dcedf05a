"""Keeps the generator's accesses to a window from meeting in a way that the standard forbids or leaves open."""

from dataclasses import dataclass, field

from rmacheck.script.syntax import Statement
from rmacheck.standard.tables import CALLS

TRANSFERS = frozenset(name for name, call in CALLS.items() if not call.atomic)
PLAIN_READS = frozenset(["load", *(name for name in TRANSFERS if CALLS[name].fetches)])
_MOST_MEETING = 4  # every order of the calls that meet has to be worked out


@dataclass
class Access:
    """An access that may still be going on."""

    rank: int
    target: int
    statement: Statement
    elements: int  # one bit for each
    solitary: bool = False  # nothing may meet it
    over_for: set[int] = field(default_factory=set)  # the ranks that know it to be complete

    @property
    def variable(self) -> str:
        assert self.statement.place
        return self.statement.place.variable

    @property
    def reads_only(self) -> bool:
        return self.statement.verb in PLAIN_READS or self.statement.op == "NO_OP"


class Accesses:
    def __init__(self, *, same_op: bool) -> None:
        self._same_op = same_op
        self.open: list[Access] = []

    def _may_meet(self, a: Access, b: Access) -> bool:
        one, other = a.statement, b.statement
        verbs, ops = {one.verb, other.verb}, {one.op, other.op}
        if verbs <= PLAIN_READS:
            return True
        if a.solitary or b.solitary or verbs & {*TRANSFERS, "load", "store"}:
            return False
        assert one.place and other.place
        with_no_op = "NO_OP" in ops and None not in ops and not self._same_op
        return one.place.first == other.place.first and (len(ops) == 1 or with_no_op)

    def admits(self, new: Access) -> bool:
        met = [
            old
            for old in self.open
            if old.elements & new.elements
            and (old.target, old.variable) == (new.target, new.variable)
            and new.rank not in old.over_for
        ]
        return len(met) < _MOST_MEETING and all(self._may_meet(old, new) for old in met)

    def complete(self, rank: int, targets: list[int], *, locally: bool = False) -> None:
        for access in self.open:
            if access.rank == rank and access.target in targets and (access.reads_only or not locally):
                access.over_for.add(rank)

    def tell(self, sender: int, receiver: int) -> None:
        for access in self.open:
            if sender in access.over_for:
                access.over_for.add(receiver)
