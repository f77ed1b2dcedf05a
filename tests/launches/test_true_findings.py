"""Each title, table, way round and clause is true of the run that it comes from."""

import json
import os
from pathlib import Path

import pytest
from launching import run
from score import FAULTS, within_reach
from truth import check_run, check_title

# One finding for each cause, as a default run without expectations gives them.
CAUSES = {
    ("Open MPI", "5.0.11"): {
        "land-int-54550d": (
            "Wrong values from LAND, LOR or LXOR on 32-bit or 64-bit integers, on Win_create or "
            "Win_create_dynamic windows"
        ),
        "band-long-f67f2a": (
            "Wrong values from BAND, BOR or BXOR on 64-bit integers, on Win_create or Win_create_dynamic windows"
        ),
        "max-unsigned-457a67": (
            "Wrong values from MAX or MIN on 32-bit or 64-bit unsigned integers, on Win_create or "
            "Win_create_dynamic windows"
        ),
        "replace-short_int-a5995a": (
            "Wrong values, or a crash or hang, from calls on pair types with padding, on Win_create or "
            "Win_create_dynamic windows"
        ),
        "max-offset-78a435": "Wrong values from MAX or MIN on OFFSET",
        "maxloc-short_int-f31b28": "Wrong values from MAXLOC or MINLOC on SHORT_INT, with a derived datatype",
        "replace-signed_char-d386fe": (
            "Wrong values from calls on 8-bit types, with a datatype that has a negative stride"
        ),
        "get-int-0efa2e": (
            "Wrong values from calls with Win_flush_all or Win_flush_local_all, on Win_create or "
            "Win_create_dynamic windows, under Win_lock"
        ),
        "replace-int-99302f": (
            "Wrong values, or a crash or hang, from calls with a second Win_post, with MPI_MODE_NOCHECK in "
            "Win_post, on Win_allocate or Win_allocate_shared windows"
        ),
        "replace-int-b956a2": (
            "Errors from calls with no_locks taken back by Win_set_info, under Win_lock or Win_lock_all"
        ),
        "replace-int-c7a59f": (
            "Stray writes from calls with a datatype made by the resized constructor, with a derived target "
            "datatype, with a result buffer with room for twice the data"
        ),
        "get-int-f0bcf1": (
            "Stray writes from Get or Rget with a result buffer with room for twice the data, on Win_create or "
            "Win_create_dynamic windows"
        ),
    },
    ("MPICH", "5.0.2"): {
        "sum-real2-cc2cfc": "Wrong values from calls on REAL2, INTEGER16, REAL16 or LOGICAL16",
        "replace-f90_integer_4-83c43d": "Errors from Fetch_and_op or Compare_and_swap on unnamed predefined types",
        "replace-short_int-974849": (
            "Wrong values, or a crash or hang, from fetching calls on pair types with padding or "
            "32-byte complex types, with more than 16,000 bytes, on Win_create or Win_create_dynamic windows"
        ),
        "cas-logical1-2c761c": "Errors from Compare_and_swap on Fortran logical types",
        "address-small-291ab5": "Misaligned memory with a window no larger than its data, on Win_allocate windows",
        "replace-short_int-d34eef": "Wrong values from Fetch_and_op on SHORT_INT",
        "replace-int-2e581d": "Crashes or errors from calls with a struct datatype that has an empty member",
        "start-changing-4e9afb": "Wrong values or hangs with Win_start on different groups in turn",
        "replace-int-5f0240": (
            "Crashes from calls with a result buffer with room for twice the data, on Win_create or "
            "Win_create_dynamic windows"
        ),
        "lock-after_nocheck-ebeb47": "Hangs with a lock that follows one with MPI_MODE_NOCHECK",
    },
}
INJECTED = ["min_int8_unsigned", "prod_fetches_new_value", "empty_fetch_crashes"]


@pytest.mark.skipif("RMACHECK_RUN" not in os.environ, reason="RMACHECK_RUN names the folder of a default run")
def test_a_stored_default_run_has_one_true_finding_for_each_cause():
    """It may have been made with `--expect known` or without."""
    folder = Path(os.environ["RMACHECK_RUN"])
    findings, library = check_run(folder), json.loads((folder / "run.json").read_text())["environment"]["library"]
    assert {each["key"]: each["title"] for each in findings} == CAUSES[library["name"], library["version"]]
    assert {each["confirmation"] for each in findings} == {"confirmed in C"}
    # A program cannot say Win_set_info, so that example is a matrix case, with its guards.
    assert all(each["source"].count("\n") <= 70 for each in findings)
    cured = [each["key"] for each in findings if any("settings" in way for way in each["workarounds"])]
    assert len(cured) == (3 if library["name"] == "Open MPI" else 0)


@pytest.mark.launches
@pytest.mark.thorough
def test_injected_faults_get_one_true_finding_each(tmp_path, quick, injector, on_mpich):
    reach = ([case for case in within_reach(FAULTS[name], quick) if not case.axes.contest] for name in INJECTED)
    common = [[case.id for case in cases if case.datatype in ("INT", "INT8_T", "DOUBLE")] for cases in reach]
    ids = [case_id for cases in common for case_id in cases[:: 1 + len(cases) // 40]]
    faults = [f"--env=LD_PRELOAD={injector}", f"--env=RMACHECK_FAULT={','.join(INJECTED)}"]
    assert len(check_run(run(tmp_path, *ids, *faults, "--no-confirm", diagnosing=True).folder)) == len(INJECTED)


@pytest.mark.parametrize(
    "title",
    [
        "Wrong values or crashes from calls on SHORT_INT",
        "Wrong values from calls on pair types with padding",
        "Wrong values or crashes from calls, with at most 32 elements",
        "Wrong values or crashes from calls, on Win_create windows",
        "Wrong values or crashes from calls under lock_after_nocheck",
    ],
)
def test_the_check_refuses_a_title_that_one_case_contradicts(title):
    case = {"id": "one", "call": "accumulate", "op": "MAXLOC", "datatype": "SHORT_INT", "window": "create", "count": 1}
    other = case | {"datatype": "DOUBLE_INT", "window": "dynamic", "count": 65_537, "symptom": "crash"}
    cases = [case | {"symptom": "unchanged"}, other]
    check_title("Wrong values or crashes from calls on pair types with padding", cases)
    with pytest.raises(AssertionError):
        check_title(title, cases)


@pytest.mark.launches
@pytest.mark.thorough
def test_a_fault_that_leaves_bytes_unwritten_is_one_finding(tmp_path, on_mpich):
    """MPICH moves 10 of LOGICAL16's bytes under a derived datatype, so a false value passes or fails by luck."""
    selected = "--profile=full", "--suite=layouts", "--datatype=LOGICAL16", "--no-confirm"
    (finding,) = check_run(run(tmp_path, *selected, diagnosing=True).folder)
    assert "LOGICAL16" in finding["title"]
