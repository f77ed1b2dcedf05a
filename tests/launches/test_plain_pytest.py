"""`mpiexec pytest --with-mpi suites/`, with no launcher of ours."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from launching import TIME_LIMIT, Finished, case

from rmacheck.folders import SUITES
from rmacheck.launch import tuning

pytestmark = pytest.mark.launches
SETTINGS = tuning.to_start() | tuning.to_oversubscribe() | {"UCX_TLS": "sm,self", "OMPI_MCA_btl": "^ofi"}
THREE = [f"--rma-case={case(op)}" for op in ("MAX", "MIN", "SUM")]


@pytest.fixture
def under_mpiexec(tmp_path, installation):
    """In a project of the user's own, which holds a copy of the generated modules."""
    if installation.library:
        pytest.skip("plain pytest needs mpi4py to find the library by itself")
    shutil.copytree(SUITES, tmp_path / "suites")

    def run_pytest(*arguments, settings=()):
        pytest_line = [
            sys.executable,
            "-m",
            "pytest",
            "--with-mpi",
            "--color=no",
            "suites/",
            "--rma-out=out",
            *arguments,
        ]
        line = [*installation.launcher, "-n", "2", "env", *settings, *pytest_line]
        done = subprocess.run(
            line, cwd=tmp_path, env=SETTINGS | dict(os.environ), capture_output=True, text=True, timeout=TIME_LIMIT
        )
        print(done.stdout, done.stderr)
        return Finished(done.returncode, done.stdout + done.stderr, tmp_path / "out")

    return run_pytest


def test_k_selects_by_call_operator_and_datatype_and_one_rank_prints(under_mpiexec):
    finished = under_mpiexec("-k", "test_values and test_fetch_and_op and SUM-UINT16_T")
    assert finished.status == 0
    assert finished.output.count("1 passed") == finished.output.count("test session starts") == 1
    assert {(result["call"], result["op"], result["datatype"]) for result in finished.results} == {
        ("fetch_and_op", "SUM", "UINT16_T")
    }
    assert (finished.folder / "report.html").exists()


def test_a_failure_on_rank_1_only_fails_the_item_unless_it_is_expected(under_mpiexec, sabotage, tmp_path):
    finished = under_mpiexec(*THREE, settings=sabotage("scribble"))
    assert finished.status == 1
    assert "1 failed, 2 passed" in finished.output
    assert f"rerun: rmacheck run {case('MIN')}" in finished.output
    (tmp_path / "known.yaml").write_text(json.dumps({"expected": [{"reason": "known", "ids": "*/MIN"}]}))
    finished = under_mpiexec(*THREE, "--rma-expect=known.yaml", settings=sabotage("scribble"))
    assert (finished.status, finished.verdicts) == (0, ["pass", "fail", "pass"])
    assert "2 passed, 1 xfailed" in finished.output


def test_the_watchdog_ends_a_hang_and_names_the_case(under_mpiexec, sabotage):
    finished = under_mpiexec(*THREE, "--rma-timeout=1", settings=sabotage("stall"))
    assert finished.status != 0
    assert f" s in {case('MIN')}" in finished.output
    assert finished.verdicts == ["pass", "hang", "not-run"]
