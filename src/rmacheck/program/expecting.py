"""The rules on what loads expect. A program that expects more than the standard fixes rests on an open point."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

from rmacheck.program.contents import Fill, Table
from rmacheck.program.events import Access, Breach, Trace, breach_by, keeps_order
from rmacheck.program.form import Call, Load, Program
from rmacheck.standard import oracle
from rmacheck.standard.tables import OPERATORS, admits


@lru_cache(maxsize=1 << 12)
def _open_operands(op: str, before: Table, operand: Table) -> str | None:
    points = (oracle.open_point(op, before.element, *row) for row in zip(before.values, operand.values))
    return next(filter(None, points), None)


def _of_fill(op: str, load: Load, fill: Fill) -> tuple[str, str] | None:
    """For a fill that gives the outcome of a call with this operator."""
    for before in load.before.fills if load.before else ():
        same_cells = (before.at, before.elements) == (fill.at, fill.elements)
        if same_cells and (point := _open_operands(op, before.table, fill.operand)):
            return point, "the standard leaves the outcome for these operands open"
    if fill.table.match == "bytes":
        return "OPEN-PADDING", "padding is compared"
    if oracle.is_logical(op) and fill.table.match != "truth":
        return "OPEN-TRUE", "one value for true is expected"
    return None


def _order_shows(a: Access, b: Access, fixed: set[tuple[int, str]]) -> bool:
    """Whether a load expects a value that depends on which of two calls comes first."""
    for access in (a, b):
        result = access.call and access.call.arguments.result
        if result and (access.event.rank, result.array) in fixed:
            return True
    return a.writes and b.writes and {a.op, b.op} <= {"REPLACE", None} and (a.owner, a.array) in fixed


def _unpromised_orders(program: Program, trace: Trace, fixed: set[tuple[int, str]]) -> Iterator[Breach]:
    by_thread: defaultdict[tuple[int, int, str], list[Access]] = defaultdict(list)
    for access in (access for access in trace.accesses if access.kind == "accumulate"):
        by_thread[access.event.thread, access.owner, access.array].append(access)
    for (_, _, array), accesses in by_thread.items():
        window = program.window(program.arrays[array].window)
        for a, b in combinations(accesses, 2) if "accumulate_ordering" in dict(window.info) else ():
            meet = a.elements & b.elements and (a.writes or b.writes) and not a.over_before(b)
            if meet and not keeps_order(window, a, b) and _order_shows(a, b, fixed):
                says = "the window does not promise to order these calls"
                yield breach_by("OPEN-ORDER-RMW", says, (b.event, a.event))


def open_expectations(program: Program, trace: Trace) -> Iterator[Breach]:
    first_calls = {access.array: access.call for access in reversed(trace.accesses) if access.call}
    fixed = set()
    for event in (access.event for access in trace.accesses):
        if not isinstance(load := event.step, Load) or not load.expected.fills:
            continue
        fixed.add((event.rank, load.array))
        call = first_calls.get(load.array)
        if isinstance(call, Call) and call.op and call.op in OPERATORS:
            defined = admits(call.name, call.op, program.arrays[load.array].datatype)
            points = (_of_fill(call.op, load, fill) for fill in load.expected.fills if fill.operand and defined)
            yield from (breach_by(*point, (event,)) for point in points if point)
    if fixed:
        yield from _unpromised_orders(program, trace, fixed)
