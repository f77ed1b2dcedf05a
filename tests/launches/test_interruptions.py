"""However a run is stopped, its results so far are kept, nothing is left behind, and it can be resumed."""

import os
import signal
import subprocess

import pytest
from launching import case, finish, has_results, processes_of, run, start, wait_until

pytestmark = pytest.mark.launches
SOME = ["--suite", "values", "--datatype", "c_integer", "--call", "accumulate", "--no-confirm"]


@pytest.fixture
def stalling(sabotage):
    """`pending` is an axis too."""
    last = "requests/raccumulate/SUM/INT/window=allocate,sync=lock_all,count=1,pending=300"
    return [case("MAX"), case("MIN"), last, *(f"--env={setting}" for setting in sabotage("stall"))]


def resumes_to_a_whole_run(folder, stalling):
    resumed = run(folder, *stalling, "--resume", "--timeout", "0.5", "--no-confirm")
    return (resumed.status, resumed.verdicts, resumed.header["stopped"]) == (1, ["pass", "hang", "pass"], None)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_a_true_partial_report_and_nothing_else(tmp_path, library, stalling, number):
    folder, temporary = tmp_path / "run", tmp_path / "tmp"
    temporary.mkdir()
    process = start(folder, *stalling, "--timeout", "100", env=os.environ | {"TMPDIR": str(temporary)})
    wait_until(lambda: has_results(folder, 1))
    assert "another run is writing" in run(folder, case("SUM")).output
    process.send_signal(number)
    finished = finish(process, folder)
    assert (finished.status, finished.verdicts) == (3, ["pass", "not-run", "not-run"])
    assert number.name in (folder / "report.html").read_text()
    assert not [*processes_of(folder), *temporary.iterdir(), *folder.glob(".*")]
    if library["name"] == "MPICH":
        assert "another set of settings" in run(folder, *stalling, "--env=SABOTAGE=kill", "--resume").output
        assert resumes_to_a_whole_run(folder, stalling)


@pytest.mark.thorough
def test_a_time_limit_ends_the_run_with_a_partial_report(tmp_path, library, stalling):
    finished = run(tmp_path, *stalling, "--timeout", "1000", "--time-limit", "6")
    assert (finished.status, finished.header["stopped"]) == (3, "the time limit was reached")
    assert finished.verdicts[1:] == ["not-run", "not-run"]
    assert library["name"] != "MPICH" or resumes_to_a_whole_run(tmp_path, stalling)


def test_a_killed_run_resumes_to_the_same_results_as_a_whole_one(tmp_path):
    def summary(finished):
        return sorted(
            (result["id"], result["verdict"] == "fail") for result in finished.results if result["suite"] == "values"
        )

    whole, folder = run(tmp_path / "whole", *SOME), tmp_path / "killed"
    process = start(folder, *SOME)
    wait_until(lambda: has_results(folder, 100))
    process.kill()
    assert finish(process, folder).header["stopped"]
    wait_until(lambda: not processes_of(folder))
    with (folder / "results.jsonl").open("a") as results:
        results.write('{"id":"values/cut')
    assert "another selection of cases" in run(folder, case("SUM"), "--resume").output
    resumed = run(folder, *SOME, "--resume")
    assert "done before" in resumed.output
    assert sorted(result["id"] for result in resumed.results) == sorted(result["id"] for result in whole.results)
    assert (resumed.status, summary(resumed)) == (whole.status, summary(whole))


def test_a_full_disk_is_status_3_and_what_was_written_stays_readable(tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path], capture_output=True).returncode:
        pytest.skip("no small file system can be mounted here")
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=200k none disk && "$@"; status=$?; cp -r disk/run kept; exit $status'
    finished = run("disk/run", *SOME, before=[*private, "sh", "-c", script, "sh"], cwd=tmp_path)
    assert finished.status == 3
    assert "No space left" in finished.output
    assert "Traceback" not in finished.output
    reported = run(tmp_path / "report.html", tmp_path / "kept", command="report")
    assert reported.status == 0
    assert "cut off" in reported.output
