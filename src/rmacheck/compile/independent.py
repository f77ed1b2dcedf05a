"""Traffic in which every call has a target buffer of its own."""

from functools import cache
from typing import NamedTuple

from rmacheck.compile.builder import Builder
from rmacheck.compile.parts import Batch, Column, Strip, Traffic, Transfer
from rmacheck.program import operands
from rmacheck.standard import oracle
from rmacheck.standard.layout import shape
from rmacheck.standard.representation import PAD, Representation


class Request(NamedTuple):
    """All of a case that its traffic depends on. Cases that differ in nothing else share their traffic."""

    op: str | None
    element: Representation
    count: int  # type: ignore[assignment]
    layouts: tuple[str, str, str]  # target, origin, result
    pending: int
    operands: str
    point: str
    misuse: str
    null_origin: bool
    no_effect: bool
    edge: str | None
    unit: int


class Table(NamedTuple):
    before: Column
    origin: Column
    compare: Column | None
    after: Column


def rows_of(op: str | None, element: Representation, own: str, point: str) -> tuple[operands.Row, ...]:
    return operands.open_rows(point, op, element) if own == "telling" else operands.own_rows(own, op, element)


@cache
def tables(op: str | None, element: Representation, own: str, point: str, *, split: bool) -> list[Table]:
    """With `split`, one table whose every row changes the target and one whose rows a plain copy gets wrong.

    A long call gets each in turn, so a single skipped or copied element shows wherever it is.
    """
    rows = [(row, element.nearest(oracle.apply(op, element, *row))) for row in rows_of(op, element, own, point)]
    pools = [rows]
    if split:
        truth = oracle.is_logical(op)
        moves = [not oracle.same(after, row.target, as_truth=truth) for row, after in rows]
        copies = [oracle.same(after, row.origin, as_truth=truth) for row, after in rows]
        if not all(moves) or (any(copies) and op not in ("REPLACE", "PROD")):
            moving = [entry for entry, moved in zip(rows, moves) if moved]
            others = [entry for entry, moved, copied in zip(rows, moves, copies) if not (moved and copied)]
            pools = [pool for pool in (moving, others) if pool]
    origin_pad = PAD ^ 0xFF if point == "padding" else PAD
    return [
        Table(
            Column("before", element, tuple(row.target for row, _ in pool)),
            Column("operand", element, tuple(row.origin for row, _ in pool), origin_pad),
            None if op else Column("compare", element, tuple(row.compare for row, _ in pool)),
            Column("after", element, tuple(after for _, after in pool)),
        )
        for pool in pools
    ]


def _add_batch(builder: Builder, request: Request, table: Table, least_slots: int) -> None:
    count = request.count
    slots = max(-(-len(table.before.values) // count) if count else 1, least_slots)
    updated = count - (request.point == "short_origin")
    target_layout, origin_layout, result_layout = request.layouts
    target = builder.reserve("target", shape(target_layout, count), slots)
    after = table.before if request.no_effect else table.after
    strips = [Strip(target, 0, updated, table.before, after, table.origin)]
    if updated < count:
        strips.append(Strip(target, updated, count, table.before, table.before))
    origin = compare = None
    if not request.null_origin:
        origin = builder.reserve("origin", shape(origin_layout, updated), slots)
        strips.append(Strip(origin, 0, updated, table.origin, table.origin))
    if table.compare:
        compare = builder.reserve("origin", shape("plain", count), slots)
        strips.append(Strip(compare, 0, count, table.compare, table.compare))
    result = builder.reserve("result", shape(result_layout, count), slots)
    if not request.no_effect:
        strips.append(Strip(result, 0, count, None, table.before))
    if request.misuse == "out_of_range":
        target = target._replace(at=target.at + slots * target.pitch)
    transfer = Transfer(None, request.op, target, origin, result, compare)
    builder.batches.append(Batch(slots, count, (transfer,), tuple(strips)))


def independent_traffic(request: Request) -> Traffic:
    """For calls that fetch."""
    builder = Builder(request.element, request.edge, request.unit)
    # An invalid call has no right result, and its operator may not exist for the type.
    op = "REPLACE" if request.misuse == "illegal_pair" and request.op else request.op
    split = 1 < request.count < 1 << 24 and request.point == "none"
    chosen = tables(op, request.element, request.operands, request.point, split=split)
    for table in chosen:
        _add_batch(builder, request, table, -(-request.pending // len(chosen)))
    return builder.finish(
        truth_only=oracle.is_logical(op) and request.point != "true_value",
        bit_exact=request.point in ("padding", "signed_zero"),
    )
