"""The commands that start MPI jobs."""

import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rmacheck.cli.options import PATH, Options, Seconds, launching, mpi_from, selecting, selection_from
from rmacheck.errors import InputError, RunError

if TYPE_CHECKING:
    from rmacheck.launch.running import RunPlan
    from rmacheck.launch.stopping import Stop
    from rmacheck.results.run import Run

_REPORT_SECONDS, _REPORT_SECONDS_PER_CASE = 1.5, 5e-5  # kept back from a time limit
expecting = click.option("--expect", metavar="FILE|known", help="Expected failures; `known` takes the shipped ones.")
writing = click.option("--out", type=PATH, metavar="DIR", help="The run's folder. [reports/out/DATE-TIME]")
confirming = click.option("--confirm/--no-confirm", default=True, help="Compile and run each finding's C program.")
diagnosing = click.option("--diagnose/--no-diagnose", default=True, help="Sort new failures by experiment.")


def folder_from(options: Options) -> Path:
    return Path(options["out"] or Path("reports", "out", time.strftime("%Y%m%d-%H%M%S")))


def _diagnose(*arguments: Any) -> Any:
    from rmacheck.diagnose.running import diagnose_new_failures

    return diagnose_new_failures(*arguments)


def _plan(options: Options) -> "RunPlan":
    from rmacheck.cases.selection import select
    from rmacheck.compile.script import check_own_scripts
    from rmacheck.launch.running import RunPlan
    from rmacheck.results.expectations import read_entries

    if options["expect"] not in (None, "known"):
        read_entries(Path(options["expect"]))  # so that a mistake in it shows before anything is launched
    selection = selection_from(options)
    return RunPlan(
        selection,
        check_own_scripts(select(selection)),
        mpi_from(options),
        folder_from(options),
        options["expect"],
        confirm=options["confirm"],
        diagnose=_diagnose if options["diagnose"] else None,
    )


def _carry_out(plan: "RunPlan", stop: "Stop") -> "Run":
    from rmacheck.cli.console import Console, say, warn
    from rmacheck.launch.running import carry_out
    from rmacheck.report.answers import answers
    from rmacheck.report.text import closing_lines, width_warnings

    with closing(Console()) as console:
        finished = carry_out(plan, stop, console)
    for warning in width_warnings(finished):
        warn(warning)
    for line in (*closing_lines(finished), *(answers(finished) if plan.selection.files else ())):
        say(line)
    say(f"Report: {plan.folder / 'report.html'}")
    return finished


@click.command()
@selecting()
@launching()
@expecting
@click.option("--strict", is_flag=True, help="Status 1 if an expectation now passes or matches nothing.")
@click.option("--require", multiple=True, metavar="SUITE", help="Status 1 if this suite was mostly not judged.")
@writing
@click.option("--resume", is_flag=True, help="Carry on with the run in --out.")
@click.option("--time-limit", type=Seconds(), help="Stop in time to write a partial report.")
@click.option("--hold-back/--no-hold-back", default=True, help="Skip the family of a case that crashed or hung.")
@confirming
@diagnosing
def run(**options: Any) -> int:
    """Run cases under the MPI's launcher, and write a report.

    Filters and patterns narrow the profile. A whole id runs whether or not a profile holds it.
    """
    began = time.monotonic()
    from rmacheck.cli.console import say
    from rmacheck.launch.stopping import Stop
    from rmacheck.results.gate import exit_status, mostly_unjudged
    from rmacheck.standard.tables import suite_name

    if options["resume"] and not options["out"]:
        raise InputError("--resume needs --out, to name the folder of the run.")
    required = [suite_name(text) for text in options["require"]]
    plan, stop = _plan(options), Stop()
    plan.resume, plan.hold_back = options["resume"], options["hold_back"]
    if limit := options["time_limit"]:
        stop.deadline = began + limit - min(_REPORT_SECONDS + _REPORT_SECONDS_PER_CASE * len(plan.cases), limit / 2)
    finished = _carry_out(plan, stop)
    for complaint in mostly_unjudged(finished, required):
        say(complaint)
    return exit_status(finished, strict=options["strict"], required=required)


@click.command()
@selecting()
@launching()
@click.option("--path", "wanted", multiple=True, metavar="NAME", help="Only this code path. May repeat.")
@click.option("--paths", "file", type=PATH, metavar="FILE", help="Your own list of code paths.")
@expecting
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

    paths, plan, stop = read_code_paths(file, wanted), _plan(options), Stop()
    statuses = []
    with stop.on_signals():
        survey = Sweep(plan.folder, plan.mpi, stop)
        for path in survey.of_this_library(paths):
            mpi = survey.take(path, asked_for=bool(wanted))
            say(f"\n== {path.name}: {survey.untested.get(path.name, path.says)}")
            if mpi:
                own = replace(plan, mpi=mpi, folder=plan.folder / path.name, code_path=path.name)
                survey.runs.append(_carry_out(own, stop))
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


COMMANDS = [run, sweep, doctor]
