"""Works out a case's race."""

from functools import lru_cache

from rmacheck.cases.case import Case
from rmacheck.compile.race_operands import MOST_CALLS, race_operands
from rmacheck.program.race import MOST_CONTENDERS, Race, RaceOperands, Role
from rmacheck.standard.layout import shape
from rmacheck.standard.representation import Representation

_DEEPEST = MOST_CALLS // MOST_CONTENDERS
_SHORT_CALLS = 4 * MOST_CALLS  # in one trial
_CHANGED_BY_EVERY_CALL = ("SUM", "PROD", "BXOR", "LXOR", "REPLACE")


def _roles(kind: str, call: str, op: str | None, count: int, layout: str, contenders: int) -> tuple[Role, ...]:
    laid_out = shape(layout, count)
    own = Role(call, op, laid_out, -laid_out.bounds[0])
    plain_update = own._replace(call="accumulate")
    if kind in ("whole", "rar"):
        return plain_update, own._replace(op="NO_OP")
    if kind == "mixed_calls":
        return plain_update, own
    if kind == "short_long":
        return plain_update, Role(call, op, shape("plain", 1))
    if kind == "neighbours":
        return tuple(own._replace(offset=offset) for offset in range(contenders))
    if kind == "assembly":
        lists = ("indexed:block=2:gap=1", "indexed_block:gap=1:order=shuffled")
        return tuple(own._replace(shape=shape(layout, count)) for layout in lists)
    if kind == "shifted":
        return own, own._replace(offset=count // 2)
    return (own,)


@lru_cache(maxsize=16)
def _race(
    kind: str, call: str, op: str | None, element: Representation, count: int, layout: str, contenders: int
) -> Race:
    roles = _roles(kind, call, op, count, layout, contenders)
    # An unlocked update can take 2,000 one-element calls a contender to show, but shows in the first 32 wide ones.
    if kind == "one_winner":
        # Each location is struck once, so contenders collide only in the few trials that find them in step.
        slots, depth, trials = _SHORT_CALLS, 1, 40
    elif count < 64 or kind == "short_long":
        depth = _DEEPEST if op in _CHANGED_BY_EVERY_CALL or all(role.fetches for role in roles) else 4
        # A processor's atomic add has to fall between the load and the store of an update under a lock.
        narrow = (kind, call, op) == ("mixed_calls", "fetch_and_op", "SUM") and element.kind in ("signed", "unsigned")
        slots, trials = _SHORT_CALLS // depth, 40 if narrow else 5
    else:
        slots, depth, trials = len(roles), 16, 3
    operands = race_operands(op, element, contenders * depth, ties=kind == "ties")
    return Race(kind, element, op, contenders, roles, slots, depth, trials, operands)


@lru_cache(maxsize=4)
def _algorithm(kind: str, call: str, element: Representation, contenders: int) -> Race:
    """Each contender takes `depth` numbers from the counter in the first cell.

    The other cells, all zero at first, are for its lock.
    """
    role = Role(call, "SUM", shape("plain", 1))
    scratch = Role(call, "NO_OP", shape("plain", MOST_CALLS + 3))
    operands = RaceOperands(0, (1,) * (contenders * _DEEPEST), None)
    return Race(kind, element, "SUM", contenders, (role, scratch), 1, _DEEPEST, 12, operands, algorithm=True)


def race_for(case: Case, element: Representation, ranks: int) -> Race:
    kind = case.axes.contest
    assert kind
    contenders = 2 if kind == "threads" else min(ranks, MOST_CONTENDERS)
    if case.axes.algorithm:
        return _algorithm(kind, case.call, element, contenders)
    return _race(kind, case.call, case.op, element, case.axes.count, case.axes.layout, contenders)
