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
from typing import Any, NamedTuple

import click

from rmacheck.cli.console import Console
from rmacheck.launch import tuning
from rmacheck.launch.campaign import Campaign, carry_out
from rmacheck.launch.job import PYTHON, Job
from rmacheck.launch.probing import Target, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.model.case import Case
from rmacheck.model.problem import JUDGED
from rmacheck.model.selection import Selection, select
from rmacheck.report.html import html_report
from rmacheck.results.findings import find
from rmacheck.results.load import load_run
from rmacheck.results.run import Run

HERE = Path(__file__).parent
ONE_CASE = "values/accumulate/SUM/INT/window=create,sync=fence,count=8"
Rows = Iterator[tuple[str, str]]


class Timed(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


class Quiet(Console):
    def starting(self, *_: Any) -> None:
        pass

    def progress(self, *_: Any) -> None:
        pass


def timed(*arguments: object) -> Timed:
    began = time.perf_counter()
    line = [sys.executable, "-m", "rmacheck", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise click.ClickException(f"{line} did not run to its end")
    return Timed(time.perf_counter() - began, usage.ru_maxrss / 1024)


def whole_run(name: str, folder: Path, *arguments: str) -> Rows:
    seconds, megabytes = timed("run", *arguments, "--out", folder)
    header = json.loads((folder / "run.json").read_text())
    judged = sum(header["totals"][verdict] for verdict in JUDGED)
    yield name, f"{seconds:.1f} s; {judged:,} judged; {header['launches']} launches; {megabytes:.0f} MB"


def run_cases(cases: list[Case], folder: Path) -> Run:
    return carry_out(Campaign(Selection(), cases, Target(), folder, "known", confirm=False), Stop(), Quiet())


def small_cases(quick: Path, work: Path) -> Rows:
    passed = (result.case for result in load_run(quick, with_findings=False).results if result.verdict == "pass")
    small = [case for case in passed if case.suite == "values" and case.axes.count <= 8 and len(case.axes.named) == 3]
    spent = run_cases(small, work / "small").header["seconds"]
    seconds = spent["launches"] - spent["starting"]
    (work / "ids").write_text("\n".join(case.id for case in small))
    launcher, program = prepare(Target(), work, Stop()).launcher, [*PYTHON, str(HERE / "floor.py"), str(work / "ids")]
    with Job(launcher, program, tuning.thread_level(threaded=False)) as job:
        job.wait(120)
        floor = float(re.findall(r"floor: (\S+)", job.log())[0])
    yield f"floor, on {len(small):,} small value cases", f"{len(small) / floor:,.0f} a second"
    yield "rmacheck on the same cases", f"{len(small) / seconds:,.0f} a second; {seconds / floor:.1f} times the floor"


def where_time_goes(work: Path) -> Rows:
    (work / "samples").mkdir()
    sampling = [f"--env=PYTHONPATH={HERE / 'sampler'}", f"--env=SAMPLES={work / 'samples'}"]
    total = timed("run", *sampling, "--out", work / "sampled").seconds
    header = json.loads((work / "sampled" / "run.json").read_text())
    spent, in_ranks = header["seconds"], Counter[str]()
    for path in (work / "samples").iterdir():
        for line in path.read_text().splitlines():
            in_ranks.update({name: seconds / 2 for name, seconds in json.loads(line).items()})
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
        table(
            "Work",
            (
                (f"`rmacheck {name}`", f"{min(timed(*line).seconds for _ in range(3)):.2f} s")
                for name, line in commands.items()
            ),
            whole_run("quick", work / "quick"),
            whole_run("quick, `--expect known`", work / "known", "--expect=known"),
            small_cases(work / "known", work),
            *([whole_run("full", work / "full", "--profile=full"), scaling(work / "full", work)] if full else []),
        )
        table("Part of a sampled quick run", where_time_goes(work))
        if keep:
            print(f"\nThe runs are in {work}")


if __name__ == "__main__":
    main()
