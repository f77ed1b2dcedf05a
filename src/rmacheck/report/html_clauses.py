"""How each rule of the standard stands after a run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rmacheck.cases.case import AXES
from rmacheck.cases.scripts import shipped_scripts
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.html_columns import Columns, Gist, OutcomeColumn
from rmacheck.report.html_overview import Overview
from rmacheck.report.phrases import Cases, Phrase
from rmacheck.report.wording import counted, how_often
from rmacheck.results.deaths import is_the_librarys
from rmacheck.standard.tables import CALLS, OPERATORS, SUITES, SYNC_MODES, Citation, Clause, Edition, clauses

_RACED = ("ATOM-ELEMENT", "SYNC-EXCLUSIVE")  # a race that went well does not prove these
_ONLY_EXCUSING = ("QOI-RESOURCE", "OPEN-POLL")  # no case sets out to check these
_NEVER_CHARGED = ("ERR-SUCCESS", "ACC-DERIVED-PAIR")  # whatever breaks these breaks another rule too
_CHECKED_SINCE = {"WIN-ALIGN": (4, 0), "ERR-SUCCESS": (4, 0)}
_LONGEST_REASON = 120


class Standing(NamedTuple):
    mark: str  # a verdict, or "untested"
    words: Phrase
    findings: tuple[int, ...] = ()  # those with a case charged to the rule, counted from 1
    reduced_elsewhere: tuple[int, ...] = ()  # likewise, but their least cases show that they do not need the rule


@dataclass
class _Tally:
    """What became of the cases that check one rule, or are charged to it."""

    key: str
    checking: Counter[str] = field(default_factory=Counter)  # by verdict
    charged: Counter[str] = field(default_factory=Counter)  # by verdict
    reasons: Counter[int] = field(default_factory=Counter)  # of the checking cases that were not judged
    clean_trials: int = 0
    findings: set[int] = field(default_factory=set)  # of the charged failures; 0 stands for none

    def add_checking(self, gist: Gist, times: int) -> None:
        assert gist.verdict
        self.checking[gist.verdict] += times
        if gist.verdict == "pass":
            self.clean_trials += times * gist.trials
        elif gist.verdict not in JUDGED:
            self.reasons[gist.reason] += times

    def add_charged(self, gist: Gist, times: int) -> None:
        assert gist.verdict
        self.charged[gist.verdict] += times
        if gist.verdict in FAILING:
            self.findings.add(gist.finding)

    def _cases(self, role: str, name: str, verdicts: Iterable[str]) -> Cases:
        counts = self.checking if role == "checks" else self.charged
        return Cases(sum(counts[verdict] for verdict in verdicts), {role: self.key, "verdict": name})

    def checking_with(self, verdict: str) -> Cases:
        return self._cases("checks", verdict, [verdict])

    def charged_with(self, verdict: str) -> Cases:
        return self._cases("clause", verdict, [verdict])

    @property
    def broken(self) -> Cases:
        return self._cases("clause", "failing", FAILING)

    @property
    def judged(self) -> Cases:
        return self._cases("checks", "judged", JUDGED)

    @property
    def unjudged(self) -> Cases:
        return self._cases("checks", "unjudged", self.checking.keys() - JUDGED)

    @property
    def failed_on_other_rules(self) -> Cases:
        failing = self._cases("checks", "failing", FAILING)
        return Cases(max(0, failing.number - self.broken.number), failing.filters | {"other_than": self.key})


def citations(editions: set[Edition]) -> dict[str, list[Citation]]:
    """Each rule's sections in these editions and in the newest one."""
    cited = {}
    for key, clause in clauses().items():
        sections = dict.fromkeys(section for edition in editions for section in clause.citations(edition))
        cited[key] = sorted(sections, key=lambda section: section.edition)
    return cited


def _suites_that_check(key: str) -> Iterator[str]:
    of_a_suite = {
        "values": [key for operator in OPERATORS.values() for key in operator.clauses]
        + [key for call in CALLS.values() for key in call.clauses],
        "sync": [key for mode in SYNC_MODES.values() for key in mode.clauses],
        "programs": [key for script in shipped_scripts().values() for key in script.rules],
    }
    for name, suite in SUITES.items():
        of_its_axes = [key for axis in suite.about for value in AXES[axis].values.values() for key in value.clauses]
        if key in (*suite.clauses, *of_its_axes, *of_a_suite.get(name, [])):
            yield name


def _why_untested(clause: Clause) -> str:
    if clause.untested:
        return "Untested: rmacheck has no case for it"
    if clause.key in _ONLY_EXCUSING:
        return "No case needed this excuse"
    suite = next(_suites_that_check(clause.key), None)
    return "Untested: this run selected none of its cases" + (f". The {suite} suite has some" if suite else "")


def _counts(*counts: tuple[Cases, str]) -> Phrase:
    """The counts that are not zero, each after a semicolon."""
    return [piece for cases, words in counts if cases.number for piece in ("; ", cases._replace(noun=""), f" {words}")]


def _unjudged(tally: _Tally, overview: Overview) -> Phrase:
    """If no case that checks the rule was judged, this also says why."""
    words = _counts((tally.unjudged, "not judged"))
    if words and not tally.judged.number:
        reason = overview.reasons[tally.reasons.most_common(1)[0][0] - 1].summary[:_LONGEST_REASON]
        words.append(f" (mostly: {reason})" if len(tally.reasons) > 1 else f" ({reason})")
    return words


def _uncharged_hangs(overview: Overview) -> Standing | None:
    """The rule of progress is not said to hold while anything hangs, whether or not a case is charged with it."""
    if times := sum(death["verdict"] == "hang" and is_the_librarys(death) for death in overview.run.deaths):
        return Standing("fail", [f"The library hung {how_often(times)} with no case to charge"])
    outcomes = (outcome for _, outcome in overview.run.results if outcome["verdict"] == "advisory")
    if excused := sum(outcome.get("symptom") == "hang" for outcome in outcomes):
        hung = Cases(excused, {"symptom": "hang", "verdict": "advisory"})
        return Standing("advisory", [hung, " hung where the standard allows it"])
    return None


def _of_charged_rule(tally: _Tally, overview: Overview, other_counts: Phrase) -> Standing:
    """A rule is not called broken if experiments traced all of its failures to faults that break other rules."""
    elsewhere = tuple(
        shown.number for shown in overview.findings if shown.number in tally.findings and shown.fails_without(tally.key)
    )
    if own := tally.findings.difference(elsewhere):
        return Standing("fail", ["Broken in ", tally.broken, *other_counts], tuple(sorted(own - {0})), elsewhere)
    words: Phrase = ["In doubt: ", tally.broken, " failed here, but by faults that show elsewhere too", *other_counts]
    return Standing("inconclusive", words, (), elsewhere)


def _of_library_rule(tally: _Tally, overview: Overview) -> Standing:
    passed = tally.checking_with("pass")
    rest = _counts(
        (tally.failed_on_other_rules, "failed on other rules"), (tally.checking_with("advisory"), "advisory")
    )
    rest += _unjudged(tally, overview)
    with_passes = [*_counts((passed, "passed")), *rest]
    if tally.broken.number:
        return _of_charged_rule(tally, overview, with_passes)
    if overview.run.edition < _CHECKED_SINCE.get(tally.key, (0, 0)):
        return Standing("untested", ["Untested: it came after the edition that this library claims"])
    if tally.key == "PROG-COMPLETE" and (hangs := _uncharged_hangs(overview)):
        return Standing(hangs.mark, [*hangs.words, *with_passes])
    if not passed.number:
        return Standing("inconclusive", ["Not shown", *rest])
    if tally.key in _NEVER_CHARGED and tally.failed_on_other_rules.number:
        return Standing("inconclusive", ["A failure is always charged to another rule", *with_passes])
    if tally.key in _RACED and tally.clean_trials:
        return Standing("pass", [f"A breach was not seen in {counted(tally.clean_trials, 'trial')} of ", passed, *rest])
    return Standing("pass", ["Held in ", passed, *rest])


def _of_open_point(tally: _Tally, overview: Overview) -> Standing:
    advisory, passed = tally.charged_with("advisory"), tally.checking_with("pass")
    rest = _counts((tally.failed_on_other_rules, "failed on other rules")) + _unjudged(tally, overview)
    if advisory.number:
        return Standing("advisory", ["Advisory in ", advisory, *_counts((passed, "passed")), *rest])
    if (short := tally.charged_with("not-run")).number:
        return Standing("inconclusive", [short, " could not be run for this reason"])
    if passed.number:
        return Standing("pass", ["No surprise seen in ", passed, *rest])
    return Standing("inconclusive", ["Not shown", *rest])


def _of_program_rule(tally: _Tally) -> Standing:
    if tally.judged.number:
        return Standing("untested", ["Broken on purpose in ", tally.judged])
    if (excused := tally.charged_with("advisory")).number:
        return Standing("advisory", ["Excuses the library in ", excused])
    return Standing("untested", ["Kept by the tests"])


def _standing(clause: Clause, tally: _Tally, overview: Overview) -> Standing:
    if clause.binds == "program":
        return _of_program_rule(tally)
    by_experiment = tuple(
        shown.number for shown in overview.findings if shown.finding.least and shown.clauses.get(clause.key) == 0
    )
    if by_experiment and not tally.broken.number:
        counts = _counts((tally.checking_with("pass"), "passed"), (tally.unjudged, "not judged"))
        return Standing("fail", ["Broken in an experiment, though by no case of the run", *counts], by_experiment)
    if not tally.checking and not tally.charged:
        return Standing("untested", [_why_untested(clause)])
    return _of_open_point(tally, overview) if clause.binds == "open" else _of_library_rule(tally, overview)


def standings(overview: Overview, columns: Columns, outcomes: OutcomeColumn) -> dict[str, Standing]:
    """A failure counts against the one rule that it is charged to, and a pass for every rule that its case checks."""
    tallies = {key: _Tally(key) for key in clauses()}
    clause_sets = list(columns.clause_sets)
    by_gist = Counter[tuple[int, Gist]]()
    for (clause_set, number), times in Counter(zip(columns.clause_set_of, outcomes.numbers)).items():
        by_gist[clause_set, outcomes.gists[number]] += times
    for (clause_set, gist), times in by_gist.items():
        for key in clause_sets[clause_set] if gist.verdict else ():
            tallies[key].add_checking(gist, times)
        if gist.clause in tallies:
            tallies[gist.clause].add_charged(gist, times)
    return {key: _standing(clause, tallies[key], overview) for key, clause in clauses().items()}


def _rows_by_clause(outcomes: OutcomeColumn) -> dict[str | None, list[int]]:
    rows = defaultdict[str | None, list[int]](list)
    for row, number in enumerate(outcomes.numbers):
        if clause := outcomes.gists[number].clause:
            rows[clause].append(row)
    return rows


def differing_clauses(by_run: list[dict[str, Standing]], columns: Columns) -> set[str]:
    """The clauses that stand differently in the runs, or that they charge different cases to."""
    if len(by_run) == 1:
        return set()
    rows = list(map(_rows_by_clause, columns.outcomes))
    return {
        key
        for key in clauses()
        if len({standings[key].mark for standings in by_run}) > 1 or any(own[key] != rows[0][key] for own in rows)
    }
