"""Generates races in which each rank branches on what it fetched. Each is a small algorithm with its parts drawn."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from rmacheck.cases.scripts import scripts_in
from rmacheck.explore.choices import Choices
from rmacheck.script.syntax import WINDOW_KINDS, Script

_TYPES = ("INT", "INT64_T", "UNSIGNED", "UINT32_T", "SHORT", "INT8_T", "LONG")
_TRIALS = 2
Steps = list[Any]  # as YAML holds them


class _Parts:
    """Spells the steps of one program. All of them reach the variables of one rank."""

    def __init__(self, rng: Choices) -> None:
        self.rng, self.owner, self.turns = rng, rng.randrange(2), rng.randint(4, 12)
        self.flush = rng.choice([f"flush {self.owner}", "flush_all"])

    def fetch_and_add(self, register: str, variable: str) -> str:
        call = self.rng.choice(["fetch_and_op", "get_accumulate", "rget_accumulate"])
        waiting = "; wait_requests" if call.startswith("r") else ""
        return f"{register} = {call} {variable}@{self.owner} SUM 1{waiting}; {self.flush}"

    def add(self, place: str, amount: str = "1") -> str:
        return f"accumulate {place}@{self.owner} SUM {amount}; {self.flush}"

    def swap(self, register: str, value: str, compare: str) -> str:
        return f"{register} = compare_and_swap first@{self.owner} {value} compare={compare}; {self.flush}"

    def plain_increment(self, variable: str) -> Steps:
        """Only a lock keeps it from being lost."""
        place = f"{variable}@{self.owner}"
        return [f"seen = get {place}; {self.flush}", f"put {place} seen + 1; {self.flush}"]


def _claimed_slots(parts: _Parts) -> Steps:
    slots = parts.rng.randint(1, parts.turns)
    claim = {f"if task < {slots}": [parts.add("slots[task]")]}
    return [parts.fetch_and_add("task", "first"), claim, {"else": [parts.add("second")]}]


def _one_winner(parts: _Parts) -> Steps:
    won = {"if seen == turn": [parts.add("slots[turn]")]}
    return [parts.swap("seen", "turn + 1", "turn"), won, {"else": [parts.add("second")]}]


def _retried_swap(parts: _Parts) -> Steps:
    retry = ["old = seen", parts.swap("seen", f"old + {parts.rng.randint(1, 3)}", "old")]
    return [parts.swap("seen", "0", "0"), {"repeat until seen == old": retry}]


def _ticket_lock(parts: _Parts) -> Steps:
    waiting = f"poll second@{parts.owner} until=ticket"
    return [parts.fetch_and_add("ticket", "first"), waiting, *parts.plain_increment("third"), parts.add("second")]


_TURNS: tuple[Callable[[_Parts], Steps], ...] = (_claimed_slots, _one_winner, _retried_swap, _ticket_lock)


def race(rng: Choices, *, threaded: bool) -> Script:
    parts, datatype = _Parts(rng), rng.choice(_TYPES)
    variables = dict.fromkeys(("first", "second", "third"), datatype) | {"slots": f"{parts.turns} {datatype}"}
    opening, closing = rng.choice([("lock_all", "unlock_all"), (f"lock {parts.owner}", f"unlock {parts.owner}")])
    loop = {f"repeat {parts.turns} as turn": rng.choice(_TURNS)(parts)}
    document = {
        "program": "draft",
        "trials": _TRIALS,
        "thread_level": "multiple" if threaded else "funneled",
        "windows": {"a": {"kind": rng.choice(WINDOW_KINDS), "variables": variables}},
        "steps": [{"all": opening}, {"all": [loop]}, {"all": closing}],
    }
    (script,) = scripts_in(yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False), Path("draft.yaml"))
    return script
