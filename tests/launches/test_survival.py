"""The run outlives the library, and the right case gets the right verdict."""

import json
from pathlib import Path

import pytest
from launching import case, processes_of, run

pytestmark = pytest.mark.launches
THREE = [case("MAX"), case("MIN"), case("SUM")]


@pytest.fixture
def harmed(tmp_path, sabotage):
    def run_harmed(how, *arguments):
        shared_before = set(Path("/dev/shm").iterdir())
        settings = [f"--env={setting}" for setting in sabotage(how)]
        finished = run(tmp_path / "run", *arguments, *settings, "--timeout", "1")
        assert not processes_of(tmp_path / "run")
        assert set(Path("/dev/shm").iterdir()) <= shared_before
        return finished

    return run_harmed


@pytest.mark.parametrize(
    ("how", "verdict", "clause"),
    [("kill", "crash", "ACC-PREDEFINED-OP"), ("stall", "hang", "PROG-COMPLETE"), ("scribble", "fail", "ACC-FOOTPRINT")],
)
def test_the_guilty_case_is_charged_and_the_run_goes_on(harmed, how, verdict, clause):
    finished = harmed(how, *THREE, "--no-hold-back")
    assert (finished.status, finished.verdicts) == (1, ["pass", verdict, "pass"])
    assert finished.header["uncharged_deaths"] == []
    (finding,) = finished.findings
    assert (finding["cases"], finding["clause"], finding["confirmation"]) == ([case("MIN")], clause, "confirmed in C")


def test_an_innocent_case_is_not_charged_with_anothers_crash(harmed):
    finished = harmed("poison", *THREE, "--no-confirm")
    assert finished.verdicts == ["pass", "fail", "pass"]
    (death,) = finished.header["uncharged_deaths"]
    assert (death["case"], death["suspects"]) == (case("SUM"), [case("MIN")])
    assert death["finding"] == finished.findings[0]["key"]


def test_a_death_in_win_free_counts_against_the_library_and_no_case(harmed):
    finished = harmed("late", *THREE)
    assert (finished.status, set(finished.verdicts)) == (1, {"pass"})
    assert [death["during"] for death in finished.header["uncharged_deaths"]] == ["MPI_Win_free"]


def test_a_hang_holds_its_family_back(harmed):
    finished = harmed("stall", case("MIN"), case("SUM"), case("SUM", count=1), "--no-confirm")
    assert {result["id"]: (result["verdict"], result.get("cause")) for result in finished.results} == {
        case("MIN"): ("hang", None),
        case("SUM"): ("not-run", case("MIN")),
        case("SUM", count=1): ("pass", None),
    }


def test_a_family_that_is_expected_to_crash_runs_only_its_smallest_case(harmed, tmp_path):
    known = tmp_path / "known.yaml"
    known.write_text(json.dumps({"expected": [{"reason": "it dies", "match": {"op": "MIN"}, "outcome": "crash"}]}))
    cases = [*THREE, case("MIN", count=1), case("MIN", count=5003)]
    finished = harmed("kill", *cases, "--expect", known, "--no-confirm")
    assert (finished.status, finished.header["launches"]) == (0, 2)
    assert finished.results[0]["id"] == case("MIN", count=1)
    assert sorted(finished.verdicts) == ["crash", "not-run", "not-run", "pass", "pass"]


def test_invalid_programs_never_fail_the_library(tmp_path):
    finished = run(tmp_path, "--suite", "erroneous", "--call", "accumulate", "--window", "allocate", "--op", "SUM")
    assert finished.status == 0
    assert set(finished.verdicts) <= {"pass", "advisory"}
    assert finished.header["launches"] == len(finished.results)
    assert all(result["detail"] for result in finished.results)
