"""What has become of one run's findings in a later run."""

from collections import Counter
from typing import NamedTuple

from rmacheck.check.problem import FAILING, JUDGED
from rmacheck.results.run import Finding, Run

GONE, STILL_THERE, CHANGED, NOT_JUDGED = "gone", "still there", "changed", "not judged"


class Fate(NamedTuple):
    finding: Finding
    state: str
    failing: int
    passing: int
    unjudged: int
    new_symptoms: list[str]


def fates(old: Run, new: Run, findings: list[Finding] | None = None) -> list[Fate]:
    """A race that passes may have been lucky, and a death holds back other cases each time, so neither is a change."""
    ids = {case_id for finding in old.findings for case_id in finding.cases}
    before, after = (
        {case.id: (case, outcome) for case, outcome in run.results if case.id in ids} for run in (old, new)
    )
    found = []
    for finding in old.findings if findings is None else findings:
        now = [after[case_id] for case_id in finding.cases if case_id in after]
        verdicts = Counter(outcome["verdict"] for _, outcome in now)
        failing = sum(verdicts[verdict] for verdict in FAILING)
        passing = sum(verdicts[verdict] for verdict in JUDGED - FAILING)
        held = sum("cause" in outcome for _, outcome in now)
        earlier = {before[case_id][1].get("symptom") for case_id in finding.cases if case_id in before}
        symptoms = sorted({outcome["symptom"] for _, outcome in now if outcome["verdict"] in FAILING} - earlier)
        mended = any(outcome["verdict"] == "pass" and not case.axes.contest for case, outcome in now)
        if failing:
            state = CHANGED if mended or symptoms else STILL_THERE
        else:
            state = (
                GONE
                if passing
                and not held
                and finding.smallest in after
                and after[finding.smallest][1]["verdict"] in JUDGED
                else NOT_JUDGED
            )
        found.append(Fate(finding, state, failing, passing, len(finding.cases) - failing - passing, symptoms))
    return found
