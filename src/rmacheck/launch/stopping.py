"""When a run must stop early: on a signal, at its time limit, or at its first failure."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rmacheck.results.run import FAILED_FAST


class Stop:
    def __init__(self) -> None:
        self.deadline = math.inf  # on the monotonic clock
        self.signal: str | None = None
        self.has_failed = False  # under --fail-fast

    @property
    def reason(self) -> str | None:
        if self.signal:
            return f"interrupted by {self.signal}"
        if self.has_failed:
            return FAILED_FAST
        return "the time limit was reached" if time.monotonic() > self.deadline else None

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Signals are only noted, so that clean-up and the report are never cut short."""

        def note(number: int, _: object) -> None:
            self.signal = signal.Signals(number).name

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, a hang-up is meant to pass unnoticed
            numbers.append(signal.SIGHUP)
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                # Python cannot put back a handler that a preloaded library had set, and gives None for it.
                signal.signal(number, signal.SIG_DFL if handler is None else handler)
