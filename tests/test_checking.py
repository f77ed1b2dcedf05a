"""What a buffer holds becomes a symptom, and a symptom becomes a verdict only under a rule that binds."""

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.check.loads import judge_load
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.compile import compile_case
from rmacheck.program.form import Load
from rmacheck.standard.representation import usual_representation


def load_of(array, call, pair, axes="count=8"):
    program = compile_case(parse_id(f"values/{call}/{pair}/window=create,sync=fence,{axes}"))
    return next(step for step in program.steps if isinstance(step, Load) and step.array == array)


def symptoms(load, observed):
    return [problem.symptom for problem in judge_load(load, 0, observed, in_window=load.array == "target")]


def first_element(load):
    _, cells, _ = next(load.expected.fills[0].pieces(0))
    return int(cells[0, 0]) * load.expected.element.extent


@pytest.mark.parametrize(("array", "symptom"), [("target", "unchanged"), ("result", "no_fetch")])
def test_doing_nothing_shows_in_the_target_and_in_the_result(array, symptom):
    load = load_of(array, "get_accumulate", "SUM/INT")
    assert symptoms(load, load.before.image()) == [symptom]


@pytest.mark.parametrize("array", ["target", "origin", "result"])
def test_any_flipped_byte_shows_in_elements_gaps_and_guards(array):
    load = load_of(array, "get_accumulate", "SUM/INT", "count=4,layout=vector,result_layout=strided")
    for position in range(len(load.expected.image())):
        observed = bytearray(load.expected.image())
        observed[position] ^= 1
        assert symptoms(load, observed), position


def test_a_pairs_padding_is_not_judged():
    load = load_of("target", "accumulate", "MAXLOC/SHORT_INT")
    observed = bytearray(load.expected.image())
    observed[first_element(load) + 2] ^= 0xFF
    assert symptoms(load, observed) == []


@pytest.mark.parametrize(("op", "symptom"), [("MAXLOC", "wrong_tie"), ("REPLACE", "wrong_value")])
def test_only_an_operator_that_compares_can_break_a_tie_wrongly(op, symptom):
    load = load_of("target", "accumulate", f"{op}/2INT", "count=1,operands=5@3:5@1")
    observed = bytearray(load.expected.image())
    observed[first_element(load) + 4] = 9
    assert symptoms(load, observed) == [symptom]


def test_any_true_value_may_be_written_but_the_old_one_must_be_fetched():
    for op, array, expected in (("LOR", "target", []), ("LAND", "result", ["wrong_fetch"])):
        load = load_of(array, "get_accumulate", f"{op}/INT")
        observed, start = bytearray(load.expected.image()), first_element(load)
        true = next(at for at in range(start, start + 32, 4) if any(observed[at : at + 4]))
        observed[true : true + 4] = b"\7\7\7\7"
        assert symptoms(load, observed) == expected


@pytest.mark.parametrize(
    ("datatype", "value", "shown"),
    [
        ("INT", -9, "-9"),
        ("INT", -256, "0xffffff00"),
        ("INT64_T", -(1 << 63), "0x8000000000000000"),
        ("SHORT", 256, "0x100"),
    ],
)
def test_bit_patterns_are_shown_as_unsigned_hex(datatype, value, shown):
    assert usual_representation(datatype).show(value) == shown


@pytest.mark.parametrize(
    ("head", "axes", "symptom", "verdict", "clause"),
    [
        ("values/accumulate/SUM/INT", "", "wrong_value", "fail", "ACC-PREDEFINED-OP"),
        ("values/fetch_and_op/SUM/INT", "", "wrong_fetch", "fail", "FOP-FETCH"),
        ("values/accumulate/SUM/INT", "", "hang", "hang", "PROG-COMPLETE"),
        ("sync/accumulate/SUM/INT", ",memory=heap", "refused", "advisory", "USE-LOCK-MEMORY"),
        ("open/accumulate/SUM/UINT8_T", ",point=overflow", "crash", "advisory", "OPEN-OVERFLOW"),
        ("values/accumulate/SUM/UINT8_T", ",operands=200:100", "wrong_value", "advisory", "OPEN-OVERFLOW"),
        ("atomicity/get_accumulate/REPLACE/2INT", ",race=whole", "torn_fetch", "advisory", "OPEN-PAIR-FETCH"),
    ],
)
def test_a_library_fails_only_on_a_rule_that_binds_it(head, axes, symptom, verdict, clause):
    case = parse_id(f"{head}/window=create,sync=lock_all,count=1{axes}")
    outcome = judge_problems(case, [Problem(symptom, "")], (5, 0))
    assert (outcome["verdict"], outcome["clause"]) == (verdict, clause)


@pytest.mark.parametrize(("edition", "verdict"), [((3, 1), "advisory"), ((4, 0), "fail")])
def test_a_library_is_judged_by_the_edition_that_it_claims(edition, verdict):
    case = parse_id("sync/accumulate/SUM/INT/window=shared,sync=lock_all,count=1")
    assert judge_problems(case, [Problem("refused", "")], edition)["verdict"] == verdict
