"""Measures rmacheck on the MPI of this environment, and prints Markdown tables. Run it on an idle machine."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from random import Random
from statistics import median
from typing import Any, NamedTuple

import click

from rmacheck.cases.case import Case
from rmacheck.cases.selection import Selection, select
from rmacheck.check.problem import JUDGED
from rmacheck.cli.console import Console
from rmacheck.launch import tuning
from rmacheck.launch.job import PYTHON, Job
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.running import RunPlan, carry_out
from rmacheck.launch.stopping import Stop
from rmacheck.report.html import html_report
from rmacheck.results.findings import find
from rmacheck.results.load import load_run
from rmacheck.results.run import Run

HERE = Path(__file__).parent
ONE_CASE = "values/accumulate/SUM/INT/window=create,sync=fence,count=8"
REPEATS = 3
ORIGIN = 1  # the rank that makes the calls
Rows = Iterator[tuple[str, str]]


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


class Quiet(Console):
    def starting(self, *_: Any) -> None:
        pass

    def progress(self, *_: Any) -> None:
        pass


def timed(*arguments: object, python: str = sys.executable) -> Timed:
    began = time.perf_counter()
    line = [python, "-m", "rmacheck", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            said.seek(0)
            raise click.ClickException(f"{line} did not run to its end:\n{said.read()[-4000:]}")
    return Timed(time.perf_counter() - began, usage.ru_maxrss / 1024)


def whole_run(name: str, folder: Path, *arguments: str, repeats: int = REPEATS) -> Rows:
    seconds, megabytes = zip(*(timed("run", *arguments, "--out", folder) for _ in range(repeats)))
    header = json.loads((folder / "run.json").read_text())
    judged = sum(header["totals"][verdict] for verdict in JUDGED)
    spread = f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"
    yield name, f"{spread}; {judged:,} judged; {header['launches']} launches; {max(megabytes):.0f} MB"


def run_cases(cases: list[Case], folder: Path, settings: dict[str, str] | None = None) -> Run:
    plan = RunPlan(Selection(), cases, MpiUnderTest(settings=settings or {}), folder, "known", confirm=False)
    return carry_out(plan, Stop(), Quiet())


def sampling(folder: Path) -> dict[str, str]:
    folder.mkdir()
    return {"PYTHONPATH": str(HERE / "sampler"), "SAMPLES": str(folder)}


def sampled(folder: Path, *ranks: int) -> Counter[str]:
    """Seconds by activity, as the mean of these ranks."""
    spent = Counter[str]()
    for rank in ranks:
        for line in (folder / str(rank)).read_text().splitlines():
            spent.update({name: seconds / len(ranks) for name, seconds in json.loads(line).items()})
    return spent


def floor_seconds(cases: list[Case], work: Path) -> float:
    (work / "ids").write_text("\n".join(case.id for case in cases))
    launcher, program = (
        prepare(MpiUnderTest(), work, Stop()).launcher,
        [*PYTHON, str(HERE / "floor.py"), str(work / "ids")],
    )
    with Job(launcher, program, tuning.thread_level(threaded=False)) as job:
        job.wait(120)
        return float(re.findall(r"floor: (\S+)", job.log())[0])


def checked_seconds(cases: list[Case], work: Path) -> float:
    spent = run_cases(cases, work / "small").header["seconds"]
    return spent["launches"] - spent["starting"]


def small_among(quick: Path) -> list[Case]:
    passed = (result.case for result in load_run(quick, with_findings=False).results if result.verdict == "pass")
    return [case for case in passed if case.suite == "values" and case.axes.count <= 8 and len(case.axes.named) == 3]


def small_cases(quick: Path, work: Path) -> Rows:
    small = small_among(quick)
    turns = [(floor_seconds(small, work), checked_seconds(small, work)) for _ in range(REPEATS)]
    floor, seconds = map(median, zip(*turns))
    yield f"floor, on {len(small):,} small value cases", f"{len(small) / floor:,.0f} a second"
    yield "rmacheck on the same cases", f"{len(small) / seconds:,.0f} a second; {seconds / floor:.1f} times the floor"
    run_cases(small, work / "small", sampling(work / "small-samples"))
    for name, spent in sampled(work / "small-samples", ORIGIN).most_common():
        if name not in ("launch", "collection"):
            yield f"a small case at the origin, sampled: {name}", f"{1e6 * spent / len(small):.0f} microseconds"


def where_time_goes(work: Path) -> Rows:
    settings = (f"--env={name}={value}" for name, value in sampling(work / "samples").items())
    total = timed("run", *settings, "--out", work / "sampled").seconds
    header = json.loads((work / "sampled" / "run.json").read_text())
    spent, in_ranks = header["seconds"], sampled(work / "samples", 0, 1)
    in_ranks["launch"] = spent["starting"] - in_ranks["collection"]
    first_launch = spent["starting"] / header["launches"]
    parts = {
        "selecting cases": total - sum(seconds for name, seconds in spent.items() if name != "starting"),
        "probing": spent["probing"],
        **dict(in_ranks.most_common()),
        "waiting on hangs, and ending jobs": spent["launches"] - in_ranks.total(),
        "findings": spent["findings"],
        "C confirmation": spent["programs"],
        "reports": spent["reports"],
        "in all": total,
        "of launch and collection: restarts": spent["starting"] - first_launch,
    }
    yield from ((name, f"{seconds:.1f} s") for name, seconds in parts.items())


def scaling(full: Path, work: Path) -> Rows:
    cases, whole = select(Selection(profile="full")), load_run(full, with_findings=False)
    spent: dict[str, list[float]] = {"run": [], "findings": [], "report": []}
    for share in (10, 1):
        chosen = sorted(Random(0).sample(range(len(cases)), len(cases) // share))
        spent["run"].append(run_cases([cases[at] for at in chosen[::10]], work / "part").header["seconds"]["launches"])
        part = Run(whole.header, [whole.results[at] for at in chosen])
        for name, action in (("findings", find), ("report", lambda run: html_report([run]))):
            began = time.perf_counter()
            action(part)
            spent[name].append(time.perf_counter() - began)
    for name, (few, many) in spent.items():
        yield f"ten times the cases: {name}", f"{many / few:.1f} times ({few:.2f} s to {many:.2f} s)"


def table(title: str, *sources: Rows) -> None:
    print(f"\n| {title} | Measured |\n|---|---|")
    for name, value in (row for source in sources for row in source):
        print(f"| {name} | {value} |", flush=True)


@click.command(help=__doc__)
@click.option("--full", is_flag=True, help="Also run the full profile, and measure how time grows.")
@click.option("--keep", is_flag=True, help="Keep the runs, and say where they are.")
def main(full: bool, keep: bool) -> None:
    with nullcontext(tempfile.mkdtemp()) if keep else tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        commands = {"--help": ["--help"], "list": ["list"], "run ONE_ID": ["run", ONE_CASE, "--out", work / "one"]}
        of_full = whole_run("full", work / "full", "--profile=full", repeats=1), scaling(work / "full", work)
        table(
            "Work",
            (
                (f"`rmacheck {name}`", f"{median(timed(*line).seconds for _ in range(REPEATS)):.2f} s")
                for name, line in commands.items()
            ),
            whole_run("quick", work / "quick"),
            whole_run("quick, `--expect known`", work / "known", "--expect=known"),
            small_cases(work / "known", work),
            *(of_full if full else []),
        )
        table("Part of a sampled quick run", where_time_goes(work))
        if keep:
            print(f"\nThe runs are in {work}")


if __name__ == "__main__":
    main()
