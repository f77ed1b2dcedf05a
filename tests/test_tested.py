"""The record of what a run tested, and what `diff` makes of two runs."""

import copy

import pytest
from stored import environment

from rmacheck.cases.case import parse_id
from rmacheck.cases.selection import Selection
from rmacheck.check.outcome import held_back, not_run
from rmacheck.results.diff import compare_runs
from rmacheck.results.run import Result, Run, new_header
from rmacheck.results.settings import recordable, settings_in_environment
from rmacheck.results.tested import changes

CASE = parse_id("values/accumulate/SUM/DOUBLE/window=allocate,sync=fence,count=8")


def recorded(files, prefix="/opt/mpi", **more):
    made = copy.deepcopy(environment()) | {"preloads": {}} | more
    files = {name if name.startswith("/") else f"{prefix}/lib/{name}": checksum for name, checksum in files.items()}
    made["library"] |= {"file": f"{prefix}/lib/libmpi.so.0", "checksum": "1", "files": files}
    return made


def test_any_changed_file_of_the_library_is_named():
    same = {"libmpi.so.0": "1", "openmpi/mca_osc_rdma.so": "7"}
    old = recorded(same | {"libopen-pal.so.0": "2", "openmpi/mca_osc_sm.so": "3", "/usr/lib/libucp.so": "4"})
    new = recorded(same | {"libopen-pal.so.0": "5", "/usr/lib/libucp.so": "6"})
    assert list(map(str, changes(old, new))) == [
        "checksum of libopen-pal.so.0: from 2 to 5",
        "checksum of libucp.so: from 4 to 6",
        "checksum of mca_osc_sm.so: from 3 to not loaded",
    ]


def test_the_same_build_in_another_folder_or_on_another_host_is_no_change():
    elsewhere = recorded(
        {"libmpi.so.0": "1", "/usr/lib/libudev.so": "2", "libibverbs.so": "3", "ucx/ib.so": "4"}, "/scratch"
    )
    assert changes(recorded({"libmpi.so.0": "1"}), elsewhere) == []


def test_what_an_earlier_release_did_not_record_is_no_change():
    new = recorded({"libmpi.so.0": "1"}, preloads={"/lib/tool.so": "2"})
    new["settings"] = {"environment": {"LD_PRELOAD": "/lib/tool.so", "MPIR_PARAM_NOLOCAL": "1"}}
    old = copy.deepcopy(new) | {"settings": {"environment": {}}}
    assert [change.kind for change in changes(old | {"preloads": {}}, new)] == ["preload", "setting", "setting"]
    del old["preloads"], old["library"]["files"]
    assert changes(old, new) == []
    old["library"]["checksum"] = "0"
    assert [change.kind for change in changes(old, new)] == ["file"]


def test_a_switch_is_a_setting_whatever_its_name():
    switches = {"MPIR_CVAR_CH4_OFI_ENABLE_MR_PROV_KEY": "1", "MPIR_PARAM_NOLOCAL": "1", "LD_PRELOAD": "/lib/tool.so"}
    assert recordable(settings_in_environment(switches | {"FI_CXI_AUTH_KEY": "48151623"})) == switches


@pytest.mark.parametrize(
    ("outcome", "fails"),
    [
        (not_run("MPI_DOUBLE, which every library must have, is refused", "library"), True),
        ({"verdict": "unsupported", "detail": "this library lacks MPI_INTEGER"}, True),
        ({"verdict": "unsupported", "detail": "this program needs 4 ranks; give -n 4"}, False),
        (held_back(CASE.id, "crash", "a similar case crashed"), False),
        (not_run("it does not fit in /dev/shm", "machine"), False),
        ({"verdict": "inconclusive"}, False),
    ],
)
def test_diff_fails_if_the_library_no_longer_takes_a_case(outcome, fails):
    header = new_header(Selection(), [CASE], environment())
    old, new = (Run(header, [Result(CASE, each)]) for each in ({"verdict": "pass"}, outcome))
    assert (compare_runs(old, new).fails(strict=False), compare_runs(old, new).fails(strict=True)) == (fails, True)
