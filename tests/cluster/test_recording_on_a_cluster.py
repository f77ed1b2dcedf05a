"""Records on two hosts and under Slurm."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from launching import COMMAND, TIME_LIMIT

pytestmark = pytest.mark.cluster
HERE = Path(__file__).parent
CANNOT_START = 77
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
LAUNCHERS = {
    ("two-hosts", "MPICH"): "mpiexec -launcher rsh -launcher-exec $REMOTE_SHELL -hosts $HOST_A,$HOST_B",
    ("two-hosts", "Open MPI"): "mpiexec --prtemca plm_ssh_agent $REMOTE_SHELL --host $HOST_A,$HOST_B --bind-to none",
    ("slurm", "MPICH"): "srun --mpi=pmi2",
    ("slurm", "Open MPI"): "srun --mpi=pmix",
}


@pytest.mark.parametrize("rig", ["two-hosts", "slurm"])
def test_each_rank_is_recorded(tmp_path, library, rig):
    script = f'{LAUNCHERS[rig, library["name"]]} -n 2 "$@"'
    application = [sys.executable, HERE.parent / "applications" / "layouts.py", "vector", "2"]
    record = [*COMMAND, "record", "--out", tmp_path / "app.yaml", "--", "sh", "-c", script, "sh", *application]
    environment = os.environ | AS_ROOT | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    status = subprocess.run([HERE / rig, *record], env=environment, timeout=TIME_LIMIT).returncode
    if status == CANNOT_START:
        pytest.skip(f"{rig} cannot be started here")
    recording = yaml.safe_load((tmp_path / "app.yaml").read_text())
    assert (status, recording["ranks"], recording.get("not_recorded")) == (0, 2, None)
    assert [sequence["first"] for sequence in recording["windows"][0]["sequences"]] == ["fence", "fence empty"]
