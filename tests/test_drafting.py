"""A draft covers what failed and nothing else, and pruning removes only what is known to pass."""

import re

import pytest
from stored import death, environment, store
from test_gate import BAND, CASES, KNOWN, SUM, failing

from rmacheck.cases.selection import Selection
from rmacheck.check.outcome import held_back
from rmacheck.results.drafting import update_expectations
from rmacheck.results.expectations import load_expectations
from rmacheck.results.gate import exit_status
from rmacheck.results.load import load_run


@pytest.fixture
def file(tmp_path):
    return tmp_path / "known.yaml"


def entries(file):
    return load_expectations(str(file), environment()).entries


def test_drafting_covers_new_failures_and_keeps_what_people_wrote(tmp_path, file):
    file.write_text(KNOWN)
    store(tmp_path / "run", CASES, failing("BAND", "MAXLOC"))
    list(update_expectations(load_run(tmp_path / "run"), file, prune=False))
    drafted = file.read_text()
    assert drafted.startswith(KNOWN)
    assert exit_status(store(tmp_path / "run", CASES, failing("BAND", "MAXLOC"), file), strict=True) == 0
    list(update_expectations(load_run(tmp_path / "run"), file, prune=False))
    assert file.read_text() == drafted
    assert exit_status(store(tmp_path / "run", CASES, failing("MAXLOC", symptom="crash"), file)) == 1


@pytest.mark.parametrize("ran", [[BAND], CASES], ids=["one case", "many"])
def test_a_draft_covers_no_case_that_passed_or_did_not_run(tmp_path, file, quick, ran):
    ragged = set([case for case in ran if case.op == "BAND"][::2])
    list(
        update_expectations(
            store(tmp_path / "run", ran, lambda case: case in ragged and "unchanged"), file, prune=False
        )
    )
    drafted = entries(file)
    assert {case for case in {*quick, *CASES} if any(entry.covers(case) for entry in drafted)} == ragged


def test_the_match_that_a_draft_offers_widens_it(tmp_path, file, quick):
    list(update_expectations(store(tmp_path / "run", CASES, failing("BAND")), file, prune=False))
    file.write_text(re.sub(r"(?s)# (match: .*?\n).*", r"\1", file.read_text()))
    assert list(filter(entries(file)[0].covers, quick)) == [case for case in quick if case.op == "BAND"]


def test_a_draft_names_what_a_crash_held_back_and_what_a_death_needs(tmp_path, file):
    outcomes = {BAND: "unchanged", SUM: held_back(BAND.id, "crash", "so chosen")}
    deaths = [death(CASES[0], recurred=True, needs=needs) for needs in ([BAND.id], [CASES[-1].id])]
    told = list(update_expectations(store(tmp_path / "a", CASES, outcomes.get, deaths=deaths), file, prune=False))
    (entry,) = entries(file)
    assert (entry.example, entry.symptoms, list(filter(entry.covers, CASES))) == (
        BAND,
        {"crash", "unchanged"},
        [SUM, BAND],
    )
    assert sum(line.startswith("not drafted") for line in told) == 1
    assert exit_status(store(tmp_path / "b", CASES, outcomes.get, file, deaths=deaths[:1])) == 0


@pytest.mark.parametrize(
    ("selection", "kept"),
    [
        (Selection(), ["elsewhere", "one absent"]),
        (Selection(filters={"suite": ["values"]}), ["our words", "elsewhere", "one absent"]),
        (Selection(profile="site"), ["our words", "elsewhere", "one absent"]),
    ],
)
def test_pruning_removes_only_entries_whose_cases_all_ran_and_passed(tmp_path, file, selection, kept):
    file.write_text(
        f"{KNOWN}  - {{reason: elsewhere, match: {{count: 77}}}}\n"
        f"  - {{reason: all there, ids: '{SUM.id}'}}\n"
        f"  - {{reason: one absent, ids: ['{SUM.id}', '{SUM.id},entry=pmpi']}}\n"
    )
    list(update_expectations(store(tmp_path / "run", CASES, failing(), selection=selection), file, prune=True))
    assert [entry.reason for entry in entries(file)] == kept
