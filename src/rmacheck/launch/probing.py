"""Before any case: starts the ranks once, learns what they loaded, and settles how to launch them."""

import json
import os
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rmacheck.cases.timeouts import DEFAULT_TIMEOUT, start_allowance
from rmacheck.errors import RunError
from rmacheck.launch import tuning
from rmacheck.launch.installation import Installation, find_installation, library_settings
from rmacheck.launch.job import PYTHON, Job, Launcher, sweep
from rmacheck.launch.stopping import Stop
from rmacheck.results.settings import WITHHELD, recordable, settings_in_environment

_RANK_OPTION = re.compile(r"-n[0-9]*|--?np|--n|--ntasks(=.*)?")
_SHOW_PARAMETERS = "OMPI_MCA_mpi_show_mca_params"
_SHOWN_PARAMETER = re.compile(r"^\[[^\]\n]+\] (\w+)=(.*?) \((?:file|environment|command line)\b.*\)$", re.MULTILINE)


@dataclass
class MpiUnderTest:
    """The MPI under test, as the user described it."""

    mpiexec: str | None = None
    mpicc: str | None = None
    ranks: int | None = None
    settings: dict[str, str] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT

    def options(self) -> list[str]:
        named = [("-n", self.ranks), ("--mpiexec", self.mpiexec), ("--mpicc", self.mpicc)]
        named += [
            ("--env", f"{name}={value}") for name, value in recordable(self.settings).items() if value != WITHHELD
        ]
        return [text for option, value in named if value for text in (option, str(value))]


@dataclass
class Setup:
    installation: Installation
    launcher: Launcher
    environment: dict[str, Any]
    probe_output: str


def _world_of_one(installation: Installation, library: dict[str, Any]) -> RunError:
    program = installation.launcher[0]
    mend = (
        "Give srun the --mpi option that suits the library: pmix for Open MPI, pmi2 for MPICH and Intel MPI."
        if Path(program).name == "srun"
        else "Use that library's own mpiexec, or load the launcher's library: name its compiler with --mpicc, "
        "or its libmpi with MPI4PY_LIBMPI."
    )
    loaded = f"{library['name']} {library['version']} from {library['file']}"
    return RunError(
        f"every rank sees a world of one: {program} does not belong to {loaded}, which mpi4py loaded. {mend}"
    )


def _ask(launcher: Launcher, options: list[str], seconds: float, stop: Stop) -> tuple[dict[str, Any], str]:
    answer = launcher.work / "probe.json"
    answer.write_bytes(b"")
    program = [*PYTHON, "-m", "rmacheck.ranks.probe", str(answer), *options]
    with Job(launcher, program, {_SHOW_PARAMETERS: "file,enviro"} | tuning.thread_level(threaded=False)) as job:
        status = job.wait(seconds, stop)
        lines = answer.read_text().splitlines()
        if lines and status is not None and not (status and options):
            return json.loads(lines[0]), job.log()
        if stop.reason:
            raise RunError(f"{stop.reason} before any case ran.")
        if "cannot load MPI library" in job.log():
            cause = "mpi4py found no MPI library. Name its compiler with --mpicc, or its libmpi with MPI4PY_LIBMPI."
        elif status is None:
            cause = f"they gave no answer in {seconds:g} s. Raise --timeout if launches are slow here."
        else:
            cause = (
                f"the launcher ended with status {status}. It must belong to the library that mpi4py loads, and "
                f"every host must see {PYTHON[0]} and {launcher.work.parent}."
            )
        raise RunError(f"the ranks could not be started: {cause}\n{job.log()[-3000:]}".strip())


def prepare(mpi: MpiUnderTest, work: Path, stop: Stop, probe_options: list[str] | None = None) -> Setup:
    inherited = dict(os.environ) | mpi.settings
    installation = find_installation(mpi.mpiexec, mpi.mpicc, inherited)
    counts_itself = any(map(_RANK_OPTION.fullmatch, installation.launcher[1:]))
    ranks = mpi.ranks or 2
    command = [*installation.launcher, *([] if counts_itself and not mpi.ranks else ["-n", str(ranks)])]
    in_environment = settings_in_environment(os.environ)
    loading = (
        library_settings(installation.library, work, inherited.get("LD_LIBRARY_PATH")) if installation.library else {}
    )
    # Launchers differ in what they pass on to other hosts, so the user's settings are passed explicitly.
    passed_on = in_environment | mpi.settings | loading
    launcher = Launcher(command, work, tuning.to_start(), passed_on)
    sweep(launcher)
    ask = partial(_ask, launcher, probe_options or [], start_allowance(mpi.timeout, ranks), stop)
    try:
        environment, output = ask()
    except RunError as error:
        if "not enough slots" not in str(error):
            raise
        launcher.own_settings |= tuning.to_oversubscribe()
        environment, output = ask()
    library, processes = environment["library"], environment.pop("processes")
    if environment["ranks"] < 2:
        raise _world_of_one(installation, library)
    if installation.library and library["file"] and Path(library["file"]).resolve() != installation.library:
        installation.warnings.append(
            f"mpi4py loaded {library['file']}, not {installation.library}. If it was built from source, it is tied to "
            "the former: install its wheel, or rebuild it with this MPI's mpicc."
        )
    launcher.spans_hosts = {process["host"] for process in processes} != {os.uname().nodename}

    told = settings_in_environment({f"OMPI_MCA_{name}": value for name, value in _SHOWN_PARAMETER.findall(output)})
    not_the_users = {_SHOW_PARAMETERS, "OMPI_MCA_mpi_oversubscribe", *launcher.own_settings, *passed_on}
    told = {name: value for name, value in told.items() if name not in not_the_users}
    own = told | in_environment | mpi.settings
    if library["name"] == "Open MPI":
        launcher.own_settings |= tuning.for_open_mpi_launcher(command, own)
    else:
        launcher.own_settings = {}
    added = tuning.for_ranks(library["name"], processes, own)
    launcher.rank_settings = added | passed_on
    environment |= {
        "launcher": command,
        "rerun_options": mpi.options(),
        "settings": {
            "given": recordable(mpi.settings),
            "environment": in_environment,
            "library": told,
            "added": launcher.own_settings
            | added
            | {name: level for name, level in tuning.thread_level(threaded=False).items() if name not in own}
            | {name: loading[name] for name in loading.keys() & {"MPI4PY_LIBMPI"}},
        },
    }
    return Setup(installation, launcher, environment, output)
