"""The command that experiments on a stored run's findings."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from rmacheck.cli.options import PATH, Seconds, launching, mpi_like
from rmacheck.cli.running import confirming


@click.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.option("--finding", "key", metavar="KEY", help="Only this finding.")
@launching()
@click.option("--time-limit", type=Seconds(), default="9m", help="For the experiments. [9 min]")
@confirming
def diagnose(folder: Path, key: str | None, time_limit: float, confirm: bool, **options: Any) -> None:
    """Find the exact bounds and the workarounds of a run's findings, and update the run.

    The ranks are started as they were for the run, unless options say otherwise.
    """
    from rmacheck.cli.console import Console, say
    from rmacheck.diagnose.stored import diagnose_stored
    from rmacheck.report.finding_text import diagnosis_lines
    from rmacheck.results.load import load_header

    with closing(Console()) as console:
        run, gone = diagnose_stored(
            folder, key, mpi_like(load_header(folder), options), time_limit, console.doing, confirm=confirm
        )
    for line in diagnosis_lines(run, gone):
        say(line)


COMMANDS = [diagnose]
