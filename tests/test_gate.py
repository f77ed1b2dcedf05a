"""Expectations, the exit status, and the difference between runs."""

import pytest
from stored import death, environment, store

from rmacheck.cases.selection import Selection, select
from rmacheck.check.outcome import held_back, not_run
from rmacheck.errors import InputError, InputWarning
from rmacheck.results.diff import compare_runs
from rmacheck.results.expectations import load_expectations
from rmacheck.results.gate import exit_status, stale_entries, wide_entries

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


def test_a_diff_treats_a_crash_and_a_wrong_value_alike(tmp_path):
    old = store(tmp_path / "old", CASES, failing("BAND", "MAX"))
    new = store(tmp_path / "new", [case for case in CASES if case.op != "SUM"], failing("BAND", "MIN", symptom="crash"))
    difference = compare_runs(old, new)
    changed = [{result.case.op for result in part} for part in (difference.broke, difference.fixed, difference.absent)]
    assert changed == [{"MIN"}, {"MAX"}, {"SUM"}]


BAND, SUM = (next(case for case in CASES if case.op == op) for op in ("BAND", "SUM"))


@pytest.mark.parametrize(("symptom", "status"), [("unchanged", 0), ("wrong_value", 1), ("crash", 1), ("hang", 1)])
def test_an_entry_excuses_only_its_own_symptoms(tmp_path, known, symptom, status):
    known.write_text(KNOWN + "    Symptom: Unchanged\n")
    assert exit_status(store(tmp_path / "run", CASES, failing("BAND", symptom=symptom), known)) == status


@pytest.mark.parametrize(
    ("outcome", "if_named", "otherwise"),
    [
        (held_back(BAND.id, "crash", "so chosen"), 0, 1),
        (not_run("so chosen", "machine"), 0, 3),
        (not_run("so chosen", "standard"), 0, 0),
        ({"verdict": "error", "detail": "so chosen"}, 3, 3),
    ],
)
def test_an_unjudged_case_is_green_only_if_it_is_named(tmp_path, known, outcome, if_named, otherwise):
    runs = (store(tmp_path / op, CASES, failing(op, symptom=outcome), known) for op in ("BAND", "SUM"))
    assert list(map(exit_status, runs)) == [if_named, otherwise]


@pytest.mark.parametrize(
    ("traced", "status"),
    [
        ({"suspects": [BAND.id]}, 1),
        ({"suspects": [BAND.id], "recurred": True}, 1),
        ({"recurred": True, "needs": []}, 1),
        ({"recurred": True, "needs": [BAND.id, SUM.id]}, 1),
        ({"recurred": True, "needs": [BAND.id]}, 0),
        ({"recurred": False, "due_to": "machine"}, 3),
    ],
)
def test_a_death_is_excused_only_by_the_cases_that_it_needs(tmp_path, known, traced, status):
    assert exit_status(store(tmp_path / "run", CASES, failing("BAND"), known, deaths=[death(SUM, **traced)])) == status


def test_an_entry_under_which_most_cases_pass_is_reported_and_changes_no_status(tmp_path, known):
    known.write_text(KNOWN + "  - {reason: wide, match: {window: create}}\n")
    run = store(tmp_path / "run", CASES, failing("BAND"), known)
    assert [entry["reason"] for entry in wide_entries(run)] == ["wide"]
    assert exit_status(run, strict=True) == 0
    assert "Narrow it" in (tmp_path / "run" / "summary.md").read_text()


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("ids: [values/*/SUM/INT/*,count=1]", "split at its comma.*in quotes"),
        ("match: {count: [5,003..]}", "5,003.. is split at its comma"),
        ("match: {bytes: [1, 16,384]}", "16,384 is split at its comma"),
        ("match: [{}]", "covers every case"),
    ],
)
def test_what_yaml_reads_otherwise_than_it_looks_gets_a_warning(known, key, cause):
    known.write_text(f"expected:\n  - reason: why\n    {key}\n")
    with pytest.warns(InputWarning, match=f"line 3: .*{cause}"):
        load_expectations(str(known), environment())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", ["match: {count: [1,8,5003], op: [SUM,MIN]}", "ids: [values/*/SUM,sync/*, 'a/b,c=1']"])
def test_a_list_without_spaces_gets_no_warning(known, key):
    known.write_text(f"expected:\n  - reason: why\n    {key}\n")
    assert load_expectations(str(known), environment()).covering(
        next(c for c in CASES if c.op == "SUM" and c.axes.count == 8)
    )


def test_an_entry_can_be_limited_by_a_setting_whose_value_is_withheld(known):
    known.write_text(KNOWN + "    settings: MODE=a\n")
    recorded = environment(settings={"MODE": "(withheld)"})
    assert [bool(load_expectations(str(known), recorded, {"MODE": mode}).entries) for mode in "ab"] == [True, False]


def test_a_diff_fails_on_a_new_death_and_if_strict_on_a_case_no_longer_judged(tmp_path):
    whole = store(tmp_path / "whole", CASES, failing())
    dying = store(tmp_path / "dying", CASES, failing(), deaths=[death(SUM, during="MPI_Finalize", needs=[])])
    gapped = store(tmp_path / "gapped", CASES, failing("SUM", symptom=not_run("so chosen", "machine")))
    pairs = [(whole, dying), (dying, dying), (dying, whole), (whole, gapped)]
    assert [[compare_runs(*pair).fails(strict=strict) for strict in (False, True)] for pair in pairs] == [
        [True, True],
        [False, False],
        [False, False],
        [False, True],
    ]


@pytest.mark.parametrize(("window", "is_wide"), [("allocate", False), ("[create, allocate, shared]", True)])
def test_an_entry_is_not_too_wide_for_covering_every_late_rank(tmp_path, known, window, is_wide):
    def fails(case):
        return "wrong_value" if (case.axes.window, case.axes.named["late"]) == ("allocate", 1) else None

    known.write_text(f"expected: [{{reason: timing, match: {{program: start-each-in-turn, window: {window}}}}}]")
    cases = select(Selection(patterns=["programs/start-each-in-turn/*"]))
    assert bool(wide_entries(store(tmp_path / "run", cases, fails, known))) == is_wide
