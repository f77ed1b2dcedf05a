"""The line that tells the author of a pair or a program whether to rely on it."""

from pathlib import Path

import pytest
from stored import death, in_memory

from rmacheck.cases.case import parse_id
from rmacheck.cases.selection import Selection, select
from rmacheck.check.outcome import not_run
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.report.answers import answers

WINDOWS = ("create", "allocate")
PAIR = [parse_id(f"sync/accumulate/SUM/DOUBLE/window={kind},sync=lock_all,count=1,address=small") for kind in WINDOWS]
PROGRAM = [parse_id(f"programs/empty-locks/window={kind}") for kind in WINDOWS]
OTHER = parse_id("values/accumulate/MAX/INT/window=create,sync=fence,count=1")
UNSUPPORTED = {"verdict": "unsupported", "detail": "no two ranks are on different hosts"}
either = pytest.mark.parametrize("cases", [PAIR, PROGRAM], ids=["pair", "program"])


def answer(cases, last=None, deaths=(), stopped=None):
    """All cases pass but the last, which has the outcome or symptom `last`."""
    run = in_memory(cases, lambda case: last if case == cases[-1] else None)
    run.header |= {"uncharged_deaths": list(deaths), "stopped": stopped}
    return next(answers(run)).partition(": ")[2]


def misaligned(case, skew):
    problem = Problem("misaligned", f"rank 0's memory starts {skew} bytes past a multiple of 16")
    return judge_problems(case, [problem], (5, 0))


@either
def test_only_cases_that_all_passed_are_safe(cases):
    assert answer(cases).startswith("safe in all that was tried (2 cases")
    assert answer(cases, stopped="interrupted by SIGINT").startswith("no full answer: the run is partial")
    for unjudged in (
        not_run("out of memory", "machine"),
        {"verdict": "inconclusive", "detail": "no overlap"},
        {"verdict": "error", "detail": "Traceback\nKeyError"},
    ):
        assert answer(cases, unjudged).startswith(f"no full answer: 1 {unjudged['verdict']} (")


@either
def test_a_death_at_the_end_is_never_safe(cases):
    def after(**traced):
        return answer(cases, deaths=[death(cases[0], during="MPI_Finalize", **traced)])

    assert after(needs=[]).startswith("UNSAFE: the library crashed during MPI_Finalize, which it does even when")
    assert after(needs=[cases[1].id]).endswith(f"again after {cases[1].id}.")
    assert after(recurred=False).startswith("PROBABLY UNSAFE: the library crashed during MPI_Finalize")
    assert after(needs=[OTHER.id]).startswith("no full answer: a launch crashed")
    assert after(due_to="machine").startswith("no full answer: a launch crashed")


def test_a_case_that_cannot_be_set_up_narrows_a_pairs_answer_and_withholds_a_programs():
    assert answer(PAIR, UNSUPPORTED).endswith("Not tried: 1 unsupported (no two ranks are on different hosts).")
    assert answer(PROGRAM, UNSUPPORTED).startswith("no full answer: 1 unsupported")


def test_a_refusal_that_the_standard_allows_is_still_unsafe():
    on_the_heap = parse_id("sync/accumulate/SUM/DOUBLE/window=create,sync=lock_all,count=1,memory=heap")
    assert answer([PAIR[1], on_the_heap], "refused") == (
        "UNSAFE, though the standard allows it (USE-LOCK-MEMORY): in 1 case it is refused with an error. "
        "All passed on Win_allocate windows."
    )


def test_a_raced_program_says_so_and_names_the_open_point_that_it_rests_on():
    said = answer(select(Selection(files=[Path(__file__).parents[1] / "examples" / "mcs_lock.yaml"])))
    assert "Each case was raced at least 10 times. It rests on OPEN-CAS-MIX" in said


def test_a_window_is_unsafe_only_if_it_is_misaligned_for_the_type_in_question():
    suited = answer(PAIR, misaligned(PAIR[-1], 8))
    assert suited.startswith("safe in all that was tried (2 cases")
    assert "The library breaks WIN-ALIGN in 1 case whose values were right" in suited
    assert answer(PAIR, misaligned(PAIR[-1], 4)).startswith("UNSAFE")
    assert answer(PROGRAM, misaligned(PROGRAM[-1], 4)).endswith("which still suits INT.")
    assert answer(PROGRAM, misaligned(PROGRAM[-1], 2)).startswith("UNSAFE")
