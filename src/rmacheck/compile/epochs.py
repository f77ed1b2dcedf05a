"""The steps of a synchronisation mode, around the calls of a matrix case."""

from functools import cache
from typing import NamedTuple

from rmacheck.compile.addressing import WINDOW
from rmacheck.program.form import OWN, Barrier, Bulk, FreeTypes, Pause, Ranks, Step, Sync, Wait
from rmacheck.standard.tables import SYNC_MODES, ModeStep

TARGET = (0,)
_PAUSE = 0.0005


class Epoch(NamedTuple):
    """All that the steps around the calls depend on."""

    sync: str
    origins: Ranks
    completion: str | None = None  # of the requests, if there are any
    only_requests: bool = False
    frees_types: bool = False
    own_locking: bool = False  # the calls come with their own lock and unlock


def _step(entry: ModeStep, origins: Ranks) -> Step:
    ranks = {"all": None, "origin": origins, "target": TARGET}[entry.who]
    if entry.action in ("store", "collect", "load"):
        return Bulk(entry.action, ranks=ranks)
    if entry.action in ("barrier", "pause"):
        return Barrier(ranks=ranks) if entry.action == "barrier" else Pause(_PAUSE, ranks=ranks)
    name = entry.action.removesuffix("_own")
    if name != entry.action:
        return Sync(WINDOW, name, (OWN,), exclusive=name == "lock", ranks=ranks)
    peers = origins if name == "post" else TARGET if name in ("start", "lock", "unlock", "flush", "flush_local") else ()
    assertions = tuple(word for word in entry.arguments if word.startswith("NO"))
    return Sync(WINDOW, name, peers, assertions, "EXCLUSIVE" in entry.arguments, ranks=ranks)


@cache
def around_calls(epoch: Epoch) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
    """The steps before the calls, and those after them. Buffers are collected as early as is allowed."""
    origins = epoch.origins
    completing: list[Step] = [FreeTypes(ranks=origins)] if epoch.frees_types else []
    collect, flushes = Bulk("collect", ranks=origins), epoch.completion in ("flush", "flush_local")
    if epoch.completion and flushes:
        completing += Sync(WINDOW, epoch.completion, TARGET, ranks=origins), collect, Wait(ranks=origins)
    elif epoch.completion:
        completing += Wait(epoch.completion, ranks=origins), *[collect] * epoch.only_requests
    left_out = ["lock", "unlock"] * epoch.own_locking + ["collect"] * (collect in completing)
    entries = [entry for entry in SYNC_MODES[epoch.sync].steps if entry.action not in left_out]
    calls = [entry.action for entry in entries].index("calls")
    before, after = ([_step(entry, origins) for entry in part] for part in (entries[:calls], entries[calls + 1 :]))
    return tuple(before), (*completing, *after)
