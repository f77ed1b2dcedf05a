"""What a check found wrong, and the verdicts."""

from dataclasses import dataclass, field

from rmacheck.check.outcome import Example

VERDICTS = ("pass", "fail", "crash", "hang", "advisory", "unsupported", "inconclusive", "not-run", "error")
FAILING = frozenset(("fail", "crash", "hang"))
JUDGED = FAILING | {"pass", "advisory"}

# Each symptom as the end of a sentence. Where a case shows several, the earliest here leads.
SYMPTOMS = {
    "no_window": "cannot get its window",
    "refused": "is refused with an error",
    "unchanged": "leaves the target unchanged",
    "wrong_tie": "breaks ties wrongly",
    "wrong_value": "leaves wrong values in the target",
    "torn": "tears elements",
    "lost_update": "loses updates",
    "no_serial_order": "fetches values that no serial order explains",
    "reordered": "takes effect out of order",
    "no_fetch": "never writes the result",
    "wrong_fetch": "fetches wrong values",
    "torn_fetch": "fetches torn elements",
    "stray_write": "writes outside its buffers",
    "origin_changed": "changes the origin buffer",
    "callbacks": "mishandles the other requests of a Waitall",
    "misaligned": "gets misaligned window memory",
    "no_model": "gets a window with no valid memory model",
    "wrong_answer": "gets wrong answers about its window or its requests",
    "crash": "crashes",
    "hang": "hangs",
}
OF_THE_WINDOW = ("misaligned", "no_model", "wrong_answer", "no_window")  # the symptoms that need no call
NOT_RUN = "not_run"  # to an expectation, the symptom of an unjudged case that has no other


@dataclass
class Problem:
    symptom: str
    detail: str
    examples: list[Example] = field(default_factory=list)
