"""A user's own cases, launcher and settings."""

import json
import os
import subprocess

import pytest
from launching import COMMAND, TIME_LIMIT, case, run

pytestmark = pytest.mark.launches


def test_a_three_line_file_gets_one_answer_for_each_pair(tmp_path):
    (tmp_path / "mine.yaml").write_text("op: [SUM, MIN]\ndatatype: DOUBLE\nsuite: values\n")
    finished = run(tmp_path / "run", "--cases", "mine.yaml", cwd=tmp_path)
    answers = [line.partition(" (")[0] for line in finished.output.splitlines() if "with DOUBLE:" in line]
    assert answers == [f"{op} with DOUBLE: safe in all that was tried" for op in ("MIN", "SUM")]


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


def test_the_users_settings_are_kept_and_recorded_but_not_the_environment(tmp_path, library):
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
    finished = run(tmp_path, "--profile=site", "--datatype=DOUBLE", "--window=allocate", "-n", "5")
    assert finished.status == 0
    assert {result.get("placement") for result in finished.results} >= {"same-host"}
    assert set(finished.verdicts) <= {"pass", "inconclusive", "unsupported"}
