"""Finds changes that make a least case pass, and checks what else each does."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from rmacheck.cases.case import AXES, Case
from rmacheck.diagnose import edits
from rmacheck.diagnose.edits import edited, value_of, varied
from rmacheck.diagnose.lab import WRONG, Lab, way_of
from rmacheck.diagnose.switches import Setting
from rmacheck.diagnose.variations import Survey
from rmacheck.errors import RunError
from rmacheck.exchange.errands import Errand
from rmacheck.results.run import Result, Workaround
from rmacheck.results.sentence import listing, word
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, SUITES

Change = tuple[str, Any]
LabWith = Callable[[list[Setting]], Lab]
_AT_ONCE, _FOR_A_CHANGE, _OTHERS = 16, 400, 500
_SAYS = {
    "window": "Use a {} window.",
    "call": "Use {}.",
    "sync": "Synchronise by {}.",
    "datatype": "Use MPI_{}, which holds the same values.",
    "info": "Give the window the info {}.",
}


def sample_of(results: list[Result]) -> list[Case]:
    """Of the cases that passed: the first for each operator, type and window, and some of the rest."""
    passed = [
        case
        for case, outcome in results
        if outcome["verdict"] == "pass" and SUITES[case.suite].binding
        if not (case.axes.program or case.axes.contest or case.axes.threaded) and case.axes.count <= edits.LONG
    ]
    moving = (case for case in reversed(passed) if case.axes.count and case.axes.target == "peer")
    firsts = {(case.op, case.datatype, case.axes.window): case for case in moving}
    return list(
        dict.fromkeys([*reversed(firsts.values()), *random.Random(0).sample(passed, min(_OTHERS, len(passed)))])
    )


def changes_that_cure(lab: Lab, survey: Survey, *, thorough: bool) -> Iterator[Change]:
    """At most one of each kind. Each leaves what the call does as it was."""
    least = survey.least
    element = usual_representation(least.datatype)
    stands_in: dict[str, Callable[[Any], bool]] = {
        "window": lambda kind: kind != "shared",  # which serves one host only
        "call": lambda call: bool(least.op) and CALLS[call].fetches >= CALLS[least.call].fetches,
        "sync": lambda _: True,
        "datatype": lambda name: usual_representation(name) == element,
    }
    for name, suits in stands_in.items():
        yield from [(name, value) for value in survey.rows[name].passes if suits(value)][:1]
    hinted = varied(
        least, "info", [name for name in AXES["info"].values if "order_" not in name or name == "order_none"]
    )
    if thorough and (cured := next(filter(lab.passes, hinted), None)):
        yield "info", cured.axes.info


def described(change: Change) -> Workaround:
    name, value = change
    keys = ", ".join(f"{key}={text}" for key, text in AXES["info"].values[value].keys.items()) if name == "info" else ""
    return {"says": _SAYS[name].format(keys or word(name, value))}


def described_setting(setting: Setting) -> Workaround:
    return {"says": f"Set {'='.join(setting)}.", "settings": ["=".join(setting)]}


def _in_words(cases: list[Case]) -> str:
    ops, types = (Counter(word(name, value_of(case, name)) for case in cases) for name in ("op", "datatype"))
    return f"{listing([op for op, _ in ops.most_common()])} on {listing([name for name, _ in types.most_common()])}"


def _effects(before: Lab, after: Lab, cases: list[Case | None], pairs: list[tuple[Case, Case]]) -> Workaround:
    """`cases` are the finding's, once changed. `pairs` are cases that passed, each with what it becomes."""
    tried = [case for case in cases if case and not case.axes.algorithm]
    fixes = sum(outcome["verdict"] == "pass" for outcome in after.outcomes(tried))
    outcomes = after.outcomes([new for _, new in pairs])
    broken = [new for (_, new), outcome in zip(pairs, outcomes) if way_of(outcome)]
    effects = Workaround(says="", fixes=fixes, of=len(cases), breaks=len(broken), sampled=len(pairs))
    if broken:
        effects["broken"] = _in_words(broken)
    if sound := [pair for pair, outcome in zip(pairs, outcomes) if outcome["verdict"] == "pass"]:
        seconds = []
        for lab, side in zip((before, after), zip(*sound)):
            for idle in {before, after} - {lab}:
                idle.close()  # one job at a time
            seconds.append(min(lab.seconds(list(side)) for _ in range(3)))
        effects["slowdown"] = round(seconds[1] / seconds[0], 2)
    return effects


def checked_change(lab: Lab, change: Change, least: Case, cases: list[Case], sample: list[Case]) -> Workaround:
    name, value = change

    def changed(case: Case) -> Case | None:
        suits = name != "datatype" or usual_representation(case.datatype) == usual_representation(value)
        suits &= name != "call" or (bool(case.op) and CALLS[value].fetches >= CALLS[case.call].fetches)
        return edited(case, **{name: value}) if suits else None

    alike = [case for case in sample if value_of(case, name) == value_of(least, name) and lab.is_safe(case)]
    pairs = [(case, new) for case in alike[:: 1 + len(alike) // _FOR_A_CHANGE] if (new := changed(case))]
    return _effects(lab, lab, list(map(changed, cases)), pairs) | described(change)


def checked_setting(lab: Lab, under: Lab, setting: Setting, cases: list[Case], sample: list[Case]) -> Workaround:
    """`under` has the setting."""
    lab.close()
    with closing(under):
        effects = _effects(
            lab, under, [case for case in cases if not case.axes.program], [(case, case) for case in sample]
        )
    return effects | described_setting(setting)


class SettingsSearch:
    """Flips many settings at once, and halves those that cure something or break the library."""

    def __init__(self, lab_with: LabWith, sound: list[Errand], tick: Callable[[], None]) -> None:
        """The errands `sound` tell whether the library still works."""
        self._lab_with, self._sound, self._tick = lab_with, sound, tick
        self.cures: dict[str, list[Setting]] = {}

    def _cured(self, settings: list[Setting], failing: dict[str, Errand]) -> dict[str, Errand] | None:
        """None if the library does not work with them."""
        self._tick()
        with closing(self._lab_with(settings)) as lab:
            try:
                # A cure may give wrong values elsewhere, which its check reports. In a group, they could hide a cure.
                for outcome in lab.run(self._sound, keep_going=True):
                    if outcome["verdict"] != "pass" and (len(settings) > 1 or way_of(outcome) != WRONG):
                        return None
                return {key: errand for key, errand in failing.items() if _always_passes(lab, errand)}
            except RunError:
                return None

    def _halve(self, settings: list[Setting], failing: dict[str, Errand]) -> None:
        cured = self._cured(settings, failing)
        if len(settings) == 1:
            for key in cured or ():
                self.cures.setdefault(key, []).append(settings[0])
        elif cured != {}:
            for half in (settings[: len(settings) // 2], settings[len(settings) // 2 :]):
                self._halve(half, cured or failing)

    def search(self, settings: list[Setting], failing: dict[str, Errand]) -> None:
        for start in range(0, len(settings), _AT_ONCE):
            self._halve(settings[start : start + _AT_ONCE], failing)


def _always_passes(lab: Lab, errand: Errand) -> bool:
    return all(outcome["verdict"] == "pass" for outcome in lab.run([errand] * 3))
