"""Holds a run against its expectations, and gives the exit status."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from rmacheck.cases.case import parse_id
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.expectations import Entry, Expectations
from rmacheck.results.run import Run


def _standing(entry: Entry, run: Run) -> dict[str, Any]:
    verdicts = Counter(result.verdict for result in run.results if entry.covers(result.case))
    failures = sum(verdicts[verdict] for verdict in FAILING)
    if failures:
        state = "fails"
    elif not verdicts:
        elsewhere = entry.profiles and run.header["selection"]["profile"] not in entry.profiles
        state = "not in this profile" if elsewhere else "matches nothing"
    elif entry.intermittent:
        state = "not seen this time"
    else:
        state = "now passes" if verdicts["pass"] else "not judged"
    return {
        "line": entry.line,
        "reason": entry.reason,
        "upstream": entry.upstream,
        "state": state,
        "failures": failures,
    }


def settle(run: Run, expectations: Expectations) -> None:
    """Writes into the header how the run stands."""
    for death in run.deaths:
        involved = filter(None, [death["case"], *death["suspects"]])
        death["expected"] = any(expectations.covering(parse_id(case_id)) for case_id in involved)
    run.header["totals"] = run.totals()
    run.header["expectations"] = {
        "source": expectations.source,
        "entries": [_standing(entry, run) for entry in expectations.entries],
    }
    failures = sum(result.outcome.get("expected") is False for result in run.results)
    run.header["unexpected"] = failures + sum(not death["expected"] for death in run.deaths)


def stale_entries(run: Run) -> list[dict[str, Any]]:
    entries = run.header.get("expectations", {}).get("entries", [])
    return [entry for entry in entries if entry["state"] in ("now passes", "matches nothing")]


def mostly_unjudged(run: Run, suites: Iterable[str]) -> list[str]:
    """A sentence for each of these suites in which half of the cases or more got no judgement."""
    complaints = []
    for suite in suites:
        judged = [result.verdict in JUDGED for result in run.results if result.case.suite == suite]
        if 2 * sum(judged) <= len(judged):
            complaints.append(f"{suite} is required, but only {sum(judged)} of its {len(judged)} cases were judged")
    return complaints


def exit_status(run: Run, *, strict: bool = False, required: Iterable[str] = ()) -> int:
    totals = run.header["totals"]
    if run.header["stopped"] or totals["error"] or not any(totals[verdict] for verdict in JUDGED):
        return 3
    return int(bool(run.header["unexpected"] or (strict and stale_entries(run)) or mostly_unjudged(run, required)))
