"""Faults that strike outside a case, keep cases from running or lie beside known ones leave no run green.

tests/injector/gate.py tries them all.
"""

import pytest
from gate import cases_for, run_with
from launching import case, run

from rmacheck.errors import RunError
from rmacheck.results.gate import exit_status

pytestmark = pytest.mark.launches


@pytest.fixture
def faulty(tmp_path, quick, injector):
    return lambda name, expect="known": run_with(name, cases_for(name, quick), expect, tmp_path, injector, timeout=1)


def without_symptoms(folder, match):
    """An entry as release 0.1.0 wrote them, which excuses any symptom."""
    (folder / "old.yaml").write_text(f"expected: [{{reason: known, match: {match}}}]")
    return folder / "old.yaml"


@pytest.mark.parametrize("name", ["double_has_no_size", "double_int_extent_unpadded", "threaded_init_crashes"])
def test_cases_that_the_library_keeps_from_running_give_status_1(on_mpich, faulty, name):
    finished = faulty(name)
    assert exit_status(finished) == 1
    assert {(result.verdict, result.outcome.get("due_to")) for result in finished.results} - {
        ("unsupported", None)
    } == {
        ("pass", None),
        ("not-run", "library"),
    }


def test_a_refused_window_that_is_expected_excuses_no_other_case(on_mpich, faulty, tmp_path):
    finished = faulty("win_create_refused", without_symptoms(tmp_path, "{datatype: INT}"))
    assert (exit_status(finished), finished.header["unexpected"]) == (1, 0)


def test_a_forced_component_that_makes_no_windows_is_not_excused_by_a_known_crash(on_open_mpi, tmp_path):
    narrow = ["--suite=values", "--datatype=SHORT_INT", "--op=MAXLOC", "--call=accumulate", "--window=create"]
    assert run(tmp_path, *narrow, "--env=OMPI_MCA_osc=sm", "--expect=known", "--no-confirm").status == 1


def test_a_crash_that_first_meets_a_known_wrong_value_is_new(on_open_mpi, faulty):
    assert exit_status(faulty("unsigned_max_crashes")) == 1


def test_an_entry_without_symptoms_holds_back_nothing_beyond_itself(on_mpich, faulty, tmp_path):
    finished = faulty("uint64_crashes", without_symptoms(tmp_path, "{op: MAX}"))
    assert exit_status(finished) == 1
    assert "crash" in {result.verdict for result in finished.results if result.case.op == "SUM"}


@pytest.mark.parametrize("name", ["long_lor_dropped", "single_minloc_dropped"])
def test_the_shipped_entries_leave_the_cases_beside_their_faults_to_be_judged(on_open_mpi, faulty, name):
    assert exit_status(faulty(name)) == 1


def test_a_leak_is_not_excused_by_the_failures_before_it(on_mpich, faulty, tmp_path):
    finished = faulty("leak_crashes", without_symptoms(tmp_path, "{unnamed: true, single: true}"))
    assert exit_status(finished) == 1
    assert any(death["suspects"] for death in finished.deaths)
    assert not any(death["expected"] or death["finding"] for death in finished.deaths)


def test_a_rank_that_dies_at_the_end_of_finalize_is_noticed(faulty):
    finished = faulty("finalize_ends_in_crash")
    assert exit_status(finished) == 1
    assert [(death["during"], death["needs"]) for death in finished.deaths] == [("MPI_Finalize", [])]


def test_finalize_is_tried_even_if_a_known_fault_has_spoilt_a_window(on_mpich, tmp_path, injector):
    spoiling = "values/raccumulate/SUM/INT/window=allocate,sync=lock_all,count=1,target=proc_null"
    faults = "raccumulate_refuses_proc_null,finalize_ends_in_crash"
    settings = [f"--env=LD_PRELOAD={injector}", f"--env=RMACHECK_FAULT={faults}", "--no-confirm"]
    finished = run(
        tmp_path / "run",
        case("SUM"),
        spoiling,
        *settings,
        "--expect",
        without_symptoms(tmp_path, "{target: proc_null}"),
    )
    assert (finished.status, finished.verdicts) == (1, ["pass", "fail"])
    assert [death["during"] for death in finished.header["uncharged_deaths"]] == ["MPI_Finalize"]


def test_a_rank_that_never_leaves_finalize_is_noticed(on_mpich, tmp_path, injector):
    settings = [f"--env=LD_PRELOAD={injector}", "--env=RMACHECK_FAULT=finalize_ends_in_hang"]
    finished = run(tmp_path, case("SUM"), *settings, "--timeout=0.5")
    assert (finished.status, [death["verdict"] for death in finished.header["uncharged_deaths"]]) == (1, ["hang"])


def test_a_crash_in_init_is_called_that(faulty):
    with pytest.raises(RunError, match=r"the library crashed in MPI_Init \(Segmentation fault\)"):
        faulty("init_crashes")
