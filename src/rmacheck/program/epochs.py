"""One rank's state in one window, and the rules for its synchronisation calls that need no other rank."""

from dataclasses import dataclass, field
from typing import NamedTuple

from rmacheck.program.events import Access, Clock, Event, Exposure, Lock, Trace, joined
from rmacheck.program.form import OWN, Ranks, Sync, Window
from rmacheck.program.formula import evaluate

ASSERTIONS = {
    "fence": ("NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED"),
    "post": ("NOCHECK", "NOSTORE", "NOPUT"),
    "start": ("NOCHECK",),
    "lock": ("NOCHECK",),
    "lock_all": ("NOCHECK",),
}
TOO_MANY_STEPS = "its ranks take too many steps"
FLUSHES = ("flush", "flush_all", "flush_local", "flush_local_all")


def asserts(event: Event | None, assertion: str) -> bool:
    return event is not None and isinstance(event.step, Sync) and assertion in event.step.assertions


class Pending(NamedTuple):
    """A call that is not yet complete at its target."""

    remote: Access
    local: list[Access]  # of its buffers

    def finish_at_origin(self, event: Event) -> None:
        if not self.remote.done_at_origin:
            self.remote.done_at_origin = event
            for access in self.local if self.remote.writes else (*self.local, self.remote):
                access.ends.append(event)
            if self.remote.reads:
                self.shows_lock_held(event)

    def shows_lock_held(self, event: Event) -> None:
        """Once a call has reached an element of its target, its lock must have been granted."""
        if (lock := self.remote.lock) and self.remote.elements:
            lock.held = lock.held or event


@dataclass
class Epochs:
    window: Window
    rank: int
    members: Ranks
    trace: Trace
    refreshed: Clock
    synced: Event | None = None  # the latest fence or sync, which concern the memory of all ranks
    fences: int = 0
    fence: Event | None = None  # the latest
    other_mode: Event | None = None  # the latest call of another mode since that fence
    start: Event | None = None
    posts_seen: dict[int, Event] = field(default_factory=dict)  # by the open start, for each target
    exposure: Exposure | None = None  # by a post
    locks: dict[int, Lock] = field(default_factory=dict)
    locks_all: bool = False
    pending: list[Pending] = field(default_factory=list)
    unpublished: list[Access] = field(default_factory=list)
    stored: Event | None = None  # since the last synchronisation
    freed: Event | None = None

    @property
    def fenced(self) -> bool:
        """Whether a call now would lie in a fence epoch."""
        return self.fence is not None and not asserts(self.fence, "NOSUCCEED") and not self.other_mode

    def peers(self, event: Event) -> Ranks:
        """Those that a synchronisation call names."""
        assert isinstance(event.step, Sync)
        return tuple([self.rank if peer == OWN else int(evaluate(peer, event.variables)) for peer in event.step.peers])

    def open_epoch(self) -> Event | None:
        """The call that opened an epoch of post, start or lock that is still open."""
        opened = [
            self.start,
            self.exposure.opened if self.exposure else None,
            *(lock.taken for lock in self.locks.values()),
        ]
        return next(filter(None, opened), None)

    def publish(self, event: Event, owners: Ranks) -> None:
        """Publishes this rank's loads and stores in the memory of these ranks."""
        for access in self.unpublished:
            access.published = event if access.owner in owners else None
        self.unpublished = [access for access in self.unpublished if not access.published]

    def sync(self, event: Event) -> None:
        self.publish(event, self.members)
        self.synced, self.refreshed = event, event.sure

    def refreshed_for(self, owner: int) -> Clock:
        """What a load or store in this rank's memory is sure to see."""
        if owner == self.rank:
            return self.refreshed
        calls = filter(None, (self.synced, self.locks[owner].taken if owner in self.locks else None))
        return joined((0,) * len(self.refreshed), *(call.sure for call in calls))

    def check_call(self, step: Sync, event: Event) -> None:
        """The rules that every synchronisation call keeps."""
        breach, peers = self.trace.breach, self.peers(event)
        if step.assertions and (wrong := set(step.assertions) - set(ASSERTIONS.get(step.name, ()))):
            breach("USE-ASSERT", f"{step.name} does not take {min(wrong)}", event)
        if "NOSTORE" in step.assertions and self.stored:
            breach("USE-ASSERT", "NOSTORE is false: this rank has stored to the window", event, self.stored)
        if "NOSTORE" in step.assertions and self.rank in self.window.queried:
            breach("OPEN-SHARED-ORDER", "NOSTORE is given for memory that other ranks load or store", event)
        if not set(peers) <= set(self.members) or len(set(peers)) < len(peers):
            breach("USE-GROUP", f"{step.name} names a rank twice, or one that is not in the window's group", event)
        if step.name in ("post", "start", "lock", "lock_all"):
            if self.fenced and self.pending:
                says = f"a fence must complete the calls before this {step.name}"
                breach("USE-EPOCH", says, event, self.pending[0].remote.event)
            self.other_mode = event
        if step.name not in FLUSHES:
            self.stored = None

    def lock(self, step: Sync, event: Event) -> None:
        targets = self.members if step.name == "lock_all" else self.peers(event)
        overlapping = (lock.taken for target, lock in self.locks.items() if target in targets or self.locks_all)
        if earlier := self.start or next(overlapping, None):
            return self.trace.breach("USE-EPOCH", "an access epoch is open already", event, earlier)
        if ("no_locks", "true") in self.window.info:
            self.trace.breach("USE-ASSERT", "the window was made with no_locks", event)
        self.locks_all = step.name == "lock_all"
        for target in targets:
            self.locks[target] = Lock(self.window.name, target, step.exclusive, "NOCHECK" in step.assertions, event)
            self.trace.locks.append(self.locks[target])
        if self.rank in targets:
            self.refreshed, self.locks[self.rank].held = event.sure, event

    def unlock(self, step: Sync, event: Event) -> None:
        everyone = step.name == "unlock_all"
        targets = self.members if everyone else self.peers(event)
        if everyone != self.locks_all or not set(targets) <= self.locks.keys():
            return self.trace.breach("USE-EPOCH", f"no {step.name[2:]} is open for this {step.name}", event)
        self.finish(targets, event, at_target=True)
        for target in targets:
            self.locks.pop(target).released = event
        self.locks_all = False
        self.publish(event, targets)

    def flush(self, step: Sync, event: Event) -> None:
        targets = self.peers(event) or tuple(self.locks)
        if not targets or not set(targets) <= self.locks.keys():
            return self.trace.breach("USE-PASSIVE-ONLY", f"{step.name} needs a lock that covers it", event)
        if step.name == "sync":
            self.sync(event)
        else:
            self.finish(targets, event, at_target="local" not in step.name)

    def finish(self, targets: Ranks, event: Event, *, at_target: bool) -> None:
        for target in targets:
            self.locks[target].first_flush = self.locks[target].first_flush or event
        left = []
        self.trace.work.spend(len(self.pending) // 2, TOO_MANY_STEPS)
        for call in self.pending:
            covered = call.remote.owner in targets or call.remote.owner < 0
            if finishes := covered and call.remote.event.precedes(event.sure):
                call.finish_at_origin(event)
            if finishes and at_target:
                call.remote.ends.append(event)
                call.shows_lock_held(event)
            else:
                left.append(call)
        self.pending = left

    def wait_for_requests(self, requests: list[Access], event: Event) -> None:
        for target, lock in self.locks.items():
            if any(access.owner == target for access in requests):
                lock.first_flush = lock.first_flush or event
        self.trace.work.spend(len(self.pending) // 4, TOO_MANY_STEPS)
        awaited = set(requests)
        for call in self.pending:
            if call.remote in awaited:
                call.finish_at_origin(event)
