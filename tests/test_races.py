"""Judging a race from its record, without MPI."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmacheck.cases.case import parse_id
from rmacheck.check.history import find_witness
from rmacheck.check.overlap import LEAST_PARALLELISM, Timing, parallelism
from rmacheck.check.races import HistoryChecker
from rmacheck.compile import compile_case
from rmacheck.execute import placement
from rmacheck.program.pattern import cells

VALUES = st.integers(0, 3)


def has_serial_order(initial, final, calls):
    def chains(order):
        return [initial, *(left for _, left in order)] == [*(fetched for fetched, _ in order), final]

    return any(map(chains, permutations(calls)))


def judged_serial(initial, final, calls):
    return find_witness(initial, final, [call[0] for call in calls], [call[1] for call in calls]) is None


@settings(max_examples=400)
@given(VALUES, VALUES, st.lists(st.tuples(VALUES, VALUES), max_size=6))
def test_arbitrary_histories_are_judged_as_brute_force_does(initial, final, calls):
    assert judged_serial(initial, final, calls) == has_serial_order(initial, final, calls)


@given(st.lists(VALUES, min_size=2, max_size=7), st.randoms(), VALUES)
def test_good_histories_pass_and_spoilt_ones_follow_brute_force(states, random, stale):
    calls = list(zip(states, states[1:]))  # noqa: RUF007
    random.shuffle(calls)
    assert judged_serial(states[0], states[-1], calls)
    calls[0] = stale, calls[0][1]
    assert judged_serial(states[0], states[-1], calls) == has_serial_order(states[0], states[-1], calls)


def test_one_stale_fetch_among_a_million_calls_gets_a_small_witness():
    fetched, left = list(range(1_000_000)), list(range(1, 1_000_001))
    fetched[700_001] = 700_000
    assert find_witness(0, 1_000_000, fetched, left)[:3] == ("fetched too often", 700_000, [700_000, 700_001])


def play(race, lost=None):
    """Applies the calls in the order of their numbers. The call `lost` fetches but writes nothing."""
    element, target = race.element, bytearray(race.before)
    fetched = np.zeros((race.contenders, race.slots, race.depth, race.width), f"V{element.extent}")
    for slot in range(race.slots):
        for number in range(race.calls):
            turn, contender = divmod(number, race.contenders)
            for index, cell in enumerate(race.reach(contender, slot).tolist()):
                old = fetched[contender, slot, turn, index] = bytes(cells(target, element)[cell])
                new = race.step(element.decode(old), race.operand(number, race.owner(cell)))
                cells(target, element)[cell] = old if number == lost else element.encode(new)
    return target, fetched.tobytes()


@pytest.mark.parametrize("pair", ["SUM/INT8_T", "BXOR/UINT64_T", "MAX/FLOAT", "REPLACE/INT", "MINLOC/DOUBLE_INT"])
def test_the_referee_accepts_a_serial_run_and_sees_one_lost_call(pair):
    case = parse_id(f"atomicity/get_accumulate/{pair}/window=create,sync=fence,count=64,race=serial")
    race = compile_case(case).bulk
    assert HistoryChecker(race).judge(*play(race)) == []
    assert {problem.symptom for problem in HistoryChecker(race).judge(*play(race, lost=5))} <= {
        "lost_update",
        "no_serial_order",
    }
    assert HistoryChecker(race).judge(*play(race, lost=5))


def test_a_pair_with_one_calls_value_and_anothers_index_is_torn():
    race = compile_case(parse_id("atomicity/accumulate/REPLACE/2INT/window=create,sync=fence,count=64,race=wide")).bulk
    target, _ = play(race)
    first, second = race.operands.background[:2]
    cells(target, race.element)[race.address(0, 0)] = race.element.encode((first[0], second[1]))
    assert [problem.symptom for problem in HistoryChecker(race).judge(target, b"")] == ["torn"]


def test_overlap_needs_both_interleaving_and_more_cpu_time_than_wall_time():
    assert parallelism([Timing(1.0, 0.9, 0.8, 0.9)] * 2) > LEAST_PARALLELISM
    assert parallelism([Timing(1.0, 0.9, 0.8, 0.5)] * 2) < LEAST_PARALLELISM  # time slicing
    assert parallelism([Timing(1.0, 1.0, 0.1, 1.0), Timing(1.0, 0.6, 0.1, 0.6)]) == 0  # one spun while the other worked


def test_races_on_two_hosts_mix_local_and_remote_contenders():
    hosts = list("aaaabbbb")
    assert placement.describe(hosts, placement.contests(hosts, one_host=False)) == "same-host+other-host"
    assert placement.describe(hosts, placement.contests(hosts, one_host=True)) == "same-host"


def test_each_host_is_a_target_of_the_other():
    hosts = list("aabb")
    assert {hosts[target] for target, _ in placement.pairs(hosts, "remote", one_host=False)} == {"a", "b"}
    assert placement.pairs(list("aa"), "remote", one_host=False) == []
