"""Finds a case's traffic, which many cases share."""

from functools import lru_cache

from rmacheck.model.case import Case
from rmacheck.model.plans.addressing import lacks_origin, unit_cells, window_edge
from rmacheck.model.plans.independent import Request, independent_traffic
from rmacheck.model.plans.ordered import OrderRequest, ordered_traffic
from rmacheck.model.plans.parts import Traffic
from rmacheck.model.representation import Representation
from rmacheck.model.standard import CALLS


def _build(request: Request | OrderRequest) -> Traffic:
    return ordered_traffic(request) if isinstance(request, OrderRequest) else independent_traffic(request)


# The larger the buffers, the fewer are kept.
_CACHES = [(1 << 12, lru_cache(1024)(_build)), (1 << 18, lru_cache(24)(_build)), (1 << 64, lru_cache(1)(_build))]


def traffic_for(case: Case, element: Representation) -> Traffic:
    axes = case.axes
    request: Request | OrderRequest
    if case.op and (axes.order != "none" or axes.point in ("order_ops", "order_rmw")):
        order = axes.point if axes.order == "none" else axes.order
        request = OrderRequest(order, case.op, element, axes.count, axes.overlap)
    else:
        request = Request(
            case.op,
            element,
            CALLS[case.call].fetches,
            axes.count,
            (axes.layout, axes.origin_layout, axes.result_layout),
            axes.pending,
            axes.operands,
            axes.point,
            axes.misuse,
            lacks_origin(axes),
            axes.target == "proc_null",
            window_edge(axes),
            unit_cells(axes),
        )
    size = axes.count * element.extent * (axes.pending or 1)
    for limit, cached in _CACHES:
        if size < limit:
            return cached(request)
    raise AssertionError(size)
