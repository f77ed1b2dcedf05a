"""The search for the cases that a death needs, against deaths whose causes the test chooses."""

import pytest

from rmacheck.launch.tracing import OutOfReruns, Tracer

EARLIER, KNOWN = list(range(16)), {2, 3}


def trace(dies):
    tracer = Tracer(EARLIER, lambda part: len(part) if dies(part) else None)
    return tracer.trace(sorted(KNOWN), KNOWN.__contains__, harmless_alone=False)


@pytest.mark.parametrize(("died_in", "most_reruns"), [(11, 2), (13, 8)], ids=["the cause", "a later case"])
def test_the_case_in_which_a_rerun_died_is_tried_first(died_in, most_reruns):
    reruns = []

    def dies(part):
        reruns.append(part)
        return None if 11 not in part else part.index(died_in) if died_in in part else len(part)

    assert Tracer(EARLIER, dies).trace([], lambda _: False, harmless_alone=True) == (True, [11])
    assert len(reruns) <= most_reruns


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
