"""Writes cases as a C test suite that needs only mpicc, make and mpiexec. A Fortran case is a program apart."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.citing import may_refuse_locks
from rmacheck.cases.scripts import is_threaded, ranks_needed
from rmacheck.cases.timeouts import DEFAULT_TIMEOUT, allowance
from rmacheck.check.verdict import open_operands
from rmacheck.compile import compile_case
from rmacheck.emit.c.linking import numbered
from rmacheck.emit.c.values import Spelling
from rmacheck.emit.reproducer import reproducer
from rmacheck.emit.templates import environment
from rmacheck.errors import InputError
from rmacheck.standard.tables import DATATYPES, SUITES, parse_edition

MOST_CASES = 20_000
_IN_A_FILE = 100
_FILES_OF_STYLE = {"mpich": ("testlist",), "automake": ("Makefile.am",)}
_EARLIEST, _LATEST = (3, 1), (5, 0)


class Exported(NamedTuple):
    number: int
    id: str
    group: str  # the ranks of its launch, and a `t` if that needs MPI_THREAD_MULTIPLE
    seconds: int
    binding: bool
    races: bool
    remote: bool  # it needs two hosts
    needs: str  # a condition for the preprocessor
    source: str


def _exported(number: int, case: Case) -> Exported:
    source, program = reproducer(case), compile_case(case)
    types = [DATATYPES[name] for name in dict.fromkeys(array.datatype for array in program.arrays.values())]
    needs = [f"defined(MPI_{each.name})" for each in types if each.optional and not each.make]
    # A library may offer a type ahead of the edition that binds it.
    if (since := max(parse_edition(each.since) for each in types)) > _EARLIEST:
        needs += [f"MPI_VERSION * 10 + MPI_SUBVERSION >= {since[0]}{since[1]}"]
    for array in program.arrays.values():
        spelling = Spelling(array.datatype, array.element)
        needs += spelling.compiler_needs
        if spelling.has_long_double and len(types) > 1:  # variables of several types lie at fixed bytes
            needs += [f"__SIZEOF_LONG_DOUBLE__ == {array.element.parts[0].size}"]
            needs += [f"__BIGGEST_ALIGNMENT__ >= {array.element.alignment}"]
    if "#error" in source:
        needs.append("MPI_VERSION >= 4")
    open_point = not case.axes.program and open_operands(case)
    return Exported(
        number,
        case.id,
        f"{ranks_needed(case)}t" if is_threaded(case) else str(ranks_needed(case)),
        math.ceil(allowance(DEFAULT_TIMEOUT, case, ranks_needed(case))),
        SUITES[case.suite].binding and not open_point and not may_refuse_locks(case, _LATEST),
        bool(case.axes.contest),
        case.axes.target == "remote",
        " && ".join(dict.fromkeys(needs)) or "1",
        numbered(source, number),
    )


def exported_files(cases: list[Case], style: str) -> Iterator[tuple[str, str]]:
    """Each file's name and text."""
    if len(cases) > MOST_CASES:
        raise InputError(
            f"{len(cases):,} cases are selected, and at most {MOST_CASES:,} can be exported. "
            "Add a filter, or take --profile site."
        )

    def rendered(template: str, **values: object) -> str:
        return environment().get_template(f"export/{template}.j2").render(style=style, **values)

    for number, case in enumerate((case for case in cases if case.suite == "fortran"), 1):
        yield f"fortran{number}.f90", reproducer(case, name=f"fortran{number}")
    if not (in_c := [case for case in cases if case.suite != "fortran"]):
        return
    # Those of one launch stand together, so that it can go on after a death.
    ordered = sorted(in_c, key=lambda case: (ranks_needed(case), is_threaded(case)))
    everything, files = list[Exported](), list[str]()
    for first in range(0, len(ordered), _IN_A_FILE):
        some = [_exported(number, case) for number, case in enumerate(ordered[first : first + _IN_A_FILE], first)]
        files.append(f"cases{len(files) + 1}")
        yield f"{files[-1]}.c", rendered("cases.c", cases=some)
        everything += [case._replace(source="") for case in some]
    groups = list(dict.fromkeys(case.group for case in everything))
    for name in ("main.c", "cases.h", "check.sh", "Makefile", *_FILES_OF_STYLE.get(style, ())):
        yield name, rendered(name, cases=everything, files=files, groups=groups)
