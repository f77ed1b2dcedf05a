"""Exported C builds without warnings, and gives the verdicts of `rmacheck run`."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from launching import COMMAND, case

from rmacheck.launch import tuning

pytestmark = pytest.mark.launches
RACE = "atomicity/accumulate/SUM/INT/window=create,sync=lock_all,count=1,race=wide"
LAYOUT = "layouts/get_accumulate/MAX/DOUBLE/window=dynamic,sync=pscw,count=12,layout=indexed"
PROGRAM = "programs/start-each-in-turn/window=create,call=accumulate,late=0"


ENVIRONMENT = os.environ | tuning.to_start() | tuning.to_oversubscribe()
WRONG_ON_MPICH = "values/accumulate/SUM/REAL2/window=create,sync=fence,count=1"


def tools(installation):
    return ENVIRONMENT | {"MPICC": shlex.join(installation.compiler), "MPIEXEC": shlex.join(installation.launcher)}


def export(folder, ids, style):
    subprocess.run([*COMMAND, "export", *ids, "--out", folder, "--style", style], check=True)


def status_of(command, environment, **options):
    return subprocess.run(command, env=environment, timeout=120, **options).returncode


def verdicts_in(folder):
    lines = (line.split() for line in (folder / "verdicts.txt").read_text().splitlines())
    return {words[1]: words[0] for words in lines}


def check(folder, installation, ids, style, settings=()):
    export(folder, ids, style)
    assert status_of(["make", "-C", folder], tools(installation)) == 0
    environment = tools(installation) | dict(setting.split("=", 1) for setting in settings)
    return status_of(["make", "-C", folder, "check"], environment), verdicts_in(folder)


def test_a_crash_names_its_case_and_the_rest_still_run(tmp_path, installation, library, sabotage):
    remote, newer = case("SUM", ",target=remote"), case("LAND").replace("INT", "LOGICAL4")
    ids = [case("MAX"), case("MIN"), case("SUM"), RACE, LAYOUT, PROGRAM, remote, newer]
    status, verdicts = check(tmp_path, installation, ids, "plain", sabotage("kill"))
    skipped = [remote] if library["name"] == "MPICH" else [remote, newer]  # Open MPI claims MPI-3.1
    assert status and verdicts == dict.fromkeys(ids, "pass") | dict.fromkeys(skipped, "skip") | {case("MIN"): "died"}


def test_in_the_style_of_mpich_a_right_case_says_only_no_errors(tmp_path, installation, on_mpich):
    wrong = WRONG_ON_MPICH
    assert check(tmp_path, installation, [case("SUM"), wrong], "mpich")[1] == {case("SUM"): "pass", wrong: "fail"}
    line = [*installation.launcher, "-n", "2", tmp_path / "rmacheck_cases", case("SUM")]
    assert subprocess.run(line, capture_output=True, text=True, timeout=60).stdout == " No Errors\n"
    assert (tmp_path / "testlist").read_text().startswith("rmacheck_cases 2 arg=--group arg=2 ")


def test_a_rank_that_dies_at_the_end_fails_the_check(tmp_path, installation, injector):
    settings = [f"LD_PRELOAD={injector}", "RMACHECK_FAULT=finalize_ends_in_crash"]
    status, verdicts = check(tmp_path, installation, [case("SUM")], "plain", settings)
    assert status and verdicts.pop(case("SUM")) == "pass" and list(verdicts.values()) == ["died"]
    assert status_of([tmp_path / "check.sh"], tools(installation)) == 0


def test_only_a_case_that_gives_up_alone_counts_as_skipped(tmp_path, installation, on_mpich):
    giving_up = case("REPLACE")
    export(tmp_path, [case("MAX"), WRONG_ON_MPICH, giving_up], "automake")
    source = tmp_path / "cases1.c"
    source.write_text(re.sub(r"(int main_2\(.*\{)\n", r"\1 MPI_Abort(MPI_COMM_WORLD, 2);\n", source.read_text()))
    assert status_of(["make", "-C", tmp_path], tools(installation)) == 0
    program = [*installation.launcher, "-n", "2", tmp_path / "rmacheck_cases"]
    assert status_of([*program, giving_up], ENVIRONMENT) == 77
    assert status_of([*program, "--group", "2"], ENVIRONMENT) == 1
    assert status_of([*program, "--group", "7"], ENVIRONMENT) == 99
    assert status_of([tmp_path / "check.sh"], tools(installation)) == 1
    assert verdicts_in(tmp_path) == {case("MAX"): "pass", WRONG_ON_MPICH: "fail", giving_up: "skip"}
    # Under another MPI's launcher, each process is a job of one rank.
    assert status_of([tmp_path / "rmacheck_cases", case("MAX")], ENVIRONMENT) == 99


@pytest.mark.skipif(not shutil.which("automake"), reason="needs automake")
def test_automake_builds_and_runs_the_export_outside_its_source(tmp_path, installation, on_mpich):
    export(tmp_path / "rma", [case("SUM")], "automake")
    (tmp_path / "rma" / "Makefile").unlink()
    (tmp_path / "Makefile.am").write_text("SUBDIRS = rma\n")
    (tmp_path / "configure.ac").write_text(
        "AC_INIT(a, 1)\nAM_INIT_AUTOMAKE(foreign)\nAC_PROG_CC\nAC_CONFIG_FILES(Makefile rma/Makefile)\nAC_OUTPUT\n"
    )
    steps = "autoreconf -i && mkdir build && cd build && ../configure && make check"
    assert status_of(steps, tools(installation), shell=True, cwd=tmp_path) == 0
    assert verdicts_in(tmp_path / "build" / "rma") == {case("SUM"): "pass"}
