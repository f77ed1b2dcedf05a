"""Compiles a finding's C program, and runs it under the run's own launcher and settings."""

import os
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import ranks_needed, script_of
from rmacheck.cases.timeouts import allowance, script_allowance, start_allowance
from rmacheck.folders import GENERATORS
from rmacheck.launch import valgrind
from rmacheck.launch.job import TICK, Job, Launcher
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.launch.wrapper import Wrapper

CONFIRMED, NOT_REPRODUCED, NOT_TRIED = "confirmed in C", "not reproduced", "not tried"
IN_FORTRAN = "confirmed in Fortran"
_RACE_SECONDS = 10  # a race's program runs many trials before it gives up
_FOR_A_HANG = 0.2  # of the timeout, all of which the case itself has had
_ANNOUNCED = re.compile(r"^rmacheck-rank: (\S+) (\d+) (\d+) (.*)$", re.MULTILINE)


class CProgram(NamedTuple):
    case: Case
    source: Path
    hung: bool  # whether the case did
    ranks: int | None = None  # by default, those of the run, or more if the case needs them


class Confirmer:
    def __init__(self, setup: Setup, timeout: float, stop: Stop) -> None:
        self._setup, self._timeout, self._stop = setup, timeout, stop
        self._library, self._work = setup.environment["library"], setup.launcher.work
        self._mpicc = Wrapper(setup.installation.compiler or [])

    def _build(self, source: Path) -> str | None:
        """Returns why it could not be built, if it could not."""
        if self._stop.reason:
            return self._stop.reason
        if source.suffix == ".f90":
            compiler = self._setup.fortran
            said = compiler.build(source, self._work / source.stem, "-g") if compiler else "no mpifort was found"
            return said and f"it did not compile:\n{said[-1000:]}"
        linking = [str(self._work / "announce.o"), "-Wl,--wrap=MPI_Init,--wrap=MPI_Init_thread", "-pthread"]
        linking += [f"-Wl,-rpath,{Path(self._library['file']).parent}"] if self._library["file"] else []
        output = ["-o", str(self._work / source.stem)]
        built = self._mpicc.run(["-g", str(source.absolute()), *linking, *output])
        return f"it did not compile:\n{built.stderr[-1000:]}" if built.returncode else None

    def _build_all(self, sources: list[Path]) -> list[str | None]:
        if not (sources and self._setup.installation.compiler):
            return ["no mpicc was found; name one with --mpicc"] * len(sources)
        announcing = ["-c", str(GENERATORS / "c" / "announce.c"), "-o", str(self._work / "announce.o")]
        self._mpicc.run(announcing)
        with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
            return list(pool.map(self._build, sources))

    def __call__(
        self, wanted: Sequence[CProgram | tuple[Case, Path, bool] | tuple[Case, Path, bool, int]]
    ) -> list[tuple[str, str]]:
        """Returns, for each program, whether it showed the fault and what it printed."""
        programs = [CProgram(*each) for each in wanted]
        obstacles = self._build_all([program.source for program in programs])
        return [
            (NOT_TRIED, reason) if (reason := obstacle or self._stop.reason) else self._run(program)
            for program, obstacle in zip(programs, obstacles)
        ]

    def memory_error(self, case: Case, source: Path, ranks: int | None = None) -> str | None:
        """Runs the program under valgrind, where that is installed, and returns its first error inside the library."""
        if not valgrind.is_installed() or self._build_all([source]) != [None]:
            return None
        with tempfile.TemporaryDirectory(dir=self._work) as logs:
            self._run(CProgram(case, source, False, ranks), valgrind.command(Path(logs)))
            return valgrind.first_error(Path(logs))

    def _launcher_for(self, program: CProgram) -> Launcher:
        launcher = self._setup.launcher
        return (
            launcher.with_exactly(program.ranks)
            if program.ranks
            else launcher.with_at_least(ranks_needed(program.case))
        )

    def _run(self, program: CProgram, tool: Sequence[str] = ()) -> tuple[str, str]:
        launcher = self._launcher_for(program)
        timeout = self._timeout * (valgrind.SLOWNESS if tool else _FOR_A_HANG if program.hung else 1)
        seconds = launcher.slowness * allowance(timeout, program.case, launcher.ranks)
        seconds += _RACE_SECONDS if program.case.axes.contest else 0
        if program.case.axes.program:  # unlike the ranks, a C program does not report between its runs
            script = script_of(program.case)
            once = script_allowance(_RACE_SECONDS if script.trials else 0, script, launcher.ranks)
            seconds += launcher.slowness * once * (script.runs if script.trials else script.runs - 1)
        with Job(launcher, [*tool, str(self._work / program.source.stem)]) as job:
            for _ in range(int(start_allowance(self._timeout, launcher.ranks) / TICK)):
                if "library:" in job.log() or job.status() is not None or self._stop.reason:
                    break
            status = job.wait(seconds, self._stop)
            job.finalized = status == 0 or (status == 1 and bool(re.search("^WRONG", job.log(), re.MULTILINE)))
            job.report_ranks(
                [
                    {"host": host, "pid": int(pid), "started": int(started), "files": [file]}
                    for host, pid, started, file in _ANNOUNCED.findall(job.log())
                ]
            )
            verdict, detail = self._judge(status, job.log(), job.log_excerpt(), seconds)
            return IN_FORTRAN if verdict == CONFIRMED and program.source.suffix == ".f90" else verdict, detail

    def _judge(self, status: int | None, log: str, excerpt: str, seconds: float) -> tuple[str, str]:
        started = re.search(r"^library:.*", log, re.MULTILINE)
        if self._stop.reason:
            return NOT_TRIED, self._stop.reason
        if not started or self._library["version"] not in started[0] or status == 2:
            return NOT_TRIED, f"it did not run on this library:\n{excerpt}"
        if status == 0:
            return NOT_REPRODUCED, excerpt
        return CONFIRMED, excerpt if status else f"{excerpt}\n(no end after {seconds:.0f} s)"
