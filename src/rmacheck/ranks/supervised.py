"""A launch under `rmacheck run`: the launcher gives the order of cases, and rank 0 writes the journal."""

import gc
import platform
from pathlib import Path
from typing import NoReturn

from rmacheck.cases.case import Case
from rmacheck.cases.items import Item
from rmacheck.cases.scripts import add_script, scripts_in
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.exchange.journal import LEFT_A_CASE, Orders
from rmacheck.ranks.leaving import finish, leave, leave_on
from rmacheck.ranks.reporting import report_in
from rmacheck.ranks.session import Session, why_left

_MOST_ABANDONED = 48 << 20  # bytes of windows, each with its buffers; a fresh launch is the only way to be rid of them


class SupervisedSession(Session):
    def __init__(self, orders_file: Path) -> None:
        super().__init__()
        # One reader and one writer, however many ranks share the file system.
        self._orders = Orders.parse(self.world.comm.bcast(orders_file.read_text() if self.world.rank == 0 else None))
        self.items = list(self._orders.items)
        self.tests = {item[:2] for item in self.items}
        for text in self._orders.scripts:
            add_script(*scripts_in(text, Path()))
        self._journal = report_in(self._runner, orders_file.with_suffix(".journal"), self._orders.timeout, self._beat)

    def _beat(self) -> None:
        if self._runner.busy and self._journal:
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
        if not error and self._recorded == len(self._cases):
            return
        reason = why_left(error := self.beyond_the_cases(error))
        if not reason:
            assert error
            leave_on(error)
        if self._runner.current:
            leave(f"{LEFT_A_CASE} {' '.join(reason.split())}")
        self._give_the_rest(not_run(self._vote(reason) or reason, "test"))

    def finish(self) -> NoReturn:
        finish(self.world, self._runner.windows, self._journal)
