"""The earlier names of launch.worker, until their users have moved."""

from rmacheck.launch.worker import Interrupted, Worker

__all__ = ["Bench", "Interrupted"]


class Bench(Worker):
    clear = Worker.close
    dismiss = Worker.finalize
    run_all = Worker.run_afresh
    heed_signals = Worker.raise_if_interrupted
