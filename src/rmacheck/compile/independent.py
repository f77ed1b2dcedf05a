"""Transfers in which every call has a target buffer of its own."""

from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from rmacheck.cases.features import result_count
from rmacheck.compile.transfers import Builder, SlotCall, Transfers, row_of_element
from rmacheck.program import operands
from rmacheck.program.contents import Table
from rmacheck.program.form import USER_OP, Arguments
from rmacheck.standard import oracle
from rmacheck.standard.layout import in_section, shape
from rmacheck.standard.representation import PAD, Representation

_VIEWS = {"pair_view": ("INT", 2), "pair_as_parts": ("INT", 2), "mismatched_types": ("FLOAT", 1)}


class Demand(NamedTuple):
    """All of a case that its transfers depend on. Cases that differ in nothing else share them."""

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
    section: tuple[tuple[int, ...], ...]  # the dimensions of an array section, if a buffer is one
    section_of: str


class Rows(NamedTuple):
    """Rows of operands, as one table for each part that they play."""

    before: Table
    origin: Table
    compare: Table | None
    after: Table
    fetched: Table


def rows_of(op: str | None, element: Representation, own: str, point: str) -> tuple[operands.Row, ...]:
    return operands.open_rows(point, op, element) if own == "telling" else operands.own_rows(own, op, element)


@cache
def tables(op: str | None, element: Representation, own: str, point: str, *, split: bool) -> list[Rows]:
    """With `split`, some rows that all change the target, and some that a plain copy gets wrong.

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
    # A struct's padding is a gap in its datatype, so no call may copy it.
    keeps_padding = point == "padding" or element.form == "struct"
    origin_pad = PAD ^ 0xFF if keeps_padding else PAD
    exactly = "bytes" if keeps_padding or point == "signed_zero" else "value"
    # Any true value may be written, but one that was only fetched or left alone must be the same.
    written = "truth" if oracle.is_logical(op) and point != "true_value" else exactly
    befores = [Table("before", element, tuple(row.target for row, _ in pool), PAD, exactly) for pool in pools]
    return [
        Rows(
            before,
            Table("operand", element, tuple(row.origin for row, _ in pool), origin_pad),
            None if op else Table("compared", element, tuple(row.compare for row, _ in pool)),
            Table("after", element, tuple(after for _, after in pool), PAD, written, op in ("MAXLOC", "MINLOC")),
            replace(before, name="fetched", pad=origin_pad) if element.form == "struct" else before,
        )
        for pool, before in zip(pools, befores)
    ]


def _as_passed(demand: Demand, plain: Arguments) -> Arguments:
    """The arguments in the way that the case hands them over."""
    origin, result = plain.origin, plain.result
    view = _VIEWS.get(demand.point) or _VIEWS.get(demand.misuse) or _VIEWS.get(demand.arguments)
    if origin:
        origin = origin._replace(absolute=demand.arguments == "bottom_origin", view=view)
    if result:
        result = result._replace(absolute=demand.arguments == "bottom_result", view=_VIEWS.get(demand.arguments))
    return Arguments(plain.target, origin, result, plain.compare, demand.arguments == "zero_origin")


def independent_transfers(demand: Demand) -> Transfers:
    """For calls that fetch. Short calls are repeated until they have met every row."""
    # An invalid call has no right result, and its operator may not exist for the type.
    op = "REPLACE" if demand.misuse == "illegal_pair" and demand.op else demand.op
    count, (target_layout, origin_layout, result_layout) = demand.count, demand.layouts
    split = 1 < count < 1 << 24 and demand.point == "none"
    chosen = tables(op, demand.element, demand.operands, demand.point, split=split)
    updated = count - 1 if demand.point == "short_origin" else count
    period, least = shape(origin_layout, updated).period, -(-demand.pending // len(chosen))
    shares = [max(-(-len(rows.before.values) // (period or count)) if count else 1, least) for rows in chosen]

    builder = Builder(demand.element, sum(shares), demand.edge, demand.unit)
    shapes = {
        "origin": shape(origin_layout, updated),
        "compare": shape("plain", count),
        "result": shape(result_layout, result_count(demand.arguments, count)),
    }
    if demand.section:
        shapes[demand.section_of] = in_section(shapes[demand.section_of], demand.section)
    target = builder.reserve("target", shape(target_layout, count))
    origin = None if demand.null_origin else builder.reserve("origin", shapes["origin"])
    compare = None if op else builder.reserve("origin", shapes["compare"])
    result = builder.reserve("result", shapes["result"])
    for rows, share, stop in zip(chosen, shares, accumulate(shares)):
        slots, row = range(stop - share, stop), row_of_element(count, period, len(rows.before.values))
        after = rows.before if demand.no_effect else rows.after
        builder.fill(target, slots, row, rows.before, after, elements=range(updated), operand=rows.origin)
        if updated < count:
            builder.fill(target, slots, row, rows.before, rows.before, elements=range(updated, count))
        for place, table in ((origin, rows.origin), (compare, rows.compare)):
            if place and table:
                builder.fill(place, slots, row, table, table)
        if not demand.no_effect:
            builder.fill(result, slots, row, None, rows.fetched, elements=range(count))

    aimed_at = target.argument._replace(at=target.at(sum(shares) if demand.misuse == "out_of_range" else 0))
    given = Arguments(aimed_at, origin and origin.argument, result.argument, compare and compare.argument)
    passed_op = USER_OP if demand.misuse == "user_op" else demand.op
    return builder.finish(target, SlotCall(None, passed_op, _as_passed(demand, given)))
