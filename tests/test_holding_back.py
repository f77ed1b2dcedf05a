"""After a death, similar cases are held back, and little else."""

from stored import PASS

from rmacheck.cases.case import parse_id
from rmacheck.launch.holding import HeldBack
from rmacheck.results.expectations import Expectations, read_entries
from rmacheck.results.run import Result


def case(head="accumulate/MAXLOC/SHORT_INT", window="create", count=5003, more="", suite="layouts"):
    return parse_id(f"{suite}/{head}/window={window},sync=fence,count={count}{more}")


def test_one_death_holds_its_datatype_window_and_count_class_for_any_operator_and_call():
    held = HeldBack([], Expectations())
    held.blame(case(), "hang", charged=True)
    assert (
        held.outcome(case("get_accumulate/REPLACE/SHORT_INT", count=6000, more=",layout=vector"))["cause"] == case().id
    )
    assert not any(map(held.outcome, [case(count=8), case(window="shared"), case("accumulate/MAXLOC/2INT")]))


def test_in_the_values_suite_calls_that_fetch_get_a_try_of_their_own():
    held = HeldBack([], Expectations())
    held.blame(case(suite="values"), "hang", charged=True)
    assert held.outcome(case("raccumulate/MINLOC/SHORT_INT", suite="values"))
    assert not held.outcome(case("get_accumulate/MAXLOC/SHORT_INT", suite="values"))


def test_a_death_under_thread_multiple_does_not_hold_the_funneled_case():
    held = HeldBack([], Expectations())
    held.blame(case(more=",thread_level=multiple"), "hang", charged=True)
    assert not held.outcome(case())


def test_a_death_in_a_layout_does_not_hold_the_plain_case():
    held = HeldBack([], Expectations())
    held.blame(case(more=",layout=vector"), "hang", charged=True)
    assert not held.outcome(case())


def test_three_deaths_in_layouts_do_not_hold_plain_calls_that_have_passed():
    held = HeldBack([Result(case(count=8), PASS)], Expectations())
    for count, more in ((2, ",layout=vector"), (600, ",origin_layout=struct"), (0, ",arguments=bottom_origin")):
        held.blame(case(count=count, more=more), "crash", charged=True)
    assert not held.outcome(case("accumulate/MINLOC/SHORT_INT", count=9))


def test_a_mere_suspect_must_be_blamed_twice():
    held = HeldBack([], Expectations())
    held.blame(case(), "crash", charged=False, confirmed=False)
    assert not held.outcome(case("accumulate/MINLOC/SHORT_INT"))
    held.blame(case("accumulate/REPLACE/SHORT_INT"), "crash", charged=False, confirmed=False)
    assert held.outcome(case("accumulate/MINLOC/SHORT_INT"))


def test_three_deaths_hold_a_layout_that_they_share_unless_it_has_passed():
    def after_three_deaths(results):
        held = HeldBack(results, Expectations())
        for datatype, window in (("INT", "shared"), ("SHORT", "dynamic"), ("LONG", "allocate")):
            held.blame(case(f"accumulate/SUM/{datatype}", window, more=",layout=darray"), "crash", charged=True)
        assert not held.outcome(case("accumulate/SUM/FLOAT", more=",layout=darray"))
        return held.outcome(case("accumulate/SUM/INT", more=",layout=darray"))

    assert after_three_deaths([])
    assert not after_three_deaths([Result(case("accumulate/SUM/DOUBLE", more=",layout=darray"), PASS)])


def test_no_datatype_is_held_that_has_not_itself_died():
    held = HeldBack([], Expectations())
    for datatype in ("CXX_FLOAT_COMPLEX", "CXX_DOUBLE_COMPLEX", "CXX_LONG_DOUBLE_COMPLEX"):
        for count in (1, 8, 5003):
            held.blame(case(f"accumulate/SUM/{datatype}", count=count), "crash", charged=True)
    assert held.outcome(case("accumulate/PROD/CXX_DOUBLE_COMPLEX", count=600011))
    assert not held.outcome(case("accumulate/SUM/C_DOUBLE_COMPLEX"))


def test_an_expected_death_holds_only_what_is_expected(tmp_path):
    (tmp_path / "known.yaml").write_text("expected: [{reason: known, match: {op: MAXLOC}}]")
    held = HeldBack([], Expectations("known.yaml", read_entries(tmp_path / "known.yaml")))
    held.blame(case(), "crash", charged=True)
    assert held.outcome(case(count=6000))
    assert not held.outcome(case("accumulate/MINLOC/SHORT_INT"))
