"""A case's verdict and its evidence, as results.jsonl holds them."""

from typing import Any, NotRequired, Required, TypedDict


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
    parallelism: NotRequired[float]


class Outcome(TypedDict, total=False):
    """docs/formats.md explains the keys. Cases share outcomes, so one is never changed in place."""

    verdict: Required[str]
    placement: str
    detail: str
    symptom: str
    clause: str
    examples: list[Example]
    log: str
    ranks: list[int]
    hosts: list[str]
    element: dict[str, Any]  # the type's representation, where it is not the usual one
    reduce_local: str
    trials: Trials
    expected: bool
    cause: str
    pending: bool
