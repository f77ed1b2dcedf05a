"""Compiles a finding's C program, and runs it under the run's own launcher and settings."""

import os
import re
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from rmacheck.launch.job import TICK, Job
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.model.case import Case
from rmacheck.model.patience import allowance, start_allowance

CONFIRMED, NOT_REPRODUCED, NOT_TRIED = "confirmed in C", "not reproduced", "not tried"
_RACE_SECONDS = 10  # a race's program runs many trials before it gives up


class Confirmer:
    def __init__(self, setup: Setup, timeout: float, stop: Stop) -> None:
        self._setup, self._timeout, self._stop = setup, timeout, stop
        self._library = setup.environment["library"]

    @cached_property
    def _compiler_settings(self) -> dict[str, str]:
        """conda-forge's wrappers name a compiler that is a package apart, so the system's stands in for it."""
        shown = self._compile(["-show"], {}).stdout.split()
        missing = shown and not shutil.which(shown[0])
        return dict.fromkeys(("OMPI_CC", "MPICH_CC"), "cc") if missing else {}

    def _compile(self, arguments: list[str], settings: dict[str, str]) -> subprocess.CompletedProcess[str]:
        command = [*(self._setup.installation.compiler or []), *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=settings | dict(os.environ)
        )

    def __call__(self, case: Case, source: Path) -> tuple[str, str]:
        """Whether the program showed the fault, and what it printed."""
        if not self._setup.installation.compiler:
            return NOT_TRIED, "no mpicc was found; name one with --mpicc"
        if self._stop.reason:
            return NOT_TRIED, self._stop.reason
        program = self._setup.launcher.work / "program"
        search = [f"-Wl,-rpath,{Path(self._library['file']).parent}"] if self._library["file"] else []
        built = self._compile(
            [str(source.absolute()), "-pthread", *search, "-o", str(program)], self._compiler_settings
        )
        if built.returncode:
            return NOT_TRIED, f"it did not compile:\n{built.stderr[-1000:]}"
        ranks = self._setup.environment["ranks"]
        with Job(self._setup.launcher, [str(program)]) as job:
            for _ in range(int(start_allowance(self._timeout, ranks) / TICK)):
                if "library:" in job.log() or job.status() is not None or self._stop.reason:
                    break
            seconds = allowance(self._timeout, case, ranks) + _RACE_SECONDS * bool(case.axes.contest)
            status = job.wait(seconds, self._stop)
            return self._judge(status, job.log(), job.log_excerpt(), seconds)

    def _judge(self, status: int | None, log: str, excerpt: str, seconds: float) -> tuple[str, str]:
        started = re.search(r"^library:.*", log, re.MULTILINE)
        if self._stop.reason:
            return NOT_TRIED, self._stop.reason
        if not started or self._library["version"] not in started[0] or status == 2:
            return NOT_TRIED, f"it did not run on this library:\n{excerpt}"
        if status == 0:
            return NOT_REPRODUCED, excerpt
        return CONFIRMED, excerpt if status else f"{excerpt}\n(no end after {seconds:.0f} s)"
