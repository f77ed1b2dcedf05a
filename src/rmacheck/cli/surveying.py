"""The commands that look at an installation as a whole."""

from pathlib import Path
from typing import Any

import click

from rmacheck.cli.options import PATH, launching, mpi_from, selecting
from rmacheck.cli.running import allowing, confirming, diagnosing, expecting, plan_from, run_and_tell, writing
from rmacheck.errors import RunError


@click.command()
@selecting()
@launching()
@click.option("--path", "wanted", multiple=True, metavar="NAME", help="Only this code path. May repeat.")
@click.option("--paths", "file", type=PATH, metavar="FILE", help="Your own list of code paths.")
@expecting
@allowing
@writing
@confirming
@diagnosing
def sweep(wanted: tuple[str, ...], file: Path | None, **options: Any) -> int:
    """Run each code path that this build has, write one side-by-side report, and say which to choose."""
    from dataclasses import replace

    from rmacheck.cli.console import recommend, say
    from rmacheck.launch.code_paths import Sweep, read_code_paths
    from rmacheck.launch.stopping import Stop
    from rmacheck.results.gate import NOT_CARRIED_OUT, exit_status

    paths, plan, stop = read_code_paths(file, wanted), plan_from(options), Stop()
    statuses = []
    with stop.on_signals():
        survey = Sweep(plan.folder, plan.mpi, stop)
        for path in survey.of_this_library(paths):
            mpi = survey.take(path, asked_for=bool(wanted))
            say(f"\n== {path.name}: {survey.untested.get(path.name, path.says)}")
            if mpi:
                own = replace(plan, mpi=mpi, folder=plan.folder / path.name, code_path=path.name)
                survey.runs.append(run_and_tell(own, stop))
                statuses.append(exit_status(survey.runs[-1]))
        if report := survey.publish():
            say("")
            recommend(survey.runs)
            say(f"Side by side: {report}")
    if stop.reason:
        return NOT_CARRIED_OUT
    if not statuses and not survey.statuses:
        raise RunError("this build took none of the code paths.")
    return max([*statuses, *survey.statuses])


@click.command()
@launching()
def doctor(**options: Any) -> None:
    """Check that the launcher, the library, mpi4py and the compiler belong together."""
    from rmacheck.cli.console import say
    from rmacheck.launch.doctor import examine

    for line in examine(mpi_from(options)):
        say(line)


COMMANDS = [sweep, doctor]
