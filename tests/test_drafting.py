"""A draft covers what failed and nothing else, and pruning removes only what is known to pass."""

import json
import re

import pytest
from stored import death, environment, store
from test_gate import BAND, CASES, KNOWN, SUM, failing

from rmacheck.cases.selection import Selection
from rmacheck.check.outcome import held_back
from rmacheck.errors import InputError
from rmacheck.folders import CASES as SHIPPED
from rmacheck.results.drafting import update_expectations
from rmacheck.results.editing import NewEntry, edited
from rmacheck.results.expectations import load_expectations, read_entries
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


NEW = NewEntry({"reason": "new: #1\nof two", "symptoms": ["hang"], "ids": ["a,b"]}, "hint")
A, B = "{reason: a, ids: x}", "{reason: b, ids: y}"


@pytest.mark.parametrize("removed", [set(), {0}, {1}, {0, 1}], ids=str)
@pytest.mark.parametrize("added", [[], [NEW, NEW]], ids=["none", "two"])
@pytest.mark.parametrize(
    "text",
    [
        f"# é😀\nexpected:  # list\n  # above\n  - {A}\n\n  # between\n  - {B}\n    # below\n# end",
        f"Expected:\n-\n  ids: x\n  reason: >-\n    a\n\n# between\n- {B}\n# next\nlibrary: Some MPI\n",
        "---\n expected:\n    - reason: a\n      ids:\n      - x\n    - ids: y\n      reason: |\n        b\n...\n",
        f"expected: [  # list\n  {A}  # one, two\n  ,\n  {B},\n]  # end\n",
        '{"expected": [{"reason": "a", "ids": "x"}, {"reason": "b", "ids": "y"}], "format": 1}',
    ],
    ids=["comments", "not last", "indented", "brackets", "json"],
)
def test_editing_keeps_the_other_entries_and_the_comments_in_any_layout(file, text, removed, added):
    file.write_text(new := edited(text, removed, added))
    kept = [reason for number, reason in enumerate("ab") if number not in removed]
    assert [entry.reason for entry in entries(file)] == kept + [entry.fields["reason"] for entry in added]
    assert all(comment in new for comment in re.findall("#.*", text))
    assert not text.startswith("{") or json.loads(new)


@pytest.mark.parametrize(
    "text",
    ["expected:", "expected:  # none\nformat: 1", "expected: []  # none", "expected: [ # none\n ]", "{expected: }"],
)
def test_an_empty_list_takes_entries(file, text):
    file.write_text(new := edited(text, set(), [NEW]))
    assert (len(entries(file)), "# none" in new) == (1, "# none" in text)


def test_an_entry_outlives_the_one_whose_anchor_it_uses(file):
    text = "expected:\n- reason: a\n  match: &m\n    op: [BAND, BOR]\n- reason: b\n  match: {<<: *m, count: 1}\n"
    file.write_text(edited(text, {0}, []))
    (entry,) = entries(file)
    assert {(case.op, case.axes.count) for case in CASES if entry.covers(case)} == {("BAND", 1), ("BOR", 1)}


@pytest.mark.parametrize("name", ["mpich", "openmpi"])
def test_any_entry_of_a_shipped_file_can_go(file, name):
    shipped = SHIPPED / "expectations" / f"{name}.yaml"
    reasons = [entry.reason for entry in read_entries(shipped, trusted=True)]
    for number in range(len(reasons)):
        file.write_text(edited(shipped.read_text(), {number}, []))
        assert [entry.reason for entry in read_entries(file, trusted=True)] == reasons[:number] + reasons[number + 1 :]


def test_an_edit_that_would_change_the_meaning_is_not_written(tmp_path, file, monkeypatch):
    monkeypatch.setattr("rmacheck.results.drafting.edited", lambda *given: edited(*given).replace("mpi_band", "bor"))
    file.write_text(KNOWN)
    with pytest.raises(InputError, match=r"known\.yaml: .* left alone"):
        list(update_expectations(store(tmp_path / "run", CASES, failing("MAX")), file, prune=False))
    assert file.read_text() == KNOWN


BLOCKS = [
    "# top\nformat: 1\nexpected:\n  # about a\n",
    "  - reason: a  # beside a\n    versions: [5.10, 010, no, ~, +1, 2001-01-01, True]\n    ids: x\n",
    "\n  # about b\n",
    "  - reason: >-\n      b, in two\n      lines\n    # within b\n    ids:\n      - 'y'\n",
    "\n  # about c\n",
    '  - reason: "c"\n    match: {op: SUM, count: [1, 8]}\n',
    "\n# about the library\nlibrary: Some MPI\n",
]


@pytest.mark.parametrize("removed", [set(), {0}, {1}, {2}, {0, 2}, {0, 1, 2}], ids=str)
def test_all_but_the_removed_entries_stays_as_it_was_typed(removed):
    kept = [block for number, block in enumerate(BLOCKS) if number not in {2 * each + 1 for each in removed}]
    assert edited("".join(BLOCKS), removed, []) == "".join(kept)
    new = "  - reason: new\n    symptoms: [hang]\n    # hint\n    ids:\n      - a,b\n"
    added = [NewEntry(NEW.fields | {"reason": "new"}, "hint")]
    assert edited("".join(BLOCKS), removed, added) == "".join([*kept[:-1], new, kept[-1]])


def test_a_file_keeps_its_line_ends_its_mode_and_its_link(tmp_path, file):
    real, text = tmp_path / "real.yaml", KNOWN.replace("\n", "\r\n").encode()
    real.write_bytes(text)
    real.chmod(0o664)
    file.symlink_to(real)
    list(update_expectations(store(tmp_path / "run", CASES, failing("BAND", "MAX")), file, prune=False))
    assert (len(entries(real)), real.stat().st_mode & 0o777) == (2, 0o664)
    assert real.read_bytes().startswith(text) and not re.search(rb"[^\r]\n", real.read_bytes())
