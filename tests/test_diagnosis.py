"""The parts of diagnosis that need no library: neighbouring cases, least programs, words and settings."""

import re

import pytest

from rmacheck.cases.case import AXES, parse_id
from rmacheck.cases.citing import broken_clause
from rmacheck.cases.legality import why_illegal
from rmacheck.cases.program_features import uses_of
from rmacheck.compile.script import compile_script
from rmacheck.diagnose import settings
from rmacheck.findings.claims import Claims
from rmacheck.findings.keys import key_of
from rmacheck.findings.titles import LONGEST, sentence_of, title_of
from rmacheck.findings.words import use_in_words
from rmacheck.launch.job import without_old_refusals
from rmacheck.reduce import edits
from rmacheck.reduce.case_passes import fewer_aspects
from rmacheck.reduce.one_call import as_program, rows_for
from rmacheck.reduce.scripts import named, written_out


def test_plainer_cases_are_legal_have_one_origin_and_start_with_the_plainest(quick):
    for case in (case for case in quick[::97] if case.suite not in ("programs", "open")):
        plainer = list(filter(None, fewer_aspects(case)))
        assert not any(why_illegal(each) or each.axes.contest for each in plainer)
        assert edits.aspects(plainer[0]).keys() <= ({"call"} if case.op is None else set())
        assert plainer[0].axes.count == 1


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
    assert key_of(rough, "wrong") == key_of(exact, "wrong") != key_of(single, "wrong")


def test_every_plain_call_and_layout_has_a_valid_least_program(quick):
    cases = [case for case in quick[::41] if case.suite in ("values", "layouts", "sync") and 0 < case.axes.count < 100]
    sayable = [case for case in cases if edits.aspects(case).keys() <= {"call", "sync", "layout", "result_layout"}]
    assert len(sayable) > 300
    for case in sayable:
        assert compile_script(named(as_program(case, rows_for(case)[0]))[0], {}).program.ranks == 2


def test_no_use_is_put_in_a_name_of_rmachecks_own(quick):
    uses = set().union(*(uses_of(written_out(case)) for case in quick[::7]))
    phrases = " ".join(phrase for use in uses for phrase in use_in_words([use]).values())
    own = {name for axis in AXES.values() for name in axis.values if "_" in name}
    assert len(uses) > 100
    assert own & set(re.findall(r"\w+", phrases)) <= {
        "mpi_f08",
        "no_locks",
        "same_size",
        "indexed_block",
        "hindexed_block",
    }  # the standard's


def test_a_title_names_errors_beside_wrong_values():
    assert title_of(Claims(["refused", "unchanged"])) == "Wrong values or errors from calls"


def test_a_death_is_not_explained_by_what_an_earlier_case_was_refused():
    lines = ["rank 0 got MPI_ERR_NO_MEM", "rank 1 got MPI_ERR_OP", "rank 0 went on", "rank 0 got MPI_ERR_TYPE"]
    log = without_old_refusals("".join(f"rmacheck: {line}\n" for line in lines) + "Aborted\n")
    assert log == "rmacheck: rank 1 got MPI_ERR_OP\nrmacheck: rank 0 got MPI_ERR_TYPE\nAborted\n"


def test_a_title_stays_short_however_much_a_fault_needs():
    uses = ["flush_local_all", "made_by=empty_member", "arguments=large_result", "thread_level=multiple"]
    claims = Claims(["no_fetch"], ops=["MAX", "MIN"], types=edits.TYPES[:6], over_elements=99_999, uses=uses)
    assert len(title_of(claims)) <= LONGEST and "99,999" in sentence_of(claims)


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
    assert not settings.is_worth_a_try(name)
    assert settings.is_worth_a_try("osc_rdma_buffer_size")
