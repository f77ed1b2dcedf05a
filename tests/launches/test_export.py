"""Exported C builds without warnings, and gives the verdicts of `rmacheck run`."""

import os
import shlex
import subprocess

import pytest
from launching import COMMAND, case

from rmacheck.launch import tuning

pytestmark = pytest.mark.launches
RACE = "atomicity/accumulate/SUM/INT/window=create,sync=lock_all,count=1,race=wide"
LAYOUT = "layouts/get_accumulate/MAX/DOUBLE/window=dynamic,sync=pscw,count=12,layout=indexed"
PROGRAM = "programs/start-each-in-turn/window=create,call=accumulate,late=0"


def check(folder, installation, ids, style, settings=()):
    subprocess.run([*COMMAND, "export", *ids, "--out", folder, "--style", style], check=True)
    tools = [f"MPICC={shlex.join(installation.compiler)}", f"MPIEXEC={shlex.join([*installation.launcher])}"]
    environment = os.environ | tuning.to_start() | tuning.to_oversubscribe()
    subprocess.run(["make", "-C", folder, *tools], check=True, env=environment)
    environment |= dict(setting.split("=", 1) for setting in settings)
    status = subprocess.run(["make", "-C", folder, "check", *tools], env=environment, timeout=120).returncode
    lines = (line.split() for line in (folder / "verdicts.txt").read_text().splitlines())
    return status, {words[1]: words[0] for words in lines}


def test_a_crash_names_its_case_and_the_rest_still_run(tmp_path, installation, library, sabotage):
    remote, newer = case("SUM", ",target=remote"), case("LAND").replace("INT", "LOGICAL4")
    ids = [case("MAX"), case("MIN"), case("SUM"), RACE, LAYOUT, PROGRAM, remote, newer]
    status, verdicts = check(tmp_path, installation, ids, "plain", sabotage("kill"))
    skipped = [remote] if library["name"] == "MPICH" else [remote, newer]  # Open MPI claims MPI-3.1
    assert status and verdicts == dict.fromkeys(ids, "pass") | dict.fromkeys(skipped, "skip") | {case("MIN"): "died"}


def test_in_the_style_of_mpich_a_right_case_says_only_no_errors(tmp_path, installation, on_mpich):
    wrong = "values/accumulate/SUM/REAL2/window=create,sync=fence,count=1"
    assert check(tmp_path, installation, [case("SUM"), wrong], "mpich")[1] == {case("SUM"): "pass", wrong: "fail"}
    line = [*installation.launcher, "-n", "2", tmp_path / "rmacheck_cases", case("SUM")]
    assert subprocess.run(line, capture_output=True, text=True, timeout=60).stdout == " No Errors\n"
    assert (tmp_path / "testlist").read_text().startswith("rmacheck_cases 2 arg=--group arg=2 ")
