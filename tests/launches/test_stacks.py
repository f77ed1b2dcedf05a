"""A crash or hang tells where in native code it was, with or without a debugger."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from launching import case, run

from rmacheck.cases.case import parse_id
from rmacheck.emit.reproducer import reproducer
from rmacheck.launch import debuggers
from rmacheck.launch.confirming import Confirmer
from rmacheck.launch.probing import MpiUnderTest, prepare
from rmacheck.launch.stopping import Stop

pytestmark = pytest.mark.launches


@pytest.fixture
def without_debuggers(tmp_path):
    for name in ("gdb", "eu-stack"):
        (tmp_path / name).symlink_to(shutil.which("false"))
    return os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}


def sabotaged(folder, settings, **options):
    arguments = [f"--env={setting}" for setting in settings]
    (result,) = run(folder / "run", case("MIN"), *arguments, "--timeout=0.5", "--no-confirm", **options).results
    return result


@pytest.mark.parametrize(("how", "innermost"), [("segfault", "harm"), ("double free", "abort")])
def test_a_crash_names_its_functions_without_a_debugger(tmp_path, sabotage, without_debuggers, how, innermost):
    stack = sabotaged(tmp_path, sabotage(how), env=without_debuggers)["stack"]
    assert (stack[0], stack[-2], stack[-1].removesuffix("_c")) == (innermost, "harm", "MPI_Accumulate")


def test_a_hang_shows_where_each_rank_waits_without_a_debugger(tmp_path, sabotage, without_debuggers):
    result = sabotaged(tmp_path, sabotage("stall"), env=without_debuggers)
    assert [stack[-1].removesuffix("_c") for stack in result["stacks"]] == ["MPI_Win_fence", "MPI_Accumulate"]
    assert (result["stack"], result["stack"][-2]) == (result["stacks"][1], "harm")


def test_a_debugger_shows_a_process_that_takes_no_signal(on_mpich):
    code = "import ctypes, signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", f"{code}; ctypes.CDLL(None).pause()"], stdout=subprocess.PIPE) as deaf:
        deaf.stdout.readline()
        stack = debuggers.stack_of_process(deaf.pid)
        deaf.kill()
    if not stack:
        pytest.skip("no debugger is installed, or it may not attach")
    assert "pause" in stack[0]


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
def test_valgrind_shows_open_mpis_overrun_on_short_int(on_open_mpi, tmp_path):
    overrunning = parse_id("values/accumulate/MAXLOC/SHORT_INT/window=create,sync=fence,count=8")
    source, stop = Path(tmp_path, "overrun.c"), Stop()
    source.write_text(reproducer(overrunning))
    error = Confirmer(prepare(MpiUnderTest(), tmp_path, stop), 5, stop).memory_error(overrunning, source)
    print(error)
    assert error.startswith("Invalid ")
    assert "MPI_Accumulate" in error
