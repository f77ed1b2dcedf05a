"""How the ranks of any supervised launch report to the launcher, and notice that it is gone."""

from collections.abc import Callable
from pathlib import Path

from rmacheck.exchange.journal import JournalWriter
from rmacheck.ranks.identity import describe_process
from rmacheck.ranks.leaving import leave
from rmacheck.ranks.runner import Runner
from rmacheck.ranks.watchdog import watch

_PATIENCE = 6  # times the launcher's: this watchdog only matters if the launcher cannot reach the rank


def report_in(runner: Runner, file: Path, timeout: float, on_progress: Callable[[], None]) -> JournalWriter | None:
    """Collective. Only rank 0 gets the journal."""
    processes = runner.world.comm.gather(describe_process())
    journal = JournalWriter(file) if runner.world.rank == 0 else None
    if journal:
        journal.event(processes=processes)
    watch(runner, _PATIENCE * timeout, lambda _: leave("rmacheck: no progress"), on_progress)
    return journal
