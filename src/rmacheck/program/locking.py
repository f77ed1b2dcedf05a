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


def _when_called_for(held: Lock, wanted: Lock) -> tuple[Event, Event]:
    return held.taken, wanted.taken


def _when_needed(held: Lock, wanted: Lock) -> tuple[Event, Event]:
    return held.first_flush or held.taken, wanted.first_flush or wanted.taken


def _at_the_worst_time(held: Lock, wanted: Lock) -> tuple[Event, Event]:
    """One rank's locks are still granted in their order."""
    return held.taken, wanted.taken if held.taken.rank == wanted.taken.rank else wanted.first_flush or wanted.taken


def _waits_for_others(lock: Lock) -> bool:
    taken, released = lock.taken, lock.released or lock.taken
    clocks = zip(taken.sure, released.sure, taken.may, released.may)
    return any(a != b or c != d for thread, (a, b, c, d) in enumerate(clocks) if thread != taken.thread)


def _deadlock(
    rivals: dict[Lock, list[Lock]], granted: Callable[[Lock, Lock], tuple[Event, Event]], work: Work
) -> list[Lock]:
    """Locks of which each, once held, may be kept until the next is given up."""

    waiting = set(filter(_waits_for_others, rivals))

    def blockers(wanted: Lock) -> set[Lock]:
        work.spend(sum(1 if wanted.exclusive else len(rivals[rival]) for rival in rivals[wanted]) // 4, _TOO_MANY_LOCKS)
        # A shared lock may have to queue behind an exclusive one, and so wait for all that this one waits for.
        queued = [] if wanted.exclusive else [lock for rival in rivals[wanted] for lock in rivals[rival]]
        return {lock for lock in (*rivals[wanted], *queued) if lock.taken.rank != wanted.taken.rank}

    def needs(held: Lock, wanted: Lock) -> bool:
        if held.taken.rank != wanted.taken.rank and held not in waiting:
            return False
        own, grant = granted(held, wanted)
        earlier = grant is not own and grant.precedes(own.sure)
        return held is not wanted and bool(held.released and grant.precedes(held.released.may)) and not earlier

    work.spend(len(rivals) ** 2 // 2, _TOO_MANY_LOCKS)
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
    # A library may grant a lock when it is called for, when it is first needed, or at any time between.
    for granted in (_when_called_for, _when_needed, _at_the_worst_time) if rivals else ():
        if cycle := _deadlock(rivals, granted, work):
            says = "this lock may be held while its holder waits for a rank that wants a conflicting one"
            yield breach_by("USE-PROGRESS", says, (cycle[0].taken, cycle[1].taken))
            return
