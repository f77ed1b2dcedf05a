"""Records the small applications of tests/applications, and asks for the answer about each."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from launching import COMMAND, TIME_LIMIT, run

pytestmark = pytest.mark.launches
APPLICATIONS = Path(__file__).parents[1] / "applications"
AS_ROOT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
# The wheels have no Fortran bindings, so this lists the prefixes of builds that do.
WITH_FORTRAN = [Path(prefix) for prefix in os.environ.get("FORTRAN_MPIS", "").split(":") if prefix]


def marked(name, mark="marked"):
    """The place of the line that has this comment, as an answer gives it."""
    lines = (APPLICATIONS / name).read_text().splitlines()
    return f"{name}:{next(number for number, line in enumerate(lines, 1) if mark in line)}"


@pytest.fixture(scope="session")
def built(tmp_path_factory, installation):
    folder = tmp_path_factory.mktemp("applications")

    def build(name):
        if not (folder / name).exists():
            libraries = f"-Wl,-rpath,{installation.library.parent}"
            subprocess.run(
                [*installation.compiler, "-g", APPLICATIONS / f"{name}.c", libraries, "-o", folder / name], check=True
            )
        return folder / name

    return build


@pytest.fixture
def launch(installation):
    return [*installation.launcher, "-n", "2"]


def start_recording(file, *command, options=(), settings=None):
    line = [*COMMAND, "record", "--out", file, *options, "--", *command]
    environment = os.environ | AS_ROOT | (settings or {})
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment)


def record(file, *command, **more):
    with start_recording(file, *command, **more) as process:
        output, errors = process.communicate(timeout=TIME_LIMIT)
    print(errors, file.read_text())
    assert not list(file.parent.glob(".rmacheck-*"))
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def calls_in(file):
    return [call for window in yaml.safe_load(file.read_text())["windows"] for call in window["calls"]]


def answer(folder, *command, options=(), diagnosing=False):
    """A race needs two free cores, which a test cannot count on. Ways round take seconds, so few tests have them."""
    folder.mkdir()
    record(folder / "app.yaml", *command)
    arguments = ["--cases", folder / "app.yaml", "--allow-inconclusive", "--no-confirm", "--timeout=2", *options]
    return run(folder / "run", *arguments, diagnosing=diagnosing)


def assert_only_the_first_is_at_risk(faulty, sound, place):
    assert (faulty.status, sound.status) == (1, 0)
    assert ": UNSAFE. 1 of its" in faulty.output
    assert re.search(rf"Where: \S*{re.escape(place)}\b", faulty.output)
    assert ": safe in all that was tried" in sound.output


def test_a_fault_of_values_in_c(on_open_mpi, tmp_path, built, launch):
    pair = [answer(tmp_path / op, *launch, built("slots"), op, "3", diagnosing=True) for op in ("lor", "sum")]
    assert_only_the_first_is_at_risk(*pair, marked("slots.c"))
    assert "Way round: Make the window with MPI_Win_allocate" in pair[0].output
    assert "(main), 6 times." in pair[0].output
    page = (pair[0].folder / "report.html").read_text()
    assert page.index("app.yaml: UNSAFE") < page.index("It breaks the standard")
    assert marked("slots.c") in page


@pytest.mark.thorough
def test_a_fault_of_sequences_in_c(on_mpich, tmp_path, built, launch):
    pair = [answer(tmp_path / first, *launch, built("locks"), first) for first in ("nocheck", "plain")]
    assert_only_the_first_is_at_risk(*pair, marked("locks.c"))


def test_a_fault_of_layouts_in_python(library, tmp_path, launch):
    constructor, numbers = ("struct", ["2", "1"]) if library["name"] == "MPICH" else ("vector", ["-1", "1"])
    script = [*launch, sys.executable, APPLICATIONS / "layouts.py", constructor]
    pair = [answer(tmp_path / f"with {number}", *script, number) for number in numbers]
    assert_only_the_first_is_at_risk(*pair, marked("layouts.py"))


@pytest.mark.parametrize("prefix", WITH_FORTRAN, ids=lambda prefix: prefix.name)
def test_a_fault_of_values_in_fortran(on_mpich, tmp_path, prefix):
    is_open_mpi = (prefix / "bin" / "ompi_info").exists()
    compilers = dict.fromkeys(("OMPI_FC", "MPICH_FC"), "gfortran")
    build = [prefix / "bin" / "mpifort", "-g", "-w", APPLICATIONS / "largest.F90", "-o", tmp_path / "largest"]
    build += ["-DF08"] if is_open_mpi else ["-fallow-argument-mismatch"]
    subprocess.run([*build, f"-Wl,-rpath,{prefix / 'lib'}"], check=True, env=os.environ | compilers)
    launcher = prefix / "bin" / "mpiexec"
    kinds, mark = (("offset", "integer8"), "for MAX") if is_open_mpi else (("logical", "integer"), "for the swap")
    command, options = [launcher, "-n", "2", tmp_path / "largest"], ["--mpiexec", launcher]
    pair = [answer(tmp_path / kind, *command, kind, options=options) for kind in kinds]
    assert_only_the_first_is_at_risk(*pair, marked("largest.F90", mark))


@pytest.mark.parametrize("ending", ["abort", "crash", "kill"])
def test_what_was_recorded_outlives_the_application(tmp_path, built, launch, ending):
    command = [*launch, built("slots"), "sum", "10", ending]
    done = record(tmp_path / "app.yaml", *command)
    assert done.returncode == 7 if ending == "abort" else done.returncode not in (0, 3)
    assert calls_in(tmp_path / "app.yaml")[0]["times"] == 20


def test_what_was_recorded_outlives_a_time_limit(tmp_path, built, launch):
    with start_recording(tmp_path / "app.yaml", *launch, built("slots"), "sum", "10", "stall") as process:
        assert process.stdout.readline() == "stalling\n"
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=30)
    assert calls_in(tmp_path / "app.yaml")[0]["times"] == 20


def test_a_script_and_a_preload_of_the_users_own_work_as_without_the_recorder(tmp_path, built, launch, installation):
    source = tmp_path / "tool.c"
    source.write_text(
        "#include <mpi.h>\n#include <stdio.h>\n"
        'int MPI_Win_flush(int rank, MPI_Win win) { if (rank) puts("tool"); return PMPI_Win_flush(rank, win); }\n'
    )
    libraries = f"-Wl,-rpath,{installation.library.parent}"
    subprocess.run(
        [*installation.compiler, "-shared", "-fPIC", source, libraries, "-o", tmp_path / "tool.so"], check=True
    )
    command = ["sh", "-c", '"$@"; exit 42', "sh", *launch, built("slots"), "sum", "2"]
    done = record(tmp_path / "app.yaml", *command, settings={"LD_PRELOAD": str(tmp_path / "tool.so")})
    assert (done.returncode, done.stdout) == (42, "tool\ntool\ntally 2\n")
    assert calls_in(tmp_path / "app.yaml")[0]["times"] == 4


def test_it_says_when_a_rank_is_missing_and_the_answer_is_not_safe(tmp_path, built, installation):
    program = [built("slots"), "sum", "1"]
    command = [*installation.launcher, "-n", "1", *program, ":", "-n", "1", "env", "-u", "LD_PRELOAD", *program]
    finished = answer(tmp_path / "half", *command)
    assert finished.status == 3
    assert ": no full answer" in finished.output
    assert "Not tried: 1 of 2 ranks (1)" in finished.output


def test_it_says_when_it_saw_nothing(tmp_path):
    done = record(tmp_path / "app.yaml", "true")
    assert done.returncode == 3
    assert "no process initialised MPI" in done.stderr
    assert run(tmp_path / "run", "--cases", tmp_path / "app.yaml").status == 3


def test_an_application_of_another_mpi_runs_unharmed(on_mpich, tmp_path, built, launch):
    other = next((prefix for prefix in WITH_FORTRAN if (prefix / "bin" / "ompi_info").exists()), None)
    if not other:
        pytest.skip("needs a build of Open MPI")
    options = ["--mpicc", other / "bin" / "mpicc"]
    done = record(tmp_path / "app.yaml", *launch, built("slots"), "sum", "2", options=options)
    assert (done.returncode, done.stdout) == (3, "tally 2\n")
    assert "another ABI" in done.stderr


def test_threads_requests_and_misuse_are_told_apart(tmp_path, launch):
    finished = answer(tmp_path / "mixed", *launch, sys.executable, APPLICATIONS / "mixed.py")
    threaded, waited = calls_in(tmp_path / "mixed" / "app.yaml")[:2]
    assert (threaded["threads"], threaded["times"]) == (True, 200)
    assert (waited["pending"], waited["completion"]) == (3, ["unlock_all", "waitall"])
    assert finished.status == 3
    assert re.search(rf"misuse of MPI: .*{marked('mixed.py')}, once: no access epoch", finished.output)
