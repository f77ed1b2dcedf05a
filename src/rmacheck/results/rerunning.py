"""The command that runs a case again as it was recorded, from any shell on that machine."""

import shlex

from rmacheck.results.run import Run
from rmacheck.results.settings import WITHHELD, effective_settings

_LIBRARY = "MPI4PY_LIBMPI"


def _settings(run: Run) -> dict[str, str]:
    """Those that came from outside the command. The launcher's come with its options, and rmacheck adds its own."""
    sources = run.environment.get("settings", {})
    overruled = {*sources.get("given", {}), *sources.get("launcher", {})}
    outside = sources.get("environment", {}) | sources.get("library", {})
    settings = {name: value for name, value in outside.items() if name not in overruled and value != WITHHELD}
    file = run.environment["library"].get("file")
    if file and _LIBRARY not in effective_settings(run.environment):
        settings[_LIBRARY] = file  # mpi4py found it by itself, and elsewhere would find another
    return settings


def rerun_command(run: Run, case_id: str) -> str:
    launcher = run.environment.get("launcher")
    if not launcher:
        return run.rerun(case_id)
    options = [] if "--mpiexec" in run.environment.get("rerun_options", []) else ["--mpiexec", shlex.quote(launcher[0])]
    options += [word for name, value in _settings(run).items() for word in ("--env", f"{name}={value}")]
    return " ".join([run.rerun(case_id), *map(shlex.quote, options)])


def withheld_settings(run: Run) -> list[str]:
    """Those that a rerun needs, but whose values were not recorded."""
    return [name for name, value in effective_settings(run.environment).items() if value == WITHHELD]
