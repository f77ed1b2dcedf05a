"""Which cases are held back, because each would cost a launch and tell nothing new."""

from rmacheck.model.case import Case
from rmacheck.model.features import count_class
from rmacheck.model.selection import simplicity
from rmacheck.model.verdict import Outcome
from rmacheck.results.expectations import Entry


def _family(case: Case) -> tuple[str, str, str]:
    return case.datatype, case.axes.window, count_class(case.axes.count)


def _particulars(case: Case) -> set[str]:
    """The axes that are not at their defaults, and the synchronisation mode if that is what the case is about."""
    _, sync, _, *others = case.axes.text.split(",")
    return {*others, sync} if case.suite == "sync" and not others else set(others)


def _held(cause: Case, reason: str) -> Outcome:
    return {"verdict": "not-run", "detail": f"held back: {reason}", "cause": cause.id}


class HeldBack:
    def __init__(self) -> None:
        self._by_family: dict[tuple[str, str, str], list[tuple[set[str], Outcome]]] = {}
        self._by_case: dict[Case, Outcome] = {}

    def hold_family(self, cause: Case, reason: str) -> None:
        """Any operator and call with its datatype, window and count class, and all of its particulars."""
        self._by_family.setdefault(_family(cause), []).append((_particulars(cause), _held(cause, reason)))

    def hold_cases(self, cases: list[Case], cause: Case, entry: Entry) -> None:
        self._by_case |= dict.fromkeys(cases, _held(cause, f"its family is expected to {entry.outcome}"))

    def outcome(self, case: Case) -> Outcome | None:
        if held := self._by_case.get(case):
            return held
        causes = self._by_family.get(_family(case), ()) if self._by_family else ()
        return next((outcome for particulars, outcome in causes if particulars <= _particulars(case)), None)


def deadly_families(entries: list[Entry], cases: list[Case]) -> list[tuple[Entry, Case, list[Case]]]:
    """For each entry that expects a crash or a hang: the one case that stands for it, and all that it covers."""
    families = []
    for entry in (entry for entry in entries if entry.deadly):
        if covered := list(filter(entry.covers, cases)):
            example = entry.example if entry.example and entry.example in covered else min(covered, key=simplicity)
            families.append((entry, example, covered))
    return families
