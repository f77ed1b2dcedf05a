"""A thread that notices when this rank stops making progress. MPI calls release the GIL, so it can run."""

import threading
import time
from collections.abc import Callable

from rmacheck.cases.timeouts import allowance
from rmacheck.ranks.runner import Runner

_TICK = 0.25


def watch(runner: Runner, seconds: float, on_stall: Callable[[float], None], on_progress: Callable[[], None]) -> None:
    def loop() -> None:
        steps, stalled = runner.steps, 0.0
        while True:
            # Counting ticks, not the clock, keeps a suspended machine from looking like a hang.
            time.sleep(_TICK)
            stalled += _TICK
            if runner.steps != steps or not runner.busy:
                steps, stalled = runner.steps, 0.0
                on_progress()
            elif stalled > allowance(seconds, runner.current, len(runner.world.hosts)):
                on_stall(stalled)

    threading.Thread(target=loop, name="rmacheck watchdog", daemon=True).start()
