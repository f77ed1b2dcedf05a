"""The run outlives the library, and the right case gets the right verdict."""

import json
import re
import subprocess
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
        # Hydra can kill a rank in the instant in which MPICH has a name for such a file, and nobody else learns it.
        half_made = set(Path("/dev/shm").glob("mpich_shar_tmp*"))
        assert set(Path("/dev/shm").iterdir()) - half_made <= shared_before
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
    assert (death["case"], death["needs"]) == (case("SUM"), [case("MIN")])
    assert death["finding"] == finished.findings[0]["key"]


def test_a_death_in_win_free_counts_against_the_library_and_no_case(harmed):
    finished = harmed("late", *THREE)
    assert (finished.status, set(finished.verdicts)) == (1, {"pass"})
    assert [death["during"] for death in finished.header["uncharged_deaths"]] == ["MPI_Win_free"]


@pytest.mark.parametrize(("expected", "second_wait"), [(False, 0.2), (True, 1.0)])
def test_a_hang_is_charged_sooner_only_if_its_like_has_failed_the_library(harmed, tmp_path, expected, second_wait):
    first, like = (re.sub(r"window=\w+", f"window={kind}", case("MIN")) for kind in ("create", "shared"))
    other, known = case("MIN", count=5003), tmp_path / "known.yaml"
    known.write_text(json.dumps({"expected": [{"reason": "known", "ids": first if expected else "*/MAX"}]}))
    finished = harmed("stall", first, like, other, f"--expect={known}", "--no-confirm", "--no-diagnose")
    waits = {result["id"]: result["detail"] for result in finished.results if result["verdict"] == "hang"}
    assert [waits[name] for name in (first, like)] == [f"no progress for {wait} s" for wait in (1.0, second_wait)]
    assert waits[other].startswith("no progress for 1.")


def test_a_hang_holds_similar_cases_back(harmed):
    finished = harmed("stall", case("MIN"), case("SUM"), case("SUM", count=1), "--no-confirm")
    assert {result["id"]: (result["verdict"], result.get("cause")) for result in finished.results} == {
        case("MIN"): ("hang", None),
        case("SUM"): ("not-run", case("MIN")),
        case("SUM", count=1): ("pass", None),
    }


def test_of_cases_that_are_expected_to_crash_only_the_smallest_runs(harmed, tmp_path):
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


@pytest.mark.parametrize(
    ("entry", "status"),
    [({"ids": "*/MIN"}, 0), ({"ids": "*/MIN", "symptoms": "origin_changed"}, 1)],
)
def test_a_death_is_excused_by_the_case_that_it_needs_if_that_may_crash(on_mpich, harmed, tmp_path, entry, status):
    (tmp_path / "known.yaml").write_text(json.dumps({"expected": [{"reason": "known"} | entry]}))
    assert harmed("poison", *THREE, "--no-confirm", "--expect", tmp_path / "known.yaml").status == status


def test_a_pause_after_a_failure_is_no_hang(on_mpich, tmp_path, sabotage):
    settings = [f"--env={setting}" for setting in (*sabotage("scribble,pause"), f"SABOTAGE_MARK={tmp_path}/mark")]
    finished = run(tmp_path / "run", *THREE, *settings, "--no-confirm")
    assert (tmp_path / "mark").exists()
    assert (finished.verdicts, finished.header["uncharged_deaths"]) == (["pass", "fail", "pass"], [])


@pytest.mark.parametrize("cases", [THREE, THREE[-1:]], ids=["later", "first"])
def test_a_kill_that_does_not_recur_is_neither_green_nor_the_librarys(on_mpich, harmed, tmp_path, cases):
    finished = harmed("kill once", *cases, f"--env=SABOTAGE_MARK={tmp_path}/mark")
    assert (finished.status, set(finished.verdicts), finished.header["unexpected"]) == (3, {"pass"}, 0)


@pytest.mark.parametrize("how", ["no memory", "no memory on 1"])
def test_a_window_refused_for_lack_of_memory_is_not_run(on_mpich, harmed, how):
    finished = harmed(how, case("MAX", window="dynamic"), case("SUM"))
    assert (finished.status, finished.verdicts) == (3, ["not-run", "pass"])
    assert (finished.results[0]["clause"], finished.results[0]["due_to"]) == ("QOI-RESOURCE", "machine")


def test_a_small_dev_shm_runs_what_fits_and_says_what_does_not(tmp_path):
    small = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=64m none /dev/shm && "$@"',
        "sh",
    ]
    if subprocess.run([*small, "true"], capture_output=True).returncode:
        pytest.skip("no small file system can be mounted here")
    fitting = [case("SUM", count=3000017, window=window) for window in ("allocate", "shared")]
    finished = run(
        tmp_path,
        *fitting,
        *(name.replace("fence", "pscw") for name in fitting),
        case("SUM", count=20_000_000),
        before=small,
    )
    assert (finished.status, sorted(finished.verdicts)) == (3, ["not-run"] + ["pass"] * 4)
    assert "does not fit in /dev/shm" in finished.output


def test_a_known_fault_stays_known_whichever_rank_the_machine_holds_up(on_mpich, tmp_path, sabotage):
    settings = [f"--env={setting}" for setting in sabotage("1 is held up")]
    finished = run(tmp_path / "run", "programs/start-each-in-turn/*", "--expect=known", "--no-confirm", *settings)
    assert any(result["verdict"] == "fail" and result["late"] != 1 for result in finished.results)
    assert finished.status == 0
