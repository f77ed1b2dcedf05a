"""The experiments on one run: they sort its failures by cause, and fill in each finding."""

import time
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.citing import broken_clause
from rmacheck.cases.program_features import Test
from rmacheck.cases.scripts import add_script
from rmacheck.cases.selection import simplicity
from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import JUDGED, OF_THE_WINDOW
from rmacheck.diagnose import examples
from rmacheck.diagnose.advising import Adviser, link
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.experiments import Experiments, OutOfTime, launch_of
from rmacheck.diagnose.probing import Prober
from rmacheck.diagnose.settings import Setting, settings_to_try
from rmacheck.diagnose.stragglers import home_of
from rmacheck.findings.claims import Failure
from rmacheck.findings.keys import key_of
from rmacheck.findings.titles import table_of
from rmacheck.launch.probing import Setup
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Worker
from rmacheck.reduce.cuts import without_steps
from rmacheck.reduce.observations import DEADLY, Observations, identity, way_of
from rmacheck.reduce.reducer import Reducer
from rmacheck.reduce.sameness import under_its_cures
from rmacheck.reduce.scripts import as_stored, side_by_side, written_out
from rmacheck.results.findings import findings_of
from rmacheck.results.run import Example, Finding, Result, Run, VariationRow
from rmacheck.results.store import RunWriter
from rmacheck.script.statements import MOST_RANKS
from rmacheck.script.syntax import Script, Variable
from rmacheck.standard.tables import SUITES

Say = Callable[[str], None]
_START_SECONDS = 4  # under settings that may keep the library from starting, beyond a few times the usual
NOT_ALONE = "It did not fail again by itself, so something that ran before or beside it may be the cause."


class Diagnosis:
    def __init__(
        self,
        setup: Setup,
        writer: RunWriter,
        timeout: float,
        stop: Stop,
        say: Say,
        *,
        thorough: bool = False,
        allows: Callable[[Test], bool] = bool,
    ) -> None:
        """No experiment is made on a test that `allows` rules out."""
        self._setup, self._writer, self._timeout, self._stop, self._say = setup, writer, timeout, stop, say
        self._run, self._thorough = writer.run, thorough
        self.experiments = Experiments(self._worker([]), stop.deadline)
        self.seen = Observations(self.experiments)
        self.reducer = Reducer(self.seen, allows)
        self._recorded: dict[Case, Outcome] = {}  # the run's programs
        self.causes: dict[str, Cause] = {}
        self.keys: dict[Case, str] = {}  # of each failing case's cause
        self.not_alone: set[str] = set()  # the ids of failures that did not come again
        self.ran_out = False

    def _worker(self, settings: list[Setting], ranks: int | None = None) -> Worker:
        """Its launches do not count among the run's own."""
        header = self._run.header
        usual = header["seconds"].get("starting", 0) / max(header["launches"], 1)
        scratch = Run(header | {"launches": 0, "seconds": {}})
        patience = _START_SECONDS + 4 * usual if settings else None
        launcher = self._setup.launcher.with_exactly(ranks) if ranks else self._setup.launcher
        return Worker(launcher, scratch, self._timeout, self._stop, dict(settings), patience)

    def _experiments_with(self, settings: list[Setting]) -> Experiments:
        self._say("trying settings")
        return Experiments(self._worker(settings), self.experiments.deadline)

    def allow(self, seconds: float) -> None:
        self.experiments.deadline = min(time.monotonic() + seconds, self._stop.deadline)

    def close(self) -> None:
        self.experiments.close()

    @contextmanager
    def _while_time_lasts(self) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            self.ran_out = True

    def trust(self, results: list[Result]) -> None:
        """These results still hold, so their cases need not be run again."""
        self._recorded = {}
        for case, outcome in (result for result in results if result.verdict in JUDGED):
            if case.axes.program:
                self._recorded[case] = outcome
            elif SUITES[case.suite].binding:
                self.seen.note(case, outcome)

    def cause_of(self, test: Test, outcome: Outcome) -> Cause | None:
        """Returns None if the test does not fail again by itself."""
        if not (least := self.reducer.least(test, outcome)):
            return None
        key = key_of(least, self.seen.way(least))
        cause = self.causes.setdefault(key, Cause(key, self.reducer))
        cause.ends.setdefault(identity(least), least)
        return cause

    def _behind_another_fault(self, test: Test, outcome: Outcome, cause: Cause) -> Cause:
        """A failure that outlives the cures of its least case has another fault, which that case only hid.

        This is tried where it matters most: if a new failure seems to have a known fault, or if it lost its target.
        """
        least = cause.least
        if not isinstance(least, Case):
            return cause
        seems_known = not outcome.get("expected") and self._writer.expectations.covering(least)
        if seems_known or (isinstance(test, Case) and test.axes.target != least.axes.target):
            for cured in self.seen.failing(under_its_cures(self.seen, test, least)):
                other = self.seen.way(cured) == way_of(outcome) and self.cause_of(cured, self.seen.outcome(cured))
                if other and other is not cause:
                    self.reducer.reassign(test, other.least)
                    return other
        return cause

    def sort_out(self, failures: list[Result]) -> None:
        """Finds the cause of each failure that the time allows. The slow ones, races and deaths, come last."""
        failures = sorted(
            failures,
            key=lambda result: (bool(result.case.axes.contest), result.verdict != "fail", simplicity(result.case)),
        )
        with self._while_time_lasts():
            self.reducer.run_ahead(case for case, outcome in failures if outcome["verdict"] == "fail")
            for number, (case, outcome) in enumerate(failures):
                self._say(f"finding the least case of failure {number + 1:,} of {len(failures):,}")
                if not (cause := self.cause_of(test := written_out(case), outcome)):
                    # A crash or hang was charged only because it came with nothing before it.
                    self.not_alone.update([case.id] if outcome["verdict"] == "fail" and self.seen.passes(test) else [])
                    continue
                cause = self._behind_another_fault(test, outcome, cause)
                cause.members.append(Failure(test, outcome["symptom"]))
                self.keys[case] = cause.key

    def describe(self, cause: Cause) -> None:
        """Chooses its example, and probes how far it reaches."""
        self._say(f"varying {cause.key}")
        with self._while_time_lasts():
            Prober(cause, self._recorded, thorough=self._thorough).probe()
            self.experiments.drop_spare_ranks(launch_of(cause.least)[1])
            if shown := examples.example_of(cause):
                cause.example, cause.outcome = shown
                cause.ranks = max(launch_of(cause.example)[1], self._setup.launcher.ranks)
                self._find_its_ranks(cause, cause.example)

    def _outcome_on(self, ranks: int, test: Test, way: str | None) -> Outcome | None:
        """Returns how the test fails in a new launch of just so many ranks, if it does."""
        self.close()
        with closing(Experiments(self._worker([], ranks), self.experiments.deadline)) as experiments:
            seen = Observations(experiments)
            return seen.outcome(test) if seen.tries_to_fail(test, way) else None

    def _find_its_ranks(self, cause: Cause, example: Test) -> None:
        """A larger launch runs copies of a test side by side. If the fault needs those, they become part of it."""
        launcher, own = self._setup.launcher, launch_of(example)[1]
        if launcher.spans_hosts or launcher.with_exactly(own).ranks == cause.ranks:
            return
        if outcome := self._outcome_on(own, example, cause.way):
            cause.outcome, cause.ranks = outcome, own
        elif not isinstance(example, Case) and example.is_straight and 2 * own <= min(cause.ranks, MOST_RANKS):
            copies = side_by_side(example, cause.ranks)
            if not self._fails_in_making_windows(cause, without_steps(copies)):
                stored = as_stored(copies, cause.key)
                if stored and (outcome := self._outcome_on(stored.ranks, stored, cause.way)):
                    cause.example, cause.outcome, cause.ranks = stored, outcome, stored.ranks
                    cause.beside = ["communicator=own"]

    def _fails_in_making_windows(self, cause: Cause, windows: Script) -> bool:
        """Whether the copies' windows fail with no step at all. Then no case is to blame, and the key is of those."""
        plain = [window._replace(variables=(Variable(window.variables[0].name, "INT"),)) for window in windows.windows]
        bare = replace(windows, windows=tuple(plain), rules=())
        key = key_of(bare, None)
        if not (shown := self.causes.get(key)):
            stored = as_stored(bare, key)
            if not (stored and (outcome := self._outcome_on(bare.ranks, stored, cause.way))):
                return False
            shown = self.causes[key] = cause
            cause.example, cause.outcome, cause.ranks, cause.cleared = stored, outcome, bare.ranks, {}
            cause.beside, cause.needs_steps = ["communicator=own"], False
        else:
            shown.members += cause.members
        self.keys |= {case: key for case, own in self.keys.items() if own == cause.key}
        del self.causes[cause.key]
        cause.key = key
        return True

    def keep(self, test: Test) -> Case:
        """Gives a program a file in the run's folder, in place of any earlier one of its name."""
        if isinstance(test, Case):
            return test
        add_script(test)
        self._writer.save_script(test.name)
        return self._writer.keep_script(test)

    def _cause_behind(self, finding: Finding) -> Cause | None:
        """Returns None unless experiments have taken all of its cases to one cause."""
        keys = {self.keys.get(parse_id(case_id), "") for case_id in finding.cases}
        return self.causes.get(keys.pop()) if len(keys) == 1 else None

    def _fill_in(self, finding: Finding, cause: Cause) -> None:
        least = examples.exact_least(cause)
        if cause.example and cause.outcome:
            shown = self.keep(cause.example)
            outcome = cause.outcome | {"clause": broken_clause(shown, cause.outcome["symptom"])}
            if "stacks" in outcome:  # the launch may have had ranks to spare
                outcome["stacks"] = outcome["stacks"][: cause.ranks]
            finding.example = Example(id=shown.id, ranks=cause.ranks, evidence=outcome)
            finding.least, finding.clause = shown.id, outcome["clause"]
            finding.clauses = list(dict.fromkeys([finding.clause, *finding.clauses]))
            finding.stack = outcome.get("stack") or finding.stack
        if isinstance(least, Case):
            finding.least = least.id
        # The title tells of a crash or hang even if only a probe had one, so its rule and its stack are told too.
        deaths = (self.seen.outcome(test) for test, symptom in cause.failures() if symptom in DEADLY)
        if finding.verdicts.keys().isdisjoint(DEADLY) and (death := next(deaths, None)):
            finding.clauses = list(dict.fromkeys([*finding.clauses, death["clause"]]))
            finding.stack = finding.stack or death.get("stack", [])
        if cause.cleared is not None:
            rows = table_of(cause.evidence(), cause.cleared, cause.failing_counts)
            finding.variations = [VariationRow(what=what, fails=fails, passes=passes) for what, fails, passes in rows]

    def _locate(self, finding: Finding, cause: Cause) -> None:
        least = examples.exact_least(cause)
        if isinstance(least, Case) and not least.axes.contest and cause.way not in OF_THE_WINDOW:
            finding.window_name = examples.window_name(self.experiments, least)
            if self._thorough or cause.way not in DEADLY:
                finding.controls = examples.through_other_calls(self.experiments, least, self.seen.outcome(least))

    def findings(self, only: Container[str] | None = None) -> list[Finding]:
        """Makes no experiment. `only` has the ids of the failures to take."""
        claims = {key: claims for key, cause in self.causes.items() if (claims := cause.claims())}
        findings = findings_of(self._run.results, self.keys, only, claims)
        for finding in findings:
            if cause := self._cause_behind(finding):
                self._fill_in(finding, cause)
            if self.not_alone.issuperset(finding.cases):
                finding.title, finding.sentence = f"{finding.title}, not by itself", f"{finding.sentence} {NOT_ALONE}"
        return findings

    def advise(self, findings: list[Finding], others: list[Finding]) -> None:
        """Gives these findings their controls and their ways round, which may lead into one of the `others`."""
        pairs = [(each, cause) for each in findings if (cause := self._cause_behind(each))]
        adviser = Adviser(pairs, [*findings, *others], self._experiments_with, thorough=self._thorough)
        with self._while_time_lasts():
            for finding, cause in pairs:
                self._locate(finding, cause)
            self._say("looking for ways round")
            adviser.try_changes()
            groups = partial(settings_to_try, self._setup, self._timeout, self._stop, thorough=self._thorough)
            adviser.try_settings(groups, self._run.results, self.close)
        link(findings)

    def _join_stragglers(self) -> None:
        for small in (cause for cause in self.causes.values() if cause.members):
            if home := home_of(small, self.causes.values(), self._writer.expectations):
                self.keys |= {case: home.key for case, key in self.keys.items() if key == small.key}
                home.members, small.members = home.members + small.members, []

    def describe_all(self) -> None:
        self._join_stragglers()
        for cause in sorted(self.causes.values(), key=lambda cause: cause.way in DEADLY):
            if cause.members:
                self.describe(cause)
