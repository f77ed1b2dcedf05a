"""Expectations, the exit status, and the difference between runs."""

import pytest
from stored import environment, store

from rmacheck.cases.selection import Selection, select
from rmacheck.errors import InputError
from rmacheck.results.diff import compare_runs
from rmacheck.results.drafting import update_expectations
from rmacheck.results.expectations import load_expectations
from rmacheck.results.gate import exit_status, stale_entries
from rmacheck.results.load import load_run

CASES = select(Selection(profile="site", filters={"suite": ["values"]}))
KNOWN = "expected:\n  # Ask upstream about this one.\n  - reason: our words  # and a note\n    match: {op: mpi_band}\n"


def failing(*ops, symptom="wrong_value"):
    return lambda case: symptom if case.op in ops else None


@pytest.fixture
def known(tmp_path):
    path = tmp_path / "known.yaml"
    path.write_text(KNOWN)
    return path


@pytest.mark.parametrize(
    ("ops", "symptom", "status", "strict_status"),
    [
        (["BAND"], "wrong_value", 0, 0),
        (["BAND"], "crash", 0, 0),
        (["BAND", "MAX"], "wrong_value", 1, 1),
        ([], "", 0, 1),
    ],
)
def test_only_a_new_failure_is_status_1_unless_strict(tmp_path, known, ops, symptom, status, strict_status):
    run = store(tmp_path / "run", CASES, failing(*ops, symptom=symptom), known)
    assert (exit_status(run), exit_status(run, strict=True)) == (status, strict_status)


@pytest.mark.parametrize(
    ("more", "states"),
    [("", ["now passes"]), ("    intermittent: yes\n", []), ("    versions: '2'\n", []), ("    settings: X=1\n", [])],
)
def test_an_entry_that_passes_is_reported_unless_it_need_not_fail(tmp_path, known, more, states):
    known.write_text(KNOWN + more)
    assert [entry["state"] for entry in stale_entries(store(tmp_path / "run", CASES, failing(), known))] == states


def test_an_entry_that_matches_nothing_is_reported(tmp_path, known):
    known.write_text(KNOWN.replace("op: mpi_band", "count: 77"))
    assert stale_entries(store(tmp_path / "run", CASES, failing(), known))[0]["state"] == "matches nothing"


@pytest.mark.parametrize(
    ("limit", "applies"),
    [("versions: 1.2", True), ("versions: ['1.*']", True), ("versions: 1.20", False), ("settings: osc=ucx", True)],
)
def test_an_entry_can_be_limited_by_version_or_setting(known, limit, applies):
    known.write_text(f"{KNOWN}    {limit}\n")
    assert bool(load_expectations(str(known), environment(settings={"osc": "ucx"})).entries) == applies


def test_a_required_suite_must_be_mostly_judged(tmp_path):
    run = store(tmp_path / "run", CASES, failing())
    assert (exit_status(run, required=["values"]), exit_status(run, required=["atomicity"])) == (0, 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("expected:\n  - match: {op: SUM}\n", "line 2: 'reason' is a required"),
        ("expected:\n  - reason: why\n", "line 2: this entry covers no case"),
        ("expected:\n  - reason: why\n    match: {op: SUMM}\n", "line 3: .* Did you mean SUM"),
        ("library: MPICH\nexpected: []\n", "are for MPICH"),
        ("format: 2\nexpected: []\n", "Upgrade rmacheck"),
    ],
)
def test_bad_expectations_are_refused(known, content, message):
    known.write_text(content)
    with pytest.raises(InputError, match=message):
        load_expectations(str(known), environment())


def test_drafting_covers_new_failures_and_keeps_what_people_wrote(tmp_path, known):
    store(tmp_path / "run", CASES, failing("BAND", "MAXLOC"))
    list(update_expectations(load_run(tmp_path / "run"), known, prune=False))
    drafted = known.read_text()
    assert drafted.startswith(KNOWN)
    assert drafted.endswith("match: {op: MAXLOC}\n")
    assert exit_status(store(tmp_path / "run", CASES, failing("BAND", "MAXLOC"), known), strict=True) == 0
    list(update_expectations(load_run(tmp_path / "run"), known, prune=False))
    assert known.read_text() == drafted


def test_pruning_removes_only_what_now_passes(tmp_path, known):
    known.write_text(KNOWN + "  - {reason: elsewhere, match: {count: 77}}\n")
    list(update_expectations(store(tmp_path / "run", CASES, failing()), known, prune=True))
    assert [entry.reason for entry in load_expectations(str(known), environment()).entries] == ["elsewhere"]


def test_a_diff_treats_a_crash_and_a_wrong_value_alike(tmp_path):
    old = store(tmp_path / "old", CASES, failing("BAND", "MAX"))
    new = store(tmp_path / "new", [case for case in CASES if case.op != "SUM"], failing("BAND", "MIN", symptom="crash"))
    difference = compare_runs(old, new)
    changed = [{result.case.op for result in part} for part in (difference.broke, difference.fixed, difference.absent)]
    assert changed == [{"MIN"}, {"MAX"}, {"SUM"}]
