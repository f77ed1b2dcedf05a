"""The steps of a program that is being generated, in an order in which they could happen."""

from collections.abc import Iterable
from functools import lru_cache

from rmacheck.explore.choices import Choices
from rmacheck.explore.window import DraftWindow
from rmacheck.program.form import WAITS
from rmacheck.script.syntax import Line, Part, Place, Statement
from rmacheck.standard.tables import CALLS

_LONG = 0.02  # the share of programs with long epochs, which are slow to validate
_MOST_UNORDERED = 3  # turns of a call whose window keeps no order


@lru_cache(maxsize=1 << 12)
def _sync_line(window: str, rank: int, verb: str, peers: tuple[int, ...], flags: tuple[str, ...]) -> Line:
    return Line((rank,), (Part((Statement(verb, peers=tuple(map(str, peers)), flags=flags, on=window),)),))


class Draft:
    def __init__(self, rng: Choices, ranks: int, *, threaded: bool) -> None:
        self.rng, self.ranks, self._threaded = rng, ranks, threaded
        self.lines: list[Line] = []
        self.since_barrier: set[str] = set()  # the windows that were used
        self._requesting: set[int] = set()

    def add(self, rank: int, *statements: Statement | None) -> None:
        self.lines += [Line((rank,), (Part((statement,)),)) for statement in statements if statement]

    def sync(self, window: DraftWindow, rank: int, verb: str, peers: Iterable[int] = (), *flags: str) -> None:
        self.lines.append(_sync_line(window.name, rank, verb, tuple(peers), flags))
        self.since_barrier.add(window.name)
        if not verb.startswith("flush"):
            window.stored.discard(rank)

    def barrier(self) -> None:
        self.lines.append(Line(None, (Part((Statement("barrier"),)),)))
        self.since_barrier.clear()

    def maybe_pause(self, rank: int, probability: float = 0.15) -> None:
        if self.rng.uses("pauses", 0.5, probability):
            self.add(rank, Statement("pause", values=(self.rng.randint(1, 2),)))

    def asserted(self, *names: str, true: bool = True) -> list[str]:
        """Returns some of these assertions, or none unless they are `true`."""
        return [name for name in names if true and self.rng.uses("assertions", 0.4, 0.6)]

    def maybe_wait(self, rank: int, probability: float = 0.5) -> None:
        if rank in self._requesting and self.rng.chance(probability):
            self.add(rank, Statement("wait_requests", by=self.rng.choice(WAITS)))
            self._requesting.remove(rank)

    def _loop(self, window: DraftWindow, rank: int, target: int, *, passive: bool, in_thread: bool) -> Part | None:
        rng = self.rng
        times = rng.choice([70, 300]) if rng.allows("long epochs", _LONG) and not in_thread else rng.randint(2, 10)
        times = min(times, _MOST_UNORDERED) if "accumulate_ordering" in dict(window.info) else times
        if not (call := window.call(rank, target, passive=passive, times=times, solitary=True)):
            return None
        steps = [call]
        if passive and times <= 10 and rng.chance(0.5):
            steps.append(Statement(rng.choice(["flush", "flush_local"]), peers=(str(target),), on=window.name))
        if CALLS[call.verb].request and in_thread:
            steps.append(Statement("wait_requests"))
        elif CALLS[call.verb].request:
            self._requesting.add(rank)
        return Part(tuple(steps), times)

    def calls(self, window: DraftWindow, rank: int, targets: list[int], *, passive: bool = False) -> None:
        """A few calls to these targets, in an epoch that is open."""
        rng = self.rng
        for _ in range(rng.choice([1, 1, 2, 3]) if targets else 0):
            threads = rng.randint(2, 3) if self._threaded and rng.uses("threads", 0.6, 0.3) else 0
            if threads or rng.uses("repeats", 0.15, 0.3) or rng.uses("long epochs", _LONG, 0.15):
                loops = [
                    self._loop(window, rank, rng.choice(targets), passive=passive, in_thread=bool(threads))
                    for _ in range(threads or 1)
                ]
                self.lines += [Line((rank,), tuple(filter(None, loops)))] if any(loops) else []
            elif call := window.call(rank, rng.choice(targets), passive=passive):
                self.add(rank, call)
                self._requesting |= {rank} if CALLS[call.verb].request else set()

    def own_memory(self, window: DraftWindow, rank: int) -> None:
        """What an owner may do while no call can reach it."""
        self.add(rank, window.local_access(rank, "store"), *window.attachments(rank))

    def free(self, window: DraftWindow) -> None:
        """Once Win_free returns, memory that was the owner's own holds all updates."""
        for rank in window.members:
            self.maybe_wait(rank, 1)
            loads = (Statement("load", Place(variable.name)) for variable in window.plan().variables)
            self.add(rank, Statement("free", on=window.name), *loads)

    def targets(self, rank: int, among: list[int]) -> list[int]:
        return [target for target in among if target != rank or self.rng.allows("self", 0.4)]
