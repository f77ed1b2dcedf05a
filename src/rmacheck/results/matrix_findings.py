"""Turns the failing cases of matrices into findings, in words that the run's other cases bear out."""

import hashlib
from collections import Counter
from collections.abc import Container, Hashable, Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from rmacheck.cases.case import LARGEST_NUMBER, Case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.selection import simplicity
from rmacheck.check.problem import FAILING
from rmacheck.results.describing import comparable_passes, simplified, without_stragglers
from rmacheck.results.grouping import Grouper
from rmacheck.results.run import Finding, Result
from rmacheck.results.sentence import Allowed, phrase, sentence, subject_in_words
from rmacheck.results.table import FEATURES, NUMERIC, OF_THE_OPERATOR, OF_THE_TYPE, Mask, Region, Rows, Table
from rmacheck.results.titles import fitted, symptom_in_brief
from rmacheck.standard.tables import SUITES

Causes = Mapping[Case, Hashable]  # failing cases with equal values have one cause
# How far apart two cases are that differ in a feature. The nearest pass should be one that a user could turn to.
_DISTANCES = {"window": 1.0, "count": 1.1, "call": 1.3, "datatype": 2.5, "op": 3.0, "racing": 2.0}
_MINOR_DISTANCE = 0.6  # for any other feature
_MINOR_SYMPTOM = 0.15  # of a finding's cases; rarer ones stay out of its sentence
_OF_THE_WINDOW = ("misaligned", "no_model")
_OFTEN = 0.1  # with more passes than this for each failure, the sentence says "often"


class Analysis:
    """A run's passing, failing and held-back cases, as one table."""

    def __init__(self, results: list[Result]) -> None:
        self.results = [
            result
            for result in results
            if SUITES[result.case.suite].binding
            and not result.case.axes.program
            and (result.verdict in FAILING | {"pass"} or "cause" in result.outcome)
        ]
        self.table = Table([result.case for result in self.results])
        self.passed = np.array([result.verdict == "pass" for result in self.results])
        self.failed = np.array([result.verdict in FAILING for result in self.results])
        self._held_back: dict[str, list[int]] = {}
        for row in np.flatnonzero(~self.passed & ~self.failed).tolist():
            self._held_back.setdefault(self.results[row].outcome["cause"], []).append(row)

    def held_back_by(self, case_ids: list[str]) -> list[int]:
        return [row for case_id in case_ids for row in self._held_back.get(case_id, [])]

    def _simplest_first(self, rows: Rows) -> list[int]:
        return sorted(rows.tolist(), key=lambda row: simplicity(self.table.cases[row]))

    def _values(self, feature: str, codes: frozenset[int]) -> list[Any]:
        values = self.table.values[feature]
        if feature not in NUMERIC:
            return [values[code] for code in sorted(codes)]
        if len(codes) == 1 and (feature != "pending" or not min(codes)):
            return [values[min(codes)]]
        low = values[min(codes)] if min(codes) else 0
        return [range(low, (values[max(codes)] if max(codes) < len(values) - 1 else LARGEST_NUMBER) + 1)]

    def allowed(self, region: Region) -> Allowed:
        return {feature: self._values(feature, region[feature]) for feature in FEATURES if feature in region}

    def _right_beside(self, region: Region, passed: Mask) -> Allowed:
        """For each condition, the other values under which every case that meets the rest passed."""
        right = {}
        for feature in (feature for feature in FEATURES if feature in region):
            rest = {name: allowed for name, allowed in region.items() if name != feature}
            passes, others = (
                self.table.tally(feature, self.table.covered(rest, among)) for among in (passed, ~self.passed)
            )
            clean = [
                code for code in np.flatnonzero((passes > 0) & (others == 0)).tolist() if code not in region[feature]
            ]
            if feature in NUMERIC and clean:
                # The nearest unbroken stretch of sizes, above if there is one.
                tried = [code for code in np.flatnonzero(passes + others).tolist() if code not in region[feature]]
                above = [code for code in tried if code > max(region[feature])]
                below = [code for code in reversed(tried) if code < min(region[feature])]
                stretches = (sorted(takewhile(clean.__contains__, side)) for side in (above, below))
                if sizes := [self.table.values[feature][code] for code in next(filter(None, stretches), [])]:
                    right[feature] = [sizes[0] if len(sizes) == 1 else range(sizes[0], sizes[-1] + 1)]
            elif clean:
                right[feature] = self._values(feature, frozenset(clean))
        return right

    def nearest_pass(self, row: int) -> Case | None:
        passed = comparable_passes(self.table, np.array([row]), self.passed)
        if not passed.any():
            return None
        distance = np.where(passed, 0, np.inf).astype(np.float32)
        for feature, codes in self.table.codes.items():
            distance += np.float32(_DISTANCES.get(feature, _MINOR_DISTANCE)) * (codes != codes[row])
        counts = self.table.codes["count"].astype(np.float32)
        distance += np.abs(counts - counts[row]) / 100  # only breaks ties
        return self.table.cases[int(distance.argmin())]

    def conditions(self, rows: Rows) -> Allowed:
        return self.allowed(simplified(self.table, rows, self.passed))

    def finding(self, rows: Rows) -> Finding:
        ordered = self._simplest_first(rows)
        members = [self.results[row] for row in ordered]
        smallest, evidence = members[0]
        typical = without_stragglers(self.table, rows, self.passed)
        region = simplified(self.table, typical, self.passed)
        stragglers = len(rows) - self.table.count(region, np.isin(np.arange(len(self.passed)), rows))
        symptoms = Counter(member.outcome["symptom"] for member in members).most_common(3)
        leading = [name for name, times in symptoms if times >= _MINOR_SYMPTOM * len(members) or name == symptoms[0][0]]
        passed = comparable_passes(self.table, rows, self.passed)
        sure_passes = passed if self.table.racing[rows].all() else passed & ~self.table.racing
        always = self.table.count(region, sure_passes) <= _OFTEN * len(rows)
        opinions = Counter(member.outcome["reduce_local"] for member in members if "reduce_local" in member.outcome)
        nearest, ids = self.nearest_pass(ordered[0]), [member.case.id for member in members]
        named = self.allowed(region)
        # In a narrow run, nothing may set the one operator or type apart, but the reader still wants it named.
        for feature, kin in (("op", OF_THE_OPERATOR), ("datatype", OF_THE_TYPE)):
            if not region.keys() & kin and len({getattr(member.case, feature) for member in members}) == 1:
                named[feature] = [getattr(smallest, feature)]
        # A region may reach beyond the sizes that failed, and a finding must not.
        for feature in named.keys() & {"count", "bytes"}:
            sizes = [self.table.values[feature][code] for code in self.table.codes[feature][typical].tolist()]
            named[feature] = [range(min(sizes), max(sizes) + 1) if min(sizes) < max(sizes) else sizes[0]]
        needs = [phrase(name, values) for name, values in named.items() if name not in OF_THE_OPERATOR + OF_THE_TYPE]
        name = f"{smallest.op or 'cas'}-{smallest.datatype}".lower()
        return Finding(
            key=f"{name}-{hashlib.sha256(smallest.id.encode()).hexdigest()[:6]}",
            sentence=sentence(named, leading, self._right_beside(region, passed), always=always, stragglers=stragglers),
            title=fitted(f"{subject_in_words(named)} {symptom_in_brief(leading[0])}", needs),
            conditions=Conditions(self.conditions(rows)).spelt(),
            clause=evidence["clause"],
            verdicts=dict(Counter(member.verdict for member in members)),
            smallest=smallest.id,
            evidence=evidence,
            nearest_pass=nearest.id if nearest else None,
            reduce_local=opinions.most_common(1)[0][0] if opinions else None,
            hosts=sorted({host for member in members for host in member.outcome.get("hosts", [])}),
            expected=all(member.outcome.get("expected") for member in members),
            cases=ids,
            held_back=len(self.held_back_by(ids)),
        )

    def groups(self, causes: Causes, only: Container[str] | None = None) -> list[Rows]:
        """The largest first. An expectation stands for a cause, and features decide only where none is known.

        A known fault and a new one never share a group, nor do a window's and a call's.
        """
        failing = self._simplest_first(np.flatnonzero(self.failed))
        failing = [row for row in failing if only is None or self.table.cases[row].id in only]
        found = []
        for expected in (False, True):
            parts: dict[bool, dict[int, str]] = {}
            by_cause: dict[Hashable, list[int]] = {}
            for row in failing:
                case, seen = self.results[row]
                if seen.get("expected", False) != expected:
                    continue
                if cause := causes.get(case) or seen.get("excused_by"):
                    by_cause.setdefault(cause, []).append(row)
                else:
                    parts.setdefault(seen["symptom"] in _OF_THE_WINDOW, {})[row] = seen["symptom"]
            groups = [group for part in parts.values() for group in Grouper(self.table, self.passed, part).groups()]
            found += sorted(
                [*map(np.array, by_cause.values()), *(group.rows for group in groups)], key=len, reverse=True
            )
        return found
