"""Generates epochs of lock and lock_all. Each way of arranging them is free of deadlock for a reason of its own."""

from collections.abc import Callable

from rmacheck.explore.draft import Draft
from rmacheck.explore.window import DraftWindow
from rmacheck.program.form import POLLS
from rmacheck.script.syntax import Statement

_FLUSHES = ("flush", "flush_all", "flush_local", "flush_local_all")


def _flush(draft: Draft, window: DraftWindow, rank: int, locked: list[int], verbs: list[str]) -> None:
    verb = draft.rng.choice(verbs)
    pending = [access.target for access in window.accesses.open if access.rank == rank and rank not in access.over_for]
    targets = locked if verb.endswith("all") else [draft.rng.choice(pending or locked)]
    draft.sync(window, rank, verb, () if verb.endswith("all") else targets)
    window.accesses.complete(rank, targets, locally="local" in verb)


def _work(draft: Draft, window: DraftWindow, rank: int, locked: list[int], turns: int) -> None:
    for _ in range(turns):
        draft.calls(window, rank, draft.targets(rank, locked) or locked, passive=True)
        if (verbs := draft.rng.allowed(_FLUSHES, 0.6)) and draft.rng.chance(0.5):
            _flush(draft, window, rank, locked, verbs)
        draft.maybe_wait(rank)


def _epoch(
    draft: Draft, window: DraftWindow, rank: int, targets: list[int], style: str, meanwhile: Callable[[], None]
) -> None:
    """No targets stand for lock_all."""
    rng, exclusive = draft.rng, style != "shared"
    alone = style != "contended"  # nobody else asks for a conflicting lock
    draft.maybe_pause(rank)
    for target in sorted(targets):
        kind = ["EXCLUSIVE"] if exclusive and rng.chance(0.5) else []
        draft.sync(window, rank, "lock", [target], *kind, *draft.asserted("NOCHECK", true=alone))
    if not targets:
        draft.sync(window, rank, "lock_all", (), *draft.asserted("NOCHECK", true=alone))
    _work(draft, window, rank, targets or window.members, rng.choice([0, 1, 1, 1, 1, 2, 2, 3]))
    if alone:
        meanwhile()
    held = rng.sample(targets, len(targets))
    while held:
        draft.sync(window, rank, "unlock", held[-1:])
        window.accesses.complete(rank, [held.pop()])
        if held and rng.chance(0.5):
            _work(draft, window, rank, held, 1)
    if not targets:
        draft.sync(window, rank, "unlock_all")
        window.accesses.complete(rank, window.members)
    draft.maybe_wait(rank)


def _message(draft: Draft, window: DraftWindow, sender: int, receiver: int) -> None:
    by = draft.rng.choice(POLLS) if draft.rng.uses("polling", 0.6, 0.9) else None
    draft.add(sender, Statement("send", peers=(str(receiver),), by=by if by == "parrived" else None))
    draft.add(receiver, Statement("receive", peers=(str(sender),), by=by))
    window.accesses.tell(sender, receiver)


def _listener(draft: Draft, window: DraftWindow, rank: int) -> int:
    """Mostly a rank whose memory this one has finished with."""
    reached = [access.target for access in window.accesses.open if rank in access.over_for and access.target != rank]
    others = [other for other in window.members if other != rank]
    return draft.rng.choice(reached if reached and draft.rng.chance(0.7) else others)


def separate_epochs(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None]) -> None:
    """Either a rank holds one lock at a time, or all locks are shared, or only one rank locks at all."""
    rng, members = draft.rng, window.members
    style = rng.choice(["contended", "shared", "one origin"])
    origins = [rng.choice(members)] if style == "one origin" else members
    for _ in range(rng.randint(1, 4)):
        rank = rng.choice(origins)
        reachable = draft.targets(rank, members)
        if style == "contended" or rng.chance(0.4):
            targets = [rng.choice(reachable)]
        else:
            targets = rng.some(reachable) if rng.chance(0.5) else []
        _epoch(draft, window, rank, targets, style, meanwhile)
        if style == "shared" and rng.uses("messages", 0.7):
            _message(draft, window, rank, listener := _listener(draft, window, rank))
            draft.sync(window, listener, "lock", [listener])
            draft.add(listener, window.local_access(listener, "load"))
            draft.sync(window, listener, "unlock", [listener])


def _raise_flag(draft: Draft, window: DraftWindow, sender: int, receiver: int) -> None:
    flag = window.new_flag(draft.rng.choice([receiver, receiver, *window.members]))
    draft.add(sender, Statement("accumulate", flag, draft.rng.choice(["SUM", "REPLACE"]), (1,)))
    draft.sync(window, sender, "flush", [int(flag.rank or 0)])
    draft.add(receiver, Statement("poll", flag, until=1))
    window.accesses.tell(sender, receiver)


def relay(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None]) -> None:
    """Under lock_all on all ranks, each finishes some calls and tells the next, which looks at what they did."""
    rng, members = draft.rng, window.members
    for rank in members:
        draft.sync(window, rank, "lock_all", (), *draft.asserted("NOCHECK"))
    if window.queried:  # what the owners have loaded or stored so far must be over for all
        for rank in members:
            draft.sync(window, rank, "sync")
        draft.barrier()
    rank = rng.choice(members)
    for _ in range(rng.randint(1, 3)):
        draft.maybe_pause(rank)
        _work(draft, window, rank, members, rng.randint(1, 2))
        meanwhile()
        _flush(draft, window, rank, members, ["flush", "flush_all"])
        sender, rank = rank, _listener(draft, window, rank)
        (_raise_flag if not window.same_op and rng.uses("flags", 0.4) else _message)(draft, window, sender, rank)
        draft.sync(window, rank, "sync")
        owner = rng.choice(members) if window.queried else None
        draft.add(rank, window.local_access(rank, "load", owner))
        if window.unified:
            draft.add(rank, window.local_access(rank, "store", owner))
            draft.sync(window, rank, "sync")
    _work(draft, window, rank, members, rng.randint(0, 1))
    for rank in members:
        draft.sync(window, rank, "unlock_all")
        draft.maybe_wait(rank)


def owners_turn(draft: Draft, window: DraftWindow) -> None:
    """Between two barriers, some owners lock their own memory."""
    for rank in draft.rng.some(window.members):
        draft.sync(window, rank, "lock", [rank], "EXCLUSIVE")
        draft.add(rank, window.local_access(rank, "load"))
        draft.own_memory(window, rank)
        draft.sync(window, rank, "unlock", [rank])
