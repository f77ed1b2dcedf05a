"""Runs MPI_Reduce_local on a failed case's operands, to tell a wrong operator from a wrong RMA path."""

from functools import cache

import numpy as np
from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.check.loads import wrong_values
from rmacheck.compile.independent import tables
from rmacheck.execute.binding import operator
from rmacheck.execute.predefined import predefined
from rmacheck.program.formula import picked_row

_LONGEST = 1 << 16


def reduce_local_opinion(case: Case) -> str | None:
    """ "right", "wrong" or "refused"; None where the case's operator is not a reduction."""
    if not case.op or case.op in ("REPLACE", "NO_OP") or case.suite == "erroneous" or not case.axes.count:
        return None
    return _opinion(case.op, case.datatype, case.axes.operands, case.axes.point, min(case.axes.count, _LONGEST))


@cache
def _opinion(op: str, datatype: str, operands: str, point: str, count: int) -> str:
    handle, element = predefined(datatype)
    (table,) = tables(op, element, operands, point, split=False)
    rows = len(table.before.values)
    chosen = picked_row(np.arange(-(-rows // count) * count), rows)
    origin, target = table.origin.encoded.take(chosen), table.before.encoded.take(chosen)
    try:
        for start in range(0, len(chosen), count):
            operator(op).Reduce_local(*((side[start:].view(np.uint8), count, handle) for side in (origin, target)))
    except MPI.Exception:
        return "refused"
    wrong = wrong_values(element, table.after.encoded.take(chosen), target, table.after.match)
    return "wrong" if len(wrong) else "right"
