"""Which clauses a case checks, and which of them a given symptom breaks."""

from collections.abc import Iterable
from functools import cache

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.features import ORDERINGS, axes_features, kept_orderings
from rmacheck.cases.program_features import window_of
from rmacheck.cases.scripts import known_script, script_of
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, SYNC_MODES, Edition

Keys = tuple[str, ...]

_OF_EVERY_MATRIX_CASE = ("ACC-FOOTPRINT", "MEM-PUBLISH", "MEM-OBSERVE", "WIN-FLAVORS", "PROG-COMPLETE", "ERR-SUCCESS")
_OF_EVERY_PROGRAM = ("ACC-FOOTPRINT", "WIN-FLAVORS", "WIN-ALIGN", "PROG-COMPLETE", "ERR-SUCCESS")
# Some axis values check these clauses, but a wrong value does not break them.
_NEVER_LEADING = ("WIN-DYNAMIC", "WIN-ALIGN", "WIN-MODEL", "WIN-ATTRIBUTES", "OPEN-CALL-MIX")
# What a call and its operator must leave in the target and in the result.
_ABOUT_THE_CALL = {
    *(key for operator in OPERATORS.values() for key in operator.clauses),
    *(key for call in CALLS.values() for key in call.clauses if key != "REQ-LOCAL"),
}
# A call with a count of zero, or aimed at MPI_PROC_NULL, cannot show whether these hold.
_ABOUT_DATA = _ABOUT_THE_CALL | {
    "ACC-DERIVED",
    "ACC-DERIVED-PAIR",
    "PUT-GET-SIGNATURE",
    "ACC-ADDRESS",
    "WIN-DYNAMIC",
    "MEM-PUBLISH",
    "MEM-OBSERVE",
}
# With these addresses the data cannot move to an aligned byte, so the window's own alignment is checked.
_FIXED_ADDRESSES = ("first", "last", "small", "unit", "odd_unit")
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


def _for_the_call(keys: Iterable[str], atomic: bool) -> Keys:
    """Put and Get have a rule of their own for derived datatypes."""
    return tuple(key if atomic or key != "ACC-DERIVED" else "PUT-GET-SIGNATURE" for key in keys)


@cache
def _leading(suite: str, axes: Axes, atomic: bool) -> Keys:
    """The clauses that these axes exist to check, the most particular first."""
    keys = [key for value in reversed(axes.described) for key in value.clauses if key not in _NEVER_LEADING]
    if suite == "ordering":
        keys.insert(0, "ORD-DEFAULT" if len(kept_orderings(axes.info)) == len(ORDERINGS) else "ORD-SUBSET")
        if axes.target == "self":
            keys.insert(0, "ORD-SELF")
    elif suite == "atomicity":
        keys.append("ATOM-ELEMENT")
    if axes.count == 0:
        keys.append("ACC-COUNT-ZERO")
    if axes.count >= 1 << 31:
        keys.append("ACC-LARGE-COUNT")
    if suite == "requests":
        keys.append("REQ-LOCAL")
    if axes_features(axes)["noncontiguous"]:
        keys.append("ACC-DERIVED")
    if suite == "sync":
        keys += SYNC_MODES[axes.sync].clauses
    return _for_the_call(keys, atomic)


@cache
def _in_passing(axes: Axes) -> Keys:
    """The clauses that these axes check besides. One that they also exist to check may be among them."""
    keys = [key for value in reversed(axes.described) for key in value.clauses if key != "WIN-ALIGN"]
    if axes.window in ("allocate", "shared") and axes.address in _FIXED_ADDRESSES:
        keys.append("WIN-ALIGN")
    return (*SYNC_MODES[axes.sync].clauses, *keys)


@cache
def _combined(call: str, op: str | None, leading: Keys, in_passing: Keys, is_pair: bool, moves_data: bool) -> Keys:
    keys = [*leading, *(OPERATORS[op].clauses if op else []), *CALLS[call].clauses, *in_passing]
    if is_pair and "ACC-DERIVED" in leading:
        keys.append("ACC-DERIVED-PAIR")
    keys += _OF_EVERY_MATRIX_CASE
    if CALLS[call].effect(op) == "NO_OP":
        keys.remove("MEM-OBSERVE")  # there is no update to observe
    own = dict.fromkeys(_for_the_call(keys, CALLS[call].atomic))
    return tuple(key for key in own if moves_data or key not in _ABOUT_DATA)


def leading_clauses(case: Case) -> Keys:
    """The clauses that the case exists to check, beyond those of its call and operator."""
    if not case.axes.program:
        return _leading(case.suite, case.axes, CALLS[case.call].atomic)
    script = known_script(case.axes.program)
    return script.rules if script and script.rules else ("MEM-OBSERVE",)


def checked_clauses(case: Case) -> Keys:
    """Every clause that the case checks, the most particular first."""
    axes, leading = case.axes, leading_clauses(case)
    if axes.program:
        script = known_script(axes.program)
        windows = script.windows if script else ()
        asked = {
            "WIN-MODEL": any(window.exact for window in windows),
            "WIN-ATTRIBUTES": any(window.attributes for window in windows),
            "WIN-QUERY": any(script and script.queried_ranks(window) for window in windows),
            "WIN-INFO": any(window.first_info for window in windows),
        }
        return tuple(dict.fromkeys([*leading, *_OF_EVERY_PROGRAM, *filter(asked.get, asked)]))
    if not SUITES[case.suite].binding:
        return leading
    is_pair = DATATYPES[case.datatype].group == "pair"
    moves_data = axes.count > 0 and axes.target != "proc_null"
    return _combined(case.call, case.op, leading, _in_passing(axes), is_pair, moves_data)


def cited_clauses(case: Case, clause: str | None) -> Keys:
    """A result's `clauses`: those that its case checks, and then the one that excuses the library, if any does.

    `clause` is the result's own. An excuse such as QOI-RESOURCE could apply to any case, so only those that needed
    it cite it.
    """
    checked = checked_clauses(case)
    return checked if clause is None or clause in checked else (*checked, clause)


def broken_clause(case: Case, symptom: str) -> str:
    """The one of the case's checked clauses that this symptom breaks most plainly."""
    checked = checked_clauses(case)
    if not SUITES[case.suite].binding:
        return checked[0]
    if _BY_SYMPTOM.get(symptom) in checked:
        return _BY_SYMPTOM[symptom]
    if symptom == "wrong_answer" and (asked := [key for key in ("WIN-ATTRIBUTES", "WIN-QUERY") if key in checked]):
        return asked[0]
    if leading_clauses(case) or case.op == "NO_OP":
        return checked[0]
    call = CALLS[case.call]
    is_about_the_call = symptom in ("wrong_fetch", "no_fetch") or (symptom == "refused" and call.single)
    return call.clauses[0] if is_about_the_call and call.clauses else checked[0]


def is_circumstantial(key: str) -> bool:
    """Whether a case is charged to this clause for its circumstances, such as its synchronisation, and not its symptom.

    A broken operator fails under a fence too, and such a case is charged to SYNC-FENCE though the fence works.
    """
    return key not in (*_ABOUT_THE_CALL, "ACC-FOOTPRINT", "PROG-COMPLETE", "WIN-ALIGN", "WIN-MODEL", "WIN-ATTRIBUTES")


def may_refuse_locks(case: Case, edition: Edition) -> bool:
    """Whether USE-LOCK-MEMORY lets a library of this edition refuse the locks that the case takes."""
    axes = case.axes
    if axes.program:
        script = script_of(case)
        # A program that loads or stores another rank's memory gets its first values under a lock.
        locked = (
            window_of(script, each) for each in script.statements if each.verb.startswith("lock") or each.is_queried
        )
        return edition < (4, 0) and any((window.kind or axes.window) == "shared" for window in locked)
    unportable = (axes.window, axes.memory) == ("create", "heap") or (axes.window == "shared" and edition < (4, 0))
    return unportable and SYNC_MODES[axes.sync].passive
