"""Plain text about results, for terminals and logs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.check.verdict import own_clause
from rmacheck.report.advice import best_first, workaround_in_words
from rmacheck.report.wording import counted, printable
from rmacheck.results.deaths import Death, is_the_librarys
from rmacheck.results.gate import named_but_left_out, stale_entries, too_many_inconclusive, unexcused_gaps, wide_entries
from rmacheck.results.harm import ranked
from rmacheck.results.rerunning import rerun_command
from rmacheck.results.run import Result, Run
from rmacheck.standard.tables import Edition, clauses

SECOND_OPINIONS = {
    "right": "Reduce_local is right on the same operands, so the operator itself works.",
    "wrong": "Reduce_local is wrong on the same operands too, so the fault is in the operator.",
    "refused": "Reduce_local refuses this operator and type.",
}
ABOUT_INCONCLUSIVE = (
    ", which is at least as many as passed. A race needs a free core for each rank. If this runner has too few, "
    "give --allow-inconclusive (in pytest, --rma-allow-inconclusive)."
)
_MOST_FINDINGS = 30
_MOST_REASONS = 5
_DUE_TO: dict[str | None, str] = {"library": "the library", "machine": "the machine", "test": "the test"}


def plain_detail(outcome: Outcome) -> str:
    """The detail of an outcome. For an inconclusive race it has no numbers, so that such cases can be grouped."""
    if outcome["verdict"] == "inconclusive" and "trials" in outcome:
        rarely = "seldom" if outcome["trials"]["overlapped"] else "never"
        return f"the racing calls {rarely} ran at the same time; a race needs a free core for each"
    return outcome.get("detail", "")


def describe_example(example: Mapping[str, Any]) -> str:
    given = "".join(
        f"{word} {example[key]}, " for key, word in (("before", "was"), ("operand", "operand")) if key in example
    )
    return f"{example['where']}: {given}expected {example['expected']}, observed {example['observed']}"


def describe_failure(result: Result, edition: Edition, rerun: str | None = None) -> str:
    case, outcome = result
    lines = [f"{outcome['verdict']}: {case.id}", plain_detail(outcome)]
    lines += map(describe_example, outcome.get("examples", []))
    if clause := clauses().get(own_clause(case, outcome) or ""):
        lines += [f"{clause.cite(edition)}: {clause.says}", clause.citations(edition)[0].url]
        lines += [f"This rests on an interpretation. {clause.interpretation}"] if clause.interpretation else []
    lines += [SECOND_OPINIONS.get(outcome.get("reduce_local", ""), ""), outcome.get("log", "")]
    return printable("\n  ".join(filter(None, [*lines, f"rerun: {rerun or f'rmacheck run {case.id}'}"])))


def _unreported_gaps(run: Run) -> list[Result]:
    """The unexcused cases that did not run, apart from those that a new finding already reports as held back."""
    new = {case_id for finding in run.findings if not finding.expected for case_id in finding.cases}
    return [gap for gap in unexcused_gaps(run) if gap.outcome.get("cause") not in new]


def headline(run: Run) -> str:
    """The verdict in a sentence."""
    totals = run.totals()
    judged, failing = (sum(totals[verdict] for verdict in kind) for kind in (JUDGED, FAILING))
    unexpected = sum(not finding.expected for finding in run.findings)
    if not judged:
        text = f"No case could be judged on {run.title}"
    elif not failing:
        text = f"{run.title} failed none of {counted(judged, 'judged case')}"
    else:
        known = "" if unexpected == len(run.findings) else f", {unexpected or 'none'} of them new"
        text = f"{run.title} failed {failing:,} of {counted(judged, 'judged case')}: "
        text += counted(len(run.findings), "finding") + known
    unexcused = [death for death in run.deaths if not death.get("expected")]
    new_keys = {finding.key for finding in run.findings if not finding.expected}
    if deaths := sum(is_the_librarys(death) and death.get("finding") not in new_keys for death in unexcused):
        text += f", but {counted(deaths, 'time')} it died or hung with no case to charge"
        if explained := sum(map(is_the_librarys, unexcused)) - deaths:
            text += f", besides {counted(explained, 'such death')} that the findings account for"
    if doubtful := sum(not is_the_librarys(death) for death in unexcused):
        text += f". {counted(doubtful, 'time')} a launch stalled or was killed, perhaps by the machine"
    if gaps := [*_unreported_gaps(run), *named_but_left_out(run)]:
        text += f". {counted(len(gaps), 'case')} could not be run"
    if races := too_many_inconclusive(run):
        text += f". Atomicity is untested: {counted(races, 'race')} ended inconclusive"
    if totals["error"]:
        text += f". rmacheck itself failed on {counted(totals['error'], 'case')}"
    stopped = run.header["stopped"]
    return f"{text}. The run is partial: {stopped.splitlines()[0].rstrip('.')}." if stopped else f"{text}."


def totals_line(run: Run) -> str:
    return ", ".join(f"{number:,} {verdict}" for verdict, number in run.totals().items() if number)


def describe_death(death: Death) -> str:
    if "needs" in death:
        first, more = death["needs"][:1], len(death["needs"]) - 1
        others = f" and {more:,} more" if more else ""
        cause = f"it recurs after {first[0]}{others}" if first else "it needs no case"
    else:
        cause = {True: "it recurs after many cases", False: "it did not recur", None: "it was not traced"}[
            death.get("recurred")
        ]
    return f"{death['verdict']} in {death['during']}, at {death['case']}; {cause}"


def untested_fortran(run: Run) -> list[str]:
    """A sentence, if the run has cases of the fortran suite and judged none."""
    outcomes = [outcome for case, outcome in run.results if case.suite == "fortran"]
    if not outcomes or any(outcome["verdict"] in JUDGED for outcome in outcomes):
        return []
    own = next((outcome for outcome in outcomes if "cause" not in outcome), outcomes[0])  # not merely held back
    return [f"Fortran was not tested: {own['detail'].rstrip('.')}."]


def gap_lines(run: Run) -> Iterator[str]:
    reasons = Counter((gap.outcome.get("detail"), gap.outcome.get("due_to")) for gap in _unreported_gaps(run))
    for (detail, due_to), times in reasons.most_common(_MOST_REASONS):
        yield f"{counted(times, 'case')} not run, due to {_DUE_TO.get(due_to, 'rmacheck')}, and not expected: {detail}"
    for detail, times in Counter(gap.outcome["detail"] for gap in named_but_left_out(run)).most_common(_MOST_REASONS):
        yield f"{counted(times, 'case')} asked for by name, but not run: {detail}"
    if races := too_many_inconclusive(run):
        yield f"{counted(races, 'race')} ended inconclusive{ABOUT_INCONCLUSIVE}"


def expectation_warnings(run: Run) -> Iterator[str]:
    if reason := run.header.get("expectations", {}).get("void"):
        yield reason
    for entry in wide_entries(run):
        yield (
            f"In {run.header['expectations']['source']}, {entry['passes']:,} of the {entry['tried']:,} cases under the "
            f"entry at line {entry['line']} pass. Narrow it, or it will excuse new faults there."
        )


def closing_lines(run: Run) -> Iterator[str]:
    for finding, harm, _ in ranked(run)[:_MOST_FINDINGS]:
        held = f", {finding.held_back:,} held back" if finding.held_back else ""
        yield f"{'known' if finding.expected else 'NEW  '} {finding.heading}"
        cases = counted(len(finding.cases), "case")
        yield f"      {harm.words}; {cases}{held}; {finding.clause}; {finding.confirmation}; {finding.program}"
        for workaround in best_first(finding.workarounds)[:2]:
            yield f"      way round: {workaround_in_words(workaround)}"
    if len(run.findings) > _MOST_FINDINGS:
        yield f"and {len(run.findings) - _MOST_FINDINGS} more findings in the report"
    if len(run.results) == 1 and run.results[0].verdict != "pass":
        yield describe_failure(run.results[0], run.edition, rerun_command(run, run.results[0].case.id))
    errors = Counter(result.outcome["detail"] for result in run.results if result.verdict == "error")
    yield from (f"error in {counted(times, 'case')}: {detail}" for detail, times in errors.most_common(3))
    new_keys = {finding.key for finding in run.findings if not finding.expected}
    unexplained = [death for death in run.deaths if not death["expected"] and death["finding"] not in new_keys]
    for death in unexplained[:_MOST_REASONS]:
        yield f"{'NEW  ' if is_the_librarys(death) else 'doubt'} An uncharged {describe_death(death)}"
    yield from gap_lines(run)
    yield from untested_fortran(run)
    for state in ("now passes", "matches nothing"):
        if lines := [str(entry["line"]) for entry in stale_entries(run) if entry["state"] == state]:
            yield f"In {run.header['expectations']['source']}, the entry at line {', '.join(lines)} {state}."
    yield totals_line(run) + (f"; {counted(len(run.deaths), 'uncharged death')}" if run.deaths else "")
    yield headline(run)
