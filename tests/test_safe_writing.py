"""No command overwrites a run's data or its own input, and a file is replaced whole or not at all."""

import os
import resource

import pytest
from stored import store
from test_cli import CASE, rmacheck

from rmacheck.cases.selection import Selection, select
from rmacheck.errors import InputError
from rmacheck.files import write_whole
from rmacheck.results.load import load_run
from rmacheck.results.protection import check_output
from rmacheck.results.store import RunWriter


@pytest.fixture
def run(tmp_path):
    store(tmp_path / "run", select(Selection([CASE])), lambda case: "wrong_fetch")
    return tmp_path / "run"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_small_files():
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # Python would store cut-off bytecode, and fail on it later
    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))


@pytest.mark.parametrize(
    "command",
    [
        "report run --out run/results.jsonl",
        "report run --markdown --out run/report.html",
        f"repro {CASE} --out run/run.json",
        "expect run --out run/findings.json",
    ],
)
def test_no_command_writes_over_a_file_of_a_run(run, command):
    before = contents(run)
    refused = rmacheck(*command.split(), cwd=run.parent)
    assert (refused.returncode, "belongs to the run" in refused.stderr, contents(run)) == (2, True, before)


def test_a_file_of_a_run_is_known_by_any_path_to_it(run):
    (run.parent / "link.html").symlink_to(run / "results.jsonl")
    (run.parent / "elsewhere").symlink_to(run)
    reproducer = load_run(run).findings[0].program
    for name in (
        "link.html",
        "elsewhere/run.json",
        "run/repro/../junit.xml",
        "run/programs/a.yaml",
        f"run/{reproducer}",
    ):
        with pytest.raises(InputError, match="belongs to the run"):
            check_output(run.parent / name, is_report=True)
    for name in ("run/report.html", "run/mine.html", "run/repro/mine.c", "results.jsonl"):
        check_output(run.parent / name, is_report=True)


def test_a_run_does_not_replace_its_own_input(run):
    write_whole(run / "programs" / "mine.yaml", "op: SUM\n")
    refused = rmacheck("run", "--cases", run / "programs" / "mine.yaml", "--out", run)
    assert (refused.returncode, "would be replaced" in refused.stderr) == (2, True)


@pytest.mark.parametrize("command", ["report run", f"repro {CASE} --out mine.c", "expect run --out known.yaml"])
def test_a_file_that_cannot_be_written_whole_stays_as_it_was(run, command):
    (run.parent / "mine.c").write_text("/* earlier */")
    (run.parent / "known.yaml").write_text(f"# {'words ' * 200}\nexpected: []\n")
    before = contents(run.parent)
    cut = rmacheck(*command.split(), cwd=run.parent, preexec_fn=with_small_files)
    assert (cut.returncode, "File too large" in cut.stderr, contents(run.parent)) == (3, True, before)


def test_an_export_that_failed_can_be_repeated(tmp_path):
    assert rmacheck("export", CASE, "--out", tmp_path, preexec_fn=with_small_files).returncode == 3
    assert not list(tmp_path.iterdir())
    assert rmacheck("export", CASE, "--out", tmp_path).returncode == 0
    assert (tmp_path / "check.sh").stat().st_mode & 0o100


def test_output_can_go_to_a_pipe():
    assert "MPI_MAXLOC" in rmacheck("repro", CASE, "--out", "/dev/stdout").stdout


def test_old_results_never_stand_under_a_new_header(run, monkeypatch):
    def full_disk(_):
        raise OSError("no space")

    other = store(run.parent / "other", select(Selection([CASE])), lambda case: None)
    monkeypatch.setattr(RunWriter, "save_results", full_disk)
    with pytest.raises(OSError, match="no space"), RunWriter(run) as writer:
        writer.replace_with(other)
    assert not (run / "results.jsonl").exists()
