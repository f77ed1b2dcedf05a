"""Follows all ranks of a program together, and records what each access is sure to come after."""

from collections.abc import Generator, Iterable
from functools import lru_cache
from typing import assert_never

import numpy as np

from rmacheck.program import form
from rmacheck.program.arguments import as_call
from rmacheck.program.epochs import TOO_MANY_STEPS, Epochs, Pending, asserts
from rmacheck.program.events import Access, Breach, Clock, Event, Trace, joined
from rmacheck.program.form import OWN, PROC_NULL, Argument, Call, Poll, Program, Step, Sync
from rmacheck.program.formula import Variables, evaluate
from rmacheck.program.loops import holds_only, turns_of
from rmacheck.program.meeting import Meetings, Ready
from rmacheck.program.touches import value_so_far
from rmacheck.standard.layout import Shape
from rmacheck.standard.tables import CALLS

Blocking = Generator[Ready, None, None]


@lru_cache(maxsize=1 << 12)
def _bits(shape: Shape, distances: tuple[int, ...]) -> int:
    """One bit for each element of buffers at these distances from the first, counted from the shape's lower bound."""
    if shape.is_plain and len(distances) == 1:
        return (1 << shape.elements) - 1
    low, high = shape.bounds
    held = np.zeros(distances[-1] + high - low + 1, bool)
    held[np.add.outer(distances, shape.offsets - low)] = True
    return int.from_bytes(np.packbits(held, bitorder="little").tobytes(), "little")


def _access(kind: str, event: Event, owner: int, argument: Argument, times: int, op: str | None = None) -> Access:
    """A call's access to one of its buffers, in as many turns as the event stands for."""
    at, shape = evaluate(argument.at, event.variables), argument.shape
    if times == 1 and isinstance(at, int):
        elements = _bits(shape, (0,)) << at + shape.bounds[0]
        return Access(kind, event, owner, argument.array, elements, event.sure, starts=(at,), op=op)
    starts = tuple(np.unique(at).tolist())
    elements = _bits(shape, tuple(start - starts[0] for start in starts)) << starts[0] + shape.bounds[0]
    overlaps = times > 1 and elements.bit_count() < times * shape.elements
    return Access(
        kind, event, owner, argument.array, elements, event.sure, starts=starts, op=op, overlaps_itself=overlaps
    )


class _Thread:
    """Takes steps for one rank, or for one of its threads."""

    def __init__(self, follower: "_Follower", rank: int, number: int, sure: Clock, may: Clock) -> None:
        self._follower, self._program, self._trace = follower, follower.program, follower.trace
        self.rank, self._number, self.sure, self.may = rank, number, sure, may
        self.latest: Event | None = None
        self.requests: list[Access] = []

    def _next_event(self, step: Step, top: int, variables: Variables) -> Event:
        self._trace.work.spend(36 if isinstance(step, Call) else 14, TOO_MANY_STEPS)
        own, tick = self._number, self.sure[self._number] + 1
        self.sure = (*self.sure[:own], tick, *self.sure[own + 1 :])
        self.may = (*self.may[:own], tick, *self.may[own + 1 :])
        self.latest = Event(step, top, self.rank, own, tick, variables, self.sure, self.may)
        return self.latest

    def take(self, steps: Iterable[Step], variables: Variables, top: int | None = None) -> Blocking:
        for position, step in enumerate(steps):
            if step.ranks is not None and self.rank not in step.ranks:
                continue
            event = self._next_event(step, position if top is None else top, variables)
            sure, may = event.sure, event.may
            yield from self._step(step, event)
            if event.sure is not sure or event.may is not may:
                self.sure, self.may = joined(self.sure, event.sure), joined(self.may, event.may)

    def _step(self, step: Step, event: Event) -> Blocking:
        program, meetings = self._program, self._follower.meetings
        match step:
            case Call():
                self._call(step, event)
            case Poll():
                yield from self._poll(step, event)
            case Sync():
                yield from self._sync(step, event)
            case form.Free():
                if state := self._state(step.window, event):
                    yield meetings.collective(step, event, state.members)
            case form.Barrier() | form.Release():
                yield meetings.collective(step, event, tuple(range(program.ranks)))
            case form.Message():
                yield meetings.message(step, event)
            case form.Wait():
                for window in program.windows:
                    if state := self._follower.epochs.get((window.name, self.rank)):
                        state.wait_for_requests(self.requests, event)
                self.requests = []
            case form.Store():
                self._local("store", event, step.array, step.at, step.contents.length)
            case form.Load():
                self._local("load", event, step.array, step.at, step.expected.length)
            case form.Reuse():
                self._local("store", event, step.array)
            case form.Attach():
                if self._state(program.arrays[step.array].window or "", event):
                    self._trace.attaches.append(event)
                    self._local("load" if step.detaches else "attach", event, step.array)
            case form.Repeat() | form.If():
                yield from self._nested(step, event)
            case form.Threads():
                self._threads(step, event)
            case form.Note():
                if result := step.call.arguments.result:
                    self._noted(result, event)
            case form.Pause() | form.FreeTypes() | form.Progress():
                pass
            case form.Assign() | form.While():
                raise AssertionError("a program with registers is followed through its schedules")
            case _:
                assert_never(step)

    def _nested(self, step: form.Repeat | form.If, event: Event) -> Blocking:
        variables = event.variables
        if not self._follower.turn_by_turn and (holds_only(Call, step) or holds_only(form.Note, step)):
            for turns in turns_of(step, dict(variables)):
                inner = self._next_event(turns.step, event.top, turns.variables)
                if isinstance(turns.step, Call):
                    self._call(turns.step, inner, len(turns.order))
                else:
                    yield from self._step(turns.step, inner)
        elif isinstance(step, form.If):
            body = step.steps if evaluate(step.condition, variables) else step.otherwise
            yield from self.take(body, variables, event.top)
        else:
            for turn in range(step.times):
                yield from self.take(step.steps, {**variables, step.variable: turn}, event.top)

    def _noted(self, result: Argument, event: Event) -> None:
        reading = _access("load", event, self.rank, result, 1)
        reading.ends.append(event)
        self._trace.accesses.append(reading)

    def _threads(self, step: form.Threads, event: Event) -> None:
        if not self._program.threaded:
            self._trace.breach("USE-THREADS", "threads need MPI_THREAD_MULTIPLE", event)
        for number, body in enumerate(step.bodies, 1):
            for inner in form.flattened(body):
                flushes = isinstance(inner, Sync) and inner.name.startswith("flush")
                if not (
                    flushes
                    or isinstance(
                        inner, Call | form.Wait | form.Repeat | form.If | form.Note | form.Pause | form.Progress
                    )
                ):
                    return self._trace.breach("USE-THREADS", "a thread may only issue, flush and wait", event)
            thread = _Thread(self._follower, self.rank, number * self._program.ranks + self.rank, self.sure, self.may)
            list(thread.take(body, event.variables, event.top))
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
        named = event.step.owner if isinstance(event.step, form.Store | form.Load) else None
        owner = self.rank if named is None else named
        if array.ranks is not None and owner not in array.ranks:
            return None if named is None else self._trace.breach("USE-FIT", f"rank {owner} has no {name}", event)
        count = array.length if count is None else count
        if not 0 <= first <= array.length - count:
            return self._trace.breach("USE-FIT", f"this reaches outside {name}", event)
        access = Access(kind, event, owner, name, ((1 << count) - 1) << first, event.sure, [event])
        if array.window:
            state = self._follower.epochs.get((array.window, self.rank))
            if state is None:
                return self._trace.breach("USE-GROUP", f"rank {self.rank} has no {name}", event)
            if state.freed and state.window.kind in ("allocate", "shared"):
                return self._trace.breach("USE-FREE", "this memory was freed with its window", event, state.freed)
            access.refreshed, access.fences = state.refreshed_for(owner), state.fences
            access.lock = state.locks.get(owner)
            if state.freed:
                access.start = joined(access.start, state.refreshed)
            state.unpublished.append(access)
            if access.writes:
                state.stored = event
        self._trace.accesses.append(access)

    def _reach(self, step: Call | Poll, event: Event, times: int) -> tuple[Epochs, Access] | None:
        """The access at the target, if the call lies in an epoch."""
        state, breach = self._state(step.window, event), self._trace.breach
        if not state:
            return None
        name, op = as_call(step)
        row, owner = CALLS[name], self.rank if step.peer == OWN else int(evaluate(step.peer, event.variables))
        if owner != PROC_NULL and owner not in state.members:
            breach("USE-GROUP", f"rank {owner} is not in the group of the window {step.window}", event)
            return None
        kind = "accumulate" if row.atomic else "get" if row.fetches else "put"
        access = _access(kind, event, owner, step.arguments.target, times, row.effect(op))
        access.call, access.fetches = step, row.fetches
        access.lock, access.fences = state.locks.get(owner), state.fences
        if access.lock or (owner == PROC_NULL and state.locks):
            return state, access
        if isinstance(step, Poll) or row.request:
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

    def _call(self, step: Call, event: Event, times: int = 1) -> None:
        if not (reached := self._reach(step, event, times)):
            return
        state, remote = reached
        local = [
            _access("store" if argument is step.arguments.result else "load", event, self.rank, argument, times)
            for argument in step.arguments.local
        ]
        self._trace.accesses += [*local, remote] if remote.owner != PROC_NULL else local
        state.pending.append(Pending(remote, local))
        if CALLS[step.name].request:
            self.requests.append(remote)

    def _poll(self, step: Poll, event: Event) -> Blocking:
        if not (reached := self._reach(step, event, 1)):
            return
        state, poll = reached
        # The flush after its first fetch completes the earlier calls to that target.
        state.finish((poll.owner,), self._next_event(step, event.top, event.variables), at_target=True)
        end = self._next_event(step, event.top, event.variables)

        def ready() -> bool:
            """Asked only once nobody else can move, so that every update that does not wait for it is known."""
            if not self._follower.at_rest:
                return False
            meeting = [
                access
                for access in self._trace.accesses
                if (access.owner, access.array) == (poll.owner, poll.array) and access.elements & poll.elements
            ]
            self._trace.work.spend(len(self._trace.accesses) // 8 + 6 * len(meeting), TOO_MANY_STEPS)
            updates = [access for access in meeting if access.remote and access.writes]
            if not all(update.ends for update in updates) or value_so_far(self._program, poll, meeting) != step.until:
                return False
            for update in updates:
                update.seen_by.append(poll)
                end.sure, end.may = joined(end.sure, update.event.sure), joined(end.may, update.ends[-1].may)
            return True

        yield ready
        poll.ends.append(end)
        self._trace.accesses.append(poll)
        self.sure, self.may = end.sure, end.may


class _Follower:
    def __init__(self, program: Program, trace: Trace, turn_by_turn: bool) -> None:
        self.program, self.trace, self.turn_by_turn, self.at_rest = program, trace, turn_by_turn, False
        threads = [len(step.bodies) for step in form.flattened(program.steps) if isinstance(step, form.Threads)]
        start = (0,) * program.ranks * (1 + max(threads, default=0))
        self.epochs = {
            (window.name, rank): Epochs(window, rank, members, self.trace, start)
            for window in program.windows
            for members in [window.ranks or tuple(range(program.ranks))]
            for rank in members
        }
        self.meetings = Meetings(self.trace, self.epochs)
        self._start = start

    def run(self) -> None:
        # Not kept in `self`, where they would make a cycle that holds the whole trace until the collector runs.
        ranks = [_Thread(self, rank, rank, self._start, self._start) for rank in range(self.program.ranks)]
        running = {rank: rank.take(self.program.steps, {"rank": rank.rank}) for rank in ranks}
        blocked: dict[_Thread, Ready] = dict.fromkeys(running, lambda: True)
        while blocked:
            movable = next((rank for rank, ready in blocked.items() if ready()), None)
            if movable is None and self.at_rest:
                self._stuck([rank.latest for rank in blocked if rank.latest])
                return
            self.at_rest = movable is None
            if movable and (ready := next(running[movable], None)):
                blocked[movable] = ready
            elif movable:
                del blocked[movable]
        self._check_ends(ranks)

    def _stuck(self, events: list[Event]) -> None:
        starts = [event for event in events if isinstance(event.step, Sync) and event.step.name == "start"]

        def blame(event: Event) -> tuple[int, str, str]:
            match event.step:
                case Poll():
                    return 0, "USE-PROGRESS", "no flushed update gives this poll its value"
                case Sync(name="start") if len(starts) == len(events) > 1:
                    return 1, "USE-PSCW-ORDER", "these starts wait for posts that come only after them"
                case Sync(name="wait" | "test") if self.epochs[event.step.window, event.rank].start:
                    return 1, "USE-PSCW-ORDER", "this wait may never end while its rank has yet to complete"
                case Sync(name="start"):
                    return 1, "USE-MATCH", "no post can match this start"
                case Sync(name="wait" | "test"):
                    return 2, "USE-MATCH", "not every rank of the post's group can reach a matching complete"
                case form.Message():
                    return 2, "USE-MATCH", "no rank can reach the other end of this message"
            return (
                4 if isinstance(event.step, form.Barrier) else 3,
                "USE-MATCH",
                "not every rank can reach this collective call",
            )

        first, *others = sorted(events, key=lambda event: (blame(event)[0], event.top))
        self.trace.breach(*blame(first)[1:], first, *others[:1])

    def _check_ends(self, ranks: list[_Thread]) -> None:
        for state in self.epochs.values():
            left = state.open_epoch() or next((call.remote.event for call in state.pending), None)
            if left and not state.freed:
                self.trace.breach("USE-FREE", "this epoch is never closed", left)
        for request in (rank.requests[0] for rank in ranks if rank.requests):
            self.trace.breach("USE-REQUEST", "nothing waits for the request of this call", request.event)


def follow(program: Program, trace: Trace, *, turn_by_turn: bool) -> list[Breach]:
    """Fills the trace. Unless `turn_by_turn`, one access stands for all the turns of a loop that only makes calls."""
    _Follower(program, trace, turn_by_turn).run()
    return trace.breaches
