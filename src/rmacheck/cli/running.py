"""The command `run`."""

import signal
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rmacheck.cli.earlier import RUNS, failing_cases, recalled, recalling
from rmacheck.cli.options import (
    PATH,
    Options,
    Seconds,
    Shards,
    launching,
    mpi_from,
    mpi_like,
    selecting,
    selection_from,
)
from rmacheck.errors import InputError, RunError

if TYPE_CHECKING:
    from rmacheck.cases.case import Case
    from rmacheck.cases.selection import Selection
    from rmacheck.launch.running import RunPlan
    from rmacheck.launch.stopping import Stop
    from rmacheck.results.run import Finding, Run

_REPORT_SECONDS, _REPORT_SECONDS_PER_CASE = 1.5, 5e-5  # kept back from a time limit
_LONGEST_TIMER = 1e8  # seconds
SKIP_THE_COMMIT, END_THE_BISECTION = 125, 255  # to `git bisect run`, any other status up to 127 means a bad commit
strictly = click.option("--strict", is_flag=True, help="Status 1 if an expectation now passes or matches nothing.")
requiring = click.option(
    "--require", multiple=True, metavar="SUITE", help="Status 1 if this suite was mostly not judged."
)
allowing = click.option(
    "--allow-inconclusive",
    is_flag=True,
    help="Pass even if most races were inconclusive, as on a runner with one core.",
)
expecting = click.option("--expect", metavar="FILE|known", help="Expected failures; `known` takes the shipped ones.")
writing = click.option("--out", type=PATH, metavar="DIR", help="The run's folder. [reports/out/DATE-TIME]")
confirming = click.option("--confirm/--no-confirm", default=True, help="Compile and run each finding's C program.")
diagnosing = click.option("--diagnose/--no-diagnose", default=True, help="Sort failures by experiment.")


def folder_from(options: Options) -> Path:
    return Path(options["out"] or RUNS / time.strftime("%Y%m%d-%H%M%S"))


def _diagnose(selection: "Selection", *arguments: Any) -> Any:
    from rmacheck.diagnose.running import diagnose_failures

    if selection.recorded:
        from rmacheck.record.ways_round import find_ways_round

        find_ways_round(list(selection.recorded.values()), *arguments)
    return diagnose_failures(*arguments)


def plan_from(options: Options, cases: "list[Case] | None" = None) -> "RunPlan":
    from rmacheck.cases.selection import select
    from rmacheck.compile.script import check_own_scripts
    from rmacheck.launch.running import RunPlan
    from rmacheck.results.expectations import read_entries
    from rmacheck.results.protection import check_inputs_survive

    if options["expect"] not in (None, "known"):
        read_entries(Path(options["expect"]))  # so that a mistake in it shows before anything is launched
    selection = selection_from(options)
    selection.allow_inconclusive = options.get("allow_inconclusive", False)
    check_inputs_survive(folder_from(options), selection.files)
    return RunPlan(
        selection,
        check_own_scripts(cases or select(selection)),
        mpi_from(options),
        folder_from(options),
        options["expect"],
        confirm=options["confirm"],
        diagnose=partial(_diagnose, selection) if options["diagnose"] else None,
    )


def _plan_again(earlier: "Run", findings: "list[Finding]", options: Options) -> "RunPlan":
    from rmacheck.diagnose.running import carry_over

    plan = plan_from(options, failing_cases(earlier, findings, options))
    if plan.folder.resolve() == earlier.folder.resolve():
        raise InputError(f"this would replace {earlier.folder} with only its failing cases. Name another folder.")
    plan.selection.profile, plan.selection.origin = (
        earlier.header["selection"]["profile"],
        {"from": earlier.header["started"]},
    )
    plan.mpi, plan.diagnose = mpi_like(earlier.header, options), partial(carry_over, earlier)
    plan.confirm &= click.get_current_context().get_parameter_source("confirm") != click.core.ParameterSource.DEFAULT
    return plan


def _keep_shard(plan: "RunPlan", part: int, of: int) -> None:
    from rmacheck.cases.sharding import Shard, part_of
    from rmacheck.results.run import digest

    plan.selection.origin["shard"] = {"part": part, "of": of, "cases": len(plan.cases), "digest": digest(plan.cases)}
    plan.cases = part_of(plan.cases, Shard(part, of))


def run_and_tell(plan: "RunPlan", stop: "Stop") -> "Run":
    from rmacheck.cli.console import Console, say, warn
    from rmacheck.launch.running import carry_out
    from rmacheck.report.answers import answers
    from rmacheck.report.application import application_lines
    from rmacheck.report.text import closing_lines, expectation_warnings

    with closing(Console()) as console:
        finished = carry_out(plan, stop, console)
    for warning in expectation_warnings(finished):
        warn(warning)
    own_answers = (*answers(finished), *application_lines(finished)) if plan.selection.files else ()
    for line in (*closing_lines(finished), *own_answers):
        say(line)
    say(f"Report: {plan.folder / 'report.html'}")
    return finished


@contextmanager
def _interrupted_at(deadline: float) -> Iterator[None]:
    """Holds the work before the first launch to the time limit. Later work watches the clock itself."""

    def interrupt(*_: object) -> None:
        raise RunError("the time limit was reached while the cases were being selected and validated.")

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, min(max(deadline - time.monotonic(), 0.001), _LONGEST_TIMER))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _run(options: Options, stop: "Stop", began: float) -> int:
    from rmacheck.cli.console import say
    from rmacheck.report.changes import describe_conditions, describe_fate
    from rmacheck.results.fates import fates
    from rmacheck.results.gate import NOT_CARRIED_OUT, exit_status, mostly_unjudged
    from rmacheck.standard.tables import suite_name

    if options["resume"] and not options["out"]:
        raise InputError("--resume needs --out, to name the folder of the run.")
    if options["shard"] and (options["strict"] or options["require"]):
        raise InputError("--strict and --require judge a whole run. Give them to `rmacheck merge`.")
    required = [suite_name(text) for text in options["require"]]
    with _interrupted_at(began + (options["time_limit"] or _LONGEST_TIMER)):
        earlier = recalled(options)
        plan = _plan_again(*earlier, options) if earlier else plan_from(options)
        if options["shard"]:
            _keep_shard(plan, *options["shard"])
    plan.resume, plan.hold_back, plan.fail_fast = options["resume"], options["hold_back"], options["fail_fast"]
    if options["bisect"]:
        plan.confirm, plan.diagnose = False, plan.diagnose if earlier else None
    if limit := options["time_limit"]:
        stop.deadline = began + limit - min(_REPORT_SECONDS + _REPORT_SECONDS_PER_CASE * len(plan.cases), limit / 2)
    finished = run_and_tell(plan, stop)
    for line in (
        *mostly_unjudged(finished, required),
        *(describe_conditions(earlier[0], finished) if earlier else ()),
        *map(describe_fate, fates(earlier[0], finished, earlier[1]) if earlier else ()),
    ):
        say(line)
    status = exit_status(finished, strict=options["strict"], required=required)
    if options["bisect"] and (stop.signal or finished.header["totals"]["error"]):
        return END_THE_BISECTION
    return SKIP_THE_COMMIT if options["bisect"] and status == NOT_CARRIED_OUT else status


@click.command()
@selecting()
@recalling()
@click.option("--shard", type=Shards(), help="Only this part of the cases; `merge` joins the parts.")
@launching()
@expecting
@strictly
@requiring
@allowing
@writing
@click.option("--resume", is_flag=True, help="Carry on with the run in --out.")
@click.option("--time-limit", type=Seconds(), help="Stop in time to write a partial report.")
@click.option("--hold-back/--no-hold-back", default=True, help="Skip cases like one that crashed or hung.")
@click.option("--fail-fast", is_flag=True, help="Stop at the first unexpected failure, with status 1.")
@click.option("--bisect", is_flag=True, help="End as `git bisect run` wants: 125 for a build that cannot be tried.")
@confirming
@diagnosing
def run(**options: Any) -> int:
    """Run cases under the MPI's launcher, and write a report.

    Filters and patterns narrow the profile. A whole id runs whether or not a profile holds it.
    """
    began = time.monotonic()
    from rmacheck.cli.console import warn
    from rmacheck.launch.stopping import Stop

    stop = Stop()
    try:
        return _run(options, stop, began)
    except RunError as error:
        if not options["bisect"] or stop.signal:
            raise
        warn(str(error))
        return SKIP_THE_COMMIT


COMMANDS = [run]
