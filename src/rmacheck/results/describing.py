"""Finds the few conditions that set a group of failures apart from the passes."""

import numpy as np

from rmacheck.results.table import FEATURES, NUMERIC, Mask, Rows, Rule, Table


def simplified(table: Table, rows: Rows, passed: Mask) -> Rule:
    """What these rows share, less each condition that keeps hardly any pass out."""
    rule = table.shared(rows)
    if not table.racing[rows].any():
        # Races use tame operands, so their passes say nothing against a wrong value.
        passed = passed & ~table.racing
        rule.pop("racing", None)

    def dispensability(feature: str) -> tuple[int, int]:
        return 1 if feature in NUMERIC else len(rule[feature]), FEATURES.index(feature)

    def is_no_worse(wider: Rule) -> bool:
        return table.count(wider, passed) <= min(1.3 * table.count(rule, passed) + 0.02 * len(rows), most_passes)

    most_passes = 3 * table.count(rule, passed) + 0.04 * len(rows)
    for feature in sorted(rule, key=dispensability, reverse=True):
        if is_no_worse(without := {name: allowed for name, allowed in rule.items() if name != feature}):
            rule = without
    for feature in (feature for feature in NUMERIC if feature in rule):
        for span in (range(max(rule[feature]) + 1), range(min(rule[feature]), len(table.values[feature]))):
            if is_no_worse(wider := rule | {feature: rule[feature].union(span)}):
                rule = wider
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
        if len(kept) >= 0.7 * len(rows):
            rows = kept
    return rows
