"""Ranking findings, recommending a run, and rerunning a case, on runs of real libraries."""

import shlex
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import pairwise

import pytest
from click.testing import CliRunner

from rmacheck.cases.scripts import cases_of, shipped_scripts
from rmacheck.cli import rmacheck
from rmacheck.compile.script import unchecked_program
from rmacheck.program.form import Call
from rmacheck.report import markdown
from rmacheck.report.finding_text import diagnosis_lines
from rmacheck.report.html_pictures import picture, wrong_steps
from rmacheck.report.junit import junit
from rmacheck.report.recommendation import recommendation_lines
from rmacheck.results.harm import by_harm
from rmacheck.results.load import load_run
from rmacheck.results.preference import Comparison
from rmacheck.results.rerunning import rerun_command, withheld_settings
from rmacheck.results.settings import WITHHELD
from rmacheck.script.statements import spell_statement


@pytest.fixture(scope="module")
def run(recorded):
    return cache(lambda name: load_run(recorded / name))


def changed(run, keep=lambda result: True, **header):
    return replace(run, header=deepcopy(run.header) | header, results=list(filter(keep, run.results)))


def test_wrong_data_ranks_before_deaths_and_refusals_and_common_types_before_rare(run):
    order = [finding.smallest for finding in by_harm(run("mpich"))]
    marks = [
        "start-each-in-turn",
        "SHORT_INT",
        "INTEGER16",
        "lock_after_nocheck",
        "LONG_DOUBLE_COMPLEX",
        "F90_",
        "=small",
    ]
    places = [next(place for place, smallest in enumerate(order) if mark in smallest) for mark in marks]
    assert places == sorted(places)
    assert (places[0], places[-1]) == (0, len(order) - 1)


def test_every_list_of_findings_has_them_in_that_order(recorded, run):
    mpich = run("mpich")
    keys = [finding.key for finding in by_harm(mpich)]
    assert keys != [finding.key for finding in mpich.findings]
    explained = CliRunner().invoke(rmacheck, ["explain", "--from", str(recorded / "mpich")]).output
    for text in (markdown.summary(mpich), markdown.findings_page(mpich), "".join(diagnosis_lines(mpich)), explained):
        assert sorted(keys, key=text.index) == keys


def test_the_terminal_recommends_with_reasons(recorded, tmp_path):
    arguments = ["report", recorded / "openmpi", recorded / "mpich", "--out", tmp_path / "both.html"]
    output = CliRunner().invoke(rmacheck, list(map(str, arguments))).output
    assert "choose B (MPICH 5.0.2)" in output
    assert "A shows silently wrong data on common types (UINT64_T, INT" in output
    assert "Crashes and hangs: 6 in A and 6 in B." in output


def test_fewer_failures_do_not_make_up_for_deaths(run):
    usual, ucx = run("rdma-and-sm"), changed(run("cut-short"), stopped=None)
    assert len(ucx.findings) < len(usual.findings)
    assert Comparison([usual, ucx]).matchups[1, 0].obstacles == ["uncharged", "deadly"]
    for rival in (ucx, changed(ucx, uncharged_deaths=[])):
        lines = "\n".join(recommendation_lines([usual, rival]))
        assert "no recommendation" in lines
        assert "B crashes or hangs far more often than A" in lines


def test_a_path_is_not_preferred_for_the_cases_that_it_could_not_run(run):
    assert Comparison([run("tcp"), run("rdma-and-sm")]).recommended == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"stopped": "the time limit was reached"}, "A is partial"),
        ({"keep": lambda result: result.case.suite == "values"}, "A did not judge over a tenth of what B did"),
    ],
)
def test_a_run_that_showed_too_little_is_not_recommended(run, change, words):
    lines = "\n".join(recommendation_lines([changed(run("mpich"), **change), run("openmpi")]))
    assert "no recommendation" in lines
    assert words in lines


def test_leaving_out_the_failing_cases_earns_nothing(run):
    whole = run("openmpi")
    pruned = changed(whole, lambda result: result.verdict != "fail")
    pruned.environment["code_path"] = "pruned"
    assert Comparison([pruned, whole]).recommended is None


def test_runs_of_one_build_are_not_ranked(run):
    assert "runs of one build" in "\n".join(recommendation_lines([run("openmpi"), run("openmpi-known")]))


def test_a_rerun_names_each_setting_once_and_none_that_was_withheld(run):
    tcp = changed(run("tcp"))
    tcp.environment["settings"]["environment"] = {"OMPI_MCA_osc": "sm", "UCX_TLS": "a b", "UCX_X": WITHHELD}
    words = shlex.split(rerun_command(tcp, "ID"))
    settings = [word for option, word in pairwise(words) if option == "--env"]
    assert {"OMPI_MCA_osc=rdma", "OMPI_MCA_btl=self,tcp", "UCX_TLS=a b"} <= set(settings)
    names = [setting.partition("=")[0] for setting in settings]
    assert len(names) == len(set(names))
    assert (withheld_settings(tcp), "UCX_X" in names) == (["UCX_X"], False)


def test_a_bug_report_and_junit_give_the_whole_rerun_command(run):
    diagnosed = run("diagnosed")
    finding = diagnosed.findings[0]
    options = rerun_command(diagnosed, "ID").partition("ID")[2]
    assert "--mpiexec" in options
    assert options in markdown.bug_report(finding, diagnosed) and options in "".join(junit(diagnosed))


def test_a_wrong_result_marks_the_call_that_the_compiler_gave_that_buffer():
    checked = 0
    for script in shipped_scripts().values():
        case = cases_of(script)[-1]
        program, texts, *_ = unchecked_program(script, case.axes.named)
        for call in (step for step in program.steps if isinstance(step, Call) and step.arguments.result):
            example = {"where": f"rank 0, {call.arguments.result.array}[0]", "expected": "1", "observed": "2"}
            ((_, step, _),) = wrong_steps(case, {"verdict": "fail", "examples": [example]}, explored=False)
            assert picture(script)["steps"][step][0] == spell_statement(texts[call])
            checked += 1
    assert checked > 20
