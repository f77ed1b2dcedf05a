"""What the launcher starts in each rank under `rmacheck explore`: it runs programs as they are handed over."""

import faulthandler
import gc
import pickle
import sys
import threading
import time
from pathlib import Path

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.execute.world import World
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.leaving import finish, leave, leave_on, leave_with_launcher
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch
from rmacheck.results.errands import Compiled, errand_file, journal_file
from rmacheck.results.journal import JournalWriter

_NAP = 0.001
_PATIENCE = 6  # times the launcher's: this watchdog only matters if the launcher cannot reach the rank


class _Rank:
    def __init__(self, folder: Path, timeout: float) -> None:
        self._folder, self._world = folder, World()
        self._runner, self._failed = Runner(self._world, self), False
        processes = self._world.comm.gather(describe_process())
        self._journal = JournalWriter(journal_file(folder)) if self._world.rank == 0 else None
        if self._journal:
            self._journal.event(processes=processes)
            threading.Thread(target=leave_with_launcher, daemon=True).start()
        watch(self._runner, _PATIENCE * timeout, lambda _: leave("rmacheck: no progress"), lambda: None)

    def record(self, case: Case, outcome: Outcome) -> None:
        self._failed = outcome["verdict"] in FAILING
        if self._journal:
            self._journal.outcome(outcome)
            if len(set(self._world.hosts)) > 1:
                self._journal.publish()

    def phase(self, name: str | None) -> None:
        if self._journal:
            self._journal.event(phase=name)

    def _errand(self, number: int) -> list[Compiled]:
        """Waiting ranks sleep, and leave the cores to the launcher, which is making the next programs."""
        data, path = None, errand_file(self._folder, number)
        if self._journal:
            # NFS may remember that a name was missing, so the folder is listed.
            while path not in self._folder.iterdir():
                time.sleep(_NAP)
            data = path.read_bytes()
            path.unlink()
        arrival = self._world.comm.Ibarrier()
        while not arrival.Test():
            time.sleep(_NAP)
        programs: list[Compiled] = pickle.loads(self._world.comm.bcast(data))
        return programs

    def serve(self) -> None:
        self.phase(None)
        number = 0
        while programs := self._errand(number := number + 1):
            self._runner.busy = True
            for script, program in programs:
                with registered(script):
                    for trial in self._runner.trials([program_case(script.name, {})], program):
                        trial.run()
                if self._failed:
                    break
            self._runner.busy = False
        finish(self._world, self._runner.windows, self._journal)


if __name__ == "__main__":
    faulthandler.enable(all_threads=False)
    gc.freeze()
    gc.set_threshold(100_000)
    try:
        _Rank(Path(sys.argv[1]), float(sys.argv[2])).serve()
    except Exception as error:
        leave_on(error)
