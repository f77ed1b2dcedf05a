"""A case cites only rules that it tests, and its verdict rests on one of them."""

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import checked_clauses, cited_clauses
from rmacheck.cases.selection import Selection, select
from rmacheck.check.problem import FAILING, SYMPTOMS, Problem
from rmacheck.check.verdict import judge_problems, own_clause
from rmacheck.results.load import load_run
from rmacheck.standard.tables import DATATYPES, OPERATORS, clauses

PROBLEMS = [Problem(symptom, "") for symptom in SYMPTOMS] + [Problem("refused", "MPI_ERR_NO_MEM")]
OVERFLOWING = "values/accumulate/SUM/UINT8_T/window=create,sync=fence,count=1,operands=200:100"
OF_THE_CALL = {
    "GACC-FETCH": ("get_accumulate", "rget_accumulate"),
    "FOP-FETCH": ("fetch_and_op",),
    "CAS-SWAP": ("compare_and_swap",),
    "REQ-LOCAL": ("raccumulate", "rget_accumulate", "rput", "rget"),
    "PUT-DATA": ("put", "rput"),
    "GET-DATA": ("get", "rget"),
    "PUT-GET-SIGNATURE": ("put", "get", "rput", "rget"),
    "ACC-DERIVED": ("accumulate", "get_accumulate", "raccumulate", "rget_accumulate", "fetch_and_op"),
}


@pytest.fixture(scope="module")
def kinds_of_case(quick):
    """One case for each list of clauses, with each feature that an excuse depends on."""
    cases = [*quick, *select(Selection(filters={"suite": ["erroneous"]})), parse_id(OVERFLOWING)]

    def kind(case):
        axes = case.axes
        return checked_clauses(case), case.suite, case.call, axes.program, axes.window == "shared", axes.memory

    return list({kind(case): case for case in cases}.values())


@pytest.mark.parametrize("edition", [(3, 1), (5, 0)])
def test_whatever_goes_wrong_the_clause_is_one_of_the_cases_own(kinds_of_case, edition):
    excuses = set()
    for case in kinds_of_case:
        checked = checked_clauses(case)
        for problem in PROBLEMS:
            outcome = judge_problems(case, [problem], edition)
            if not (clause := outcome.get("clause")):
                continue
            assert clause in cited_clauses(case, clause)
            if outcome["verdict"] in FAILING:
                assert clause in checked and clauses()[clause].binds == "library", (case.id, problem)
                assert clause == "PROG-COMPLETE" or problem.symptom != "hang", case.id
            elif clause not in checked:
                assert clauses()[clause].binds != "library", (case.id, problem)
                excuses.add(clause)
    assert {"USE-LOCK-MEMORY", "QOI-RESOURCE", "OPEN-PAIR-FETCH", "OPEN-OVERFLOW"} <= excuses


def test_a_case_cites_a_rule_only_if_it_does_what_the_rule_is_about(quick):
    for case in (case for case in quick if not case.axes.program):
        cited, axes = set(checked_clauses(case)), case.axes
        if axes.count == 0 or axes.target == "proc_null":
            assert not cited & {"ACC-PREDEFINED-OP", "ACC-REPLACE", "ACC-DERIVED", "GACC-FETCH", "CAS-SWAP"}, case.id
        for key in cited & OF_THE_CALL.keys():
            assert case.call in OF_THE_CALL[key], case.id
        for key in cited & {"ACC-PREDEFINED-OP", "ACC-REPLACE", "LOC-TIE", "GACC-NO-OP"}:
            assert key in OPERATORS[case.op].clauses, case.id
        assert "WIN-ALIGN" not in cited or axes.window in ("allocate", "shared"), case.id
        assert "ACC-DERIVED-PAIR" not in cited or DATATYPES[case.datatype].group == "pair", case.id


@pytest.mark.parametrize(
    ("case_id", "symptom", "clause"),
    [
        ("values/accumulate/REPLACE/2INT/window=create,sync=fence,count=1", "wrong_tie", "ACC-REPLACE"),
        ("values/accumulate/MAXLOC/2INT/window=create,sync=fence,count=1", "wrong_tie", "LOC-TIE"),
        ("sync/accumulate/SUM/DOUBLE/window=allocate,sync=fence,count=1,address=last", "misaligned", "WIN-ALIGN"),
        ("layouts/accumulate/SUM/INT/window=create,sync=fence,count=0,layout=vector", "crash", "ACC-COUNT-ZERO"),
        ("programs/empty-locks/window=allocate", "misaligned", "WIN-ALIGN"),
        ("programs/empty-locks/window=allocate", "stray_write", "ACC-FOOTPRINT"),
    ],
)
def test_a_symptom_breaks_the_rule_that_is_about_it(case_id, symptom, clause):
    assert judge_problems(parse_id(case_id), [Problem(symptom, "")], (5, 0))["clause"] == clause


def test_a_clause_that_a_finding_overwrote_is_worked_out_again(recorded):
    failing = [result for result in load_run(recorded / "openmpi-quick").results if result.verdict in FAILING]
    assert any(outcome["clause"] not in checked_clauses(case) for case, outcome in failing)
    for case, outcome in failing:
        assert own_clause(case, outcome) in checked_clauses(case)
        assert own_clause(case, outcome) == "PROG-COMPLETE" or outcome["verdict"] != "hang"
