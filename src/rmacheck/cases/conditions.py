"""Conditions on the features of a case, as matrices, expectations and findings write them."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rmacheck.cases import dimensions
from rmacheck.cases.case import LARGEST_NUMBER, Axes, Case, parse_id
from rmacheck.cases.features import COUNT_CLASSES, Features, axes_features, data_bytes, features, item_features
from rmacheck.cases.program_features import Test, Uses, calls_of, has_all
from rmacheck.cases.yamlfile import as_list, located
from rmacheck.errors import InputError, unknown_name
from rmacheck.standard.recipe import CONSTRUCTORS
from rmacheck.standard.tables import DATATYPES, OPERATORS, SYNC_MODES, Names

EXAMPLE: Features = features(parse_id("values/accumulate/SUM/INT/window=create,sync=fence,count=1"))
_CHOICES = {
    "group": {about.group for about in DATATYPES.values()},
    "kind": {"signed", "unsigned", "real", "logical", "complex", "pair", "struct"},
    "family": {"swap", "transfer", *(about.family for about in OPERATORS.values())},
    "epoch": {mode.epoch for mode in SYNC_MODES.values()},
    "count_class": set(COUNT_CLASSES),
    **{name: {"plain", *CONSTRUCTORS} for name in EXAMPLE if name.endswith("_by")},
}
_TRUTHS = Names("truth value", {"true": ["yes", "on"], "false": ["no", "off"]})


def parse_truth(text: str) -> bool:
    return _TRUTHS(text) == "true"


def _parse_value(feature: str, text: str) -> list[Any]:
    if feature == "program":
        return [text.casefold()]
    if isinstance(EXAMPLE[feature], bool):
        return [parse_truth(text)]
    if isinstance(EXAMPLE[feature], int) or feature == "late":
        bounds = re.fullmatch(r"([0-9]{1,12})|([0-9]{0,12})\.\.([0-9]{0,12})", text)
        if not bounds:
            raise InputError(f"{feature} takes numbers or ranges such as 2..64 and 500.., not {text[:40]!r}.")
        exact, low, high = bounds.groups()
        return [int(exact) if exact else range(int(low or 0), int(high or LARGEST_NUMBER) + 1)]
    if feature in _CHOICES:
        return [Names(feature, dict.fromkeys(sorted(_CHOICES[feature]), ()))(text)]
    return [None] if (feature, text) == ("op", "-") else dimensions.resolve(feature, text)


def spell_value(value: Any) -> str | int | bool:
    if isinstance(value, range):
        return f"{value.start or ''}..{value.stop - 1 if value.stop <= LARGEST_NUMBER else ''}"
    return "-" if value is None else value


def allows(allowed: list[Any], value: Any) -> bool:
    return any(
        value is not None and value in option if isinstance(option, range) else value == option for option in allowed
    )


class Conditions:
    """Each named feature must have one of its listed values. A program must also have all of `uses`."""

    def __init__(self, allowed: dict[str, list[Any]], uses: Sequence[str] = ()) -> None:
        self.allowed, self.uses = allowed, uses
        self.on_item = cache(lambda *head: self._hold(item_features(*head)))
        self._on_axes = cache(self._hold_for_axes)

    def _hold(self, known: Features) -> bool:
        return all(allows(values, known[name]) for name, values in self.allowed.items() if name in known)

    def _hold_for_axes(self, axes: Axes) -> bool:
        return self._hold(axes_features(axes))

    def match(self, case: Case) -> bool:
        if case.axes.program:
            known = features(case)
            return self.allowed.keys() <= known.keys() and self._hold(known)
        if not (self._on_axes(case.axes) and self.on_item(*case[:4])):
            return False
        return "bytes" not in self.allowed or allows(self.allowed["bytes"], data_bytes(case))

    def met_in(self, test: Test, uses: Uses) -> bool:
        """Whether a test that has these uses has all of `self.uses`, and a call with the allowed features."""
        if not has_all(uses, self.uses):
            return False
        calls = calls_of(test, lambda *item: self.on_item("values", *item))
        return not self.allowed or any(map(self._hold, calls))

    def spelt(self) -> dict[str, Any]:
        """As YAML and JSON hold them."""
        lists = {name: [spell_value(value) for value in values] for name, values in self.allowed.items()}
        return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def parse_traits(text: str) -> Conditions:
    """Reads an expectation's `traits`. Several words about the window give a choice of kinds."""
    words = text.replace(",", " ").split()
    kinds = [word.removeprefix("window=") for word in words if word.startswith("window=")]
    others = [word for word in words if not word.startswith("window=")]
    return Conditions({}, [f"window={'|'.join(kinds)}", *others] if kinds else others)


def parse_conditions(path: Path, node: dict[str, Any]) -> Conditions:
    allowed: dict[str, list[Any]] = {}
    for feature, texts in node.items():
        with located(path, feature):
            if feature not in EXAMPLE:
                raise unknown_name("feature", feature, EXAMPLE)
        for text in as_list(texts):
            with located(path, text):
                allowed.setdefault(str(feature), []).extend(_parse_value(feature, str(text)))
    return Conditions(allowed)
