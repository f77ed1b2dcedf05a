"""What a buffer holds becomes a symptom, and a symptom becomes a verdict only under a rule that binds."""

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.check.compare import compare
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.compile import compile_case


def traffic(call, pair, axes="count=8"):
    return compile_case(parse_id(f"values/{call}/{pair}/window=create,sync=fence,{axes}")).bulk


def symptoms(planned, buffer, observed):
    return [problem.symptom for problem in compare(planned, buffer, observed)]


def first_element(planned, buffer):
    span = next(span for span in planned.batches[0].ranges if span.argument.array == buffer)
    return span.argument.at * planned.element.extent


def test_doing_nothing_shows_in_the_target_and_in_the_result():
    planned = traffic("get_accumulate", "SUM/INT")
    assert symptoms(planned, "target", planned.image("target", after=False)) == ["unchanged"]
    assert symptoms(planned, "result", planned.image("result", after=False)) == ["no_fetch"]


@pytest.mark.parametrize("buffer", ["target", "origin", "result"])
def test_any_flipped_byte_shows_in_elements_gaps_and_guards(buffer):
    planned = traffic("get_accumulate", "SUM/INT", "count=4,layout=vector,result_layout=strided")
    for position in range(len(planned.image(buffer, after=True))):
        observed = bytearray(planned.image(buffer, after=True))
        observed[position] ^= 1
        assert symptoms(planned, buffer, observed), position


def test_a_pairs_padding_is_not_judged():
    planned = traffic("accumulate", "MAXLOC/SHORT_INT")
    observed = bytearray(planned.image("target", after=True))
    observed[first_element(planned, "target") + 2] ^= 0xFF
    assert symptoms(planned, "target", observed) == []


def test_any_true_value_may_be_written_but_the_old_one_must_be_fetched():
    for op, buffer, expected in (("LOR", "target", []), ("LAND", "result", ["wrong_fetch"])):
        planned = traffic("get_accumulate", f"{op}/INT")
        observed = bytearray(planned.image(buffer, after=True))
        start = first_element(planned, buffer)
        true = next(at for at in range(start, start + 32, 4) if any(observed[at : at + 4]))
        observed[true : true + 4] = b"\7\7\7\7"
        assert symptoms(planned, buffer, observed) == expected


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
