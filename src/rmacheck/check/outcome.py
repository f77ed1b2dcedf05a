"""A case's verdict and its evidence, as results.jsonl holds them."""

from typing import Any, Literal, NotRequired, Required, TypedDict

# Why a case is not-run. "standard" is a choice that the standard leaves to the library, and "test" a skip in pytest.
DueTo = Literal["standard", "library", "machine", "test", "rmacheck"]
MISALIGNED = "the window's memory is misaligned, as MPI-3.1 allows, and this address needs it aligned"


class Example(TypedDict):
    """One wrong element, in words."""

    where: str
    expected: str
    observed: str
    before: NotRequired[str]
    operand: NotRequired[str]


class Trials(TypedDict):
    run: int
    overlapped: int
    contenders: int
    meetings: NotRequired[int]
    parallelism: NotRequired[float]


class Recurrence(TypedDict):
    """Of a crash or hang that comes only in some launches."""

    launches: int
    died: int
    runs: int  # of the program, in each launch


class Outcome(TypedDict, total=False):
    """docs/formats.md explains the keys. Cases share outcomes, so one is never changed in place."""

    verdict: Required[str]
    placement: str
    detail: str
    symptom: str
    clause: str
    examples: list[Example]
    log: str
    stack: list[str]  # of a crash or hang: native functions, the innermost first
    stacks: list[list[str]]  # of a hang: where each rank waits, in the order of the ranks
    ranks: list[int]
    hosts: list[str]
    element: dict[str, Any]  # the type's representation, where it is not the usual one
    reduce_local: str
    trials: Trials
    recurrence: Recurrence
    expected: bool
    excused_by: int  # the line of the expectation
    due_to: DueTo
    cause: str
    pending: bool
    traits: list[str]  # of a shrunk program
    shrunk_to: str  # the id of the program that stands for this one


def not_run(detail: str, due_to: DueTo) -> Outcome:
    return {"verdict": "not-run", "detail": detail, "due_to": due_to}


def held_back(cause: str, symptom: str, reason: str) -> Outcome:
    """For a case that is left out because the case with the id `cause` showed this symptom."""
    return not_run(f"held back: {reason}", "library") | {"cause": cause, "symptom": symptom}


def without_window(cause: str) -> Outcome:
    return held_back(cause, "no_window", "this kind of window could not be made")
