"""The commands that need no MPI, and the statuses of bad usage."""

import os
import subprocess
import sys

import pytest
from stored import store

from rmacheck import cli
from rmacheck.cases.selection import Selection, select
from rmacheck.errors import RunError
from rmacheck.report.explaining import explain

CASE = "values/get_accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8"


def rmacheck(*arguments, **options):
    command = [sys.executable, "-m", "rmacheck", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_help_imports_nothing_heavy():
    imported = rmacheck("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "click" in imported
    assert not any(name in imported for name in ("numpy", "yaml", "mpi4py", "jinja2"))


def test_list_prints_ids_and_counts_them_without_mpi():
    listed = rmacheck("list", CASE, env=os.environ | {"MPI4PY_LIBMPI": "/nowhere"})
    assert (listed.stdout, listed.stderr) == (f"{CASE}\n", "1 case: 1 values\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "--op", "MAXLOK"], 2, "Did you mean MAXLOC?"),
        (["run", "--env", "UCX_TLS"], 2, "NAME=VALUE"),
        (["run", "-n", "1"], 2, "range"),
        (["run", CASE, "--mpiexec", ""], 2, "needs a command"),
        (["run", CASE, "--out", "--strict"], 2, "needs a path"),
        (["run", "--count", "5,003"], 2, "5,003 is ambiguous"),
        (["run", "--resume"], 2, "needs --out"),
        (["run", CASE, "--expect", "missing.yaml"], 2, "cannot read missing.yaml"),
        (["run", CASE, "--mpiexec", "no-such-launcher"], 2, "not a program"),
        (["report", "missing"], 2, "no folder"),
        (["repro", "values/accumulate/BAND/DOUBLE/window=create,sync=fence,count=1"], 2, "USE-OP-TYPE"),
    ],
)
def test_bad_usage_gets_one_message_and_leaves_nothing(tmp_path, arguments, status, message):
    refused = rmacheck(*arguments, cwd=tmp_path)
    assert refused.returncode == status
    assert message in refused.stderr
    assert "Traceback" not in refused.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_diff_is_status_1_when_something_broke(tmp_path):
    cases = select(Selection([CASE]))
    store(tmp_path / "good", cases, lambda case: None)
    store(tmp_path / "bad", cases, lambda case: "wrong_fetch")
    broke, fixed = rmacheck("diff", "good", "bad", cwd=tmp_path), rmacheck("diff", "bad", "good", cwd=tmp_path)
    assert (broke.returncode, fixed.returncode) == (1, 0)
    assert "Broke: 1 case" in broke.stdout
    assert "Fixed: 1 case" in fixed.stdout


@pytest.mark.parametrize(
    ("question", "answers"),
    [
        ("MPI_SHORT_INT with maxloc", ["is legal", "LOC-TIE"]),
        ("BAND DOUBLE", ["is not legal", "USE-OP-TYPE (MPI-5.0 section 6.9.2)"]),
        ("err-handler", ["No case checks it", "mpi-forum.org"]),
        (CASE, ["is a legal program", "GACC-FETCH", "origin: calls"]),
        (CASE.replace("get_acc", "rget_acc"), ["is not legal", "needs a lock"]),
    ],
)
def test_explain_says_whether_it_is_legal_and_what_is_checked(question, answers):
    explanation = "\n".join(explain(question))
    assert all(answer in explanation for answer in answers)


@pytest.mark.parametrize(
    "command",
    [
        "run --bisect --opp SUM",
        "run --bisect -n 1",
        "run --bisect --op SUMM",
        "run --bisect --from missing",
        "run --bisect=yes",
        "run --bisec",
        "rnu --bisect",
        f"run --bisect {CASE} --mpiexec mpiexce",
        f"run --bisect {CASE} --out /dev/null/run",
    ],
)
def test_bad_usage_ends_a_bisection(tmp_path, command):
    refused = rmacheck(*command.split(), cwd=tmp_path)
    assert (refused.returncode, "Traceback" in refused.stderr) == (255, False)


@pytest.mark.parametrize(
    ("error", "plain", "bisecting"),
    [(ZeroDivisionError(), 3, 255), (KeyboardInterrupt(), 3, 255), (RunError("MPI_Init failed"), 3, 125)],
)
def test_only_a_build_that_cannot_be_tried_is_skipped_in_a_bisection(monkeypatch, error, plain, bisecting):
    def fail(*_):
        raise error

    monkeypatch.setattr("rmacheck.launch.running.carry_out", fail)
    for more, status in (([], plain), (["--bisect"], bisecting)):
        monkeypatch.setattr(sys, "argv", ["rmacheck", "run", CASE, *more])
        assert cli._run_command() == status


def test_a_reader_that_has_gone_does_not_blame_the_library():
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([sys.executable, "-m", "rmacheck", "list", CASE], stdout=writer).returncode == 3
    os.close(writer)


def test_the_time_limit_covers_selecting(tmp_path):
    stopped = rmacheck("run", "--profile=full", "--time-limit=0.01", cwd=tmp_path)
    assert (stopped.returncode, list(tmp_path.iterdir())) == (3, [])
    assert "time limit was reached while the cases were being selected" in stopped.stderr
