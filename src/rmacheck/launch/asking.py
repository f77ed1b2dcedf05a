"""Starts the probe in the ranks, and says why if they do not answer."""

import json
import re
from typing import Any

from rmacheck.errors import RunError
from rmacheck.launch.endings import fatal_signal
from rmacheck.launch.job import PYTHON, Job, Launcher
from rmacheck.launch.stopping import Stop


class LibraryDied(RunError):
    """A rank of the probe died of a signal of its own making."""


class NoAnswer(RunError):
    """The probe neither ended nor failed."""


def _failure(status: int | None, log: str, seconds: float, launcher: Launcher) -> RunError:
    kind, signal = RunError, fatal_signal(log)
    if unloadable := re.search(r"ImportError: (.*(undefined symbol|cannot open shared object).*)", log):
        cause = f"mpi4py does not fit this library ({unloadable[1]}). Build mpi4py with the library's mpicc."
    elif "cannot load MPI library" in log:
        cause = (
            "mpi4py could not load an MPI library. Name its compiler with --mpicc, or its libmpi with MPI4PY_LIBMPI."
        )
    elif signal:
        where = "MPI_Init" if "in create_module" in log or "in exec_module" in log else "its first calls"
        kind, cause = LibraryDied, f"the library crashed in {where} ({signal})."
    elif status is None:
        kind, cause = NoAnswer, f"they gave no answer in {seconds:g} s. Raise --timeout if launches are slow here."
    else:
        cause = (
            f"the launcher ended with status {status}. It must belong to the library that mpi4py loads, and "
            f"every host must see {PYTHON[0]} and {launcher.work.parent}."
        )
    return kind(f"the ranks could not be started: {cause}\n{log[-3000:]}".strip())


def ask(
    launcher: Launcher, defaults: dict[str, str], folders: list[str], options: list[str], seconds: float, stop: Stop
) -> tuple[dict[str, Any], str]:
    """Returns the answer and the log. A rank gets `defaults` only where its launcher has not set them."""
    answer = launcher.work / "probe.json"
    answer.write_bytes(b"")
    inherit = [*PYTHON, "-m", "rmacheck.ranks.inherit", json.dumps(defaults), json.dumps(folders)]
    probe = [*PYTHON, "-X", "faulthandler", "-m", "rmacheck.ranks.probe", str(answer), *options]
    with Job(launcher, [*inherit, *probe]) as job:
        status = job.wait(seconds, stop)
        lines = answer.read_text().splitlines()
        if lines and not stop.reason:  # what goes wrong after the answer, the run will meet and judge
            answered = json.loads(lines[0])
            job.report_ranks(answered["processes"])
            return answered, job.log()
        if stop.reason:
            raise RunError(f"{stop.reason} before any case ran.")
        raise _failure(status, job.log(), seconds, launcher)
