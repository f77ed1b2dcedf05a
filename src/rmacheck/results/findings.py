"""Turns a run's failing cases into findings. Where no experiment has told their causes, their features group them."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rmacheck.cases.case import Case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.scripts import known_script
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, OF_THE_WINDOW
from rmacheck.findings.claims import Claims, Evidence, Failure, claims_of
from rmacheck.findings.describing import comparable_passes, simplified
from rmacheck.findings.grouping import Grouper
from rmacheck.findings.keys import KNOWN, key_of
from rmacheck.findings.table import Table
from rmacheck.findings.titles import conditions_of, sentence_of, through_calls, title_of
from rmacheck.reduce.observations import way_of
from rmacheck.reduce.scripts import written_out
from rmacheck.results.run import Finding, Result, Run, VariationRow, Workaround
from rmacheck.script.syntax import VARIED
from rmacheck.standard.tables import SUITES

Causes = Mapping[Case, str]  # for a failing case, the key of its cause
_OF_THE_CASES = (
    "cases",
    "verdicts",
    "hosts",
    "held_back",
    "conditions",
    "nearest_pass",
    "expected",
    "smallest",
    "evidence",
)


def failures_of(members: Iterable[Result]) -> list[Failure]:
    """A damaged run may have lost a program's file, and then its cases say nothing."""
    return [
        Failure(written_out(case), outcome["symptom"])
        for case, outcome in members
        if not case.axes.program or known_script(case.axes.program)
    ]


def _program_group(result: Result) -> Hashable:
    """Shipped programs go together if they break one rule in one way. Any other has its own group."""
    case, outcome = result
    script = known_script(case.axes.program or "")
    name = script.rules[0] if script and script.rules and script.varied else case.axes.program
    return outcome["shrunk_to"].partition("/")[2] if "shrunk_to" in outcome else name, way_of(outcome)


def _is_of_the_window(result: Result) -> bool:
    symptom = result.outcome["symptom"]
    return symptom in OF_THE_WINDOW or (symptom == "refused" and result.case.axes.inquiry != "none")


def _rate(outcome: Outcome) -> list[str]:
    if not (seen := outcome.get("recurrence")):
        return []
    return [f"It came in {seen['died']} of {seen['launches']} launches, each of up to {seen['runs']} runs."]


class _Results:
    """The results that bind the library, with the matrix cases among them as a table."""

    def __init__(self, results: list[Result]) -> None:
        self.all = [result for result in results if SUITES[result.case.suite].binding]
        self._held_back = Counter(outcome["cause"] for _, outcome in self.all if "cause" in outcome)
        self._matrix = [
            result
            for result in self.all
            if not result.case.axes.program and (result.verdict in FAILING | {"pass"} or "cause" in result.outcome)
        ]
        self._rows = {case: row for row, (case, outcome) in enumerate(self._matrix) if outcome["verdict"] in FAILING}
        self._passed = np.array([result.verdict == "pass" for result in self._matrix])

    @cached_property
    def _table(self) -> Table:
        return Table([result.case for result in self._matrix])

    def grouped(self, failures: list[Result]) -> list[list[Result]]:
        """An expectation stands for a cause. A window's failure and a call's never share a group."""
        groups: dict[Hashable, list[Result]] = {}
        by_features: dict[bool, dict[int, str]] = {}
        for result in failures:
            case, outcome = result
            if case.axes.program or "excused_by" in outcome:
                groups.setdefault(_program_group(result) if case.axes.program else outcome["excused_by"], []).append(
                    result
                )
            else:
                by_features.setdefault(_is_of_the_window(result), {})[self._rows[case]] = outcome["symptom"]
        found = [group for part in by_features.values() for group in Grouper(self._table, self._passed, part).groups()]
        return [*groups.values(), *([self._matrix[row] for row in group.rows] for group in found)]

    def _passes_of(self, members: list[Result]) -> list[Case]:
        names = {case.axes.program for case, _ in members}
        return [case for case, outcome in self.all if outcome["verdict"] == "pass" and case.axes.program in names]

    def _conditions(self, members: list[Result]) -> dict[str, list[Any]]:
        """What an expectation's `match` would say of them."""
        if rows := [self._rows[case] for case, _ in members if not case.axes.program]:
            return self._table.allowed(simplified(self._table, np.array(rows), self._passed))
        names = [case.axes.program for case, outcome in members if "shrunk_to" not in outcome]
        allowed, passes = (
            {"program": list(dict.fromkeys(names or [members[0].case.axes.program]))},
            self._passes_of(members),
        )
        for key in VARIED:
            failing = list(dict.fromkeys(case.axes.named.get(key) for case, _ in members))
            if None not in failing and any(case.axes.named.get(key, failing[0]) not in failing for case in passes):
                allowed[key] = failing
        return allowed

    def _nearest_pass(self, smallest: Result) -> Case | None:
        if smallest.case.axes.program:
            own = smallest.case.axes.named.items()
            return min(self._passes_of([smallest]), key=lambda case: len(case.axes.named.items() ^ own), default=None)
        row = self._rows[smallest.case]
        return self._table.nearest(row, comparable_passes(self._table, np.array([row]), self._passed))

    def claims(self, members: list[Result]) -> Claims:
        """Returns what the run's own cases bear out. The simplest member comes first."""
        if not (failures := failures_of(members)):
            return Claims([members[0].outcome["symptom"]], of_a_call=False)
        evidence = Evidence(failures[0].test, failures)
        if members[0].case.axes.program:
            windows = dict.fromkeys(case.axes.window for case in self._passes_of(members) if case.axes.window)
            return claims_of(evidence, {"window": list(windows)}, probed=False)
        rows = np.array([self._rows[case] for case, _ in members if not case.axes.program])
        passes = np.flatnonzero(comparable_passes(self._table, rows, self._passed)).tolist()
        return claims_of(evidence, evidence.cleared_by(self._table.cases[row] for row in passes), probed=False)

    def finding(self, key: str, members: list[Result], claims: Claims | None) -> Finding:
        members = sorted(members, key=lambda member: ("shrunk_to" in member.outcome, simplicity(member.case)))
        (smallest, evidence), ids = members[0], [member.case.id for member in members]
        opinions = Counter(outcome["reduce_local"] for _, outcome in members if "reduce_local" in outcome)
        claims, nearest = claims or self.claims(members), self._nearest_pass(members[0])
        return Finding(
            key=key,
            title=title_of(claims),
            sentence=" ".join([sentence_of(claims), *_rate(evidence)]),
            conditions=Conditions(self._conditions(members)).spelt(),
            clause=evidence["clause"],
            clauses=list(dict.fromkeys(outcome["clause"] for _, outcome in members)),
            verdicts=dict(Counter(member.verdict for member in members)),
            smallest=smallest.id,
            evidence=evidence,
            stack=next((outcome["stack"] for _, outcome in members if "stack" in outcome), []),
            nearest_pass=nearest.id if nearest else None,
            reduce_local=opinions.most_common(1)[0][0] if opinions else None,
            hosts=sorted({host for _, outcome in members for host in outcome.get("hosts", [])}),
            expected=all(outcome.get("expected") for _, outcome in members),
            cases=ids,
            held_back=sum(self._held_back[case_id] for case_id in ids),
        )


def _key_without_experiments(members: list[Result]) -> str:
    """The simplest case stands for the least test."""
    smallest = min(members, key=lambda member: ("shrunk_to" in member.outcome, simplicity(member.case)))
    failures = failures_of([smallest])
    return key_of(failures[0].test, way_of(smallest.outcome)) if failures else smallest.case.axes.program or ""


def findings_of(
    results: list[Result],
    causes: Causes | None = None,
    only: Container[str] | None = None,
    claims: Mapping[str, Claims] | None = None,
) -> list[Finding]:
    """Returns the new findings first, and the larger first. Expected and unexpected cases never share one.

    `only` has the ids of the failures to take, and `claims` what experiments showed of each cause.
    """
    table, causes, findings = _Results(results), causes or {}, list[Finding]()
    failures = [
        result for result in table.all if result.verdict in FAILING and (only is None or result.case.id in only)
    ]
    failures.sort(key=lambda result: simplicity(result.case))
    for expected in (False, True):
        own = [result for result in failures if result.outcome.get("expected", False) == expected]
        by_key: dict[str, list[Result]] = {}
        for result in (result for result in own if result.case in causes):
            by_key.setdefault(causes[result.case].removesuffix(KNOWN), []).append(result)
        known_claims = {key: (claims or {}).get(key) for key in by_key}
        for group in table.grouped([result for result in own if result.case not in causes]):
            by_key.setdefault(key := _key_without_experiments(group), []).extend(group)
            known_claims[key] = None  # experiments on the cause have not seen these cases
        taken = {finding.key for finding in findings}
        for key, members in sorted(by_key.items(), key=lambda entry: -len(entry[1])):
            findings.append(table.finding(key + KNOWN if key in taken else key, members, known_claims[key]))
    return findings


def conditions_in_words(results: list[Result]) -> list[str]:
    """For the cases of one operator and type: under what else each group of them fails. It may be empty text."""
    table = _Results(results)
    failures = sorted((each for each in table.all if each.verdict in FAILING), key=lambda each: simplicity(each.case))
    groups = (sorted(group, key=lambda each: simplicity(each.case)) for group in table.grouped(failures))
    return [", ".join([*through_calls(claims), *conditions_of(claims)]) for claims in map(table.claims, groups)]


def find(run: Run, causes: Causes | None = None, only: Container[str] | None = None) -> list[Finding]:
    findings = findings_of(run.results, causes, only)
    if only is None:
        note_deaths(run, findings)
    return findings


def _common_workarounds(parts: list[Finding]) -> list[Workaround]:
    """Keeps those that were tried on the cases of every part."""
    common = []
    for first in parts[0].workarounds:
        same = [each for part in parts for each in part.workarounds if each["says"] == first["says"] and "of" in each]
        if len(same) == len(parts):
            worst = max(same, key=lambda each: each.get("breaks", 0))
            joined = worst | {"fixes": sum(each["fixes"] for each in same), "of": sum(each["of"] for each in same)}
            meets = list(dict.fromkeys(key for each in same for key in each.get("meets", [])))
            common.append(joined | {"meets": meets} if meets else joined)
    return common


def _common_table(parts: list[Finding]) -> list[VariationRow]:
    """A value passes only if it passed in every part. Counts are in stretches, so they must be the same in all."""
    table = []
    for first in parts[0].variations:
        same = [row for part in parts for row in part.variations if row["what"] == first["what"]]
        if len(same) == len(parts) and (
            first["what"] != "count" or all(row["passes"] == first["passes"] for row in same)
        ):
            fails = list(dict.fromkeys(value for row in same for value in row["fails"]))
            passes = [value for value in first["passes"] if all(value in row["passes"] for row in same)]
            table.append(VariationRow(what=first["what"], fails=fails, passes=passes))
    return table


def regrouped(run: Run, earlier: list[Finding]) -> list[Finding]:
    """Returns the findings of a run that was merged from parts, with what the parts' experiments showed of them."""
    owner = {case_id: finding for finding in earlier for case_id in finding.cases}
    failing = [case for case, outcome in run.results if outcome["verdict"] in FAILING and case.id in owner]
    findings = find(run, {case: owner[case.id].key for case in failing if owner[case.id].least})
    for number, finding in enumerate(findings):
        parts = list({id(owner[case_id]): owner[case_id] for case_id in finding.cases if case_id in owner}.values())
        if parts and all(part.least for part in parts):
            whole = replace(parts[0], key=finding.key, **{name: getattr(finding, name) for name in _OF_THE_CASES})
            whole.clauses = list(dict.fromkeys([whole.clause, *finding.clauses]))
            whole.workarounds, whole.variations = _common_workarounds(parts), _common_table(parts)
            # Words that every part used are true of all their cases.
            whole.title = whole.title if len({part.title for part in parts}) == 1 else finding.title
            whole.sentence = whole.sentence if len({part.sentence for part in parts}) == 1 else finding.sentence
            findings[number] = whole
        elif parts and (parts[0].key, parts[0].smallest) == (finding.key, finding.smallest):
            kept = ("source", "program", "confirmation", "confirmation_detail")
            findings[number] = replace(finding, **{name: getattr(parts[0], name) for name in kept})
    note_deaths(run, findings)
    return findings


def note_deaths(run: Run, findings: list[Finding] | None = None) -> None:
    """Notes in each uncharged death the finding, if any, whose cases alone bring it about."""
    findings = run.findings if findings is None else findings
    for finding in findings:
        finding.uncharged_deaths = 0
    owner = {case_id: finding for finding in findings for case_id in finding.cases}
    for death in run.deaths:
        owners = {owner[case_id].key if case_id in owner else None for case_id in death.get("needs", [])}
        death["finding"] = owners.pop() if len(owners) == 1 else None
        if death["finding"]:
            owner[death["needs"][0]].uncharged_deaths += 1
