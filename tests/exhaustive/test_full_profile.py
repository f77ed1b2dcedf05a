"""Every plan of the full profile is a valid program, and the profile crosses what it claims to."""

from itertools import product

import pytest

from rmacheck.cases.dimensions import GROUPS
from rmacheck.cases.selection import Selection, select
from rmacheck.compile import make_plan
from rmacheck.compile.validator import breaches
from rmacheck.standard.tables import CALLS, SUITES

pytestmark = pytest.mark.exhaustive


@pytest.fixture(scope="module")
def full():
    return select(Selection(profile="full"))


def test_the_validator_accepts_every_plan_that_can_fail_a_library(full, quick):
    for case in (case for case in (*full, *quick) if SUITES[case.suite].binding):
        assert not breaches(make_plan(case)), case.id


@pytest.mark.parametrize(
    ("axis", "values"),
    [("count", [0, 1, 2, 1023, 1025, 65537]), ("layout", GROUPS["layout"]["all"]), ("target", ["self", "proc_null"])],
)
def test_every_pair_call_and_window_meets_each_value(full, axis, values):
    seen = {(*case[1:4], case.axes.window, case.axes.values[axis]) for case in full if SUITES[case.suite].binding}
    heads = {entry[:4] for entry in seen if axis == "target" or not CALLS[entry[0]].single}
    assert {(*head, value) for head, value in product(heads, values)} <= seen
