"""A run that did not test what was asked for is not green, under `rmacheck run` and under plain pytest alike."""

import os
import subprocess
import sys

import pytest
from launching import case, run

from rmacheck.folders import SUITES
from rmacheck.launch import tuning

pytestmark = pytest.mark.launches
RACE = "atomicity/accumulate/SUM/INT/window=allocate,sync=lock_all,count=1,race=wide"
ON_ONE_CORE = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
THREE_RANKS = "programs/start-each-in-turn/window=create,call=accumulate,late=0"


@pytest.fixture
def plain_pytest(tmp_path, installation):
    def status_and_output(*options, before=()):
        tests = [sys.executable, "-m", "pytest", "--with-mpi", "-pno:cacheprovider", SUITES, *options]
        command = [*before, *installation.launcher, "-n", "2", *tests]
        environment = os.environ | tuning.to_start()
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout + done.stderr

    return status_and_output


def test_races_on_one_core_leave_a_run_incomplete_unless_that_is_allowed(on_mpich, tmp_path, plain_pytest):
    refused = run(tmp_path / "run", case("SUM"), RACE, before=ON_ONE_CORE)
    assert (refused.status, refused.verdicts) == (3, ["pass", "inconclusive"])
    assert "--allow-inconclusive" in refused.output
    assert run(tmp_path / "run", case("SUM"), RACE, "--allow-inconclusive", "--resume", before=ON_ONE_CORE).status == 0
    cases = [f"--rma-case={case('SUM')}", f"--rma-case={RACE}"]
    assert plain_pytest(*cases, before=ON_ONE_CORE)[0] == 3
    assert plain_pytest(*cases, "--rma-allow-inconclusive", before=ON_ONE_CORE)[0] == 0


def test_a_named_case_that_the_launch_is_too_small_for_leaves_a_run_incomplete(on_mpich, tmp_path, plain_pytest):
    finished = run(tmp_path / "run", case("SUM"), case("SUM", ",target=remote"), THREE_RANKS, "-n", "2")
    assert (finished.status, finished.output.count("asked for by name, but not run")) == (3, 2)
    status, output = plain_pytest(f"--rma-case={case('SUM')}", f"--rma-case={THREE_RANKS}")
    assert (status, "needs 3 ranks" in output) == (3, True)


def test_plain_pytest_refuses_a_pattern_that_selects_nothing(on_mpich, plain_pytest):
    status, output = plain_pytest("--rma-profile=site", "--rma-case=values/*/SUM/INT", "--rma-case=values/*/SUM/DOUBEL")
    assert (status, "DOUBEL selects no case" in output) == (2, True)


def test_fail_fast_stops_at_an_unexpected_failure_only(on_mpich, tmp_path):
    chosen = "--call=fetch_and_op", "--op=SUM,MAXLOC", "--fail-fast", "--no-confirm"
    stopped = run(tmp_path / "stopped", *chosen, "--suite=values,atomicity")
    assert stopped.status == 1 and "--fail-fast stopped it" in stopped.output
    assert {each["verdict"] for each in stopped.results if each["suite"] == "atomicity"} == {"not-run"}
    excused = run(tmp_path / "excused", *chosen, "--suite=values", "--expect=known")
    assert (excused.status, excused.header["stopped"]) == (0, None) and "fail" in excused.verdicts
