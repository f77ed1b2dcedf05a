"""What changed between two runs. Fail, crash and hang count alike, since one fault shows as each."""

from typing import NamedTuple

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.run import Result, Run


class Difference(NamedTuple):
    """Each list holds the new run's results, or the old run's for cases that the new one lacks."""

    broke: list[Result]
    newly_seen: list[Result]  # failures of cases that the old run did not judge
    fixed: list[Result]
    no_longer_judged: list[Result]
    absent: list[Result]


def compare_runs(old: Run, new: Run) -> Difference:
    before = {result.case: result for result in old.results if result.verdict in JUDGED}
    found = Difference([], [], [], [], [])
    for result in new.results:
        earlier = before.pop(result.case, None)
        if result.verdict in FAILING:
            if earlier is None:
                found.newly_seen.append(result)
            elif earlier.verdict not in FAILING:
                found.broke.append(result)
        elif earlier and result.verdict not in JUDGED:
            found.no_longer_judged.append(result)
        elif earlier and earlier.verdict in FAILING:
            found.fixed.append(result)
    found.absent.extend(before.values())
    return found
