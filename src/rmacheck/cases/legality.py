"""Whether a combination of names makes a case, and if not, why."""

from functools import lru_cache
from typing import Any, NamedTuple

from rmacheck.cases.case import AXES, LAYOUT_AXES, Axes, Case, info_keys
from rmacheck.cases.features import Features, axes_features, item_features
from rmacheck.cases.scripts import script_of
from rmacheck.program import operands
from rmacheck.standard import layout
from rmacheck.standard.recipe import LARGEST_SPAN, fits, repeats
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, SYNC_MODES, admits, clauses

LARGEST_BUFFER = 5 << 30
MOST_PENDING = 10_000
_IGNORED = "NO_OP", "origin"
_PROMISES = ("no_locks", "same_op", "same_size")  # the info values that a program can break; the rest are hints


class _Need(NamedTuple):
    feature: str
    allowed: list[Any]
    reason: str


def _needs(owner: str, only: dict[str, list[Any]]) -> list[_Need]:
    return [
        _Need(feature, allowed, f"{owner} needs {feature} to be {' or '.join(map(str, allowed))}")
        for feature, allowed in only.items()
    ]


@lru_cache(maxsize=4096)
def _value_needs(axis: str, value: Any) -> list[_Need]:
    values = AXES[axis].values
    if axis == "info" and value not in values:
        promised = (name for name in _PROMISES if values[name].keys.items() & info_keys(value).items())
        return [need for name in promised for need in _value_needs(axis, name)]
    return _needs(f"{axis}={value}", values[value].only) if value in values else []


def _settle(needs: list[_Need], known: Features) -> tuple[str | None, list[_Need]]:
    """The first need that these features break, and the needs that they cannot answer."""
    broken = next(
        (need.reason for need in needs if need.feature in known and known[need.feature] not in need.allowed), None
    )
    return broken, [need for need in needs if need.feature not in known]


def pair_problem(call: str, op: str | None, datatype: str) -> str | None:
    if (op is None) == CALLS[call].takes_op:
        return f"{call} takes {'an' if op is None else 'no'} operator"
    if DATATYPES[datatype].group == "struct" and CALLS[call].atomic:
        return f"only Put and Get take a struct of mixed types. See {clauses()['USE-ONE-TYPE'].cite()}"
    if not admits(call, op, datatype):
        groups = OPERATORS[op].groups if op else CALLS[call].groups or []
        return (
            f"{op or call} is not defined for {datatype}: it takes the groups {', '.join(groups)}, "
            f"and {datatype} is {DATATYPES[datatype].group}. See {clauses()['USE-OP-TYPE'].cite()}"
        )
    if op == "NO_OP" and not CALLS[call].fetches:
        return f"NO_OP goes only to calls that fetch. See {clauses()['USE-OP'].cite()}"
    return None


def _needs_a_lock(call: str) -> str:
    return f"{call} needs a lock. See {clauses()['USE-PASSIVE-ONLY'].cite()}"


def call_problem(call: str, offered: dict[str, list[Any]]) -> str | None:
    """Why a call can take none of these values of the axes. It saves trying them all."""
    if CALLS[call].request and not any(SYNC_MODES[mode].passive for mode in offered.get("sync", SYNC_MODES)):
        return _needs_a_lock(call)
    if CALLS[call].single and any("plain" not in offered.get(axis, ["plain"]) for axis in LAYOUT_AXES):
        return f"{call} takes no derived datatype"
    if CALLS[call].single and 1 not in offered.get("count", [1]) and not offered.keys() & {"overlap", "race"}:
        return f"{call} takes one element"
    return None


@lru_cache(maxsize=1 << 13)
def _item_needs(suite: str, call: str, op: str | None, datatype: str) -> tuple[str | None, list[_Need]]:
    about = CALLS[call]
    needs = _needs(f"the {suite} suite", SUITES[suite].only)
    if problem := pair_problem(call, op, datatype):
        if (op is None) == about.takes_op or SUITES[suite].binding or DATATYPES[datatype].group == "struct":
            return problem, []
        if not admits(call, op, datatype):
            excuse = ("point", ["characters"]) if suite == "open" else ("misuse", ["illegal_pair"])
            needs.append(_Need(*excuse, problem))
        if op == "NO_OP" and not about.fetches:
            needs.append(_Need("misuse", ["no_op"], problem))
    if about.request:
        needs.append(_Need("passive", [True], _needs_a_lock(call)))
    if about.single:
        needs.append(_Need("derived", [False], f"{call} takes no derived datatype"))
        needs.append(_Need("single_element", [True], f"{call} takes one element"))
    if not about.fetches:
        needs.append(_Need("result_layout", ["plain"], f"{call} has no result buffer"))
    if "origin" not in about.buffers:
        needs.append(_Need("origin_layout", ["plain"], f"the layout of {call}'s local buffer is its result_layout"))
    return _settle(needs, item_features(suite, call, op, datatype))


@lru_cache(maxsize=1024)
def _axes_needs(suite: str, axes: Axes) -> tuple[str | None, list[_Need], Features]:
    about = SUITES[suite]
    # Where a short call meets a long one, the count is the long one's.
    mixed_sizes = axes.overlap == "large_small" or axes.race == "short_long"
    known = axes_features(axes) | {"suite": suite, "single_element": axes.count == 1 or mixed_sizes}
    needs = [need for setting in axes.named.items() for need in _value_needs(*setting)]
    if mixed_sizes and axes.order in ("war", "chain"):
        needs.append(_Need("single", [False], "the long call of this case is the one under test"))
    problem, unanswered = _settle(needs, known)
    foreign = [
        name for name in axes.named if AXES[name].default is not None and name not in (*about.about, *about.also)
    ]
    if foreign:
        problem = f"the {suite} suite has no {foreign[0]} axis"
    elif about.needs and about.needs not in axes.named:
        problem = f"a case of the {suite} suite must name its {about.needs}"
    return problem or _size_problem(axes) or _race_problem(axes), unanswered, known


def _size_problem(axes: Axes) -> str | None:
    if axes.pending > MOST_PENDING:
        return f"at most {MOST_PENDING} calls may be pending"
    for name in (axes.value(axis) for axis in LAYOUT_AXES):
        if name == "plain":
            continue
        if repeats(name) and name in (axes.layout, axes.result_layout):
            return f"only an origin may name a location twice, as {name} does. See {clauses()['USE-NO-OVERLAP'].cite()}"
        if not fits(name, axes.count):
            return f"the count must be a multiple of the elements that the layout {name} lists"
        if layout.span_at_most(name, axes.count) * max(axes.pending, 1) > LARGEST_SPAN:
            return f"a derived layout may span at most {LARGEST_SPAN} elements"
        if layout.overlaps(name, axes.count):
            return f"the elements of the layout {name} overlap. See {clauses()['USE-NO-OVERLAP'].cite()}"
    if axes.count >= 1 << 31 and axes.entry in ("int", "pmpi"):
        return "this count does not fit an int"
    return None


def _race_problem(axes: Axes) -> str | None:
    if axes.contest is None or (axes.contest, axes.layout) == ("exclusive", "plain"):
        return None
    if axes.layout != "plain" and axes.contest not in ("wide", "serial", "mixed_calls"):
        return "only the races wide, serial and mixed_calls take a layout"
    if any("EXCLUSIVE" in step.arguments for step in SYNC_MODES[axes.sync].steps):
        return "contenders cannot meet under an exclusive lock"
    return None


def _program_problem(case: Case) -> str | None:
    if not case.axes.program:
        return "the programs suite holds programs, and no matrices"
    script = script_of(case)
    if case.axes.named not in script.variations():
        varied = "; ".join(f"{key}={' or '.join(map(str, values))}" for key, values in script.varied.items())
        return f"{script.name} varies {varied or 'nothing'}"
    return None


def why_illegal(case: Case) -> str | None:
    suite, call, op, datatype, axes = case
    if axes.program or suite == "programs":
        return _program_problem(case)
    problem, item_needs = _item_needs(suite, call, op, datatype)
    if problem:
        return problem
    problem, axes_needs, known = _axes_needs(suite, axes)
    if problem:
        return problem
    for feature, allowed, reason in item_needs:
        if known[feature] not in allowed:
            return reason
    item = item_features(suite, call, op, datatype)
    for feature, allowed, reason in axes_needs:
        if item[feature] not in allowed:
            return reason
    if axes.section == "none" and axes.section_of != "origin":
        return "section_of needs a section"
    if axes.section != "none" and (axes.section_of not in CALLS[call].buffers or (op, axes.section_of) == _IGNORED):
        return f"this call reads no {axes.section_of} buffer"
    if axes.count * item["size"] * (axes.pending or 1) > LARGEST_BUFFER:
        return f"a buffer may hold at most {LARGEST_BUFFER >> 30} GiB"
    if axes.operands != "telling":
        return operands.misfit(axes.operands, CALLS[call].effect(op), usual_representation(datatype))
    return None


def value_problem(suite: str, call: str, op: str | None, datatype: str, axis: str, value: Any) -> str | None:
    """Why no choice of the other axes can make a case of these. It may miss a reason that takes several axes."""
    needs = [*_item_needs(suite, call, op, datatype)[1], *_value_needs(axis, value)]
    return _settle(needs, item_features(suite, call, op, datatype) | {axis: value})[0]


def draw_problem(suite: str, call: str, op: str | None, datatype: str, values: dict[str, Any]) -> str | None:
    """Why the call cannot take these values of the axes. It misses many reasons, but saves making the axes."""
    known = values | {"passive": SYNC_MODES[values["sync"]].passive} if "sync" in values else values
    return _settle(_item_needs(suite, call, op, datatype)[1], known)[0]


def item_problem(suite: str, call: str, op: str | None, datatype: str) -> str | None:
    """Why no choice of axes can make a case of these."""
    return _item_needs(suite, call, op, datatype)[0]
