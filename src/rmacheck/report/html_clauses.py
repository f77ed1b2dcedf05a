"""How each rule of the standard stands after a run."""

from collections import Counter, defaultdict
from typing import NamedTuple

from rmacheck.model.problem import FAILING, JUDGED
from rmacheck.model.standard import Clause, clauses
from rmacheck.report.html_columns import ABSENT, Columns, OutcomeColumn
from rmacheck.report.text import counted

# Only a race can break these, and a race that went well proves nothing.
_RACED = ("ATOM-ELEMENT", "SYNC-EXCLUSIVE")


class Standing(NamedTuple):
    mark: str  # a verdict, or "untested"
    words: str


def _of_library_rule(key: str, checked: Counter[str], charged: Counter[str]) -> Standing:
    if broken := sum(charged[verdict] for verdict in FAILING):
        return Standing("fail", f"Broken in {counted(broken, 'case')}")
    if key in _RACED and checked["trials"]:
        return Standing("pass", f"No breach seen in {counted(checked['trials'], 'trial')}")
    if checked["pass"]:
        return Standing("pass", f"Held in {counted(checked['pass'], 'passing case')}")
    return Standing("inconclusive", f"Not shown: {counted(checked['cases'], 'case')} gave no answer on it")


def _of_open_point(checked: Counter[str], charged: Counter[str]) -> Standing:
    if charged["advisory"]:
        return Standing("advisory", f"Advisory in {counted(charged['advisory'], 'case')}")
    if checked["pass"]:
        return Standing("pass", f"No surprise in {counted(checked['pass'], 'case')}")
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


def standings(columns: Columns, outcomes: OutcomeColumn) -> dict[str, Standing]:
    """A failure counts against the one rule that it is charged to, a pass for every rule that the case checks."""
    by_set: defaultdict[int, Counter[str]] = defaultdict(Counter)
    charged: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for (clause_set, number), times in Counter(zip(columns.clause_set_of, outcomes.numbers)).items():
        if number != ABSENT:
            gist, tally = outcomes.gists[number], by_set[clause_set]
            tally["cases"] += times
            tally[str(gist.verdict)] += times
            tally["trials"] += times * gist.trials if gist.verdict == "pass" else 0
            charged[gist.clause][str(gist.verdict)] += times
    checked: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for keys, clause_set in columns.clause_sets.items():
        for key in keys:
            checked[key].update(by_set[clause_set])
    return {key: _standing(clause, checked[key], charged[key]) for key, clause in clauses().items()}
