"""The rules on accesses that may meet, and on memory that comes and goes."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from rmacheck.program.events import Access, Breach, Event, Trace, breach_by
from rmacheck.program.form import Attach, Program, Window

_STORE_AND_UPDATE = {pair for update in ("put", "accumulate") for pair in (("store", update), (update, "store"))}


def _are_shifted(a: Access, b: Access) -> bool:
    """Whether two calls that start at different elements share a location."""
    assert a.call and b.call
    own, other = (access.call.arguments.target.shape for access in (a, b) if access.call)
    if a is b:
        return a.elements.bit_count() < len(a.starts) * own.elements
    if a.starts == b.starts or len(a.starts) == len(b.starts) == 1:
        return a.starts != b.starts
    cells = np.add.outer(a.starts, own.offsets), np.add.outer(b.starts, other.offsets)
    _, in_a, in_b = np.intersect1d(*cells, return_indices=True)
    return bool((np.take(a.starts, in_a // own.elements) != np.take(b.starts, in_b // other.elements)).any())


def between_operators(window: Window, a: str | None, b: str | None, *, one_thread: bool) -> tuple[str, str] | None:
    """The rule that two accumulates break by meeting on a location. None stands for a swap."""
    ops = {a, b}
    if None in ops and len(ops) > 1:
        return "OPEN-CAS-MIX", "Compare_and_swap may meet another call on one location"
    if len(ops - {"NO_OP"}) > 1:
        return "OPEN-ORDER-OPS" if one_thread else "USE-SAME-OP", f"{b} may meet {a} on one location"
    if len(ops) > 1 and ("accumulate_ops", "same_op") in window.info:
        return "USE-SAME-OP", "NO_OP may meet an update, which accumulate_ops=same_op rules out"
    return None


def _between_accumulates(window: Window, a: Access, b: Access) -> tuple[str, str] | None:
    if broken := between_operators(window, a.op, b.op, one_thread=a.event.thread == b.event.thread):
        return broken
    if (a.writes or b.writes) and _are_shifted(a, b):
        return "OPEN-SHIFTED", "two calls that start at different elements may meet on one location"
    return None


def _in_window(window: Window, a: Access, b: Access) -> tuple[str, str] | None:
    """The rule that the two would break if nothing kept them apart."""
    if a.array != b.array or not a.elements & b.elements:
        if (a.kind, b.kind) in _STORE_AND_UPDATE and not window.unified:
            return "USE-SEPARATE", "a store may meet an update of its window, which the separate memory model forbids"
        return None
    if not (a.remote or b.remote) and a.event.rank == b.event.rank:
        return None
    kinds = {a.kind, b.kind}
    if kinds == {"accumulate"}:
        return _between_accumulates(window, a, b)
    if kinds <= {"get", "load"}:
        return None
    if (a.queried or b.queried) and a.usually_before(b):
        says = (
            f"this {b.kind} follows the {a.kind} in shared memory, but not by way of a sync on both sides of a barrier"
        )
        return "OPEN-SHARED-ORDER", says
    if not (a.remote or b.remote):
        return "USE-SHARED", f"this {b.kind} may meet another rank's {a.kind} on one location"
    if not (a.remote and b.remote) and any(end.precedes(b.start) for end in a.ends):
        if b.remote:
            return (
                "USE-SEPARATE",
                f"no post, fence, unlock or sync by the owner publishes the {a.kind} before this call",
            )
        return "USE-SEPARATE", f"no wait, fence, lock or sync by the owner shows the update to this {b.kind}"
    return "USE-NO-CONFLICT", f"this {b.kind} may meet another step's {a.kind} on one location"


def _in_local_memory(a: Access, b: Access) -> tuple[str, str] | None:
    if not a.elements & b.elements or not (a.writes or b.writes):
        return None
    if a.event is b.event and a is not b:
        return "USE-DISJOINT", "the result overlaps another buffer of the call"
    return "USE-BUFFERS", f"{a.array} is used while a call on it is pending"


def _likeness(access: Access) -> Hashable:
    """Of the accesses that are alike in this, the latest is the last to be over, so only it needs a look."""
    how = (getattr(access.call, "name", "poll"), access.starts) if access.call else None
    lock = access.lock.exclusive if access.lock else None
    return access.event.thread, access.kind, access.array, access.elements, access.op, how, lock


def conflicts(program: Program, trace: Trace) -> Iterator[Breach]:
    """The first breach of each rule."""
    windows = {window.name: window for window in program.windows}
    latest: defaultdict[Hashable, dict[Hashable, Access]] = defaultdict(dict)
    used: defaultdict[Hashable, int] = defaultdict(int)  # elements of local arrays, each mostly by one call
    found: set[str] = set()
    for b in trace.accesses:
        window = windows.get(program.arrays[b.array].window or "")
        earlier, may_meet = latest[b.owner, window or b.array], window or used[b.owner, b.array] & b.elements
        used[b.owner, b.array] |= b.elements
        others = list(earlier.values()) if may_meet else []
        trace.work.spend(3 + len(others), "too many of its calls may meet")
        for a in [*others, b] if b.overlaps_itself else others:
            broken = _in_window(window, a, b) if window else _in_local_memory(a, b)
            if broken and broken[0] not in found and not (a.over_before(b) or a.excludes(b)):
                found.add(broken[0])
                yield breach_by(*broken, (b.event, a.event))
        earlier[_likeness(b)] = b


def detached_memory(program: Program, trace: Trace) -> Iterator[Breach]:
    """Every array is attached at first, so its steps must detach and attach in turn."""
    changes: defaultdict[tuple[int, str], list[Event]] = defaultdict(list)
    for event in trace.attaches:
        assert isinstance(event.step, Attach)
        array, earlier = program.arrays[event.step.array], changes[event.rank, event.step.array]
        if program.window(array.window).kind != "dynamic":
            yield breach_by("USE-ATTACH", "only a dynamic window has memory to attach and detach", (event,))
        elif event.step.detaches == bool(len(earlier) % 2):
            state = "detached" if event.step.detaches else "attached"
            yield breach_by("USE-ATTACH", f"{array.name} is {state} already", (event, *earlier[-1:]))
        else:
            earlier.append(event)
    for access in (access for access in trace.accesses if access.remote):
        steps = changes.get((access.owner, access.array), [])
        for detach, attach in zip(steps[::2], [*steps[1::2], None]):
            over = any(end.precedes(detach.sure) for end in access.ends)
            if not (over or (attach and attach.precedes(access.start))):
                yield breach_by("USE-ATTACH", f"this call may find {access.array} detached", (access.event, detach))
