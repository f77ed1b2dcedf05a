"""Named properties of a case. Constraints, expectations and findings are all written in these terms."""

from functools import cache, lru_cache
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Axes, Case, info_keys
from rmacheck.standard.recipe import recipes
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SYNC_MODES, admits

Features = dict[str, Any]
ORDERINGS = ("rar", "raw", "war", "waw")
COUNT_CLASSES = {"zero": 0, "one": 1, "few": 2, "thousands": 64, "huge": 100_000}  # each by its least count


def count_class(count: int) -> str:
    return [name for name, least in COUNT_CLASSES.items() if count >= least][-1]


@cache
def datatype_features(datatype: str) -> Features:
    element, about = usual_representation(datatype), DATATYPES[datatype]
    named_pairs = [other for other in DATATYPES.values() if other.group == "pair" and not other.make]
    sizes = {part.size for part in element.parts}
    return {
        "datatype": datatype,
        "group": about.group,
        "kind": element.kind,
        "integer": element.kind in ("signed", "unsigned"),
        "unnamed": bool(about.make)
        and about.group != "struct"
        and not any(about.parts == other.parts for other in named_pairs),
        "size": element.extent,
        "padded": element.padded,
        "padded_pair": element.form == "pair" and len(sizes) > 1,
    }


@cache
def item_features(suite: str, call: str, op: str | None, datatype: str) -> Features:
    about = CALLS[call]
    return {
        "suite": suite,
        "call": call,
        "fetches": about.fetches,
        "single": about.single,
        "request": about.request,
        "atomic": about.atomic,
        "op": op,
        "family": OPERATORS[op].family if op else "swap" if about.atomic else "transfer",
        "updates": about.effect(op) != "NO_OP",
        "legal": admits(call, op, datatype),
        **datatype_features(datatype),
    }


@cache
def kept_orderings(info: str) -> frozenset[str]:
    listed = info_keys(info).get("accumulate_ordering")
    return frozenset(ORDERINGS if listed is None else set(listed.split(",")) & set(ORDERINGS))


@lru_cache(maxsize=1 << 12)
def axes_features(axes: Axes) -> Features:
    mode = SYNC_MODES[axes.sync]
    kept = kept_orderings(axes.info)
    derived = any(axes.value(name) != "plain" for name in LAYOUT_AXES)
    return {
        **{name: axes.value(name) for name in AXES},
        "program": None,
        "late": None,
        "epoch": mode.epoch,
        "passive": mode.passive,
        "one": axes.count == 1,
        "count_class": count_class(axes.count),
        "derived": derived,
        "noncontiguous": derived or axes.contest == "assembly" or axes.overlap == "derived_plain",
        "racing": axes.contest is not None,
        "concurrent_reads": bool(axes.algorithm) or axes.contest == "whole" or axes.order in ("rar", "raw", "war"),
        "keeps_all": len(kept) == len(ORDERINGS),
        **{f"keeps_{ordering}": ordering in kept for ordering in ORDERINGS},
        **{f"{name}_by": _outermost(axes.value(name)) for name in LAYOUT_AXES},
    }


def _outermost(name: str) -> str:
    levels = recipes(name)
    return levels[-1].make if levels else "plain"


def result_count(arguments: str, count: int) -> int:
    """How many elements the result buffer has room for."""
    return 2 * max(count, 1) if arguments == "large_result" else count


def data_bytes(case: Case) -> int:
    return case.axes.count * usual_representation(case.datatype).extent


def _program_features(case: Case) -> Features:
    """A program has only those features that follow from what it varies."""
    stand_in = item_features(case.suite, case.call or "accumulate", case.op or "SUM", case.datatype or "INT")
    applying = ["suite", *(("call", "fetches", "single", "request", "atomic") if case.call else ())]
    applying += [
        *(("op", "family", "updates") if case.op else ()),
        *(datatype_features("INT") if case.datatype else ()),
    ]
    own = {"program": case.axes.program, "window": case.axes.named.get("window"), "late": case.axes.named.get("late")}
    return {name: stand_in[name] for name in applying} | own


def features(case: Case) -> Features:
    if case.axes.program:
        return _program_features(case)
    return item_features(*case[:4]) | axes_features(case.axes) | {"bytes": data_bytes(case)}
