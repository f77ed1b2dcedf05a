"""Compiles a script: sets its windows up, has it validated, and adds the checks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import is_a_users, is_shipped, script_of, variation_of
from rmacheck.compile.script_checks import with_checks
from rmacheck.compile.script_endings import settled, with_final_checks
from rmacheck.compile.script_registers import RegisterSteps
from rmacheck.compile.script_steps import Compiled, LineError, Steps
from rmacheck.errors import InputError
from rmacheck.program.arguments import argument_breaches
from rmacheck.program.epochs import TOO_MANY_STEPS
from rmacheck.program.events import OF_FORMULAS, Breach, Broken, breaks_a_rule
from rmacheck.program.form import WIDEST_ALIGNMENT, Array, Program, Release, Segment, Step, Trials, Window
from rmacheck.program.outcomes import Outcomes
from rmacheck.program.validator import validate
from rmacheck.program.work import TooLarge, Work
from rmacheck.script.statements import SYNC_VERBS, spell_statement
from rmacheck.script.syntax import (
    ANY_CALL,
    RELATIVE_RANKS,
    Line,
    Part,
    Place,
    Script,
    Statement,
    Variation,
    WindowPlan,
    nested,
)
from rmacheck.standard.representation import Representation, usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, clauses

WORK_OF_A_PROGRAM, WORK_OF_A_FILE = 1_500_000, 2_000_000
ElementOf = Callable[[str], Representation]
_open_points: WeakKeyDictionary[Script, dict[Case, tuple[str, ...]]] = WeakKeyDictionary()


class InvalidProgram(InputError):
    def __init__(self, message: str, rule: str | None = None) -> None:
        super().__init__(message)
        self.rule = rule


def _segments(plan: WindowPlan, arrays: list[Array], *, is_dynamic: bool, shifts: bool) -> tuple[Segment, ...]:
    size = max(array.offset + array.size for array in arrays)
    if not plan.exact:
        size += -size % WIDEST_ALIGNMENT + (WIDEST_ALIGNMENT if shifts else 0)
    if is_dynamic:
        return (Segment(size, 1, tuple((array.offset, array.size) for array in arrays)),)
    extent = arrays[0].element.extent
    in_elements = not shifts and all(array.element.extent == extent and not array.offset % extent for array in arrays)
    sizes, units = plan.sizes or (size,), plan.units or (extent if in_elements else 1,)
    ranks = range(max(len(sizes), len(units)))
    return tuple(Segment(sizes[min(rank, len(sizes) - 1)], units[min(rank, len(units) - 1)]) for rank in ranks)


def _window(
    script: Script, plan: WindowPlan, variation: Variation, element_of: ElementOf
) -> tuple[Window, list[Array]]:
    kind, arrays, end = plan.kind or variation["window"], list[Array](), 0
    for variable in plan.variables:
        element = element_of(datatype := variable.datatype or variation["datatype"])
        offset = end + -end % element.alignment if variable.at is None else variable.at
        arrays.append(Array(variable.name, datatype, element, variable.length, plan.name, offset, plan.ranks))
        end = offset + arrays[-1].size
    # Libraries that give no more than MPI-3.1 promises still align to 8 bytes.
    may_shift = kind in ("allocate", "shared") and not (plan.exact or plan.sizes or plan.units)
    shifts = may_shift and any(array.element.alignment > 8 for array in arrays)
    segments = _segments(plan, arrays, is_dynamic=kind == "dynamic", shifts=shifts)
    members, named = plan.ranks or range(script.ranks), script.queried_ranks(plan)
    queried = tuple(rank for rank in members if str(rank) in named or not named.isdisjoint(RELATIVE_RANKS))
    window = Window(
        plan.name,
        kind,
        segments,
        plan.ranks,
        plan.info,
        plan.first_info,
        plan.attributes,
        queried,
        shifts=shifts,
        inspected=plan.exact,
        unified=plan.unified or bool(queried),
    )
    return window, [_where_it_fits(array, window, members) for array in arrays] if plan.sizes else arrays


def _where_it_fits(array: Array, window: Window, members: Sequence[int]) -> Array:
    holders = tuple(rank for rank in members if array.offset + array.size <= window.segment(rank).size)
    if not holders:
        raise InputError(f"{array.name} ends at byte {array.offset + array.size:,}, past every rank's `size`.")
    return array if len(holders) == len(members) else array._replace(ranks=holders)


def _line(*statements: Statement) -> Line:
    return Line(None, (Part(statements),))


def _under_own_lock(window: str, statements: list[Statement]) -> list[Statement]:
    lock = Statement("lock", peers=("self",), flags=("EXCLUSIVE",), on=window)
    return [lock, *statements, lock._replace(verb="unlock", flags=())]


def _surroundings(script: Script, variation: Variation) -> tuple[Line, Line]:
    """The steps that give each variable its first value, and those that check its last one.

    A window that is locked at all needs a lock for both, unless a fence does the same. A fence will not do if ranks
    load or store each other's memory.
    """
    first: list[Statement] = []
    last: list[Statement] = []
    frees = []
    for plan in script.windows:
        verbs = [each.verb for each in script.statements if (each.on or script.windows[0].name) == plan.name]
        syncs = [verb for verb in verbs if verb in SYNC_VERBS]
        locked = "lock" in syncs or "lock_all" in syncs
        stores = [Statement("store", Place(variable.name), values=variable.initial) for variable in plan.variables]
        queried = script.queried_ranks(plan) and ("no_locks", "true") not in plan.info
        first += _under_own_lock(plan.name, stores) if queried or (locked and syncs[0] != "fence") else stores
        if "free" not in verbs:
            loads = [Statement("load", Place(variable.name)) for variable in plan.variables]
            last += _under_own_lock(plan.name, loads) if queried or (locked and syncs[-1] != "fence") else loads
            frees += [] if script.trials else [Statement("free", on=plan.name)]
    opening, closing = (
        [Statement("barrier")] if any(each.verb == "lock" for each in part) else [] for part in (first, last)
    )
    calls = [variation["call"] if each.verb == ANY_CALL else each.verb for each in script.statements]
    if any(call in CALLS and CALLS[call].request for call in calls):
        closing.insert(0, Statement("wait_requests"))
    return _line(*first, *opening), _line(*closing, *last, *frees)


def _where(script: Script, line: int) -> str:
    return f"{script.file or script.name}{f', line {line}' if line else ''}"


def _refusal(
    script: Script, variation: Variation, reason: Breach | TooLarge, statements: dict[Step, Statement]
) -> InvalidProgram:
    steps = "".join(
        f"\n  {f'line {step.line}' if step.line else 'added by rmacheck'}, rank {rank}: "
        + spell_statement(statements[step])
        for rank, step in reason.steps
    )
    line = next((step.line for _, step in reason.steps if step.line), 0)
    choices = ", ".join(f"{name}={value}" for name, value in variation.items() if len(script.varied[name]) > 1)
    subject = f"{_where(script, line)}: {script.name}{choices and f' with {choices}'}"
    if isinstance(reason, TooLarge):
        advice = "It may be valid. Use fewer ranks, repeats or calls, or order some of them."
        return InvalidProgram(f"{subject} is too large to decide: {reason.says}. {advice}{steps}")
    if reason.rule == OF_FORMULAS:
        return InvalidProgram(f"{subject} cannot run: {reason.says}.{steps}")
    clause = clauses()[reason.rule]
    verdict = "rests on an open point" if reason.is_open else "is not valid"
    return InvalidProgram(f"{subject} {verdict}: {reason.says}.{steps}\n{clause.cite()}: {clause.says}", clause.key)


def unchecked_program(script: Script, variation: Variation, element_of: ElementOf = usual_representation) -> Compiled:
    """The steps as they were written, with the set-up around them."""
    try:
        made = [_window(script, plan, variation, element_of) for plan in script.windows]
        arrays = {array.name: array for _, listed in made for array in listed}
        windows = {window.name: window for window, _ in made}
        maker = (Steps if script.is_straight else RegisterSteps)(script, windows, arrays, variation)
        first, last = _surroundings(script, variation)
        release = Release()
        maker.statements[release] = Statement("barrier")
        for statement, line, _, _ in nested(script.lines) if script.trials else ():
            if statement.verb in ("free", "attach", "detach"):
                raise LineError(line.number, f"all trials use the same windows, so a race cannot {statement.verb}.")
        steps = [*maker.of_surroundings(first), *([release] if script.trials else []), *maker.of_lines(script.lines)]
        steps += maker.of_surroundings(last)
    except InputError as error:
        raise InvalidProgram(f"{_where(script, getattr(error, 'line', 0))}: {error}") from None
    trials, late = Trials(script.trials) if script.trials else None, variation.get("late")
    program = Program(script.ranks, tuple(windows.values()), arrays, tuple(steps), (), trials)
    return Compiled(program._replace(threaded=script.threaded, late=late, runs=script.runs), maker.statements)


def _checked_by_trace(compiled: Compiled, work: Work) -> tuple[Program, list[Breach]]:
    breaches, trace = validate(compiled.program, work, turn_by_turn=True)
    if breaks_a_rule(breaches):
        return compiled.program, breaches
    try:
        outcomes = Outcomes(compiled.program, trace)
    except Broken as broken:
        return compiled.program, [broken.breach]
    return with_checks(compiled, trace, outcomes), [*breaches, *outcomes.open_points.values()]


def _checked_by_schedules(
    script: Script, variation: Variation, element_of: ElementOf, compiled: Compiled, work: Work
) -> tuple[Program, list[Breach]]:
    def on_ranks(ranks: int) -> Compiled:
        return unchecked_program(replace(script, ranks=ranks), variation, element_of)

    if breaks_a_rule(breaches := list(argument_breaches(compiled.program))):
        return compiled.program, breaches
    ending = settled(compiled, on_ranks, script.least_ranks, work)
    return with_final_checks(compiled, ending), breaches + ending.breaches


def compile_script(
    script: Script,
    variation: Variation,
    element_of: ElementOf = usual_representation,
    *,
    strict: bool = True,
    within: Work | None = None,
) -> Compiled:
    """Raises InvalidProgram, naming the line, the rule and the steps. Unless `strict`, it may rest on open points."""
    work, statements = Work(WORK_OF_A_PROGRAM, within), dict[Step, Statement]()
    values = sum(len(each.values) for each in script.statements)
    values += sum(len(variable.initial) for window in script.windows for variable in window.variables)
    try:
        work.spend(100 + 20 * values, "it has too many values")
        _, statements, _ = compiled = unchecked_program(script, variation, element_of)
        work.spend(30 * len(statements), TOO_MANY_STEPS)
        if script.is_straight:
            program, breaches = _checked_by_trace(compiled, work)
        else:
            program, breaches = _checked_by_schedules(script, variation, element_of, compiled, work)
    except TooLarge as error:
        if error.work is within:
            raise
        raise _refusal(script, variation, error, statements) from None
    if breaks_a_rule(breaches) or (breaches and strict):
        raise _refusal(script, variation, min(breaches, key=lambda breach: breach.is_open), statements)
    return Compiled(program, statements, tuple(dict.fromkeys(breach.rule for breach in breaches)))


def _likeness(script: Script, variation: Variation) -> Hashable:
    """Variations that are alike in this keep and break the same rules."""
    datatype = variation.get("datatype")
    held_as = datatype and (usual_representation(datatype), DATATYPES[datatype].group)
    minds_memory = any(each.verb in ("free", "attach", "detach") for each in script.statements)
    minds_memory = minds_memory or any(
        each.sizes or each.units or script.queried_ranks(each) for each in script.windows
    )
    return script, minds_memory and variation.get("window"), variation.get("call"), variation.get("op"), held_as


def check_own_scripts(cases: list[Case]) -> list[Case]:
    """Refuses a user's invalid program before anything is launched."""
    checked: dict[Hashable, tuple[str, ...]] = {}
    work_of_file: defaultdict[str, Work] = defaultdict(lambda: Work(WORK_OF_A_FILE))
    for case in (case for case in cases if case.axes.program and not is_shipped(case.axes.program)):
        script, variation = script_of(case), variation_of(case)
        if (key := _likeness(script, variation)) not in checked:
            try:
                compiled = compile_script(script, variation, strict=False, within=work_of_file[script.file])
            except TooLarge:
                raise InvalidProgram(
                    f"{_where(script, 0)} is too large to decide: the work allowed for one file was used up at "
                    f"{case.id}. Its programs may be valid. List fewer calls, operators or datatypes, repeat less, "
                    "or split the file."
                ) from None
            checked[key] = compiled.open_points
        _open_points.setdefault(script, {})[case] = checked[key]
    return cases


def compile_script_case(case: Case, element_of: ElementOf) -> Program:
    script = script_of(case)
    compiled = compile_script(script, variation_of(case), element_of, strict=False)
    _open_points.setdefault(script, {})[case] = compiled.open_points
    return compiled.program


def open_points(case: Case) -> tuple[str, ...]:
    """The clauses of the open points that a case's program rests on. Only a user's program may have any."""
    if not is_a_users(case.axes.program or ""):
        return ()
    known = _open_points.setdefault(script_of(case), {})
    if case not in known:
        try:
            compile_script_case(case, usual_representation)
        except InvalidProgram:
            known[case] = ()  # a stored run may hold a program that an earlier release accepted
    return known[case]
