"""Finds the few conditions that set a group of failures apart from the passes."""

import numpy as np

from rmacheck.findings.table import FEATURES, NUMERIC, OF_THE_OPERATOR, OF_THE_TYPE, Mask, Region, Rows, Table

_MEANINGFUL_LISTS = (*OF_THE_OPERATOR, *OF_THE_TYPE, *NUMERIC, "window", "call")
# A condition is dropped unless the region would then cover more passes than this allows.
_GROWTH = 1.3  # times the passes that it covers anyway, as it does where a fault comes and goes
_SLACK = 0.02  # and this many more for each failure


def comparable_passes(table: Table, rows: Rows, passed: Mask) -> Mask:
    """The passes that say something about these failures. Races have tame operands, and some calls move nothing."""
    for feature, value in (("racing", True), ("count", 0), ("target", "proc_null")):
        mild = table.having(feature, value)
        passed = passed if mild[rows].any() else passed & ~mild
    return passed


def simplified(table: Table, rows: Rows, passed: Mask) -> Region:
    """What these rows share, less each condition that keeps hardly any pass out."""
    region = narrowest = table.shared(rows)
    passed = comparable_passes(table, rows, passed)

    def dispensability(feature: str) -> tuple[int, int]:
        return 1 if feature in NUMERIC else len(region[feature]), FEATURES.index(feature)

    def is_no_worse(wider: Region) -> bool:
        return table.count(wider, passed) <= _GROWTH * table.count(region, passed) + _SLACK * len(rows)

    for feature in sorted(region, key=dispensability, reverse=True):
        if is_no_worse(without := {name: allowed for name, allowed in region.items() if name != feature}):
            region = without
    # A long list of layouts or modes that keeps few passes out is the chance of which cases ran.
    for feature in [name for name in region if name not in _MEANINGFUL_LISTS and len(region[name]) > 2]:
        without = {name: allowed for name, allowed in region.items() if name != feature}
        if table.count(without, passed) - table.count(region, passed) < len(rows) / 2:
            region = without
    for feature in (feature for feature in NUMERIC if feature in region):
        downward = range(max(region[feature]) + 1 if len(region[feature]) > 1 else 0)
        for span in (downward, range(min(region[feature]), len(table.values[feature]))):
            if is_no_worse(wider := region | {feature: region[feature].union(span)}):
                region = wider
    # Some counts occur only in the layouts suite, and would otherwise stand in for the real condition.
    if "count" in region and table.having("derived", True)[rows].all() and not any("layout" in name for name in region):
        region = region | {name: narrowest[name] for name in narrowest.keys() & {"derived"}}
    return region


def without_stragglers(table: Table, rows: Rows, passed: Mask) -> Rows:
    """Leaves out races, and sizes, windows and targets at which most cases pass, as long as most rows remain."""
    if 2 * table.racing[rows].sum() < len(rows):
        rows = rows[~table.racing[rows]]
    for feature in ("count", "window", "target"):
        rest = {name: allowed for name, allowed in table.shared(rows).items() if name not in (feature, "bytes")}
        excess = table.tally(feature, rows) - table.tally(feature, table.covered(rest, passed))
        codes = table.codes(feature, rows)
        if feature in NUMERIC:
            sums = np.append(0, excess.cumsum())
            stop = int((sums - np.minimum.accumulate(sums)).argmax())
            kept = rows[(codes >= sums[: stop + 1].argmin()) & (codes < stop)]
        else:
            kept = rows[excess[codes] > 0]
        if 2 * len(kept) > len(rows):
            rows = kept
    return rows
