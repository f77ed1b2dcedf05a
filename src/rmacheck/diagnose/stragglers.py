"""Finds the causes that are only a few chance failures of a much larger one.

Where a library leaves part of an element unwritten, a case fails or passes by what lay in memory before. Its reduction
then stops wherever the simpler cases happened to pass.
"""

from collections.abc import Hashable, Iterable

from rmacheck.cases.case import LAYOUT_AXES, Case
from rmacheck.cases.program_features import Test
from rmacheck.diagnose.cause import Cause
from rmacheck.reduce import edits
from rmacheck.reduce.observations import WRONG
from rmacheck.results.expectations import Expectations

_MUCH_LARGER = 50  # times as many cases


def _sort_of(test: Test, expectations: Expectations) -> Hashable:
    if not isinstance(test, Case):
        return test
    needs = frozenset(item for item in edits.aspects(test).items() if item[0] not in ("call", "sync", *LAYOUT_AXES))
    return test.op, test.datatype, test.axes.window, edits.is_derived(test), needs, expectations.covering(test)


def home_of(small: Cause, causes: Iterable[Cause], expectations: Expectations) -> Cause | None:
    """The cause that has failures just like each of this one's, if this one needs its datatype."""
    if small.way != WRONG or not isinstance(small.least, Case) or small.least.datatype == edits.TYPES[0]:
        return None
    own = {_sort_of(member.test, expectations) for member in small.members}
    larger = (each for each in causes if each.way == WRONG and len(each.members) >= _MUCH_LARGER * len(small.members))
    return next(
        (each for each in larger if own <= {_sort_of(member.test, expectations) for member in each.members}), None
    )
