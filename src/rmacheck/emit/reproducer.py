"""Renders a case's plan as a C program that needs only mpi.h and the C library."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rmacheck.cases.case import AXES, Case
from rmacheck.cases.citing import checked_clauses
from rmacheck.check.verdict import open_operands
from rmacheck.compile import make_plan
from rmacheck.compile.addressing import WIDEST_ALIGNMENT, entry_point, window_edge
from rmacheck.compile.parts import Plan
from rmacheck.emit.c_calls import function_name
from rmacheck.emit.c_layouts import times, total
from rmacheck.emit.c_race import CONTENDERS, RaceProgram
from rmacheck.emit.c_traffic import TrafficProgram
from rmacheck.emit.c_values import Spelling
from rmacheck.emit.templates import environment
from rmacheck.standard import oracle
from rmacheck.standard.layout import DARRAY_PROCESSES
from rmacheck.standard.representation import PAD, Representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, SYNC_MODES, Clause, Edition, clauses

_INDENT = "    "
_CHECKED_BY_EVERY_GUARD = "ACC-FOOTPRINT"


def _cited(case: Case) -> tuple[list[Clause], list[Clause]]:
    """The clauses to spell out, and those only to name. A reading that the case itself rests on is spelt out."""
    keys = checked_clauses(case)
    own = {*(OPERATORS[case.op].clauses if case.op else []), *CALLS[case.call].clauses}
    split = max((position for position, key in enumerate(keys, 1) if key in own), default=len(keys))
    rests_on = [key for key in keys[split:] if clauses()[key].interpretation and key != _CHECKED_BY_EVERY_GUARD]
    spelt_out = [clauses()[key] for key in (*keys[:split], *rests_on)]
    return spelt_out, [clauses()[key] for key in keys[split:] if key not in rests_on]


def _under(head: str, body: str) -> str:
    """A C statement that controls `body`, with braces unless the body is a single call or assignment."""
    body = body.strip("\n")
    if not head or not body:
        return body
    if body.count(";") == 1 and not body.startswith(("if", "for", "while", "/*")):
        return f"{head}\n{textwrap.indent(body, _INDENT)}"
    return f"{head} {{\n{textwrap.indent(body, _INDENT)}\n}}"


def _guarded(statements: list[tuple[str, str]]) -> str:
    """Joins (condition, C) pairs, with one `if` for each run of the same condition."""
    runs = groupby((pair for pair in statements if pair[1].strip()), key=lambda pair: pair[0])
    return "\n".join(
        _under(condition and f"if ({condition})", "\n".join(text.strip("\n") for _, text in run))
        for condition, run in runs
    )


def _large_count_forms(case: Case, program: TrafficProgram | RaceProgram) -> list[str]:
    """The functions whose _c form mpi4py takes where there is one."""
    calls = [call for call in program.calls if not CALLS[call].single and entry_point(case.axes) == "binding"]
    constructors = [made.function for made in program.types.constructions if made.level.make != "dup"]
    absolute = ["MPI_Type_create_hindexed"] if case.axes.arguments.startswith("bottom_") else []
    return list(dict.fromkeys([*(function_name(call, "int") for call in calls), *constructors, *absolute]))


def reproducer(
    case: Case,
    *,
    element: Representation | None = None,
    edition: Edition | None = None,
    build: str = "mpicc",
    launch: str = "mpiexec -n 2",
    name: str = "repro",
    notes: Sequence[str] = (),
) -> str:
    """A program that exits with 0 if the library is right, 1 if it is wrong, and 2 if the case cannot be tried.

    `element` and `edition` are those of the library at hand. The other arguments only go into the top comment.
    """
    plan: Plan[Any] = make_plan(case, element, CONTENDERS)
    axes, content = case.axes, plan.content
    spelling = Spelling(
        case.datatype,
        content.element,
        as_bits=case.op is not None and OPERATORS[case.op].family == "bitwise" and axes.misuse == "none",
        as_truth=oracle.is_logical(case.op) if axes.contest else content.truth_only,
    )
    program = RaceProgram(plan, spelling) if axes.contest else TrafficProgram(plan, spelling)
    open_point = open_operands(case, content.element)
    cited, in_passing = _cited(case)
    template = environment().get_template(program.template)
    source = template.render(
        case=case,
        axes=axes,
        plan=plan,
        content=content,
        window=plan.window,
        edge=window_edge(axes),
        info=AXES["info"].values[axes.info].keys,
        steps=SYNC_MODES[axes.sync].steps,
        datatype=DATATYPES[case.datatype],
        binding=SUITES[case.suite].binding and not open_point,
        erroneous=axes.misuse != "none",
        threads=axes.contest == "threads",
        entry=entry_point(axes),
        large_count_forms=_large_count_forms(case, program),
        c=spelling,
        program=program,
        cited=[clauses()[open_point], *cited] if open_point else cited,
        in_passing=in_passing,
        edition=edition,
        notes=notes,
        build=build,
        launch=launch,
        name=name,
        ALIGNMENT=WIDEST_ALIGNMENT,
        DARRAY_PROCESSES=DARRAY_PROCESSES,
        PAD=PAD,
        function_name=function_name,
        guarded=_guarded,
        under=_under,
        times=times,
        total=total,
    )
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m) +$", "", source))
