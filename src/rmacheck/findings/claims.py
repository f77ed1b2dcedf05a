"""What may be said of a fault: only what all of its failures have, and some passing test lacks.

So a program that avoids any one claim of a finding avoids all of its cases.
"""

from collections import ChainMap
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rmacheck.cases.case import AXES, LARGEST_NUMBER, Case
from rmacheck.cases.conditions import Conditions
from rmacheck.cases.features import axes_features, item_features
from rmacheck.cases.program_features import INCIDENTAL, Test, calls_of, uses_of
from rmacheck.check.problem import OF_THE_WINDOW, SYMPTOMS
from rmacheck.findings.type_classes import described, type_classes
from rmacheck.reduce.edits import OPS, TYPES, WINDOWS, data_size
from rmacheck.reduce.observations import DEADLY, identity
from rmacheck.script.statements import CALL_VERBS
from rmacheck.standard.tables import CALLS, OPERATORS, SYNC_MODES

Values = Mapping[str, Sequence[Any]]  # by feature
_ORDERS: Values = {"op": OPS, "datatype": TYPES, "window": WINDOWS, "call": list(CALLS)}
_CLAIMED_BY_VALUE = ("call=", "op=", "type=", "count=", "sync=", "window=")
_NAMES_AN_EPOCH = ("fence=", "post=", "start=", "lock=", "lock_all=")
_MOST_OPERATORS, _MOST_CALLS, _MOST_LISTED_TYPES = 4, 2, 3


class Failure(NamedTuple):
    test: Test
    symptom: str


@dataclass
class Claims:
    """An empty list or a zero claims nothing."""

    symptoms: list[str]
    of_a_call: bool = True  # or else the fault needs no call
    grows_deadly: bool = False  # its least test ends, but others crash or hang
    ops: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)  # names of datatypes, and of classes of them
    calls: list[str] = field(default_factory=list)
    fetching: bool = False
    atomic: bool = False  # Put and Get do not have it
    windows: list[str] = field(default_factory=list)
    right_windows: list[str] = field(default_factory=list)
    epochs: list[str] = field(default_factory=list)
    over_elements: int = 0
    over_bytes: int = 0
    most_elements: int = 0
    uses: list[str] = field(default_factory=list)

    def conditions(self) -> Conditions:
        """Returns the claims in the form in which an expectation steers an exploration."""
        allowed: dict[str, list[Any]] = {
            "op": list(self.ops),
            "datatype": [name for each in self.types for name in type_classes().get(each, [each])],
            "call": list(self.calls),
            "fetches": [True] if self.fetching else [],
            "atomic": [True] if self.atomic else [],
            "epoch": list(self.epochs),
            "count": [range(self.over_elements + 1, LARGEST_NUMBER)] if self.over_elements else [],
            "bytes": [range(self.over_bytes + 1, LARGEST_NUMBER)] if self.over_bytes else [],
        }
        return Conditions({name: values for name, values in allowed.items() if values}, self.traits(self.uses))

    def traits(self, uses: Iterable[str]) -> list[str]:
        """Returns these uses with the claim about windows, as an expectation's `traits` spells them."""
        words = sorted(word for word in uses if not word.startswith("window="))
        return [f"window={'|'.join(self.windows)}", *words] if self.windows else words


def _in_order(name: str, values: Iterable[Any]) -> list[Any]:
    present = dict.fromkeys(values)
    order = _ORDERS.get(name) or (AXES[name].values if name in AXES else ())
    return list(dict.fromkeys([*(value for value in order if value in present), *present]))


def _features(case: Case) -> Mapping[str, Any]:
    """A fault may have ten thousand failures, so their features are not copied."""
    return ChainMap(item_features(*case[:4]), axes_features(case.axes))


class Evidence:
    """The failures of one fault. A program counts with its call that is most like those of the failing cases."""

    def __init__(self, least: Test, failures: Sequence[Failure]) -> None:
        self.least, self.failures = least, failures
        self.calls = [_features(test) for test, _ in failures if isinstance(test, Case)]
        if isinstance(least, Case) and (programs := [test for test, _ in failures if not isinstance(test, Case)]):
            had = {name: {call[name] for call in (_features(least), *self.calls)} for name in (*_ORDERS, "epoch")}
            for program in programs:
                alike = sorted(calls_of(program), key=lambda call: sum(call[name] not in had[name] for name in had))
                self.calls += alike[:1]

    def values(self, name: str) -> list[Any]:
        """Returns every value that a failure has for this feature."""
        found = {call[name] for call in self.calls}
        if name == "window":
            for kinds in (
                [each.kind for each in test.windows] for test, _ in self.failures if not isinstance(test, Case)
            ):
                found.update(kinds[:1] if found.isdisjoint(kinds) else ())
        return _in_order(name, sorted(found, key=str))

    def shared_uses(self) -> list[str]:
        shared = uses_of(self.least).intersection(*(uses_of(test) for test, _ in self.failures))
        if isinstance(self.least, Case):
            return sorted(word for word in shared if word == "count=0" or not word.startswith(_CLAIMED_BY_VALUE))
        return sorted(word for word in shared - INCIDENTAL if not word.startswith("window="))

    def cleared_by(self, passes: Iterable[Case]) -> Values:
        """Without experiments: the values of the passing cases that differ from the failures in just that feature."""
        had: dict[str, Container[Any]] = {name: set(self.values(name)) for name in _ORDERS}
        uses, counts = set(self.shared_uses()), self.values("count")
        had["count"] = range(min(counts), max(counts) + 1)
        cleared: dict[str, dict[Any, None]] = {name: {} for name in had}
        for case in passes:
            own = zip(had, (case.op, case.datatype, case.axes.window, case.call, case.axes.count))
            differing = [(name, value) for name, value in own if value not in had[name]]
            if len(differing) == 1 and uses <= uses_of(case):
                cleared[differing[0][0]][differing[0][1]] = None
        return {name: _in_order(name, values) for name, values in cleared.items()}

    def without_failing(self, cleared: Values) -> Values:
        had = {name: self.values(name) for name in cleared}
        return {name: [value for value in values if value not in had[name]] for name, values in cleared.items()}


def _operators(failing: list[Any], cleared: Sequence[Any]) -> list[str]:
    """An operator of a failing one's family is named too, unless it was cleared."""
    families = {OPERATORS[op].family for op in failing if op}
    named = [op for op in OPS if OPERATORS[op].family in families and op not in cleared]
    return named if cleared and None not in failing and len(named) <= _MOST_OPERATORS else []


def _two_digits_down(number: int) -> int:
    return number - number % int(10 ** max(len(str(number)) - 2, 0))


def _claim_a_size(claims: Claims, evidence: Evidence, least: Case, passing: Sequence[int]) -> None:
    """A bound that differs by type may still be one in bytes."""
    bound = max((count for count in passing if count < least.axes.count), default=0)
    in_bytes = _two_digits_down(bound * data_size(least.datatype))
    if bound and all(call["count"] > bound for call in evidence.calls):
        claims.over_elements = bound
    elif bound > 1 and all(call["count"] * data_size(call["datatype"]) > in_bytes for call in evidence.calls):
        claims.over_bytes = in_bytes


def _claim_calls(claims: Claims, failing: list[str], cleared: Sequence[str]) -> None:
    counting = {name for name, call in CALLS.items() if call.atomic and call.fetches and not call.single}
    claims.fetching = counting <= set(failing) and all(CALLS[call].fetches for call in failing)
    claims.calls = [] if claims.fetching or len(failing) > _MOST_CALLS else failing
    if not (claims.calls or claims.ops or claims.grows_deadly):  # corrupted memory may harm any later call
        claims.atomic = all(CALLS[call].atomic for call in failing) and not all(CALLS[call].atomic for call in cleared)


def claims_of(evidence: Evidence, cleared: Values, *, probed: bool) -> Claims:
    """`cleared` has the values with which the fault did not show. Unless they were `probed`, they are few."""
    least, cleared = evidence.least, evidence.without_failing(cleared)
    shown = {symptom for _, symptom in evidence.failures}
    claims = Claims([symptom for symptom in SYMPTOMS if symptom in shown], uses=evidence.shared_uses())
    least_dies = any(symptom in DEADLY and identity(test) == identity(least) for test, symptom in evidence.failures)
    claims.grows_deadly = not least_dies and not shown.isdisjoint(DEADLY)
    if cleared.get("window"):
        claims.right_windows = list(cleared["window"])
        claims.windows = (
            [kind for kind in WINDOWS if kind not in cleared["window"]] if probed else evidence.values("window")
        )
    if not isinstance(least, Case) or shown <= set(OF_THE_WINDOW):
        claims.of_a_call = not isinstance(least, Case) and any(step.verb in CALL_VERBS for step in least.statements)
        return claims
    ops, types, calls = (evidence.values(name) for name in ("op", "datatype", "call"))
    # In a narrow run nothing may set the one operator or type apart, but the reader still wants it named.
    claims.ops = ops if not probed and len(ops) == 1 and ops[0] else _operators(ops, cleared.get("op", ()))
    if not probed and len(types) <= _MOST_LISTED_TYPES and (len(types) == 1 or cleared.get("datatype")):
        claims.types = types
    elif cleared.get("datatype"):
        claims.types = described(types, cleared["datatype"])
    if cleared.get("call") or ops == [None]:
        _claim_calls(claims, calls, cleared.get("call", ()))
    epochs, other_epochs = evidence.values("epoch"), {SYNC_MODES[mode].epoch for mode in cleared.get("sync", ())}
    if other_epochs - set(epochs) and not any(use.startswith(_NAMES_AN_EPOCH) for use in claims.uses):
        claims.epochs = epochs
    if probed:
        _claim_a_size(claims, evidence, least, cleared.get("count", ()))
    else:
        counts, passing = evidence.values("count"), cleared.get("count", ())
        claims.over_elements = max((count for count in passing if count < min(counts)), default=0)
        claims.most_elements = max(counts) if any(count > max(counts) for count in passing) else 0
    return claims
