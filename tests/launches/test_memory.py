"""A rank keeps the data of few cases at a time."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.launches


@pytest.mark.thorough
def test_large_cases_do_not_pile_up(on_mpich, tmp_path):
    options = ["--profile=full", "--count=3000017", "--datatype=INT", "--time-limit=2m", "--out", tmp_path / "run"]
    process = subprocess.Popen([sys.executable, "-m", "rmacheck", "run", *options], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)  # the peak of its largest descendant
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    assert usage.ru_maxrss / 1024 < 446
