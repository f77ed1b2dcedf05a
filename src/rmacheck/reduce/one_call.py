"""Goes between a matrix case and a program of one call on one row of operands."""

from collections.abc import Iterator

from rmacheck.cases.case import AXES, LAYOUT_AXES, Case, info_keys
from rmacheck.cases.program_features import calls_of, uses_of, uses_of_mode
from rmacheck.program.operands import Row, misfit, own_rows, telling_rows
from rmacheck.reduce import cuts
from rmacheck.reduce.edits import OPS, TYPES, WINDOWS, aspects, made, varied
from rmacheck.reduce.observations import WRONG, Observations
from rmacheck.script.statements import CALL_VERBS
from rmacheck.script.syntax import ONLY_WINDOW, Line, Part, Place, Script, Statement, Variable, WindowPlan
from rmacheck.standard import layout, oracle
from rmacheck.standard.representation import Value, usual_representation
from rmacheck.standard.tables import CALLS, SYNC_MODES, ModeStep

_SAYABLE = {"call", "sync", "target_rank", "info", "thread_level", *LAYOUT_AXES}
_SAYABLE_VALUES = {("target", "self"), ("address", "small"), ("arguments", "large_result")}
_OF_THE_EPOCH = ("target", "info", "thread_level", "address")
_SIMPLE_ROWS = ("1:2", "2:1", "1:0", "0:1", "1:1", "1:-1", "-1:1", "1@2:3@4", "3@4:1@2", "1:2:1", "1:0:1")
_AROUND_THE_STEPS = ("store", "collect", "load", "lock_own", "unlock_own")  # a program gets these by itself


def rows_for(case: Case) -> list[Row]:
    """Returns rows of operands, the simplest first."""
    element, op = usual_representation(case.datatype), CALLS[case.call].effect(case.op)
    simple = [own_rows(text, op, element)[0] for text in _SIMPLE_ROWS if not misfit(text, op, element)]
    if op and element.kind in ("signed", "unsigned"):
        simple.append(Row(0, 1 + (1 << 8 * element.extent - 2)))  # shows whether both ends of an element arrive
    fixed = [row for row in simple if not oracle.open_point(op, element, row.target, row.origin)]
    return list(dict.fromkeys([*fixed, *telling_rows(op, element)]))


def _statements(case: Case, row: Row, step: ModeStep, origin: str, target: str) -> Iterator[Statement]:
    element, axes = usual_representation(case.datatype), case.axes

    def written(value: Value) -> Value:
        return int(bool(value)) if element.kind == "logical" and value is not None else value

    if step.action != "calls":
        peer = origin if step.action == "post" else target
        named = step.action in ("post", "start", "lock", "unlock", "flush", "flush_local")
        flags = tuple(word for word in step.arguments if word != "SHARED")
        yield Statement(step.action, peers=(peer,) if named else (), flags=flags)
        return
    yield Statement(
        case.call,
        Place("x", -layout.shape(axes.layout, axes.count).bounds[0], None, target),
        case.op,
        () if CALLS[case.call].effect(case.op) == "NO_OP" else (written(row.origin),),
        count=axes.count,
        layout=axes.layout,
        origin_layout=axes.origin_layout,
        result_layout=axes.result_layout,
        result_count=2 * max(axes.count, 1) if axes.arguments == "large_result" else None,
        compare=written(row.compare),
    )
    if CALLS[case.call].request:
        yield Statement("wait_requests")


def as_program(case: Case, row: Row) -> Script | None:
    """Returns None if a program cannot say the case."""
    axes, element = case.axes, usual_representation(case.datatype)
    if any(name not in _SAYABLE and (name, value) not in _SAYABLE_VALUES for name, value in aspects(case).items()):
        return None
    if axes.info in AXES["info"].values and AXES["info"].values[axes.info].after:
        return None
    target = int(axes.target_rank == "higher")
    origin = target if axes.target == "self" else 1 - target
    steps = [step for step in SYNC_MODES[axes.sync].steps if step.action not in _AROUND_THE_STEPS]
    while steps[0].action == "barrier" or steps[-1].action == "barrier":
        steps.pop(0 if steps[0].action == "barrier" else -1)
    takers = {"all": [(0,), (1,)], "origin": [(origin,)], "target": [(target,)]}
    lines = [
        Line(ranks, (Part((statement._replace(on=None if statement.place or not ranks else ONLY_WINDOW),)),))
        for step in steps
        for ranks in ([None] if step.action == "barrier" else takers[step.who])
        for statement in _statements(case, row, step, str(origin), str(target))
    ]
    low, high = layout.shape(axes.layout, axes.count).bounds
    before = int(bool(row.target)) if element.kind == "logical" else row.target
    variable = Variable("x", case.datatype, max(high - low, 1), (before,))
    window = WindowPlan(
        ONLY_WINDOW, (variable,), axes.window, info=tuple(info_keys(axes.info).items()), exact=axes.address == "small"
    )
    return Script("least", 2, (window,), tuple(lines), multiple=axes.threaded)


def without_its_call(case: Case) -> Iterator[Script]:
    """Tries the window alone, and then with its synchronisation. The plainest window and shared locks come first."""
    kept = {name: value for name, value in aspects(case).items() if name in _OF_THE_EPOCH}
    for window in dict.fromkeys([WINDOWS[0], case.axes.window]):
        plain = made(OPS[0], TYPES[0], window, 1, kept | {"sync": case.axes.sync})
        if plain and (script := as_program(plain, rows_for(plain)[0])):
            idle = cuts.changed(script, lambda _, step: None if step.verb in CALL_VERBS else step)
            yield cuts.without_steps(idle)
            yield cuts.changed(idle, lambda _, step: step._replace(flags=tuple(filter("EXCLUSIVE".__ne__, step.flags))))
            yield idle


def each_call_as_a_case(script: Script) -> Iterator[Case | None]:
    """Tries each call alone, so that a fault has one least case whether a program or a matrix met it."""
    uses = uses_of(script)
    modes = [mode for mode in SYNC_MODES if uses_of_mode(mode) <= uses]
    for call in calls_of(script):
        named = {name: call[name] for name in ("call", "target", "arguments", "info", *LAYOUT_AXES)}
        for more in ({}, *({"sync": mode} for mode in dict.fromkeys([call["sync"], *modes]))):
            yield made(call["op"], call["datatype"], call["window"], call["count"], named | more)


def with_one_row(case: Case) -> Iterator[Case]:
    """Yields the case with one row of operands, the simplest first. Races and orderings take none."""
    return iter(varied(case, "operands", _SIMPLE_ROWS))


def failing_programs(seen: Observations, case: Case) -> Iterator[tuple[Row, Script]]:
    """Yields the case's programs that fail as it does, the one with the simplest operands first."""
    for row in rows_for(case):
        if (script := as_program(case, row)) and seen.way(script) == seen.way(case):
            yield row, script


def give_the_same_answer(seen: Observations, case: Case, other: Case) -> bool:
    """Whether some operands should give both the same value, and give both the very same wrong one."""

    def answer(script: Script) -> list[tuple[str, str]]:
        return [(each["expected"], each["observed"]) for each in seen.outcome(script).get("examples", [])[:1]]

    if seen.way(case) != WRONG:
        return False
    for row, script in failing_programs(seen, case):
        if [observed for _, observed in answer(script)] == [usual_representation(case.datatype).show(row.target)]:
            continue  # unrelated faults may both leave the target as it was
        open_point = oracle.open_point(
            CALLS[other.call].effect(other.op), usual_representation(other.datatype), row.target, row.origin
        )
        if not open_point and (like_it := as_program(other, row)) and answer(script) == answer(like_it) != []:
            return True
    return False
