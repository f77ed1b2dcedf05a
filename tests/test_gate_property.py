"""Status 0 implies that every case was judged, ruled out or named, however a run went and was stopped."""

import json
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from stored import PASS, death, environment, outcome_of

from rmacheck.cases.case import parse_id
from rmacheck.cases.selection import Selection
from rmacheck.check.outcome import MISALIGNED, held_back, not_run
from rmacheck.launch.resuming import resumed
from rmacheck.report.publish import close_results
from rmacheck.results.expectations import load_expectations
from rmacheck.results.gate import exit_status
from rmacheck.results.load import load_run
from rmacheck.results.run import Run, new_header
from rmacheck.results.store import RunWriter

CASES = [
    parse_id(f"requests/raccumulate/{op}/INT/window=create,sync=lock_all,count=1{more}")
    for op in ("MAX", "SUM")
    for more in ("", ",pending=300")
]
# What may become of a case: its outcome, and the symptom by which an entry can name it.
HARMLESS = {
    "pass": PASS,
    "inconclusive": {"verdict": "inconclusive", "detail": "no overlap", "trials": {"run": 4, "overlapped": 0}},
    "optional": {"verdict": "unsupported", "detail": "lacks it"},
    "misaligned": not_run(MISALIGNED, "standard"),
}
NAMEABLE = {
    "wrong": (outcome_of(CASES[0], "unchanged"), "unchanged"),
    "crash": (outcome_of(CASES[0], "crash"), "crash"),
    "held": (held_back(CASES[0].id, "crash", "so chosen"), "crash"),
    "no room": (not_run("so chosen", "machine"), "not_run"),
    "skipped": (not_run("so chosen", "test"), "not_run"),
}
OUTCOMES = HARMLESS | {name: outcome for name, (outcome, _) in NAMEABLE.items()}
OUTCOMES["error"] = {"verdict": "error", "detail": "so chosen"}

some_cases = st.lists(st.sampled_from(CASES), unique=True)
all_fates = st.lists(st.sampled_from(["pass"] * 6 + list(OUTCOMES)), min_size=len(CASES), max_size=len(CASES))
all_entries = st.lists(
    st.tuples(some_cases.filter(bool), st.lists(st.sampled_from(["unchanged", "crash", "not_run"]), unique=True)),
    max_size=3,
)
# After how many results each sitting stops, and whether it is killed before it can mark the rest.
all_stops = st.lists(st.tuples(st.integers(0, len(CASES)), st.booleans()), min_size=1, max_size=3)


def sitting(folder, expectations, fates, needs, most, killed):
    header = new_header(Selection(), CASES, environment())
    with RunWriter(folder) as writer:
        run = resumed(folder, header, {}) if (folder / "run.json").exists() else Run(header)
        writer.begin(run, expectations)
        left = [case for case in CASES if case not in dict(run.results)]
        for case in left[:most]:
            writer.add(case, OUTCOMES[fates[case]])
        if needs is not None and not run.deaths:
            run.deaths.append(death(CASES[0], recurred=True, needs=[case.id for case in needs]))
        if killed:
            return None
        close_results(writer, CASES, "interrupted by SIGINT")
        writer.save_header()
    assert exit_status(load_run(folder, with_findings=False)) == exit_status(run)
    return exit_status(run)


@given(all_fates, all_entries, st.none() | some_cases, all_stops)
def test_status_0_means_that_every_case_was_judged_ruled_out_or_named(fates, entries, needs, stops):
    def named(case, symptom):
        return any(case in cases and symptom in (symptoms or [symptom]) for cases, symptoms in entries)

    fates = dict(zip(CASES, fates))
    clean = all(
        fate in HARMLESS or (fate in NAMEABLE and named(case, NAMEABLE[fate][1])) for case, fate in fates.items()
    )
    clean &= needs is None or (bool(needs) and all(named(case, "crash") for case in needs))
    listed = [
        {"reason": "why", "ids": [case.id for case in cases]} | ({"symptoms": symptoms} if symptoms else {})
        for cases, symptoms in entries
    ]
    with tempfile.TemporaryDirectory() as scratch:
        file, folder = Path(scratch, "known.yaml"), Path(scratch, "run")
        file.write_text(json.dumps({"expected": listed}))
        expectations = load_expectations(str(file), environment())
        for most, killed in stops:
            if sitting(folder, expectations, fates, needs, most, killed) == 0:
                verdicts = {case: outcome["verdict"] for case, outcome in load_run(folder, with_findings=False).results}
                assert clean
                assert verdicts == {case: OUTCOMES[fate]["verdict"] for case, fate in fates.items()}
        status = sitting(folder, expectations, fates, needs, len(CASES), killed=False)
        clean &= "inconclusive" not in fates.values()  # no race here passes
        assert (status == 0) == (clean and bool({"pass", "wrong", "crash"} & set(fates.values())))
        assert status == sitting(Path(scratch, "whole"), expectations, fates, needs, len(CASES), killed=False)


def test_a_run_that_release_0_1_0_stopped_or_wrongly_resumed_can_be_resumed(tmp_path):
    header = new_header(Selection(), CASES, environment())
    for stopped, mark in (("interrupted by SIGINT", {"pending": True}), (None, {})):
        unreached = {"verdict": "not-run", "detail": "interrupted by SIGINT"} | mark
        lines = [{"id": case.id} | case.axes.named | (PASS if case.op == "MAX" else unreached) for case in CASES]
        (tmp_path / "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        (tmp_path / "run.json").write_text(json.dumps(header | {"stopped": stopped}))
        assert load_run(tmp_path).header["stopped"] == "interrupted by SIGINT"
        assert {case.op for case, _ in resumed(tmp_path, header, {}).results} == {"MAX"}
