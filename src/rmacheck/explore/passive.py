"""Generates epochs of lock and lock_all. Each way of arranging them is free of deadlock for a reason of its own."""

from collections.abc import Callable

from rmacheck.explore.draft import Draft
from rmacheck.explore.window import DraftWindow
from rmacheck.program.form import POLLS
from rmacheck.script.syntax import Statement

_FLUSHES = ("flush", "flush_all", "flush_local", "flush_local_all")


def _flush(draft: Draft, window: DraftWindow, rank: int, locked: list[int], verbs: list[str]) -> None:
    verb = draft.dice.choice(verbs)
    pending = [claim.target for claim in window.claims.open if claim.rank == rank and rank not in claim.over_for]
    targets = locked if verb.endswith("all") else [draft.dice.choice(pending or locked)]
    draft.sync(window, rank, verb, () if verb.endswith("all") else targets)
    window.claims.complete(rank, targets, locally="local" in verb)


def _work(draft: Draft, window: DraftWindow, rank: int, locked: list[int], turns: int) -> None:
    for _ in range(turns):
        draft.calls(window, rank, draft.targets(rank, locked) or locked, passive=True)
        if (verbs := draft.dice.allowed(_FLUSHES, 0.6)) and draft.dice.chance(0.5):
            _flush(draft, window, rank, locked, verbs)
        draft.maybe_wait(rank)


def _epoch(draft: Draft, window: DraftWindow, rank: int, targets: list[int], *, exclusive: bool, alone: bool) -> None:
    """`alone` tells that nobody else asks for a conflicting lock. No targets stand for lock_all."""
    dice = draft.dice
    draft.maybe_pause(rank)
    for target in sorted(targets):
        kind = ["EXCLUSIVE"] * (exclusive and dice.chance(0.5))
        draft.sync(window, rank, "lock", [target], *kind, *draft.asserted("NOCHECK" * alone))
    if not targets:
        draft.sync(window, rank, "lock_all", (), *draft.asserted("NOCHECK" * alone))
    _work(draft, window, rank, targets or window.members, dice.choice([0, 1, 1, 1, 1, 2, 2, 3]))
    held = dice.sample(targets, len(targets))
    while held:
        draft.sync(window, rank, "unlock", held[-1:])
        window.claims.complete(rank, [held.pop()])
        if held and dice.chance(0.5):
            _work(draft, window, rank, held, 1)
    if not targets:
        draft.sync(window, rank, "unlock_all")
        window.claims.complete(rank, window.members)
    draft.maybe_wait(rank)


def _message(draft: Draft, window: DraftWindow, sender: int, receiver: int) -> None:
    by = draft.dice.choice(POLLS) if draft.dice.uses("polling", 0.6, 0.9) else None
    draft.add(sender, Statement("send", peers=(str(receiver),), by=by if by == "parrived" else None))
    draft.add(receiver, Statement("receive", peers=(str(sender),), by=by))
    window.claims.tell(sender, receiver)


def _listener(draft: Draft, window: DraftWindow, rank: int) -> int:
    """Mostly a rank whose memory this one has finished with."""
    reached = [claim.target for claim in window.claims.open if rank in claim.over_for and claim.target != rank]
    others = [other for other in window.members if other != rank]
    return draft.dice.choice(reached if reached and draft.dice.chance(0.7) else others)


def separate_epochs(draft: Draft, window: DraftWindow) -> None:
    """Either a rank holds one lock at a time, or all locks are shared, or only one rank locks at all."""
    dice, members = draft.dice, window.members
    style = dice.choice(["contended", "shared", "one origin"])
    origins = [dice.choice(members)] if style == "one origin" else members
    for _ in range(dice.randint(1, 4)):
        rank = dice.choice(origins)
        reachable = draft.targets(rank, members)
        if style == "contended" or dice.chance(0.4):
            targets = [dice.choice(reachable)]
        else:
            targets = dice.some(reachable) if dice.chance(0.5) else []
        _epoch(draft, window, rank, targets, exclusive=style != "shared", alone=style != "contended")
        if style == "shared" and dice.uses("messages", 0.7):
            _message(draft, window, rank, listener := _listener(draft, window, rank))
            draft.sync(window, listener, "lock", [listener])
            draft.add(listener, window.local_access(listener, "load"))
            draft.sync(window, listener, "unlock", [listener])


def _raise_flag(draft: Draft, window: DraftWindow, sender: int, receiver: int) -> None:
    flag = window.new_flag(draft.dice.choice([receiver, receiver, *window.members]))
    draft.add(sender, Statement("accumulate", flag, draft.dice.choice(["SUM", "REPLACE"]), (1,)))
    draft.sync(window, sender, "flush", [int(flag.rank or 0)])
    draft.add(receiver, Statement("poll", flag, until=1))
    window.claims.tell(sender, receiver)


def relay(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None]) -> None:
    """Under lock_all on all ranks, each finishes some calls and tells the next, which looks at what they did."""
    dice, members = draft.dice, window.members
    for rank in members:
        draft.sync(window, rank, "lock_all", (), *draft.asserted("NOCHECK"))
    rank = dice.choice(members)
    for _ in range(dice.randint(1, 3)):
        draft.maybe_pause(rank)
        _work(draft, window, rank, members, dice.randint(1, 2))
        meanwhile()
        _flush(draft, window, rank, members, ["flush", "flush_all"])
        sender, rank = rank, _listener(draft, window, rank)
        (_raise_flag if not window.same_op and dice.uses("flags", 0.4) else _message)(draft, window, sender, rank)
        draft.sync(window, rank, "sync")
        draft.add(rank, window.local_access(rank, "load"))
        if window.unified and (store := window.local_access(rank, "store")):
            draft.add(rank, store)
            draft.sync(window, rank, "sync")
    _work(draft, window, rank, members, dice.randint(0, 1))
    for rank in members:
        draft.sync(window, rank, "unlock_all")
        draft.maybe_wait(rank)


def owners_turn(draft: Draft, window: DraftWindow) -> None:
    """Between two barriers, some owners lock their own memory."""
    for rank in draft.dice.some(window.members):
        draft.sync(window, rank, "lock", [rank], "EXCLUSIVE")
        draft.add(rank, window.local_access(rank, "load"))
        draft.own_memory(window, rank)
        draft.sync(window, rank, "unlock", [rank])
