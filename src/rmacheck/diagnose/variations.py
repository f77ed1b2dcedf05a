"""Changes one thing at a time in a least case, and finds the counts at which its fault begins and ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case
from rmacheck.cases.features import datatype_features
from rmacheck.diagnose import edits
from rmacheck.diagnose.edits import aspects, edited, value_of, varied
from rmacheck.diagnose.lab import DEADLY, Lab
from rmacheck.diagnose.reduction import Reducer, identity
from rmacheck.results.titles import Bounds, Split
from rmacheck.standard.tables import CALLS

_USUAL_MODES = ("fence", "pscw", "lock_exclusive", "lock_shared", "lock_all")
_EACH_COUNT_UP_TO = 64


@dataclass
class Survey:
    least: Case
    rows: dict[str, Split] = field(default_factory=dict)
    bounds: Bounds = field(default_factory=Bounds)


def _one_type_of_each_kind(own: str) -> list[str]:
    """And those that are laid out like its own."""
    sort = {name: [datatype_features(name)[key] for key in ("kind", "size")] for name in edits.TYPES}
    firsts = {kind: name for name, (kind, _) in reversed(sort.items())}.values()
    return [name for name in edits.TYPES if name in firsts or sort[name] == sort[own]][:14]


def _choices(least: Case, *, deadly: bool) -> Iterator[tuple[str, list[Any]]]:
    own = aspects(least)
    yield "op", edits.OPS
    yield "datatype", _one_type_of_each_kind(least.datatype) if deadly else edits.TYPES
    yield "window", edits.WINDOWS
    yield "call", [call for call in CALLS if not CALLS[call].groups or not least.op]
    yield "sync", list(_USUAL_MODES)
    yield "target", ["peer", "self"]
    for name in (name for name in own if name not in ("call", "sync", "target")):
        yield name, ["plain", *edits.LAYOUTS] if name in LAYOUT_AXES and not deadly else [AXES[name].default]


class Surveyor:
    def __init__(self, lab: Lab, reducer: Reducer, *, thorough: bool) -> None:
        """Unless it is `thorough`, it tries nothing that is likely to cost a launch."""
        self._lab, self._reducer, self._thorough = lab, reducer, thorough

    def _row(self, least: Case, name: str, values: list[Any]) -> Split:
        lab, way = self._lab, self._lab.way(least)
        cases = varied(least, name, dict.fromkeys([value_of(least, name), *values]))
        if not self._thorough:
            as_safe = name != "datatype" and not lab.is_safe(least)
            cases = [case for case in cases if lab.seen(case) or (way not in DEADLY and (as_safe or lab.is_safe(case)))]
        lab.outcomes(cases)

        def has_this_fault(case: Case) -> bool:
            if not (seen := lab.way(case)) or way in DEADLY or name not in ("op", "datatype", "window"):
                return seen == way
            other = self._reducer.least(case, seen)
            return other is not None and identity(other) == identity(least)

        return Split(
            [
                value_of(case, name)
                for case in cases
                if value_of(case, name) == value_of(least, name) or has_this_fault(case)
            ],
            [value_of(case, name) for case in cases if lab.passes(case)],
        )

    def _edge(self, fails: Callable[[int], bool | None], failing: int, passing: int) -> int | None:
        """The failing count next to a passing one. None if some count in between cannot be tried."""
        while abs(failing - passing) > 1:
            middle = (failing + passing) // 2
            if (failed := fails(middle)) is None:
                return None
            failing, passing = (middle, passing) if failed else (failing, middle)
        return failing

    def _counts(self, survey: Survey) -> None:
        lab, least, row = self._lab, survey.least, Split([], [])
        own, deadly = least.axes.count, lab.way(least) in DEADLY

        def fails(count: int) -> bool | None:
            case = edited(least, count=count)
            if not case or (deadly and not self._thorough and not lab.seen(case)):
                return None
            failed = bool(lab.way(case)) if lab.way(case) or lab.passes(case) else None
            if failed is not None and count not in row.fails + row.passes:
                (row.fails if failed else row.passes).append(count)
            return failed

        fails(own)
        below = [count for count in edits.counts_up_to(own)[:-1] if fails(count) is False]
        low = self._edge(fails, own, below[-1]) if below else None
        high, reached = None, own
        # A type that kills is apt to do so in a longer call.
        if own and (self._thorough or lab.is_safe(least)):
            for rung in (rung for rung in edits.RUNGS if rung > own and (rung == edits.LONG or not deadly)):
                if (failed := fails(rung)) is False:
                    high = self._edge(fails, reached, rung)
                if not failed or (lab.way(edited(least, count=rung) or least) in DEADLY and not deadly):
                    break
                reached = rung
        if high and high <= _EACH_COUNT_UP_TO and not deadly and not all(map(fails, range(low or own, high))):
            high = None  # it comes and goes
        survey.rows["count"] = Split(sorted(row.fails), sorted(row.passes))
        survey.bounds = Bounds(low, high, own)
        survey.least = (low and edited(least, count=low)) or least

    def survey(self, least: Case) -> Survey:
        survey = Survey(least)
        for name, values in _choices(least, deadly=self._lab.way(least) in DEADLY):
            survey.rows[name] = self._row(least, name, values)
        self._counts(survey)
        return survey
