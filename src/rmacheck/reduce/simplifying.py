"""The passes that make a program's settings, calls and arguments plainer. Not all that they yield is valid."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from rmacheck.cases.case import LAYOUT_AXES
from rmacheck.cases.program_features import count_of, parts_by_rank, window_of
from rmacheck.reduce.cuts import changed, tidied
from rmacheck.script.statements import CALL_VERBS
from rmacheck.script.syntax import WINDOW_KINDS, Line, Part, Script, Statement, Variable, WindowPlan
from rmacheck.standard import layout
from rmacheck.standard.recipe import layout_name
from rmacheck.standard.representation import Value
from rmacheck.standard.tables import OPERATORS

_ASPECTS = (*LAYOUT_AXES, "call", "operands", "count", "flags", "settings")
_USUAL_TYPES = ("INT", "INT64_T", "UNSIGNED", "UINT64_T", "INT8_T", "DOUBLE", "2INT", "DOUBLE_INT")
_PLAINER_SYNC = {"test": "wait"}
_PLAINER_CALLS = {
    **dict.fromkeys(("raccumulate", "get_accumulate", "put"), ("accumulate",)),
    **dict.fromkeys(("rget_accumulate", "fetch_and_op", "compare_and_swap"), ("accumulate", "get_accumulate")),
    "get": ("get_accumulate",),
    "rput": ("put",),
    "rget": ("get",),
}


def _with_window(script: Script, old: WindowPlan, new: WindowPlan) -> Script:
    return replace(script, windows=tuple(new if window is old else window for window in script.windows))


def _without_key(window: WindowPlan, gone: str) -> WindowPlan:
    info, first_info = (tuple(entry for entry in keys if entry[0] != gone) for keys in (window.info, window.first_info))
    return window._replace(info=info, first_info=first_info)


def plainer_settings(script: Script) -> Iterator[Script]:
    yield from (replace(script, multiple=False), replace(script, trials=0))
    for window in script.windows:
        others = [window._replace(info=(), first_info=()), window._replace(first_info=())]
        others += [window._replace(ranks=None), window._replace(unified=False)]
        others += [window._replace(exact=False), window._replace(attributes=False)]
        others += [_without_key(window, key) for key, _ in window.info]
        yield from (_with_window(script, window, other) for other in others)


def plainer_loops(script: Script) -> Iterator[Script]:
    for at, line in enumerate(script.lines):
        others = [[Line(line.ranks, (part,)) for part in line.parts]] if len(line.parts) > 1 else []
        for number, part in enumerate(line.parts):
            before, after = line.parts[:number], line.parts[number + 1 :]
            shorter = [part._replace(times=times) for times in (1, part.times // 2, part.times * 7 // 8) if times]
            shorter.append(part._replace(statements=part.statements[:1]))
            others += [[Line(line.ranks, (*before, other, *after))] for other in shorter if other != part]
        if len(line.parts) == 1 and line.parts[0].times == 1 and len(steps := line.parts[0].statements) > 1:
            others.append([Line(line.ranks, (Part((step,)),)) for step in steps])
        yield from (replace(script, lines=(*script.lines[:at], *lines, *script.lines[at + 1 :])) for lines in others)


def _with_count(step: Statement, count: int) -> Statement:
    return step._replace(
        count=None if count == 1 else count, values=step.values[:count] if count < 2 else step.values[:1]
    )


def _as_call(step: Statement, verb: str) -> Statement:
    if verb in ("put", "get"):
        return step._replace(verb=verb)
    op = step.op or ("NO_OP" if step.verb == "get" else "REPLACE")
    return step._replace(
        verb=verb, op=op, compare=None, result_layout="plain" if verb == "accumulate" else step.result_layout
    )


def _plainer_steps(step: Statement) -> Iterator[Statement]:
    yield step._replace(flags=())
    yield from (step._replace(flags=tuple(flag for flag in step.flags if flag != gone)) for gone in step.flags)
    yield step._replace(by=None, verb=_PLAINER_SYNC.get(step.verb, step.verb))
    if step.verb not in CALL_VERBS or not step.place:
        return
    yield step._replace(result_count=None)
    yield from (step._replace(**{key: "plain"}) for key in LAYOUT_AXES)  # type: ignore[arg-type]
    count = count_of(step)
    yield from (_with_count(step, fewer) for fewer in (1, 2, count // 2, count * 7 // 8) if 0 < fewer < (count or 2))
    yield from (_as_call(step, verb) for verb in _PLAINER_CALLS.get(step.verb, ()))
    if step.op and step.op != "SUM":
        yield step._replace(op="SUM", values=(1,))
    yield step._replace(place=step.place._replace(first=0))


def _related_steps(step: Statement) -> Iterator[Statement]:
    if step.op:
        family = OPERATORS[step.op].family
        yield step._replace(op=next(name for name, about in OPERATORS.items() if about.family == family))
    for key in (key for key in LAYOUT_AXES if getattr(step, key) not in ("plain", "vector")):
        levels = getattr(step, key).removesuffix("+").split("+")
        names = ["vector", *(layout_name(f"{level}+") for level in levels if len(levels) > 1)]
        yield from (step._replace(**{key: name}) for name in names)  # type: ignore[arg-type]


def _each_step(script: Script, others: Callable[[Statement], Iterator[Statement]]) -> Iterator[Script]:
    def swapped(at: int, old: Statement, new: Statement, position: int, step: Statement) -> Statement:
        return new if (position, step) == (at, old) else step

    for at, line in enumerate(script.lines):
        for old in (step for part in line.parts for step in part.statements):
            yield from (changed(script, partial(swapped, at, old, new)) for new in others(old) if new != old)


def plainer_throughout(script: Script) -> Iterator[Script]:
    """Tries the changes that are valid only when all ranks make them."""

    def without_flag(gone: str, _: int, step: Statement) -> Statement:
        return step._replace(flags=tuple(flag for flag in step.flags if flag != gone))

    yield changed(script, lambda _, step: step._replace(by=None))
    for flag in sorted({flag for step in script.statements for flag in step.flags}):
        yield changed(script, partial(without_flag, flag))
    yield changed(script, lambda _, step: step._replace(op="SUM", values=(1,)) if step.op and step.values else step)
    yield changed(script, lambda _, step: _with_count(step, 1) if step.verb in CALL_VERBS else step)


def plainer_steps(script: Script) -> Iterator[Script]:
    return _each_step(script, _plainer_steps)


def related_steps(script: Script) -> Iterator[Script]:
    """Tries the first operator of the same family, and a vector or one level in place of a layout."""
    return _each_step(script, _related_steps)


def retyped(script: Script, old: Variable, datatype: str, *, afresh: bool) -> Script:
    """`afresh` also gives it new values, for those that the other type cannot hold."""

    def change(_: int, step: Statement) -> Statement:
        if not (afresh and step.place and step.place.variable == old.name and step.values):
            return step
        op = "SUM" if step.op not in (None, "REPLACE") else step.op
        return step._replace(
            op=op, values=(100 if step.verb == "store" else 1,), compare=None if step.compare is None else 10
        )

    window = next(window for window in script.windows if old in window.variables)
    initial: tuple[Value, ...] = (10,) if afresh else old.initial
    variables = tuple(
        old._replace(datatype=datatype, initial=initial) if each == old else each for each in window.variables
    )
    return changed(_with_window(script, window, window._replace(variables=variables)), change)


def plainer_variables(script: Script) -> Iterator[Script]:
    for window in script.windows:
        for old in window.variables:
            if old.datatype != "INT":
                yield from (retyped(script, old, "INT", afresh=afresh) for afresh in (True, False))
            for length in (
                length for length in (1, 2, old.length // 2, old.length * 7 // 8) if 0 < length < old.length
            ):
                variables = tuple(old._replace(length=length) if each is old else each for each in window.variables)
                yield _with_window(script, window, window._replace(variables=variables))


def plainer_windows(script: Script) -> Iterator[Script]:
    for window in script.windows:
        yield from (_with_window(script, window, window._replace(kind=kind)) for kind in WINDOW_KINDS)


def plainer_types(script: Script) -> Iterator[Script]:
    for window in script.windows:
        for old in window.variables:
            yield from (retyped(script, old, name, afresh=afresh) for name in _USUAL_TYPES for afresh in (False, True))


def other_targets(script: Script) -> Iterator[Script]:
    """Calls to the own rank go to the next one instead, with the locks around them."""

    def change(position: int, step: Statement) -> Statement:
        (rank, *_) = script.lines[position].ranks or (0,)
        own, other = str(rank), str((rank + 1) % script.ranks)
        if step.place and step.place.rank == own:
            return step._replace(place=step.place._replace(rank=other))
        return step._replace(peers=(other,)) if step.peers == (own,) else step

    yield changed(script, change)


def one_lock_for_all(script: Script) -> Iterator[Script]:
    """Tries a lock on each rank in turn in place of lock_all."""

    def change(target: str, _: int, step: Statement) -> Statement:
        is_of_all = step.verb in ("lock_all", "unlock_all")
        return step._replace(verb=step.verb.removesuffix("_all"), peers=(target,)) if is_of_all else step

    yield from (changed(script, partial(change, str(rank))) for rank in range(script.ranks))


def layouts_at_the_target(script: Script) -> Iterator[Script]:
    """A datatype that fails in any buffer then comes to one program."""
    for old in (step for step in script.statements if step.place and step.layout == "plain"):
        for key in (key for key in LAYOUT_AXES if getattr(old, key) != "plain"):
            assert old.place
            low, high = layout.shape(getattr(old, key), count_of(old)).bounds
            place = old.place._replace(first=-low)
            new = old._replace(place=place, layout=getattr(old, key), **{key: "plain"})  # type: ignore[arg-type]
            window = window_of(script, old)
            variables = tuple(each._replace(length=max(each.length, high - low)) for each in window.variables)
            longer = _with_window(script, window, window._replace(variables=variables))
            yield changed(longer, partial(_swapped, old, new))


def _swapped(old: Statement, new: Statement, _: int, step: Statement) -> Statement:
    return new if step == old else step


def _in_one_mode(script: Script, mode: str) -> Script:
    """Keeps only the calls, each in an epoch of `fence` or `lock` of its own."""

    def line(rank: int | None, step: Statement) -> Line:
        return Line(None if rank is None else (rank,), (Part((step,)),))

    lines: list[Line] = []
    for rank, part in parts_by_rank(script):
        for call in (step for step in part.statements if step.verb in CALL_VERBS and step.place):
            window = window_of(script, call)
            fence = [line(each, Statement("fence", on=window.name)) for each in window.ranks or range(script.ranks)]
            lock = Statement("lock", peers=(str(call.place and call.place.rank),), on=window.name)
            own = Line((rank,), (Part((call,), part.times),))
            locked = [line(rank, lock), own, line(rank, lock._replace(verb="unlock")), line(None, Statement("barrier"))]
            lines += [*fence, own, *fence] if mode == "fence" else locked
    return replace(script, lines=tuple(lines))


def calls_alone(script: Script) -> Iterator[Script]:
    """Tries each call in an epoch of its own, and then all of them under fences."""
    for line in (line for line in script.lines if line.parts[0].statements[0].verb in CALL_VERBS):
        needs_lock = line.parts[0].statements[0].verb.startswith("r")
        yield tidied(_in_one_mode(replace(script, lines=(line,)), "lock" if needs_lock else "fence"))
    yield _in_one_mode(script, "fence")


def _plain_but_for(script: Script, kept: tuple[str, ...]) -> Script:
    def change(_: int, step: Statement) -> Statement:
        step = step if "flags" in kept else step._replace(flags=(), by=None)
        if step.verb not in CALL_VERBS or not step.place:
            return step
        step = step._replace(**{key: "plain" for key in LAYOUT_AXES if key not in kept})  # type: ignore[arg-type]
        if "count" not in kept and count_of(step) != 1:
            step = step._replace(count=None, values=step.values[:1])
        if "call" not in kept and step.values:
            step = step._replace(verb="accumulate", op=step.op or "REPLACE", compare=None, result_layout="plain")
        if "operands" not in kept and step.op and step.values:
            step = step._replace(op="SUM")
        return step

    script = changed(script, change)
    if "settings" not in kept:
        windows = tuple(
            window._replace(info=(), first_info=(), attributes=False, ranks=None, unified=False)
            for window in script.windows
        )
        script = replace(script, windows=windows, multiple=False)
    for variable in (each for window in script.windows for each in window.variables if "operands" not in kept):
        script = retyped(script, variable, "INT", afresh=True)
    return script


def plain_but_for_a_few(script: Script) -> Iterator[Script]:
    """Tries many changes at once, since a program that passes costs little and one that dies costs a launch."""
    yield from (_plain_but_for(script, kept) for most in range(3) for kept in combinations(_ASPECTS, most))
