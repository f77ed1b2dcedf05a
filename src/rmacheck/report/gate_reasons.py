"""Whether a run passed the gate of CI, and why."""

from collections import Counter
from collections.abc import Iterator

from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.conformance import unjudged_suites
from rmacheck.report.phrases import Answer, Cases, Phrase, joined
from rmacheck.report.text import ABOUT_INCONCLUSIVE
from rmacheck.report.wording import counted, how_often
from rmacheck.results.applications import has_no_full_answer
from rmacheck.results.deaths import is_the_librarys
from rmacheck.results.expectations import needs_excuse
from rmacheck.results.gate import (
    GREEN,
    LIBRARY_FAILED,
    NOT_CARRIED_OUT,
    exit_status,
    named_but_left_out,
    stale_entries,
    too_many_inconclusive,
)
from rmacheck.results.run import Run

_LEADS = {
    GREEN: ("pass", "The gate passed (status 0)."),
    LIBRARY_FAILED: ("fail", "The gate failed (status 1)."),
    NOT_CARRIED_OUT: ("inconclusive", "The gate did not pass: the run is incomplete (status 3)."),
}


def standing_at_gate(outcome: Outcome) -> str | None:
    """For a case that needs an excuse: known, new (a failure) or missing (it did not run)."""
    if not needs_excuse(outcome):
        return None
    if outcome.get("expected"):
        return "known"
    return "new" if outcome["verdict"] in FAILING else "missing"


def _objections(run: Run, standings: Counter[str | None], source: str | None) -> Iterator[Phrase]:
    if stopped := run.header["stopped"]:
        yield [f"It stopped early: {stopped.splitlines()[0].rstrip('.')}."]
    deaths = Counter(is_the_librarys(death) for death in run.deaths if not death.get("expected"))
    unexcused: list[tuple[int, Phrase]] = [
        (standings["new"], [Cases(standings["new"], {"gate": "new"}, "failure")]),
        (standings["missing"], [Cases(standings["missing"], {"gate": "missing"}), " that did not run"]),
        (deaths[True], [f"{counted(deaths[True], 'death')} with no case to charge"]),
    ]
    if parts := [phrase for number, phrase in unexcused if number]:
        yield [
            f"No entry of {source} excuses " if source else "With no expectations, nothing excuses ",
            *joined(parts, " or "),
            ".",
        ]
    if standings["new"] and (void := run.header.get("expectations", {}).get("void")):
        yield [void]
    if left_out := named_but_left_out(run):
        detail = left_out[0].outcome["detail"]
        yield [f"The launch was too small for {counted(len(left_out), 'case')} asked for by name: {detail}."]
    if has_no_full_answer(run):
        yield ["There is no full answer about a recorded application."]
    if races := too_many_inconclusive(run):
        yield [Cases(races, {"verdict": "inconclusive"}, "race"), f" ended inconclusive{ABOUT_INCONCLUSIVE}"]
    if errors := run.totals()["error"]:
        yield ["rmacheck itself failed on ", Cases(errors, {"verdict": "error"}), "."]
    if deaths[False]:
        yield [f"A launch stalled or was killed {how_often(deaths[False])}, perhaps by the machine."]
    if not any(result.verdict in JUDGED for result in run.results):
        yield ["No case was judged."]


def gate(run: Run) -> Answer:
    if run.damage or not (run.header.get("totals") or run.header["stopped"]):
        return Answer("inconclusive", "The gate's result is unknown.", [["The run's folder is damaged."]])
    status = NOT_CARRIED_OUT if run.header["stopped"] else exit_status(run)
    standings = Counter(standing_at_gate(outcome) for _, outcome in run.results if outcome["verdict"] != "pass")
    source = run.header.get("expectations", {}).get("source")
    reasons = list(_objections(run, standings, source))
    if known := standings["known"]:
        excused = Cases(known, {"gate": "known"})
        ending = "." if reasons else ": all that failed or were held back. That makes them known, not right."
        reasons.append([f"{source} excuses ", excused, ending])
    elif not reasons:
        reasons.append(["No case failed, and none was kept from running."])
    if status == GREEN and (stale := len(stale_entries(run))):
        reasons.append([f"With --strict it fails: {counted(stale, 'expectation')} met no failure."])
    if status == GREEN and (suites := unjudged_suites(run)):
        reasons.append([f"With --require {' or '.join(suites)} it fails."])
    if source and any(
        standing_at_gate(outcome) == "missing" and "expected" not in outcome for _, outcome in run.results
    ):
        reasons.append(["The release that stored this run let cases be held back, so its status may have been 0."])
    return Answer(*_LEADS[status], reasons)
