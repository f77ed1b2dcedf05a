"""Turns a case into its program."""

from collections.abc import Callable

from rmacheck.cases.case import Case
from rmacheck.compile.one_origin import compile_calls
from rmacheck.compile.races import compile_race
from rmacheck.compile.script import compile_script_case
from rmacheck.program.form import Program
from rmacheck.standard.representation import Representation, usual_representation


def compile_case(
    case: Case, element_of: Callable[[str], Representation] = usual_representation, contenders: int = 2
) -> Program:
    """`element_of` gives a datatype's representation in the library at hand; `contenders` ranks may join a race."""
    if case.axes.program:
        return compile_script_case(case, element_of)
    if case.axes.contest:
        return compile_race(case, element_of(case.datatype), contenders)
    return compile_calls(case, element_of(case.datatype))
