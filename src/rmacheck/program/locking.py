"""The rules on locks that meet other locks or an exposure epoch."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import combinations

from rmacheck.program.events import Breach, Event, Lock, Trace, breach_by
from rmacheck.program.work import Work

_TOO_MANY_LOCKS = "too many of its locks may meet"


def _released_before(lock: Lock, event: Event) -> bool:
    return bool(lock.released and lock.released.precedes(event.sure))


def _contend(a: Lock, b: Lock) -> bool:
    return a.excludes(b) and not (_released_before(a, b.taken) or _released_before(b, a.taken))


def _deadlock(rivals: dict[Lock, list[Lock]], granted: Callable[[Lock], Event], work: Work) -> list[Lock]:
    """Locks of which each, once held, may be kept until the next is given up."""

    def blockers(wanted: Lock) -> set[Lock]:
        work.spend(sum(1 if wanted.exclusive else len(rivals[rival]) for rival in rivals[wanted]) // 4, _TOO_MANY_LOCKS)
        # A shared lock may have to queue behind an exclusive one, and so wait for all that this one waits for.
        queued = [] if wanted.exclusive else [lock for rival in rivals[wanted] for lock in rivals[rival]]
        return {lock for lock in (*rivals[wanted], *queued) if lock.taken.rank != wanted.taken.rank}

    def needs(held: Lock, wanted: Lock) -> bool:
        grant, own = granted(wanted), granted(held)
        earlier = grant is not own and grant.precedes(own.sure)
        return held is not wanted and bool(held.released and grant.precedes(held.released.may)) and not earlier

    work.spend(len(rivals) ** 2, _TOO_MANY_LOCKS)
    graph = {held: {lock for wanted in rivals if needs(held, wanted) for lock in blockers(wanted)} for held in rivals}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        cycle: list[Lock] = error.args[1]
        return cycle if len(cycle) > 2 else [cycle[0], rivals[cycle[0]][0]]
    return []


def lock_breaches(trace: Trace) -> Iterator[Breach]:
    by_target: dict[tuple[str, int], list[Lock]] = {}
    for lock in trace.locks:
        by_target.setdefault((lock.window, lock.target), []).append(lock)
    work = trace.work
    work.spend(
        sum(len(locks) * (len(locks) + len(trace.exposures)) for locks in by_target.values()) // 4, _TOO_MANY_LOCKS
    )
    for exposure in trace.exposures:
        for lock in by_target.get((exposure.window, exposure.target), ()):
            after = exposure.closed and exposure.closed.precedes(lock.taken.sure)
            if not (after or _released_before(lock, exposure.opened)):
                says = f"rank {lock.target} may be exposed while it is locked; put a barrier between the modes"
                yield breach_by("USE-NO-MIX", says, (lock.taken, exposure.opened))
    rivals: dict[Lock, list[Lock]] = {}
    for a, b in (pair for locks in by_target.values() for pair in combinations(locks, 2) if _contend(*pair)):
        rivals.setdefault(a, []).append(b)
        rivals.setdefault(b, []).append(a)
        if a.unchecked or b.unchecked:
            pair = (a.taken, b.taken) if a.unchecked else (b.taken, a.taken)
            yield breach_by("USE-ASSERT", "NOCHECK is false: another rank may want a conflicting lock", pair)
    # A library may grant a lock when it is called for, or when it is first needed.
    cycle = _deadlock(rivals, lambda lock: lock.taken, work) or _deadlock(
        rivals, lambda lock: lock.first_flush or lock.taken, work
    )
    if cycle:
        says = "this lock may be held while its holder waits for a rank that wants a conflicting one"
        yield breach_by("USE-PROGRESS", says, (cycle[0].taken, cycle[1].taken))
