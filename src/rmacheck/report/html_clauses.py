"""How each rule of the standard stands after a run."""

from collections import Counter, defaultdict
from typing import NamedTuple

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.html_columns import Columns, OutcomeColumn
from rmacheck.report.phrases import Cases, Phrase
from rmacheck.report.wording import counted
from rmacheck.standard.tables import Citation, Clause, Edition, clauses

Tallies = defaultdict[str, Counter[str]]
# Only a race can break these, and a race that went well proves nothing.
_RACED = ("ATOM-ELEMENT", "SYNC-EXCLUSIVE")


class Standing(NamedTuple):
    mark: str  # a verdict, or "untested"
    words: Phrase
    findings: tuple[int, ...] = ()  # those with a case charged to the rule, counted from 1


def citations(editions: set[Edition]) -> dict[str, list[Citation]]:
    """Each rule's sections in these editions and in the newest one."""
    cited = {}
    for key, clause in clauses().items():
        sections = dict.fromkeys(section for edition in editions for section in clause.citations(edition))
        cited[key] = sorted(sections, key=lambda section: section.edition)
    return cited


def _checking(key: str, number: int, verdict: str) -> Cases:
    return Cases(number, {"checks": key, "verdict": verdict})


def _charged(key: str, number: int, verdict: str) -> Cases:
    return Cases(number, {"clause": key, "verdict": verdict})


def _not_shown(key: str, checked: Counter[str]) -> Standing:
    return Standing("inconclusive", ["Not shown: ", Cases(checked["cases"], {"checks": key}), " gave no answer on it"])


def _of_library_rule(key: str, checked: Counter[str], charged: Counter[str]) -> Standing:
    passed = _checking(key, checked["pass"], "pass")
    if broken := sum(charged[verdict] for verdict in FAILING):
        held: Phrase = ["; ", passed, " passed"] if passed.number else []
        return Standing("fail", ["Broken in ", _charged(key, broken, "failing"), *held])
    failed = _checking(key, sum(checked[verdict] for verdict in FAILING), "failing")
    others: Phrase = ["; ", failed, " failed on other rules"] if failed.number else []
    if key in _RACED and checked["trials"]:
        trials = counted(checked["trials"], "trial")
        return Standing("pass", [f"A breach was not seen in {trials} of ", passed, *others])
    return Standing("pass", ["Held in ", passed, *others]) if passed.number else _not_shown(key, checked)


def _of_open_point(key: str, checked: Counter[str], charged: Counter[str]) -> Standing:
    if charged["advisory"]:
        return Standing("advisory", ["Advisory in ", _charged(key, charged["advisory"], "advisory")])
    if checked["pass"]:
        return Standing("pass", ["No surprise seen in ", _checking(key, checked["pass"], "pass")])
    return _not_shown(key, checked)


def _standing(clause: Clause, checked: Counter[str], charged: Counter[str]) -> Standing:
    key = clause.key
    if clause.binds == "program":
        if charged["advisory"] and not checked["cases"]:
            return Standing("advisory", ["Excuses the library in ", _charged(key, charged["advisory"], "advisory")])
        on_purpose = _checking(key, sum(checked[verdict] for verdict in JUDGED), "judged")
        return Standing(
            "untested", ["Broken on purpose in ", on_purpose] if on_purpose.number else ["Kept by the tests"]
        )
    if not checked["cases"] and not any(charged[verdict] for verdict in JUDGED):
        return Standing("untested", ["Untested" if clause.untested else "Untested: no case of this run checks it"])
    return (_of_open_point if clause.binds == "open" else _of_library_rule)(key, checked, charged)


def _tallies(columns: Columns, outcomes: OutcomeColumn) -> tuple[Tallies, Tallies]:
    """By rule: the verdicts, cases and clean trials that check it, and the verdicts that are charged to it."""
    by_set: defaultdict[tuple[int, str], int] = defaultdict(int)
    checked: Tallies = defaultdict(Counter)
    charged: Tallies = defaultdict(Counter)
    for (clause_set, number), times in Counter(zip(columns.clause_set_of, outcomes.numbers)).items():
        verdict, clause, trials = outcomes.gists[number][:3]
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
    blamed = sorted({(gist.finding, gist.clause or "") for gist in outcomes.gists if gist.finding and not gist.held})
    return {
        key: _standing(clause, checked[key], charged[key])._replace(
            findings=tuple(finding for finding, rule in blamed if rule == key)
        )
        for key, clause in clauses().items()
    }
