"""Turns what happened to a case into its verdict. A library fails only on a rule that binds it."""

import re
from collections.abc import Callable

from rmacheck.cases.case import AXES, Case
from rmacheck.cases.citing import broken_clause, may_refuse_locks
from rmacheck.cases.scripts import script_of
from rmacheck.check.outcome import Outcome, not_run
from rmacheck.check.problem import FAILING, SYMPTOMS, Problem
from rmacheck.compile.script import open_points
from rmacheck.program.operands import own_rows
from rmacheck.standard import oracle
from rmacheck.standard.representation import Representation, usual_representation
from rmacheck.standard.tables import DATATYPES, SUITES, Edition, clauses

_SEVERITY = list(SYMPTOMS)
_SHORTAGE = re.compile(r"MPI_ERR_NO_(MEM|SPACE)\b|(?i:out of (memory|resource)|no space left|unable to allocate)")


def shortage(refusal: str) -> Outcome | None:
    """The outcome of a case that was refused in these words, if they tell of a lack of resources."""
    if not _SHORTAGE.search(refusal):
        return None
    return not_run(f"refused for lack of resources: {refusal}", "machine") | {"clause": "QOI-RESOURCE"}


def open_operands(case: Case, element: Representation | None = None) -> str | None:
    """The open point that a user's own operands touch, if any."""
    if case.axes.operands == "telling":
        return None
    element = element or usual_representation(case.datatype)
    rows = own_rows(case.axes.operands, case.op, element)
    return next(filter(None, (oracle.open_point(case.op, element, row.target, row.origin) for row in rows)), None)


def _excuse(case: Case, symptom: str, edition: Edition, element: Representation | None) -> str | None:
    """The clause under which this symptom is no failure, if there is one."""
    if not SUITES[case.suite].binding:
        return broken_clause(case, symptom)
    if symptom in ("refused", "crash", "hang") and may_refuse_locks(case, edition):
        return "USE-LOCK-MEMORY"
    if case.axes.program:
        if symptom == "hang" and edition < (4, 1) and script_of(case).polls:
            return "OPEN-POLL"
        return next(iter(open_points(case)), None)
    if symptom == "no_window" and case.axes.address == "regions":
        return "QOI-RESOURCE"
    if symptom == "torn_fetch" and DATATYPES[case.datatype].group == "pair" and case.call != "fetch_and_op":
        return "OPEN-PAIR-FETCH"
    return open_operands(case, element)


def _silence(case: Case) -> Outcome:
    return {"verdict": "advisory", "clause": broken_clause(case, ""), "detail": "accepted in silence"}


def judge_problems(
    case: Case, problems: list[Problem], edition: Edition, element: Representation | None = None
) -> Outcome:
    """A problem that binds the library leads over one that does not."""
    excused = [(_excuse(case, problem.symptom, edition, element), problem) for problem in problems]
    excused.sort(key=lambda entry: _SEVERITY.index(entry[1].symptom))
    if excused[0][1].symptom != "refused":  # after a refusal, the data means nothing
        excused.sort(key=lambda entry: entry[0] is not None)
    excuse, leading = excused[0]
    if leading.symptom in ("no_window", "refused") and not excuse and (lacking := shortage(leading.detail)):
        return lacking
    shown = [leading] if leading.symptom == "refused" else [problem for _, problem in excused]
    verdict = "advisory" if excuse else leading.symptom if leading.symptom in ("crash", "hang") else "fail"
    if case.suite == "erroneous" and leading.symptom == "refused":
        return {"verdict": "pass", "detail": f"detected: {leading.detail}"}
    if case.suite == "erroneous" and leading.symptom not in ("crash", "hang"):
        return _silence(case)  # an invalid call has no right values
    return {
        "verdict": verdict,
        "symptom": leading.symptom,
        "clause": excuse or broken_clause(case, leading.symptom),
        "detail": "; ".join(dict.fromkeys(problem.detail for problem in shown)),
        "examples": [example for problem in shown for example in problem.examples][:6],
    }


def judge_clean(case: Case, element_of: Callable[[str], Representation]) -> Outcome | None:
    """The outcome of a case in which nothing went wrong, unless it is a bare pass."""
    if case.suite == "erroneous":
        return _silence(case)
    if case.suite == "open":
        return {"verdict": "pass", "detail": f"this library {AXES['point'].values[case.axes.point].says}"}
    if case.axes.operands != "telling" and (point := open_operands(case, element_of(case.datatype))):
        detail = f"gave the usual result, but nothing promises it. {clauses()[point].says}"
        return {"verdict": "advisory", "clause": point, "detail": detail}
    if case.axes.program and (points := open_points(case)):
        return {"verdict": "pass", "detail": f"it rests on {' and '.join(points)}, which the standard leaves open"}
    return None


def own_clause(case: Case, outcome: Outcome) -> str | None:
    """The clause of a stored result. Release 0.1.0 overwrote a failure's clause with that of its finding."""
    if outcome["verdict"] in FAILING and "symptom" in outcome:
        return broken_clause(case, outcome["symptom"])
    return outcome.get("clause")
