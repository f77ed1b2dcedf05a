"""The steps of a synchronisation mode, around the data and the calls of a matrix case."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from rmacheck.compile.addressing import WINDOW
from rmacheck.program.form import OWN, Barrier, FreeTypes, Pause, Ranks, Step, Sync
from rmacheck.standard.tables import SYNC_MODES, ModeStep

TARGET = (0,)
_PAUSE = 0.0005
_PARTS = ("store", "calls", "collect", "load")
Outline = tuple[Step | str, ...]  # a word stands for the steps of a case's own: one of _PARTS, or `wait`


class Epoch(NamedTuple):
    """All that the outline depends on."""

    sync: str
    origins: Ranks
    completion: str | None = None  # of the requests, if there are any
    only_requests: bool = False
    frees_types: bool = False
    own_locking: bool = False  # the calls come with their own lock and unlock


def _step(entry: ModeStep, origins: Ranks) -> Step | str:
    ranks = {"all": None, "origin": origins, "target": TARGET}[entry.who]
    if entry.action in _PARTS:
        return entry.action
    if entry.action in ("barrier", "pause"):
        return Barrier(ranks=ranks) if entry.action == "barrier" else Pause(_PAUSE, ranks=ranks)
    name = entry.action.removesuffix("_own")
    if name != entry.action:
        return Sync(WINDOW, name, (OWN,), exclusive=name == "lock", ranks=ranks)
    peers = origins if name == "post" else TARGET if name in ("start", "lock", "unlock", "flush", "flush_local") else ()
    assertions = tuple(word for word in entry.arguments if word.startswith("NO"))
    return Sync(WINDOW, name, peers, assertions, "EXCLUSIVE" in entry.arguments, ranks=ranks)


def _completing(epoch: Epoch) -> list[Step | str]:
    """What follows the calls at once. Their buffers are collected as early as is allowed."""
    steps: list[Step | str] = [FreeTypes(ranks=epoch.origins)] if epoch.frees_types else []
    if epoch.completion and epoch.completion.startswith("flush"):
        return [*steps, Sync(WINDOW, epoch.completion, TARGET, ranks=epoch.origins), "collect", "wait"]
    if epoch.completion:
        return [*steps, "wait", "collect"] if epoch.only_requests else [*steps, "wait"]
    return steps


@cache
def outline(epoch: Epoch) -> Outline:
    completing, steps = _completing(epoch), list[Step | str]()
    for entry in SYNC_MODES[epoch.sync].steps:
        if entry.action == "calls":
            steps += "calls", *completing
        elif entry.action not in completing and not (epoch.own_locking and entry.action in ("lock", "unlock")):
            steps.append(_step(entry, epoch.origins))
    return tuple(steps)


def filled(steps: Outline, parts: Mapping[str, tuple[Step, ...]]) -> tuple[Step, ...]:
    whole: list[Step] = []
    for step in steps:
        if isinstance(step, str):
            whole += parts[step]
        else:
            whole.append(step)
    return tuple(whole)
