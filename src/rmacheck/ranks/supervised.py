"""A launch under `rmacheck run`: the launcher gives the order of cases, and rank 0 writes the journal."""

import ctypes
import faulthandler
import gc
import os
import platform
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from mpi4py import MPI

from rmacheck.cases.case import Case, Item, parse_axes
from rmacheck.check.outcome import Outcome
from rmacheck.ranks.epoch import Epoch, describe_error
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch
from rmacheck.ranks.world import World
from rmacheck.results.journal import OWN_ERROR, JournalWriter, Orders

_MOST_ABANDONED = 48 << 20  # bytes of windows, each with its buffers; a fresh launch is the only way to be rid of them
_PATIENCE = 6  # times the launcher's: this watchdog only matters if the launcher cannot reach the rank


def _leave(message: str) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    os._exit(70)


def _leave_with_launcher() -> None:
    """The launcher holds rank 0's input open, so its end means that the launcher was killed."""
    if os.read(0, 1):
        while os.read(0, 4096):
            pass
        os._exit(70)


class SupervisedSession:
    def __init__(self, orders_file: Path) -> None:
        faulthandler.enable(all_threads=False)
        self.world = World()
        # One reader and one writer, however many ranks share the file system.
        self._orders = Orders.parse(self.world.comm.bcast(orders_file.read_text() if self.world.rank == 0 else None))
        self.items = list(self._orders.items)
        self._runner = Runner(self.world, self)
        processes = self.world.comm.gather(describe_process())
        self._journal = JournalWriter(orders_file.with_suffix(".journal")) if self.world.rank == 0 else None
        if self._journal:
            self._journal.event(processes=processes)
            threading.Thread(target=_leave_with_launcher, daemon=True).start()
        watch(self._runner, _PATIENCE * self._orders.timeout, lambda _: _leave("rmacheck: no progress"), self._beat)

    def _beat(self) -> None:
        if self._journal and self._runner.busy:
            self._journal.event(alive=True)
            if platform.node() != self._orders.launcher_host:
                self._journal.publish()

    def start(self) -> None:
        # Cases make many objects and few cycles, and the collector would go through all kept plans each time.
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        self.world.comm.Barrier()
        self._runner.busy = True
        self.phase(None)

    def record(self, case: Case, outcome: Outcome) -> None:
        if self._journal:
            self._journal.outcome(outcome)

    def phase(self, name: str | None) -> None:
        if self._journal:
            self._journal.event(phase=name)

    def trials(self, item: Item) -> Iterator[Epoch]:
        if sum(window.wanted.size for window in self._runner.windows.abandoned) > _MOST_ABANDONED:
            self.finish()
        head = item.suite, item.call, item.op, item.datatype
        return self._runner.trials([Case(*head, parse_axes(text)) for text in self._orders.items[item].split()])

    def conclude(self, error: BaseException | None) -> None:
        """An exception has left this rank out of step with the others, so the launch cannot go on."""
        if isinstance(error, MPI.Exception):
            _leave(f"rmacheck: an MPI call outside the epoch failed with {describe_error(error)}")
        if error:
            _leave(f"{OWN_ERROR}\n{''.join(traceback.format_exception(error))}")

    def finish(self) -> None:
        try:
            self._runner.windows.free_all()
        except MPI.Exception as error:
            self.conclude(error)
        self.phase("MPI_Finalize")
        finalizing = not self._runner.windows.abandoned
        if finalizing:
            MPI.Finalize()
        if self._journal:
            self._journal.event(done=True, finalized=finalizing)
        if not finalizing:
            self.world.comm.Barrier()  # the first rank to leave gets the others killed
            os._exit(0)
        # Tearing pytest down takes time, but C's exit handlers must run: in one, MPICH takes leave of its launcher.
        ctypes.CDLL(None).exit(0)
