"""Compiles a matrix case that is no race. Cases are many, so each part of a program is made once and shared."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from rmacheck.cases.case import AXES, Axes, Case
from rmacheck.compile.addressing import WINDOW, entry_point, lacks_origin, place_window, unit_cells, window_edge
from rmacheck.compile.epochs import TARGET, Epoch, Outline, filled, outline
from rmacheck.compile.independent import Demand, independent_transfers
from rmacheck.compile.ordered import OrderDemand, ordered_transfers
from rmacheck.compile.transfers import Transfers
from rmacheck.program.form import (
    PROC_NULL,
    WIDEST_ALIGNMENT,
    Array,
    Barrier,
    Call,
    Load,
    Program,
    Ranks,
    Repeat,
    Reuse,
    Step,
    Store,
    Sync,
    Wait,
)
from rmacheck.standard.representation import Representation
from rmacheck.standard.tables import CALLS

_WATCHED_ORIGIN = 1 << 15  # up to this size, the origin checks that its own window is left alone
_ALL_AT_ONCE = ("waitall", "mixed", "flush", "flush_local")  # of the ways to complete requests


def _build(kind: type[Demand | OrderDemand], *fields: Any) -> Transfers:
    demand = kind(*fields)
    return ordered_transfers(demand) if isinstance(demand, OrderDemand) else independent_transfers(demand)


# The larger the buffers, the fewer are kept.
_small, _medium, _large = (lru_cache(size)(_build) for size in (1024, 16, 1))


@lru_cache(maxsize=1 << 14)
def _particulars(axes: Axes) -> tuple[Any, ...]:
    """The fields of a demand that follow from the axes alone."""
    layouts = axes.layout, axes.origin_layout, axes.result_layout
    placing = lacks_origin(axes), axes.target == "proc_null", window_edge(axes), unit_cells(axes)
    passing = "plain" if axes.arguments == "freed_types" else axes.arguments
    section = tuple(map(tuple, AXES["section"].values[axes.section].dimensions)), axes.section_of
    return axes.count, layouts, axes.pending, axes.operands, axes.point, axes.misuse, passing, *placing, *section


def transfers_of(case: Case, element: Representation) -> Transfers:
    _, call, op, _, axes = case
    size = axes.count * element.extent * (axes.pending or 1)
    cached = _small if size < 1 << 12 else _medium if size < 1 << 18 else _large
    if op and (axes.order != "none" or axes.point in ("order_ops", "order_rmw")):
        order = axes.point if axes.order == "none" else axes.order
        return cached(OrderDemand, order, op, element, axes.count, axes.overlap)
    about = CALLS[call]
    transfers = cached(Demand, about.effect(op), element, *_particulars(axes))
    if "origin" not in about.buffers:
        return transfers.without("origin")
    return transfers if about.fetches else transfers.without("result")


@lru_cache(maxsize=1 << 15)
def _setting(axes: Axes, call: str) -> tuple[Ranks, int, str, Outline]:
    """The origins, their calls' peer, the entry point, and the outline of the steps."""
    origins = TARGET if axes.teams == "self" else (1,)
    completion = axes.completion if CALLS[call].request else None
    epoch = Epoch(axes.sync, origins, completion, not axes.mixed, axes.arguments == "freed_types")
    return origins, PROC_NULL if axes.target == "proc_null" else 0, entry_point(axes), outline(epoch)


def _arrays(transfers: Transfers, datatype: str, origins: Ranks, offset: int, *, watched: bool) -> dict[str, Array]:
    arrays = {
        name: Array(name, datatype, contents.element, contents.length, None, 0, origins, contents)
        for name, contents in transfers.before.items()
    }
    target = arrays["target"]._replace(window=WINDOW, offset=offset, ranks=None if watched else TARGET, initial=None)
    return arrays | {"target": target}


def _data_steps(transfers: Transfers, origins: Ranks) -> dict[str, tuple[Step, ...]]:
    before, after = transfers.before, transfers.after
    collect: list[Step] = []
    if "result" in before:
        collect.append(Load("result", 0, after["result"], before["result"], ranks=origins))
    if "origin" in before:
        collect += Load("origin", 0, before["origin"], untouched=True, ranks=origins), Reuse("origin", ranks=origins)
    aside = [] if origins == TARGET else [Load("target", 0, before["target"], untouched=True, ranks=origins)]
    return {
        "store": (Store("target", 0, before["target"]),),
        "collect": tuple(collect),
        "load": (Load("target", 0, after["target"], before["target"], ranks=TARGET), *aside),
    }


def _parts(transfers: Transfers, call: str, origins: Ranks, peer: int, completion: str) -> dict[str, tuple[Step, ...]]:
    if (data := transfers.kept.get(origins)) is None:
        data = transfers.kept[origins] = _data_steps(transfers, origins)
    given = [(name or call, op if CALLS[call].takes_op else None, buffers) for name, op, buffers in transfers.calls]
    calls = tuple([Call(WINDOW, name, op, peer, buffers) for name, op, buffers in given])
    if completion in _ALL_AT_ONCE:
        wait = Wait("mixed" if completion == "mixed" else "waitall", ranks=origins)
    else:
        wait = Wait(completion, calls[0].arguments.origin, calls[0].arguments.result, ranks=origins)
    return {**data, "calls": (Repeat(transfers.slots, calls, ranks=origins),), "wait": (wait,)}


def _through_queried_memory(transfers: Transfers, origins: Ranks) -> dict[str, tuple[Step, ...]]:
    """The origin stores the target's contents itself, and both ranks load what the calls leave."""
    before, after = transfers.before["target"], transfers.after["target"]
    seen = Load("target", 0, after, before, ranks=TARGET)
    stored = Store("target", 0, before, owner=TARGET[0], ranks=origins)
    # A fence need not wait for the other rank's, so each waits for the other and fences again.
    waiting = Barrier(), Sync(WINDOW, "fence")
    return {"store": (stored,), "load": (*waiting, seen, replace(seen, owner=TARGET[0], ranks=origins))}


def compile_calls(case: Case, element: Representation) -> Program:
    _, call, _, datatype, axes = case
    transfers = transfers_of(case, element)
    size, kept = transfers.before["target"].length * element.extent, transfers.kept
    window, offset = place_window(axes, size, element.extent, transfers.regions if axes.address == "regions" else ())
    origins, peer, entry, steps = _setting(axes, call)
    room = window.segments[-1].size - (WIDEST_ALIGNMENT if window.shifts else 0)
    watched = size <= _WATCHED_ORIGIN and offset + size <= room
    if (arrays := kept.get((datatype, origins, offset, watched))) is None:
        arrays = kept[datatype, origins, offset, watched] = _arrays(
            transfers, datatype, origins, offset, watched=watched
        )
    if (parts := kept.get(key := (call, origins, peer, axes.completion))) is None:
        parts = kept[key] = _parts(transfers, *key)
    if axes.inquiry == "shared_query":
        parts = parts | _through_queried_memory(transfers, origins)
    roles = ("target", TARGET), ("origin", origins)
    return Program(
        origins[0] + 1, (window,), arrays, filled(steps, parts), (), None, axes.teams, roles, entry, axes.threaded
    )
