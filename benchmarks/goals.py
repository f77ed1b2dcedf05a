"""Measures speed as ratios within one run, and prints a Markdown table.

Start it with a Python that has the `mpich` extra, on an idle machine. The works of a ratio take turns, since the speed
of a virtual machine drifts.
"""

import gc
import json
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
from measure import ONE_CASE, checked_seconds, floor_seconds, small_among, timed

from rmacheck.folders import SUITES

RELEASE = "0.1.0"
ONE_TEST = "test_accumulate_fence[SUM-INT]"
Row = tuple[str, str]


def header(folder: Path) -> Any:
    return json.loads((folder / "run.json").read_text())


def in_turns(turns: int, *works: Callable[[int], float]) -> list[float]:
    return list(map(median, zip(*([work(turn) for work in works] for turn in range(turns)))))


def ratio(ours: float, theirs: float, unit: str = "s") -> str:
    return f"{ours / theirs:.2f} ({ours:.3g} {unit} over {theirs:.3g} {unit})"


def whole_runs(work: Path, name: str, python: str, released: str, turns: int) -> Iterator[Row]:
    def quick(version: str, python: str) -> Callable[[int], float]:
        return lambda turn: timed("run", "--out", work / f"{name}-{version}{turn}", python=python).seconds

    seconds = in_turns(turns, quick("now", python), quick("released", released))
    yield f"the default run on {name}, over that of release {RELEASE}", ratio(*seconds)
    now = header(work / f"{name}-now0")
    parts = ", ".join(f"{part} {spent:.0f} s" for part, spent in now["seconds"].items())
    yield f"its parts, with {now['launches']} launches", parts
    first = timed("run", "--fail-fast", "--out", work / f"{name}-first", python=python).seconds
    yield f"`--fail-fast` on {name}, over its whole run", ratio(first, seconds[0])


def small_cases(work: Path) -> Iterator[Row]:
    timed("run", "--suite=values", "--expect=known", "--no-confirm", "--no-diagnose", "--out", work / "values")
    small = small_among(work / "values")
    checked, floor = in_turns(3, lambda _: checked_seconds(small, work), lambda _: floor_seconds(small, work))
    yield "small cases over the bare mpi4py loop", ratio(checked, floor)


def one_test(work: Path) -> Iterator[Row]:
    def by_pytest(_: int) -> float:
        began, line = time.perf_counter(), [sys.executable, "-m", "pytest", "--with-mpi", SUITES, "-k", ONE_TEST]
        mpiexec = Path(sys.executable).with_name("mpiexec")
        subprocess.run([mpiexec, "-n", "2", *line], capture_output=True, check=True, timeout=120)
        return time.perf_counter() - began

    seconds = in_turns(3, by_pytest, lambda _: timed("run", ONE_CASE, "--out", work / "one").seconds)
    yield "one test by `mpiexec pytest -k`, over one case by id", ratio(*seconds)


def memory(work: Path) -> Iterator[Row]:
    seconds, megabytes = timed("run", "--profile=full", "--out", work / "full")
    yield "peak memory of a process in `full`", f"{megabytes:.0f} MB, in a run of {seconds:.0f} s"


@click.command(help=__doc__)
@click.option(
    "--compare",
    nargs=3,
    multiple=True,
    metavar="NAME PYTHON RELEASED",
    help=f"A library, and two Pythons that have its wheel: one with this tree, and one with release {RELEASE}.",
)
@click.option("--full", is_flag=True, help="Also run the full profile, for its memory.")
@click.option("--turns", default=3, help="Of each long work; the median counts.")
@click.option("--keep", type=click.Path(exists=True, file_okay=False), help="A folder to keep the runs in.")
def main(compare: list[tuple[str, str, str]], full: bool, turns: int, keep: str | None) -> None:
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        gc.disable()  # as the command does
        parts = [one_test(work), small_cases(work), *(whole_runs(work, *each, turns) for each in compare)]
        parts += [memory(work)] if full else []
        print("| Work | Measured |\n|---|---|")
        for row in (row for part in parts for row in part):
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
