"""What a run's folder holds, and how it is read back when it is whole, damaged or hostile."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from stored import store

from rmacheck.cases.selection import Selection, select
from rmacheck.errors import InputError
from rmacheck.report.markdown import escaped
from rmacheck.results.expectations import load_expectations
from rmacheck.results.library_name import name_and_version
from rmacheck.results.load import load_run
from rmacheck.results.settings import recordable, recordable_command, settings_in_environment
from rmacheck.results.store import RunWriter

CASES = select(Selection(profile="site", filters={"datatype": ["UINT64_T"]}))
HOSTILE = "</script><img src=x>]]>``` */ | \x00\x1b[2J"


def bitwise(case):
    return "wrong_value" if case.op == "BAND" else None


@pytest.fixture
def folder(tmp_path):
    store(tmp_path / "run", CASES, bitwise)
    return tmp_path / "run"


def test_a_folder_holds_what_the_contract_names(folder):
    assert {"run.json", "results.jsonl", "junit.xml", "report.html", "findings.json", "repro", "summary.md"} == {
        path.name for path in folder.iterdir()
    }
    lines = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    assert [line["id"] for line in lines] == [case.id for case in CASES]
    named = {"id", "suite", "call", "op", "datatype", "window", "sync", "count", "verdict", "clauses"}
    assert all(named <= line.keys() for line in lines)
    assert {line["op"] for line in lines if line["call"] == "compare_and_swap"} == {None}
    (finding,) = json.loads((folder / "findings.json").read_text())
    assert "MPI_BAND" in (folder / finding["program"]).read_text()


def test_a_run_reads_back_as_it_was_written(tmp_path):
    written = store(tmp_path / "run", CASES, bitwise)
    assert load_run(tmp_path / "run") == written


def test_a_run_and_expectations_of_format_1_open_whole():
    stored = Path(__file__).parent / "released" / "format-1"
    run = load_run(stored)
    assert not run.damage
    assert run.totals() == run.header["totals"]
    assert [finding.key for finding in run.findings] == [
        finding["key"] for finding in json.loads((stored / "findings.json").read_text())
    ]
    expectations = load_expectations(str(stored / "expectations.yaml"), run.environment)
    assert all(expectations.covering(result.case) for result in run.results if result.verdict == "fail")


def test_what_is_whole_in_a_cut_off_run_is_read(folder):
    results = folder / "results.jsonl"
    results.write_bytes(results.read_bytes()[:-20])
    (folder / "findings.json").write_text("[{")
    (folder / "run.json").write_text('{"format": 1, "rmach')
    run = load_run(folder)
    assert len(run.results) == len(CASES) - 1
    assert len(run.findings) == 1
    assert [bool(re.search("run.json|results.jsonl", note)) for note in run.damage] == [True, True]


def test_a_missing_or_newer_run_names_the_cause(folder):
    with pytest.raises(InputError, match="there is no folder"):
        load_run(folder / "elsewhere")
    (folder / "run.json").write_text('{"format": 99, "rmacheck": "9.0"}')
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_run(folder)


def test_a_folder_that_is_not_a_run_is_left_alone(tmp_path):
    (tmp_path / "run.json").write_text('{"somebody": "else"}')
    with pytest.raises(InputError, match="left alone"), RunWriter(tmp_path):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["run.json"]


def test_a_new_run_replaces_only_the_old_runs_own_files(folder):
    (folder / "repro" / "mine.c").write_text("/* from rmacheck repro, and then edited */")
    store(folder, CASES, lambda case: None)
    assert [path.name for path in (folder / "repro").iterdir()] == ["mine.c"]


def test_a_folder_in_use_is_refused(folder):
    with RunWriter(folder), pytest.raises(InputError, match="another run"), RunWriter(folder):
        pass


def test_hostile_text_stays_text(tmp_path):
    store(tmp_path, CASES, bitwise, detail=HOSTILE, version=HOSTILE, version_string=HOSTILE)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert "</script><img src=x>]]>" in failure.text
    (report,) = (tmp_path / "repro").glob("*.md")
    outside_fences = re.sub(r"(?ms)^(`{3,})\w*\n.*?^\1$", "", report.read_text())
    for text in (outside_fences, (tmp_path / "summary.md").read_text()):
        assert escaped(HOSTILE) in text
        assert not re.search(r"(?<!\\)<|[\0\x1b]", text)


def test_only_settings_of_mpi_are_recorded_and_never_a_secret():
    environ = {"HOME": "/home/me", "AWS_SECRET": "x", "OMPI_MCA_osc": "ucx", "FI_CXI_AUTH_KEY": "x"}
    assert settings_in_environment(environ) == {"OMPI_MCA_osc": "ucx"}
    public = {"UCX_TLS": "sm", "LD_PRELOAD": "/lib/a.so"}
    private = {"APIKEY": "x", "DB_PASS": "x", "https_proxy": "http://me:x@proxy", "FI_SERVER": "tcp://me:x@host"}
    assert recordable(public | private) == public | dict.fromkeys(private, "(withheld)")


@pytest.mark.parametrize(
    "options",
    [
        "-genv APIKEY hush -genv UCX_TLS sm,self",
        "-genv APIKEY=hush -env UCX_TLS=sm,self",
        "-x 'APIKEY=so hush' -x UCX_TLS=sm,self --map-by slot:PE=2",
        "--export=ALL,APIKEY=hush,UCX_TLS=sm,self",
        "--mca mca_base_env_list 'UCX_TLS=sm,self;APIKEY=hush'",
        "--proxy http://APIKEY:hush@host env UCX_TLS=sm,self",
    ],
)
def test_a_launchers_options_are_published_without_private_values(options):
    shown = " ".join(recordable_command(["mpiexec", *shlex.split(options)])[0])
    assert ("hush" in shown, "sm,self" in shown, shown.count("(withheld)")) == (False, True, 1)


def test_junit_has_only_the_attributes_that_jenkins_allows(folder):
    root = ElementTree.parse(folder / "junit.xml").getroot()
    assert root.attrib.keys() == {"name", "tests", "failures", "errors"}
    assert all(suite.attrib.keys() == {"name", "tests", "failures", "errors", "skipped"} for suite in root)


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)\nMPI BUILD", ("Cray MPICH", "8.1.28.29")),
        ("MPICH Version:      5.0.0rc1\nMPICH Release", ("MPICH", "5.0.0rc1")),
        ("Open MPI v5.0.11, package: Open MPI", ("Open MPI", "5.0.11")),
        ("Intel(R) MPI Library 2021.19 for Linux* OS", ("Intel MPI", "2021.19")),
    ],
)
def test_a_library_is_known_by_its_version_string(text, known):
    assert name_and_version(text) == known


@pytest.mark.parametrize("command", ["report", "report --markdown", "diff RUN", "expect --out RUN/known.yaml"])
def test_a_cut_off_header_gives_no_traceback(folder, command):
    (folder / "run.json").write_text('{"format": 1, "rmach')
    arguments = [*command.replace("RUN", str(folder)).split(), folder]
    done = subprocess.run([sys.executable, "-m", "rmacheck", *arguments], capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2 * command.startswith("expect"), False)
    assert "run.json is cut off" in done.stderr
