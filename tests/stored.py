"""Makes run folders from outcomes that a test chooses."""

from rmacheck.cases.selection import Selection
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.report.publish import publish
from rmacheck.results.expectations import load_expectations
from rmacheck.results.run import Result, Run, new_header
from rmacheck.results.store import RunWriter

PASS = {"verdict": "pass", "placement": "same-host"}


def environment(version="1.2.3", version_string="Some MPI", settings=None):
    library = {"name": "Some MPI", "version": version, "version_string": version_string, "file": "libmpi.so"}
    return {
        "library": library | {"edition": "4.1"},
        "ranks": 2,
        "hosts": ["node", "node"],
        "platform": "Linux x86_64",
        "settings": {"given": settings or {}},
    }


def outcome_of(case, symptom, detail="as the test chose"):
    """`symptom` may be a whole outcome."""
    if isinstance(symptom, dict):
        return symptom
    return judge_problems(case, [Problem(symptom, detail)], (4, 1)) if symptom else PASS


def death(case, verdict="crash", during="a case", **traced):
    known = {"launch": 1, "cases_before": 1, "first_case": case.id, "suspects": [], "detail": "", "log": ""}
    return {"verdict": verdict, "during": during, "case": case.id} | known | traced


def in_memory(cases, symptom_of):
    results = [Result(case, outcome_of(case, symptom_of(case))) for case in cases]
    return Run(new_header(Selection(), [], environment()) | {"stopped": None}, results)


def store(folder, cases, symptom_of, expect=None, detail="as the test chose", selection=None, deaths=(), **about):
    with RunWriter(folder) as writer:
        expectations = load_expectations(expect and str(expect), environment(**about))
        writer.begin(Run(new_header(selection or Selection(), cases, environment(**about))), expectations)
        writer.run.deaths.extend(deaths)
        for case in cases:
            writer.add(case, outcome_of(case, symptom_of(case), detail))
        publish(writer, cases, "")
    return writer.run
