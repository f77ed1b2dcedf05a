"""Sorts failing cases into groups that one fault would explain.

First, rules are grown until each covers failures and no pass. A fault with ragged edges takes many such rules, so
they are then joined wherever one rule for both takes in few passes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmacheck.results.table import FEATURES, NUMERIC, Mask, Rows, Rule, Table

_ONE_VALUE_ONLY = ("op", "family")  # operators of different families run different code
_SET_PENALTY = 0.9
_HANDFUL = 30
_CHEAP, _DEAR = 0.2, 1.5
_RACE_PASS_WEIGHT = 0.25  # a race that passed may only have been lucky


@dataclass
class Group:
    rows: Rows
    rule: Rule  # the narrowest that covers the rows
    symptoms: set[str]
    passes: float  # that the rule covers


class _Cut(NamedTuple):
    gain: float
    feature: str
    allowed: Rows


class Grouper:
    def __init__(self, table: Table, passed: Mask, symptoms: dict[int, str]) -> None:
        """`symptoms` has each failing row, the simplest case first."""
        self._table, self._passed, self._symptoms = table, passed, symptoms
        self._racing = np.array(table.values["racing"])[table.codes["racing"]]
        self._all_passes = np.flatnonzero(passed)
        self._pass_tallies = {feature: table.tally(feature, self._all_passes) for feature in FEATURES}

    def _passes(self, rule: Rule) -> float:
        covered = self._table.covered(rule, self._passed)
        return np.count_nonzero(covered) - (1 - _RACE_PASS_WEIGHT) * np.count_nonzero(covered & self._racing)

    def _best_cut(self, feature: str, seed: int, failing: Rows, passing: Rows) -> _Cut:
        """The values to keep, the seed's among them, that most raise the share of failures (FOIL's gain)."""
        table = self._table
        own, fails = int(table.codes[feature][seed]), table.tally(feature, failing)
        passes = self._pass_tallies[feature] if passing is self._all_passes else table.tally(feature, passing)
        if feature in NUMERIC:
            orders = [np.arange(len(fails)), np.arange(len(fails))[::-1]]
        else:
            share = fails / np.maximum(fails + passes, 1)
            share[own] = 2
            orders = [np.argsort(-share, kind="stable")[: 1 if feature in _ONE_VALUE_ONLY else None]]
        best = _Cut(0, feature, orders[0])
        for order in orders:
            kept_fails, kept_passes = fails[order].cumsum(), passes[order].cumsum()
            share = np.maximum(kept_fails, 1e-9) / np.maximum(kept_fails + kept_passes, 1)
            gains = kept_fails * np.log(share * (len(failing) + len(passing)) / len(failing))
            gains[: int(np.flatnonzero(order == own)[0])] = 0
            gains[kept_passes == len(passing)] = 0
            gains[1:] *= 1 if feature in NUMERIC else _SET_PENALTY
            if gains.max() > best.gain:
                best = _Cut(gains.max(), feature, order[: gains.argmax() + 1])
        return best

    def _grow(self, failing: Rows) -> Rows:
        """The failures that fall under a rule grown around the first of them."""
        seed, passing = failing[0], self._all_passes
        while len(passing):
            cut = max((self._best_cut(name, seed, failing, passing) for name in FEATURES), key=lambda cut: cut.gain)
            if not cut.gain:
                break
            lookup = np.zeros(len(self._table.values[cut.feature]), bool)
            lookup[cut.allowed] = True
            failing, passing = (rows[lookup[self._table.codes[cut.feature][rows]]] for rows in (failing, passing))
        return failing

    def _pure_groups(self) -> list[Group]:
        groups = []
        for symptom in dict.fromkeys(self._symptoms.values()):
            left = np.array([row for row, own in self._symptoms.items() if own == symptom])
            while len(left):
                rows = self._grow(left)
                # A rule for a handful of failures may ignore the operator by mere chance.
                families = self._table.codes["family"][rows] * (len(rows) < _HANDFUL)
                for part in (rows[families == family] for family in np.unique(families)):
                    rule = self._table.shared(part)
                    groups.append(Group(part, rule, {symptom}, self._passes(rule)))
                left = left[~np.isin(left, rows)]
        return groups

    def _cost(self, large: Group, small: Group) -> float:
        """The passes that joining would take in, for each failure that it gains."""

        def meet(name: str) -> bool:
            return name not in large.rule or name not in small.rule or bool(large.rule[name] & small.rule[name])

        # One fault may show in several ways, but then on the same operators, types and windows.
        alike = bool(large.symptoms & small.symptoms)
        if not alike and not all(map(meet, ("op", "datatype", "window", "racing"))):
            return np.inf
        joined = self._table.joined(large.rule, small.rule)
        passes = self._passes(joined)
        cost = (passes - large.passes - small.passes) / (len(small.rows) + 0.02 * len(large.rows))
        if not meet("family"):
            return cost if len(small.rows) < _HANDFUL and cost < _CHEAP else np.inf
        # Stragglers on the very operators and types of a fault are its own, unless they would drown it in passes.
        heads = [name for name in ("op", "datatype") if name in large.rule]
        within = all(name in small.rule and small.rule[name] <= large.rule[name] for name in heads)
        if "datatype" in heads and within and passes < 3 * (len(large.rows) + len(small.rows)):
            return min(cost, _DEAR)
        return cost

    def _joined(self, groups: list[Group], most_cost: float) -> list[Group]:
        kept: list[Group] = []
        for small in sorted(groups, key=lambda group: -len(group.rows)):
            costs = [(self._cost(large, small), large) for large in kept]
            cost, large = min(costs, key=lambda entry: entry[0], default=(np.inf, small))
            if cost > most_cost:
                kept.append(small)
                continue
            large.rows, large.symptoms = np.concatenate([large.rows, small.rows]), large.symptoms | small.symptoms
            large.rule = self._table.joined(large.rule, small.rule)
            large.passes = self._passes(large.rule)
        return kept

    def groups(self) -> list[Group]:
        groups = self._pure_groups()
        for most_cost in (_CHEAP, 0.8, _DEAR, _DEAR):
            groups = self._joined(groups, most_cost)
        return groups


def simplified(table: Table, rows: Rows, passed: Mask) -> Rule:
    """What these rows share, less each condition that keeps hardly any pass out."""
    rule = table.shared(rows)
    most_passes = 1.15 * table.count(rule, passed) + 0.03 * len(rows)

    def dispensability(feature: str) -> tuple[int, int]:
        return 1 if feature in NUMERIC else len(rule[feature]), FEATURES.index(feature)

    for feature in sorted(rule, key=dispensability, reverse=True):
        without = {name: allowed for name, allowed in rule.items() if name != feature}
        if table.count(without, passed) <= most_passes:
            rule = without
    for feature in (feature for feature in NUMERIC if feature in rule):
        for wider in (range(max(rule[feature]) + 1), range(min(rule[feature]), len(table.values[feature]))):
            if table.count(rule | {feature: frozenset(wider)}, passed) <= most_passes:
                rule[feature] |= frozenset(wider)
    return rule


def core(table: Table, rows: Rows, passed: Mask) -> Rows:
    """The rows without stragglers: those at sizes, or on windows, where most cases like them pass."""
    for feature in ("count", "window", "target"):
        rest = {name: allowed for name, allowed in table.shared(rows).items() if name not in (feature, "bytes")}
        excess = table.tally(feature, rows) - table.tally(feature, table.covered(rest, passed))
        codes = table.codes[feature][rows]
        if feature in NUMERIC:
            sums = np.append(0, excess.cumsum())
            stop = int((sums - np.minimum.accumulate(sums)).argmax())
            kept = rows[(codes >= sums[: stop + 1].argmin()) & (codes < stop)]
        else:
            kept = rows[excess[codes] > 0]
        if len(kept) >= 0.75 * len(rows):
            rows = kept
    return rows
