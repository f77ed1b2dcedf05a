"""A user's own cases, launcher and settings."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from launching import COMMAND, TIME_LIMIT, case, run

from rmacheck.launch.installation import find_installation

pytestmark = pytest.mark.launches


def test_a_three_line_file_gets_one_answer_for_each_pair(tmp_path):
    (tmp_path / "mine.yaml").write_text("op: [SUM, MIN]\ndatatype: DOUBLE\nsuite: values\n")
    finished = run(tmp_path / "run", "--cases", "mine.yaml", cwd=tmp_path)
    answers = [line.partition(" (")[0] for line in finished.output.splitlines() if "with DOUBLE:" in line]
    assert answers == [f"{op} with DOUBLE: safe in all that was tried" for op in ("MIN", "SUM")]


def test_a_users_program_gets_its_ranks_an_answer_and_a_place_in_the_run(tmp_path, sabotage):
    mine = tmp_path / "mine.yaml"
    steps = "steps:\n- all: fence\n- 2: accumulate x@0 $op 3\n- all: fence\n"
    mine.write_text(f"program: mine\nwindow: allocate\nop: [MAX, MIN]\nvariables: {{x: INT = 5}}\n{steps}")
    finished = run(tmp_path / "good", "--cases", mine)
    assert (finished.status, finished.verdicts) == (0, ["pass", "pass"])
    assert "mine: safe in all that was tried" in finished.output
    assert "No race was tried" in finished.output
    finished = run(tmp_path / "bad", "--cases", mine, *(f"--env={setting}" for setting in sabotage("kill")))
    assert (finished.status, finished.verdicts) == (1, ["pass", "crash"])
    assert "mine: UNSAFE" in finished.output
    assert finished.findings[0]["confirmation"] == "confirmed in C"
    mine.unlink()
    assert subprocess.run([*COMMAND, "report", finished.folder], timeout=TIME_LIMIT).returncode == 0


def test_own_operands_that_overflow_are_advisory(tmp_path):
    finished = run(tmp_path, case("SUM", ",operands=2147483647:1"), case("SUM", ",operands=5:-7"))
    assert [(result["verdict"], result.get("clause")) for result in finished.results] == [
        ("advisory", "OPEN-OVERFLOW"),
        ("pass", None),
    ]


def test_a_launcher_of_another_mpi_is_status_3_and_loses_no_earlier_run(tmp_path):
    foreign = tmp_path / "foreign-launcher"
    foreign.write_text('#!/bin/sh\nshift 2\n"$@" && "$@"\n')  # as a foreign one does, it starts singletons
    foreign.chmod(0o755)
    earlier = run(tmp_path / "run", case("SUM")).results
    finished = run(tmp_path / "run", case("MAX"), "--mpiexec", foreign)
    assert (finished.status, finished.results) == (3, earlier)
    assert "world of one" in finished.output


def test_the_users_settings_are_kept_and_recorded_but_not_the_environment(tmp_path, library, monkeypatch):
    monkeypatch.delenv("OMPI_MCA_btl")
    (tmp_path / ".openmpi").mkdir()
    (tmp_path / ".openmpi" / "mca-params.conf").write_text("btl = ^ofi,tcp\n")
    own = {"HOME": str(tmp_path), "UCX_TLS": "self,sm", "PRIVATE_MATTER": "private"}
    finished = run(tmp_path / "run", case("SUM"), "--env", "MPI4PY_RC_THREAD_LEVEL=single", env=os.environ | own)
    environment = finished.header["environment"]
    settings = environment["settings"]
    assert (environment["thread_level"], settings["environment"]["UCX_TLS"]) == ("single", "self,sm")
    assert not {"UCX_TLS", "OMPI_MCA_btl"} & settings["added"].keys()
    assert library["name"] != "Open MPI" or settings["library"]["OMPI_MCA_btl"] == "^ofi,tcp"
    assert "PRIVATE_MATTER" not in json.dumps(finished.header)


def test_a_sweep_does_not_report_a_path_that_was_not_taken(tmp_path, library):
    paths = [
        {"name": "usual", "library": library["name"], "proof": "ranks sharing memory: 2"},
        {"name": "ignored", "library": library["name"], "settings": {"NO_SUCH_SWITCH": 1}, "proof": "switched"},
    ]
    (tmp_path / "paths.yaml").write_text(json.dumps(paths))
    finished = run(tmp_path / "sweep", case("SUM"), "--paths", tmp_path / "paths.yaml", command="sweep")
    index = json.loads((finished.folder / "sweep.json").read_text())
    assert (finished.status, index["tested"], list(index["untested"])) == (0, ["usual"], ["ignored"])
    assert "Code path ignored was not tested" in (finished.folder / "report.html").read_text()


def test_doctor_names_the_library_file_and_tries_the_compiler(tmp_path, library):
    done = subprocess.run([*COMMAND, "doctor"], cwd=tmp_path, capture_output=True, text=True, timeout=TIME_LIMIT)
    assert done.returncode == 0
    assert library["file"] in done.stdout
    assert "ok       compiler" in done.stdout
    assert not list(tmp_path.iterdir())


def test_five_ranks_on_few_cores_work_in_teams(tmp_path):
    finished = run(
        tmp_path,
        "--profile=site",
        "--suite=values,requests,ordering,atomicity",
        "--datatype=DOUBLE",
        "--window=allocate",
        "--allow-inconclusive",
        "-n",
        "5",
    )
    assert finished.status == 0
    assert {result.get("placement") for result in finished.results} >= {"same-host"}
    assert set(finished.verdicts) <= {"pass", "inconclusive", "unsupported"}


def test_the_launchers_settings_reach_the_ranks_and_its_secrets_no_file(tmp_path, installation, library):
    wanted = {"MPI4PY_RC_THREAD_LEVEL": "serialized", "UCX_TLS": "self,sm", "APIKEY": "hush-1"}
    flag = "-genv {} {}" if library["name"] == "MPICH" else "-x {}={}"
    options = [flag.format(*setting) for setting in wanted.items()]
    if library["name"] == "Open MPI":
        options, wanted = [*options, "--mca btl self,sm"], wanted | {"OMPI_MCA_btl": "self,sm"}
    # Each rank notes what it has once all of rmacheck's settings are made.
    (tmp_path / "sitecustomize.py").write_text(
        f"import json, os, sys\nif 'rmacheck.ranks.start' in sys.orig_argv:\n"
        f"    open(f'{tmp_path}/{{os.getpid()}}.seen', 'w').write(json.dumps([os.getenv(n) for n in {list(wanted)}]))"
    )
    finished = run(
        tmp_path / "run",
        "values/get_accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=5003"
        if library["name"] == "MPICH"
        else case("LXOR", window="create"),
        f"--mpiexec={installation.launcher[0]} {' '.join(options)}",
        *(
            f"--env={setting}"
            for setting in (f"PYTHONPATH={tmp_path}", "DB_PASS=hush-2", "https_proxy=http://me:hush-3@proxy")
        ),
        "--no-confirm",
        env=os.environ | {"UCX_TLS": "sm,self", "OMPI_MCA_btl": "^ofi"},
    )
    assert [json.loads(path.read_text()) for path in tmp_path.glob("*.seen")] == [list(wanted.values())] * 2
    assert finished.header["environment"]["settings"]["launcher"]["UCX_TLS"] == "self,sm"
    published = finished.output + "".join(path.read_text() for path in finished.folder.rglob("*.*"))
    assert finished.findings
    assert ("hush-" in published, "APIKEY" in published, "DB_PASS" in published) == (False, True, True)


def test_a_launcher_and_a_compiler_name_the_library_even_if_its_so_is_a_script(tmp_path, installation, library):
    named = [f"--mpiexec={installation.launcher[0]}", f"--mpicc={installation.compiler[0]}"]
    finished = run(tmp_path, case("SUM"), *named)
    assert (finished.status, finished.header["environment"]["library"]["file"]) == (0, library["file"])
    assert "warning" not in finished.output


def test_mpi4py_libmpi_may_list_folders_and_files(tmp_path, library):
    folder = Path(library["file"]).parent
    for text in (str(folder), f"{tmp_path}/none.so:{folder}", f"{tmp_path}:{library['file']}"):
        assert find_installation(None, None, {"MPI4PY_LIBMPI": text}).launcher == [str(folder.parent / "bin/mpiexec")]


def test_a_sweep_fails_on_a_path_that_crashes_in_its_probe(on_mpich, tmp_path, injector):
    crashing = {"LD_PRELOAD": str(injector), "RMACHECK_FAULT": "win_free_crashes"}
    usual = {"name": "usual", "library": "MPICH", "proof": "ranks sharing memory: 2"}
    (tmp_path / "paths.yaml").write_text(json.dumps([usual, usual | {"name": "deadly", "settings": crashing}]))
    finished = run(tmp_path / "sweep", case("SUM"), "--paths", tmp_path / "paths.yaml", command="sweep")
    assert finished.status == 1
    assert "Code path deadly was broken" in (finished.folder / "report.html").read_text()
