"""Follows all ranks of a program together, and records what each access is sure to come after."""

from collections.abc import Generator, Iterable
from functools import lru_cache
from typing import assert_never

import numpy as np

from rmacheck.program import form
from rmacheck.program.epochs import Epochs, Pending, asserts
from rmacheck.program.events import Access, Clock, Event, Trace, joined
from rmacheck.program.form import OWN, PROC_NULL, Argument, Call, Poll, Program, Step, Sync
from rmacheck.program.meeting import Meetings, Ready
from rmacheck.program.race import Race
from rmacheck.program.values import value_so_far
from rmacheck.standard.layout import Shape
from rmacheck.standard.tables import RMA_CALLS

Blocking = Generator[Ready, None, None]


@lru_cache(maxsize=1 << 12)
def _bits(shape: Shape, stride: int, times: int) -> int:
    """One bit for each element that `times` buffers of this shape hold, counted from the shape's lower bound."""
    if not shape.levels and times == 1:
        return (1 << shape.elements) - 1
    low, high = shape.bounds
    held = np.zeros((times - 1) * stride + high - low + 1, bool)
    held[np.arange(times)[:, None] * stride + shape.offsets - low] = True
    return int.from_bytes(np.packbits(held, bitorder="little").tobytes(), "little")


def elements_of(argument: Argument, turn: int, times: int = 1) -> int:
    first = argument.at + turn * argument.stride + argument.shape.bounds[0]
    return _bits(argument.shape, argument.stride, times) << max(first, 0)


class _Thread:
    """Takes steps for one rank, or for one of its threads."""

    def __init__(self, follower: "_Follower", rank: int, number: int, sure: Clock, may: Clock) -> None:
        self._follower, self._program, self._trace = follower, follower.program, follower.trace
        self.rank, self._number, self.sure, self.may = rank, number, sure, may
        self.latest: Event | None = None
        self.requests: list[Access] = []

    def take(self, steps: Iterable[Step], top: int | None = None, turn: int = 0, times: int = 1) -> Blocking:
        """With `times`, each step stands for that many turns at once."""
        for position, step in enumerate(steps):
            if step.ranks is not None and self.rank not in step.ranks:
                continue
            own, tick = self._number, self.sure[self._number] + 1
            sure = self.sure = (*self.sure[:own], tick, *self.sure[own + 1 :])
            may = self.may = (*self.may[:own], tick, *self.may[own + 1 :])
            place = position if top is None else top
            event = self.latest = Event(step, place, self.rank, own, tick, turn, sure, may)
            yield from self._step(step, event, times)
            if event.sure is not sure or event.may is not may:
                self.sure, self.may = joined(self.sure, event.sure), joined(self.may, event.may)

    def _step(self, step: Step, event: Event, times: int) -> Blocking:
        program, meetings = self._program, self._follower.meetings
        match step:
            case Call():
                self._call(step, event, times)
            case Poll():
                yield from self._poll(step, event)
            case Sync():
                yield from self._sync(step, event)
            case form.Free():
                if state := self._state(step.window, event):
                    yield meetings.collective(step, event, state.members)
            case form.Barrier():
                yield meetings.collective(step, event, tuple(range(program.ranks)))
            case form.Message():
                yield meetings.message(step, event)
            case form.Wait():
                for window in program.windows:
                    if state := self._follower.epochs.get((window.name, self.rank)):
                        state.wait_for_requests(self.requests, event)
                self.requests = []
            case form.Store():
                self._local("store", event, step.array, step.at, len(step.values))
            case form.Load():
                self._local("load", event, step.array, step.at, len(step.expected))
            case form.Reuse():
                self._local("store", event, step.array)
            case form.Attach():
                self._trace.attaches.append(event)
                self._local("load" if step.detaches else "attach", event, step.array)
            case form.Bulk(action="collect"):
                self._local("load", event, "result")
                self._local("store", event, "origin")
            case form.Bulk():
                holders = program.arrays["target"].ranks
                if holders is None or self.rank in holders:
                    self._local(step.action, event, "target")
            case form.Contend():
                assert isinstance(program.bulk, Race)
                yield from self.take(program.bulk.as_steps(step.window, self.rank), event.top)
            case form.Repeat() if program.bulk:
                yield from self.take(step.steps, event.top, times=step.times)
            case form.Repeat():
                for turn in range(step.times):
                    yield from self.take(step.steps, event.top, turn)
            case form.Threads():
                self._threads(step, event)
            case form.Pause() | form.FreeTypes():
                pass
            case _:
                assert_never(step)

    def _threads(self, step: form.Threads, event: Event) -> None:
        if not self._program.threaded:
            self._trace.breach("USE-THREADS", "threads need MPI_THREAD_MULTIPLE", event)
        for number, body in enumerate(step.bodies, 1):
            for inner in form.flattened(body):
                flushes = isinstance(inner, Sync) and inner.name.startswith("flush")
                if not (flushes or isinstance(inner, Call | form.Wait | form.Repeat | form.Pause)):
                    return self._trace.breach("USE-THREADS", "a thread may only issue, flush and wait", event)
            thread = _Thread(self._follower, self.rank, number * self._program.ranks + self.rank, self.sure, self.may)
            list(thread.take(body, event.top))
            if thread.requests:
                self._trace.breach("USE-REQUEST", "a thread must wait for its own requests", thread.requests[0].event)
            event.sure, event.may = joined(event.sure, thread.sure), joined(event.may, thread.may)

    def _state(self, window: str, event: Event) -> Epochs | None:
        state = self._follower.epochs.get((window, self.rank))
        if state is None:
            self._trace.breach("USE-GROUP", f"rank {self.rank} is not in the group of the window {window}", event)
        elif state.freed:
            self._trace.breach("USE-FREE", "the window has been freed", event, state.freed)
            return None
        return state

    def _sync(self, step: Sync, event: Event) -> Blocking:
        meetings, state = self._follower.meetings, self._state(step.window, event)
        if not state:
            return
        state.check_call(step, event)
        ready = None
        match step.name:
            case "fence":
                ready = meetings.collective(step, event, state.members)
            case "post":
                meetings.post(state, step, event)
            case "start":
                ready = meetings.start(state, step, event)
            case "complete":
                meetings.complete(state, step, event)
            case "wait" | "test":
                ready = meetings.wait(state, step, event)
            case "lock" | "lock_all":
                state.lock(step, event)
            case "unlock" | "unlock_all":
                state.unlock(step, event)
            case _:
                state.flush(step, event)
        if ready:
            yield ready

    def _local(self, kind: str, event: Event, name: str, first: int = 0, count: int | None = None) -> None:
        array = self._program.arrays[name]
        count = array.length if count is None else count
        if not 0 <= first <= array.length - count:
            return self._trace.breach("USE-FIT", f"this reaches outside {name}", event)
        access = Access(kind, event, self.rank, name, ((1 << count) - 1) << first, event.sure, [event])
        if array.window:
            state = self._follower.epochs.get((array.window, self.rank))
            if state is None:
                return self._trace.breach("USE-GROUP", f"rank {self.rank} has no {name}", event)
            if state.freed and state.window.kind in ("allocate", "shared"):
                return self._trace.breach("USE-FREE", "this memory was freed with its window", event, state.freed)
            access.refreshed, access.lock = state.refreshed, state.locks.get(self.rank)
            if state.freed:
                access.start = joined(access.start, state.refreshed)
            if access.writes:
                state.unpublished.append(access)
                state.stored = event
        self._trace.accesses.append(access)

    def _reach(self, step: Call | Poll, event: Event, times: int) -> tuple[Epochs, Access] | None:
        """The access at the target, if the call lies in an epoch."""
        state, breach = self._state(step.window, event), self._trace.breach
        if not state:
            return None
        name, op = (step.name, step.op) if isinstance(step, Call) else ("fetch_and_op", "NO_OP")
        owner, target = self.rank if step.peer == OWN else step.peer, step.arguments.target
        if owner != PROC_NULL and owner not in state.members:
            breach("USE-GROUP", f"rank {owner} is not in the group of the window {step.window}", event)
            return None
        kind = name if name in ("get", "put") else "accumulate"
        access = Access(kind, event, owner, target.array, elements_of(target, event.turn, times), event.sure, op=op)
        access.call, access.target, access.lock = step, target, state.locks.get(owner)
        if access.lock or (owner == PROC_NULL and state.locks):
            return state, access
        if isinstance(step, Poll) or RMA_CALLS[name].request:
            breach(
                "USE-PASSIVE-ONLY", f"{'poll' if isinstance(step, Poll) else name} needs a lock on its target", event
            )
            return None
        if state.start and (owner in state.posts_seen or owner == PROC_NULL):
            opening = state.posts_seen.get(owner)
        elif state.fenced and not state.open_epoch():
            opening = self._follower.epochs[step.window, owner].fence if owner != PROC_NULL else None
        else:
            breach("USE-EPOCH", "no open access epoch covers the target of this call", event)
            return None
        if opening:
            access.start = joined(access.start, opening.sure)
            if kind != "get" and asserts(opening, "NOPUT"):
                breach("USE-ASSERT", "NOPUT is false: this call updates the window", opening, event)
        return state, access

    def _call(self, step: Call, event: Event, times: int) -> None:
        if not (reached := self._reach(step, event, times)):
            return
        state, remote = reached
        local = [
            Access(kind, event, self.rank, argument.array, elements_of(argument, event.turn, times), event.sure)
            for argument in step.arguments.local
            for kind in ["store" if argument is step.arguments.result else "load"]
        ]
        self._trace.accesses += [*local, remote] if remote.owner != PROC_NULL else local
        state.pending.append(Pending(remote, local))
        if RMA_CALLS[step.name].request:
            self.requests.append(remote)

    def _poll(self, step: Poll, event: Event) -> Blocking:
        if not (reached := self._reach(step, event, 1)):
            return
        state, poll = reached

        def ready() -> bool:
            """Asked only once nobody else can move, so that every update that does not wait for it is known."""
            if not self._follower.at_rest:
                return False
            meeting = [
                access
                for access in self._trace.accesses
                if (access.owner, access.array) == (poll.owner, poll.array) and access.elements & poll.elements
            ]
            updates = [access for access in meeting if access.remote and access.writes]
            if not all(update.ends for update in updates) or value_so_far(self._program, poll, meeting) != step.until:
                return False
            for update in updates:
                update.seen_by.append(event)
                event.sure, event.may = joined(event.sure, update.event.sure), joined(event.may, update.ends[-1].may)
            return True

        yield ready
        poll.ends.append(event)
        self._trace.accesses.append(poll)
        state.flush(Sync(step.window, "flush", (poll.owner,)), event)


class _Follower:
    def __init__(self, program: Program) -> None:
        self.program, self.trace, self.at_rest = program, Trace(), False
        most = max((len(step.bodies) for step in program.steps if isinstance(step, form.Threads)), default=0)
        start = (0,) * program.ranks * (1 + (2 if isinstance(program.bulk, Race) else most))
        self.epochs = {
            (window.name, rank): Epochs(window, rank, members, self.trace, start)
            for window in program.windows
            for members in [window.ranks or tuple(range(program.ranks))]
            for rank in members
        }
        self.meetings = Meetings(self.trace, self.epochs)
        self._start = start

    def run(self) -> Trace:
        # Not kept in `self`, where they would make a cycle that holds the whole trace until the collector runs.
        ranks = [_Thread(self, rank, rank, self._start, self._start) for rank in range(self.program.ranks)]
        running = {rank: rank.take(self.program.steps) for rank in ranks}
        blocked: dict[_Thread, Ready] = dict.fromkeys(running, lambda: True)
        while blocked:
            movable = next((rank for rank, ready in blocked.items() if ready()), None)
            if movable is None and self.at_rest:
                self._stuck([rank.latest for rank in blocked if rank.latest])
                return self.trace
            self.at_rest = movable is None
            if movable and (ready := next(running[movable], None)):
                blocked[movable] = ready
            elif movable:
                del blocked[movable]
        self._check_ends(ranks)
        return self.trace

    def _stuck(self, events: list[Event]) -> None:
        def blame(event: Event) -> tuple[int, str, str]:
            match event.step:
                case Poll():
                    return 0, "USE-PROGRESS", "no flushed update gives this poll its value"
                case Sync(name="start"):
                    return 1, "USE-MATCH", "no post can match this start"
                case Sync(name="wait" | "test"):
                    return 2, "USE-MATCH", "not every rank of the post's group can reach a matching complete"
                case form.Message():
                    return 2, "USE-MATCH", "no rank can reach the other end of this message"
            return (
                3 + isinstance(event.step, form.Barrier),
                "USE-MATCH",
                "not every rank can reach this collective call",
            )

        events.sort(key=lambda event: (blame(event)[0], event.top))
        self.trace.breach(*blame(events[0])[1:], *events[:2])

    def _check_ends(self, ranks: list[_Thread]) -> None:
        for state in self.epochs.values():
            left = state.open_epoch() or next((call.remote.event for call in state.pending), None)
            if left and not state.freed:
                self.trace.breach("USE-FREE", "this epoch is never closed", left)
        for request in (rank.requests[0] for rank in ranks if rank.requests):
            self.trace.breach("USE-REQUEST", "nothing waits for the request of this call", request.event)


def follow(program: Program) -> Trace:
    return _Follower(program).run()
