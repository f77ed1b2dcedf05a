"""Explains a pair, a clause, a case or a file of cases."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rmacheck.cases.case import AXES, Case, parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.legality import pair_problem, why_illegal
from rmacheck.cases.scripts import cases_of, script_of
from rmacheck.cases.selection import Selection, select
from rmacheck.check.verdict import open_operands
from rmacheck.compile.algorithms import algorithm_lines
from rmacheck.compile.independent import rows_of
from rmacheck.compile.script import check_own_scripts
from rmacheck.errors import InputError, unknown_name
from rmacheck.report.explaining_programs import explain_program, outline
from rmacheck.standard import oracle, tables
from rmacheck.standard.representation import usual_representation
from rmacheck.standard.tables import CALLS, DATATYPES, OPERATORS, SUITES, SYNC_MODES, Clause, clauses

_OLDEST_EDITION = (3, 1)
_BINDS = {
    "library": "It binds the library, which fails if it breaks it.",
    "program": "It binds the program. rmacheck keeps to it in every test that can fail a library.",
    "open": "The standard leaves this open, so the worst verdict is advisory.",
}


def _rules(keys: Iterable[str]) -> Iterator[str]:
    yield "What is checked:"
    for clause in map(clauses().__getitem__, keys):
        remark = " (An interpretation.)" if clause.interpretation else ""
        yield f"  {clause.cite(_OLDEST_EDITION)}: {clause.says}{remark}"


def _by_suite(cases: Iterable[Case]) -> str:
    return ", ".join(f"{number:,} in {suite}" for suite, number in Counter(case.suite for case in cases).items())


def _operands(op: str | None, datatype: str, own: str = "telling", point: str = "none") -> Iterator[str]:
    element = usual_representation(datatype)
    yield "Operands (target, origin -> result):"
    for row in rows_of(op, element, own, point):
        given = ", ".join(element.show(value) for value in row if value is not None)
        yield f"  {given} -> {element.show(element.nearest(oracle.apply(op, element, *row)))}"


def _pair(call: str, op: str | None, datatype: str) -> Iterator[str]:
    name, about, row = f"{op or call.capitalize()} with {datatype}", DATATYPES[datatype], CALLS[call]
    if problem := pair_problem(call, op, datatype):
        yield f"{name} is not legal. {problem}."
        return
    calls = [other for other in CALLS if CALLS[other].op == row.op and not pair_problem(other, op, datatype)]
    if row.atomic:
        rule = clauses()["USE-OP-TYPE"].cite(_OLDEST_EDITION)
        yield f"{name} is legal: {datatype} is in the group {about.group}. See {rule}."
    else:
        yield f"{name} is legal: this call takes any datatype. It is not atomic."
    if about.optional:
        yield "A library may lack this type; its cases are then unsupported."
    yield f"Calls that take it: {', '.join(calls)}."
    own = OPERATORS[op].clauses if op else row.clauses
    yield from _rules([*own, "ACC-FOOTPRINT", "ATOM-ELEMENT" if row.atomic else "PUT-GET-SIGNATURE"])
    yield from _operands(row.effect(op), datatype)
    cases = select(Selection(filters={"datatype": [datatype]}))
    yield f"Cases in the quick profile: {_by_suite(case for case in cases if case.op == op and case.call in calls)}."


def _clause(clause: Clause) -> Iterator[str]:
    yield f"{clause.key}: {clause.says}"
    yield _BINDS[clause.binds]
    if clause.interpretation:
        yield f"This is an interpretation. {clause.interpretation}"
    yield from (f"  {citation}, {citation.title}: {citation.url}" for citation in clause.citations(_OLDEST_EDITION))
    if clause.untested:
        yield f"No case checks it. {clause.untested}"
    elif clause.binds != "program":
        cases = select(Selection(filters={"suite": list(SUITES)}))
        yield f"Cases that cite it: {_by_suite(case for case in cases if clause.key in checked_clauses(case))}."


def _program(cases: list[Case]) -> Iterator[str]:
    yield from explain_program(cases)
    yield from _rules(checked_clauses(cases[0]))


def _file(path: Path) -> Iterator[str]:
    cases = check_own_scripts(select(Selection(files=[path])))
    for name in dict.fromkeys(case.axes.program for case in cases if case.axes.program):
        yield from _program([case for case in cases if case.axes.program == name])
    if by_suite := _by_suite(case for case in cases if not case.axes.program):
        yield f"Cases of its matrices: {by_suite}."


def _case(case: Case) -> Iterator[str]:
    if problem := why_illegal(case):
        yield f"{case.id} is not legal: {problem}."
        return
    if case.axes.program:
        yield from _program([case])
        return
    suite, axes = SUITES[case.suite], case.axes
    standing = "an invalid" if suite.isolated else "a legal" if suite.binding else "a doubtful"
    yield f"{case.id} is {standing} program. {suite.says}"
    if point := open_operands(case):
        yield f"Its operands touch {point}, so its verdict is advisory: {clauses()[point].says}"
    yield f"MPI_{case.call.capitalize()}{f' with {case.op}' if case.op else ''} on {axes.count:,} {case.datatype}."
    for name, value in axes.named.items():
        if says := value in AXES[name].values and AXES[name].values[value].says:
            yield f"  {name}={value}: {says}"
    steps = (" ".join([f"{step.who}:", step.action, *step.arguments]) for step in SYNC_MODES[axes.sync].steps)
    yield f"Steps: {'; '.join(steps)}."
    if axes.algorithm:
        yield "Its calls:"
        yield from outline(algorithm_lines(axes.contest or ""))
    yield from _rules(checked_clauses(case))
    if not (axes.contest or suite.isolated or axes.order != "none"):
        yield from _operands(CALLS[case.call].effect(case.op), case.datatype, axes.operands, axes.point)


def explain(question: str) -> Iterator[str]:
    if question.casefold().endswith((".yaml", ".yml")):
        return _file(Path(question))
    if question.casefold().startswith("programs/"):
        case = parse_id(question)
        return _case(case) if case.axes.named else _program(cases_of(script_of(case)))
    if question.count("/") > 1:
        return _case(parse_id(question))
    words = [word for word in re.split(r"[\s,/:()]+", question) if word and word.casefold() not in ("with", "on")]
    if len(words) == 1 and not (tables.operator_name.get(words[0]) or tables.datatype_name.get(words[0])):
        key = words[0].upper().replace("_", "-")
        if key not in clauses():
            raise unknown_name("clause", words[0], clauses())
        return _clause(clauses()[key])
    if len(words) != 2:
        raise InputError(
            "explain takes an operator and a datatype (MAXLOC SHORT_INT), a clause (LOC-TIE), a case id or a file."
        )
    op, datatype = reversed(words) if tables.datatype_name.get(words[0]) else words
    call = "compare_and_swap" if op.casefold() == "cas" else tables.call_name.get(op)
    if call and not CALLS[call].takes_op:
        return _pair(call, None, tables.datatype_name(datatype))
    return _pair("get_accumulate", tables.operator_name(op), tables.datatype_name(datatype))
