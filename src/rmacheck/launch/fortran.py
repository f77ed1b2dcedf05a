"""Finds a library's Fortran bindings, and builds for each the library through which the ranks call it."""

import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from rmacheck.check.outcome import Outcome
from rmacheck.emit.fortran import calls_source
from rmacheck.standard.fortran import BINDINGS, OBSTACLES

LEFT_OUT = "none"  # as the value of --mpifort
_LIBRARIES = ("libmpifort*.so*", "libmpichfort*.so*", "libmpi_mpifh*.so*")
_NO_MODULE = re.compile(r"Cannot open module file|Error in opening the compiled module file")
_CURE = f"Name this library's Fortran compiler with --mpifort, or give --mpifort {LEFT_OUT} to leave Fortran out"


class FortranCompiler:
    def __init__(self, command: list[str], library: str | None) -> None:
        self.command = command
        self._linking = [f"-Wl,-rpath,{Path(library).parent}"] if library else []
        # A wrapper may call a compiler that lies beside it, and Intel's finds its own files only by I_MPI_ROOT.
        folder = Path(command[0]).parent
        search = os.pathsep.join([*os.get_exec_path(), str(folder)])
        self._environment = {"I_MPI_ROOT": str(folder.parent), **os.environ, "PATH": search}

    def _run(self, arguments: list[str], settings: dict[str, str], folder: Path | None = None) -> tuple[int, str]:
        line, environment = [*self.command, *arguments], settings | self._environment
        ran = subprocess.run(line, capture_output=True, text=True, errors="replace", env=environment, cwd=folder)
        return ran.returncode, ran.stdout + ran.stderr

    @cached_property
    def _settings(self) -> dict[str, str]:
        """conda-forge's wrappers name a compiler that is a package apart, so the system's stands in for it."""
        shown = self._run(["-show"], {})[1].split()
        missing = shown and not shutil.which(shown[0], path=self._environment["PATH"])
        return dict.fromkeys(("OMPI_FC", "MPICH_FC"), "gfortran") if missing else {}

    @cached_property
    def _options(self) -> list[str]:
        """With mpif.h a buffer has no declared type, and gfortran must be told that its type may vary."""
        is_gnu = "GNU Fortran" in self._run(["--version"], self._settings)[1]
        return ["-O2", "-fallow-argument-mismatch"] if is_gnu else ["-O2"]

    def build(self, source: Path, output: Path, *options: str) -> str | None:
        """Returns what the compiler said, if it failed."""
        arguments = [*self._options, *options, str(source.absolute()), *self._linking, "-o", str(output.absolute())]
        status, said = self._run(arguments, self._settings, output.parent)
        return said if status else None


def _without_compiler(library: str | None, *, left_out: bool) -> Outcome:
    if not left_out and library and any(any(Path(library).parent.glob(pattern)) for pattern in _LIBRARIES):
        return {"verdict": "not-run", "detail": f"this library has Fortran bindings, but no mpifort was found. {_CURE}"}
    reason = f"--mpifort is {LEFT_OUT}" if left_out else "this library has no Fortran bindings"
    return {"verdict": "unsupported", "detail": reason}


def _build(compiler: FortranCompiler, binding: str, folder: Path) -> Outcome | None:
    folder.mkdir(exist_ok=True)
    (folder / "calls.f90").write_text(calls_source(binding))
    if (said := compiler.build(folder / "calls.f90", folder / "calls.so", "-shared", "-fPIC")) is None:
        return None
    if _NO_MODULE.search(said):
        return {"verdict": "unsupported", "detail": f"this library has no module {binding} for this compiler"}
    lines = said.strip().splitlines() or ["no message"]
    cause = next((line for line in lines if "error" in line.casefold()), lines[-1]).strip()[:300]
    cure = "Its modules need the compiler and the version that built them. " if "module" in cause else ""
    name = shlex.quote(Path(compiler.command[0]).name)
    return {"verdict": "not-run", "detail": f"{name} cannot compile `{BINDINGS[binding]}`: {cause}. {cure}{_CURE}"}


def build_bindings(
    compiler: FortranCompiler | None, library: str | None, folder: Path, *, left_out: bool
) -> dict[str, Outcome]:
    """Returns the outcome for the cases of each binding that cannot be used, and leaves the same for the ranks."""
    folder.mkdir(exist_ok=True)
    lacking = _without_compiler(library, left_out=left_out)
    if compiler is None:
        obstacles = dict.fromkeys(BINDINGS, lacking)
    else:
        with ThreadPoolExecutor() as pool:
            built = dict(zip(BINDINGS, pool.map(lambda name: _build(compiler, name, folder / name), BINDINGS)))
        # A build without Fortran may still install a wrapper, which only says so.
        is_a_stub = all(built.values()) and lacking["verdict"] == "unsupported"
        obstacles = {name: lacking if is_a_stub else outcome for name, outcome in built.items() if outcome}
    (folder / OBSTACLES).write_text(json.dumps(obstacles))
    return obstacles
