"""The library that was chosen is the one judged, and the run records all of it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from launching import case, finish, has_results, processes_of, run, start, wait_until

pytestmark = pytest.mark.launches


@pytest.fixture
def checkout(on_mpich, tmp_path, library):
    """A copy of the library that is called libmpi.so.0, within and without, as a build from git is."""
    folder, original = tmp_path / "checkout" / "lib", Path(library["file"])
    folder.mkdir(parents=True)
    (folder / "libmpi.so.0").write_bytes(original.read_bytes().replace(b"libmpi.so.12\0", b"libmpi.so.0\0\0"))
    (folder / "mpich").symlink_to(original.parent / "mpich")
    return folder / "libmpi.so.0"


def test_a_checkouts_library_is_judged_although_another_is_in_sight(checkout, tmp_path, library):
    settings = {"MPI4PY_LIBMPI": str(checkout.parent), "LD_LIBRARY_PATH": str(Path(library["file"]).parent)}
    finished = run(tmp_path / "run", case("SUM"), env=os.environ | settings)
    assert (finished.status, finished.header["environment"]["library"]["file"]) == (0, str(checkout))


def test_nothing_is_judged_if_one_rank_loads_another_library(checkout, tmp_path, library, installation):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(f'#!/bin/sh\n[ "$PMI_RANK" = 1 ] && export LD_PRELOAD={library["file"]}\nexec "$@"\n')
    wrapper.chmod(0o755)
    launcher = f"--mpiexec={installation.launcher[0]} -n 2 {wrapper}"
    finished = run(tmp_path / "run", case("SUM"), launcher, f"--env=MPI4PY_LIBMPI={checkout}")
    assert (finished.status, (finished.folder / "results.jsonl").exists()) == (3, False)
    assert f"loaded {library['file']}, but the chosen library is {checkout}" in finished.output


def test_nothing_is_judged_without_a_preload_that_was_asked_for(on_mpich, tmp_path):
    finished = run(tmp_path, case("SUM"), f"--env=LD_PRELOAD=libm.so.6:{tmp_path}/none.so")
    assert (finished.status, f"could not preload {tmp_path}/none.so" in finished.output) == (3, True)


def test_a_launch_after_a_rebuild_ends_the_run(on_mpich, tmp_path, sabotage):
    preload = Path(shutil.copy(sabotage("")[0].partition("=")[2], tmp_path))
    settings = f"--env=LD_PRELOAD={preload}", "--env=SABOTAGE=stall"
    process = start(tmp_path / "run", case("MAX"), case("MIN"), *settings, "--timeout=1")
    wait_until(lambda: has_results(tmp_path / "run", 1))
    preload.touch()
    finished = finish(process, tmp_path / "run")
    assert (finished.status, f"{preload} changed during the run" in finished.output) == (3, True)


def test_open_mpis_other_files_are_recorded(on_open_mpi, library):
    names = {Path(file).name.partition(".")[0] for file in library["files"]}
    assert names >= {"libmpi", "libopen-pal"}
    assert not names & {"libc", "MPI", "_ctypes"}


def test_an_exported_preload_is_recorded_and_serves_from_and_resume(on_mpich, tmp_path, sabotage):
    preload = shutil.copy(sabotage("")[0].partition("=")[2], tmp_path)
    exported = os.environ | {"LD_PRELOAD": preload, "SABOTAGE": "scribble"}
    first = run(tmp_path / "first", case("MIN"), "--no-confirm", env=exported)
    assert (first.status, list(first.header["environment"]["preloads"])) == (1, [preload])
    assert "Give --env SABOTAGE=" in run(tmp_path / "again", "--from", first.folder).output
    assert "still there" in run(tmp_path / "again", "--from", first.folder, "--env=SABOTAGE=scribble").output
    with Path(preload).open("ab") as file:
        file.write(b"rebuilt")
    resumed = run(first.folder, case("MIN"), "--resume", env=exported)
    assert (resumed.status, "checksum of the preloaded libsaboteur.so" in resumed.output) == (2, True)


def test_a_launcher_that_refuses_more_ranks_is_quoted_and_the_run_goes_on(on_open_mpi, tmp_path, installation):
    if os.cpu_count() > 3:
        pytest.skip("this machine has a core for each of four ranks")
    launcher = f"--mpiexec={installation.launcher[0]} --bind-to core"
    finished = run(tmp_path, "programs/start-each-in-turn/*", case("SUM"), "--window=allocate", launcher)
    assert (finished.status, finished.header["stopped"], "pass" in finished.verdicts) == (3, None, True)
    assert "A request was made to bind" in finished.output


def test_no_rank_outlives_a_killed_exploration(library, tmp_path):
    process = start(tmp_path, "--expect=known", command="explore", stdin=subprocess.DEVNULL)
    wait_until(lambda: (tmp_path / ".rmacheck-work" / "ranks.json").exists() and (tmp_path / "run.json").exists())
    assert processes_of(tmp_path)
    process.kill()
    finish(process, tmp_path)
    wait_until(lambda: not processes_of(tmp_path))
