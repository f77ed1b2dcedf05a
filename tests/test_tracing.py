"""The search for the cases that a death needs, against deaths whose causes the test chooses."""

import pytest

from rmacheck.launch.tracing import OutOfReruns, Tracer

EARLIER, KNOWN = list(range(16)), {2, 3}


def trace(dies):
    return Tracer(EARLIER, dies).trace(sorted(KNOWN), KNOWN.__contains__, harmless_alone=False)


@pytest.mark.parametrize(
    ("dies", "needs"),
    [
        (lambda part: 3 in part, [2, 3]),
        (lambda part: 11 in part, [11]),
        (lambda part: True, []),
        (lambda part: len(part) > 15, EARLIER),
    ],
    ids=["a known case", "another case", "no case", "a leak"],
)
def test_a_death_is_traced_to_what_it_needs(dies, needs):
    assert trace(dies) == (True, needs)


def test_a_death_that_any_case_brings_about_is_not_put_down_to_the_known_ones():
    assert not KNOWN.intersection(trace(bool).needs)


def test_nothing_is_claimed_of_a_death_that_does_not_recur_or_is_not_rerun():
    def spent(part):
        raise OutOfReruns

    assert (trace(lambda part: False), trace(spent)) == ((False, None), (None, None))
