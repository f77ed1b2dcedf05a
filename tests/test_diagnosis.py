"""The parts of diagnosis that need no library: neighbouring cases, least programs, titles and settings."""

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import broken_clause
from rmacheck.cases.legality import why_illegal
from rmacheck.cases.scripts import cases_of, shipped_scripts
from rmacheck.diagnose import edits, programs, switches
from rmacheck.diagnose.least_program import as_program, rows_for
from rmacheck.diagnose.reduction import key_of
from rmacheck.results.titles import LONGEST, Bounds, Split, title_and_sentence, variations

ROWS = {
    "op": Split(["LAND", "LOR", "LXOR"], ["SUM"]),
    "datatype": Split(["INT"], ["SHORT"]),
    "window": Split(["create"], ["allocate"]),
    "call": Split(["accumulate", "get_accumulate"], []),
    "target": Split(["peer"], ["self"]),
}


def test_plainer_cases_are_legal_have_one_origin_and_start_with_the_plainest(quick):
    for case in (case for case in quick[::97] if case.suite not in ("programs", "open")):
        plainer = list(edits.plainer_cases(case))
        assert not any(why_illegal(each) or each.axes.contest for each in plainer)
        assert (edits.aspects(plainer[0]), plainer[0].axes.count) == ({}, 1)


@pytest.mark.parametrize(
    ("failing", "changes", "rule"),
    [
        ("sync/accumulate/SUM/INT/window=create,sync=flush,count=8", {"sync": "fence"}, "ACC-PREDEFINED-OP"),
        ("values/accumulate/SUM/INT/window=create,sync=fence,count=8", {"sync": "flush"}, "SYNC-FLUSH"),
        (
            "atomicity/accumulate/SUM/INT/window=create,sync=fence,count=8,race=wide",
            {"race": "none"},
            "ACC-PREDEFINED-OP",
        ),
        (
            "values/accumulate/SUM/INT/window=create,sync=fence,count=1,entry=pmpi",
            {"entry": "binding"},
            "ACC-PREDEFINED-OP",
        ),
    ],
)
def test_a_case_cites_a_rule_only_for_what_it_has(failing, changes, rule):
    assert broken_clause(edits.edited(parse_id(failing), **changes), "wrong_value") == rule


def test_a_key_does_not_change_as_a_bound_is_made_exact():
    rough, exact, single = (
        parse_id(f"values/accumulate/SUM/INT/window=create,sync=fence,count={n}") for n in (512, 511, 1)
    )
    assert key_of(rough) == key_of(exact) != key_of(single)


def test_every_plain_call_and_layout_has_a_valid_least_program(quick):
    cases = [case for case in quick[::41] if case.suite in ("values", "layouts", "sync") and 0 < case.axes.count < 100]
    sayable = [case for case in cases if edits.aspects(case).keys() <= {"call", "sync", "layout", "result_layout"}]
    assert len(sayable) > 300
    assert [case.id for case in sayable if not as_program(case, rows_for(case)[0])] == []


def test_every_shipped_program_can_be_handed_to_the_shrinker():
    for script in shipped_scripts().values():
        assert programs.compiled(cases_of(script)[-1]).program.ranks == script.ranks


@pytest.mark.parametrize(
    ("bounds", "words"),
    [
        (Bounds(None, 32, 1), "for up to 32 elements "),
        (Bounds(511, None, 512), "from 511 elements on "),
        (Bounds(None, None, 512), "for 512 elements "),
        (Bounds(None, 1, 1), "for 1 element "),
        (Bounds(), ""),
    ],
)
def test_a_title_names_only_a_bound_that_was_tested(bounds, words):
    title, _ = title_and_sentence(ROWS, bounds, "unchanged")
    assert title == f"LAND, LOR and LXOR on INT do nothing {words}on Win_create windows"


def test_a_title_stays_short_however_much_a_fault_needs():
    rows = ROWS | {
        "datatype": Split(edits.TYPES[::2], edits.TYPES[1::2]),
        "sync": Split(["flush_local_all"], ["fence"]),
    }
    title, sentence = title_and_sentence(rows, Bounds(100_000, 200_000), "no_fetch")
    assert len(title) <= LONGEST and "100,000 to 200,000" in sentence


def test_a_table_joins_only_counts_that_follow_each_other():
    (row,) = variations({"count": Split([1, 2, 3, 4, 8], [9, 16]), "window": Split(["create"], [])})
    assert row == {"what": "count", "fails": ["1 to 4", "8"], "passes": ["9", "16"]}


@pytest.mark.parametrize(
    "name",
    [
        "btl_sm_backing_directory",
        "osc_rdma_if_include",
        "MPIR_CVAR_CH4_OFI_ENABLE_RMA",
        "osc_base_verbose",
        "btl_tcp_eager_limit",
    ],
)
def test_no_variable_of_the_network_or_of_files_is_tried(name):
    assert not switches.is_worth_a_try(name)
    assert switches.is_worth_a_try("osc_rdma_buffer_size")
