"""Every case of the full profile is a valid program, and the profile crosses what it claims to."""

import os
from itertools import product

import pytest

from rmacheck.cases.dimensions import GROUPS
from rmacheck.cases.items import OTHER, item_of
from rmacheck.cases.selection import Selection, select
from rmacheck.compile import compile_case
from rmacheck.program.validator import validate
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, SUITES

pytestmark = pytest.mark.exhaustive


@pytest.fixture(scope="module")
def full():
    return select(Selection(profile="full"))


def test_the_validator_accepts_every_program_that_can_fail_a_library(full, quick):
    """All of `full` takes minutes, so without EVERY_CASE=1 it gives every 23rd case. SHORT=1 takes fewer."""
    checked, stride = set(), 1 if os.environ.get("EVERY_CASE") else 23
    chosen = (*full[::stride], *quick)[:: 5 if os.environ.get("SHORT") else 1]
    for case in (case for case in chosen if SUITES[case.suite].binding):
        # Types that are held alike and admit the same operators give the same program.
        alike = case.datatype and (usual_representation(case.datatype), DATATYPES[case.datatype].group)
        if (key := (case.call, case.op, alike, case.axes)) not in checked:
            checked.add(key)
            assert not validate(compile_case(case)).breaches, case.id


def test_every_case_has_a_test_that_shows_its_steps(full):
    assert not [case.id for case in full if item_of(case).test == OTHER]


@pytest.mark.parametrize(
    ("axis", "values"),
    [("count", [0, 1, 2, 1023, 1025, 65537]), ("layout", GROUPS["layout"]["all"]), ("target", ["self", "proc_null"])],
)
def test_every_pair_call_and_window_meets_each_value(full, axis, values):
    seen = {
        (*case[1:4], case.axes.window, case.axes.value(axis))
        for case in full
        if SUITES[case.suite].binding and not case.axes.program
    }
    heads = {entry[:4] for entry in seen if axis == "target" or not CALLS[entry[0]].single}
    assert {(*head, value) for head, value in product(heads, values)} <= seen
