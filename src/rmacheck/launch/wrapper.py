"""Runs an MPI library's compiler wrapper, such as mpicc."""

import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path


class Wrapper:
    def __init__(self, command: list[str], language: str = "CC", stand_in: str = "cc") -> None:
        """`language` ends the names of the variables by which a wrapper is given another compiler."""
        self.command = command
        self._stand_in = dict.fromkeys((f"OMPI_{language}", f"MPICH_{language}"), stand_in)

    @cached_property
    def _environment(self) -> dict[str, str]:
        """A wrapper may call a compiler that lies beside it, and Intel's finds its own files only by I_MPI_ROOT."""
        folder = Path(self.command[0]).parent
        search = os.pathsep.join([*os.get_exec_path(), str(folder)])
        return {"I_MPI_ROOT": str(folder.parent), **os.environ, "PATH": search}

    def _run(
        self, arguments: list[str], settings: dict[str, str], folder: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        line, environment = [*self.command, *arguments], settings | self._environment
        return subprocess.run(line, capture_output=True, text=True, errors="replace", env=environment, cwd=folder)

    @cached_property
    def shown(self) -> list[str]:
        """The command that it stands for."""
        return self._run(["-show"], {}).stdout.split()

    def run(self, arguments: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
        """conda-forge's wrappers name a compiler that is a package apart, so the system's stands in for it."""
        is_missing = self.shown and not shutil.which(self.shown[0], path=self._environment["PATH"])
        return self._run(arguments, self._stand_in if is_missing else {}, folder)
