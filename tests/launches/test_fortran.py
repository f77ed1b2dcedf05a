"""The fortran suite. FORTRAN_MPIS lists the prefixes of conda-forge's MPICH, with its gfortran, and Open MPI."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from launching import run

from rmacheck.emit.reproducer import reproducer
from rmacheck.folders import CASES
from rmacheck.launch.fortran import FortranCompiler
from rmacheck.results.expectations import read_entries

pytestmark = pytest.mark.launches
PREFIXES = [Path(each) for each in os.environ.get("FORTRAN_MPIS", "").split(":") if each]
PLAIN = "fortran/put/-/INTEGER/window=create,sync=fence,count=8,fortran=mpi"
FAULTS = {"truncated_displacement": "put", "swapped_buffers": "compare_and_swap", "copy_freed_early": "accumulate"}


@pytest.fixture
def mpich():
    if not PREFIXES:
        pytest.skip("FORTRAN_MPIS is not set")
    return PREFIXES[0]


def test_a_library_without_bindings_is_said_to_be_untested(tmp_path):
    alone = run(tmp_path / "alone", PLAIN)
    beside = run(tmp_path / "beside", PLAIN, "values/put/-/INT/window=create,sync=fence,count=8")
    assert (alone.status, beside.status, beside.verdicts) == (3, 0, ["pass", "unsupported"])
    for text in (beside.output, *((beside.folder / name).read_text() for name in ("report.html", "summary.md"))):
        assert "Fortran was not tested: this library has no Fortran bindings." in text


def test_bindings_that_do_not_compile_are_no_pass_and_no_failure(tmp_path, mpich):
    chosen = PLAIN, "values/put/-/INT/window=create,sync=fence,count=8", f"--mpiexec={mpich}/bin/mpiexec"
    broken = run(tmp_path / "broken", *chosen, f"--mpifort={mpich}/bin/mpifort -no-such-option")
    assert (broken.status, broken.verdicts) == (3, ["pass", "not-run"])
    assert "no-such-option" in broken.output and "--mpifort none" in broken.output
    assert run(tmp_path / "without", *chosen, "--mpifort=none").status == 0


def test_a_section_fault_gets_a_short_fortran_program(tmp_path, mpich):
    chosen = "fortran/accumulate/*section=strided_rows", f"--mpiexec={mpich}/bin/mpiexec"
    (finding,) = run(tmp_path, *chosen, diagnosing=True).findings
    assert finding["confirmation"] == "confirmed in Fortran" and finding["source"].count("\n") <= 50
    assert "mpi_f08" in finding["title"] and (tmp_path / finding["program"]).suffix == ".f90"


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_the_binding_alone_is_caught_and_c_passes_beside_it(tmp_path, quick, mpich, fault):
    library, source = tmp_path / "faults.so", Path(__file__).with_name("fortran_faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{mpich}/include", source, "-o", library], check=True)
    own = [case for case in quick if case.call == FAULTS[fault] and case.datatype in ("INTEGER", "DOUBLE_PRECISION")]
    ids = [case.id for case in own if case.suite in ("values", "fortran") and len(case.axes.named) <= 4]
    settings = f"--env=LD_PRELOAD={library}", f"--env=FAULT={fault}", f"--mpiexec={mpich}/bin/mpiexec"
    results = run(tmp_path / "run", *ids, *settings, "--no-confirm", "--timeout=2").results
    assert {each["fortran"] for each in results if each["verdict"] in ("fail", "crash", "hang")} <= {"mpi", "mpif_h"}
    assert any("clause" in each for each in results)
    assert {each["verdict"] for each in results if each["suite"] == "values"} == {"pass"}


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.thorough
def test_the_programs_of_sound_cases_pass_when_optimised(tmp_path, quick, prefix):
    known = [entry for path in (CASES / "expectations").glob("*.yaml") for entry in read_entries(path, trusted=True)]
    cases = [case for case in quick if case.suite == "fortran" and not any(entry.covers(case) for entry in known)]
    cases = [case for case in cases if case.axes.section == "none" or prefix == PREFIXES[0]]
    compiler = FortranCompiler([f"{prefix}/bin/mpifort"], f"{prefix}/lib/libmpi.so")
    settings = os.environ | dict.fromkeys(("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"), "1")
    for case in random.Random(0).sample(cases, int(os.environ.get("FORTRAN_SAMPLE", 6))):
        (tmp_path / "case.f90").write_text(reproducer(case))
        assert compiler.build(tmp_path / "case.f90", tmp_path / "case") is None, case.id
        line = [prefix / "bin/mpiexec", "-n", "2", tmp_path / "case"]
        ran = subprocess.run(line, capture_output=True, text=True, timeout=30, env=settings)
        assert ran.returncode == 0 and "library: " in ran.stdout, (case.id, ran.stdout, ran.stderr)
