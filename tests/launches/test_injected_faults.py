"""The fast part of tests/injector/score.py: one fault of each kind."""

import re

import pytest
from gate import GATE_FAULTS
from power import caught, least_raced
from score import FAULTS, HERE, cited, new_failures, run_cases, within_reach
from sequences import SEQUENCE_FAULTS, programs_that_catch

from rmacheck.cases.scripts import ranks_needed
from rmacheck.results.findings import find

# The faults are chosen to stay clear of MPICH's own.
pytestmark = [pytest.mark.launches, pytest.mark.usefixtures("on_mpich")]
SLOW_KINDS = ("crash", "hang")  # test_survival.py has these
KINDS = sorted({fault["kind"] for fault in FAULTS.values()} - set(SLOW_KINDS))


def test_the_list_and_the_c_table_name_the_same_faults():
    for table, listed in (("faults.c", FAULTS), ("gate_faults.c", GATE_FAULTS), ("sequence_faults.c", SEQUENCE_FAULTS)):
        assert re.findall(r'\.name = "(\w+)"', (HERE / table).read_text()) == list(listed)


@pytest.mark.parametrize("kind", KINDS)
def test_quick_catches_the_narrowest_fault_and_cites_the_right_clause(tmp_path, quick, injector, kind):
    reach = {name: within_reach(fault, quick) for name, fault in FAULTS.items() if fault["kind"] == kind}
    name = min(reach, key=lambda name: len(reach[name]))
    cases = reach[name]
    # A sample is mostly enough. A race is a matter of chance, and score.py --racy measures its rate.
    tries = [cases[:: 1 + len(cases) // 100], cases, *([cases] if FAULTS[name]["racy"] else [])]
    assert any(cited(FAULTS[name], run_cases(each, tmp_path, injector, [name])) for each in tries)


@pytest.mark.parametrize("name", ["second_swap_skipped", "flush_by_other_thread"])
def test_a_program_catches_a_fault_that_needs_a_sequence(tmp_path, quick, injector, name):
    programs = [case for case in quick if case.axes.program and ranks_needed(case) == 2]
    assert programs_that_catch(name, programs, tmp_path, injector)


@pytest.mark.thorough
def test_with_no_fault_on_nothing_fails_and_two_faults_at_once_stay_apart(tmp_path, quick, injector):
    cases = [case for case in quick if case.datatype in ("UINT32_T", "UINT64_T") and not case.axes.contest]
    assert not new_failures(run_cases(cases, tmp_path, injector))
    found = find(run_cases(cases, tmp_path, injector, ["max_uint32_signed", "band_uint64_ignored"]))
    found = [finding for finding in found if not finding.expected]
    assert sorted(finding.sentence.split(" leaves")[0] for finding in found) == ["BAND on UINT64_T", "MAX on UINT32_T"]


def test_a_plain_read_modify_write_is_caught_for_each_family_and_width(tmp_path, quick, injector):
    """A race is a matter of chance, so what one run misses gets two more. power.py measures the rate."""
    missed = least_raced(quick)
    for _ in range(3):
        found = caught(missed, tmp_path, injector) if missed else set()
        missed = {kind: cases for kind, cases in missed.items() if kind not in found}
    assert not missed
