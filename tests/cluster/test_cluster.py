"""Two hosts and a batch system, started by the scripts beside this file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from launching import case, run

pytestmark = pytest.mark.cluster
HERE = Path(__file__).parent
CANNOT_START = 77
ON_TWO_HOSTS = {
    "MPICH": "-launcher rsh -launcher-exec $REMOTE_SHELL -hosts $HOST_A:2,$HOST_B:2",
    "Open MPI": "--prtemca plm_ssh_agent $REMOTE_SHELL --host $HOST_A:2,$HOST_B:2",
}


def run_in(rig, folder, launcher, *arguments):
    """The rig's variables are expanded in the launcher's options. It ends with status 99 if anything is left."""
    finished = run(folder, *arguments, before=[HERE / rig, "sh", "-c", f'"$@" --mpiexec "{launcher}"', "sh"])
    if finished.status == CANNOT_START:
        pytest.skip(finished.output)
    return finished


@pytest.fixture
def on_two_hosts(tmp_path, installation, library):
    launcher = f"{installation.launcher[0]} {ON_TWO_HOSTS[library['name']]}"
    return lambda *arguments: run_in("two-hosts", tmp_path, launcher, "-n", "4", *arguments)


def test_results_say_where_origin_and_target_were(on_two_hosts):
    race = "atomicity/accumulate/SUM/INT/window=create,sync=fence,count=1024,race=wide"
    cases = [case("SUM"), case("SUM", ",target=remote"), case("SUM", ",target=self"), case("PROD", window="shared")]
    finished = on_two_hosts(*cases, race)
    assert finished.status == 0
    placements = ["same-host", "other-host", "same-rank", "same-host", "same-host+other-host"]
    assert [result["placement"] for result in finished.results] == placements


@pytest.mark.parametrize(("how", "verdict"), [("kill", "crash"), ("stall", "hang"), ("scribble", "fail")])
@pytest.mark.thorough
def test_a_rank_on_the_other_host_goes_wrong_and_nothing_is_left_there(on_two_hosts, sabotage, how, verdict):
    settings = [f"--env={setting}" for setting in (*sabotage(how), "SABOTAGED_HOST=host-b")]
    finished = on_two_hosts(
        case("MAX"), case("MIN"), case("SUM"), *settings, "--timeout=2", "--no-hold-back", "--no-confirm"
    )
    assert (finished.status, finished.verdicts) == (1, ["pass", verdict, "pass"])
    assert how != "stall" or "harm" in finished.results[1]["stack"]
    assert finished.header["environment"]["hosts"][-1] in finished.findings[0]["hosts"]


def test_a_run_under_srun_survives_a_crash(tmp_path, library, sabotage):
    launcher = f"srun --mpi={'pmix' if library['name'] == 'Open MPI' else 'pmi2'}"
    settings = [f"--env={setting}" for setting in sabotage("kill")]
    finished = run_in("slurm", tmp_path, launcher, case("MAX"), case("MIN"), case("SUM", count=1), *settings)
    assert (finished.status, finished.verdicts) == (1, ["pass", "crash", "pass"])
    added = finished.header["environment"]["settings"]["added"]
    assert (added["SLURM_KILL_BAD_EXIT"], any("binding" in name for name in added)) == ("1", False)


def test_under_srun_a_crash_on_another_node_is_no_hang(on_mpich, tmp_path, sabotage):
    # Under another host name, the ranks are out of the launcher's sight, as on another node.
    elsewhere = tmp_path / "elsewhere"
    elsewhere.write_text("""#!/bin/sh\nexec unshare --uts sh -c 'hostname far && exec "$@"' sh "$@"\n""")
    elsewhere.chmod(0o755)
    settings = [f"--env={setting}" for setting in sabotage("kill")]
    launcher = f"srun --mpi=pmi2 -n 2 {elsewhere}"
    assert run_in("slurm", tmp_path / "run", launcher, case("MIN"), *settings, "--no-confirm").verdicts == ["crash"]


@pytest.mark.thorough
def test_the_parts_of_a_job_array_merge_into_one_run(on_mpich, tmp_path):
    ids, script = [case(op) for op in ("MAX", "MIN", "SUM")], HERE.parents[1] / "examples" / "shards.sbatch"
    submit = ["sbatch", "--wait", "--array=1-2%1", "--ntasks=2", script, "pmi2", *ids]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    status = subprocess.run([HERE / "slurm", *submit], cwd=tmp_path, env=environment, timeout=120).returncode
    if status == CANNOT_START:
        pytest.skip("Slurm cannot be started here")
    merged = run(tmp_path / "whole", *tmp_path.glob("part-*"), command="merge")
    assert (status, merged.status, merged.verdicts) == (0, 0, ["pass"] * 3)
