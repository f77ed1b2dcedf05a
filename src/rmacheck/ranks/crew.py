"""What the launcher starts in each rank to explore or diagnose: it runs errands as they are handed over."""

import faulthandler
import gc
import pickle
import sys
import threading
import time
from itertools import count, takewhile
from operator import itemgetter
from pathlib import Path

from rmacheck.cases.case import Case, parse_id, program_case
from rmacheck.cases.scripts import registered
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING
from rmacheck.execute.world import World
from rmacheck.ranks.controls import send_and_receive
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.leaving import finish, leave, leave_on, leave_with_launcher
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch
from rmacheck.results.errands import Compiled, Errand, errand_file, journal_file
from rmacheck.results.journal import JournalWriter

_NAP = 0.0003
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

    def _errands(self, number: int) -> tuple[list[Errand], bool]:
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
        return pickle.loads(self._world.comm.bcast(data))  # type: ignore[no-any-return]

    def _run(self, errand: Errand) -> None:
        if isinstance(errand, Compiled):
            with registered(errand.script):
                for trial in self._runner.trials([program_case(errand.script.name, {})], errand.program):
                    trial.run()
            return
        case = parse_id(errand.case_id)
        if errand.control == "send":
            self.record(case, send_and_receive(case, self._world))
        elif errand.control == "name":
            self.record(case, {"verdict": "pass", "detail": self._runner.window_name(case)})
        else:
            for trial in self._runner.trials([case], by=errand.control):
                trial.run()

    def serve(self) -> None:
        self.phase(None)
        for errands, keep_going in takewhile(itemgetter(0), map(self._errands, count(1))):
            self._runner.busy = True
            for errand in errands:
                self._run(errand)
                if self._failed and not keep_going:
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
