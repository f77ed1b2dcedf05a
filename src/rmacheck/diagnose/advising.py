"""Finds the ways round each finding, and tries each on all of the finding's cases."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import combinations, islice

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.program_features import Test, uses_of
from rmacheck.diagnose.cause import Cause
from rmacheck.diagnose.experiments import Experiments, launch_of
from rmacheck.diagnose.settings import Setting, SettingsSearch
from rmacheck.errors import RunError
from rmacheck.findings.claims import Claims
from rmacheck.findings.keys import KNOWN
from rmacheck.findings.ways_round import Change, changes_to_try, fixes
from rmacheck.findings.words import listing, word
from rmacheck.reduce import edits
from rmacheck.reduce.observations import DEADLY, Observations
from rmacheck.reduce.scripts import written_out
from rmacheck.results.run import Finding, Link, Result, Workaround
from rmacheck.standard.tables import SUITES

_OTHERS, _SOUND, _MOST_SETTINGS = 500, 12, 3
_HARMLESS = parse_id("values/accumulate/SUM/INT/window=create,sync=fence,count=0")


def _sample_of(results: list[Result], *, thorough: bool) -> list[Case]:
    """Returns the first case that passed for each operator and type. If thorough: on each window, and some more."""
    passed = [
        case
        for case, outcome in results
        if outcome["verdict"] == "pass" and SUITES[case.suite].binding
        if not (case.axes.program or case.axes.contest or case.axes.threaded) and case.axes.count <= edits.LONG
    ]
    moving = (case for case in reversed(passed) if case.axes.count and case.axes.target == "peer")
    plainest_last = sorted(moving, key=lambda case: -edits.WINDOWS.index(case.axes.window))
    firsts = {(case.op or case.call, case.datatype, thorough and case.axes.window): case for case in plainest_last}
    others = random.Random(0).sample(passed, min(_OTHERS, len(passed))) if thorough else []
    return list(dict.fromkeys([*reversed(firsts.values()), *others]))


def _fits_on_some_window(claims: Claims | None, tests: Iterable[Test]) -> bool:
    """Whether one of the tests has all that is claimed, whatever its kind of window."""
    if not claims:
        return False
    conditions = replace(claims, windows=[]).conditions()
    return any(conditions.met_in(test, uses_of(test)) for test in tests)


def _in_words(cases: list[Case]) -> str:
    ops = Counter(case.op or word("call", case.call) for case in cases)
    types = Counter(case.datatype for case in cases)
    return f"{listing([op for op, _ in ops.most_common()])} on {listing([name for name, _ in types.most_common()])}"


def _seconds(experiments: Experiments, cases: Sequence[Test]) -> float:
    """Returns the best of three times. The first launch and the making of buffers do not count."""
    times = []
    with closing(experiments):
        for _ in range(4):
            began = time.monotonic()
            experiments(cases, True)
            times.append(time.monotonic() - began)
    return min(times[1:])


class Adviser:
    def __init__(
        self,
        causes: list[tuple[Finding, Cause]],
        others: list[Finding],
        experiments_with: Callable[[list[Setting]], Experiments],
        *,
        thorough: bool,
    ) -> None:
        """`others` are all of the run's findings, into which a way round might lead."""
        self._causes, self._experiments_with, self._thorough = causes, experiments_with, thorough
        self._claims = {finding.key: cause.claims() for finding, cause in causes}
        self._tests = {
            finding.key: sorted((written_out(parse_id(case_id)) for case_id in finding.cases), key=launch_of)
            for finding in others
        }

    def _add(self, finding: Finding, change: Change, fixed: int) -> None:
        """A change can lead into another finding that has a case like this one's on the new kind of window."""
        workaround, claims = (
            Workaround(says=change.says, fixes=fixed, of=len(self._tests[finding.key])),
            self._claims[finding.key],
        )
        if meets := [
            key
            for key, theirs in self._tests.items()
            if change.name == "window" and key.removesuffix(KNOWN) != finding.key.removesuffix(KNOWN)
            if _fits_on_some_window(claims, (test for test in theirs if f"window={change.value}" in uses_of(test)))
        ]:
            workaround["meets"] = meets
        finding.workarounds.append(workaround)

    def _promising(self, finding: Finding, cause: Cause) -> Iterator[Change]:
        """Yields of each kind the first change that fixes the cases that need no threads."""
        tests = [test for test in self._tests[finding.key] if not launch_of(test)[0]] or self._tests[finding.key]
        cleared = cause.evidence().without_failing(cause.cleared or {})
        for changes in changes_to_try(cause.least, cleared, hints=self._thorough):
            yield from islice((each for each in changes if fixes(each, cause.least, tests, cause.reducer.seen)), 1)

    def try_changes(self) -> None:
        """Unless it is thorough, one change for each finding will do. The cases with threads share one launch."""
        promising = [
            (finding, cause, change)
            for finding, cause in self._causes
            for change in islice(self._promising(finding, cause), None if self._thorough else 1)
        ]
        for finding, cause, change in promising:
            if fixed := fixes(change, cause.least, self._tests[finding.key], cause.reducer.seen):
                self._add(finding, change, fixed)

    def _check_setting(self, setting: Setting, findings: list[Finding], sample: list[Case]) -> None:
        text, effects = "=".join(setting), Workaround(says="")
        with closing(self._experiments_with([setting])) as experiments:
            seen = Observations(experiments)
            seen.outcomes(sample)
            broken, sound = [case for case in sample if seen.way(case)], list(filter(seen.passes, sample))
            # Each change of thread level costs a launch, so all findings take their turn at one level before the next.
            still_failing = {
                finding.key
                for threaded in (False, True)
                for finding in findings
                if any(seen.failing(test for test in self._tests[finding.key] if launch_of(test)[0] == threaded))
            }
        effects |= Workaround(says=f"Set {text}.", settings=[text], breaks=len(broken), sampled=len(sample))
        if broken:
            effects["broken"] = _in_words(broken)
        # A fault in making a window claims nothing else, so any case would fit it.
        of_calls = {key: claims for key, claims in self._claims.items() if claims and (claims.of_a_call or claims.uses)}
        if meets := [key for key, claims in of_calls.items() if _fits_on_some_window(claims, broken)]:
            effects["meets"] = meets
        if self._thorough and sound:
            without, under = (_seconds(self._experiments_with(settings), sound) for settings in ([], [setting]))
            effects["slowdown"] = round(under / without, 2)
        for finding in (finding for finding in findings if finding.key not in still_failing):
            tests = self._tests[finding.key]
            fixed = Workaround(says=effects["says"], fixes=sum(map(seen.passes, tests)), of=len(tests))
            finding.workarounds.append(effects | fixed)

    def try_settings(
        self, groups: Callable[[], Iterable[list[Setting]]], results: list[Result], close: Callable[[], None]
    ) -> None:
        """A setting counts only beside a control: the same test, which fails steadily without it."""
        controls = {
            finding.key: cause.least
            for finding, cause in self._causes
            if (self._thorough if cause.way in DEADLY else cause.reducer.seen.fails_steadily(cause.least, cause.way))
        }
        close()
        if not controls:
            return
        sample = _sample_of(results, thorough=self._thorough)
        plain = [case for case in sample if not self._causes[0][1].reducer.seen.may_die(case)]
        search = SettingsSearch(self._experiments_with, [*plain[:: 1 + len(plain) // _SOUND]] or [_HARMLESS])
        for settings in groups():
            search.search(settings, controls)
        found = {key: settings[: _MOST_SETTINGS if self._thorough else 1] for key, settings in search.cures.items()}
        for setting in dict.fromkeys(setting for settings in found.values() for setting in settings):
            with suppress(RunError):
                self._check_setting(
                    setting, [each for each, _ in self._causes if setting in found.get(each.key, ())], sample
                )


def link(findings: list[Finding]) -> None:
    """Findings that one setting cures may lie in one part of the library."""
    for a, b in combinations(findings, 2):
        ours, theirs = ([text for cure in each.workarounds for text in cure.get("settings", [])] for each in (a, b))
        if why := "; ".join(f"{text} cures both" for text in ours if text in theirs):
            a.links.append(Link(key=b.key, why=why))
            b.links.append(Link(key=a.key, why=why))
