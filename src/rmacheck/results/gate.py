"""Holds a run against its expectations, and gives the exit status. Every way of running ends here."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from rmacheck.cases.case import Case, program_case
from rmacheck.cases.selection import id_matcher, names_one_test
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.applications import has_no_full_answer
from rmacheck.results.deaths import excusing_entries, is_the_librarys
from rmacheck.results.expectations import Entry, Expectations, needs_excuse, symptom_of
from rmacheck.results.run import EXPLORING, FAILED_FAST, Result, Run

GREEN, LIBRARY_FAILED, NOT_CARRIED_OUT = 0, 1, 3
_MOST_PASSING = 0.5  # of an entry's judged cases
_LAUNCH_TOO_SMALL = re.compile(r"this program needs \d+ ranks|no two ranks")  # in an unsupported case's detail


def objection(outcome: Outcome) -> int:
    """The status that one case calls for."""
    if outcome["verdict"] == "error" or outcome.get("pending"):
        return NOT_CARRIED_OUT
    if not needs_excuse(outcome) or outcome.get("expected"):
        return GREEN
    return LIBRARY_FAILED if outcome["verdict"] in FAILING or outcome.get("due_to") == "library" else NOT_CARRIED_OUT


def _passes(results: list[Result]) -> int:
    """Counts the passes, without those of a program that failed when another rank was late.

    On a busy machine any rank may be late, so such a pass is luck.
    """

    def without_late_rank(case: Case) -> Case:
        return program_case(case.axes.program or "", case.axes.named | {"late": 0})

    timed = [result for result in results if "late" in result.case.axes.named]
    failed = {without_late_rank(result.case) for result in timed if result.verdict in FAILING}
    lucky = sum(result.verdict == "pass" and without_late_rank(result.case) in failed for result in timed)
    return sum(result.verdict == "pass" for result in results) - lucky


def _standing(entry: Entry, run: Run, groups: list[list[Result]], *, excuses_a_death: bool) -> dict[str, Any]:
    """What run.json says of one entry of the expectations: whether it still fails, and on how many cases."""
    likely = (group for group in groups if entry.may_cover_the_like_of(group[0].case))
    results = [result for group in likely for result in group if entry.covers(result.case)]
    outcomes = [result.outcome for result in results]
    verdicts = Counter(outcome["verdict"] for outcome in outcomes)
    if verdicts.keys() & FAILING or excuses_a_death:
        state = "fails"
    elif not verdicts:
        profile = run.header["selection"]["profile"]
        elsewhere = (
            entry.traits
            or "from" in run.header["selection"]
            or profile == EXPLORING
            or (entry.profiles and profile not in entry.profiles)
        )
        state = "not in this profile" if elsewhere else "matches nothing"
    elif entry.intermittent:
        state = "not seen this time"
    else:
        open_cases = any(needs_excuse(outcome) or objection(outcome) for outcome in outcomes)
        state = "now passes" if verdicts["pass"] and not open_cases else "not judged"
    return {
        "line": entry.line,
        "reason": entry.reason,
        "upstream": entry.upstream,
        "state": state,
        "failures": sum(outcome["verdict"] in FAILING and entry.admits(symptom_of(outcome)) for outcome in outcomes),
        "passes": _passes(results),
        # A held-back case is taken to share the fault of its cause.
        "tried": sum(outcome["verdict"] in JUDGED or "cause" in outcome for outcome in outcomes),
    }


def settle(run: Run, expectations: Expectations) -> None:
    """Marks the results and deaths that the expectations excuse, and writes the totals into the header."""
    for position, (case, outcome) in enumerate(run.results):
        if needs_excuse(outcome):
            run.results[position] = Result(case, expectations.marked(case, outcome))
    excusing = set[Entry]()
    for death in run.deaths:
        entries = excusing_entries(death, expectations)
        death["expected"] = bool(entries)
        excusing.update(entries)
    run.header["totals"] = run.totals()
    groups = [list(group) for _, group in groupby(run.results, lambda result: result.case[:4])]
    run.header["expectations"] = {
        "source": expectations.source,
        "void": expectations.void,
        "entries": [_standing(entry, run, groups, excuses_a_death=entry in excusing) for entry in expectations.entries],
    }
    failures = sum(outcome["verdict"] in FAILING and not outcome["expected"] for _, outcome in run.results)
    run.header["unexpected"] = failures + sum(not death["expected"] and is_the_librarys(death) for death in run.deaths)


def stale_entries(run: Run) -> list[dict[str, Any]]:
    return [entry for entry in run.entries if entry["state"] in ("now passes", "matches nothing")]


def wide_entries(run: Run) -> list[dict[str, Any]]:
    """The entries under which most cases pass, so that a new fault could hide there."""
    live = (entry for entry in run.entries if entry["state"] != "now passes" and "tried" in entry)
    return [entry for entry in live if entry["passes"] > _MOST_PASSING * entry["tried"]]


def unexcused_gaps(run: Run) -> list[Result]:
    """The cases that did not run, and keep a whole run from being green."""
    return [
        result
        for result in run.results
        if result.outcome["verdict"] == "not-run" and not result.outcome.get("pending") and objection(result.outcome)
    ]


def mostly_unjudged(run: Run, suites: Iterable[str]) -> list[str]:
    """A sentence for each of these suites in which half of the cases or more got no judgement."""
    complaints = []
    for suite in suites:
        judged = [result.verdict in JUDGED for result in run.results if result.case.suite == suite]
        if 2 * sum(judged) <= len(judged):
            complaints.append(f"{suite} is required, but only {sum(judged)} of its {len(judged)} cases were judged")
    return complaints


def named_but_left_out(run: Run) -> list[Result]:
    """The cases that the user asked for by name, and for which the launch had too few ranks or hosts."""
    selection = run.header["selection"]
    names = list(filter(names_one_test, selection["patterns"]))
    left_out = [
        result
        for result in run.results
        if result.outcome["verdict"] == "unsupported" and _LAUNCH_TOO_SMALL.match(result.outcome.get("detail", ""))
    ]
    if "from" in selection or not left_out:
        return left_out
    matcher = id_matcher(names) if names else None
    return [
        result
        for result in left_out
        if (selection["files"] and result.case.axes.program) or (matcher and matcher.match(result.case.id))
    ]


def too_many_inconclusive(run: Run) -> int:
    """Counts the inconclusive races, if they keep the run from passing.

    Returns 0 if more races passed than were inconclusive, or if the run had --allow-inconclusive.
    """
    races = Counter(outcome["verdict"] for _, outcome in run.results if "trials" in outcome)
    is_tolerable = races["inconclusive"] < races["pass"] or run.header.get("allow_inconclusive")
    return 0 if is_tolerable else races["inconclusive"]


def exit_status(run: Run, *, strict: bool = False, required: Iterable[str] = (), must_judge: bool = True) -> int:
    """The status of a run, which must have been through `settle`."""
    totals = run.header["totals"]
    if run.header["stopped"] == FAILED_FAST and run.header["unexpected"]:
        return LIBRARY_FAILED
    if run.header["stopped"] or totals["error"] or len(run.results) < run.header["selection"]["cases"]:
        return NOT_CARRIED_OUT
    objections = {objection(outcome) for _, outcome in run.results} | {
        LIBRARY_FAILED if is_the_librarys(death) else NOT_CARRIED_OUT for death in run.deaths if not death["expected"]
    }
    if LIBRARY_FAILED in objections:
        return LIBRARY_FAILED
    if NOT_CARRIED_OUT in objections or (must_judge and not any(totals[verdict] for verdict in JUDGED)):
        return NOT_CARRIED_OUT
    if (strict and stale_entries(run)) or mostly_unjudged(run, required):
        return LIBRARY_FAILED
    has_gaps = too_many_inconclusive(run) or named_but_left_out(run) or has_no_full_answer(run)
    return NOT_CARRIED_OUT if has_gaps else GREEN
