"""The steps in which ranks meet: collectives, post and start, and messages. Each is taken as blocking."""

from collections import defaultdict, deque
from collections.abc import Callable

from rmacheck.program.epochs import Epochs, Pending, asserts
from rmacheck.program.events import Event, Exposure, Trace, joined
from rmacheck.program.form import Barrier, Free, Message, Ranks, Release, Sync

Ready = Callable[[], bool]  # whether a blocked step has now ended


def _wait_for(event: Event, others: list[Event], *, surely: bool) -> None:
    event.may = joined(event.may, *[other.may for other in others])
    if surely:
        event.sure = joined(event.sure, *[other.sure for other in others])


class Meetings:
    def __init__(self, trace: Trace, epochs: dict[tuple[str, int], Epochs]) -> None:
        self._trace, self._epochs = trace, epochs
        self._arrived: defaultdict[tuple[str, str | None], dict[int, Event]] = defaultdict(dict)
        # By window, origin and target; or by sender and receiver.
        self._posts: defaultdict[tuple[str, int, int], deque[Event]] = defaultdict(deque)
        self._completes: defaultdict[tuple[str, int, int], deque[tuple[Event, list[Pending]]]] = defaultdict(deque)
        self._sends: dict[tuple[int, int], Event] = {}

    def collective(self, step: Barrier | Release | Sync | Free, event: Event, members: Ranks) -> Ready:
        key = type(step).__name__, None if isinstance(step, Barrier | Release) else step.window
        arrived = self._arrived[key]
        arrived[event.rank] = event
        if len(arrived) == len(members):
            del self._arrived[key]
            surely = isinstance(step, Barrier | Release)  # only these surely hold a rank until the others have come
            _wait_for(event, list(arrived.values()), surely=surely)
            for own in arrived.values():
                own.may, own.sure = event.may, event.sure if surely else own.sure
            if isinstance(step, Sync):
                self._fence(step.window, arrived)
            elif isinstance(step, Free):
                self._free(step.window, arrived)
        return lambda: len(arrived) == len(members)

    def _fence(self, window: str, fences: dict[int, Event]) -> None:
        breach, states = self._trace.breach, [self._epochs[window, rank] for rank in fences]
        calls = [call for state in states for call in state.pending]
        for assertion in ("NOPRECEDE", "NOSUCCEED"):
            given = {asserts(fence, assertion): fence for fence in fences.values()}
            if len(given) > 1:
                breach("USE-ASSERT", f"all ranks or none must give {assertion}", given[True], given[False])
        for state in states:
            fence = fences[state.rank]
            if opened := state.open_epoch():
                breach("USE-EPOCH", "another epoch is open at this fence", fence, opened)
            elif state.other_mode and (call := next((c for c in calls if c.remote.owner == state.rank), None)):
                says = "the target of this call is in another mode during the fence epoch"
                breach("USE-EPOCH", says, call.remote.event, state.other_mode)
            elif state.pending and asserts(fence, "NOPRECEDE"):
                breach("USE-ASSERT", "NOPRECEDE is false: a call is pending", fence, state.pending[0].remote.event)
            for call in state.pending:
                call.finish_at_origin(fence)
                call.remote.ends.append(fences.get(call.remote.owner, fence))
            self._trace.exposures.append(
                Exposure(window, state.rank, state.fence if state.fence and calls else fence, fence)
            )
            state.sync(fence)
            state.fence, state.fences, state.other_mode, state.pending = fence, state.fences + 1, None, []

    def _free(self, window: str, frees: dict[int, Event]) -> None:
        for rank, free in frees.items():
            state = self._epochs[window, rank]
            if opened := state.open_epoch() or next((call.remote.event for call in state.pending), None):
                self._trace.breach("USE-FREE", "an epoch is still open when the window is freed", free, opened)
            state.freed = free
            if ("no_locks", "true") not in state.window.info:
                state.refreshed = joined(*(other.sure for other in frees.values()))

    def post(self, state: Epochs, step: Sync, event: Event) -> None:
        if state.exposure:
            return self._trace.breach("USE-EPOCH", "an exposure epoch is open already", event, state.exposure.opened)
        state.exposure = Exposure(step.window, state.rank, event)
        self._trace.exposures.append(state.exposure)
        state.publish(event, (state.rank,))
        for origin in state.peers(event):
            self._posts[step.window, origin, state.rank].append(event)

    def start(self, state: Epochs, step: Sync, event: Event) -> Ready | None:
        if earlier := state.start or next((lock.taken for lock in state.locks.values()), None):
            self._trace.breach("USE-EPOCH", "an access epoch is open already", event, earlier)
            return None
        queues = {target: self._posts[step.window, state.rank, target] for target in state.peers(event)}

        def ready() -> bool:
            if not all(queues.values()):
                return False
            state.start, state.posts_seen = event, {target: queue.popleft() for target, queue in queues.items()}
            for post in state.posts_seen.values():
                if asserts(post, "NOCHECK") != asserts(event, "NOCHECK"):
                    self._trace.breach("USE-ASSERT", "NOCHECK goes on a start and its posts, or on none", event, post)
                elif asserts(post, "NOCHECK") and not post.precedes(event.sure):
                    self._trace.breach("USE-ASSERT", "NOCHECK is false: the post may come later", event, post)
            _wait_for(event, list(state.posts_seen.values()), surely=False)
            return True

        return ready

    def complete(self, state: Epochs, step: Sync, event: Event) -> None:
        if not state.start:
            return self._trace.breach("USE-EPOCH", "no start is open for this complete", event)
        for call in state.pending:
            call.finish_at_origin(event)
        for target in state.posts_seen:
            calls = [call for call in state.pending if call.remote.owner == target]
            self._completes[step.window, state.rank, target].append((event, calls))
        state.start, state.posts_seen, state.pending = None, {}, []

    def wait(self, state: Epochs, step: Sync, event: Event) -> Ready | None:
        exposure = state.exposure
        if not exposure:
            self._trace.breach("USE-EPOCH", f"no post is open for this {step.name}", event)
            return None
        queues = [self._completes[step.window, origin, state.rank] for origin in state.peers(exposure.opened)]

        def ready() -> bool:
            if not all(queues):
                return False
            completes = [queue.popleft() for queue in queues]
            _wait_for(event, [complete for complete, _ in completes], surely=False)
            # Each origin has called complete, but may still be in it for the sake of its other targets.
            event.sure = joined(event.sure, *[complete.before_its_end for complete, _ in completes])
            for call in (call for _, calls in completes for call in calls):
                call.remote.ends.append(event)
            exposure.closed, state.exposure, state.refreshed = event, None, event.sure
            return True

        return ready

    def message(self, step: Message, event: Event) -> Ready:
        if step.sends:
            self._sends[event.rank, step.peer] = event
            return lambda: (event.rank, step.peer) not in self._sends

        def ready() -> bool:
            if not (send := self._sends.pop((step.peer, event.rank), None)):
                return False
            assert isinstance(send.step, Message)
            if (send.step.poll == "parrived") != (step.poll == "parrived"):
                self._trace.breach("USE-MATCH", "a partitioned message is partitioned at both ends", event, send)
            _wait_for(event, [send], surely=True)
            _wait_for(send, [event], surely=False)
            return True

        return ready
