"""Finds a library's Fortran bindings, and builds for each the library through which the ranks call it."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from rmacheck.check.outcome import Outcome
from rmacheck.emit.fortran import calls_source
from rmacheck.launch.wrapper import Wrapper
from rmacheck.standard.fortran import BINDINGS, OBSTACLES

LEFT_OUT = "none"  # as the value of --mpifort
_LIBRARIES = ("libmpifort*.so*", "libmpichfort*.so*", "libmpi_mpifh*.so*")
_NO_MODULE = re.compile(r"Cannot open module file|Error in opening the compiled module file")
_CURE = f"Name this library's Fortran compiler with --mpifort, or give --mpifort {LEFT_OUT} to leave Fortran out"


class FortranCompiler:
    def __init__(self, command: list[str], library: str | None) -> None:
        self.command, self._wrapper = command, Wrapper(command, "FC", "gfortran")
        self._linking = [f"-Wl,-rpath,{Path(library).parent}"] if library else []

    @cached_property
    def _options(self) -> list[str]:
        """With mpif.h a buffer has no declared type, and gfortran must be told that its type may vary."""
        is_gnu = "GNU Fortran" in self._wrapper.run(["--version"]).stdout
        return ["-O2", "-fallow-argument-mismatch"] if is_gnu else ["-O2"]

    def build(self, source: Path, output: Path, *options: str) -> str | None:
        """Returns what the compiler said, if it failed."""
        arguments = [*self._options, *options, str(source.absolute()), *self._linking, "-o", str(output.absolute())]
        built = self._wrapper.run(arguments, output.parent)
        return built.stdout + built.stderr if built.returncode else None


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
