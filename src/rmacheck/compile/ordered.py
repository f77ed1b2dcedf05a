"""Transfers in which several calls follow one another onto one target buffer, with no flush between them."""

from functools import cache
from typing import NamedTuple

from rmacheck.compile.transfers import Builder, SlotCall, Transfers, row_of_element
from rmacheck.program import operands
from rmacheck.program.contents import Table
from rmacheck.program.form import Arguments
from rmacheck.standard import oracle
from rmacheck.standard.layout import shape
from rmacheck.standard.representation import Representation, Value

_LEAST_ELEMENTS = 32  # short calls are repeated, since reordering needs a queue to happen in


class OrderDemand(NamedTuple):
    order: str
    op: str
    element: Representation
    count: int  # type: ignore[assignment]
    overlap: str


class _Access(NamedTuple):
    call: str | None  # None: the case's own
    op: str
    fetches: bool


def _accesses(order: str, op: str) -> list[_Access]:
    write, read = _Access("accumulate", op, False), _Access(None, "NO_OP", True)
    return {
        "raw": [write, read],
        "war": [read, write],
        "waw": [_Access(None, op, False)] * 2,
        "order_ops": [write, _Access("accumulate", "REPLACE", False)],
    }.get(order, [_Access(None, op, True)] * 3)


def _next_operand(op: str, element: Representation, value: Value, turn: int) -> Value:
    """An operand that changes the value if any can, and stays clear of the open points."""
    rows = operands.telling_rows(op, element)
    candidates = [row.origin for row in rows[turn % len(rows) :] + rows]
    neutral = {"SUM": 0, "PROD": 1}.get(op, 0)
    safe = [operand for operand in candidates if not oracle.open_point(op, element, value, operand)]
    moving = [
        operand
        for operand in safe
        if not oracle.same(oracle.apply(op, element, value, operand), value, as_truth=oracle.is_logical(op))
    ]
    if element.form == "complex" and op == "PROD":
        return (0, 2)  # other products need not be exact under every formula
    return (moving or safe or [(neutral, 0) if element.form == "complex" else neutral])[0]


@cache
def _tables(order: str, op: str, element: Representation) -> tuple[list[Table], list[Table]]:
    """The target's states around the accesses, and each access's operands."""
    state = tuple(row.target for row in operands.telling_rows(op, element))
    states, origins = [Table("before", element, state)], []
    for step, access in enumerate(_accesses(order, op), 1):
        updater = op if access.op == "NO_OP" else access.op
        origin = tuple(_next_operand(updater, element, value, row + step - 1) for row, value in enumerate(state))
        state = tuple(oracle.apply(access.op, element, *pair) for pair in zip(state, origin))
        origins.append(Table("operand", element, origin))
        match = "truth" if oracle.is_logical(op) else "value"
        states.append(states[-1] if access.op == "NO_OP" else Table("after", element, state, match=match))
    return states, origins


def ordered_transfers(demand: OrderDemand) -> Transfers:
    order, op, element, count, overlap = demand
    states, origins = _tables(order, op, element)
    slots, row = range(max(2, -(-_LEAST_ELEMENTS // count))), row_of_element(count, 0, len(states[0].values))
    builder = Builder(element, len(slots))
    whole = builder.reserve("target", shape("vector:block=4:gap=1" if overlap == "derived_plain" else "plain", count))
    # Later calls start at the same displacement, and cover only what is contiguous there.
    shared = {"large_small": 1, "same": count}.get(overlap) or whole.shape.levels[0].length
    builder.fill(whole, slots, row, states[0], states[-1], elements=range(shared))
    if shared < count:
        builder.fill(whole, slots, row, states[0], states[1], elements=range(shared, count))
    calls = []
    for step, access in enumerate(_accesses(order, op)):
        plain = shape("plain", shared if step else count)
        origin = builder.reserve("origin", plain)
        builder.fill(origin, slots, row, origins[step], origins[step])
        result = builder.reserve("result", plain) if access.fetches else None
        if result:
            builder.fill(result, slots, row, None, states[step])
        target = whole._replace(shape=plain) if step else whole
        arguments = Arguments(target.argument, origin.argument, result and result.argument)
        calls.append(SlotCall(access.call, access.op, arguments))
    transfers = builder.finish(whole, *calls)
    return transfers if any(call.arguments.result for call in calls) else transfers.without("result")
