import os
import subprocess
import tarfile
import zlib
from pathlib import Path

import launching
import pytest
from hypothesis import settings
from score import build_injector

from rmacheck.cases.selection import Selection, select
from rmacheck.launch.installation import find_installation

collect_ignore = ["released"]
os.environ.setdefault("OMPI_MCA_btl", "^ofi")  # rmacheck adds it after its probe, which takes a second longer without
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


SHORT = bool(os.environ.get("SHORT"))


def pytest_collection_modifyitems(items):
    for item in items:
        if SHORT and item.get_closest_marker("thorough"):
            item.add_marker(pytest.mark.skip(reason="left out with SHORT=1"))


@pytest.fixture(autouse=True)
def on_one_library(request):
    """With SHORT=1, the two libraries share out the tests that can run on either."""
    launches = any(map(request.node.get_closest_marker, ("launches", "cluster")))
    if SHORT and launches and {"on_mpich", "on_open_mpi"}.isdisjoint(request.fixturenames):
        name = ("MPICH", "Open MPI")[zlib.crc32(request.node.nodeid.encode()) % 2]
        if request.getfixturevalue("library")["name"] != name:
            pytest.skip(f"runs on {name} this time")


@pytest.fixture(scope="session")
def quick():
    return select(Selection())


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A folder of runs of real libraries: see recorded/README.md."""
    folder = tmp_path_factory.mktemp("recorded")
    with tarfile.open(Path(__file__).parent / "recorded" / "runs.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4 on
        archive.extractall(folder)
    return folder


@pytest.fixture(scope="session")
def installation():
    return find_installation(None, None, dict(os.environ))


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The name and version of the MPI in this environment."""
    return launching.run(tmp_path_factory.mktemp("probe"), launching.case("SUM")).header["environment"]["library"]


@pytest.fixture(scope="session")
def sabotage(tmp_path_factory, installation):
    """The settings that make MPI_MIN go wrong in a named way."""
    built = tmp_path_factory.mktemp("saboteur") / "libsaboteur.so"
    source = Path(__file__).parent / "launches" / "saboteur.c"
    subprocess.run([*installation.compiler, "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", built], check=True)
    return lambda how: [f"LD_PRELOAD={built}", f"SABOTAGE={how}"]


@pytest.fixture(scope="session")
def injector(tmp_path_factory):
    return build_injector(tmp_path_factory.mktemp("injector"))


@pytest.fixture
def on_mpich(library):
    """Also for tests to which the library is all one, since MPICH starts fastest."""
    if library["name"] != "MPICH":
        pytest.skip("runs on MPICH")


@pytest.fixture(scope="session")
def on_open_mpi(library):
    if library["name"] != "Open MPI":
        pytest.skip("runs on Open MPI")
