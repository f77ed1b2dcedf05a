"""Takes a failing case to its least case. Those that come to the same one have one cause.

Leaving something out is safe: if the case still fails, it was not needed. Putting another window, type or operator in
may slide into another fault, so that is done only where the new case needs just what the old one did.
"""

import hashlib
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from rmacheck.cases.case import LAYOUT_AXES, Case
from rmacheck.cases.features import datatype_features
from rmacheck.diagnose import edits
from rmacheck.diagnose.edits import aspects, earlier, edited, value_of, varied
from rmacheck.diagnose.lab import DEADLY, WRONG, Lab
from rmacheck.diagnose.least_program import give_the_same_answer
from rmacheck.standard.tables import OPERATORS

Needs = frozenset[tuple[str, object]]
_MANY, _DERIVED = ("count", "many"), ("derived", True)
# What may make a case pass. A padded type seldom does, and is apt to crash.
_CURES = {"window": edits.WINDOWS, "datatype": edits.UNPADDED_TYPES, "op": edits.OPS}


def needs(case: Case) -> Needs:
    """Of a case that has no more than it needs. Which layout or count it takes may differ by type and window."""
    own = {_DERIVED if name in LAYOUT_AXES else (name, value) for name, value in aspects(case).items()}
    return frozenset(own | ({_MANY} if case.axes.count > 1 else {("count", 0)} if not case.axes.count else set()))


def identity(least: Case) -> str:
    """Without the count itself, which `diagnose` makes exact."""
    return least.id.replace(f"count={least.axes.count}", "count=many") if least.axes.count > 1 else least.id


def key_of(least: Case) -> str:
    return f"{least.op or 'cas'}-{least.datatype}-{hashlib.sha256(identity(least).encode()).hexdigest()[:6]}".lower()


def _are_kindred(a: Case, b: Case) -> bool:
    return all(datatype_features(case.datatype)["padded"] for case in (a, b)) and (
        datatype_features(a.datatype)["kind"] == datatype_features(b.datatype)["kind"]
    )


class Reducer:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._settled, self._canonical = cache(self._with_what_it_needs), cache(self._substituted)
        self._cure = cache(self._first_that_passes)
        self._on_the_way: set[Case] = set()
        self._models = defaultdict[str, list[Case]](list)  # what each datatype's failures came to, the plainest first

    def least(self, case: Case, way: str) -> Case | None:
        """Of a case that failed in this way. None if it fails only in a race."""
        models = self._models[case.datatype]
        guesses = filter(None, (edits.modelled_on(case, model) for model in models))
        plain = self._in_one_leap(case, way) if way in DEADLY else self._first_alike(case, way, guesses)
        if not (plain := plain or self._first_alike(case, way, edits.plainer_cases(case))):
            return None
        least = self._canonical(self._settled(plain))
        if least not in models:
            insort(models, least, key=lambda model: (len(aspects(model)), model.axes.count))
        return least

    def _in_one_leap(self, case: Case, way: str) -> Case | None:
        """Each step that still dies costs a launch, so the plainest operator, type and window are tried all at once."""
        moved = edited(case, op=edits.OPS[0], datatype=edits.TYPES[0], window=edits.WINDOWS[0])
        found = self._first_alike(case, way, edits.plainer_cases(moved)) if moved and not case.axes.contest else None
        return found if found and (aspects(found) or self._lab.way(found) == way) else None

    def _first_alike(self, case: Case, way: str | None, plainer: Iterable[Case]) -> Case | None:
        alike = (
            other
            for other in self._lab.failing(plainer)
            if self._lab.way(other) == way or self._have_the_same_cures(case, way, other)
        )
        return next(alike, None)

    def _have_the_same_cures(self, case: Case, way: str | None, plain: Case) -> bool:
        """A crash may be a wrong value that has grown, or another fault that merely meets it."""
        if case.axes.contest:
            return True  # what else goes wrong in a race shows nothing while one origin alone fails
        for name in _CURES:
            cure = self._cure(plain, name)
            changed = cure and edited(case, **{name: value_of(cure, name)})
            if changed and self._lab.way(changed) == way:
                return False
        return True

    def _first_that_passes(self, plain: Case, name: str) -> Case | None:
        others = (other for other in varied(plain, name, _CURES[name]) if name == "op" or self._lab.is_safe(other))
        return next(filter(self._lab.passes, others), None)

    def _with_what_it_needs(self, case: Case) -> Case:
        lab = self._lab
        case = next(lab.failing(edits.plainer_cases(case), lab.way(case)), case)
        for name in [name for name in aspects(case) if name not in LAYOUT_AXES]:
            case = self._first_alike(case, lab.way(case), edits.plainer_values(case, name)) or case
        return case

    def _substituted(self, case: Case) -> Case:
        self._on_the_way.add(case)
        try:
            lab, way = self._lab, self._lab.way(case)
            laid_out = map(self._settled, lab.failing(edits.plainer_layouts(case), way))
            # The short lists come first, so that few cases are left for the long ones.
            plainer = chain(
                (other for other in self._on(case, earlier(case, "window")) if needs(other) == needs(case)),
                self._with_other_ops(case),
                self._on_other_types(case),
                self._with_both_plainer(case),
                self._with_less_on_another_window(case),
                (other for other in laid_out if _DERIVED in needs(other)),
            )
            better = next((other for other in plainer if other not in self._on_the_way), None)
            return self._canonical(better) if better else case
        finally:
            self._on_the_way.remove(case)

    def _on(self, case: Case, others: list[Case]) -> Iterator[Case]:
        lab = self._lab
        safe = (other for other in others if lab.is_safe(other) or not lab.is_safe(case))
        return map(self._settled, lab.failing(safe, lab.way(case)))

    def _with_both_plainer(self, case: Case) -> Iterator[Case]:
        """Pair types have operators of their own, so neither can change alone."""
        if aspects(case) and OPERATORS[case.op or "SUM"].family == "location":
            plain = list(filter(None, [edited(case, op="SUM", datatype=edits.TYPES[0])]))
            yield from (other for other in self._on(case, plain) if needs(other) == needs(case))

    def _with_less_on_another_window(self, case: Case) -> Iterator[Case]:
        """A fault that takes a detour on one kind of window may show at once on another."""
        if self._lab.way(case) == WRONG and needs(case):
            for other in self._on(case, varied(case, "window", edits.WINDOWS)):
                if needs(other) < needs(case) and give_the_same_answer(self._lab, case, other):
                    yield other

    def _on_other_types(self, case: Case) -> Iterator[Case]:
        lab, way = self._lab, self._lab.way(case)
        longer = _MANY in needs(case) and _DERIVED not in needs(case) and way not in DEADLY
        counts = [case.axes.count, *[max(edits.LONG, case.axes.count)] * longer]
        others = (
            changed
            for other in earlier(case, "datatype")
            if way in DEADLY or self._lab.is_safe(other) or _are_kindred(case, other)
            for changed in varied(other, "count", [1] * _are_kindred(case, other) + counts)
        )
        for other in lab.failing(others):
            kindred = _are_kindred(case, other)
            if kindred or lab.way(other) == way:
                settled = self._settled(other)
                if needs(settled) ^ needs(case) <= ({_MANY} if kindred or _DERIVED in needs(case) else set()):
                    yield settled

    def _with_other_ops(self, case: Case) -> Iterator[Case]:
        way = self._lab.way(case)
        for other in self._lab.failing(earlier(case, "op"), way):
            settled = self._settled(other)
            if not needs(case) - {_MANY} <= needs(settled) or (_MANY in needs(case)) != (_MANY in needs(settled)):
                continue
            kin = OPERATORS[other.op or ""].family == OPERATORS[case.op or ""].family
            if kin or needs(case) or way in DEADLY or self._strike_the_same_types(case, other):
                yield settled

    def _strike_the_same_types(self, case: Case, other: Case) -> bool:
        """Unlike operators run unlike code, so it takes this much to call their faults one."""
        pairs = [
            (ours, theirs)
            for ours in varied(case, "datatype", edits.UNLIKE_TYPES)
            if self._lab.is_safe(ours) and (theirs := edited(other, datatype=ours.datatype))
        ]
        lab, way = self._lab, self._lab.way(case)
        lab.outcomes([each for pair in pairs for each in pair])
        return not any(lab.way(a) == way and lab.passes(b) for pair in pairs for a, b in (pair, pair[::-1]))
