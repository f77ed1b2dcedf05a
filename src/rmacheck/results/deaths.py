"""Crashes and hangs that no case could be charged with, and what reruns showed of them."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

from rmacheck.cases.case import parse_id

if TYPE_CHECKING:
    from rmacheck.results.expectations import Entry, Expectations

IN_A_CASE = "a case"


class Death(TypedDict):
    """docs/formats.md explains the keys."""

    verdict: str
    launch: int
    during: str
    case: str
    cases_before: int
    first_case: str
    suspects: list[str]
    detail: str
    log: str
    stack: NotRequired[list[str]]
    stacks: NotRequired[list[list[str]]]
    tracing: NotRequired[bool]  # its reruns have not come to their end
    recurred: NotRequired[bool]
    needs: NotRequired[list[str]]
    due_to: NotRequired[str]
    expected: NotRequired[bool]
    finding: NotRequired[str | None]


def is_the_librarys(death: Death) -> bool:
    return death.get("due_to", "library") == "library"


def excusing_entries(death: Death, expectations: "Expectations") -> "list[Entry]":
    """Empty unless entries expect this symptom of every case that the death is known to need."""
    needed = death.get("needs", [])
    if death.get("recurred") is False and not needed and death["during"] == IN_A_CASE:
        needed = [death["case"]]
    entries = [expectations.excusing(parse_id(case_id), death["verdict"]) for case_id in needed]
    return list(filter(None, entries)) if all(entries) else []
