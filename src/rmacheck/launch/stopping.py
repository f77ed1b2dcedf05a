"""When a run must stop early: on a signal, or at its time limit."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stop:
    def __init__(self) -> None:
        self.deadline = math.inf  # on the monotonic clock
        self.signal: str | None = None

    @property
    def reason(self) -> str | None:
        if self.signal:
            return f"interrupted by {self.signal}"
        return "the time limit was reached" if time.monotonic() > self.deadline else None

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Signals are only noted, so that clean-up and the report are never cut short."""

        def note(number: int, _: object) -> None:
            self.signal = signal.Signals(number).name

        # Under nohup, a hang-up is meant to pass unnoticed.
        hang_up = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
        before = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM, *hang_up)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
