"""Turns the failing cases of the programs suite into findings: one for each rule and symptom."""

import hashlib
from collections import Counter

from rmacheck.cases.case import Case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.scripts import known_script
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, SYMPTOMS
from rmacheck.results.run import Finding, Result
from rmacheck.results.sentence import listing, phrase
from rmacheck.results.titles import fitted, symptom_in_brief
from rmacheck.script.syntax import VARIED

WRONG = "wrong"
_FRAMES = {"op": "with {}", "datatype": "on {}", "late": "when rank {} is late"}


def _needs(members: list[Result], passed: list[Result]) -> dict[str, list[object]]:
    """The varied keys of which some value passed in these programs, and never failed."""
    needs = {}
    for key in VARIED:
        failing = list(dict.fromkeys(case.axes.named.get(key) for case, _ in members))
        if None not in failing and any(case.axes.named.get(key, failing[0]) not in failing for case, _ in passed):
            needs[key] = failing
    return needs


def _condition(key: str, values: list[object]) -> str:
    return _FRAMES[key].format(listing(list(map(str, values)), "or")) if key in _FRAMES else phrase(key, values)


def program_key(case: Case) -> str:
    return f"{(case.axes.program or '')[:30]}-{hashlib.sha256(case.id.encode()).hexdigest()[:6]}"


def _finding(members: list[Result], results: list[Result]) -> Finding:
    members = sorted(members, key=lambda member: ("shrunk_to" in member.outcome, simplicity(member.case)))
    (smallest, evidence), ids = members[0], [member.case.id for member in members]
    names = list(dict.fromkeys(case.axes.program or "" for case, seen in members if "shrunk_to" not in seen))
    names = names or [smallest.axes.program or ""]
    passed = [result for result in results if result.verdict == "pass" and result.case.axes.program in names]
    needs = _needs(members, passed)
    subject = f"The program {names[0]}" if len(names) == 1 else f"Each of the programs {listing(names)}"
    own = [case for case, _ in passed if case.axes.program == smallest.axes.program]
    nearest = min(own, key=lambda case: len(case.axes.named.items() ^ smallest.axes.named.items()), default=None)
    return Finding(
        key=program_key(smallest),
        title=fitted(
            f"The program {names[0]} {symptom_in_brief(evidence['symptom'])}", [*map(_condition, needs, needs.values())]
        ),
        sentence=", ".join([f"{subject} {SYMPTOMS[evidence['symptom']]}", *map(_condition, needs, needs.values())])
        + "."
        + (f" Its traits: {', '.join(traits)}." if (traits := evidence.get("traits")) else ""),
        conditions=Conditions({"program": [*names], **needs}).spelt(),
        clause=evidence["clause"],
        verdicts=dict(Counter(member.verdict for member in members)),
        smallest=smallest.id,
        evidence=evidence,
        nearest_pass=nearest.id if nearest else None,
        reduce_local=None,
        hosts=sorted({host for member in members for host in member.outcome.get("hosts", [])}),
        expected=all(member.outcome.get("expected") for member in members),
        cases=ids,
        held_back=sum(result.outcome.get("cause") in ids for result in results),
    )


def symptom_in_a_program(outcome: Outcome) -> str:
    """In a program, one wrong value shows wherever it is next read, so all such symptoms count as one."""
    return WRONG if outcome["symptom"] in ("wrong_value", "wrong_fetch", "no_fetch") else outcome["symptom"]


def program_findings(results: list[Result]) -> list[Finding]:
    """Shipped programs that break one rule in one way share a finding. Any other has its own, with those
    that were shrunk to it.
    """
    results = [result for result in results if result.case.axes.program]
    groups: dict[tuple[object, ...], list[Result]] = {}
    for case, outcome in (result for result in results if result.verdict in FAILING):
        script = known_script(case.axes.program or "")
        kin = script.rules[0] if script and script.rules and script.varied else case.axes.program
        kin = outcome["shrunk_to"].partition("/")[2] if "shrunk_to" in outcome else kin
        groups.setdefault((outcome.get("expected", False), kin, symptom_in_a_program(outcome)), []).append(
            Result(case, outcome)
        )
    return [_finding(members, results) for members in groups.values()]
