"""Shards hold each case once, and stored runs tell what became of a finding."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from stored import in_memory, store
from test_cli import CASE

from rmacheck.cases.case import parse_id
from rmacheck.cases.selection import Selection, select
from rmacheck.cases.sharding import Shard, part_of
from rmacheck.errors import InputError
from rmacheck.results.fates import fates
from rmacheck.results.findings import find

CASES = [parse_id(f"values/accumulate/SUM/INT/window=create,sync=fence,count={count}") for count in (1, 2, 3)]


@pytest.mark.parametrize("shards", [2, 7])
def test_shards_hold_each_case_once_and_none_is_empty(quick, shards):
    cases = quick[::11]
    parts = [part_of(cases, Shard(part, shards)) for part in range(1, shards + 1)]
    assert all(parts) and sorted(case.id for part in parts for case in part) == sorted(case.id for case in cases)


def test_a_few_cases_of_one_type_still_fill_every_shard():
    assert [len(part_of(CASES, Shard(part, 3))) for part in (1, 2, 3)] == [1, 1, 1]
    with pytest.raises(InputError, match="cannot fill 4 shards"):
        part_of(CASES, Shard(1, 4))


@pytest.mark.parametrize(
    ("cases", "symptom_of", "state"),
    [
        (CASES, lambda case: "wrong_value", "still there"),
        (CASES, lambda case: None, "gone"),
        (CASES, lambda case: "wrong_value" if case.axes.count > 1 else None, "changed"),
        (CASES, lambda case: "crash", "changed"),
        (CASES[1:], lambda case: None, "not judged"),
    ],
)
def test_a_finding_is_gone_only_if_its_smallest_case_was_seen_to_pass(cases, symptom_of, state):
    old = in_memory(CASES, lambda case: "wrong_value")
    old.findings = find(old)
    assert [fate.state for fate in fates(old, in_memory(cases, symptom_of))] == [state]


@pytest.mark.parametrize(
    ("array", "stored", "shard"),
    [([1, 2, 3, 4], False, "4/4"), ([3], True, "3/8"), ([1], True, "1/8"), ([3], False, None)],
)
def test_the_batch_script_can_redo_some_parts(tmp_path, array, stored, shard):
    if stored:
        origin = {"shard": {"part": 2, "of": 8}}
        store(tmp_path / "part-2", select(Selection([CASE])), lambda case: None, selection=Selection(origin=origin))
    (tmp_path / "rmacheck").symlink_to(shutil.which("echo"))
    job = {"ID": array[-1], "MAX": array[-1], "COUNT": len(array)}
    environment = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in job.items()}
    environment["PATH"] = f"{tmp_path}:{os.defpath}"
    script = Path(__file__).parents[1] / "examples" / "shards.sbatch"
    done = subprocess.run(["sh", script, "pmix"], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[:3]) == ((0, ["run", "--shard", shard]) if shard else (2, []))
