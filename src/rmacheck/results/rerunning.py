"""How to run cases again as a stored run did: what the user had chosen, and a command that says it all."""

import os
import shlex
from typing import Any

from rmacheck.results.run import PROGRAMS, Run
from rmacheck.results.settings import WITHHELD, effective_settings

_LIBRARY = "MPI4PY_LIBMPI"


def chosen_options(environment: dict[str, Any]) -> dict[str, str]:
    """What the run was given for -n, --mpiexec and --mpicc."""
    words = environment.get("rerun_options", [])
    return {option: value for option, value in zip(words[::2], words[1::2]) if option != "--env"}


def chosen_settings(environment: dict[str, Any]) -> dict[str, str]:
    """The user's own, and none that came with the build, since the cases may be meant for another."""
    sources = environment.get("settings", {})
    # The values of these were not recorded, so they must be given again unless this shell has them too.
    unknown = {name: WITHHELD for name in environment.get("read_by_preloads", []) if name not in os.environ}
    return {**unknown, **sources.get("environment", {}), **sources.get("given", {})}


def _outside_settings(run: Run) -> dict[str, str]:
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
    """It names the very build, so that it works from any shell on that machine."""
    words = ["rmacheck", "run", case_id]
    name = case_id.split("/")[1] if case_id.startswith("programs/") else None
    if name in run.header.get("programs", []):
        words += ["--cases", str(run.folder / PROGRAMS / f"{name}.yaml")]
    words += run.environment.get("rerun_options", [])
    if launcher := run.environment.get("launcher"):
        if "--mpiexec" not in chosen_options(run.environment):
            words += ["--mpiexec", shlex.quote(launcher[0])]  # the option's value is split into words again
        words += [word for setting in _outside_settings(run).items() for word in ("--env", "=".join(setting))]
    return shlex.join(words)


def withheld_settings(run: Run) -> list[str]:
    """Those that a rerun needs, but whose values were not recorded."""
    withheld = [name for name, value in effective_settings(run.environment).items() if value == WITHHELD]
    return [*withheld, *run.environment.get("read_by_preloads", [])]
