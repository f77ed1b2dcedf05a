"""A case as a C or Fortran program, under a comment that says what it checks."""

from collections.abc import Callable, Sequence

from rmacheck.cases.case import Case
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.scripts import script_of
from rmacheck.check.verdict import open_operands
from rmacheck.compile import compile_case
from rmacheck.emit.c import Heading, c_program
from rmacheck.emit.fortran import fortran_program
from rmacheck.standard.representation import Representation, usual_representation
from rmacheck.standard.tables import CALLS, OPERATORS, SUITES, Clause, Edition, clauses

_CHECKED_BY_EVERY_GUARD = "ACC-FOOTPRINT"


def _cited(case: Case) -> tuple[list[Clause], list[Clause]]:
    """The clauses to spell out, and those only to name. A reading that the case itself rests on is spelt out."""
    keys = checked_clauses(case)
    if case.axes.program:
        return [clauses()[key] for key in keys[:1]], []
    own = {*(OPERATORS[case.op].clauses if case.op else []), *CALLS[case.call].clauses}
    split = max((position for position, key in enumerate(keys, 1) if key in own), default=1)
    rests_on = [key for key in keys[split:] if clauses()[key].interpretation and key != _CHECKED_BY_EVERY_GUARD]
    spelt_out = [clauses()[key] for key in (*keys[:split], *rests_on)]
    return spelt_out, [clauses()[key] for key in keys[split:] if key not in rests_on]


def _paragraphs(case: Case, open_point: str | None, edition: Edition | None) -> list[str]:
    cited, in_passing = _cited(case)
    paragraphs = [script_of(case).says] if case.axes.program and script_of(case).says else []
    for clause in [clauses()[open_point], *cited] if open_point else cited:
        paragraphs.append(f"{clause.cite(edition)}: {clause.says}")
        if clause.interpretation:
            paragraphs.append(f"{clause.key} rests on an interpretation. {clause.interpretation}")
    if keys := [f"{each.key} (an interpretation)" if each.interpretation else each.key for each in in_passing]:
        paragraphs.append(f"Checked in passing: {', '.join(keys)}.")
    return paragraphs


def reproducer(
    case: Case,
    *,
    element_of: Callable[[str], Representation] = usual_representation,
    edition: Edition | None = None,
    launch: str | None = None,
    name: str = "repro",
    notes: Sequence[str] = (),
    hangs: bool = False,
) -> str:
    """`element_of` and `edition` are those of the library at hand. The other arguments only go into the top comment."""
    program = compile_case(case, element_of)
    open_point = None if case.axes.program else open_operands(case, element_of(case.datatype))
    heading = Heading(
        case.id,
        _paragraphs(case, open_point, edition),
        list(notes),
        launch=launch or f"mpiexec -n {max(program.ranks, 2)}",
        name=name,
        binding=SUITES[case.suite].binding and not open_point,
        erroneous=case.axes.misuse != "none",
        hangs=hangs,
    )
    return fortran_program(program, heading) if case.suite == "fortran" else c_program(program, heading)
