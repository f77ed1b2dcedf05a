"""Operands can tell a right library from a wrong one, and never touch an open point."""

import random

import pytest

from rmacheck.compile.race_operands import MOST_CALLS, race_operands
from rmacheck.execute import placement
from rmacheck.program.form import MOST_CONTENDERS
from rmacheck.program.operands import telling_rows
from rmacheck.standard import oracle
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import DATATYPES, OPERATORS, admits

# One type for each representation is enough.
PAIRS = list(
    {
        (op, usual_representation(datatype), DATATYPES[datatype].group): (op, datatype)
        for op in OPERATORS
        for datatype in DATATYPES
        if admits("accumulate", op, datatype)
    }.values()
)
ALIKE_ON_UNSIGNED = [("LAND", "MIN"), ("LOR", "MAX")]


def test_no_other_operator_passes_and_neither_does_doing_nothing():
    for op, datatype in PAIRS:
        element = usual_representation(datatype)
        rows = telling_rows(op, element)
        for other in (other for other in OPERATORS if other != op and admits("accumulate", other, datatype)):
            if (op, other) == ("LOR", "BOR") or (element.kind == "unsigned" and (op, other) in ALIKE_ON_UNSIGNED):
                continue  # true for the same operands, so the result is right
            assert any(
                not oracle.same(
                    oracle.apply(op, element, *row),
                    element.nearest(oracle.apply(other, element, *row)),
                    as_truth=oracle.is_logical(op),
                )
                for row in rows
            ), f"{other} would pass for {op} on {datatype}"


@pytest.mark.parametrize("datatype", ["UINT8_T", "UNSIGNED_SHORT", "UNSIGNED", "UINT64_T"])
def test_a_signed_comparison_of_unsigned_values_shows(datatype):
    element = usual_representation(datatype)
    top = 1 << 8 * element.extent - 1
    assert any((row.target >= top) != (row.origin >= top) for row in telling_rows("MAX", element))


def test_pairs_tie_both_ways_and_each_side_wins():
    rows = telling_rows("MAXLOC", usual_representation("SHORT_INT"))
    outcomes = {((a > b) - (a < b), i < j) for (a, i), (b, j), _ in rows}
    assert {(0, True), (0, False)} <= outcomes
    assert {winner for winner, _ in outcomes} == {-1, 0, 1}
    assert any(abs(row.origin[1]) > 0xFFFF for row in rows)


def test_only_c_integers_get_true_values_other_than_one():
    def values(datatype):
        return {value for row in telling_rows("LAND", usual_representation(datatype)) for value in row[:2]}

    assert values("INT") > {0, 1, 2}
    assert values("C_BOOL") == {0, 1}


def test_a_swap_misses_by_one_byte_in_each_position():
    rows = telling_rows(None, usual_representation("UINT64_T"))
    differing = [[byte for byte in range(8) if (row.target ^ row.compare) >> 8 * byte & 0xFF] for row in rows]
    assert all([byte] in differing for byte in range(8))
    assert [] in differing


@pytest.mark.parametrize("ranks", [2, 3, 5, 64, 1001, 10_000])
@pytest.mark.parametrize("per_host", [1, 7, 10_000])
def test_any_number_of_ranks_race_in_small_groups(ranks, per_host):
    teams = placement.contests([rank // per_host for rank in range(ranks)], one_host=False)
    assert sorted(rank for team in teams for rank in team) == list(range(ranks))
    assert all(2 <= len(team) <= MOST_CONTENDERS for team in teams)


def test_the_largest_group_stays_exact_and_in_range_in_any_order():
    shuffler = random.Random(1)
    for op, datatype in (pair for pair in PAIRS if pair[0] != "NO_OP"):
        element = usual_representation(datatype)
        value, background, decisive = race_operands(op, element, MOST_CALLS)
        # The worst case: the decisive operand takes the place of one that changes nothing much.
        operands = [*background[:-1], background[-1] if decisive is None else decisive]
        shuffler.shuffle(operands)
        for operand in operands:
            assert oracle.open_point(op, element, value, operand) is None, (op, datatype)
            value = oracle.apply(op, element, value, operand)
