"""`mpiexec pytest --with-mpi suites/`, with no launcher of ours."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from launching import TIME_LIMIT, Finished, case, run

import rmacheck
from rmacheck.folders import DATA, SUITES
from rmacheck.launch import tuning

pytestmark = pytest.mark.launches
SETTINGS = tuning.to_start() | tuning.to_oversubscribe() | {"UCX_TLS": "sm,self", "OMPI_MCA_btl": "^ofi"}
THREE = [f"--rma-case={case(op)}" for op in ("MAX", "MIN", "SUM")]


@pytest.fixture
def under_mpiexec(tmp_path, installation):
    """In a project of the user's own, which holds a copy of the generated modules."""
    if not installation.library.is_relative_to(Path(sys.prefix).resolve()):
        pytest.skip("plain pytest needs mpi4py to find the library by itself")
    shutil.copytree(SUITES, tmp_path / "suites")

    def run_pytest(*arguments, settings=(), tests="suites/test_values.py"):
        pytest_line = [
            sys.executable,
            "-m",
            "pytest",
            "--with-mpi",
            "--color=no",
            tests,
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


def test_the_installed_suites_are_narrowed_by_k_and_options_and_one_rank_prints(under_mpiexec):
    narrow = ["--rma-case=values", "--rma-window=shared", "--rma-sync=fence"]
    # In an editable install, the suites lie outside the package.
    first, *rest = ["--pyargs", "rmacheck"] if DATA.parent == Path(rmacheck.__file__).parent else ["suites"]
    finished = under_mpiexec(*rest, *narrow, "-k", "test_fetch_and_op and SUM-UINT16_T", tests=first)
    assert {(result["window"], result["sync"]) for result in finished.results} == {("shared", "fence")}
    assert finished.status == 0
    assert finished.output.count("1 passed") == finished.output.count("test session starts") == 1
    assert {(result["call"], result["op"], result["datatype"]) for result in finished.results} == {
        ("fetch_and_op", "SUM", "UINT16_T")
    }
    assert (finished.folder / "report.html").exists()


def test_a_tests_own_assertion_is_what_fails_it(on_mpich, under_mpiexec, sabotage, tmp_path):
    module = tmp_path / "suites" / "test_values.py"
    finished = under_mpiexec(*THREE, settings=sabotage("scribble"))
    assert re.search(r"(?m)^> +assert not rma.failures", finished.output)
    module.write_text(re.sub(r"(?m)^    assert not rma.failures.*", "", module.read_text()))
    finished = under_mpiexec(*THREE, settings=sabotage("scribble"))
    assert (finished.status, "3 passed" in finished.output, "failed 1 of 3" in finished.output) == (1, True, True)


def test_a_copy_of_an_earlier_releases_suites_stops_with_the_upgrade_step(on_mpich, under_mpiexec, tmp_path):
    (tmp_path / "suites" / "test_values.py").write_text(OWN_SUITE.replace("pytest.mark.rma_format(2)", ""))
    finished = under_mpiexec(*THREE)
    assert (finished.status, "--pyargs rmacheck" in finished.output, finished.folder.exists()) == (2, True, False)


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


def test_pytest_is_not_green_if_mpi_is_forgotten_and_nothing_else_ran(on_mpich, under_mpiexec, tmp_path):
    def status(*folders):
        line = [sys.executable, "-m", "pytest", "suites/test_values.py", *folders, *THREE]
        return subprocess.run(line, cwd=tmp_path, env=SETTINGS | dict(os.environ), timeout=TIME_LIMIT).returncode

    (tmp_path / "test_mine.py").write_text("def test_mine():\n    assert 1 + 1 == 2\n")
    assert (status(), status("test_mine.py")) == (3, 0)


def test_pytest_fails_on_cases_that_the_library_keeps_from_running(on_mpich, under_mpiexec, injector):
    double = f"--rma-case={case('SUM').replace('INT', 'DOUBLE')}"
    finished = under_mpiexec(*THREE, double, settings=[f"LD_PRELOAD={injector}", "RMACHECK_FAULT=double_has_no_size"])
    assert (finished.status, "1 failed, 3 passed" in finished.output) == (1, True)


OWN_SUITE = """
import pytest
from mpi4py import MPI

pytestmark = [pytest.mark.mpi(min_size=2), pytest.mark.rma_format(2)]


@pytest.mark.skip(reason="by a mark")
@pytest.mark.rma(suite="values", test="fence", call="get_accumulate")
def test_marked(rma, op, datatype):
    raise AssertionError


@pytest.mark.rma(suite="values", test="fence", call="accumulate")
def test_with_fixtures(rma, op, datatype, tmp_path, caplog, mine):
    assert tmp_path.is_dir() and mine == "from conftest"
    if op == "MAX" and MPI.COMM_WORLD.rank == 1:
        pytest.skip("on one rank")
    for trial in rma.trials(op, datatype):
        win = trial.window()
        trial.store()
        win.Fence()
        if op == "MIN":
            pytest.skip("in the epoch")
        if trial.plays("origin"):
            for c in trial.calls():
                win.Accumulate(c.origin, c.rank, c.target, c.op)
        win.Fence()
        trial.check()


@pytest.mark.rma(suite="values", test="fence", call="fetch_and_op")
def test_ordinary(rma, op, datatype):
    pytest.skip("at the top")


@pytest.mark.rma(suite="values", test="lock_all", call="raccumulate")
def test_that_fails_at_its_end(rma, op, datatype):
    for trial in rma.trials(op, datatype):
        trial.run()
    raise ValueError("at the end")
"""


@pytest.fixture
def package(tmp_path):
    """A copy of rmacheck, whose suites a test may edit."""
    package = tmp_path / "site" / "rmacheck"
    shutil.copytree(Path(rmacheck.__file__).parent, package, ignore=shutil.ignore_patterns("data"))
    for name in ("cases", "generators", "reports", "suites"):
        shutil.copytree(DATA / name, package / "data" / name, ignore=shutil.ignore_patterns("out"))
    return package


def test_the_launcher_takes_the_steps_of_an_edited_test_without_pytest(on_mpich, package, tmp_path):
    module, loop = package / "data" / "suites" / "test_values.py", "    for trial in rma.trials(op, datatype):\n"
    leaves = '    if op == "MAX" and MPI.COMM_WORLD.rank == 1:\n        return\n'
    text = module.read_text().replace(loop, leaves + loop)
    module.write_text(text.replace("c.target, c.op)", 'c.target, MPI.SUM if op == "MIN" else c.op)'))
    cases, settings = map(case, ("MAX", "MIN", "SUM")), os.environ | {"PYTHONPATH": str(package.parent)}
    finished = run(tmp_path / "run", *cases, "--no-confirm", "--no-diagnose", env=settings)
    assert finished.verdicts == ["not-run", "fail", "pass"]
    assert finished.results[0]["detail"] == "the test ended before this case"


def test_the_launcher_and_plain_pytest_run_a_test_alike(on_mpich, under_mpiexec, package, tmp_path):
    for suites in (package / "data" / "suites", tmp_path / "suites"):
        (suites / "test_values.py").write_text(OWN_SUITE)
        (suites / "conftest.py").write_text(
            "import pytest\nmine = pytest.fixture(lambda: 'from conftest', name='mine')"
        )
    others = [case("SUM", count=1).replace("accumulate", call) for call in ("get_accumulate", "fetch_and_op")]
    cases = [case("MAX"), case("MIN"), case("SUM"), *others]
    launched = run(tmp_path / "run", *cases, env=os.environ | {"PYTHONPATH": str(package.parent)})
    plain = under_mpiexec(*(f"--rma-case={name}" for name in cases))
    reasons = ["on one rank", "in the epoch", None, "by a mark", "at the top"]
    for finished in (launched, plain):
        assert finished.status == 3
        assert finished.verdicts == ["not-run" if reason else "pass" for reason in reasons]
        assert [result.get("detail") for result in finished.results] == [
            reason and f"skipped by the test: {reason}" for reason in reasons
        ]
    last = "values/raccumulate/SUM/INT/window=allocate,sync=lock_all,count=1"
    launched = run(tmp_path / "run", last, env=os.environ | {"PYTHONPATH": str(package.parent)})
    assert (launched.status, "ValueError: at the end" in launched.header["stopped"]) == (3, True)


@pytest.mark.parametrize(("words", "count"), [("MAX-INT] or min-int]", 2), ("not SUM-INT", 2), ("test_values", 3)])
def test_k_selects_by_ids_and_by_the_names_around_them(under_mpiexec, words, count):
    assert under_mpiexec(*THREE, "-k", words).verdicts == ["pass"] * count
