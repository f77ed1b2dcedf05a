"""Builds programs from whole epochs, so that each is valid by construction. It shares no logic with the validator."""

from typing import NamedTuple

from rmacheck.explore import active, branching, passive
from rmacheck.explore.choices import Choices
from rmacheck.explore.draft import Draft
from rmacheck.explore.window import DraftWindow
from rmacheck.script.syntax import Script

_MODES = ("fence", "pscw", "locks", "relay")
_ACTIVE = ("fence", "pscw")
_BRANCHING = 0.02  # of the programs on two ranks; each takes as long as ten others, and needs a core for each rank


class LaunchKind(NamedTuple):
    """What the programs of one launch have in common."""

    ranks: int
    threaded: bool


class _Generator:
    def __init__(self, rng: Choices, launch: LaunchKind) -> None:
        self._rng, self._draft = rng, Draft(rng, launch.ranks, threaded=launch.threaded)
        modes = rng.allowed(_MODES, 0.5) or [rng.choice(_MODES)]
        names = "abc"[: rng.choice([2, 2, 2, 3]) if rng.allows("several windows", 0.45) else 1]
        # For each window, the modes that it has yet to go through.
        turns = [1, 2, 3] if len(names) == 1 else [1, 1, 2]
        self._ahead = {name: rng.choices(modes, k=rng.choice(turns)) for name in names}
        self._windows = {
            name: DraftWindow(rng, name, launch.ranks, locked=not set(ahead) <= set(_ACTIVE))
            for name, ahead in self._ahead.items()
        }
        self._behind: dict[str, list[str]] = {name: [] for name in names}
        self._busy: list[str] = []

    def _waiting(self) -> list[str]:
        return [name for name, ahead in self._ahead.items() if ahead and name not in self._busy]

    def _meanwhile(self) -> None:
        """Inside an epoch that holds nobody up, another window may take a turn."""
        if self._waiting() and self._rng.chance(0.5):
            self._turn(self._rng.choice(self._waiting()))

    def _settle(self, window: DraftWindow) -> None:
        if window.name in self._draft.since_barrier:
            self._draft.barrier()
        window.accesses.open.clear()

    def _turn(self, name: str) -> None:
        rng, draft, window = self._rng, self._draft, self._windows[name]
        ahead, behind = self._ahead[name], self._behind[name]
        mode = ahead.pop(0)
        self._busy.append(name)
        if behind and not (mode in _ACTIVE and behind[-1] in _ACTIVE):
            self._settle(window)
            if behind[-1] not in _ACTIVE and rng.uses("stores", 0.7):
                passive.owners_turn(draft, window)
                self._settle(window)
        elif rng.uses("spare barriers", 0.3):
            draft.barrier()
        if mode == "fence":
            after, before = (bool(side) and side != ["fence"] for side in (behind[-1:], ahead[:1]))
            active.fences(draft, window, self._meanwhile, after=after, before=before)
        elif mode == "pscw":
            active.posts_and_starts(draft, window, self._meanwhile)
        elif mode == "locks":
            passive.separate_epochs(draft, window, self._meanwhile)
        else:
            passive.relay(draft, window, self._meanwhile)
        window.stale |= set() if mode in _ACTIVE else set(window.members)
        behind.append(mode)
        if not ahead and window.kind in ("create", "dynamic") and rng.uses("free", 0.3):
            draft.free(window)
        self._busy.pop()

    def script(self, launch: LaunchKind) -> Script:
        while waiting := self._waiting():
            self._turn(self._rng.choice(waiting))
        plans = tuple(window.plan() for window in self._windows.values())
        return Script("draft", launch.ranks, plans, tuple(self._draft.lines), multiple=launch.threaded)


def generate(seed: int, number: int, launch: LaunchKind) -> Script:
    """The same arguments give the same program.

    Unless it branches, each of its lines is one step of one rank, a loop, or a barrier.
    """
    rng = Choices(f"{seed}/{number}")
    if launch.ranks == 2 and rng.chance(_BRANCHING):
        return branching.race(rng, threaded=launch.threaded)
    return _Generator(rng, launch).script(launch)
