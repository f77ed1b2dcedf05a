"""Judging a race from its record, without MPI."""

from itertools import permutations
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmacheck.cases.selection import legal_case
from rmacheck.check.contention import meetings
from rmacheck.check.history import can_interleave, find_witness
from rmacheck.check.joint import judge_trial
from rmacheck.check.record import Noted, Record, Timeline, recorded_steps
from rmacheck.check.serial import Share
from rmacheck.compile import compile_case
from rmacheck.execute import placement
from rmacheck.program.blocks import kind_of
from rmacheck.program.contents import cells, guard_cells
from rmacheck.program.form import Repeat
from rmacheck.program.loops import turns_of
from rmacheck.standard import oracle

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


def interleavings(chains):
    if not any(chains):
        yield ()
    for number, chain in enumerate(chains):
        for rest in interleavings([*chains[:number], chain[1:], *chains[number + 1 :]]) if chain else ():
            yield chain[0], *rest


LEAVES = st.tuples(VALUES, VALUES, VALUES, VALUES)


@settings(max_examples=400)
@given(VALUES, VALUES, st.lists(st.lists(st.tuples(LEAVES, st.none() | VALUES), max_size=3), max_size=3))
def test_chains_with_calls_that_fetch_nothing_are_judged_as_brute_force_does(initial, final, chains):
    def explains(order):
        value = initial
        for leaves, fetched in order:
            if fetched not in (None, value):
                return False
            value = leaves[value]
        return value == final

    assert can_interleave(initial, final, chains) == any(map(explains, interleavings(chains)))


def race(call, pair, axes, contenders=2):
    suite = "ordering" if "order=" in axes else "atomicity"
    return compile_case(legal_case(f"{suite}/{call}/{pair}/window=create,sync=lock_all,{axes}"), contenders=contenders)


class Play:
    """Runs a race's calls one at a time without MPI, in a seeded order that keeps each rank's own."""

    def __init__(self, program, lost=None):
        """The call number `lost` of rank 1 fetches, but writes nothing."""
        self.program, self.element = program, program.arrays["target"].element
        (check,) = program.checks
        self.target = bytearray(check.first.contents.image())
        self.local = [
            {name: bytearray(array.initial.image(rank)) for name, array in program.arrays.items() if array.initial}
            for rank in range(program.ranks)
        ]
        (loop,) = (step for step in program.steps if kind_of(step) == "calls")
        queues = [self.calls_of(loop, rank) for rank in range(program.ranks)]
        turns = [rank for rank, queue in enumerate(queues) for _ in queue]
        Random(1).shuffle(turns)
        for rank in turns:
            number, call = queues[rank].pop(0)
            self.apply(self.local[rank], *call, writes=(rank, number) != (1, lost))

    def calls_of(self, loop, rank):
        calls = [
            (order, each.step, *(one and each.cells(one)[turn] for one in each.step.arguments[:3]))
            for each in turns_of(loop, {"rank": rank})
            for turn, order in enumerate(each.order)
        ]
        return list(enumerate(call[1:] for call in sorted(calls, key=lambda call: call[0])))

    def apply(self, local, call, where, origins, results, writes):
        element, target = self.element, cells(self.target, self.element)
        for index, cell in enumerate(where):
            old = bytes(target[cell])
            if results is not None:
                cells(local["result"], element)[results[index]] = old
            operand = element.decode(bytes(cells(local["origin"], element)[origins[index]]))
            if writes and call.op != "NO_OP":
                target[cell] = element.encode(oracle.apply(call.op, element, element.decode(old), operand, 0))

    def symptoms(self):
        steps = recorded_steps(self.program)
        notes = next(number for number, step in enumerate(steps) if isinstance(step, Repeat))
        loads = {steps.index(self.program.checks[0].last): bytes(self.target)}
        results = [tuple((name, bytes(own[name])) for name in own if name == "result") for own in self.local]
        records = [Record(loads, [Noted(notes, (), (), own)], []) for own in results]
        judgement = judge_trial(self.program, records)
        assert judgement.decided
        shares = [judge_trial(self.program, records, Share(rank, len(records))) for rank in range(len(records))]
        assert any(share.problems for share in shares) == bool(judgement.problems)
        return {problem.symptom for problem in judgement.problems}


@pytest.mark.parametrize("contenders", [2, 4])
@pytest.mark.parametrize("pair", ["SUM/INT8_T", "BXOR/UINT64_T", "MAX/FLOAT", "REPLACE/INT", "MINLOC/DOUBLE_INT"])
def test_a_serial_run_passes_and_one_lost_call_shows(pair, contenders):
    program = race("get_accumulate", pair, "count=64,race=serial", contenders)
    assert Play(program).symptoms() == set()
    assert set() < Play(program, lost=5).symptoms() <= {"lost_update", "no_serial_order"}


@pytest.mark.parametrize("contenders", [2, 3])
@pytest.mark.parametrize("pair", ["SUM/INT", "BXOR/UINT8_T", "MAXLOC/2INT", "SUM/C_DOUBLE_COMPLEX"])
def test_fetches_are_judged_beside_calls_that_fetch_nothing(pair, contenders):
    play = Play(race("fetch_and_op", pair, "count=1,race=mixed_calls", contenders))
    assert play.symptoms() == set()
    play.local[1]["result"][:] = play.program.arrays["result"].initial.image()
    assert set() < play.symptoms() <= {"no_serial_order", "torn_fetch"}


def test_a_stale_fetch_shows_beside_calls_that_fetch_nothing():
    play = Play(race("fetch_and_op", "SUM/INT", "count=1,race=mixed_calls"))
    fetched = cells(play.local[1]["result"], play.element)
    fetched[9] = fetched[8]
    assert play.symptoms() == {"no_serial_order"}


def test_reads_that_change_places_break_the_ordering_only_where_it_is_promised():
    play = Play(race("fetch_and_op", "SUM/INT", "count=1,order=rar,info=order_rar"))
    assert play.symptoms() == set()
    fetched = cells(play.local[1]["result"], play.element)
    fetched[[0, 23]] = fetched[[23, 0]]
    assert play.symptoms() == {"reordered"}
    unordered = Play(race("fetch_and_op", "SUM/INT", "count=1,race=mixed_calls,info=order_none"))
    fetched = cells(unordered.local[1]["result"], play.element)
    fetched[[2, 3]] = fetched[[3, 2]]
    assert unordered.symptoms() == set()


def test_a_pair_with_one_calls_value_and_anothers_index_is_torn():
    play = Play(race("accumulate", "REPLACE/2INT", "count=64,race=wide"))
    cells(play.target, play.element)[guard_cells(play.element)] = play.element.encode((0x01010101, 0x02020202))
    assert play.symptoms() == {"torn"}


@pytest.mark.parametrize("cell", [0, -1, 32 + 64])
def test_a_race_checks_its_guards_and_gaps(cell):
    play = Play(race("accumulate", "SUM/INT", "count=64,race=wide"))
    cells(play.target, play.element)[cell] = b"\7\7\7\7"
    assert play.symptoms() == {"stray_write"}


@pytest.mark.parametrize("pair", ["BOR/INT", "BAND/LONG"])
def test_where_each_call_can_have_a_bit_of_its_own_any_lost_call_shows_in_every_element(pair):
    program = race("accumulate", pair, "count=64,race=wide")
    right = cells(Play(program).target, program.arrays["target"].element)
    for lost in range(16):
        play = Play(program, lost=lost)
        assert np.count_nonzero(cells(play.target, play.element) != right) == 64


def test_lost_swaps_of_truth_values_do_not_cancel():
    program = race("get_accumulate", "REPLACE/C_BOOL", "count=64,race=serial")
    assert all(Play(program, lost=lost).symptoms() for lost in range(16))


def test_only_the_race_of_neighbours_counts_calls_on_other_bytes_as_meeting():
    near = [timeline(0, [0, 2, 4]), timeline(1, [1, 3, 5], first=4)]
    found = [race("accumulate", "SUM/INT", f"count=1,race={kind}").trials for kind in ("wide", "neighbours")]
    assert [meetings(near, trials.nearby) for trials in found] == [0, 5]


def timeline(core, times, first=0):
    return Timeline((0, core), np.array(times, float).tobytes(), np.array([(first, first + 3)] * len(times)).tobytes())


def test_calls_meet_only_by_turns_on_two_cores_and_at_one_place():
    assert meetings([timeline(0, [0, 2, 4]), timeline(1, [1, 3, 5])], 8) == 5
    assert meetings([timeline(0, [0, 2, 4]), timeline(1, [1, 3, 5], first=4)], 8) == 5  # one word holds both
    assert meetings([timeline(0, [0, 2, 4]), timeline(0, [1, 3, 5])], 8) == 0  # time slicing
    assert meetings([timeline(0, [0, 2, 4]), timeline(1, [1, 3, 5], first=64)], 8) == 0
    assert meetings([timeline(0, [0, 1, 2]), timeline(1, [3, 4, 5])], 8) == 1  # one after the other


def test_races_on_two_hosts_mix_local_and_remote_contenders():
    hosts = list("aaaabbbb")
    assert placement.describe(hosts, placement.contests(hosts, one_host=False)) == "same-host+other-host"
    assert placement.describe(hosts, placement.contests(hosts, one_host=True)) == "same-host"


def test_each_host_is_a_target_of_the_other():
    hosts = list("aabb")
    assert {hosts[target] for target, _ in placement.pairs(hosts, "remote", one_host=False)} == {"a", "b"}
    assert placement.pairs(list("aa"), "remote", one_host=False) == []
