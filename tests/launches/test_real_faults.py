"""The general matrix finds the faults of released libraries, and passes what only looks wrong."""

import pytest
from launching import run

pytestmark = pytest.mark.launches
# The head of an id, and its count. Each is on a Win_create window.
FAULTS = {
    ("Open MPI", "5.0.11"): [
        ("values/accumulate/MAXLOC/SHORT_INT", 8),
        ("values/fetch_and_op/MAXLOC/SHORT_INT", 1),
        ("values/accumulate/MAXLOC/DOUBLE_INT", 8),
        ("values/accumulate/BAND/UINT64_T", 1),
        ("values/accumulate/MAX/UINT32_T", 1),
        ("values/fetch_and_op/LXOR/INT", 1),
    ],
    ("MPICH", "5.0.2"): [("values/get_accumulate/MAXLOC/SHORT_INT", 5003)],
}


def test_quick_finds_this_releases_known_faults_and_confirms_them_in_c(tmp_path, library):
    faults = FAULTS.get((library["name"], library["version"]))
    if not faults:
        pytest.skip("no faults are listed for this release")
    patterns = [f"{head}/window=create,sync=*,count={count}" for head, count in faults]
    finished = run(tmp_path, *patterns, "values/accumulate/SUM/INT")
    failed = {(r["id"].rpartition("/")[0], r["count"]) for r in finished.results if r["verdict"] in ("fail", "crash")}
    assert (finished.status, failed) == (1, set(faults))
    assert {finding["confirmation"] for finding in finished.findings} == {"confirmed in C"}


def test_look_alikes_do_not_count_against_the_library(tmp_path):
    overflow = "open/accumulate/SUM/UINT8_T/window=allocate,sync=fence,count=64,point=overflow"
    nobody = "values/fetch_and_op/SUM/INT/window=create,sync=fence,count=1,target=proc_null"
    finished = run(tmp_path, overflow, nobody)
    assert finished.status == 0
    assert finished.verdicts[0] == "pass"


def test_a_required_type_is_never_unsupported(tmp_path):
    finished = run(
        tmp_path, "values/accumulate/REPLACE/*/window=allocate,sync=*,count=1", "--datatype=c_integer,c_pairs"
    )
    assert set(finished.verdicts) == {"pass"}


def test_on_one_core_no_race_passes(tmp_path):
    races = ["--suite=atomicity", "--op=SUM", "--datatype=INT", "--window=allocate", "--call=accumulate"]
    finished = run(tmp_path, *races, before=["taskset", "--cpu-list", "0"])
    assert set(finished.verdicts) == {"inconclusive"}
    assert finished.status == 3
    assert "only one CPU" in finished.output
