"""How each rule of the standard stands after a run."""

from collections import Counter, defaultdict
from typing import NamedTuple

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.html_columns import Columns, OutcomeColumn
from rmacheck.report.text import counted
from rmacheck.standard.tables import Citation, Clause, Edition, clauses

Tallies = defaultdict[str, Counter[str]]
# Only a race can break these, and a race that went well proves nothing.
_RACED = ("ATOM-ELEMENT", "SYNC-EXCLUSIVE")


class Standing(NamedTuple):
    mark: str  # a verdict, or "untested"
    words: str
    findings: tuple[int, ...] = ()  # those with a case charged to the rule, counted from 1


def citations(editions: set[Edition]) -> dict[str, list[Citation]]:
    """Each rule's sections in these editions and in the newest one."""
    cited = {}
    for key, clause in clauses().items():
        sections = dict.fromkeys(section for edition in editions for section in clause.citations(edition))
        cited[key] = sorted(sections, key=lambda section: section.edition)
    return cited


def _of_library_rule(key: str, checked: Counter[str], charged: Counter[str]) -> Standing:
    if broken := sum(charged[verdict] for verdict in FAILING):
        return Standing("fail", f"Broken in {counted(broken, 'case')}")
    failed = sum(checked[verdict] for verdict in FAILING)
    others = f"; {counted(failed, 'case')} failed on other rules" if failed else ""
    if key in _RACED and checked["trials"]:
        return Standing("pass", f"A breach was not seen in {counted(checked['trials'], 'trial')}{others}")
    if checked["pass"]:
        return Standing("pass", f"Held in {counted(checked['pass'], 'case')}{others}")
    return Standing("inconclusive", f"Not shown: {counted(checked['cases'], 'case')} gave no answer on it")


def _of_open_point(checked: Counter[str], charged: Counter[str]) -> Standing:
    if charged["advisory"]:
        return Standing("advisory", f"Advisory in {counted(charged['advisory'], 'case')}")
    if checked["pass"]:
        return Standing("pass", f"No surprise seen in {counted(checked['pass'], 'case')}")
    return Standing("inconclusive", f"Not shown: {counted(checked['cases'], 'case')} gave no answer on it")


def _standing(clause: Clause, checked: Counter[str], charged: Counter[str]) -> Standing:
    if clause.binds == "program":
        if charged["advisory"] and not checked["cases"]:
            return Standing("advisory", f"Excuses the library in {counted(charged['advisory'], 'case')}")
        on_purpose = sum(checked[verdict] for verdict in JUDGED)
        words = f"Broken on purpose in {counted(on_purpose, 'case')}" if on_purpose else "Kept by the tests"
        return Standing("untested", words)
    if not checked["cases"] and not charged:
        return Standing("untested", "Untested" if clause.untested else "Untested: no case of this run checks it")
    if clause.binds == "open":
        return _of_open_point(checked, charged)
    return _of_library_rule(clause.key, checked, charged)


def _tallies(columns: Columns, outcomes: OutcomeColumn) -> tuple[Tallies, Tallies]:
    """By rule: the verdicts, cases and clean trials that check it, and the verdicts that are charged to it."""
    by_set: defaultdict[tuple[int, str], int] = defaultdict(int)
    checked: Tallies = defaultdict(Counter)
    charged: Tallies = defaultdict(Counter)
    for (clause_set, number), times in Counter(zip(columns.clause_set_of, outcomes.numbers)).items():
        verdict, clause, trials, _ = outcomes.gists[number]
        if verdict:
            by_set[clause_set, "cases"] += times
            by_set[clause_set, verdict] += times
            if trials and verdict == "pass":
                by_set[clause_set, "trials"] += times * trials
            if clause:
                charged[clause][verdict] += times
    clause_sets = list(columns.clause_sets)
    for (clause_set, name), times in by_set.items():
        for key in clause_sets[clause_set]:
            checked[key][name] += times
    return checked, charged


def standings(columns: Columns, outcomes: OutcomeColumn) -> dict[str, Standing]:
    """A failure counts against the one rule that it is charged to, a pass for every rule that the case checks."""
    checked, charged = _tallies(columns, outcomes)
    blamed = sorted({(gist.finding, gist.clause or "") for gist in outcomes.gists if gist.finding})
    return {
        key: _standing(clause, checked[key], charged[key])._replace(
            findings=tuple(finding for finding, rule in blamed if rule == key)
        )
        for key, clause in clauses().items()
    }
