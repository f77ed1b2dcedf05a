"""What changed between two runs. Fail, crash and hang count alike, since one fault shows as each."""

import re
from typing import NamedTuple

from rmacheck.cases.case import Case, parse_id
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.deaths import IN_A_CASE, Death, is_the_librarys
from rmacheck.results.run import Result, Run
from rmacheck.results.tested import changes

_FOR_WANT_OF_RANKS = re.compile(r"\b(ranks?|hosts?)\b")


class Difference(NamedTuple):
    """Each list of results holds the new run's results, or the old run's for cases that the new one lacks."""

    broke: list[Result]
    newly_seen: list[Result]  # failures of cases that the old run did not judge
    fixed: list[Result]
    lost: list[Result]  # cases that the old library took, and the new one does not
    no_longer_judged: list[Result]
    absent: list[Result]
    new_deaths: list[Death]

    def fails(self, *, strict: bool) -> bool:
        broke = self.broke or self.lost or any(map(is_the_librarys, self.new_deaths))
        return bool(broke or (strict and (self.no_longer_judged or self.absent or self.new_deaths)))


def _subject(case: Case) -> str:
    return case.axes.program or case.datatype


def _subjects(death: Death) -> set[str]:
    """The datatypes and programs that it is known to need, or else that were near it."""
    return {_subject(parse_id(case_id)) for case_id in death.get("needs", [death["case"], *death["suspects"][:1]])}


def _new_deaths(old: Run, new: Run) -> list[Death]:
    """Where a corrupt heap strikes is chance, so a death is old if the same datatypes or programs killed before."""
    earlier = list(filter(is_the_librarys, old.deaths))
    deadly = {_subject(result.case) for result in old.results if result.verdict in ("crash", "hang")}
    deadly = deadly.union(*map(_subjects, earlier))
    caseless = {death["during"] for death in earlier if not death.get("needs")}

    def is_old(death: Death) -> bool:
        if not death.get("needs") and death["during"] != IN_A_CASE:
            return death["during"] in caseless
        return bool(_subjects(death) & deadly)

    return [death for death in new.deaths if not is_old(death)]


def differing_conditions(old: Run, new: Run) -> list[str]:
    """What the runs tested, and the release of rmacheck that tested it."""
    lines = list(map(str, changes(old.environment, new.environment)))
    before, after = old.header.get("rmacheck"), new.header.get("rmacheck")
    return [*lines, f"rmacheck: from {before} to {after}"] if before and after and before != after else lines


def _is_lost(result: Result) -> bool:
    """Whether the library, and not the machine, the launch or another failure, kept the case from being judged."""
    outcome = result.outcome
    if result.verdict == "unsupported":
        return not _FOR_WANT_OF_RANKS.search(outcome.get("detail", ""))
    return outcome.get("due_to") == "library" and "cause" not in outcome


def compare_runs(old: Run, new: Run) -> Difference:
    before = {result.case: result for result in old.results if result.verdict in JUDGED}
    found = Difference([], [], [], [], [], [], _new_deaths(old, new))
    for result in new.results:
        earlier = before.pop(result.case, None)
        if result.verdict in FAILING:
            if earlier is None:
                found.newly_seen.append(result)
            elif earlier.verdict not in FAILING:
                found.broke.append(result)
        elif earlier and result.verdict not in JUDGED:
            (found.lost if _is_lost(result) else found.no_longer_judged).append(result)
        elif earlier and earlier.verdict in FAILING:
            found.fixed.append(result)
    found.absent.extend(before.values())
    return found
