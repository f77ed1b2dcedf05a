"""What a program uses, so that the page can count it in the cells and filters that it counts other cases in."""

from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.cases.case import Axes, Case
from rmacheck.cases.scripts import known_script
from rmacheck.script.syntax import ANY_CALL, ANY_OP, Script, Statement, Variation
from rmacheck.standard.tables import CALLS

SWAP_COLUMN = "CAS"


class Use(NamedTuple):
    """One kind of call on one kind of window. A window that takes no call has a use with only its kind."""

    window: str
    call: str | None = None
    column: str | None = None
    datatype: str | None = None


def column_of(call: str, op: str | None) -> str:
    """The grid's column: the operator, or for a call that has none, CAS, PUT or GET."""
    if op:
        return op
    return SWAP_COLUMN if call == "compare_and_swap" else call.removeprefix("r").upper()


def call_of(statement: Statement, variation: Variation) -> tuple[str, str | None] | None:
    """The RMA call that a statement makes, if it makes one, and its operator."""
    if statement.verb == "poll":
        return "fetch_and_op", "NO_OP"
    call = variation.get("call", "") if statement.verb == ANY_CALL else statement.verb
    if call not in CALLS:
        return None
    return call, variation.get("op") if statement.op == ANY_OP else statement.op


def _uses(script: Script, variation: Variation) -> Iterator[Use]:
    for plan in script.windows:
        window = plan.kind or variation.get("window", "")
        datatypes = {variable.name: variable.datatype or variation.get("datatype") for variable in plan.variables}
        yield Use(window)
        for statement in script.statements:
            if statement.place and statement.place.variable in datatypes and (call := call_of(statement, variation)):
                yield Use(window, call[0], column_of(*call), datatypes[statement.place.variable])


def _modes(statement: Statement) -> Iterator[str]:
    """The synchronisation modes that a statement is typical of."""
    verb, unchecked = statement.verb, "NOCHECK" in statement.flags
    if verb in ("fence", "lock_all") or verb.startswith("flush"):
        yield verb
    if verb == "fence" and statement.flags:
        yield "fence_asserted"
    elif verb == "lock_all" and unchecked:
        yield "lock_all_nocheck"
    elif verb == "test":
        yield "pscw_test"
    elif verb in ("post", "start"):
        yield "pscw"
        if unchecked:
            yield "pscw_nocheck"
    elif verb == "lock":
        yield "lock_exclusive" if "EXCLUSIVE" in statement.flags else "lock_shared"
        if unchecked:
            yield "lock_nocheck"


def program_uses(axes: Axes) -> list[Use]:
    """Empty if the run did not keep the program's steps."""
    script = known_script(axes.program or "")
    return list(dict.fromkeys(_uses(script, axes.named))) if script else []


def uses_of(case: Case) -> list[Use]:
    if case.axes.program:
        return program_uses(case.axes)
    return [Use(case.axes.window, case.call, column_of(case.call, case.op), case.datatype)]


def sync_modes(axes: Axes) -> list[str]:
    if not axes.program:
        return [axes.sync]
    script = known_script(axes.program)
    return list(dict.fromkeys(mode for each in script.statements for mode in _modes(each))) if script else []
