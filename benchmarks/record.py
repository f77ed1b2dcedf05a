"""Measures what recording costs an application, as a Markdown table. Run it on an idle machine."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import click

from rmacheck.record.recorder import build_recorder, compiler_for, preloading

LOOP = r"""
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank, calls = atoi(argv[1]), flushes = atoi(argv[2]);
    double *sum, one = 1;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(64, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &sum, &win);
    MPI_Win_lock_all(0, win);
    double began = MPI_Wtime();
    for (int call = 0; call < calls && rank == 0; call++) {
        MPI_Accumulate(&one, 1, MPI_DOUBLE, 1, call % 8, 1, MPI_DOUBLE, MPI_SUM, win);
        if (flushes)
            MPI_Win_flush(1, win);
    }
    MPI_Win_unlock_all(win);
    if (rank == 0)
        printf("%g\n", (MPI_Wtime() - began) / calls * 1e9);
    MPI_Win_free(&win);
    MPI_Finalize();
}
"""
CALLS = 1_000_000


def output_of(command: list[str], environment: dict[str, str]) -> str:
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_of(command: list[str], environment: dict[str, str]) -> float:
    began = time.perf_counter()
    output_of(command, environment)
    return time.perf_counter() - began


@click.command()
@click.option("--mpiexec", default="mpiexec", help="The launcher of the MPI to measure.")
@click.option("--application", metavar="'COMMAND'", help="Time this program on two ranks, in place of the loops.")
@click.option("--repeats", default=5, help="Runs with and without the recorder take turns this often.")
def main(mpiexec: str, application: str | None, repeats: int) -> None:
    """Gives medians. Starting rmacheck and writing the file take the same time for any run, and have a row."""
    launch, plain = [*shlex.split(mpiexec), "-n", "2"], dict(os.environ)
    with tempfile.TemporaryDirectory() as name:
        folder, compiler = Path(name), compiler_for(launch, None)
        recorded = preloading(build_recorder(compiler, folder), plain)
        (folder / "loop.c").write_text(LOOP)
        subprocess.run([*compiler, "-O2", "-g", "loop.c", "-o", "loop"], cwd=folder, check=True)
        loop = [*launch, str(folder / "loop")]

        def compare(what: str, unit: str, measure) -> None:
            before, after = map(median, zip(*((measure(plain), measure(recorded)) for _ in range(repeats))))
            click.echo(f"| {what} | {before:.3g} {unit} | {after:.3g} {unit} | {after / before:.2f} |")

        click.echo("| | Plain | Recorded | Ratio |\n|---|--:|--:|--:|")
        if application:
            compare(application, "s", lambda own: seconds_of([*launch, *shlex.split(application)], own))
            return
        compare("One small accumulate", "ns", lambda own: float(output_of([*loop, str(CALLS), "0"], own)))
        compare("The same, with a flush", "ns", lambda own: float(output_of([*loop, str(CALLS), "1"], own)))
        record = [sys.executable, "-m", "rmacheck", "record", "--out", str(folder / "loop.yaml"), "--"]
        for calls in (CALLS // 10, CALLS):
            command = [*loop, f"{calls:08}", "1"]
            extra = seconds_of([*record, *command], plain) - seconds_of(command, plain)
            size = (folder / "loop.yaml").stat().st_size
            click.echo(f"| `rmacheck record` of {calls:,} calls | | {extra:.1f} s more, {size} bytes | |")


if __name__ == "__main__":
    main()
