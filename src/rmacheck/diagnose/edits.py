"""The cases next to a matrix case: each differs in one thing, or keeps only some of what sets it apart."""

from collections.abc import Iterable, Iterator
from itertools import combinations, product
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case, make_axes
from rmacheck.cases.features import axes_features
from rmacheck.cases.legality import why_illegal
from rmacheck.standard import layout
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES

Aspects = dict[str, Any]  # what a case has beyond the plainest call on its operator, type and window
LONG = 8192  # elements; libraries change their protocol below this
RUNGS = [1 << power for power in range(LONG.bit_length())]
# Each from the plainest on.
WINDOWS = list(AXES["window"].values)
OPS = list(dict.fromkeys(["REPLACE", "SUM", *OPERATORS]))
TYPES = [name for name in dict.fromkeys(["INT", "LONG", "DOUBLE", *DATATYPES]) if DATATYPES[name].group != "character"]
UNLIKE_TYPES = list({usual_representation(name): name for name in reversed(TYPES)}.values())
UNPADDED_TYPES = [name for name in TYPES if name in UNLIKE_TYPES and not usual_representation(name).padded]
LAYOUTS = [name for name in layout.NAMED if name != "plain"]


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


def _suite(named: Aspects, call: str) -> str:
    """The one that is about what the case has, so that it cites the right rule."""
    for suite in ("atomicity", "ordering", "layouts", "requests", "sync"):
        about = {*SUITES[suite].about, *["sync"] * (suite == "sync")}
        if about & named.keys() and (suite != "requests" or CALLS[call].request):
            return suite
    return "values"


def made(op: str | None, datatype: str, window: str, count: int, named: Aspects) -> Case | None:
    call = named.get("call", _plainest_call(op))
    op = None if CALLS[call].groups else op or "REPLACE"
    axes = make_axes({"sync": _plainest_sync(call), **named, "window": window, "count": count})
    case = Case("values", call, op, datatype, axes)
    case = case._replace(suite=_suite(aspects(case), call))
    return None if why_illegal(case) else case


def edited(case: Case, **changes: Any) -> Case | None:
    """None if the changes make no legal case. A call or mode that was only the plainest stays the plainest."""
    head: Aspects = {"op": case.op, "datatype": case.datatype, "window": case.axes.window, "count": case.axes.count}
    named = aspects(case) | {name: value for name, value in changes.items() if name not in head}
    if case.op == "NO_OP" and "op" in changes:
        named.setdefault("call", case.call)  # it was the fetch that was tried
    head |= {name: changes[name] for name in head.keys() & changes.keys()}
    return None if "op" in changes and not case.op else made(named=named, **head)


def varied(case: Case, name: str, values: Iterable[Any]) -> list[Case]:
    return list(filter(None, (edited(case, **{name: value}) for value in values)))


def value_of(case: Case, name: str) -> Any:
    return getattr(case, name) if name in Case._fields else case.axes.values[name]


def counts_up_to(count: int) -> list[int]:
    return [*(rung for rung in RUNGS if rung < count), count]


def bare(case: Case) -> Case | None:
    """The plainest call on its operator, type and window."""
    return made(case.op, case.datatype, case.axes.window, 1, {})


def first_steps(case: Case) -> Iterator[Case | None]:
    """Those that most cases take, which cost less when they are all tried together."""
    calls = [{}, {"call": case.call}] if CALLS[case.call].single else [{}]
    for named, op, window in product(calls, (case.op, OPS[0]), (case.axes.window, WINDOWS[0])):
        yield made(op, case.datatype, window, 1, named)


def modelled_on(case: Case, model: Case) -> Case | None:
    """The model with the case's operator, type and window, if the case has all that the model has, or the like."""
    own = aspects(case)

    def has(name: str, value: Any) -> bool:
        if name in LAYOUT_AXES:
            return bool(axes_features(case.axes)["noncontiguous"])
        fetches_many = CALLS[case.call].fetches and not CALLS[case.call].single
        return own.get(name) == value or (value == "get_accumulate" and fetches_many)

    if not all(has(*aspect) for aspect in aspects(model).items()):
        return None
    return made(case.op, case.datatype, case.axes.window, min(model.axes.count, case.axes.count), aspects(model))


def plainer_cases(case: Case) -> Iterator[Case]:
    """Those of one origin. A pass costs little and a crash a launch, so the plainest come first."""
    own = aspects(case)
    pool = [(name, value) for name, value in own.items() if name != "race" and (name, value) != ("order", "rar")]
    known = axes_features(case.axes)
    # In a race the target is an origin too, and some races and orderings make datatypes of their own.
    pool += [("target", "self")] * known["racing"]
    pool += [("layout", "vector")] * (known["noncontiguous"] and not known["derived"])
    subsets = [dict(kept) for size in range(len(pool) + 1) for kept in combinations(pool, size)]
    for counts in ([1], [count for count in counts_up_to(case.axes.count) if count != 1]):
        cases = (made(case.op, case.datatype, case.axes.window, count, kept) for kept in subsets for count in counts)
        yield from filter(None, cases)


def before(own: Any, values: Iterable[Any]) -> list[Any]:
    """All of them, if `own` is not among them."""
    listed = list(values)
    return listed[: listed.index(own)] if own in listed else listed


def earlier(case: Case, name: str) -> list[Case]:
    """The same case with a plainer window, operator or datatype."""
    return varied(case, name, before(value_of(case, name), {"window": WINDOWS, "op": OPS, "datatype": TYPES}[name]))


def plainer_layouts(case: Case) -> Iterator[Case]:
    """A fault may need more blocks under one layout than under another, or a fetch where it needs no derived origin."""
    derived = [(name, value) for name, value in aspects(case).items() if name in LAYOUT_AXES]
    places = [(axis, name) for axis in LAYOUT_AXES for name in LAYOUTS] * (len(derived) == 1)
    for call in dict.fromkeys([_plainest_call(case.op), case.call] if places else []):
        for axis, name in before(derived[0] if call == case.call else None, places):
            changes = {derived[0][0]: "plain"} | {axis: name, "call": call}
            yield from filter(
                None, (edited(case, count=count, **changes) for count in dict.fromkeys([1, 12, case.axes.count]))
            )


def plainer_values(case: Case, name: str) -> list[Case]:
    """The same case with an earlier value of one of its aspects."""
    own = value_of(case, name)
    if name == "pending":
        return varied(case, name, counts_up_to(own)[:-1])
    values = before(own, CALLS if name == "call" else AXES[name].values)
    if name == "order":  # the plainer orders take a call that fetches, and rar takes a race
        orders = (
            edited(case, order=order, call=call)
            for order in values
            if order != "rar"
            for call in (case.call, "get_accumulate")
        )
        return list(filter(None, orders))
    return varied(case, name, values)
