"""C reproducers compile without a warning, and pass on a sound library."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import call_trace
import pytest

from rmacheck.cases.case import AXES, Case, make_axes
from rmacheck.cases.legality import why_illegal
from rmacheck.cases.selection import legal_case
from rmacheck.emit.reproducer import reproducer
from rmacheck.launch import tuning
from rmacheck.standard.tables import CALLS, SUITES, SYNC_MODES

pytestmark = pytest.mark.launches

SETTINGS = tuning.to_start() | tuning.to_oversubscribe() | {"UCX_TLS": "sm,self", "OMPI_MCA_btl": "^ofi"}
# Types, operators and windows that released libraries get right, so that a failure is the program's own.
DATATYPES = ["INT", "UINT64_T", "DOUBLE", "C_FLOAT_COMPLEX", "2INT"]
OPERATORS = ["SUM", "BXOR", "REPLACE", "MAXLOC", None]
WINDOWS = ["allocate", "shared"]
PLAIN_SYNC = ["fence", "pscw", "lock_shared", "lock_all", "lock_exclusive"]
PARTICULAR = [
    "layouts/get_accumulate/SUM/DOUBLE/window=create,sync=fence,count=12,layout=nested,origin_layout=subarray,"
    "result_layout=struct,arguments=bottom_result",
    "layouts/accumulate/SUM/INT/window=create,sync=fence,count=12,layout=darray,arguments=freed_types,address=odd_unit",
    "sync/get_accumulate/MAX/DOUBLE/window=dynamic,sync=lock_all,count=8,address=regions",
    "sync/accumulate/SUM/INT/window=allocate,sync=pscw,count=8,thread_level=multiple",
    "requests/rget_accumulate/SUM/INT/window=allocate,sync=lock_all,count=8,completion=waitsome",
    "requests/raccumulate/SUM/INT/window=allocate,sync=lock_all,count=8,completion=mixed",
    "ordering/get_accumulate/SUM/INT/window=allocate,sync=fence,count=8,order=raw,overlap=derived_plain",
    "ordering/get_accumulate/SUM/INT/window=allocate,sync=lock_all,count=1,order=rar",
    "layouts/get_accumulate/SUM/INT/window=allocate,sync=fence,count=24,layout=subarray_3d,origin_layout=repeated_block",
    "programs/put-accumulate-get/window=allocate,call=get_accumulate,datatype=DOUBLE",
    "atomicity/rget_accumulate/SUM/INT/window=allocate,sync=lock_all,count=1,race=ticket_lock",
    "sync/accumulate/SUM/INT/window=allocate,sync=lock_all,count=8,info=accumulate_ordering:rar%2Cwaw+own:%22%5C%3F%3F%2F",
    "open/accumulate/SUM/DOUBLE/window=allocate,sync=fence,count=1,point=nan",
    "erroneous/accumulate/NO_OP/INT/window=allocate,sync=lock_all,count=1,misuse=no_op",
]


def draw(generator, suite, call=None, **axes):
    """A legal case with these settings, and otherwise at random."""
    for _ in range(10_000):
        chosen = {
            "window": generator.choice(WINDOWS),
            "sync": generator.choice(PLAIN_SYNC),
            "count": generator.choice([1, 8, 256]),
        }
        names = call or generator.choice(list(CALLS)), generator.choice(OPERATORS), generator.choice(DATATYPES)
        case = Case(suite, *names, make_axes(chosen | axes))
        if not why_illegal(case):
            return case
    raise AssertionError(f"no legal {suite} case has {call=} and {axes}")


def sample():
    generator = random.Random(1)
    return [
        *(draw(generator, "values", call) for call in CALLS),
        *(draw(generator, "sync", sync=name) for name, mode in SYNC_MODES.items() if not mode.sequence),
        *(draw(generator, "atomicity", race=race) for race in AXES["race"].values if race != "none"),
        *map(legal_case, PARTICULAR),
    ]


SAMPLE = sample()


def tool(name):
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    return found or pytest.skip(f"needs {name}")


def build(text, folder):
    source, program = folder / "repro.c", folder / "repro"
    source.write_text(text)
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-pthread", "-DSECONDS=0.05"]
    compiled = subprocess.run([tool("mpicc"), *flags, source, "-o", program], capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
    return program


def launch(program, ranks=2):
    # The launcher's own time limit also ends the ranks.
    environment = SETTINGS | {"MPIEXEC_TIMEOUT": "15"} | dict(os.environ)
    command = [tool("mpiexec"), "-n", str(ranks), program]
    return subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=30
    )


def test_the_sample_covers_every_suite():
    assert {case.suite for case in SAMPLE} == set(SUITES) - {"fortran"}  # test_fortran.py has that one


@pytest.mark.parametrize("case", SAMPLE, ids=lambda case: case.id)
def test_a_sound_library_passes(case, tmp_path):
    ran = launch(build(reproducer(case), tmp_path))
    lines = ran.stdout.splitlines()
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert sum(line.startswith("library: ") for line in lines) == 1
    assert any(line.startswith("RIGHT") for line in lines)


def test_the_ranks_and_the_c_programs_make_the_same_calls(on_mpich, quick, tmp_path):
    assert not list(call_trace.differences(call_trace.sample(quick, 21, seed=0), tmp_path))


def test_a_wrong_value_is_shown_and_fails(tmp_path):
    case = legal_case("values/accumulate/SUM/INT/window=allocate,sync=fence,count=1,operands=3:5")
    miscoded = reproducer(case).replace("MPI_SUM, win", "MPI_PROD, win")
    ran = launch(build(miscoded, tmp_path))
    assert ran.returncode == 1
    assert "expected 8, observed 15\nWRONG" in ran.stdout


def test_one_rank_is_too_few_and_a_third_is_harmless(tmp_path):
    case = legal_case("values/accumulate/SUM/INT/window=allocate,sync=pscw,count=8,target=remote")
    program = build(reproducer(case), tmp_path)
    alone = launch(program, ranks=1)
    assert alone.returncode == 2
    assert "library:" not in alone.stdout
    assert launch(program, ranks=3).returncode == 0
