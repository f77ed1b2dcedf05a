"""Which clauses a case checks, and which one a given symptom breaks."""

from functools import cache

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.features import axes_features, kept_orderings
from rmacheck.cases.scripts import known_script, script_of
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, SYNC_MODES, Edition

_EVERY_VALID_CASE = ("ACC-FOOTPRINT", "MEM-PUBLISH", "MEM-OBSERVE", "WIN-FLAVORS", "PROG-COMPLETE", "ERR-SUCCESS")
_EVERY_PROGRAM = ("WIN-FLAVORS", "PROG-COMPLETE", "ERR-SUCCESS")
# Clauses that ride along with an axis value, but that a wrong value does not break.
_NEVER_LEADING = ("WIN-DYNAMIC", "WIN-ALIGN", "WIN-MODEL", "OPEN-CALL-MIX")
_BY_SYMPTOM = {
    "stray_write": "ACC-FOOTPRINT",
    "origin_changed": "ACC-FOOTPRINT",
    "hang": "PROG-COMPLETE",
    "wrong_tie": "LOC-TIE",
    "no_window": "WIN-FLAVORS",
    "misaligned": "WIN-ALIGN",
    "no_model": "WIN-MODEL",
    "callbacks": "REQ-MIX",
}


@cache
def _of_axes(suite: str, axes: Axes, pair: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The clauses that these axes exist to check, and those that they check in passing."""
    keys = [key for value in reversed(axes.described) for key in value.clauses]
    if suite == "ordering":
        subset = len(kept_orderings(axes.info)) < 4
        keys = [*(["ORD-SELF"] if axes.target == "self" else []), "ORD-SUBSET" if subset else "ORD-DEFAULT", *keys]
    elif suite == "atomicity":
        keys.append("ATOM-ELEMENT")
    if axes.count == 0:
        keys.append("ACC-COUNT-ZERO")
    if axes.count >= 1 << 31:
        keys.append("ACC-LARGE-COUNT")
    if suite == "requests":
        keys.append("REQ-LOCAL")
    passing = [*SYNC_MODES[axes.sync].clauses, *(key for key in keys if key in _NEVER_LEADING)]
    if axes_features(axes)["noncontiguous"] or axes.arguments.startswith("bottom"):
        keys.append("ACC-DERIVED")
        passing += ["ACC-DERIVED-PAIR"] if pair else []
    if suite == "sync":
        keys += SYNC_MODES[axes.sync].clauses
    return tuple(key for key in keys if key not in _NEVER_LEADING), tuple(passing)


@cache
def _combined(call: str, op: str | None, leading: tuple[str, ...], passing: tuple[str, ...]) -> tuple[str, ...]:
    own = [*(OPERATORS[op].clauses if op else []), *CALLS[call].clauses]
    return tuple(dict.fromkeys([*leading, *own, *passing, *_EVERY_VALID_CASE]))


def checked_clauses(case: Case) -> tuple[str, ...]:
    """Every clause that the case checks, the most particular first."""
    if case.axes.program:
        script = known_script(case.axes.program)
        return tuple(dict.fromkeys([*(script.rules if script and script.rules else ["MEM-OBSERVE"]), *_EVERY_PROGRAM]))
    leading, passing = _of_axes(case.suite, case.axes, DATATYPES[case.datatype].group == "pair")
    return _combined(case.call, case.op, leading, passing) if SUITES[case.suite].binding else leading


def broken_clause(case: Case, symptom: str) -> str:
    if case.axes.program:
        return _BY_SYMPTOM.get(symptom, checked_clauses(case)[0])
    leading, _ = _of_axes(case.suite, case.axes, False)
    if not SUITES[case.suite].binding:
        return leading[0]
    if symptom in _BY_SYMPTOM:
        return _BY_SYMPTOM[symptom]
    of_the_call = symptom in ("wrong_fetch", "no_fetch") or (symptom == "refused" and CALLS[case.call].single)
    if of_the_call and not leading and case.op != "NO_OP":
        return CALLS[case.call].clauses[0]
    return checked_clauses(case)[0]


def may_refuse_locks(case: Case, edition: Edition) -> bool:
    """USE-LOCK-MEMORY: a library may turn this case down."""
    axes = case.axes
    if axes.program:
        script = script_of(case)
        shared = any((window.kind or axes.window) == "shared" for window in script.windows)
        return shared and edition < (4, 0) and any(each.verb.startswith("lock") for each in script.statements)
    unportable = (axes.window, axes.memory) == ("create", "heap") or (axes.window == "shared" and edition < (4, 0))
    return unportable and SYNC_MODES[axes.sync].passive
