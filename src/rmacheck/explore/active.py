"""Generates epochs of fence, and of post and start."""

from collections.abc import Callable

from rmacheck.explore.accesses import PLAIN_READS
from rmacheck.explore.draft import Draft
from rmacheck.explore.window import DraftWindow
from rmacheck.program.epochs import ASSERTIONS
from rmacheck.script.syntax import Statement

_LATE = 3  # milliseconds


def _updated(window: DraftWindow) -> set[int]:
    """NO_OP counts as an update, since the standard does not say that it is none."""
    return {access.target for access in window.accesses.open if access.statement.verb not in PLAIN_READS}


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
        draft.sync(window, rank, "fence", (), *draft.asserted("NOSTORE", true=window.may_assert_nostore(rank)), *common)
    window.accesses.open.clear()
    window.stale.clear()
    return positions


def fences(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None], *, after: bool, before: bool) -> None:
    """`after` and `before` tell whether another mode is used on that side."""
    rng = draft.rng
    opening = _fence(draft, window, *(["NOPRECEDE"] if after else draft.asserted("NOPRECEDE")))
    for left in reversed(range(rng.choice([1, 1, 2, 3]))):
        storing = [rank for rank in window.members if rng.uses("stores", 0.7, 0.25)]
        for rank in window.members:
            if rng.uses("loads", 0.7, 0.3):
                draft.add(rank, window.local_access(rank, "load"))
        for rank in storing:
            draft.own_memory(window, rank)
        for rank in rng.some(window.members) if rng.chance(0.9) else ():
            draft.calls(window, rank, draft.targets(rank, [other for other in window.members if other not in storing]))
        meanwhile()
        for rank in (rank for rank in window.members if rank not in _updated(window)):
            _add_assertion(draft, opening[rank], "NOPUT")
        idle = all(access.statement.verb in ("load", "store") for access in window.accesses.open)
        last = [] if left else ["NOSUCCEED"] if before else draft.asserted("NOSUCCEED")
        opening = _fence(draft, window, *draft.asserted("NOPRECEDE", true=idle), *last)


def posts_and_starts(draft: Draft, window: DraftWindow, meanwhile: Callable[[], None]) -> None:
    """Every rank posts before any starts, and completes before it waits, so nobody waits in a circle."""
    rng, members = draft.rng, window.members
    pairs = [(origin, target) for origin in members for target in draft.targets(origin, members)]
    pairs = rng.sample(pairs, rng.randint(min(len(pairs), len(members) - 1), min(len(pairs), len(members) + 2)))
    unchecked, posts = draft.asserted("NOCHECK"), {}
    late = rng.choice(pairs)[1] if rng.allows("late posts", 0.7) else None
    for rank in members:
        origins = [origin for origin, target in pairs if target == rank]
        if origins or rng.uses("empty groups", 0.15):
            if rank == late:
                draft.add(rank, Statement("pause", values=(_LATE,)))
            # A call that lands before the post is overwritten by this store.
            if rank not in window.stale and (rank == late or rng.uses("stores", 0.7)):
                draft.own_memory(window, rank)
            posts[rank] = len(draft.lines)
            untouched = draft.asserted("NOSTORE", true=window.may_assert_nostore(rank))
            draft.sync(window, rank, "post", origins, *unchecked, *untouched)
    window.accesses.open.clear()
    if unchecked:
        draft.barrier()
    meanwhile()
    for rank in members:
        targets = [target for origin, target in pairs if origin == rank]
        groups = [[target] for target in targets] if rng.chance(0.5) else [targets]
        for group in (group for group in groups if group or rng.uses("empty groups", 0.15)):
            draft.maybe_pause(rank, 0.08)
            draft.sync(window, rank, "start", group, *unchecked)
            draft.calls(window, rank, group if rng.chance(0.9) else [])
            meanwhile()
            draft.sync(window, rank, "complete")
    meanwhile()
    for rank in (rank for rank in posts if rank not in _updated(window)):
        _add_assertion(draft, posts[rank], "NOPUT")
    for access in window.accesses.open:
        access.over_for.add(access.target)
    for rank in posts:
        draft.sync(window, rank, "test" if rng.uses("test", 0.3) else "wait")
        window.stale.discard(rank)
        if rng.uses("loads", 0.7):
            draft.add(rank, window.local_access(rank, "load"))
    window.accesses.open.clear()
