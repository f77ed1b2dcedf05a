"""Finds a case's pattern, which many cases share."""

from functools import lru_cache
from typing import Any

from rmacheck.cases.case import Axes, Case
from rmacheck.compile.addressing import lacks_origin, unit_cells, window_edge
from rmacheck.compile.independent import Demand, independent_pattern
from rmacheck.compile.ordered import OrderDemand, ordered_pattern
from rmacheck.program.pattern import Pattern
from rmacheck.standard.representation import Representation
from rmacheck.standard.tables import CALLS


def _build(kind: type[Demand | OrderDemand], *fields: Any) -> Pattern:
    demand = kind(*fields)
    return ordered_pattern(demand) if isinstance(demand, OrderDemand) else independent_pattern(demand)


# The larger the buffers, the fewer are kept.
_small, _medium, _large = (lru_cache(size)(_build) for size in (1024, 16, 1))


@lru_cache(maxsize=1 << 14)
def _particulars(axes: Axes) -> tuple[Any, ...]:
    """The fields of a demand that follow from the axes alone."""
    layouts = axes.layout, axes.origin_layout, axes.result_layout
    placing = lacks_origin(axes), axes.target == "proc_null", window_edge(axes), unit_cells(axes)
    passing = "plain" if axes.arguments == "freed_types" else axes.arguments
    return axes.count, layouts, axes.pending, axes.operands, axes.point, axes.misuse, passing, *placing


def pattern_for(case: Case, element: Representation) -> Pattern:
    _, call, op, _, axes = case
    size = axes.count * element.extent * (axes.pending or 1)
    cached = _small if size < 1 << 12 else _medium if size < 1 << 18 else _large
    if op and (axes.order != "none" or axes.point in ("order_ops", "order_rmw")):
        order = axes.point if axes.order == "none" else axes.order
        return cached(OrderDemand, order, op, element, axes.count, axes.overlap)
    fetching = cached(Demand, op, element, *_particulars(axes))
    return fetching if CALLS[call].fetches else fetching.without_results
