"""Plain text about results, for terminals and logs."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.gate import stale_entries
from rmacheck.results.run import Result, Run
from rmacheck.standard.tables import Edition, clauses

SECOND_OPINIONS = {
    "right": "Reduce_local is right on the same operands, so the fault is in the RMA path.",
    "wrong": "Reduce_local is wrong on the same operands too, so the fault is in the operator.",
    "refused": "Reduce_local refuses this operator and type.",
}
_MOST_FINDINGS = 30


def printable(text: str) -> str:
    """Control bytes and what XML forbids, spelt out."""
    forbidden = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
    return re.sub(forbidden, lambda found: ascii(found[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_example(example: Mapping[str, Any]) -> str:
    given = "".join(
        f"{word} {example[key]}, " for key, word in (("before", "was"), ("operand", "operand")) if key in example
    )
    return f"{example['where']}: {given}expected {example['expected']}, observed {example['observed']}"


def describe_failure(result: Result, edition: Edition, rerun: str | None = None) -> str:
    case, outcome = result
    lines = [f"{outcome['verdict']}: {case.id}", outcome.get("detail", "")]
    lines += map(describe_example, outcome.get("examples", []))
    if clause := clauses().get(outcome.get("clause", "")):
        lines += [f"{clause.cite(edition)}: {clause.says}", clause.citations(edition)[0].url]
        lines += [f"This rests on an interpretation. {clause.interpretation}"] if clause.interpretation else []
    lines += [SECOND_OPINIONS.get(outcome.get("reduce_local", ""), ""), outcome.get("log", "")]
    return printable("\n  ".join(filter(None, [*lines, f"rerun: {rerun or f'rmacheck run {case.id}'}"])))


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
    if deaths := sum(not death.get("expected") and not death.get("finding") for death in run.deaths):
        text += f", but {counted(deaths, 'time')} it died or hung with no case to charge"
    if totals["error"]:
        text += f". rmacheck itself failed on {counted(totals['error'], 'case')}"
    stopped = run.header["stopped"]
    return f"{text}. The run is partial: {stopped.splitlines()[0].rstrip('.')}." if stopped else f"{text}."


def totals_line(run: Run) -> str:
    return ", ".join(f"{number:,} {verdict}" for verdict, number in run.totals().items() if number)


def closing_lines(run: Run) -> Iterator[str]:
    for finding in run.findings[:_MOST_FINDINGS]:
        held = f", {finding.held_back:,} held back" if finding.held_back else ""
        yield f"{'known' if finding.expected else 'NEW  '} {finding.sentence}"
        cases = counted(len(finding.cases), "case")
        yield f"      {cases}{held}; {finding.clause}; {finding.confirmation}; {finding.program}"
    if len(run.findings) > _MOST_FINDINGS:
        yield f"and {len(run.findings) - _MOST_FINDINGS} more findings in the report"
    if len(run.results) == 1 and run.results[0].verdict != "pass":
        yield describe_failure(run.results[0], run.edition, run.rerun(run.results[0].case.id))
    errors = Counter(result.outcome["detail"] for result in run.results if result.verdict == "error")
    yield from (f"error in {counted(times, 'case')}: {detail}" for detail, times in errors.most_common(3))
    for death in [death for death in run.deaths if not death["expected"] and not death["finding"]][:5]:
        yield f"NEW   An uncharged {death['verdict']} in {death['during']}, at {death['case']}"
    for state in ("now passes", "matches nothing"):
        if lines := [str(entry["line"]) for entry in stale_entries(run) if entry["state"] == state]:
            yield f"In {run.header['expectations']['source']}, the entry at line {', '.join(lines)} {state}."
    yield totals_line(run) + (f"; {counted(len(run.deaths), 'uncharged death')}" if run.deaths else "")
    yield headline(run)
