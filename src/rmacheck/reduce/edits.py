"""The tests next to a test: each differs from it in one thing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case, make_axes
from rmacheck.cases.legality import why_illegal
from rmacheck.cases.program_features import Test
from rmacheck.standard.recipe import NAMED
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES

Aspects = dict[str, Any]  # what a case has beyond the plainest call on its operator, type, window and count
LONG = 8192  # elements; libraries change their protocol below this
POWERS_OF_TWO = [1 << power for power in range(LONG.bit_length())]


def _place_of_type(name: str) -> tuple[bool, int, bool]:
    element = usual_representation(name)
    return bool(DATATYPES[name].optional), element.extent, element.kind not in ("signed", "unsigned")


# Each list starts with its plainest value.
WINDOWS = list(AXES["window"].values)
OPS = list(dict.fromkeys(["REPLACE", "SUM", *OPERATORS]))
TYPES = [
    name
    for name in dict.fromkeys(["INT", "LONG", "DOUBLE", *sorted(DATATYPES, key=_place_of_type)])
    if DATATYPES[name].group != "character"
]
UNLIKE_TYPES = [name for name in TYPES if name in {usual_representation(each): each for each in TYPES[::-1]}.values()]
USUAL_MODES = ["fence", "pscw", "lock_exclusive", "lock_shared", "lock_all"]
LAYOUTS = [name for name in NAMED if name != "plain"]


def data_size(datatype: str) -> int:
    """The bytes of one element, without its padding."""
    return sum(part.size for part in usual_representation(datatype).parts)


def _plainest_call(op: str | None) -> str:
    return "get_accumulate" if op == "NO_OP" else "accumulate"


def _plainest_sync(call: str) -> str:
    return "lock_all" if CALLS[call].request else "fence"


def aspects(case: Case) -> Aspects:
    plainest = {"call": _plainest_call(case.op), "sync": _plainest_sync(case.call)}
    named = {"call": case.call, **case.axes.named}
    return {
        name: value for name, value in named.items() if name not in ("window", "count") and value != plainest.get(name)
    }


def is_derived(case: Case) -> bool:
    return not case.axes.named.keys().isdisjoint(LAYOUT_AXES)


def _suite(named: Aspects, call: str) -> str:
    """Returns the suite that is about what the case has, so that it cites the right rule."""
    for suite in ("fortran", "atomicity", "ordering", "layouts", "requests", "sync"):
        is_about = named.keys() & SUITES[suite].about or (suite == "sync" and "sync" in named)
        if is_about and (suite != "requests" or CALLS[call].request):
            return suite
    return "values"


@lru_cache(maxsize=1 << 14)
def _made(op: str | None, datatype: str, window: str, count: int, *settings: tuple[str, Any]) -> Case | None:
    named = dict(settings)
    call = named.get("call", _plainest_call(op))
    op = None if CALLS[call].groups else op or "REPLACE"
    axes = make_axes({"sync": _plainest_sync(call), **named, "window": window, "count": count})
    case = Case("values", call, op, datatype, axes)
    case = case._replace(suite=_suite(aspects(case), call))
    return None if why_illegal(case) else case


def made(op: str | None, datatype: str, window: str, count: int, named: Aspects) -> Case | None:
    """Returns None if these make no legal case."""
    return _made(op, datatype, window, count, *named.items())


def edited(case: Case, **changes: Any) -> Case | None:
    """Returns None if the changes make no legal case. A call or mode that was only the plainest stays the plainest."""
    head: Aspects = {"op": case.op, "datatype": case.datatype, "window": case.axes.window, "count": case.axes.count}
    named = aspects(case) | {name: value for name, value in changes.items() if name not in head}
    if case.op == "NO_OP" and "op" in changes:
        named.setdefault("call", case.call)  # it was the fetch that was tried
    head |= {name: changes[name] for name in head.keys() & changes.keys()}
    return None if "op" in changes and not case.op else made(named=named, **head)


def changed(test: Test, name: str, value: Any) -> Test | None:
    """Of a program, only the kind of its windows can be changed."""
    if isinstance(test, Case):
        return edited(test, **{name: value})
    if name != "window":
        return None
    return replace(test, windows=tuple(window._replace(kind=value) for window in test.windows))


def varied(case: Case, name: str, values: Iterable[Any]) -> list[Case]:
    return list(filter(None, (edited(case, **{name: value}) for value in values)))


def value_of(case: Case, name: str) -> Any:
    return getattr(case, name) if name in Case._fields else case.axes.value(name)


def counts_up_to(count: int) -> list[int]:
    """Returns the powers of two, and one more than each, since a fault may lie in what whole blocks leave over."""
    return sorted({min(power + more, count) for power in POWERS_OF_TWO for more in (0, 1)} | {count})


def before(own: Any, values: Iterable[Any]) -> list[Any]:
    """Returns the values that come before `own`, or all if it is not among them."""
    listed = list(values)
    return listed[: listed.index(own)] if own in listed else listed
