"""Changes to a program that leave what it does as it was, and may avoid a fault."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rmacheck.cases.case import AXES, Case
from rmacheck.cases.program_features import Test, uses_of
from rmacheck.findings.claims import Values
from rmacheck.findings.words import EPOCHS, word
from rmacheck.reduce import cuts
from rmacheck.reduce.edits import changed, edited
from rmacheck.reduce.observations import Observations, crashed_in_the_allocator
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, SYNC_MODES

_PLAIN_MODES = {"fence": "fence", "pscw": "pscw", "lock": "lock_exclusive", "lock_all": "lock_all"}
_HINTS = [
    name
    for name, about in AXES["info"].values.items()
    if about.keys and not about.after and ("order_" not in name or name == "order_none")
]
_OF_ONE_KIND_OF_WINDOW = {"memory": "alloc_mem", "address": "inner", "info": "default"}
_MOST_REPEATED = 5  # programs


def _holds_the_same(new: str, old: str) -> bool:
    """A type that every library has is not given up for an optional one."""
    return usual_representation(new) == usual_representation(old) and DATATYPES[new].optional <= DATATYPES[old].optional


def _does_the_same(new: str, old: str) -> bool:
    """Compare_and_swap has no operator, and a request needs a lock and a wait."""
    ours, theirs = CALLS[new], CALLS[old]
    return not (ours.groups or theirs.groups) and ours.fetches >= theirs.fetches and ours.request <= theirs.request


class Change(NamedTuple):
    name: str  # an axis, or "assertions"
    value: Any = None

    @property
    def says(self) -> str:
        if self.name == "info":
            keys = ", ".join(f"{key}={text}" for key, text in AXES["info"].values[self.value].keys.items())
            return f"Give the window the info {keys}."
        if self.name == "sync":
            return f"Synchronise by {EPOCHS[SYNC_MODES[self.value].epoch]}."
        frames = {
            "window": "Use a {} window.",
            "call": "Use {}.",
            "datatype": "Use MPI_{}, which holds the same values.",
        }
        return frames[self.name].format(word(*self)) if self.name in frames else "Give no MPI_MODE_ assertion."

    def applied_to(self, test: Test) -> Test | None:
        """Returns None if the test cannot take this change."""
        if self.name == "assertions" and isinstance(test, Case):
            return edited(test, sync=_PLAIN_MODES[SYNC_MODES[test.axes.sync].epoch])
        if not isinstance(test, Case):
            if self.name != "assertions":
                return changed(test, *self)
            return cuts.changed(test, lambda _, step: step._replace(flags=tuple({"EXCLUSIVE"} & set(step.flags))))
        if self.name == "datatype" and not _holds_the_same(self.value, test.datatype):
            return None
        if self.name == "call" and not _does_the_same(self.value, test.call):
            return None
        if self.name == "window":
            return edited(test, window=self.value) or edited(test, window=self.value, **_OF_ONE_KIND_OF_WINDOW)
        return changed(test, *self)


def changes_to_try(least: Test, cleared: Values, *, hints: bool) -> Iterator[list[Change]]:
    """Yields the changes of each kind, the easiest kind first."""
    yield [Change("window", kind) for kind in cleared.get("window", ()) if kind != "shared"]  # which serves one host
    if any("=NO" in use for use in uses_of(least)):
        yield [Change("assertions")]
    for name in ("call", "datatype"):
        yield [Change(name, value) for value in cleared.get(name, ())]
    yield [Change("sync", mode) for mode in cleared.get("sync", ()) if mode in _PLAIN_MODES.values()]
    if hints:
        yield [Change("info", name) for name in _HINTS]


def fixes(change: Change, least: Test, tests: Sequence[Test], seen: Observations) -> int:
    """Returns how many of the tests pass once changed. It is 0 if any still fails, or most cannot be changed."""
    simplest = change.applied_to(least)
    # A call that overruns the heap does not always die of it, so its pass would prove nothing.
    if not simplest or crashed_in_the_allocator(seen.outcome(least)) or not seen.passes(simplest):
        return 0
    others = list(filter(None, map(change.applied_to, tests)))
    if 2 * len(others) <= len(tests) or any(map(seen.may_die, others)) or any(seen.failing(others)):
        return 0
    if not all(
        seen.passes_steadily(test) for test in (simplest, *others[:_MOST_REPEATED]) if not isinstance(test, Case)
    ):
        return 0  # a program may fail only with some timing
    return sum(map(seen.passes, others))
