"""The features of a whole program: those of each call, which `features` names, and what it uses between its calls.

A use is one word, such as `lock=after_NOCHECK`. Expectations and results list uses under the key `traits`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import product

from rmacheck.cases.case import AXES, LAYOUT_AXES, Axes, Case, info_keys, make_axes
from rmacheck.cases.features import Features, axes_features, count_class, features, item_features
from rmacheck.script.statements import CALL_VERBS, SYNC_VERBS
from rmacheck.script.syntax import Part, Script, Statement, WindowPlan, nested
from rmacheck.standard.recipe import recipes
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, OPERATORS, SYNC_MODES

Test = Case | Script  # a matrix case, or a program that leaves nothing open
Uses = frozenset[str]
# What a reduced program has when its fault needs nothing in particular, and the steps that only make a fault show.
INCIDENTAL = frozenset(
    ("call=accumulate", "call=get_accumulate", "op=SUM", "op=REPLACE", "type=signed32", "made_by=vector", "sync=fence")
) | {"store", "load", "pause", "barrier", "message", "win_sync", "wait_requests", "detach"}

_EPOCHS = {"fence": "fence", "post": "pscw", "start": "pscw", "lock": "lock", "lock_all": "lock_all"}
_MATRIX_MODES = {"fence": "fence", "start": "pscw", "lock": "lock_shared", "lock_all": "lock_all"}
_NAMED_BY_THEIR_VERB = (
    "poll",
    "store",
    "load",
    "attach",
    "detach",
    "pause",
    "barrier",
    "test",
    "wait_requests",
    "free",
)
_LEAST_COUNTS = {"count=several": 2, "count=many": 33, "count=hundreds": 200}
_MANY_TURNS = 33
_CHANGES_OF_INFO = {tuple(about.after.items()): name for name, about in AXES["info"].values.items() if about.after}
_AXES_USED = (
    "target_rank",
    "entry",
    "arguments",
    "address",
    "memory",
    "inquiry",
    "completion",
    "overlap",
    "thread_level",
    "fortran",
    "section",
    "section_of",
)


def parts_by_rank(script: Script) -> Iterator[tuple[int, Part]]:
    """Yields each part of each line once for every rank that takes it. A block's steps come one by one."""
    if not script.is_straight:
        for each in nested(script.lines):
            yield from product(each.line.ranks or range(script.ranks), [Part((each.statement,), each.part.times)])
        return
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


def _call_features(window: WindowPlan, call: Statement, mode: str, rank: int) -> Features:
    assert call.place
    target = "self" if call.place.rank == str(rank) else "peer"
    arguments = "large_result" if (call.result_count or 0) > count_of(call) else "plain"
    named = {"target": target, "arguments": arguments, "info": _CHANGES_OF_INFO.get(window.first_info, "default")}
    axes = make_axes({"window": window.kind, "sync": mode, "count": 1, **named})
    item = item_features("values", call.verb, call.op, datatype_of(window, call))
    count, layouts = count_of(call), {name: getattr(call, name) for name in LAYOUT_AXES}
    outermost = {f"{name}_by": recipes(text)[-1].make for name, text in layouts.items() if text != "plain"}
    return {
        **item,
        **axes_features(axes),
        **layouts,
        **outermost,
        **dict.fromkeys(("derived", "noncontiguous"), bool(outermost)),
        **{"count": count, "one": count == 1, "count_class": count_class(count), "bytes": count * item["size"]},
    }


def calls_of(test: Test, matters: Callable[[str, str | None, str], object] | None = None) -> Iterator[Features]:
    """Yields the features of each accumulate call, as the matrix case that is most like it would have them.

    `matters` saves time by ruling calls out by their name, operator and datatype.
    """
    if isinstance(test, Case):
        yield features(test)
        return
    modes: dict[tuple[int, str], str] = {}
    after_nocheck = set()
    for rank, part in parts_by_rank(test):
        for step in (step for step in part.statements if step.verb in _MATRIX_MODES or step.verb in CALLS):
            window, verb = window_of(test, step), step.verb
            if verb in _MATRIX_MODES:
                modes[rank, window.name] = "lock_exclusive" if "EXCLUSIVE" in step.flags else _MATRIX_MODES[verb]
            if verb.startswith("lock") and "NOCHECK" in step.flags:
                after_nocheck.add((rank, window.name))
            elif verb.startswith("lock") and (rank, window.name) in after_nocheck:
                modes[rank, window.name] = f"{verb}_after_nocheck"
            if verb in CALLS and (not matters or matters(verb, step.op, datatype_of(window, step))):
                yield _call_features(window, step, modes.get((rank, window.name), "fence"), rank)


@cache
def _used_by_operation(verb: str, op: str | None, datatype: str) -> Uses:
    element = usual_representation(datatype)
    found = {f"call={verb}", f"type={datatype if element.form == 'pair' else f'{element.kind}{8 * element.extent}'}"}
    if verb in CALLS and CALLS[verb].atomic and CALLS[verb].fetches:
        found.add("call=fetching")
    if op in OPERATORS:
        family = OPERATORS[op].family
        found.add(f"op={family if family in ('extremum', 'logical', 'bitwise', 'location') else op}")
    return frozenset(found)


def _used_by_buffers(count: int, layouts: Statement | Axes) -> Iterator[str]:
    if count == 0:
        yield "count=0"
    yield from (name for name, least in _LEAST_COUNTS.items() if count >= least)
    for key in LAYOUT_AXES:
        levels = recipes(getattr(layouts, key))
        for recipe in levels:
            yield from ("datatype=derived", f"{key}=derived", f"made_by={recipe.make}")
            if recipe.order != "forward":
                yield f"order={recipe.order}"
            if recipe.empty:
                yield "made_by=empty_member"
        if len(levels) > 1:
            yield "made_by=nesting"


def _used_by_syncs(syncs: list[Statement]) -> Iterator[str]:
    """`syncs` are one rank's synchronisation calls on one window."""
    epoch, locks_held, after_nocheck, first_groups = None, 0, False, dict[str, set[str]]()
    verbs = [sync.verb for sync in syncs]
    yield from (f"{verb}=again" for verb in _EPOCHS if verb != "fence" and verbs.count(verb) > 1)
    for sync in syncs:
        verb = sync.verb
        yield from (f"{verb}={flag}" for flag in sync.flags)
        locks_held += (verb == "lock") - (verb == "unlock")
        if locks_held > 1:
            yield "lock=several"
        if verb in ("post", "start") and len(sync.peers) != 1:
            yield f"{verb}={'several' if sync.peers else 'nobody'}"
        if verb in ("post", "start") and first_groups.setdefault(verb, set(sync.peers)) != set(sync.peers):
            yield f"{verb}=changing"
        if verb.startswith("lock") and "NOCHECK" in sync.flags:
            after_nocheck = True
        elif verb.startswith("lock") and after_nocheck:
            yield "lock=after_NOCHECK"
        if verb in _EPOCHS:
            if epoch not in (None, _EPOCHS[verb]):
                yield f"{epoch}>{_EPOCHS[verb]}"
            epoch = _EPOCHS[verb]
            yield f"sync={epoch}"
        if verb.startswith("flush"):
            yield from (verb, "flush=all_targets") if verb.endswith("_all") else (verb,)


@cache
def uses_of_mode(mode: str) -> Uses:
    steps = SYNC_MODES[mode].steps
    found = {"test" for step in steps if step.action == "test"}
    for who in ("origin", "target"):
        syncs = [
            Statement(step.action, peers=("peer",), flags=tuple(word for word in step.arguments if word != "SHARED"))
            for step in steps
            if step.who in (who, "all") and step.action in SYNC_VERBS
        ]
        found.update(_used_by_syncs(syncs))
    return frozenset(found)


@lru_cache(maxsize=1 << 14)
def _used_by_axes(axes: Axes) -> Uses:
    found = {f"window={axes.window}", *_used_by_buffers(axes.count, axes), *uses_of_mode(axes.sync)}
    found |= {f"info={key}" for key in info_keys(axes.info)}
    found |= {f"{name}={axes.named[name]}" for name in (*_AXES_USED, "target") if name in axes.named}
    flags = {
        "datatype=derived": axes_features(axes)["noncontiguous"],
        f"calls={axes.order}": axes.order != "none",
        "calls=in_turn": axes.order != "none",
        f"info={axes.info}": axes.info in AXES["info"].values and AXES["info"].values[axes.info].after,
        "calls=pending": axes.pending,
        "contention": axes.contest,
        "threads": axes.contest == "threads",
    }
    return frozenset(found | {name for name, holds in flags.items() if holds})


def _used_by_set_up(script: Script) -> Iterator[str]:
    yield from (f"ranks={least}+" for least in (3, 4) if script.ranks >= least)
    if script.threaded:
        yield "thread_level=multiple"
    if any(len(line.parts) > 1 for line in script.lines):
        yield "threads"
    if script.trials:
        yield "contention"
    if len(script.windows) > 1:
        yield "windows=several"
    for window in script.windows:
        yield f"window={window.kind}"
        yield from (f"info={key}" for key, _ in window.info)
        if window.first_info:
            yield f"info={_CHANGES_OF_INFO[window.first_info]}" if window.first_info in _CHANGES_OF_INFO else "set_info"
        if window.attributes:
            yield "inquiry=attributes"
        if window.ranks:
            yield "communicator=own"
        if window.exact:
            yield "address=small"
        if window.unified:
            yield "model=unified"


def _used_by_step(script: Script, step: Statement, rank: int) -> Iterator[str]:
    if step.verb in CALL_VERBS and step.place:
        yield from _used_by_operation(step.verb, step.op, datatype_of(window_of(script, step), step))
        yield from _used_by_buffers(count_of(step), step)
        if (step.result_count or 0) > count_of(step):
            yield "arguments=large_result"
        if step.place.rank in (str(rank), "self"):
            yield "target=self"
    elif step.is_queried:
        yield from (step.verb, "inquiry=shared_query")
    elif step.verb == "receive":
        yield from ("message", "message=polled") if step.by else ("message",)
    elif step.verb == "sync":
        yield "win_sync"
    elif step.verb in _NAMED_BY_THEIR_VERB:
        yield step.verb


def uses_of(test: Test) -> Uses:
    if isinstance(test, Case):
        return _used_by_operation(test.call, test.op, test.datatype) | _used_by_axes(test.axes)
    found = set(_used_by_set_up(test))
    syncs = defaultdict[tuple[int, str], list[Statement]](list)
    for rank, part in parts_by_rank(test):
        if part.times > 1:
            found.update(("repeat", "repeat=many") if part.times >= _MANY_TURNS else ("repeat",))
        for step in part.statements:
            found.update(_used_by_step(test, step, rank))
            if step.verb in SYNC_VERBS:
                syncs[rank, step.on or ""].append(step)
    return frozenset(found.union(*map(_used_by_syncs, syncs.values())))


def has_all(uses: Uses, wanted: Iterable[str]) -> bool:
    """A wanted word may give a choice, as `window=create|dynamic` does."""

    def has(word: str) -> bool:
        name, _, values = word.partition("=")
        return word in uses or ("|" in values and any(f"{name}={value}" in uses for value in values.split("|")))

    return all(map(has, wanted))
