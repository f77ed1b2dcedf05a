"""What the profiles cover, and how cases are named and selected."""

import shlex
from itertools import product

import pytest

from rmacheck.cases.case import AXES, LAYOUT_AXES, parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.dimensions import GROUPS
from rmacheck.cases.features import count_class
from rmacheck.cases.legality import pair_problem
from rmacheck.cases.selection import Selection, select
from rmacheck.emit.suites import generated_files, stale_files
from rmacheck.errors import InputError
from rmacheck.folders import CASES
from rmacheck.results.expectations import read_entries
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, admits, clauses

WINDOWS = list(AXES["window"].values)
# Verdicts of other cases cite these when they excuse a symptom.
EXCUSES = {"QOI-RESOURCE", "OPEN-POLL"}


def test_the_required_c_and_multi_language_types_make_307_pairs():
    required = [name for name, about in DATATYPES.items() if not about.optional]
    assert sum(admits("accumulate", op, name) for op in OPERATORS for name in required) == 307


def test_quick_crosses_every_pair_with_every_call_window_and_count_class(quick):
    seen = {(*case[1:4], case.axes.window, count_class(case.axes.count)) for case in quick if case.suite == "values"}
    for call, op, datatype in product(CALLS, [*OPERATORS, None], DATATYPES):
        if pair_problem(call, op, datatype):
            continue
        classes = ["one"] if CALLS[call].single else ["one", "few", "thousands"]
        # Put and Get only copy, so each kind of element stands for the types that are held alike.
        if not CALLS[call].atomic and datatype not in [*GROUPS["datatype"]["kinds"], *GROUPS["datatype"]["struct"]]:
            assert all(any((call, op, datatype, window, each) in seen for each in classes) for window in WINDOWS)
        else:
            assert {(call, op, datatype, *rest) for rest in product(WINDOWS, classes)} <= seen


@pytest.mark.parametrize("buffer", LAYOUT_AXES)
def test_quick_crosses_each_layout_with_each_window_on_every_kind_of_element(quick, buffer):
    seen = {(case.axes.value(buffer), case.axes.window, case.datatype) for case in quick if case.suite == "layouts"}
    assert set(product(GROUPS[buffer]["derived"], WINDOWS, GROUPS["datatype"]["kinds"])) <= seen


def test_quick_races_every_pair_that_updates_on_each_window(quick):
    seen = {(case.op, case.datatype, case.axes.window) for case in quick if case.axes.race == "wide"}
    updating = [pair for pair in product(OPERATORS, DATATYPES) if not pair_problem("accumulate", *pair)]
    assert {(*pair, window) for pair in updating for window in WINDOWS} <= seen


def test_every_value_of_every_axis_is_in_some_case(quick):
    cases = [*quick, *select(Selection(filters={"suite": ["erroneous"]}))]
    distinct = {case.axes for case in cases if not case.axes.program}
    seen = {(name, axes.value(name)) for axes in distinct for name in AXES}
    assert {(name, value) for name in AXES for value in GROUPS[name].get("all", [])} <= seen


def test_every_rule_is_cited_by_a_case_or_says_why_not(quick):
    cases = [*quick, *select(Selection(filters={"suite": ["erroneous"]}))]
    cited = {key for case in cases for key in checked_clauses(case)}
    assert cited <= clauses().keys()
    for key, clause in clauses().items():
        assert clause.binds == "program" or (key in cited | EXCUSES) != bool(clause.untested), key
        assert clause.citations((3, 1)), key


def test_site_has_a_case_of_every_known_fault_that_quick_has_one_of(quick):
    site = select(Selection(profile="site"))
    entries = [entry for path in (CASES / "expectations").glob("*.yaml") for entry in read_entries(path, trusted=True)]
    missed = [entry for entry in entries if not any(map(entry.covers, site))]
    assert len(missed) < len(entries)
    assert [entry.reason for entry in missed if any(map(entry.covers, quick))] == []
    assert {case.datatype for case in site} >= set(GROUPS["datatype"]["all"])


def test_erroneous_cases_run_only_when_named(quick):
    assert "erroneous" not in {case.suite for case in quick}


def test_ids_are_unique_safe_in_a_shell_and_parse_back(quick):
    assert len({case.id for case in quick}) == len(quick)
    assert all(shlex.quote(case.id) == case.id and parse_id(case.id) == case for case in quick[::7])


@pytest.mark.parametrize(
    "typed",
    [
        "values/get_accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8",
        "Values/MPI_Get_accumulate/mpi_maxloc/short_int/count=8,sync=FENCE,window=Win_create,layout=plain",
    ],
)
def test_an_id_has_one_spelling_and_leaves_defaults_out(typed):
    assert parse_id(typed).id == "values/get_accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8"


def test_a_whole_id_runs_even_if_no_profile_holds_it():
    rare = "values/accumulate/SUM/UINT8_T/window=create,sync=fence,count=2147483649"
    assert [case.id for case in select(Selection([rare]))] == [rare]


def test_filters_and_patterns_narrow_the_profile():
    cases = select(Selection(["values/*/maxloc"], {"datatype": ["MPI_2INT"], "window": ["create", "dynamic"]}))
    assert {(case.suite, case.op, case.datatype) for case in cases} == {("values", "MAXLOC", "2INT")}
    assert {case.axes.window for case in cases} == {"create", "dynamic"}


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(filters={"op": ["BAND"], "datatype": ["DOUBLE"]}, profile="site"), "USE-OP-TYPE"),
        (Selection(filters={"op": ["MAXLOK"]}), "Did you mean MAXLOC"),
        (Selection(filters={"count": ["77"]}, profile="site"), "selects no case"),
        (Selection(["values/raccumulate/SUM/INT/window=create,sync=fence,count=1"]), "USE-PASSIVE-ONLY"),
    ],
)
def test_a_selection_of_nothing_says_why(selection, message):
    with pytest.raises(InputError, match=message):
        select(selection)


def test_generated_files_are_fresh_and_a_change_would_show():
    files = generated_files()
    assert stale_files(files) == []
    changed = next(iter(files))
    assert stale_files(files | {changed: files[changed] + "\n"}) == [changed]
