"""A launch under `rmacheck run`: the launcher gives the order of cases, and rank 0 writes the journal."""

import ctypes
import gc
import os
import platform
import sys
import threading
import traceback
from pathlib import Path
from typing import NoReturn

from mpi4py import MPI

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.cases.scripts import add_script, scripts_in
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.execute.errors import describe_error
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.session import Session, why_left
from rmacheck.ranks.watchdog import watch
from rmacheck.results.journal import LEFT_A_CASE, OWN_ERROR, JournalWriter, Orders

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


def _leave_on(error: BaseException) -> NoReturn:
    """An exception has left this rank out of step with the others, so the launch cannot go on."""
    if isinstance(error, MPI.Exception):
        _leave(f"rmacheck: an MPI call outside the epoch failed with {describe_error(error)}")
    _leave(f"{OWN_ERROR}\n{''.join(traceback.format_exception(error))}")


class SupervisedSession(Session):
    def __init__(self, orders_file: Path) -> None:
        super().__init__()
        # One reader and one writer, however many ranks share the file system.
        self._orders = Orders.parse(self.world.comm.bcast(orders_file.read_text() if self.world.rank == 0 else None))
        self.items = list(self._orders.items)
        for text in self._orders.scripts:
            add_script(*scripts_in(text, Path()))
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
        super().record(case, outcome)
        if self._journal:
            self._journal.outcome(outcome)

    def phase(self, name: str | None) -> None:
        if self._journal:
            self._journal.event(phase=name)

    def begin(self, item: Item) -> None:
        windows = self._runner.windows
        if windows.abandoned_bytes > min(_MOST_ABANDONED, windows.room // 2):
            self.finish()
        self._take_up(list(map(item.case, self._orders.items[item].split())))

    def conclude(self, error: BaseException | None) -> None:
        reason = why_left(error := self.beyond_the_cases(error))
        if not reason:
            assert error
            _leave_on(error)
        if self._runner.current:
            _leave(f"{LEFT_A_CASE} {' '.join(reason.split())}")
        self._give_the_rest(not_run(self._vote(reason) or reason, "test"))

    def finish(self) -> NoReturn:
        try:
            self._runner.windows.free_all()
        except MPI.Exception as error:
            _leave_on(error)
        self.phase("MPI_Finalize")
        finalizing = self._runner.windows.may_finalize
        if finalizing:
            MPI.Finalize()
        if self._journal:
            self._journal.event(done=True, finalized=finalizing)
        if finalizing:
            # Tearing pytest down takes time, but C's exit handlers must run: in one, MPICH takes leave of its launcher.
            ctypes.CDLL(None).exit(0)
        self.world.comm.Barrier()  # the first rank to leave gets the others killed
        os._exit(0)
