"""Users' programs pass on a sound library, and fail where only a whole outcome or a race shows the fault."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from launching import run

from rmacheck.cases.selection import Selection, select
from rmacheck.emit.reproducer import reproducer

pytestmark = pytest.mark.launches

TESTS = Path(__file__).parents[1]
FAULTS = {fault["name"]: fault for fault in yaml.safe_load((TESTS / "injector" / "oracle_faults.yaml").read_text())}
ALGORITHMS = ("ticket_lock", "mcs_lock", "retry_loop", "work_stealing")
INVALID = ("store-while-a-get-is-pending", "detach-from-a-freed-window")


def example(name):
    return yaml.safe_load((TESTS.parent / "examples" / f"{name}.yaml").read_text())


def saved(folder, programs):
    (folder / "mine.yaml").write_text(yaml.dump([{"window": "allocate"} | each for each in programs], sort_keys=False))
    return folder / "mine.yaml"


def results(folder, programs, *arguments):
    finished = run(folder / "run", "--cases", saved(folder, programs), "--no-confirm", *arguments)
    return {result["id"].split("/")[1]: result for result in finished.results}


def test_the_algorithms_pass(library, tmp_path):
    found = results(tmp_path, [*map(example, ALGORITHMS), *(fault["caught_by"] for fault in FAULTS.values())])
    assert len(found) == len(ALGORITHMS) + len(FAULTS)
    assert {result["verdict"] for result in found.values()} <= {"pass", "inconclusive"}
    assert {found[name.replace("_", "-")]["verdict"] for name in ALGORITHMS} == {"pass"}
    assert "OPEN-CAS-MIX" in found["mcs-lock"]["detail"]


def test_the_valid_litmus_programs_pass(library, tmp_path):
    programs = [each for each in yaml.safe_load((TESTS / "litmus.yaml").read_text()) if each["program"] not in INVALID]
    assert [result["verdict"] for result in results(tmp_path, programs).values()] == ["pass"] * len(programs)


@pytest.mark.parametrize("name", FAULTS)
def test_an_injected_fault_is_caught(on_mpich, injector, tmp_path, name):
    programs = [FAULTS[name]["caught_by"], *map(example, FAULTS[name]["examples"])]
    faulty = f"--env=LD_PRELOAD={injector}", f"--env=RMACHECK_FAULT={name}", "--timeout=1"
    verdicts = {program: result["verdict"] for program, result in results(tmp_path, programs, *faulty).items()}
    assert verdicts == {each["program"]: "advisory" if each["program"] == "mcs-lock" else "fail" for each in programs}


@pytest.mark.parametrize("name", ALGORITHMS)
def test_an_algorithm_in_c_passes_and_shows_its_fault(on_mpich, installation, injector, tmp_path, name):
    (case,) = select(Selection(files=[saved(tmp_path, [example(name)])]))
    (tmp_path / "race.c").write_text(reproducer(case))
    subprocess.run(
        [*installation.compiler, "-Wall", "-Werror", "-DSECONDS=0.2", "race.c", "-o", "race"], cwd=tmp_path, check=True
    )

    def status(*settings):
        command = [*installation.launcher, "-n", "2", "env", *settings, "./race"]
        return subprocess.run(command, cwd=tmp_path, timeout=60, check=False).returncode

    assert status() == 0
    if name != "mcs_lock":  # it would wait for ever
        (fault,) = (fault for fault in FAULTS if name in FAULTS[fault]["examples"])
        assert status(f"LD_PRELOAD={injector}", f"RMACHECK_FAULT={fault}") == 1


def test_a_program_changes_a_hint_checks_attributes_and_repeats(tmp_path, installation, on_mpich):
    text = "program: asking\nruns: 3\nfirst_info: {no_locks: true}\ninfo: {no_locks: false}\ninquiry: attributes\n"
    steps = "variables: {x: LONG_DOUBLE}\nsteps:\n- 1: lock 0; accumulate x@0 SUM 1; unlock 0\n"
    (file := tmp_path / "asking.yaml").write_text(text + steps)
    finished = run(tmp_path / "run", "--cases", file)
    assert finished.verdicts == ["pass"] * 4
    assert {"WIN-INFO", "WIN-ATTRIBUTES"} <= set(finished.results[0]["clauses"])
    for case in select(Selection(files=[file])):
        (source := tmp_path / "asking.c").write_text(reproducer(case))
        subprocess.run([*installation.compiler, "-Wall", "-Werror", source, "-o", tmp_path / "asking"], check=True)
        subprocess.run([*installation.launcher, "-n", "2", tmp_path / "asking"], check=True, timeout=60)


def test_a_wrong_address_from_shared_query_is_one_finding_confirmed_in_c(on_mpich, injector, tmp_path):
    faulty = f"--env=LD_PRELOAD={injector}", "--env=RMACHECK_FAULT=query_gives_own_memory"
    finished = run(tmp_path, "programs/stores-and-calls-in-shared-memory/*", *faulty)
    (finding,) = json.loads((tmp_path / "findings.json").read_text())
    assert set(finished.verdicts) == {"fail"}
    assert "Win_shared_query" in finding["title"]
    assert (finding["clause"], finding["confirmation"]) == ("WIN-QUERY", "confirmed in C")


def test_a_race_frees_its_windows(tmp_path, on_mpich):
    """On libfabric, MPI_Finalize fails if a window is left."""
    settings = ("MPIR_CVAR_NOLOCAL=1", "MPIR_CVAR_CH4_NETMOD=ofi", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo")
    steps = "variables: {x: INT}\nsteps:\n- all: lock_all; accumulate x@0 SUM 1; unlock_all\n"
    (file := tmp_path / "racing.yaml").write_text(f"program: racing\ntrials: 2\nwindow: create\n{steps}")
    finished = run(tmp_path / "run", "--cases", file, "--allow-inconclusive", *(f"--env={each}" for each in settings))
    assert (finished.status, finished.header["uncharged_deaths"]) == (0, [])
