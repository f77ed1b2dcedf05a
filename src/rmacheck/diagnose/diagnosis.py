"""The experiments on one run: sorts its failures by cause, and fills in each finding."""

import re
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from itertools import combinations

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.citing import broken_clause
from rmacheck.cases.selection import simplicity
from rmacheck.check.problem import FAILING
from rmacheck.diagnose import edits, locating, programs, workarounds
from rmacheck.diagnose.lab import DEADLY, WRONG, Lab, OutOfTime, way_of
from rmacheck.diagnose.least_program import as_program, rows_for, witness
from rmacheck.diagnose.races import cause_of_race
from rmacheck.diagnose.reduction import Reducer, identity, key_of
from rmacheck.diagnose.switches import Setting, settings_to_try
from rmacheck.diagnose.variations import Survey, Surveyor
from rmacheck.exchange.errands import Errand, Experiment
from rmacheck.launch.bench import Bench
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.program.form import Program
from rmacheck.results import titles
from rmacheck.results.program_findings import program_key
from rmacheck.results.run import Finding, Link, Result, Run
from rmacheck.results.store import RunWriter
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import SUITES

_PLACE_IN_THE_SOURCE = re.compile(r"\w+\.c\w*\b.{0,12}\d+")
_START_SECONDS = 4  # under settings that may keep the library from starting, beyond a few times the usual
_SOUND = 12
_MOST_CURES = 3  # settings for one finding


class Diagnosis:
    def __init__(
        self, setup: Setup, writer: RunWriter, timeout: float, stop: Stop, seconds: float, say: Callable[[str], None]
    ) -> None:
        self._setup, self._writer, self._timeout, self._stop, self._say = setup, writer, timeout, stop, say
        self._run, self._deadline = writer.run, min(time.monotonic() + seconds, stop.deadline)
        binding = [result for result in self._run.results if SUITES[result.case.suite].binding]
        self.lab = Lab(self._bench([]), self._deadline, binding, writer.expectations)
        self._reducer = Reducer(self.lab)
        self._least: dict[str, Case] = {}  # by the id of a failing case
        self._surveys: dict[str, Survey] = {}  # by key
        self._errands: dict[str, Errand] = {}
        self.programs: dict[str, Program] = {}  # the least of each finding that has one
        self.ran_out = False

    def _bench(self, settings: list[Setting]) -> Bench:
        """Its launches are not the run's own."""
        header = self._run.header
        usual = header["seconds"].get("starting", 0) / max(header["launches"], 1)
        scratch = Run(header | {"launches": 0, "seconds": {}})
        patience = _START_SECONDS + 4 * usual if settings else None
        return Bench(self._setup.launcher, scratch, self._timeout, self._stop, dict(settings), patience)

    def causes(self, failures: list[Result]) -> dict[Case, Hashable]:
        """Without those for which the time did not last."""
        failures = [each for each in failures if each.verdict in FAILING and not each.case.axes.program]
        failures.sort(key=lambda result: (result.verdict != "fail", simplicity(result.case)))
        assertions: dict[str, Case | None] = {}
        causes: dict[Case, Hashable] = {}
        try:
            points = {
                (*case[1:4], case.axes.window): case for case, outcome in failures if outcome["verdict"] == "fail"
            }
            steps = (step for case in points.values() for step in edits.first_steps(case))
            self.lab.outcomes([step for step in steps if step and self.lab.is_safe(step)])
            for number, (case, outcome) in enumerate(failures):
                self._say(f"finding the least case of failure {number + 1:,} of {len(failures):,}")
                self.lab.expects_deaths = outcome["verdict"] in DEADLY
                # Crashes at one place in the library's source are one, and each try of theirs costs a launch.
                place = _PLACE_IN_THE_SOURCE.search(outcome.get("log", "").partition("\n")[0])
                least = assertions.get(place[0]) if place else None
                if least := least or self._reducer.least(case, way_of(outcome) or ""):
                    self._least[case.id], causes[case] = least, identity(least)
                    assertions |= {place[0]: least} if place else {}
            # Races come last, since they are slow. If the time ends among them, features group them all.
            racing = [
                case
                for case, outcome in failures
                if case not in causes and case.axes.contest and way_of(outcome) == WRONG
            ]
            self.lab.expects_deaths = False
            causes |= {case: cause_of_race(self.lab, case) for case in racing}
        except OutOfTime:
            self.ran_out = True
        return causes

    def _describe_case(self, finding: Finding, *, thorough: bool) -> None:
        lab, least = self.lab, self._least[finding.smallest]
        survey = self._surveys[finding.key] = Surveyor(lab, self._reducer, thorough=thorough).survey(least)
        least, way = survey.least, lab.way(survey.least)
        finding.least, finding.variations = least.id, titles.variations(survey.rows)
        finding.title, finding.sentence = titles.title_and_sentence(
            survey.rows, survey.bounds, lab.outcome(least)["symptom"]
        )
        finding.workarounds = list(
            map(workarounds.described, workarounds.changes_that_cure(lab, survey, thorough=False))
        )
        self._errands[finding.key] = Experiment(least.id, least.axes.threaded)
        if "element" not in finding.evidence:  # a program takes each type to have its usual size
            # Any operands will do for a death, and the C program shows whether they do.
            found = None if way in DEADLY else witness(lab, least)
            if program := found.program if found else as_program(least, rows_for(least)[0]):
                self.programs[finding.key] = program.program
        if way in (WRONG, "refused") or (thorough and way in DEADLY):
            finding.controls, finding.window_name = locating.controls(lab, least), locating.window_name(lab, least)

    def _describe_program(self, finding: Finding, *, thorough: bool) -> None:
        smallest = Result(parse_id(finding.smallest), finding.evidence)
        least, rows = programs.try_variations(self.lab, smallest, thorough=thorough)
        finding.key, finding.least, finding.variations = program_key(least), least.id, titles.variations(rows)
        cures = [(name, rows[name].passes[0]) for name in ("window",) if name in rows and rows[name].passes]
        finding.workarounds = list(map(workarounds.described, cures))
        self._errands[finding.key] = programs.compiled(least)
        if thorough and least.axes.named and (shorter := programs.shrunk(self.lab, Result(least, finding.evidence))):
            finding.least = self._writer.keep_script(shorter.script).id
            self.programs[finding.key] = shorter.compiled.program

    def describe(self, findings: list[Finding], *, thorough: bool) -> None:
        for finding in findings:
            if least := self._least.get(finding.smallest):
                finding.key, finding.least = key_of(least), least.id
                finding.clause = broken_clause(least, self.lab.outcome(least)["symptom"])
        for finding in sorted(findings, key=lambda finding: finding.evidence["verdict"] != "fail"):
            self._say(f"varying {finding.key}")
            self.lab.expects_deaths = finding.evidence["verdict"] in DEADLY
            try:
                if finding.smallest in self._least:
                    self._describe_case(finding, thorough=thorough)
                elif finding.smallest.startswith("programs/"):
                    self._describe_program(finding, thorough=thorough)
            except OutOfTime:
                self.ran_out = True

    def _search_settings(self, sample: list[Case]) -> dict[str, list[Setting]]:
        plain = [case for case in sample if self.lab.is_safe(case)]
        sound = [Experiment(case.id, False) for case in plain[:: 1 + len(plain) // _SOUND]]
        sound = sound or [Experiment("values/accumulate/SUM/INT/window=create,sync=fence,count=0", False)]
        deadline = (time.monotonic() + 2 * self._deadline) / 3  # the cures must still be checked
        search = workarounds.SettingsSearch(
            lambda settings: Lab(self._bench(settings), deadline), list(sound), lambda: self._say("trying settings")
        )
        self.lab.close()
        try:
            for settings in settings_to_try(self._setup, self._timeout, self._stop):
                search.search(settings, self._errands)
        except OutOfTime:
            self.ran_out = True
        return search.cures

    def cure(self, findings: list[Finding]) -> None:
        sample = workarounds.sample_of(self._run.results)
        cures = self._search_settings(sample)
        labs = {setting: Lab(self._bench([setting]), self._deadline) for found in cures.values() for setting in found}
        for finding in findings:
            self._say(f"checking the workarounds of {finding.key}")
            cases, settings = list(map(parse_id, finding.cases)), cures.get(finding.key, [])[:_MOST_CURES]
            finding.workarounds[:0] = map(workarounds.described_setting, settings)
            if not (survey := self._surveys.get(finding.key)):
                continue
            with suppress(OutOfTime):
                checked = [workarounds.checked_setting(self.lab, labs[each], each, cases, sample) for each in settings]
                for change in workarounds.changes_that_cure(self.lab, survey, thorough=True):
                    checked.append(workarounds.checked_change(self.lab, change, survey.least, cases, sample))
                finding.workarounds = [each for each in checked if each.get("fixes") or not each.get("of")]
        self.ran_out |= time.monotonic() > self._deadline

    def _shared_bounds(self, a: Survey, b: Survey) -> Iterator[str]:
        if a.bounds.high and a.bounds.high == b.bounds.high and a.bounds.high > 1:
            yield f"both end at {a.bounds.high:,} elements"
        if min(a.bounds.low or 0, b.bounds.low or 0) > 2:
            # A limit in bytes lies somewhere within the first element that fails.
            sizes = [sum(part.size for part in usual_representation(each.least.datatype).parts) for each in (a, b)]
            ends = [(each.bounds.low or 0) * size for each, size in zip((a, b), sizes)]
            if max(end - size for end, size in zip(ends, sizes)) < min(ends):
                yield f"both begin at about {min(ends):,} bytes"

    def link(self, findings: list[Finding]) -> None:
        """Findings that share a threshold or a cure may have one cause, which no experiment has shown."""
        for a, b in combinations(findings, 2):
            surveys = [self._surveys[each.key] for each in (a, b) if each.key in self._surveys]
            shared = list(self._shared_bounds(*surveys)) if len(surveys) == 2 else []
            ours, theirs = ([text for cure in each.workarounds for text in cure.get("settings", [])] for each in (a, b))
            if shared := shared + [f"{text} cures both" for text in ours if text in theirs]:
                a.links.append(Link(key=b.key, why="; ".join(shared)))
                b.links.append(Link(key=a.key, why="; ".join(shared)))
