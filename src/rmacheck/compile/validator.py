"""Holds a plan against the rules that bind a program. It shares no logic with the code that makes plans."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from rmacheck.cases.case import AXES
from rmacheck.compile.parts import Place, Plan, Traffic, Transfer, Window
from rmacheck.compile.race import Race
from rmacheck.standard.tables import CALLS, OPERATORS, SYNC_MODES, Step, admits

_OPENS = {"lock": "unlock", "lock_all": "unlock_all", "start": "complete", "lock_own": "unlock_own", "post": "wait"}
_PASSIVE = {"lock", "lock_all"}
_FLUSHES = {"flush", "flush_all", "flush_local", "flush_local_all"}
_COMPLETES_AT_ORIGIN = _FLUSHES | {"unlock", "unlock_all", "complete", "fence"}
_COMPLETES_AT_TARGET = {"flush", "flush_all", "unlock", "unlock_all"}


def _epoch_breaches(steps: Sequence[Step], roles: tuple[str, ...]) -> Iterator[str]:
    """Follows one rank, which plays these roles, through the steps."""
    actions = ["wait" if step.action == "test" else step.action for step in steps if step.who in ("all", *roles)]
    held: set[str] = set()
    pending = False
    for position, action in enumerate(actions):
        locked = held & (_PASSIVE | {"lock_own"})
        if action == "calls":
            fenced = "fence" in actions[:position] and "fence" in actions[position:]
            if not (fenced or held & (_PASSIVE | {"start"})):
                yield "USE-EPOCH"
        elif action in _OPENS:
            if action != "post" and held - {"post"}:
                yield "USE-EPOCH"
            if (action == "post" and locked) or (action.startswith("lock") and ("post" in held or "fence" in actions)):
                yield "USE-NO-MIX"
            if action == "post" and "start" in held:
                yield "USE-PSCW-ORDER"
            held.add(action)
        elif action in _OPENS.values():
            if action == "wait" and "start" in held:
                yield "USE-PSCW-ORDER"
            held -= {opener for opener, closer in _OPENS.items() if closer == action}
        elif action in _FLUSHES | {"sync"} and not locked:
            yield "USE-PASSIVE-ONLY"
        elif action == "collect" and pending:
            yield "USE-BUFFERS"
        pending = action == "calls" or (pending and action not in _COMPLETES_AT_ORIGIN)
    if held:
        yield "USE-FREE"


def _has_in_order(actions: list[str], *wanted: set[str]) -> bool:
    remaining = iter(actions)
    return all(any(action in choice for action in remaining) for choice in wanted)


def _memory_breaches(steps: Sequence[Step]) -> Iterator[str]:
    """The separate memory model's rules, which are the stricter ones."""
    actions = [step.action for step in steps]
    calls = actions.index("calls")
    before, after = actions[actions.index("store") : calls], actions[calls : actions.index("load")]
    if not ({"fence", "post"} & set(before) or _has_in_order(before, {"unlock_own", "sync"}, {"barrier"})):
        yield "USE-SEPARATE"
    if not {"fence", "wait", "test"} & set(after):
        if not _has_in_order(after, _COMPLETES_AT_TARGET, {"barrier"}):
            yield "USE-NO-CONFLICT"
        elif not _has_in_order(after, _COMPLETES_AT_TARGET, {"barrier"}, {"lock_own", "sync"}):
            yield "USE-SEPARATE"


def _assertions_hold(steps: Sequence[Step]) -> bool:
    actions = [step.action for step in steps]
    calls = actions.index("calls")
    unchecked = {step.action for step in steps if "NOCHECK" in step.arguments}
    if unchecked & {"post", "start"} and not (
        {"post", "start"} <= unchecked and _has_in_order(actions, {"post"}, {"barrier"}, {"start"})
    ):
        return False
    false_before, false_after = {"NOSTORE", "NOPUT", "NOSUCCEED"}, {"NOPRECEDE"}
    return not any(set(step.arguments) & (false_before if i < calls else false_after) for i, step in enumerate(steps))


@cache
def step_breaches(steps: tuple[Step, ...]) -> frozenset[str]:
    found = {key for roles in (("origin",), ("target",), ("origin", "target")) for key in _epoch_breaches(steps, roles)}
    return frozenset(found | set(_memory_breaches(steps)) | (set() if _assertions_hold(steps) else {"USE-ASSERT"}))


def _cells_of(place: Place, slots: int) -> Any:
    return place.at + np.arange(slots)[:, None] * place.pitch + place.shape.offsets


@lru_cache(maxsize=1 << 16)
def _reach(place: Place, slots: int) -> tuple[int, int, bool]:
    """The lowest and highest cell, and whether one occurs twice."""
    where = np.sort(_cells_of(place, slots), axis=None, kind="stable")  # quick on sorted runs
    return (int(where[0]), int(where[-1]), bool((where[1:] == where[:-1]).any())) if where.size else (0, 0, False)


def _transfer_breaches(traffic: Traffic, transfer: Transfer, slots: int) -> Iterator[str]:
    places = [place for place in transfer[2:] if isinstance(place, Place)]
    if any(place.shape.elements != transfer.target.shape.elements for place in places):
        yield "USE-FIT"
    if transfer.result and any(
        place.buffer == transfer.result.buffer for place in places if place is not transfer.result
    ):
        yield "USE-DISJOINT"
    for place in places:
        low, high, repeats = _reach(place, slots)
        if low < 0 or high >= traffic.lengths[place.buffer] or place.at < 0:
            yield "USE-FIT"
        if repeats and place in (transfer.target, transfer.result):
            yield "USE-NO-OVERLAP"


@lru_cache(maxsize=32)
def _traffic_breaches(traffic: Traffic) -> frozenset[str]:
    found: set[str] = set()
    for batch in traffic.batches:
        for transfer in batch.transfers:
            found.update(_transfer_breaches(traffic, transfer, batch.slots))
        if len({transfer.op for transfer in batch.transfers} - {"NO_OP"}) > 1:
            found.add("USE-SAME-OP")
        if len({transfer.target.at for transfer in batch.transfers}) > 1:
            found.add("USE-SAME-TYPE")
    columns = [strip.after for batch in traffic.batches for strip in batch.strips]
    if any(column.element != traffic.element for column in columns):
        found.add("USE-ONE-TYPE")
    return frozenset(found)


def _race_breaches(race: Race) -> Iterator[str]:
    if len({role.op for role in race.roles} - {"NO_OP"}) > 1:
        yield "USE-SAME-OP"
    for a in race.roles:
        reach = a.offset + a.shape.offsets
        if len(np.unique(reach)) < len(reach):
            yield "USE-NO-OVERLAP"
        if any(a.offset != b.offset and np.intersect1d(reach, b.offset + b.shape.offsets).size for b in race.roles):
            yield "USE-SAME-TYPE"


def _attached(traffic: Traffic, window: Window, image_at: int) -> bool:
    regions, extent = sorted(window.regions), traffic.element.extent
    if any(start + length > following for (start, length), (following, _) in pairwise(regions)):
        return False
    return all(
        any(
            start <= image_at + row.min() * extent and image_at + (row.max() + 1) * extent <= start + length
            for start, length in regions
        )
        for batch in traffic.batches
        for row in _cells_of(batch.transfers[0].target, batch.slots)
        if row.size
    )


def breaches(plan: Plan[Any]) -> set[str]:
    """The USE- rules that a plan breaks."""
    case, content, window = plan.case, plan.content, plan.window
    mode = SYNC_MODES[case.axes.sync]
    found = set(step_breaches(mode.steps))
    if isinstance(content, Race):
        found.update(_race_breaches(content))
        # A program's roles only reserve its cells; its calls are the case's own.
        calls = {(case.call, case.op)} if content.program else {(role.call, role.op) for role in content.roles}
        reads_meet_writes = content.program or len({op for _, op in calls}) > 1
    else:
        found |= _traffic_breaches(content)
        calls = {(transfer.call or case.call, transfer.op) for batch in content.batches for transfer in batch.transfers}
        reads_meet_writes = len({op for _, op in calls}) > 1
        if window.regions and not _attached(content, window, plan.image_at):
            found.add("USE-ATTACH")
    for call, op in calls:
        if (op is not None and op not in OPERATORS) or (op == "NO_OP" and not CALLS[call].fetches):
            found.add("USE-OP")
        elif not admits(call, op, case.datatype):
            found.add("USE-OP-TYPE")
        if CALLS[call].request and not mode.passive:
            found.add("USE-PASSIVE-ONLY")
    if plan.image_at < 0 or plan.image_at + content.target_bytes > window.size:
        found.add("USE-FIT")
    keys = AXES["info"].values[window.info].keys
    if keys.get("accumulate_ops") == "same_op" and reads_meet_writes:
        found.add("USE-SAME-OP")
    if ("no_locks" in keys and mode.passive) or (
        "same_size" in keys and (window.size, window.unit) != (window.origin_size, window.origin_unit)
    ):
        found.add("USE-ASSERT")
    return found
