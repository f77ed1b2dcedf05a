"""Which library a user's PATH, options and variables choose. The installations here are real files that hold no MPI."""

import os
import subprocess
import sys

import pytest

from rmacheck.errors import RunError
from rmacheck.launch import installation, tuning
from rmacheck.launch.installation import find_installation, library_folders
from rmacheck.launch.probing import counts_ranks
from rmacheck.results.library_name import name_and_version

MPICH, OPEN_MPI = "void PMPI_Get_version(void) {}", "void PMPI_Get_version(void) {} int ompi_mpi_comm_self = 1;"


def build(file, source):
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", file], input=source, text=True, check=True)


def install(prefix, name="libmpi.so.0", links="-lmpi", source=MPICH):
    for folder in ("bin", "lib"):
        (prefix / folder).mkdir(parents=True)
    build(prefix / "lib" / name, source)
    for program in ("mpicc", "mpiexec"):
        (prefix / "bin" / program).write_text(f"#!/bin/sh\necho 'cc -L\"{prefix}/lib\" {links}'\n")
        (prefix / "bin" / program).chmod(0o755)
    return prefix / "lib" / name


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    """The MPI of rmacheck's own environment, which is active."""
    monkeypatch.setattr(installation, "_OWN_PREFIX", tmp_path / "venv")
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:/usr/bin:/bin")
    return install(tmp_path / "venv", "libmpi.so.12")


@pytest.mark.parametrize(
    ("name", "links", "source", "alias"),
    [
        ("libmpi.so.0", "-lmpi", MPICH, "libmpi.so.12"),
        ("libmpi.so.0", "-lmpi", OPEN_MPI, "libmpi.so.40"),
        ("libmpich.so.12", "-lmpich", MPICH, "libmpi.so.12"),
        ("libmpi_gnu_91.so.12", "-lmpi_gnu_91", MPICH, "libmpi.so.12"),
        ("libmpi.so.12", "-lmpifort -lmpi", MPICH, None),
    ],
)
def test_a_library_is_loaded_by_its_abi_however_it_is_chosen(wheel, tmp_path, monkeypatch, name, links, source, alias):
    prefix = tmp_path / "my build"
    library = install(prefix, name, links, source)
    build(prefix / "lib" / "libmpifort.so", "void mpi_init_(void) {}")
    chosen = [
        find_installation(f"'{prefix}/bin/mpiexec'", None, {}),
        find_installation(None, f"'{prefix}/bin/mpicc'", {}),
        *(find_installation(None, None, {"MPI4PY_LIBMPI": str(path)}) for path in (library, library.parent)),
        find_installation(None, None, {"MPI4PY_LIBMPI": name, "LD_LIBRARY_PATH": str(library.parent)}),
    ]
    monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=":")
    chosen.append(find_installation(None, None, {}))
    assert {(each.library, each.launcher[0]) for each in chosen} == {(library, f"{prefix}/bin/mpiexec")}
    library_folders(library, tmp_path)
    assert {path.name: path.resolve() for path in tmp_path.glob("lib/*")} == ({alias: library} if alias else {})


def test_the_environments_own_mpi_is_taken_unless_another_comes_first(wheel, tmp_path, monkeypatch):
    install(tmp_path / "other")
    assert (find_installation(None, None, {}).library, find_installation("env", None, {}).library) == (wheel, wheel)
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin:{tmp_path}/other/bin")
    found = find_installation(None, None, {})
    assert (found.library, f"--mpiexec {tmp_path}/other/bin/mpiexec" in found.warnings[0]) == (wheel, True)
    (tmp_path / "other" / "pyvenv.cfg").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}/other/bin")
    assert find_installation(None, None, {}).library == wheel


def test_no_other_library_stands_in_for_one_that_is_missing(wheel, tmp_path):
    install(tmp_path / "static").unlink()
    with pytest.raises(RunError, match="no such shared library"):
        find_installation(f"{tmp_path}/static/bin/mpiexec", None, {})
    with pytest.raises(RunError, match="names no MPI library"):
        find_installation(None, None, {"MPI4PY_LIBMPI": f"{tmp_path}/static/lib"})


@pytest.mark.parametrize("options", ["-n 3", "-np 3", "--np 3", "--np=3", "--n=3", "-c 3", "-n3"])
def test_a_count_among_the_launchers_options_is_seen(options):
    assert counts_ranks(["/bin/mpirun", *options.split()])


def test_sruns_c_is_no_count():
    assert (counts_ranks(["srun", "-c", "2"]), counts_ranks(["srun", "--ntasks=2"])) == (False, True)


@pytest.mark.parametrize(("text", "version"), [("2019 Update 9", "2019.9"), ("2018", "2018.0"), ("2021.6", "2021.6")])
def test_intels_versions_are_read(text, version):
    assert name_and_version(f"Intel(R) MPI Library {text} for Linux* OS") == ("Intel MPI", version)


@pytest.mark.parametrize(("content", "throttled"), [(b"MPIR_CVAR_CH4_PROGRESS_THROTTLE", True), (b"", False)])
def test_crowded_ranks_are_throttled_or_else_given_more_time(tmp_path, content, throttled):
    (tmp_path / "libmpi.so").write_bytes(content)
    library = {"name": "MPICH", "file": str(tmp_path / "libmpi.so")}
    added = tuning.for_ranks(library, {}, one_host=False, crowded=True)
    assert (bool(added), tuning.slowness(library, crowded=True) == 1) == (throttled, throttled)
    assert tuning.slowness(library, crowded=False) == 1


def test_ranks_store_their_bytecode_for_the_run_where_python_has_none(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "pycache_prefix", str(tmp_path / "none"))
    settings = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | tuning.stored_bytecode(tmp_path / "run")
    subprocess.run([sys.executable, "-c", "import rmacheck.errors"], env=settings, check=True)
    assert list((tmp_path / "run").rglob("errors.*.pyc"))


@pytest.mark.parametrize(
    ("name", "version", "own", "one_host", "turned_off"),
    [
        ("MPICH", "5.0.2", {}, True, True),
        ("Open MPI", "5.0.11", {}, True, True),
        ("MPICH", "5.0.2", {}, False, False),
        ("MPICH", "5.0.2", {"UCX_TLS": "all"}, True, False),
        ("Open MPI", "4.1.8", {}, True, False),
        ("Open MPI", "5.0.11", {"OMPI_MCA_osc": "ucx"}, True, False),
        ("Open MPI", "5.0.11", {"OMPI_MCA_btl": "self,tcp"}, True, False),
    ],
)
def test_ucx_keeps_its_memory_hooks_wherever_it_may_use_them(monkeypatch, name, version, own, one_host, turned_off):
    monkeypatch.setattr(tuning, "_has_fast_network", lambda: False)
    monkeypatch.setattr(tuning, "_REGISTERING_DRIVERS", ())
    added = tuning.for_ranks({"name": name, "version": version}, own, one_host=one_host, crowded=False)
    assert ("UCX_MEM_EVENTS" in added) == turned_off
