"""A pattern in which every call has a target buffer of its own."""

from functools import cache
from typing import NamedTuple

from rmacheck.cases.features import result_count
from rmacheck.compile.builder import Builder
from rmacheck.program import operands
from rmacheck.program.form import USER_OP, Arguments
from rmacheck.program.pattern import Batch, BatchCall, Column, Pattern, Range
from rmacheck.standard import oracle
from rmacheck.standard.layout import shape
from rmacheck.standard.representation import PAD, Representation


class Demand(NamedTuple):
    """All of a case that its pattern depends on. Cases that differ in nothing else share their pattern."""

    op: str | None
    element: Representation
    count: int  # type: ignore[assignment]
    layouts: tuple[str, str, str]  # target, origin, result
    pending: int
    operands: str
    point: str
    misuse: str
    arguments: str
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


def _as_passed(demand: Demand, plain: Arguments) -> Arguments:
    """The arguments in the way that the case hands them over."""
    origin, result = plain.origin, plain.result
    view = {"pair_view": ("INT", 2), "mismatched_types": ("FLOAT", 1)}
    if origin:
        viewed = view.get(demand.point) or view.get(demand.misuse)
        origin = origin._replace(absolute=demand.arguments == "bottom_origin", view=viewed)
    if result and demand.arguments == "bottom_result":
        result = result._replace(absolute=True)
    return Arguments(plain.target, origin, result, plain.compare, demand.arguments == "zero_origin")


def _add_batch(builder: Builder, demand: Demand, table: Table, least_slots: int) -> None:
    count = demand.count
    updated = count - (demand.point == "short_origin")
    target_layout, origin_layout, result_layout = demand.layouts
    period = shape(origin_layout, updated).period
    slots = max(-(-len(table.before.values) // (period or count)) if count else 1, least_slots)
    target = builder.reserve("target", shape(target_layout, count), slots)
    after = table.before if demand.no_effect else table.after
    ranges = [Range(target, 0, updated, table.before, after, table.origin)]
    if updated < count:
        ranges.append(Range(target, updated, count, table.before, table.before))
    origin = compare = None
    if not demand.null_origin:
        origin = builder.reserve("origin", shape(origin_layout, updated), slots)
        ranges.append(Range(origin, 0, updated, table.origin, table.origin))
    if table.compare:
        compare = builder.reserve("origin", shape("plain", count), slots)
        ranges.append(Range(compare, 0, count, table.compare, table.compare))
    result = builder.reserve("result", shape(result_layout, result_count(demand.arguments, count)), slots)
    if not demand.no_effect:
        ranges.append(Range(result, 0, count, None, table.before))
    if demand.misuse == "out_of_range":
        target = target._replace(at=target.at + slots * target.stride)
    arguments = Arguments(target, origin, result, compare)
    if (demand.arguments, demand.point, demand.misuse) != ("plain", "none", "none"):
        arguments = _as_passed(demand, arguments)
    call = BatchCall(None, USER_OP if demand.misuse == "user_op" else demand.op, arguments)
    builder.batches.append(Batch(slots, count, (call,), tuple(ranges), period))


def independent_pattern(demand: Demand) -> Pattern:
    """For calls that fetch."""
    builder = Builder(demand.element, demand.edge, demand.unit)
    # An invalid call has no right result, and its operator may not exist for the type.
    op = "REPLACE" if demand.misuse == "illegal_pair" and demand.op else demand.op
    split = 1 < demand.count < 1 << 24 and demand.point == "none"
    chosen = tables(op, demand.element, demand.operands, demand.point, split=split)
    for table in chosen:
        _add_batch(builder, demand, table, -(-demand.pending // len(chosen)))
    return builder.finish(
        truth_only=oracle.is_logical(op) and demand.point != "true_value",
        bit_exact=demand.point in ("padding", "signed_zero"),
    )
