"""Before any case: starts the ranks once, learns what they loaded, and settles how to launch them."""

import os
import re
import shlex
from collections.abc import Iterator, Sized
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from rmacheck.cases.timeouts import DEFAULT_TIMEOUT, start_allowance
from rmacheck.check.outcome import Outcome
from rmacheck.errors import RunError
from rmacheck.launch import tuning
from rmacheck.launch.asking import ask
from rmacheck.launch.fortran import LEFT_OUT, FortranCompiler, build_bindings
from rmacheck.launch.installation import (
    LIBRARY_VARIABLE,
    Installation,
    find_installation,
    fortran_compiler,
    library_folders,
    named_for_mpi4py,
)
from rmacheck.launch.job import Launcher, sweep
from rmacheck.launch.loaded import Build, require_library
from rmacheck.launch.stopping import Stop
from rmacheck.launch.widening import can_widen, widened
from rmacheck.results.settings import (
    SEARCH_PATH,
    WITHHELD,
    recordable,
    recordable_command,
    secrets_among,
    settings_in_environment,
)
from rmacheck.standard.fortran import FOLDER_VARIABLE

_RANK_OPTION = re.compile(r"-n[0-9]*|--?(n|np|ntasks)(=.*)?")
_OPEN_MPIS_RANK_OPTION = re.compile(r"-c[0-9]*|--c")  # to srun, -c means the CPUs of a task
_SHOW_PARAMETERS = "OMPI_MCA_mpi_show_mca_params"
_SHOWN_PARAMETER = re.compile(r"^\[[^\]\n]+\] (\w+)=(.*?) \((?:file|environment|command line)\b.*\)$", re.MULTILINE)


def _published(command: str | None) -> str | None:
    return command and shlex.join(recordable_command(shlex.split(command))[0])


@dataclass
class MpiUnderTest:
    """The MPI under test, as the user described it."""

    mpiexec: str | None = None
    mpicc: str | None = None
    ranks: int | None = None
    settings: dict[str, str] = field(default_factory=dict)
    timeout: float = DEFAULT_TIMEOUT
    mpifort: str | None = None

    def options(self) -> list[str]:
        """As they may be published."""
        named = [("-n", self.ranks), ("--mpiexec", _published(self.mpiexec)), ("--mpicc", _published(self.mpicc))]
        named += [("--mpifort", _published(self.mpifort))]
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
    withheld: dict[str, str]  # the settings whose values `environment` lacks
    fortran: FortranCompiler | None = None

    def build_fortran(self, mpifort: str | None) -> dict[str, Outcome]:
        """Lets the ranks use the Fortran bindings, and returns why they cannot use some."""
        library, folder = self.environment["library"]["file"], self.launcher.work / "fortran"
        if mpifort != LEFT_OUT and (command := fortran_compiler(mpifort, self.installation)):
            self.fortran = FortranCompiler(command, library)
        self.launcher.rank_settings[FOLDER_VARIABLE] = str(folder)
        return build_bindings(self.fortran, library, folder, left_out=mpifort == LEFT_OUT)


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


def _set_by_launcher(found: list[dict[str, str]], known: dict[str, str]) -> dict[str, str]:
    """What any rank had that did not come from here, as through -genv, --mca or a wrapper."""
    return {name: value for own in reversed(found) for name, value in own.items() if known.get(name) != value}


def counts_ranks(launcher: list[str]) -> bool:
    """Whether the launcher's own options give the number of ranks."""
    program, *options = launcher
    is_mpiexec = Path(program).name.startswith(("mpi", "orterun", "prterun"))
    return any(
        _RANK_OPTION.fullmatch(option) or (is_mpiexec and _OPEN_MPIS_RANK_OPTION.fullmatch(option))
        for option in options
    )


def _warnings(cpus: list[Sized], launcher: Launcher) -> Iterator[str]:
    if launcher.slowness > 1:
        yield (
            "ranks share a core, and this library cannot be told to yield it. The run will be slow, "
            f"so a hang takes {launcher.slowness:g} times the timeout."
        )
    if any(len(cores) == 1 for cores in cpus):
        yield (
            "a rank may use only one CPU, so its threads cannot race. Give each rank two, "
            "as with mpiexec's --bind-to none, or srun's --cpus-per-task=2 or --cpu-bind=none."
        )


def prepare(
    mpi: MpiUnderTest, work: Path, stop: Stop, probe_options: list[str] | None = None, *, own_cores: int = 0
) -> Setup:
    """rmacheck itself will keep `own_cores` busy while the ranks run."""
    inherited = dict(os.environ) | mpi.settings
    installation = find_installation(mpi.mpiexec, mpi.mpicc, inherited)
    counts_itself = counts_ranks(installation.launcher)
    ranks = mpi.ranks or 2
    command = [*installation.launcher, *([] if counts_itself and not mpi.ranks else ["-n", str(ranks)])]
    shown_command, in_command = recordable_command(command)
    # Launchers differ in what they pass on to other hosts, so the user's settings are passed explicitly.
    in_environment = settings_in_environment(os.environ)
    loading = {LIBRARY_VARIABLE: str(installation.library)} if installation.library else {}
    folders = library_folders(installation.library, work) if installation.library else []
    launcher = Launcher(command, work, tuning.to_start() | tuning.for_srun(command), dict(mpi.settings))
    if LIBRARY_VARIABLE in inherited:  # it may name a folder, in which mpi4py knows only the usual names
        launcher.rank_settings |= loading
    launcher.secrets = secrets_among(in_environment | in_command | mpi.settings)
    launcher.ends_with_count = not counts_itself
    sweep(launcher)
    busy = tuning.busy_cores() + own_cores
    search_path = {SEARCH_PATH: inherited[SEARCH_PATH]} if folders and SEARCH_PATH in inherited else {}
    funneled = tuning.thread_level(threaded=False)
    defaults = {_SHOW_PARAMETERS: "file,enviro"} | funneled | in_environment | loading | search_path
    probe = partial(ask, launcher, defaults, folders, probe_options or [], start_allowance(mpi.timeout, ranks), stop)
    try:
        environment, output = probe()
    except RunError as error:
        if "not enough slots" not in str(error):
            raise
        launcher.own_settings |= tuning.to_oversubscribe()
        environment, output = probe()
    library, processes, found = environment["library"], environment.pop("processes"), environment.pop("found")
    by_launcher = _set_by_launcher(found, inherited | launcher.rank_settings | launcher.own_settings)
    chosen = named_for_mpi4py(inherited | by_launcher) if LIBRARY_VARIABLE in by_launcher else installation.library
    require_library(str(chosen or library["file"]), processes, list(environment["preloads"]))
    if " " in (library["checksum"] or ""):
        raise RunError(f"the hosts have different builds of {library['file']}. Install the same one on all of them.")
    if environment["ranks"] < 2:
        raise _world_of_one(installation, library)
    launcher.ranks = environment["ranks"]
    launcher.spans_hosts = {process["host"] for process in processes} != {os.uname().nodename}

    launcher.build = Build.recorded_in(environment)
    if folders:
        search = (search_path | by_launcher).get(SEARCH_PATH)
        search_path = {SEARCH_PATH: os.pathsep.join(filter(None, [*folders, search]))}
    by_launcher.pop(SEARCH_PATH, None)
    launcher.left_alone = set(by_launcher)
    in_environment, loading = (launcher.allowed(settings) for settings in (in_environment, loading))
    passed_on = in_environment | mpi.settings | loading | search_path
    told = settings_in_environment({f"OMPI_MCA_{name}": value for name, value in _SHOWN_PARAMETER.findall(output)})
    not_the_users = {_SHOW_PARAMETERS, "OMPI_MCA_mpi_oversubscribe", *launcher.own_settings, *passed_on}
    told = {name: value for name, value in told.items() if name not in not_the_users}
    loading = {name: value for name, value in loading.items() if name not in in_environment | mpi.settings}
    own = told | in_environment | by_launcher | mpi.settings
    cpus = [process["cores"] for process in processes]
    if library["name"] != "Open MPI":
        launcher.own_settings = tuning.for_srun(command)
    elif unbinding := tuning.for_open_mpi_launcher(command, own):
        launcher.own_settings |= unbinding
        cpus = [os.sched_getaffinity(0)]  # the probe was still bound
    crowded = tuning.is_crowded(processes, 0 if launcher.spans_hosts else busy)
    added = tuning.for_ranks(
        library, own, one_host=len({process["host"] for process in processes}) == 1, crowded=crowded
    )
    launcher.slowness = tuning.slowness(library, crowded=crowded)
    installation.warnings += _warnings(cpus, launcher)
    launcher.rank_settings = added | passed_on
    if not (mpi.ranks or counts_itself) and can_widen(launcher):
        launcher.widen = partial(widened, launcher, library, own)
    sources = {
        "given": mpi.settings,
        "environment": in_environment,
        "launcher": {name: value for name, value in by_launcher.items() if name not in {*told, *not_the_users}},
        "library": told,
    }
    environment["read_by_preloads"] = [
        name for name in environment["read_by_preloads"] if name in os.environ and name not in mpi.settings
    ]
    environment |= {
        "launcher": shown_command,
        "rerun_options": mpi.options(),
        "settings": {source: recordable(settings) for source, settings in sources.items()}
        | {"added": launcher.own_settings | added | {name: funneled[name] for name in funneled.keys() - own} | loading},
    }
    withheld = in_command | {name: own[name] for name, shown in recordable(own).items() if shown == WITHHELD}
    return Setup(installation, launcher, environment, output, withheld)
