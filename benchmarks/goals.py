"""Measures the speed goals as ratios within one run, and prints a Markdown table.

Start it with a Python that has the `mpich` extra, on an idle machine. The works of a ratio take turns, since the speed
of a virtual machine drifts.
"""

import gc
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from typing import Any

import click
from measure import HERE, ONE_CASE, checked_seconds, floor_seconds, small_among, timed

from rmacheck.cases.case import Case
from rmacheck.check.problem import JUDGED
from rmacheck.folders import SUITES
from rmacheck.launch import tuning
from rmacheck.launch.job import PYTHON, Job
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.results.load import load_run

RELEASE = "76d5767"
ONE_TEST = "test_accumulate_fence[SUM-INT]"
Row = tuple[str, str, str]


def header(folder: Path) -> Any:
    return json.loads((folder / "run.json").read_text())


def in_turns(turns: int, *works: Callable[[int], float]) -> list[float]:
    return list(map(median, zip(*([work(turn) for work in works] for turn in range(turns)))))


def ratio(ours: float, theirs: float, unit: str = "s") -> str:
    return f"{ours / theirs:.2f} ({ours:.3g} {unit} over {theirs:.3g} {unit})"


def whole_runs(work: Path, openmpi: str, released: str, turns: int) -> Iterator[Row]:
    def quick(name: str, python: str) -> Callable[[int], float]:
        return lambda turn: timed("run", "--out", work / f"{name}{turn}", python=python).seconds

    seconds = in_turns(turns, quick("mpich", sys.executable), quick("openmpi", openmpi), quick("released", released))
    judged = [sum(header(work / f"{name}0")["totals"][verdict] for verdict in JUDGED) for name in ("mpich", "openmpi")]
    on_mpich, on_open_mpi = (1000 * spent / cases for spent, cases in zip(seconds, judged))
    yield "time for each judged case of `quick`, Open MPI over MPICH", "1.75", ratio(on_open_mpi, on_mpich, "ms")
    yield "`quick` on MPICH, over `quick` at commit 76d5767", "1.15", ratio(seconds[0], seconds[2])


def known_run(folder: Path, python: str, *options: str) -> Any:
    timed("run", *options, "--expect=known", "--no-confirm", "--out", folder, python=python)
    return header(folder)


def side_by_side(cases: list[Case], work: Path, *, threaded: bool) -> list[float]:
    ids, launcher = work / "ids", prepare(MpiUnderTest(), work, Stop()).launcher
    ids.write_text("\n".join(case.id for case in cases if case.axes.threaded == threaded))
    program = [*PYTHON, *map(str, (HERE / "side_by_side.py", ids, HERE.parent, work / "tree"))]
    with Job(launcher, program, tuning.thread_level(threaded=threaded) | tuning.lasting_heap()) as job:
        job.wait(600)
        return [float(seconds) for seconds in re.findall(r"side by side: (\S+) (\S+)", job.log())[0]]


def old_cases(work: Path, released: str) -> Iterator[Row]:
    """Whole runs cannot show a tenth, since the machine's speed changes by more than that from one to the next."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, capture_output=True, check=True).stdout
    (work / "tree").mkdir(exist_ok=True)
    subprocess.run(["tar", "-x", "-C", work / "tree"], input=archive, check=True)
    launches = known_run(work / "then", released)["launches"]
    results = load_run(work / "then", with_findings=False).results
    cases = [result.case for result in results if result.verdict in ("pass", "fail") and result.case.suite != "open"]
    running = [sum(both) for both in zip(*(side_by_side(cases, work, threaded=each) for each in (False, True)))]

    def start(python: str) -> Callable[[int], float]:
        one_of_each_suite = {case.suite: case.id for case in cases if not case.axes.threaded}.values()
        return lambda _: known_run(work / "start", python, *one_of_each_suite)["seconds"]["starting"]

    starting = in_turns(9, start(sys.executable), start(released))
    yield f"running the cases of commit {RELEASE}, now over then", "", ratio(*running)
    yield "starting a launch of them", "", ratio(*starting)
    yield f"both, with their {launches} launches", "1.1", ratio(*(a + launches * b for a, b in zip(running, starting)))


def under_expectations(work: Path, turns: int) -> Iterator[Row]:
    def launches(*options: str) -> Callable[[int], float]:
        return lambda _: known_run(work / "known", sys.executable, *options)["seconds"]["launches"]

    programs, whole = in_turns(turns, launches("--suite=programs"), launches())
    yield "launches for `programs`, over those for the rest of `quick`", "0.25", ratio(programs, whole - programs)
    small = small_among(work / "known")
    checked, floor = in_turns(3, lambda _: checked_seconds(small, work), lambda _: floor_seconds(small, work))
    yield "small cases over the bare mpi4py loop", "3", ratio(checked, floor)


def one_test(work: Path) -> Iterator[Row]:
    def by_pytest(_: int) -> float:
        began, line = time.perf_counter(), [sys.executable, "-m", "pytest", "--with-mpi", SUITES, "-k", ONE_TEST]
        mpiexec = Path(sys.executable).with_name("mpiexec")
        subprocess.run([mpiexec, "-n", "2", *line], capture_output=True, check=True, timeout=120)
        return time.perf_counter() - began

    seconds = in_turns(3, by_pytest, lambda _: timed("run", ONE_CASE, "--out", work / "one").seconds)
    yield "one test by `mpiexec pytest -k`, over one case by id", "2", ratio(*seconds)


def memory(work: Path) -> Iterator[Row]:
    seconds, megabytes = timed("run", "--profile=full", "--out", work / "full")
    yield "peak memory of a process in `full`", "446 MB", f"{megabytes:.0f} MB, in a run of {seconds:.0f} s"


@click.command(help=__doc__)
@click.option("--openmpi", metavar="PYTHON", help="One that has the `openmpi` extra.")
@click.option("--released", metavar="PYTHON", help="One that has commit 76d5767 and the `mpich` extra.")
@click.option("--full", is_flag=True, help="Also run the full profile, for its memory.")
@click.option("--turns", default=3, help="Of each long work; the median counts.")
@click.option("--keep", type=click.Path(exists=True, file_okay=False), help="A folder to keep the runs in.")
def main(openmpi: str | None, released: str | None, full: bool, turns: int, keep: str | None) -> None:
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        gc.disable()  # as the command does
        parts = [one_test(work), under_expectations(work, turns)]
        parts += [old_cases(work, released)] if released else []
        parts += [whole_runs(work, openmpi, released, turns)] if openmpi and released else []
        parts += [memory(work)] if full else []
        print("| Work | Goal | Measured |\n|---|--:|---|")
        for row in (row for part in parts for row in part):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
