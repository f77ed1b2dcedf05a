"""Names what a program uses. Coverage, and the faults to avoid, are written in these names."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

from rmacheck.script.statements import CALL_VERBS, SYNC_VERBS
from rmacheck.script.syntax import Part, Script, Statement, WindowPlan
from rmacheck.standard import layout
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import OPERATORS, RMA_CALLS

Traits = frozenset[str]
_MODES = {"fence": "fence", "post": "pscw", "start": "pscw", "lock": "lock", "lock_all": "lock_all"}
_OWN_NAMES = ("poll", "store", "load", "attach", "detach", "pause", "barrier", "test", "sync", "wait_requests", "free")
_COUNTS = {"count=several": 2, "count=many": 33, "count=hundreds": 200}  # each by its least
_MANY_TURNS = 33


def taken(script: Script) -> Iterator[tuple[int, Part]]:
    """Each rank's parts, in its own order."""
    for line in script.lines:
        yield from product(line.ranks or range(script.ranks), line.parts)


def window_of(script: Script, statement: Statement) -> WindowPlan:
    if len(script.windows) == 1:
        return script.windows[0]
    variable = statement.place and statement.place.variable
    named = (
        window
        for window in script.windows
        if window.name == statement.on or any(each.name == variable for each in window.variables)
    )
    return next(named, script.windows[0])


def datatype_of(window: WindowPlan, statement: Statement) -> str:
    assert statement.place
    return next(each.datatype for each in window.variables if each.name == statement.place.variable) or "INT"


def count_of(statement: Statement) -> int:
    return max(len(statement.values), 1) if statement.count is None else statement.count


@cache
def _of_operation(verb: str, op: str | None, datatype: str) -> Traits:
    element = usual_representation(datatype)
    found = {f"call={verb}", f"type={datatype if element.form == 'pair' else f'{element.kind}{8 * element.extent}'}"}
    if verb in RMA_CALLS and verb != "get" and RMA_CALLS[verb].fetches:
        found.add("call=fetching")
    if op in OPERATORS:
        family = OPERATORS[op].family
        found.add(f"op={family if family in ('extremum', 'logical', 'bitwise', 'location') else op}")
    return frozenset(found)


def _of_call(statement: Statement, datatype: str, rank: int) -> Iterator[str]:
    assert statement.place
    yield from _of_operation(statement.verb, statement.op, datatype)
    if statement.place.rank in (str(rank), "self"):
        yield "target=self"
    if (count := count_of(statement)) != 1:
        yield from (name for name, least in _COUNTS.items() if count >= least) if count else ["count=0"]
    for key in ("layout", "origin_layout", "result_layout"):
        if recipes := layout.recipes(getattr(statement, key)):
            yield from (f"{key}=derived", *(f"made_by={recipe.make}" for recipe in recipes))
            yield from (f"order={recipe.order}" for recipe in recipes if recipe.order != "forward")
            yield from ["made_by=nesting"] * (len(recipes) > 1)
            yield from ("made_by=empty_member" for recipe in recipes if recipe.empty)


def _of_sequence(syncs: list[Statement]) -> Iterator[str]:
    """One rank's synchronisation calls on one window."""
    mode, held, unchecked, groups = None, 0, False, dict[str, tuple[str, ...]]()
    verbs = [sync.verb for sync in syncs]
    yield from (f"{verb}=again" for verb in _MODES if verb != "fence" and verbs.count(verb) > 1)
    for sync in syncs:
        verb = sync.verb
        for flag in sync.flags:
            yield f"{verb}={flag}"
        held += (verb == "lock") - (verb == "unlock")
        if held > 1:
            yield "lock=several"
        if verb in ("post", "start"):
            yield from [f"{verb}={'several' if sync.peers else 'nobody'}"] * (len(sync.peers) != 1)
            yield from [f"{verb}=changing"] * ({*groups.setdefault(verb, sync.peers)} != {*sync.peers})
        if verb.startswith("lock"):
            yield from ["lock=after_NOCHECK"] * (unchecked and "NOCHECK" not in sync.flags)
            unchecked |= "NOCHECK" in sync.flags
        if verb in _MODES:
            yield from [f"{mode}>{_MODES[verb]}"] * (mode not in (None, _MODES[verb]))
            mode = _MODES[verb]
            yield f"sync={mode}"


def traits_of(script: Script) -> Traits:
    found = {f"ranks={least}+" for least in (3, 4) if script.ranks >= least}
    found |= {"thread_level=multiple"} if script.threaded else set()
    found |= {"threads" for line in script.lines if len(line.parts) > 1}
    found |= {"windows=several"} if len(script.windows) > 1 else set()
    for window in script.windows:
        found |= {f"window={window.kind}", *(f"info={key}" for key, _ in window.info)}
        found |= {name for name, has in (("communicator=own", window.ranks), ("model=unified", window.unified)) if has}
    syncs = defaultdict[tuple[int, str], list[Statement]](list)
    for rank, (statements, times) in taken(script):
        if times > 1:
            found.update(["repeat", "repeat=many"][: 1 + (times >= _MANY_TURNS)])
        for statement in statements:
            verb = statement.verb
            if verb in CALL_VERBS:
                found.update(_of_call(statement, datatype_of(window_of(script, statement), statement), rank))
            elif verb in SYNC_VERBS:
                syncs[rank, statement.on or ""].append(statement)
            elif verb == "receive":
                found.update(["message", "message=polled"][: 1 + bool(statement.by)])
            if verb in _OWN_NAMES or verb.startswith("flush"):
                found.add("win_sync" if verb == "sync" else verb)
    return frozenset(found.union(*map(_of_sequence, syncs.values())))
