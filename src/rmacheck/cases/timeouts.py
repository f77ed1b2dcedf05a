"""How long a case may go without progress."""

import math

from rmacheck.cases.case import Case
from rmacheck.cases.scripts import script_of
from rmacheck.script.syntax import Script, nested

DEFAULT_TIMEOUT = 5.0
_ELEMENTS_PER_SECOND = 200_000  # far below any working library, derived layouts and networks included
_CALLS_PER_SECOND = 500


def script_allowance(seconds: float, script: Script, ranks: int) -> float:
    for statement, line, part, blocks in nested(script.lines):
        turns = part.times * math.prod(block.count or 1 for block, _ in blocks if block.verb == "repeat")
        pause = statement.values[0] / 1000 if statement.verb == "pause" and statement.values else 0
        seconds += len(line.ranks or range(script.ranks)) * turns * (pause + 1 / _CALLS_PER_SECOND)
    return allowance(seconds, None, ranks)


def allowance(seconds: float, case: Case | None, ranks: int) -> float:
    """`seconds` is for a small case on two ranks."""
    if case and case.axes.program:
        return script_allowance(seconds, script_of(case), ranks)
    if case:
        calls = case.axes.pending
        elements = case.axes.count * max(calls, 1)
        seconds += min(elements / _ELEMENTS_PER_SECOND, 30 + elements / 2e7) + calls / _CALLS_PER_SECOND
    return seconds * max(1.0, math.log2(ranks))


def start_allowance(seconds: float, ranks: int) -> float:
    """How long a launch may take to reach its first case."""
    return max(60.0, 12 * seconds) + ranks
