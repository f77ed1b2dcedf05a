"""Real faults come to one finding each, with exact bounds, a short C program and a way round."""

import json
import math
import subprocess
from contextlib import closing

import pytest
from launching import COMMAND, case, run

from rmacheck.cases.case import parse_id
from rmacheck.diagnose.experiments import Experiments
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.stopping import Stop
from rmacheck.launch.worker import Worker
from rmacheck.reduce.edits import edited
from rmacheck.results.run import Run

pytestmark = pytest.mark.launches
DETOUR = "layouts/rget_accumulate/LXOR/LONG/window=dynamic,sync=lock_all,count=17,layout=vector"
LOGICAL = "values/accumulate/LAND/INT/window=create,sync=fence,count=1"
BITWISE = "values/accumulate/BAND/LONG/window=create,sync=fence,count=1"
UNSIGNED = "values/accumulate/MAX/UNSIGNED_LONG/window=create,sync=fence,count=1"
OFFSETS = [
    f"values/accumulate/MIN/OFFSET/window={rest}" for rest in ("create,sync=fence,count=65", "shared,sync=pscw,count=1")
]


def command(*words):
    return subprocess.run([*COMMAND, *map(str, words)], capture_output=True, text=True, timeout=240)


def gist(finished):
    verdicts = [(result["id"], result["verdict"], result.get("clause")) for result in finished.results]
    return verdicts, [[finding[key] for key in ("key", "title", "cases", "source")] for finding in finished.findings]


def test_an_experiment_is_not_blamed_for_a_heap_that_a_passing_one_corrupted(tmp_path, on_mpich, sabotage):
    settings = dict(setting.split("=", 1) for setting in sabotage("silent overrun"))
    setup = prepare(MpiUnderTest(settings=settings), tmp_path, Stop())
    scratch = Run({"launches": 0, "seconds": {}, "environment": setup.environment})
    with closing(Experiments(Worker(setup.launcher, scratch, 5, Stop()), math.inf)) as experiments:
        outcomes = experiments([parse_id(case("MIN")), parse_id(case("SUM"))], True)
    assert [outcome["verdict"] for outcome in outcomes] == ["pass", "pass"]
    assert scratch.header["launches"] == 2, "the second died, and was tried alone"


def test_faults_with_the_same_conditions_stay_apart_and_one_fault_stays_whole(tmp_path, on_open_mpi):
    race = "atomicity/accumulate/LXOR/INT/window=dynamic,sync=lock_all,count=256,race=assembly"
    passing = OFFSETS[0].replace("65", "1")
    ids = [DETOUR, race, BITWISE, UNSIGNED, *OFFSETS, passing]
    finished = run(tmp_path / "run", *ids, diagnosing=True)
    by_least = {finding["least"]: finding for finding in finished.findings}
    assert len(by_least) == 4 and sorted(map(len, (each["cases"] for each in finished.findings))) == [1, 1, 2, 2]
    logical = by_least[LOGICAL]
    assert logical["title"].startswith(
        "Wrong values from LAND, LOR or LXOR on 32-bit or 64-bit integers, on Win_create"
    )
    (counts,) = (row for row in logical["variations"] if row["what"] == "count")
    assert "32" in counts["fails"] and counts["passes"][0].startswith("33")
    assert {result["clause"] for result in finished.results if result["id"] in logical["cases"]} == {
        "ACC-DERIVED",
        "ATOM-ELEMENT",
    }
    assert logical["clauses"] == ["ACC-PREDEFINED-OP", "ACC-DERIVED", "ATOM-ELEMENT"]
    assert logical["controls"] == dict.fromkeys(("Reduce_local", "Send and Recv", "Put", "Get"), "right")
    assert all(
        each["confirmation"] == "confirmed in C" and each["source"].count("\n") <= 70 for each in finished.findings
    )

    (cure,) = (each for each in logical["workarounds"] if "settings" in each)
    assert "OFFSET" in cure["broken"] and cure["fixes"] >= 1  # the race may be inconclusive
    again = run(
        tmp_path / "again", "--from", finished.folder, "--finding", logical["key"], "--env", cure["settings"][0]
    )
    assert again.status == 0 and "gone: Wrong values from LAND" in again.output
    assert (
        f"{cure['settings'][0].partition('=')[0]}: from not set to"
        in command("diff", finished.folder, again.folder).stdout
    )


@pytest.mark.thorough
def test_a_long_fetch_that_is_refused_joins_the_one_that_goes_wrong_at_an_exact_count(tmp_path, on_mpich):
    fetches = [
        "values/rget_accumulate/NO_OP/SHORT_INT/window=dynamic,sync=lock_all,count=5003",
        "values/get_accumulate/MAXLOC/DOUBLE_INT/window=create,sync=fence,count=5003",
    ]
    short_layout = "layouts/get_accumulate/SUM/REAL16/window=shared,sync=fence,count=12,layout=vector"
    finished = run(tmp_path / "run", *fetches, short_layout, diagnosing=True)
    long, derived = finished.findings
    assert sorted(long["cases"]) == sorted(fetches) and derived["key"].startswith("sum-real2-")
    least = parse_id(long["least"])
    edge = run(tmp_path / "edge", edited(least, count=least.axes.count - 1).id, least.id, "--no-confirm")
    assert edge.verdicts == ["pass", "fail"] and "with more than 16,000 bytes" in long["title"]

    assert command("repro", long["key"], "--from", finished.folder).stdout == long["source"]
    assert command("list", long["key"], "--from", finished.folder).stdout.split() == [
        result["id"] for result in finished.results if result["id"] in fetches
    ]
    assert long["least"] in command("explain", long["key"], "--from", finished.folder).stdout
    bisecting = ["--bisect", "--from", finished.folder, "--finding", derived["key"]]
    bad = run(tmp_path / "step", *bisecting)
    assert bad.status == 1 and "still there" in bad.output and bad.findings[0]["key"] == derived["key"]
    assert run(tmp_path / "step", *bisecting, "--mpiexec", "false").status == 125
    assert run(tmp_path / "step", *bisecting[:-1], "no-such-123456").status == 255


@pytest.mark.thorough
def test_diagnose_experiments_only_on_a_fault_that_still_shows(tmp_path, on_mpich, injector):
    rounded = "values/accumulate/SUM/LONG_DOUBLE/window=create,sync=fence,count=1"
    faults = [f"--env=LD_PRELOAD={injector}", "--env=RMACHECK_FAULT=sum_long_double_rounded"]
    finished = run(tmp_path, rounded, *faults, "--no-confirm")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    gone = command("diagnose", tmp_path, "--env=RMACHECK_FAULT=", "--no-confirm")
    assert gone.returncode == 3 and "does not show now" in gone.stderr
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    (key,) = (finding["key"] for finding in finished.findings)
    assert command("diagnose", tmp_path, faults[1], "--no-confirm", "--time-limit=4").returncode == 0
    (finding,) = finished.findings
    assert (finding["key"], finding["least"]) == (key, rounded)
    assert not any("settings" in each for each in finding["workarounds"])


@pytest.mark.thorough
def test_merged_shards_are_the_whole_run(tmp_path, on_mpich):
    chosen = ["--datatype", "REAL2,INTEGER16", "--op", "SUM", "--suite", "values", "--window", "create", "--no-confirm"]
    whole = run(tmp_path / "whole", *chosen, diagnosing=True)
    parts = [run(tmp_path / f"part{k}", *chosen, "--shard", f"{k}/2", diagnosing=True).folder for k in (1, 2)]
    assert "missing: 2/2" in command("merge", parts[0], "--out", tmp_path / "merged").stderr
    assert "no part of a whole" in command("merge", parts[0], whole.folder, "--out", tmp_path / "merged").stderr
    merged = run(tmp_path / "merged", *reversed(parts), command="merge")
    assert merged.status == 1 and merged.header["selection"] == whole.header["selection"]
    assert gist(merged) == gist(whole) and (merged.folder / merged.findings[0]["program"]).is_file()
    header = json.loads((parts[1] / "run.json").read_text())
    header["environment"]["settings"]["given"] = {"MPIR_CVAR_NOLOCAL": "1"}
    (parts[1] / "run.json").write_text(json.dumps(header))
    assert "MPIR_CVAR_NOLOCAL" in command("merge", *parts, "--out", tmp_path / "merged").stderr


def test_a_race_is_one_finding_whatever_its_symptom_and_a_known_fault_takes_no_new_one_in(tmp_path, on_mpich, injector):
    races = [
        "atomicity/accumulate/SUM/INT/window=shared,sync=fence,count=1024,race=wide",
        "atomicity/get_accumulate/SUM/DOUBLE/window=shared,sync=lock_all,count=256,race=serial",
    ]
    rounded = "values/accumulate/SUM/LONG_DOUBLE/window=create,sync=fence,count=1"
    faults = [f"--env=LD_PRELOAD={injector}", "--env=RMACHECK_FAULT=wide_sum_unlocked,sum_long_double_rounded"]
    finished = run(tmp_path, *races, rounded, *faults, "--expect=known", "--no-confirm", diagnosing=True)
    failed = [result["id"] for result in finished.results if result["verdict"] == "fail" and result["id"] in races]
    assert sorted(sorted(finding["cases"]) for finding in finished.findings) == [sorted(failed), [rounded]]
    assert not any("REAL2" in finding["sentence"] for finding in finished.findings)
