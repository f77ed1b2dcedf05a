"""Compiles a script: sets its windows up, has it validated, and adds the checks."""

from collections.abc import Callable
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import is_shipped, script_of, variation_of
from rmacheck.compile.script_checks import with_checks
from rmacheck.compile.script_steps import Steps
from rmacheck.errors import InputError
from rmacheck.program.events import Breach
from rmacheck.program.form import WIDEST_ALIGNMENT, Array, Program, Segment, Step, Window
from rmacheck.program.validator import validate
from rmacheck.program.values import TOO_MANY_ORDERS, possible_values
from rmacheck.script.statements import SYNC_VERBS, spell_statement
from rmacheck.script.syntax import ANY_CALL, Line, Part, Place, Script, Statement, Variation, WindowPlan
from rmacheck.standard.representation import Representation, usual_representation
from rmacheck.standard.tables import RMA_CALLS, clauses

MOST_STEPS = 5_000  # of all ranks together, with repeats unrolled
ElementOf = Callable[[str], Representation]


class InvalidProgram(InputError):
    def __init__(self, message: str, rule: str | None = None) -> None:
        super().__init__(message)
        self.rule = rule


class Compiled(NamedTuple):
    program: Program
    statements: dict[Step, Statement]  # behind each step


def _window(plan: WindowPlan, variation: Variation, element_of: ElementOf) -> tuple[Window, list[Array]]:
    kind, arrays, size = plan.kind or variation["window"], [], 0
    for name, own_type, length, _ in plan.variables:
        element = element_of(datatype := own_type or variation["datatype"])
        size += -size % element.alignment
        arrays.append(Array(name, datatype, element, length, plan.name, size, plan.ranks))
        size += arrays[-1].size
    regions = tuple((array.offset, array.size) for array in arrays) if kind == "dynamic" else ()
    # Libraries that give no more than MPI-3.1 promises still align to 8 bytes.
    shifts = kind in ("allocate", "shared") and not plan.exact and any(array.element.alignment > 8 for array in arrays)
    extents = {array.element.extent for array in arrays}
    unit = extents.pop() if len(extents) == 1 and kind != "dynamic" and not shifts else 1
    if not plan.exact:
        size += -size % WIDEST_ALIGNMENT + (WIDEST_ALIGNMENT if shifts else 0)
    segments = (Segment(size, unit, regions),)
    return Window(
        plan.name, kind, segments, plan.ranks, plan.info, shifts=shifts, inspected=plan.exact, unified=plan.unified
    ), arrays


def _line(*statements: Statement) -> Line:
    return Line(None, (Part(statements),))


def _under_own_lock(window: str, statements: list[Statement]) -> list[Statement]:
    lock = Statement("lock", peers=("self",), flags=("EXCLUSIVE",), on=window)
    return [lock, *statements, lock._replace(verb="unlock", flags=())]


def _surroundings(script: Script, variation: Variation) -> tuple[Line, Line]:
    """The steps that give each variable its first value, and those that check its last one.

    A window that is locked at all needs a lock for both, unless a fence does the same.
    """
    first: list[Statement] = []
    last: list[Statement] = []
    frees = []
    for plan in script.windows:
        verbs = [each.verb for each in script.statements if (each.on or script.windows[0].name) == plan.name]
        syncs = [verb for verb in verbs if verb in SYNC_VERBS]
        locked = "lock" in syncs or "lock_all" in syncs
        stores = [Statement("store", Place(variable.name), values=variable.initial) for variable in plan.variables]
        first += _under_own_lock(plan.name, stores) if locked and syncs[0] != "fence" else stores
        if "free" not in verbs:
            loads = [Statement("load", Place(variable.name)) for variable in plan.variables]
            last += _under_own_lock(plan.name, loads) if locked and syncs[-1] != "fence" else loads
            frees.append(Statement("free", on=plan.name))
    opening, closing = ([Statement("barrier")] * any(each.verb == "lock" for each in part) for part in (first, last))
    waiting = False
    for verb in (variation["call"] if each.verb == ANY_CALL else each.verb for each in script.statements):
        waiting = waiting or (verb in RMA_CALLS and RMA_CALLS[verb].request)
    return _line(*first, *opening), _line(*[Statement("wait_requests")] * waiting, *closing, *last, *frees)


def _where(script: Script, line: int) -> str:
    return f"{script.file or script.name}{f', line {line}' if line else ''}"


def _refusal(script: Script, variation: Variation, breach: Breach, statements: dict[Step, Statement]) -> InvalidProgram:
    steps = [
        f"\n  {f'line {step.line}' if step.line else 'added by rmacheck'}, rank {rank}: "
        + spell_statement(statements[step])
        for rank, step in breach.steps
    ]
    line = next((step.line for _, step in breach.steps if step.line), 0)
    choices = ", ".join(f"{name}={value}" for name, value in variation.items() if len(script.varied[name]) > 1)
    subject = f"{_where(script, line)}: {script.name}{choices and f' with {choices}'}"
    if breach.rule == TOO_MANY_ORDERS:
        return InvalidProgram(f"{subject} is past a limit: {breach.says}. Order some of them.{''.join(steps)}")
    clause = clauses()[breach.rule]
    verdict = "has no certain outcome" if clause.binds == "open" else "is not valid"
    return InvalidProgram(
        f"{subject} {verdict}: {breach.says}.{''.join(steps)}\n{clause.cite()}: {clause.says}", clause.key
    )


def unchecked_program(script: Script, variation: Variation, element_of: ElementOf = usual_representation) -> Compiled:
    """The steps as they were written, with the set-up around them."""
    made = [_window(plan, variation, element_of) for plan in script.windows]
    arrays = {array.name: array for _, listed in made for array in listed}
    maker = Steps(script.ranks, {window.name: window for window, _ in made}, arrays, variation)
    first, last = _surroundings(script, variation)
    steps, size = list[Step](), 0
    for line in (first, *script.lines, last):
        try:
            size += len(line.ranks or range(script.ranks)) * sum(len(part[0]) * part.times for part in line.parts)
            if size > MOST_STEPS:
                raise InputError(f"the ranks may take at most {MOST_STEPS:,} steps in all, repeats included.")
            steps += maker.of_line(line)
        except InputError as error:
            raise InvalidProgram(f"{_where(script, line.number)}: {error}") from None
    windows, late = tuple(window for window, _ in made), variation.get("late")
    return Compiled(
        Program(script.ranks, windows, arrays, tuple(steps), threaded=script.threaded, late=late), maker.statements
    )


def compile_script(script: Script, variation: Variation, element_of: ElementOf = usual_representation) -> Compiled:
    """Raises InvalidProgram, naming the line, the rule and the steps."""
    program, statements = unchecked_program(script, variation, element_of)
    breaches, trace = validate(program, turn_by_turn=True)
    seen, breaches = ({}, breaches) if breaches else possible_values(program, trace)
    if breaches:
        raise _refusal(script, variation, breaches[0], statements)
    return Compiled(with_checks(program, trace, seen, statements), statements)


def open_points(case: Case) -> tuple[str, ...]:
    """The clauses of the open points that a case's program rests on."""
    return ()


def check_own_scripts(cases: list[Case]) -> list[Case]:
    """Refuses a user's invalid program before anything is launched."""
    for case in cases:
        if case.axes.program and not is_shipped(case.axes.program):
            compile_script_case(case, usual_representation)
    return cases


def compile_script_case(case: Case, element_of: ElementOf) -> Program:
    return compile_script(script_of(case), variation_of(case), element_of).program
