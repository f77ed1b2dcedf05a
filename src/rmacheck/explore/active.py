"""Generates epochs of fence, and of post and start."""

from collections.abc import Callable

from rmacheck.explore.draft import Draft
from rmacheck.explore.window import DraftWindow
from rmacheck.program.epochs import ASSERTIONS
from rmacheck.script.syntax import Statement


def _updated(window: DraftWindow) -> set[int]:
    """NO_OP counts as an update, since the standard does not say that it is none."""
    return {claim.target for claim in window.claims.open if claim.statement.verb not in ("get", "load")}


def _add_assertion(draft: Draft, position: int, assertion: str) -> None:
    """For one that depends on the calls that follow."""
    line = draft.lines[position]
    (part,) = line.parts
    statement: Statement = part.statements[0]
    flags = tuple(sorted((*statement.flags, *draft.asserted(assertion)), key=ASSERTIONS[statement.verb].index))
    draft.lines[position] = line._replace(parts=(part._replace(statements=(statement._replace(flags=flags),)),))


def _fence(draft: Draft, window: DraftWindow, *common: str) -> dict[int, int]:
    """Gives the position of each rank's line."""
    positions = {}
    for rank in window.members:
        draft.maybe_pause(rank, 0.08)
        positions[rank] = len(draft.lines)
        draft.sync(window, rank, "fence", (), *draft.asserted("NOSTORE" * (rank not in window.stored)), *common)
    window.claims.open.clear()
    window.stale.clear()
    return positions


def fences(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None], *, after: bool, before: bool) -> None:
    """`after` and `before` tell whether another mode is used on that side."""
    dice = draft.dice
    opening = _fence(draft, window, *(["NOPRECEDE"] if after else draft.asserted("NOPRECEDE")))
    for left in reversed(range(dice.choice([1, 1, 2, 3]))):
        storing = [rank for rank in window.members if dice.uses("stores", 0.7, 0.25)]
        for rank in window.members:
            if dice.uses("loads", 0.7, 0.3):
                draft.add(rank, window.local_access(rank, "load"))
        for rank in storing:
            draft.own_memory(window, rank)
        for rank in dice.some(window.members) if dice.chance(0.9) else ():
            draft.calls(window, rank, draft.targets(rank, [other for other in window.members if other not in storing]))
        meanwhile()
        for rank in (rank for rank in window.members if rank not in _updated(window)):
            _add_assertion(draft, opening[rank], "NOPUT")
        idle = all(claim.statement.verb in ("load", "store") for claim in window.claims.open)
        last = [] if left else ["NOSUCCEED"] if before else draft.asserted("NOSUCCEED")
        opening = _fence(draft, window, *draft.asserted("NOPRECEDE" * idle), *last)


def posts_and_starts(draft: Draft, window: DraftWindow) -> None:
    """Every rank posts before any starts, and completes before it waits, so nobody waits in a circle."""
    dice, members = draft.dice, window.members
    pairs = [(origin, target) for origin in members for target in draft.targets(origin, members)]
    pairs = dice.sample(pairs, dice.randint(1, min(len(pairs), len(members) + 1)))
    unchecked, posts = draft.asserted("NOCHECK"), {}
    for rank in members:
        origins = [origin for origin, target in pairs if target == rank]
        if origins or dice.uses("empty groups", 0.15):
            draft.maybe_pause(rank, 0.35)
            if rank not in window.stale and dice.uses("stores", 0.7, 0.7):
                draft.own_memory(window, rank)
            posts[rank] = len(draft.lines)
            untouched = draft.asserted("NOSTORE" * (rank not in window.stored))
            draft.sync(window, rank, "post", origins, *unchecked, *untouched)
    window.claims.open.clear()
    if unchecked:
        draft.barrier()
    for rank in members:
        targets = [target for origin, target in pairs if origin == rank]
        groups = [[target] for target in targets] if dice.chance(0.4) else [targets]
        for group in (group for group in groups if group or dice.uses("empty groups", 0.15)):
            draft.maybe_pause(rank, 0.08)
            draft.sync(window, rank, "start", group, *unchecked)
            draft.calls(window, rank, group if dice.chance(0.9) else [])
            draft.sync(window, rank, "complete")
    for rank in (rank for rank in posts if rank not in _updated(window)):
        _add_assertion(draft, posts[rank], "NOPUT")
    for claim in window.claims.open:
        claim.over_for.add(claim.target)
    for rank in posts:
        draft.sync(window, rank, "test" if dice.uses("test", 0.3) else "wait")
        window.stale.discard(rank)
        if dice.uses("loads", 0.7):
            draft.add(rank, window.local_access(rank, "load"))
    window.claims.open.clear()
