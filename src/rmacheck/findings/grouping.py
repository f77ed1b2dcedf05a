"""Sorts failing cases into groups by their features, where no experiment has told their causes.

A region is a set of conditions, such as "BAND, 8 bytes, Win_create". Regions are grown until each covers failures and
no pass. A fault with ragged edges takes many of them, so the small groups are then joined to the large ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmacheck.findings.describing import comparable_passes, simplified, without_stragglers
from rmacheck.findings.table import FEATURES, NUMERIC, OF_THE_OPERATOR, OF_THE_TYPE, Mask, Region, Rows, Table

_ONE_VALUE_ONLY = ("op", "family")  # operators of different families run different code
_HANDFUL = 30  # fewer failures than this may share a feature by chance
_MOST_PASSES = 1.5  # that a join may take in, for each failure that it gains


@dataclass(eq=False)
class Group:
    rows: Rows
    region: Region  # the narrowest that covers the rows
    symptoms: set[str]
    passes: int  # that the region covers


class _Cut(NamedTuple):
    gain: float
    feature: str
    allowed: Rows


def _alike(a: Region, b: Region) -> bool:
    """Sizes need only overlap, since few cases run at each."""
    exact = (a.keys() | b.keys()) - set(NUMERIC)
    sizes_overlap = all(a[name] & b[name] for name in a.keys() & b.keys())
    return bool(exact) and sizes_overlap and all(a.get(name) == b.get(name) for name in exact)


class Grouper:
    def __init__(self, table: Table, passed: Mask, symptoms: dict[int, str]) -> None:
        """`symptoms` has each failing row, the simplest case first."""
        passed = comparable_passes(table, np.array(list(symptoms)), passed)
        self._table, self._passed, self._symptoms = table, passed, symptoms
        self._all_passes = np.flatnonzero(passed)
        self._pass_tallies = {feature: table.tally(feature, self._all_passes) for feature in FEATURES}

    def group(self, rows: Rows) -> Group:
        region = self._table.shared(rows)
        return Group(
            rows, region, {self._symptoms[row] for row in rows.tolist()}, self._table.count(region, self._passed)
        )

    def _best_cut(self, feature: str, seed: int, failing: Rows, passing: Rows) -> _Cut:
        """The values to keep, the seed's among them, that most raise the share of failures (FOIL's gain)."""
        table = self._table
        own, fails = int(table.codes(feature, seed)), table.tally(feature, failing)
        passes = self._pass_tallies[feature] if passing is self._all_passes else table.tally(feature, passing)
        if passes[own] == len(passing):
            return _Cut(0, feature, passing[:0])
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
            if gains.max() > best.gain:
                best = _Cut(gains.max(), feature, order[: gains.argmax() + 1])
        return best

    def _grow(self, failing: Rows) -> Rows:
        """The failures that fall under a region grown around the first of them."""
        seed, passing = failing[0], self._all_passes
        while len(passing):
            cut = max((self._best_cut(name, seed, failing, passing) for name in FEATURES), key=lambda cut: cut.gain)
            if not cut.gain:
                break
            lookup = np.zeros(len(self._table.values[cut.feature]), bool)
            lookup[cut.allowed] = True
            failing, passing = (rows[lookup[self._table.codes(cut.feature, rows)]] for rows in (failing, passing))
        return failing

    def _minds_operator(self, rows: Rows) -> bool:
        families, datatypes = (self._table.codes(name, rows).tolist() for name in ("family", "datatype"))
        if len(set(families)) == 2 and len(set(zip(families, datatypes))) == len(set(datatypes)):
            return True  # two families that never fail on the same type
        region = simplified(self._table, rows, self._passed)
        return any(2 * len(region[name]) <= len(self._table.values[name]) for name in region.keys() & {"op", "family"})

    def _lists_unlike_types(self, rows: Rows) -> bool:
        """Whether only their names hold the types together, as with one real and one pair type."""
        several_kinds = np.count_nonzero(self._table.tally("kind", rows)) > 1
        return bool(several_kinds and "datatype" in simplified(self._table, rows, self._passed))

    def _split(self, rows: Rows) -> list[Rows]:
        """A grown region may span families, or kinds of element, by mere chance."""
        parts = np.zeros(len(rows), np.intp)
        if len(rows) < _HANDFUL and self._minds_operator(rows):
            parts += self._table.codes("family", rows) * len(self._table.values["kind"])
        if self._lists_unlike_types(rows):
            parts += self._table.codes("kind", rows)
        return [rows[parts == part] for part in np.unique(parts)]

    def _pure_groups(self) -> list[Group]:
        groups: list[Group] = []
        for symptom in dict.fromkeys(self._symptoms.values()):
            left = np.array([row for row, own in self._symptoms.items() if own == symptom])
            while len(left):
                rows = self._grow(left)
                groups += map(self.group, self._split(rows))
                left = left[~np.isin(left, rows)]
        return groups

    def _cost(self, large: Group, small: Group) -> float:
        """The passes that joining would take in, for each failure that it gains. Infinite if they must stay apart."""

        def meet(name: str) -> bool:
            return name not in large.region or name not in small.region or bool(large.region[name] & small.region[name])

        # One fault may show in several ways, but then on the same operators, types and windows.
        alike = bool(large.symptoms & small.symptoms)
        if not alike and not all(map(meet, ("op", "datatype", "window"))):
            return np.inf
        joined = self._table.joined(large.region, small.region)
        if not meet("family"):
            # Only a fault that ignores the operator spans families.
            if not meet("datatype"):
                return np.inf
            joined = {name: allowed for name, allowed in joined.items() if name not in ("op", "family")}
        cost = (self._table.count(joined, self._passed) - large.passes - small.passes) / len(small.rows)
        if cost > (_MOST_PASSES if meet("family") and meet("datatype") else 0):
            return np.inf
        rows = np.append(large.rows, small.rows)
        apart = (not meet("family") and self._minds_operator(rows)) or (
            not meet("kind") and self._lists_unlike_types(rows)
        )
        return np.inf if apart else cost

    def _take_in(self, group: Group, rows: Rows) -> None:
        whole = self.group(np.concatenate([group.rows, rows]))
        group.rows, group.region, group.symptoms, group.passes = whole.rows, whole.region, whole.symptoms, whole.passes

    def _joined(self, groups: list[Group]) -> list[Group]:
        kept: list[Group] = []
        for small in sorted(groups, key=lambda group: -len(group.rows)):
            costs = [(self._cost(large, small), large) for large in kept]
            cost, large = min(costs, key=lambda entry: entry[0], default=(np.inf, small))
            if cost == np.inf:
                kept.append(small)
            else:
                self._take_in(large, small.rows)
        return kept

    def _home(self, hosts: list[tuple[Group, Region]], row: int, *, any_window: bool) -> Group | None:
        """The nearest group on whose very operators and types a straggler lies, with its window or else its symptom."""

        def misfits(region: Region) -> set[str]:
            return {name for name, allowed in region.items() if self._table.codes(name, row) not in allowed}

        apart = [(misfits(region), group) for group, region in hosts]
        near = [entry for entry in apart if entry[0].isdisjoint(OF_THE_TYPE + OF_THE_OPERATOR)]
        if not near:
            return None
        differences, group = min(near, key=lambda entry: len(entry[0]))
        fits = "window" not in differences or (any_window and self._symptoms[row] in group.symptoms)
        return group if fits else None

    def _with_stragglers_adopted(self, groups: list[Group], *, any_window: bool) -> list[Group]:
        """A group is dissolved if each of its cases has a home in a group of twice its size or more."""
        kept: list[Group] = []
        hosts: list[tuple[Group, Region]] = []
        adopted: dict[Group | None, list[int]] = {}
        for group in sorted(groups, key=lambda group: -len(group.rows)):
            larger = [host for host in hosts if len(host[0].rows) >= 2 * len(group.rows)]
            few = len(group.rows) < _HANDFUL
            homes = [self._home(larger, row, any_window=any_window and few) for row in group.rows.tolist()]
            if all(homes):
                for row, home in zip(group.rows.tolist(), homes):
                    adopted.setdefault(home, []).append(row)
                continue
            kept.append(group)
            # Only a fault of particular types can claim all failures on them.
            region = simplified(self._table, group.rows, self._passed)
            if region.keys() & OF_THE_TYPE:
                hosts.append((group, region))
        for group in (group for group in kept if group in adopted):
            self._take_in(group, np.array(adopted[group]))
        return kept

    def sorted_out(self, groups: list[Group]) -> list[Group]:
        """A case that its own group's sentence leaves out goes to a group whose sentence and symptoms fit it."""
        table, owner = self._table, np.full(len(self._passed), -1)
        for number, group in enumerate(groups):
            owner[group.rows] = number
        regions = [
            simplified(table, without_stragglers(table, group.rows, self._passed), self._passed) for group in groups
        ]
        strays = owner >= 0
        for number, region in enumerate(regions):
            strays &= ~table.covered(region, owner == number)
        for number, (group, region) in enumerate(zip(groups, regions)):
            fitting = np.flatnonzero(table.covered(region, strays)).tolist()
            owner[[row for row in fitting if self._symptoms[row] in group.symptoms]] = number
        return [self.group(np.flatnonzero(owner == number)) for number in range(len(groups))]

    def _across_operators(self, groups: list[Group]) -> list[Group]:
        """Joins groups whose conditions are the same but for the operator."""
        kept: list[tuple[Group, Region]] = []
        for group in sorted(groups, key=lambda group: -len(group.rows)):
            region = simplified(self._table, group.rows, self._passed)
            region = {name: allowed for name, allowed in region.items() if name not in OF_THE_OPERATOR}
            twins = (
                other
                for other, its_region in kept
                if _alike(region, its_region)
                and (group.symptoms & other.symptoms or region.keys() - {*OF_THE_TYPE, "window"})
            )
            if twin := next(twins, None):
                self._take_in(twin, group.rows)
            else:
                kept.append((group, region))
        return [group for group, _ in kept]

    def groups(self) -> list[Group]:
        groups = self._with_stragglers_adopted(self._pure_groups(), any_window=False)
        groups = self.sorted_out(self._joined(groups))
        return self._across_operators(self._with_stragglers_adopted(groups, any_window=True))
