"""The command that runs programs that nobody wrote."""

import gc
import random
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from rmacheck.cli.options import Seconds, launching, mpi_from
from rmacheck.cli.running import confirming, expecting, folder_from, writing


@click.command()
@click.option("--seed", type=click.IntRange(0, 2**63), metavar="N", help="Decides the programs. [a random one]")
@click.option("--time-limit", type=Seconds(), default="60", help="How long to search. [60 s]")
@click.option("--programs", type=click.IntRange(1), metavar="N", help="Stop once this many were generated.")
@launching()
@expecting
@writing
@confirming
def explore(seed: int | None, time_limit: float, programs: int | None, **options: Any) -> int:
    """Generate valid programs, run them, and shrink those that fail.

    Without -n, the programs have 2 to 4 ranks. With it, they have up to that many, and at most 8.
    """
    from rmacheck.cli.console import say, warn
    from rmacheck.cli.exploration_console import ExplorationConsole
    from rmacheck.explore import running
    from rmacheck.explore.coverage import coverage_lines
    from rmacheck.report.text import closing_lines, expectation_warnings
    from rmacheck.results.expectations import read_entries
    from rmacheck.results.gate import exit_status

    if options["expect"] not in (None, "known"):
        read_entries(Path(options["expect"]))  # so that a mistake in it shows before anything is launched
    seed = random.randrange(1_000_000) if seed is None else seed
    plan = running.ExplorationPlan(
        seed, mpi_from(options), folder_from(options), time_limit, programs, options["expect"], options["confirm"]
    )
    # There is no end to the programs, so whatever cycles they leave must be collected.
    gc.freeze()
    gc.set_threshold(50_000, 2, 2)
    gc.enable()
    with closing(ExplorationConsole(time_limit)) as console:
        finished = running.explore(plan, console)
    for warning in expectation_warnings(finished):
        warn(warning)
    record = finished.header["exploration"]
    say(f"Seed {seed}: {record['generated']:,} programs, of which {record['avoided']:,} were left out to avoid faults.")
    for line in (*coverage_lines(record), *closing_lines(finished)):
        say(line)
    say(f"Report: {plan.folder / 'report.html'}")
    return exit_status(finished)


COMMANDS = [explore]
