"""Short explorations with fixed seeds, on the real library."""

import gzip
import signal

import launching
import pytest
import yaml

pytestmark = pytest.mark.launches


def explore(folder, *arguments, settings=()):
    given = [text for setting in settings for text in ("--env", setting)]
    return launching.run(folder, "--expect", "known", *arguments, *given, command="explore")


@pytest.mark.thorough
def test_a_seed_runs_the_same_valid_programs_and_stores_them_all(tmp_path):
    first = explore(tmp_path / "first", "--seed", 1, "--programs", 380)
    assert first.status == 0
    assert set(first.verdicts) - {"unsupported", "inconclusive", "advisory"} == {"pass"}
    assert "pairs of traits met" in first.output
    record, names = first.header["exploration"], [result["program"] for result in first.results]
    assert len(names) == record["generated"] - record["avoided"] > 150
    assert record["traits"]["ranks=4+"] and record["traits"]["threads"]
    stored = yaml.load(gzip.decompress((first.folder / "explored.yaml.gz").read_bytes()), yaml.CSafeLoader)
    assert [program["program"] for program in stored] == names
    again = explore(tmp_path / "again", "--seed", 1, "--programs", 40)
    assert [result["program"] for result in again.results] == names[: len(again.results)] != []


@pytest.mark.thorough
def test_a_crash_is_shrunk_to_a_regression_test_and_the_search_goes_on(tmp_path, sabotage, on_mpich):
    settings = sabotage("kill")
    found = explore(tmp_path / "found", "--seed", 1, "--programs", 40, "-n", 2, settings=settings)
    (finding,) = found.findings
    assert (found.status, finding["confirmation"]) == (1, "confirmed in C")
    assert found.verdicts.count("pass") > 10
    assert "op=extremum" in finding["evidence"]["traits"]
    assert found.header["exploration"]["avoided"]
    file = found.folder / f"{finding['smallest']}.yaml"
    assert file.read_text().count("accumulate") == 1
    given = [text for setting in settings for text in ("--env", setting)]
    assert launching.run(tmp_path / "harmed", "--cases", file, "--no-confirm", *given).verdicts == ["crash"]
    assert launching.run(tmp_path / "sound", "--cases", file).verdicts == ["pass"]


def test_a_crash_that_comes_now_and_then_has_its_rate_and_a_program_that_repeats(tmp_path, sabotage, on_mpich):
    settings = sabotage("now and then")
    found = explore(tmp_path / "found", "--seed", 1, "--programs", 50, "--time-limit", 6, "-n", 2, settings=settings)
    finding = next(finding for finding in found.findings if "recurrence" in finding["evidence"])
    assert (found.status, finding["confirmation"]) == (1, "confirmed in C")
    assert "It came in 5 of 5 launches, each of up to 30 runs." in finding["sentence"]
    file = found.folder / f"{finding['smallest']}.yaml"
    assert "runs: 30" in file.read_text()
    given = [text for setting in settings for text in ("--env", setting)]
    assert launching.run(tmp_path / "harmed", "--cases", file, "--no-confirm", *given).verdicts == ["crash"]
    assert launching.run(tmp_path / "sound", "--cases", file).verdicts == ["pass"]


def test_an_interrupted_exploration_keeps_its_results_and_leaves_no_process(tmp_path, on_mpich):
    process = launching.start(tmp_path, "--seed", 1, "--expect", "known", command="explore")
    launching.wait_until(lambda: launching.has_results(tmp_path, 10))
    process.send_signal(signal.SIGINT)
    stopped = launching.finish(process, tmp_path)
    assert (stopped.status, stopped.header["stopped"]) == (3, "interrupted by SIGINT")
    assert len(stopped.results) == stopped.header["selection"]["cases"] >= 10
    assert not launching.processes_of(tmp_path)
