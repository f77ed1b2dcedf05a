"""The passes over a matrix case. Each yields simpler cases, and None where a change makes no legal one."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case
from rmacheck.cases.features import axes_features, datatype_features
from rmacheck.reduce import edits
from rmacheck.reduce.edits import OPS, TYPES, WINDOWS, aspects, before, edited, made, value_of, varied
from rmacheck.reduce.order import RACE_MODES, needs
from rmacheck.standard.tables import CALLS, OPERATORS

Cases = Iterator[Case | None]
SEVERAL_BLOCKS = 12  # elements, under any of the named layouts
_RACES = [
    name for name, about in AXES["race"].values.items() if name not in ("none", "threads") and not about.algorithm
]
_RACE_COUNTS = (1, 64, 256, 1024)


def _optional_aspects(case: Case) -> list[tuple[str, Any]]:
    """Those that a plainer case may keep. The commonest stand-ins come first, since other cases have tried them."""
    known, about = axes_features(case.axes), CALLS[case.call]
    pool: list[tuple[str, Any]] = []
    if about.fetches and not about.single and case.op != "NO_OP":
        pool.append(("call", "get_accumulate"))
    if known["noncontiguous"]:  # some races and orderings make datatypes of their own
        pool.append(("layout", "vector"))
    pool += [each for each in aspects(case).items() if each[0] != "race" and each != ("order", "rar")]
    if known["racing"]:  # the target is an origin too
        pool.append(("target", "self"))
    return list(dict.fromkeys(pool))


def fewer_aspects(case: Case) -> Cases:
    """Tries one origin with only some of the case's aspects, on one element or on all, the plainest first."""
    pool, own = _optional_aspects(case), case.axes.count
    for size in range(len(pool) + 1):
        subsets = [dict(kept) for kept in combinations(pool, size) if len(dict(kept)) == size]
        for count, kept in product(dict.fromkeys([1, own]), subsets):
            if count > SEVERAL_BLOCKS and kept.keys() & LAYOUT_AXES:
                yield made(case.op, case.datatype, case.axes.window, SEVERAL_BLOCKS, kept)
            yield made(case.op, case.datatype, case.axes.window, count, kept)


def fewer_elements(case: Case) -> Cases:
    yield from varied(case, "count", edits.counts_up_to(case.axes.count)[:-1])


def first_steps(case: Case) -> Cases:
    """Yields those that most cases take, which cost less when they are all run together."""
    calls = [{}, {"call": case.call}] if CALLS[case.call].single else [{}]
    for named, op, window in product(calls, (case.op, OPS[0]), (case.axes.window, WINDOWS[0])):
        yield made(op, case.datatype, window, 1, named)


def all_plainest(case: Case) -> Cases:
    """Tries the plainest operator, type and window at once, since each step that still dies costs a launch."""
    if not case.axes.contest and (moved := edited(case, op=OPS[0], datatype=TYPES[0], window=WINDOWS[0])):
        yield from (plain for plain in fewer_aspects(moved) if plain and (aspects(plain) or not aspects(case)))


def plainer_aspects(case: Case) -> Cases:
    """Tries an earlier call, mode or value of any other axis."""
    for name, own in aspects(case).items():
        if name == "pending":
            yield from varied(case, name, edits.counts_up_to(own)[:-1])
        elif name == "order":  # the plainer orders take a call that fetches, and rar takes a race
            orders = [order for order in before(own, AXES[name].values) if order != "rar"]
            yield from (
                edited(case, order=order, call=call) for order in orders for call in (case.call, "get_accumulate")
            )
        elif name not in LAYOUT_AXES:
            yield from varied(case, name, before(own, CALLS if name == "call" else AXES[name].values))


def plainer_windows(case: Case) -> Cases:
    yield from varied(case, "window", before(case.axes.window, WINDOWS))


def plainer_operators(case: Case) -> Cases:
    yield from varied(case, "op", before(case.op, OPS))
    if aspects(case) and OPERATORS[case.op or "SUM"].family == "location":
        yield edited(case, op="SUM", datatype=TYPES[0])  # pairs have operators of their own, so both must change


def plainest_type(case: Case) -> Cases:
    if aspects(case):
        yield edited(case, datatype=TYPES[0])


def plainer_types(case: Case) -> Cases:
    """A long call is tried with as many elements, and with as many bytes. Padding may go wrong in one element."""
    count = case.axes.count
    for other in varied(case, "datatype", before(case.datatype, TYPES)):
        if ("count", "many") in needs(case):
            as_many_bytes = -(-count * edits.data_size(case.datatype) // edits.data_size(other.datatype))
            padded = datatype_features(case.datatype)["padded"] and datatype_features(other.datatype)["padded"]
            yield from varied(other, "count", dict.fromkeys([1 if padded else count, count, as_many_bytes]))
        else:
            yield other


def less_elsewhere(case: Case) -> Cases:
    """A fault that takes a detour with one window or operator may show at once with another."""
    if needs(case) and (plain := made(case.op, case.datatype, case.axes.window, 1, {})):
        for window in WINDOWS:
            if moved := edited(case, window=window):
                yield from (each for each in fewer_aspects(moved) if each and needs(each) < needs(case))
        yield from varied(plain, "op", OPS)


def one_get(case: Case) -> Cases:
    """A short update is sent at once, so an epoch that ends early takes a long one, or else a Get of one element."""
    if "sync" in aspects(case) and case.axes.count > 1:
        yield made(None, case.datatype, case.axes.window, 1, aspects(case) | {"call": "get"})


def plainer_layouts(case: Case) -> Cases:
    """A fault may need more blocks under one layout than under another, or a fetch where it needs no derived origin."""
    derived = [(name, value_of(case, name)) for name in aspects(case) if name in LAYOUT_AXES]
    if len(derived) != 1:
        return
    places = list(product(LAYOUT_AXES, edits.LAYOUTS))
    for call in dict.fromkeys(["accumulate", case.call]):
        for axis, name in before(derived[0] if call == case.call else None, places):
            changes = {derived[0][0]: "plain"} | {axis: name, "call": call}
            for count in dict.fromkeys([1, SEVERAL_BLOCKS, case.axes.count]):
                yield edited(case, count=count, **changes)


def plainer_races(case: Case) -> Cases:
    axes = case.axes
    if axes.algorithm:  # it cannot be varied, so plain races of its calls stand in for it
        for op, (call, race) in product(
            ("SUM", "REPLACE"), [(case.call, "serial"), ("compare_and_swap", "one_winner")]
        ):
            yield made(op, case.datatype, axes.window, 1, {"call": call, "race": race, "sync": "lock_all"})
        return
    for name in sorted(aspects(case).keys() - {"call", "race", "order", "sync"}):
        yield edited(case, **{name: AXES[name].default})
    yield from varied(case, "sync", before(axes.sync, RACE_MODES))
    yield from varied(case, "count", [count for count in _RACE_COUNTS if count < axes.count])
    yield from plainer_windows(case)
    yield edited(case, op="SUM", datatype=TYPES[0])
    yield edited(case, op="SUM")
    yield from varied(case, "datatype", [name for name in before(case.datatype, TYPES) if name in edits.UNLIKE_TYPES])
    races = [axes.race] if axes.order == "rar" else _RACES
    for race, call, op, count in product(races, CALLS, dict.fromkeys([case.op, "SUM"]), dict.fromkeys([1, axes.count])):
        yield made(
            op, case.datatype, axes.window, count, aspects(case) | {"race": race, "call": call, "sync": axes.sync}
        )
