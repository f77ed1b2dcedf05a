"""What the page says of one run before any script has run."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from rmacheck.cases.case import Case, parse_id
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.report.advice import cures
from rmacheck.report.answers import answers
from rmacheck.report.conformance import conformance
from rmacheck.report.gate_reasons import gate
from rmacheck.report.html_finding import ShownFinding
from rmacheck.report.text import plain_detail
from rmacheck.results.deaths import Death, is_the_librarys
from rmacheck.results.harm import ranked
from rmacheck.results.run import Run


class Reason(NamedTuple):
    """Why some cases got no judgement."""

    number: int  # counted from 1, the most frequent first
    verdict: str
    detail: str
    cases: int

    @property
    def summary(self) -> str:
        """The last line of the detail, which in a traceback is the cause."""
        return (self.detail.strip().splitlines() or [self.verdict])[-1]


class OtherFailure(NamedTuple):
    """A case that is known to go wrong, though it is not among the run's failing cases."""

    case: Case
    finding: int  # counted from 1: the case is that finding's least. 0: an uncharged death needs the case.


class Overview:
    def __init__(self, run: Run, letter: str = "") -> None:
        """`letter` tells one of several runs from the others."""
        self.run, self.letter = run, letter
        self.is_exploration = "exploration" in run.header
        self.conformance, self.gate = conformance(run), gate(run)
        self.totals = run.totals()
        self.judged = {verdict: number for verdict, number in self.totals.items() if number and verdict in JUDGED}
        self.unjudged = {verdict: number for verdict, number in self.totals.items() if number and verdict not in JUDGED}
        self.findings = [ShownFinding(run, entry, number, letter) for number, entry in enumerate(ranked(run), 1)]
        self.by_key = {shown.finding.key: shown for shown in self.findings}
        self.cures = cures(shown.finding for shown in self.findings)
        self.entries = run.entries
        others = [outcome for _, outcome in run.results if outcome["verdict"] != "pass"]
        self.excused = Counter(outcome["excused_by"] for outcome in others if "excused_by" in outcome)
        self._causes = Counter(outcome["cause"] for outcome in others if "cause" in outcome)
        times = Counter((each["verdict"], plain_detail(each)) for each in others if each["verdict"] not in JUDGED)
        self.reasons = [Reason(number, *key, cases) for number, (key, cases) in enumerate(times.most_common(), 1)]
        self._reason_numbers = {(reason.verdict, reason.detail): reason.number for reason in self.reasons}

    def reason_number(self, outcome: Outcome) -> int:
        return self._reason_numbers.get((outcome["verdict"], plain_detail(outcome)), 0)

    def held_back(self, shown: ShownFinding) -> int:
        return sum(self._causes[case_id] for case_id in shown.finding.cases)

    @cached_property
    def other_failures(self) -> list[OtherFailure]:
        needed = (case_id for death in self.run.deaths if is_the_librarys(death) for case_id in death.get("needs", []))
        known = [
            *(OtherFailure(shown.reduced, shown.number) for shown in self.findings),
            *(OtherFailure(parse_id(case_id), 0) for case_id in dict.fromkeys(needed)),
        ]
        failed = {member.case for shown in self.findings for member in shown.members}
        return [failure for failure in known if failure.case not in failed]

    @property
    def untraced_deaths(self) -> int:
        """How often the library died with no case to charge, and reruns did not tie it to certain cases."""
        return sum(is_the_librarys(death) and not death.get("needs") for death in self.run.deaths)

    def answers(self) -> list[str]:
        """As the terminal gives them, for a run of the user's own files."""
        return list(answers(self.run)) if self.run.header["selection"].get("files") else []

    def deaths_without_finding(self) -> list[Death]:
        return [death for death in self.run.deaths if death.get("finding") not in self.by_key]

    @cached_property
    def _passed(self) -> set[object]:
        return {case for case, outcome in self.run.results if outcome["verdict"] == "pass"}

    def passes_of(self, shown: ShownFinding) -> int:
        """How many cases of another run's finding pass in this one."""
        return sum(member.case in self._passed for member in shown.members)

    def cured_in(self, other: "Overview") -> list[ShownFinding]:
        return [shown for shown in self.findings if 0 < len(shown.members) == other.passes_of(shown)]

    def passes_where_fails(self, other: "Overview") -> int:
        return sum(outcome["verdict"] in FAILING and case in self._passed for case, outcome in other.run.results)

    def settings_beyond(self, other: "Overview") -> list[str]:
        """The user's settings that this run has and the other lacks. Empty unless both are of one library."""

        def chosen(run: Run) -> list[str]:
            sources = run.environment.get("settings", {})
            own = sources.get("environment", {}) | sources.get("launcher", {}) | sources.get("given", {})
            # The library also reports the synonyms of what was set, so its own list is the last resort.
            return [f"{name}={value}" for name, value in (own or sources.get("library", {})).items()]

        if self.run.environment["library"] != other.run.environment["library"]:
            return []
        return [setting for setting in chosen(self.run) if setting not in chosen(other.run)]
