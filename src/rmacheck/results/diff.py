"""What changed between two runs. Fail, crash and hang count alike, since one fault shows as each."""

from typing import NamedTuple

from rmacheck.cases.case import Case, parse_id
from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.deaths import IN_A_CASE, Death, is_the_librarys
from rmacheck.results.run import Result, Run
from rmacheck.results.settings import effective_settings


class Difference(NamedTuple):
    """Each list of results holds the new run's results, or the old run's for cases that the new one lacks."""

    broke: list[Result]
    newly_seen: list[Result]  # failures of cases that the old run did not judge
    fixed: list[Result]
    no_longer_judged: list[Result]
    absent: list[Result]
    new_deaths: list[Death]

    def fails(self, *, strict: bool) -> bool:
        broke = self.broke or any(map(is_the_librarys, self.new_deaths))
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


def _conditions(run: Run) -> dict[str, object]:
    environment = run.environment
    library, added = environment["library"], environment["settings"].get("added", {})
    settings = {name: value for name, value in effective_settings(environment).items() if name not in added}
    told = {name: value for name, value in environment["settings"].get("launcher", {}).items() if name in settings}
    return {
        "library": f"{library['name']} {library['version']}",
        "checksum of the library's file": library.get("checksum"),
        "number of ranks": environment["ranks"],
        "platform": environment["platform"],
        "rmacheck": run.header.get("rmacheck"),
        # A launcher also sets variables that differ from job to job.
        **{
            name: value
            for name, value in settings.items()
            if name not in told or name in " ".join(environment["launcher"])
        },
    }


def differing_conditions(old: Run, new: Run) -> list[tuple[str, object, object]]:
    """Each with its two values. What an older release did not record is no difference."""
    before, after = _conditions(old), _conditions(new)
    unrecorded = {name for side in (before, after) for name, value in side.items() if value is None}
    differing = (name for name in before | after if before.get(name) != after.get(name) and name not in unrecorded)
    return [(name, before.get(name, "not set"), after.get(name, "not set")) for name in differing]


def compare_runs(old: Run, new: Run) -> Difference:
    before = {result.case: result for result in old.results if result.verdict in JUDGED}
    found = Difference([], [], [], [], [], _new_deaths(old, new))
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
