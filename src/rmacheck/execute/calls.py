"""The RMA calls as mpi4py takes them."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from mpi4py import MPI

from rmacheck.program.form import USER_OP


class BoundCall(NamedTuple):
    call: str  # it is sure to tell Accumulate from the other calls only, since those share these objects
    origin: Any
    compare: Any
    result: Any
    rank: int
    target: tuple[int, int, MPI.Datatype]
    disp: int
    op: MPI.Op


as_bound: Callable[[tuple[Any, ...]], BoundCall] = partial(tuple.__new__, BoundCall)  # BoundCall._make, but in C


@cache
def operator(name: str | None) -> MPI.Op:
    if name == USER_OP:
        return MPI.Op.Create(lambda *_: None, commute=True)
    found: MPI.Op = getattr(MPI, name or "OP_NULL")
    return found


def issue(win: Any, name: str, call: BoundCall) -> Any:
    """Returns the call's request, if it has one."""
    function = getattr(win, name.capitalize())
    match name:
        case "put" | "get":
            return function(call.origin if name == "put" else call.result, call.rank, call.target)
        case "accumulate" | "raccumulate":
            return function(call.origin, call.rank, call.target, call.op)
        case "fetch_and_op":
            return function(call.origin, call.result, call.rank, call.disp, call.op)
        case "compare_and_swap":
            return function(call.origin, call.compare, call.result, call.rank, call.disp)
    return function(call.origin, call.result, call.rank, call.target, call.op)
