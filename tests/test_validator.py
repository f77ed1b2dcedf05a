"""The validator accepts our plans, and rejects a breach of each rule that it covers."""

from dataclasses import replace

import pytest
from rmacheck.compile.validator import breaches, step_breaches

from rmacheck.cases.case import parse_id
from rmacheck.compile import make_plan
from rmacheck.standard.layout import Level, Shape, shape
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import SUITES, SYNC_MODES, Step

FETCH = "values/get_accumulate/SUM/INT/window=create,sync=fence,count=8"


def steps(text):
    return tuple(Step(who, action, tuple(rest)) for who, action, *rest in map(str.split, text.split(";")))


def with_transfers(change, case=FETCH):
    plan = make_plan(parse_id(case))
    batches = [batch._replace(transfers=change(batch.transfers[0])) for batch in plan.content.batches]
    return replace(plan, content=replace(plan.content, batches=batches))


def test_a_sample_of_the_quick_profile_is_valid(quick):
    for case in (case for case in quick[::53] if SUITES[case.suite].binding):
        assert not breaches(make_plan(case)), case.id


@pytest.mark.parametrize("mode", SYNC_MODES)
def test_each_synchronisation_mode_is_valid_in_the_separate_memory_model(mode):
    assert not step_breaches(SYNC_MODES[mode].steps)


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("USE-EPOCH", "all store; all barrier; origin calls; all barrier; all load"),
        ("USE-BUFFERS", "all store; all fence; origin calls; origin collect; all fence; all load"),
        ("USE-PASSIVE-ONLY", "all store; all fence; origin calls; origin flush; all fence; all load"),
        ("USE-ASSERT", "all store; all fence NOSTORE; origin calls; all fence; all load"),
        (
            "USE-ASSERT",
            "all store; target post; origin start NOCHECK; origin calls; origin complete; target wait; all load",
        ),
        ("USE-NO-MIX", "all store; target post; origin lock; origin calls; origin unlock; target wait; all load"),
        (
            "USE-PSCW-ORDER",
            "all store; origin start; target post; origin calls; origin complete; target wait; all load",
        ),
        ("USE-SEPARATE", "all store; all barrier; origin lock; origin calls; origin unlock; all barrier; all load"),
        ("USE-NO-CONFLICT", "all lock_all; all store; all sync; all barrier; origin calls; all load; all unlock_all"),
        ("USE-FREE", "all lock_all; all store; origin calls; origin flush; all barrier; all sync; all load"),
    ],
)
def test_a_broken_epoch_is_rejected(rule, text):
    assert rule in step_breaches(steps(text))


TWICE = Shape((Level("indexed_block", blocks=8, at=(0, 1, 2, 3, 4, 5, 6, 6), extent=7),), 1, 8)


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("USE-OP", lambda t: (t._replace(call="accumulate", op="NO_OP"),)),
        ("USE-OP-TYPE", lambda t: (t._replace(op="MAXLOC"),)),
        ("USE-FIT", lambda t: (t._replace(target=t.target._replace(at=10**6)),)),
        ("USE-FIT", lambda t: (t._replace(origin=t.origin._replace(shape=shape("plain", 9))),)),
        ("USE-DISJOINT", lambda t: (t._replace(result=t.origin._replace()),)),
        ("USE-NO-OVERLAP", lambda t: (t._replace(target=t.target._replace(shape=TWICE)),)),
        ("USE-SAME-OP", lambda t: (t, t._replace(op="MAX"))),
        ("USE-SAME-TYPE", lambda t: (t, t._replace(target=t.target._replace(at=t.target.at + 1)))),
        ("USE-PASSIVE-ONLY", lambda t: (t._replace(call="rget_accumulate"),)),
    ],
)
def test_a_broken_call_is_rejected(rule, change):
    assert rule in breaches(with_transfers(change))


def test_buffers_of_two_types_are_rejected():
    plan = make_plan(parse_id(FETCH))
    assert "USE-ONE-TYPE" in breaches(
        replace(plan, content=replace(plan.content, element=usual_representation("FLOAT")))
    )


def test_a_call_outside_the_attached_regions_is_rejected():
    plan = make_plan(parse_id("sync/accumulate/SUM/INT/window=dynamic,sync=fence,count=1,address=regions"))
    assert "USE-ATTACH" in breaches(replace(plan, window=plan.window._replace(regions=plan.window.regions[1:])))


def test_an_untrue_info_key_is_rejected():
    assert "USE-ASSERT" in breaches(make_plan(parse_id(FETCH.replace("fence", "lock_all") + ",info=no_locks")))


def test_a_race_of_shifted_buffers_is_rejected():
    shifted = parse_id("open/accumulate/SUM/INT/window=create,sync=lock_all,count=256,point=shifted")
    assert "USE-SAME-TYPE" in breaches(make_plan(shifted))
