"""The features of many cases as columns, and regions: conditions on features, which pick rows."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rmacheck.cases.case import AXES, LARGEST_NUMBER, Case
from rmacheck.cases.features import Features, axes_features, data_bytes, item_features

T = TypeVar("T")
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Region = dict[str, frozenset[int]]  # for each feature, the codes of the values that it allows

OF_THE_OPERATOR = ("op", "family", "updates")
OF_THE_TYPE = ("datatype", "unnamed", "padded_pair", "padded", "integer", "kind", "size", "group")
# Of two features that tell the same story, a finding names the earlier.
_IN_ORDER = (
    *OF_THE_OPERATOR,
    *OF_THE_TYPE,
    *("window", "racing", "call", "fetches", "single", "request", "derived", "noncontiguous", "count", "bytes"),
    *("layout", "origin_layout", "result_layout", "layout_by", "origin_layout_by", "result_layout_by"),
    *("target", "order", "race", "overlap", "arguments", "address", "memory", "info", "inquiry", "entry"),
    *("completion", "pending", "operands", "sync", "epoch", "passive"),
)
FEATURES = tuple(dict.fromkeys([*_IN_ORDER, *(name for name in AXES if name not in ("point", "misuse"))]))
NUMERIC = ("count", "bytes", "pending")
# How far apart two cases are that differ in a feature. The nearest pass should be one that a user could turn to.
_DISTANCES = {"window": 1.0, "count": 1.1, "call": 1.3, "datatype": 2.5, "op": 3.0, "racing": 2.0}
_MINOR_DISTANCE = 0.6  # for any other feature


def _distances(feature: str, codes: Rows, own: int) -> NDArray[np.float64]:
    between_counts = np.abs(codes.astype(float) - own) / 100 if feature == "count" else 0  # only breaks ties
    return _DISTANCES.get(feature, _MINOR_DISTANCE) * (codes != own) + between_counts  # type: ignore[no-any-return]


def _numbered(keys: Iterable[T]) -> tuple[list[T], NDArray[Any]]:
    """The distinct keys, and for each of the given ones its place among them."""
    places = dict[T, int]()
    numbers = np.fromiter((places.setdefault(key, len(places)) for key in keys), np.int32)
    return list(places), numbers


def _bits(columns: dict[str, tuple[Rows, Rows]], feature: str, allowed: frozenset[int]) -> NDArray[np.uint8]:
    """One bit for each row, which tells whether its code is allowed."""
    part_of, codes = columns[feature]
    lookup = np.zeros(int(codes.max()) + 1, bool)
    lookup[list(allowed)] = True
    return np.packbits(lookup[codes][part_of])


class Table:
    """Many cases share their first four fields, their axes or their bytes, so a column is kept for each such part."""

    def __init__(self, cases: list[Case]) -> None:
        self.cases = cases
        self.values: dict[str, list[Any]] = {}  # by code; numbers are in rising order
        self._parts: list[tuple[Rows, dict[str, Rows]]] = []  # each row's part, and by feature each part's code
        heads, head_of = _numbered(case[:4] for case in cases)
        self._add((item_features(*head) for head in heads), head_of)
        axes, axes_of = _numbered(case.axes for case in cases)
        self._add(map(axes_features, axes), axes_of)
        sizes, size_of = _numbered(map(data_bytes, cases))
        self._add(({"bytes": size} for size in sizes), size_of)
        self._columns = {feature: (part_of, codes[feature]) for part_of, codes in self._parts for feature in codes}
        self.racing = self.having("racing", True)
        # A cached method would make a cycle, and the command runs without the garbage collector.
        self._allowing = lru_cache(maxsize=max(64, (1 << 25) // len(cases)))(partial(_bits, self._columns))

    def _add(self, parts: Iterable[Features], part_of: Rows) -> None:
        columns = defaultdict[str, list[Any]](list)
        for features in parts:
            for feature in filter(features.__contains__, FEATURES):
                columns[feature].append(features[feature])
        codes = {}
        for feature, values in columns.items():
            distinct = list(dict.fromkeys(values))
            self.values[feature] = sorted(distinct) if isinstance(distinct[0], int) else distinct
            code_of = {value: code for code, value in enumerate(self.values[feature])}
            codes[feature] = np.array([code_of[value] for value in values], np.min_scalar_type(len(distinct)))
        self._parts.append((part_of, codes))

    def codes(self, feature: str, rows: Rows | Mask | int) -> Any:
        part_of, codes = self._columns[feature]
        return codes[part_of[rows]]

    def having(self, feature: str, value: Any) -> Mask:
        (part_of, codes), values = self._columns[feature], self.values[feature]
        having: Mask = (codes == (values.index(value) if value in values else len(values)))[part_of]
        return having

    def tally(self, feature: str, rows: Rows | Mask) -> Rows:
        """How many of these rows have each value."""
        return np.bincount(self.codes(feature, rows), minlength=len(self.values[feature]))

    def covered(self, region: Region, among: Mask) -> Mask:
        bits = np.packbits(among)
        for feature, allowed in region.items():
            bits &= self._allowing(feature, allowed)
        return np.unpackbits(bits, count=len(among)).view(bool)

    def count(self, region: Region, among: Mask) -> int:
        return int(np.count_nonzero(self.covered(region, among)))

    def _narrowing(self, present: dict[str, frozenset[int]]) -> Region:
        spans = {
            name: frozenset(range(min(present[name]), max(present[name]) + 1)) for name in present if name in NUMERIC
        }
        return {name: codes for name, codes in (present | spans).items() if len(codes) < len(self.values[name])}

    def shared(self, rows: Rows) -> Region:
        """The narrowest region that covers these rows."""
        return self._narrowing({name: frozenset(np.flatnonzero(self.tally(name, rows)).tolist()) for name in FEATURES})

    def joined(self, a: Region, b: Region) -> Region:
        return self._narrowing({name: a[name] | b[name] for name in a if name in b})

    def _values(self, feature: str, codes: frozenset[int]) -> list[Any]:
        values = self.values[feature]
        if feature not in NUMERIC:
            return [values[code] for code in sorted(codes)]
        if len(codes) == 1 and (feature != "pending" or not min(codes)):
            return [values[min(codes)]]
        low = values[min(codes)] if min(codes) else 0
        return [range(low, (values[max(codes)] if max(codes) < len(values) - 1 else LARGEST_NUMBER) + 1)]

    def allowed(self, region: Region) -> dict[str, list[Any]]:
        """Returns the region in values, and not in their codes."""
        return {feature: self._values(feature, region[feature]) for feature in FEATURES if feature in region}

    def nearest(self, row: int, among: Mask) -> Case | None:
        if not among.any():
            return None
        distance = np.where(among, 0, np.inf).astype(np.float32)
        for part_of, columns in self._parts:
            of_parts = sum(_distances(feature, codes, codes[part_of[row]]) for feature, codes in columns.items())
            distance += np.asarray(of_parts, np.float32)[part_of]
        return self.cases[int(distance.argmin())]
