"""The HTML report as it is written, before any script has run."""

import base64
import json
import re
import struct
import zlib
from html.parser import HTMLParser
from pathlib import Path

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.scripts import script_of
from rmacheck.cases.selection import Selection, select
from rmacheck.report.html import html_report
from rmacheck.report.html_clauses import standings
from rmacheck.report.html_columns import Columns
from rmacheck.report.html_overview import Overview
from rmacheck.report.html_pictures import picture, wrong_steps
from rmacheck.report.phrases import plain
from rmacheck.results.load import load_run
from rmacheck.results.run import Finding, Result, Run
from rmacheck.standard.tables import clauses

GOOD = "values/accumulate/SUM/INT/window=allocate,sync=fence,count=1"
BAD = "values/accumulate/SUM/INT/window=create,sync=fence,count=1"
HELD = "values/accumulate/SUM/INT/window=create,sync=fence,count=8"
RACE = "atomicity/fetch_and_op/SUM/INT/window=allocate,sync=lock_all,count=1,race=whole"
PASS = {"verdict": "pass", "placement": "same-host"}
FAIL = {
    "verdict": "fail",
    "symptom": "wrong_value",
    "clause": "ACC-PREDEFINED-OP",
    "detail": "1 of 3 target elements are wrong",
    "examples": [{"where": "element 0", "expected": "0x1234", "observed": "0x4321"}],
    "expected": False,
}
MARKUP = "</script><img src=x onerror=alert(1)><!--\x1b\x00\ud800"


def make_run(outcomes, findings=(), deaths=(), **environment):
    library = {"name": "Some MPI", "version": "1.0", "version_string": "v1", "file": "libmpi.so", "edition": "3.1"}
    header = {
        "stopped": None,
        "selection": {"profile": "quick"},
        "environment": {"library": library, "ranks": 2, "hosts": ["a", "b"], "settings": {}} | environment,
        "uncharged_deaths": list(deaths),
    }
    return Run(header, [Result(parse_id(case_id), outcome) for case_id, outcome in outcomes.items()], list(findings))


def make_finding(**changes):
    fields = {
        "key": "sum-int",
        "sentence": "SUM on INT leaves wrong values in the target; it is right elsewhere.",
        "conditions": {"window": ["create", "dynamic"], "integer": True},
        "clause": "ACC-PREDEFINED-OP",
        "verdicts": {"fail": 1},
        "smallest": BAD,
        "evidence": FAIL,
        "nearest_pass": GOOD,
        "reduce_local": "right",
        "hosts": ["a"],
        "expected": False,
        "cases": [BAD],
    }
    return Finding(**fields | changes)


class Page(HTMLParser):
    """`text` is what a reader sees with scripts off."""

    def __init__(self, *runs, notes=None):
        super().__init__()
        self.tags, self._pieces = [], []
        self.source = html_report(list(runs), notes)
        self.feed(self.source)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if not self.cdata_elem:
            self._pieces.append(data)

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]

    def outcomes(self, position):
        """By case id, as the script would unpack them."""

        def inflate(text):
            return zlib.decompress(base64.b64decode(text))

        def block(name):
            return inflate(re.search(f'id="{name}">([^<]*)', self.source)[1])

        def column(text):
            return [number for (number,) in struct.iter_unpack("<I", inflate(text))]

        data, lines = json.loads(block("data")), block(f"evidence-{position}").splitlines()
        rows = zip(column(data["headOf"]), column(data["axesOf"]), column(data["runs"][position]["outcomeOf"]))
        return {
            "/".join([*data["heads"][head][:4], data["axes"][axes][0]]): json.loads(lines[n]) for head, axes, n in rows
        }


def standing(outcomes, key, findings=(), deaths=()):
    overview = Overview(make_run(outcomes, findings, deaths))
    columns = Columns([overview])
    found = standings(overview, columns, columns.outcomes[0])[key]
    return found._replace(words=plain(found.words))


def test_a_finding_is_complete_without_scripts():
    finding = make_finding(source="#include <mpi.h>", confirmation="confirmed in C")
    run = make_run(
        {GOOD: PASS, BAD: FAIL, HELD: {"verdict": "not-run", "cause": BAD}}, [finding], rerun_options=["--env", "A=b c"]
    )
    page = Page(run, notes=["TCP was not tested."])
    for words in (
        "It failed 1 of 2 judged cases",
        "SUM on INT leaves wrong values in the target; it is right elsewhere.",
        "TCP was not tested.",
        "Windows: Win_create.",
        "MPI-3.1 section 11.3.4",
        "MPI-5.0 section 12.3.4",
        "0x1234",
        "0x4321",
        GOOD,
        "Reduce_local is right",
        "1 more case held back",
        "confirmed in C",
        "#include <mpi.h>",
        f"rmacheck run {BAD} --env 'A=b c'",
    ):
        assert words in page.text


def test_experiments_are_shown_and_a_workaround_says_how_far_it_was_checked():
    cure = {
        "says": "Turn it off",
        "settings": ["FAST=0"],
        "fixes": 9,
        "of": 9,
        "breaks": 2,
        "sampled": 40,
        "broken": "MAX",
        "slowdown": 2.5,
    }
    first = make_finding(
        title="SUM on INT is wrong on Win_create windows",
        least=HELD,
        variations=[{"what": "count", "fails": ["1 to 32"], "passes": ["33"]}],
        controls={"Send and Recv": "right"},
        workarounds=[cure, {"says": "Use Win_allocate"}],
        links=[{"key": "other", "why": "one setting cures both"}, {"key": "absent", "why": "unshown"}],
    )
    second = make_finding(key="other", cases=[RACE], workarounds=[{"says": "Turn it off", "settings": ["FAST=0"]}])
    page = Page(make_run({BAD: FAIL, RACE: FAIL}, [first, second]))
    for words in (
        "1 SUM on INT is wrong on Win_create windows Way round: Use Win_allocate (tried on the least case only).",
        "Set FAST=0 Cures finding 1: fixes 9 of the 9 failing cases tried, breaks 2 of 40 that passed (MAX)",
        "takes 2.5 times as long",
        "May cure finding 2: tried on the least case only.",
        "count1 to 32 33",
        "Send and Recv: right",
        "finding 2: one setting cures both",
        f"of the least case that fails: {HELD}",
    ):
        assert words in page.text
    assert not any(HELD in link for link in page.values("href"))


@pytest.mark.parametrize(("clause", "rests"), [("ACC-FOOTPRINT", True), ("ACC-REPLACE", False), ("NEW-RULE", False)])
def test_a_finding_says_when_it_rests_on_an_interpretation(clause, rests):
    page = Page(make_run({BAD: FAIL}, [make_finding(clause=clause)]))
    assert ("rests on an interpretation" in page.text) == rests


def test_errors_and_deaths_without_a_finding_are_shown():
    death = {"verdict": "hang", "during": "Finalize", "case": None, "suspects": [], "log": "stuck", "finding": None}
    page = Page(make_run({GOOD: PASS, BAD: {"verdict": "error", "detail": "Traceback\nKeyError"}}, deaths=[death]))
    assert "A hang during Finalize (new)" in page.text
    assert "stuck" in page.text
    assert "1 case error KeyError" in page.text


def test_markup_and_control_bytes_stay_text():
    crash = FAIL | {"verdict": "crash", "detail": MARKUP, "log": MARKUP}
    finding = make_finding(
        evidence=crash,
        hosts=[MARKUP],
        source=MARKUP,
        sentence=MARKUP,
        title=MARKUP,
        window_name=MARKUP,
        stack=[MARKUP],
        valgrind=MARKUP,
        clauses=[MARKUP],
        controls={MARKUP: MARKUP},
        variations=[{"what": MARKUP, "fails": [MARKUP], "passes": []}],
        workarounds=[{"says": MARKUP, "settings": [f"A={MARKUP}"]}],
        links=[{"key": "sum-int", "why": MARKUP}],
    )
    run = make_run({BAD: crash, HELD: {"verdict": "not-run", "detail": MARKUP}}, [finding], hosts=[MARKUP])
    run.environment["library"] |= {"version": MARKUP, "version_string": MARKUP}
    entry = {"line": 1, "reason": MARKUP, "upstream": "javascript:alert(1)", "state": "fails", "failures": 1}
    run.header["expectations"] = {"source": MARKUP, "entries": [entry]}
    run.damage.append(MARKUP)
    page = Page(run, notes=[MARKUP])
    assert "img" not in dict(page.tags)
    assert not re.search(b"[\x00\x1b]", page.source.encode())
    assert r"</script><img src=x onerror=alert(1)><!--\x1b\x00\ud800" in page.text
    assert "javascript:alert(1)" not in page.values("href")
    assert page.outcomes(0)[BAD] == crash


def test_runs_of_one_title_have_anchors_of_their_own_and_every_link_lands():
    run = make_run({GOOD: PASS, BAD: FAIL}, [make_finding()])
    page = Page(run, run, run)
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert {link[1:].split("&")[0] for link in page.values("href") if link.startswith("#")} <= {*ids, "cases"}
    assert {f"clause-{key}" for key in clauses()} <= set(ids)
    assert not page.values("src")


def test_runs_with_different_cases_are_aligned():
    page = Page(make_run({GOOD: PASS, BAD: FAIL}), make_run({HELD: FAIL, BAD: PASS}))
    assert page.outcomes(0) == {GOOD: PASS, BAD: FAIL, HELD: None}
    assert page.outcomes(1) == {GOOD: None, BAD: PASS, HELD: FAIL}


def test_held_back_cases_belong_to_the_finding_of_their_cause():
    run = make_run({BAD: FAIL, HELD: {"verdict": "not-run", "cause": BAD}, GOOD: FAIL}, [make_finding()])
    (column,) = Columns([Overview(run)]).outcomes
    assert [column.gists[number].finding for number in column.numbers] == [1, 1, 0]


def test_a_failure_breaks_only_the_rule_that_it_is_charged_to():
    outcomes = {GOOD: PASS, BAD: FAIL}
    assert standing(outcomes, "ACC-PREDEFINED-OP", [make_finding()]) == (
        "fail",
        "Broken in 1 case; 1 passed",
        (1,),
        (),
    )
    assert standing(outcomes, "SYNC-FENCE").words == "Held in 1 case; 1 failed on other rules"
    assert standing({BAD: FAIL}, "SYNC-FENCE").mark == "inconclusive"
    assert standing(outcomes, "SYNC-PSCW").mark == "untested"


def test_a_rule_is_in_doubt_if_its_failures_reduce_to_a_case_that_breaks_another():
    under_a_fence = BAD.replace("values", "sync")
    outcomes = {GOOD: PASS, under_a_fence: FAIL}
    assert standing(outcomes, "SYNC-FENCE", [make_finding(cases=[under_a_fence])]).mark == "fail"
    reduced = standing(outcomes, "SYNC-FENCE", [make_finding(cases=[under_a_fence], least=BAD)])
    assert (reduced.mark, reduced.reduced_elsewhere) == ("inconclusive", (1,))


def test_a_rule_stays_broken_if_every_case_of_a_finding_is_about_it():
    wrong, hung = "programs/start-each-in-turn/window=allocate", "programs/post-ahead-of-an-empty-epoch/window=create"
    finding = make_finding(cases=[wrong, hung], smallest=hung, least=hung, clause="PROG-COMPLETE")
    outcomes = {wrong: FAIL, hung: FAIL | {"verdict": "hang", "symptom": "hang"}}
    assert standing(outcomes, "SYNC-PSCW", [finding]).mark == "fail"


def test_a_rule_that_only_a_findings_least_case_breaks_is_broken():
    finding = make_finding(least=BAD.replace("SUM", "REPLACE"), clause="ACC-REPLACE")
    assert standing({BAD: FAIL}, "ACC-REPLACE", [finding])[:3] == (
        "fail",
        "Broken in an experiment, though by no case of the run",
        (1,),
    )


def test_progress_is_not_said_to_hold_while_anything_hangs():
    overwritten = FAIL | {"verdict": "hang", "symptom": "hang"}
    assert standing({GOOD: PASS, BAD: overwritten}, "PROG-COMPLETE").words == "Broken in 1 case; 1 passed"
    excused = {"verdict": "advisory", "symptom": "hang", "clause": "USE-LOCK-MEMORY"}
    assert standing({GOOD: PASS, BAD: excused}, "PROG-COMPLETE").words.startswith("1 case hung where the standard")
    uncharged = standing({GOOD: PASS}, "PROG-COMPLETE", deaths=[{"verdict": "hang"}])
    assert uncharged[:2] == ("fail", "The library hung once with no case to charge; 1 passed")


def test_a_rule_of_a_later_edition_is_not_said_to_hold():
    assert standing({"programs/empty-locks/window=allocate": PASS}, "WIN-ALIGN").mark == "untested"


def test_a_run_of_the_users_own_file_shows_its_answers():
    run = make_run({GOOD: PASS})
    assert "SUM with INT" not in Page(run).text
    run.header["selection"]["files"] = ["mine.yaml"]
    assert "SUM with INT: safe in all that was tried" in Page(run).text


def test_a_step_inside_a_block_is_drawn_and_marked_whatever_rank_its_formula_gives():
    case = select(Selection(files=[Path(__file__).parents[1] / "examples" / "work_stealing.yaml"]))[0]
    steps = picture(script_of(case))["steps"]
    example = {"where": "rank 1, done[3]", "expected": "1", "observed": "2"}
    marked = {step for _, step, seen in wrong_steps(case, FAIL | {"examples": [example]}, explored=False) if not seen}
    assert [steps[step][::2] for step in marked] == [["accumulate done[task]@victim SUM 1", "in if task < 20"]]


def test_a_race_that_passed_is_a_count_of_trials():
    outcomes = {RACE: PASS | {"trials": {"run": 20, "overlapped": 18, "contenders": 2}}}
    assert "not seen in 20 trials" in standing(outcomes, "ATOM-ELEMENT").words


def test_a_damaged_run_with_no_results_is_reported(tmp_path):
    (tmp_path / "results.jsonl").write_text("{")
    page = Page(load_run(tmp_path))
    assert "No case could be judged" in page.text
    assert "run.json is missing" in page.text


def test_a_case_costs_a_few_bytes():
    ids = [GOOD.replace("SUM", op) + str(count) for op in ("SUM", "MAX", "MIN", "BOR", "LOR") for count in range(400)]
    one, many = (len(html_report([make_run({case_id: dict(PASS) for case_id in some})])) for some in (ids[:1], ids))
    assert many - one < 5 * len(ids)
