"""Failing cases become a few findings, each of which names its real condition."""

import random
from functools import partial

import numpy as np
import pytest
from stored import in_memory

from rmacheck.cases.case import parse_id
from rmacheck.cases.features import features
from rmacheck.findings.grouping import Grouper
from rmacheck.findings.table import Table
from rmacheck.report.answers import answers
from rmacheck.results.findings import find
from rmacheck.results.load import load_run


def fault(symptom, **wanted):
    def symptom_of(case):
        known = features(case)
        return (
            symptom
            if case.suite not in ("open", "programs") and all(known[name] in wanted[name] for name in wanted)
            else None
        )

    return symptom_of


def either(*faults):
    return lambda case: next(filter(None, (symptom_of(case) for symptom_of in faults)), None)


BAND = fault("unchanged", op=["BAND"], size=[8], count=[1], window=["create"])


def test_a_finding_says_what_fails_and_what_does_not(quick):
    (finding,) = find(in_memory(quick, BAND))
    assert finding.title == "Wrong values from BAND on 64-bit integers, with at most one element, on Win_create windows"
    assert finding.sentence.endswith(
        "; it is right on Win_allocate, Win_allocate_shared or Win_create_dynamic windows."
    )
    assert finding.conditions == {"op": "BAND", "size": 8, "window": "create", "count": 1}
    assert finding.smallest == "values/accumulate/BAND/LONG/window=create,sync=fence,count=1"
    assert not BAND(parse_id(finding.nearest_pass))
    assert parse_id(finding.nearest_pass)[:4] == parse_id(finding.smallest)[:4]


def test_the_nearest_pass_is_a_call_that_moves_data():
    ids = [
        "values/accumulate/MAX/INT/window=create,sync=fence,count=1",
        "values/accumulate/MAX/INT/window=create,sync=fence,count=1,target=proc_null",
        "values/accumulate/MAX/INT/window=create,sync=fence,count=0",
        "values/accumulate/MIN/INT/window=create,sync=fence,count=1",
    ]
    (finding,) = find(in_memory(map(parse_id, ids), lambda case: "wrong_value" if case.id == ids[0] else None))
    assert finding.nearest_pass == ids[-1]


def test_a_few_crashes_do_not_hide_under_a_misaligned_window(quick):
    misaligned = fault("misaligned", window=["allocate"], address=["small"])
    crashes = fault("crash", arguments=["large_result"], window=["create"])
    found = find(in_memory(quick, either(misaligned, crashes)))
    assert sorted(finding.evidence["symptom"] for finding in found) == ["crash", "misaligned"]


def test_unrelated_faults_stay_apart_and_each_failure_is_in_one_finding(quick):
    faults = [
        BAND,
        fault("unchanged", op=["LXOR"], datatype=["INT"], count=[1], window=["create"]),
        fault("wrong_value", layout=["subarray"]),
        fault("wrong_fetch", call=["fetch_and_op"], window=["shared"], datatype=["FLOAT"]),
    ]
    run = in_memory(quick, either(*faults))
    found = find(run)
    assert sorted(case for finding in found for case in finding.cases) == sorted(
        result.case.id for result in run.results if result.verdict == "fail"
    )
    assert len(found) == len(faults)
    assert {"layout": "subarray"} in [finding.conditions for finding in found]


def test_a_case_in_the_wrong_group_moves_to_the_one_that_describes_it(quick):
    wrong_fetch = partial(fault, "wrong_fetch", datatype=["SHORT_INT"])
    long = wrong_fetch(call=["get_accumulate"], count_class=["thousands"], window=["create", "dynamic"])
    single = wrong_fetch(call=["fetch_and_op"], window=["allocate", "shared"])
    table = Table([case for case in quick if case.suite not in ("open", "programs")])
    passed = np.array([not either(long, single)(case) for case in table.cases])
    longs, singles = (np.flatnonzero([bool(has(case)) for case in table.cases]) for has in (long, single))
    grouper = Grouper(table, passed, dict.fromkeys([*longs, *singles], "wrong_fetch"))
    mixed = [grouper.group(np.append(longs, singles[:3])), grouper.group(singles[3:])]
    assert [list(group.rows) for group in grouper.sorted_out(mixed)] == [list(longs), list(singles)]


def test_a_fault_that_comes_and_goes_is_still_one_finding_with_one_key(quick):
    def flaky(seed):
        chance, region = random.Random(seed), fault("wrong_value", datatype=["DOUBLE_INT"], window=["dynamic"])
        return lambda case: region(case) if case.axes.count == 1 or chance.random() < 0.8 else None

    (first,), (second,) = (find(in_memory(quick, flaky(seed))) for seed in (1, 2))
    assert first.conditions == {"datatype": "DOUBLE_INT", "window": "dynamic"}
    assert first.key == second.key


@pytest.mark.parametrize("name", ["mpich", "openmpi", "rdma-and-sm", "tcp", "cut-short"])
def test_real_failures_keep_their_groups_without_experiments(recorded, name):
    run = load_run(recorded / name)
    assert {frozenset(each.cases) for each in find(run)} == {frozenset(each.cases) for each in run.findings}


def test_each_pair_gets_one_line_with_a_way_out(quick):
    cases = [case for case in quick if case.op == "BAND" and case.datatype in ("INT", "LONG")]
    safe, unsafe = answers(in_memory(cases, BAND))
    assert safe.startswith("BAND with INT: safe in all that was tried")
    assert unsafe.startswith("BAND with LONG: UNSAFE with at most one element, on Win_create windows")
    assert "All passed on Win_allocate" in unsafe
