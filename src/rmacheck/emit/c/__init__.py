"""Prints a program as C that needs only mpi.h and the C library. It sees the program only, never a case."""

import re
from typing import NamedTuple

from rmacheck.emit.c.brief import BriefSource
from rmacheck.emit.c.calls import function_name
from rmacheck.emit.c.layouts import times, total
from rmacheck.emit.c.pattern import PatternSource
from rmacheck.emit.c.race import RaceSource
from rmacheck.emit.c.script import ScriptSource
from rmacheck.emit.c.steps import Source, under
from rmacheck.emit.templates import environment
from rmacheck.program.form import WIDEST_ALIGNMENT, Program
from rmacheck.program.pattern import Pattern
from rmacheck.program.race import Race
from rmacheck.standard.layout import DARRAY_PROCESSES
from rmacheck.standard.representation import PAD
from rmacheck.standard.tables import DATATYPES


class Heading(NamedTuple):
    """What the top comment says, and whether a wrong value is a failure."""

    title: str
    paragraphs: list[str]
    notes: list[str]
    build: str = "mpicc"
    launch: str = "mpiexec -n 2"
    name: str = "repro"
    binding: bool = True
    erroneous: bool = False
    hangs: bool = False


def c_program(program: Program, heading: Heading, *, brief: bool = False) -> str:
    """It exits with 0 if the library is right, 1 if it is wrong, and 2 if it cannot be tried."""
    source: Source
    if brief:
        source = BriefSource(program)
    elif isinstance(program.bulk, Pattern):
        source = PatternSource(program, program.bulk, reports_errors=heading.erroneous)
    else:
        source = RaceSource(program, program.bulk) if isinstance(program.bulk, Race) else ScriptSource(program)
    text = (
        environment()
        .get_template(source.template)
        .render(
            program=source.program,
            source=source,
            heading=heading,
            content=program.bulk,
            c=next(iter(source.spellings.values())),
            binding=heading.binding,
            erroneous=heading.erroneous,
            DATATYPES=DATATYPES,
            ALIGNMENT=WIDEST_ALIGNMENT,
            DARRAY_PROCESSES=DARRAY_PROCESSES,
            PAD=PAD,
            function_name=function_name,
            under=under,
            times=times,
            total=total,
        )
    )
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m) +$", "", text))
