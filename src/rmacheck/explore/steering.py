"""Leaves out the programs that would only show a fault again."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rmacheck.cases.case import LAYOUT_AXES, make_axes
from rmacheck.cases.conditions import Conditions, allows
from rmacheck.cases.features import Features, axes_features, count_class, item_features
from rmacheck.cases.scripts import cases_of, known_script
from rmacheck.explore.traits import Traits, count_of, datatype_of, taken, traits_of, window_of
from rmacheck.results.expectations import Entry
from rmacheck.script.syntax import WINDOW_KINDS, Script
from rmacheck.standard import layout
from rmacheck.standard.tables import CALLS

# What the shrinker turns other things into, and the steps that only make a fault show.
_INCIDENTAL = frozenset(
    ("call=accumulate", "call=get_accumulate", "op=SUM", "type=signed32", "made_by=vector", "detach")
) | {"store", "load", "pause", "barrier", "message", "win_sync", "wait_requests"}
_MATRIX_MODES = {"fence": "fence", "start": "pscw", "lock": "lock_shared", "lock_all": "lock_all"}
_RECURRENCES = 4
_OF_THE_MATRIX_ONLY = ("suite", "racing")


class Trigger(NamedTuple):
    """The programs that have all these traits, and a window of one of these kinds."""

    traits: Traits
    windows: tuple[str, ...] = WINDOW_KINDS

    def pulled_by(self, traits: Traits) -> bool:
        return self.traits <= traits and any(f"window={kind}" in traits for kind in self.windows)

    def spelt(self) -> list[str]:
        some_kinds = len(self.windows) < len(WINDOW_KINDS)
        return [f"window={'|'.join(self.windows)}"] * some_kinds + sorted(self.traits)


def trigger_of(script: Script, windows: tuple[str, ...], *, any_mode: bool = False) -> Trigger:
    """For a program that has no more than its fault needs."""
    left_out = ("window=", "sync=") if any_mode else ("window=",)
    return Trigger(
        frozenset(name for name in traits_of(script) - _INCIDENTAL if not name.startswith(left_out)), windows
    )


def _parse_trigger(text: str) -> Trigger:
    words = text.replace(",", " ").split()
    kinds = [kind for word in words if word.startswith("window=") for kind in word.partition("=")[2].split("|")]
    return Trigger(frozenset(word for word in words if not word.startswith("window=")), tuple(kinds) or WINDOW_KINDS)


def _named_programs(entry: Entry) -> Iterator[Trigger]:
    names = [name for pattern in entry.patterns for name in pattern.allowed.get("program", ())]
    for script in filter(None, map(known_script, names)):
        covered = [case.axes.window for case in cases_of(script) if entry.covers(case)]
        kinds = tuple(kind for kind in WINDOW_KINDS if kind in covered) or WINDOW_KINDS
        open_traits = {name for name in traits_of(script) if "$" in name}
        trigger = trigger_of(replace(script, multiple=False), kinds)
        yield from [trigger._replace(traits=trigger.traits - open_traits)] * bool(covered)


def _as_matrix_cases(script: Script, matters: Callable[[str, str | None, str], object]) -> Iterator[Features]:
    """For each call that matters, the features of the matrix case that is most like it."""
    modes: dict[tuple[int, str], str] = {}
    unchecked = set()
    for rank, part in taken(script):
        for statement in part.statements:
            if statement.verb not in _MATRIX_MODES and statement.verb not in CALLS:
                continue
            window, verb = window_of(script, statement), statement.verb
            if verb in _MATRIX_MODES:
                modes[rank, window.name] = "lock_exclusive" if "EXCLUSIVE" in statement.flags else _MATRIX_MODES[verb]
            if verb.startswith("lock") and "NOCHECK" in statement.flags:
                unchecked.add((rank, window.name))
            elif verb.startswith("lock") and (rank, window.name) in unchecked:
                modes[rank, window.name] = f"{verb}_after_nocheck"
            if verb not in CALLS or not statement.place:
                continue
            if not matters(verb, statement.op, datatype := datatype_of(window, statement)):
                continue
            target = "self" if statement.place.rank == str(rank) else "peer"
            axes = make_axes({"window": window.kind, "sync": modes[rank, window.name], "count": 1, "target": target})
            of_item = item_features("values", verb, statement.op, datatype)
            count, layouts = count_of(statement), {name: getattr(statement, name) for name in LAYOUT_AXES}
            outermost = {
                f"{name}_by": layout.recipes(text)[-1].make for name, text in layouts.items() if text != "plain"
            }
            yield {
                **of_item,
                **axes_features(axes),
                **layouts,
                **outermost,
                **dict.fromkeys(("derived", "noncontiguous"), bool(outermost)),
                **{"count": count, "one": count == 1, "count_class": count_class(count)},
                "bytes": count * of_item["size"],
            }


def _holds(pattern: Conditions, features: Features) -> bool:
    """As far as these features tell."""
    for name, values in pattern.allowed.items():
        if name in features and name not in _OF_THE_MATRIX_ONLY and not allows(values, features[name]):
            return False
    return True


class Steering:
    def __init__(self, entries: list[Entry]) -> None:
        patterns = (pattern for entry in entries for pattern in entry.patterns)
        self._patterns = [
            pattern
            for pattern in patterns
            if pattern.allowed.keys() - {*_OF_THE_MATRIX_ONLY} and "program" not in pattern.allowed
        ]
        self._expected = [trigger for entry in entries for trigger in _named_programs(entry)]
        self._expected += [_parse_trigger(text) for entry in entries for text in entry.traits]
        self._patterns_for = cache(self._on_item)
        self.found: list[Trigger] = []
        self._suspected: Counter[tuple[Trigger, str]] = Counter()  # with a way of failing, and how often that recurred

    def _on_item(self, call: str, op: str | None, datatype: str) -> list[Conditions]:
        return [pattern for pattern in self._patterns if _holds(pattern, item_features("values", call, op, datatype))]

    def expects(self, script: Script, traits: Traits) -> bool:
        return any(trigger.pulled_by(traits) for trigger in self._expected) or any(
            _holds(pattern, features)
            for features in _as_matrix_cases(script, self._patterns_for)
            for pattern in self._patterns_for(features["call"], features["op"], features["datatype"])
        )

    def learn(self, triggers: tuple[Trigger, ...], way: str) -> None:
        """The first is what a shrunk program needs. The others are wider, and could hide another fault."""
        self.found += triggers[:1]
        self._suspected.update({(trigger, way): 0 for trigger in triggers[1:]})

    def foresaw(self, traits: Traits, way: str) -> bool:
        """Whether a failure is no news. A suspected trigger that keeps bringing it about is avoided from then on."""
        for trigger, known in self._suspected:
            if known == way and trigger.pulled_by(traits):
                self._suspected[trigger, way] += 1
                self.found += [trigger] * (self._suspected[trigger, way] == _RECURRENCES)
                return True
        return False

    def avoids(self, script: Script, traits: Traits) -> bool:
        return any(trigger.pulled_by(traits) for trigger in self.found) or self.expects(script, traits)
