"""A matrix case as a program of one call on one row of operands."""

from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.cases.case import LAYOUT_AXES, Case, info_keys
from rmacheck.check.outcome import Outcome
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.diagnose.edits import aspects
from rmacheck.diagnose.lab import Lab, way_of
from rmacheck.exchange.errands import Compiled
from rmacheck.program.operands import Row, misfit, own_rows, telling_rows
from rmacheck.script.syntax import ONLY_WINDOW, Line, Part, Place, Script, Statement, Variable, WindowPlan
from rmacheck.standard import layout, oracle
from rmacheck.standard.representation import Value, usual_representation
from rmacheck.standard.tables import CALLS, SYNC_MODES, ModeStep

_SAYABLE = {"call", "sync", "target", "target_rank", "info", "thread_level", *LAYOUT_AXES}
_SIMPLE_ROWS = ("1:2", "2:1", "1:0", "0:1", "1:1", "1:-1", "-1:1", "1@2:3@4", "3@4:1@2", "1:2:1", "1:0:1")
_AROUND_THE_STEPS = ("store", "collect", "load", "lock_own", "unlock_own")  # a script gets these by itself


class Witness(NamedTuple):
    program: Compiled
    row: Row
    outcome: Outcome


def rows_for(case: Case) -> list[Row]:
    """The simplest first."""
    element, op = usual_representation(case.datatype), case.op
    simple = [own_rows(text, op, element)[0] for text in _SIMPLE_ROWS if not misfit(text, op, element)]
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
        yield Statement(step.action, peers=(peer,) * named, flags=flags)
        return
    yield Statement(
        case.call,
        Place("x", -layout.shape(axes.layout, axes.count).bounds[0], None, target),
        case.op,
        (written(row.origin),) * (case.op != "NO_OP"),
        count=axes.count,
        layout=axes.layout,
        origin_layout=axes.origin_layout,
        result_layout=axes.result_layout,
        compare=written(row.compare),
    )
    yield from [Statement("wait_requests")] * CALLS[case.call].request


def as_program(case: Case, row: Row) -> Compiled | None:
    """None if a program cannot say the case."""
    axes, element = case.axes, usual_representation(case.datatype)
    if not aspects(case).keys() <= _SAYABLE or axes.target not in ("peer", "self"):
        return None
    target = int(axes.target_rank == "higher")
    origin = target if axes.target == "self" else 1 - target
    steps = [step for step in SYNC_MODES[axes.sync].steps if step.action not in _AROUND_THE_STEPS]
    while steps[0].action == "barrier" or steps[-1].action == "barrier":
        steps.pop(0 if steps[0].action == "barrier" else -1)
    lines = [
        Line(ranks, (Part(tuple(_statements(case, row, step, str(origin), str(target)))),))
        for step in steps
        for ranks in [{"all": None, "origin": (origin,), "target": (target,)}[step.who]]
    ]
    low, high = layout.shape(axes.layout, axes.count).bounds
    before = int(bool(row.target)) if element.kind == "logical" else row.target
    variable = Variable("x", case.datatype, max(high - low, 1), (before,))
    window = WindowPlan(ONLY_WINDOW, (variable,), axes.window, info=tuple(info_keys(axes.info).items()))
    script = Script("least", 2, (window,), tuple(lines), multiple=axes.threaded)
    try:
        return Compiled(script, compile_script(script, {}).program)
    except InvalidProgram:
        return None


def witness(lab: Lab, case: Case) -> Witness | None:
    """The program with the simplest operands that fails as the case does."""
    for row in rows_for(case):
        if program := as_program(case, row):
            (outcome,) = lab.run([program])
            if way_of(outcome) == lab.way(case):
                return Witness(program, row, outcome)
    return None


def give_the_same_answer(lab: Lab, case: Case, other: Case) -> bool:
    """Whether both go wrong on one row of operands, and with the very same value."""
    first = witness(lab, case)
    if not first or not (program := as_program(other, first.row)):
        return False
    observed = [
        [each["observed"] for each in seen.get("examples", [])[:1]] for seen in (first.outcome, *lab.run([program]))
    ]
    return bool(observed[0]) and observed[0] == observed[1]
