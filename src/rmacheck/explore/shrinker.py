"""Makes a failing program as small and as plain as its symptom allows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rmacheck.explore import cuts, leaps, simplifying
from rmacheck.explore.steadying import pauses_for_epochs
from rmacheck.explore.steering import Trigger, trigger_of
from rmacheck.explore.traits import traits_of
from rmacheck.script.syntax import WINDOW_KINDS, Script

Edits = Callable[[Script], Iterator[Script]]
_CUTS = (cuts.fewer_windows, cuts.fewer_stretches, cuts.fewer_loose_steps, cuts.fewer_epochs, cuts.fewer_ranks)
_PLAINER = (
    cuts.fewer_variables,
    simplifying.plainer_settings,
    simplifying.plainer_loops,
    simplifying.plainer_throughout,
    simplifying.plainer_steps,
    simplifying.other_targets,
    simplifying.plainer_variables,
)
_KINDRED = (simplifying.layouts_at_the_target, simplifying.kindred_steps, simplifying.kindred_variables)


class Shrunk(NamedTuple):
    script: Script
    trigger: Trigger
    also: Trigger  # one that the original pulls, though its types, operators or layouts gave way to kindred ones


class Shrinker:
    def __init__(self, script: Script, fails: Callable[[Script], bool], has_time: Callable[[], bool]) -> None:
        """`fails` must say no to an invalid program."""
        self.script, self._fails, self._has_time = script, fails, has_time
        self._known: dict[object, bool] = {_content(script): True}

    def _still_fails(self, candidate: Script) -> bool:
        if (content := _content(candidate)) not in self._known:
            self._known[content] = bool(candidate.lines) and self._has_time() and self._fails(candidate)
        return self._known[content]

    def _improve(self, edits: Edits) -> bool:
        for candidate in edits(self.script):
            if not self._has_time():
                break
            if _content(candidate) not in self._known and self._still_fails(candidate):
                self.script = candidate
                return True
        return False

    def exhaust(self, *kinds: Edits) -> None:
        improved = True
        while improved:
            improved = False
            for edits in kinds:
                while self._improve(edits):
                    improved = True

    def _fails_in_any_mode(self) -> bool:
        """If so, it goes on with fences, so that one fault comes to one program whatever mode it was met in."""
        fenced, locked = (simplifying.in_one_mode(self.script, mode) for mode in ("fence", "lock"))
        if not (self._still_fails(fenced) and self._still_fails(locked)):
            return False
        self.script = fenced
        return True

    def shrink(self, steady: Callable[[Script], Script] | None = None) -> Shrunk:
        """`steady` is for a wrong value, which may come and go with the timing."""
        original = traits_of(self.script)
        if not self._improve(leaps.single_calls):
            self.exhaust(leaps.small_parts)
        self._improve(leaps.plain_programs)
        self.exhaust(*_CUTS, *_PLAINER)
        if steady:
            self.script = steady(self.script)
            self.exhaust(*_CUTS, *_PLAINER, pauses_for_epochs)
        any_mode = self._fails_in_any_mode()
        self.exhaust(*_CUTS, cuts.fewer_pauses, *_PLAINER)
        particular = self.script
        self.exhaust(*_KINDRED, *_PLAINER)
        own = [window.kind for window in (*particular.windows, *self.script.windows)]
        kinds = tuple(
            kind for kind in WINDOW_KINDS if kind in own or self._still_fails(simplifying.with_kind(self.script, kind))
        )
        general, also = (trigger_of(each, kinds, any_mode=any_mode) for each in (self.script, particular))
        return Shrunk(self.script, general, also._replace(traits=also.traits & original))


def _content(script: Script) -> object:
    return script.ranks, script.windows, script.lines, script.multiple
