"""What a run keeps of a recorded application: its uses, the cases that stand for each, and the ways round."""

from typing import Any, Literal, TypedDict

from rmacheck.check.outcome import Outcome
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.run import Run


class StoredUse(TypedDict):
    key: str
    kind: Literal["window", "call", "sequence"]
    what: str
    window: str
    at: str
    called_from: list[str]
    times: int
    cases: dict[str, str]  # by id: the window's sizes, if the case tests those
    relies_on: dict[str, str]  # by id: the key of the other use whose call the case makes


class Application(TypedDict):
    file: str
    command: str
    library: str
    ranks: int
    uses: list[StoredUse]
    not_run: list[dict[str, Any]]  # each with `what`, `why`, `times` and `at`
    misuse: list[dict[str, Any]]


class WayRound(TypedDict):
    says: str
    tests: int  # that ran with the change, and did not fail
    uses: int  # which those stand for


class Experiments(TypedDict):
    """On a use that went wrong."""

    ways_round: list[WayRound]
    changes: int  # that were tried
    of_size: bool  # a window goes wrong only in its own sizes
    overlap: bool  # and the parts of two ranks overlap
    finished: bool


def applications_of(run: Run) -> list[Application]:
    return run.header["selection"].get("applications", [])  # type: ignore[no-any-return]


def recorded_ids(run: Run) -> set[str]:
    return {case_id for application in applications_of(run) for use in application["uses"] for case_id in use["cases"]}


def goes_wrong(outcome: Outcome | None) -> bool:
    """To an application it is all one whether the standard forbids what went wrong."""
    if not outcome:
        return False
    return outcome["verdict"] in FAILING or (outcome["verdict"] == "advisory" and "symptom" in outcome)


def has_no_full_answer(run: Run) -> bool:
    """Whether a use of an application was not recorded, not run or not judged, or is a misuse."""
    if any(application["not_run"] or application["misuse"] for application in applications_of(run)):
        return True
    ids = recorded_ids(run)
    enough = JUDGED | ({"inconclusive"} if run.header.get("allow_inconclusive") else set())
    return bool(ids) and any(result.verdict not in enough and result.case.id in ids for result in run.results)
