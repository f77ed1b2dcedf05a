"""The HTML report in Chromium."""

import re
from dataclasses import replace

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.report.html import html_report
from rmacheck.results.run import Finding, Result, Run

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
pytestmark = pytest.mark.browser

GOOD = "values/accumulate/SUM/INT/window=allocate,sync=fence,count=1"
WRONG = "values/get_accumulate/SUM/INT/window=create,sync=pscw,count=1"
DYING = "values/accumulate/MAXLOC/2INT/window=create,sync=fence,count=8"
RACE = "atomicity/compare_and_swap/-/INT/window=allocate,sync=lock_all,count=1,race=one_winner"
MARKUP = "</script><img src=x onerror=alert(1)>\x1b" + "long" * 60
PASS = {"verdict": "pass", "placement": "same-host"}
FAIL = {
    "verdict": "fail",
    "clause": "ACC-FOOTPRINT",
    "detail": "1 of 3 target elements are wrong",
    "examples": [{"where": "element 0", "expected": "0x1234", "observed": "0x4321"}],
    "expected": False,
}
OUTCOMES = {
    GOOD: PASS,
    WRONG: FAIL,
    DYING: {"verdict": "crash", "clause": "ACC-PREDEFINED-OP", "detail": "a rank died", "log": MARKUP},
    RACE: PASS | {"trials": {"run": 20, "overlapped": 18, "contenders": 2, "parallelism": 1.9}},
    **{f"values/accumulate/MAX/INT/window=shared,sync=fence,count={count}": PASS for count in range(1, 61)},
}
PROGRAMS = {"programs/empty-locks/window=create": FAIL, "programs/several-locks/window=shared,call=accumulate": PASS}

HANGING = "programs/empty-locks/window=create"
HANG = {"verdict": "hang", "symptom": "hang", "detail": "no progress", "stacks": [["poll", "MPI_Win_lock"], ["wait"]]}


def make_run(outcomes):
    library = {"name": "Some MPI", "version": "1.0", "version_string": MARKUP, "file": "libmpi.so", "edition": "3.1"}
    environment = {"library": library, "ranks": 2, "hosts": [MARKUP], "rerun_options": ["-n", "4"]}
    header = {"stopped": None, "selection": {"profile": "quick"}, "environment": environment, "uncharged_deaths": []}
    finding = Finding(
        key="sum-int",
        sentence="SUM on INT writes outside its buffers.",
        conditions={"window": "create"},
        clause="ACC-FOOTPRINT",
        verdicts={"fail": 1},
        smallest=WRONG,
        evidence=FAIL,
        nearest_pass=GOOD,
        reduce_local=None,
        hosts=[MARKUP],
        expected=False,
        cases=[WRONG],
        stack=["copy_back", "MPI_Get_accumulate"],
        variations=[{"what": "datatype", "fails": ["INT"], "passes": [f"type {number}" for number in range(10)]}],
        source=f"#include <mpi.h>\n/* {'wide ' * 40}*/\n",
    )
    results = [Result(parse_id(case_id), outcome) for case_id, outcome in outcomes.items()]
    return Run(header, results, [finding] if outcomes[WRONG] is FAIL else [])


def with_a_hang():
    run = make_run(OUTCOMES | {DYING: HANG})
    example = {"id": HANGING, "ranks": 2, "evidence": HANG}
    about = {"key": "stuck", "cases": [DYING], "smallest": DYING, "stack": HANG["stacks"][0], "example": example}
    run.findings.append(replace(run.findings[0], clause="PROG-COMPLETE", clauses=["ACC-FOOTPRINT"], **about))
    return run


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    other = make_run({GOOD: PASS, WRONG: PASS, DYING: FAIL | {"clause": "ACC-PREDEFINED-OP"}})
    (folder / "one.html").write_text(html_report([make_run(OUTCOMES)]), encoding="utf-8")
    (folder / "two.html").write_text(html_report([make_run(OUTCOMES), other]), encoding="utf-8")
    (folder / "programs.html").write_text(html_report([make_run(OUTCOMES | PROGRAMS)]), encoding="utf-8")
    (folder / "hanging.html").write_text(html_report([with_a_hang()]), encoding="utf-8")
    dying = make_run(OUTCOMES)
    dying.deaths.append({"verdict": "crash", "during": "MPI_Finalize", "needs": []})
    (folder / "dying.html").write_text(html_report([dying]), encoding="utf-8")
    return lambda name: folder / f"{name}.html"


def cells(page):
    return page.locator("#matrix a").evaluate_all("links => links.map(link => link.id)")


def test_programs_have_cells_of_their_own(visit):
    page = visit("programs")
    expect(page.locator("#programs th")).to_have_text(["empty-locks", "several-locks"])
    page.select_option("[name=verdict]", "failing")
    expect(page.locator("#programs th")).to_have_text(["empty-locks"])
    page.click("#program-empty-locks")
    expect(page.locator("#cell .copyable")).to_contain_text("programs/empty-locks/window=create")


def test_a_cell_opens_its_evidence_and_its_link_keeps_the_filters(visit):
    page = visit("one")
    page.select_option("[name=window]", "create")
    assert cells(page) == ["cell-SUM-INT", "cell-MAXLOC-2INT"]
    page.click("#cell-SUM-INT")
    assert page.url.endswith("#cell-SUM-INT&window=create")
    page.reload()
    expect(page.locator("[name=window]")).to_have_value("create")
    expect(page.locator(".case")).to_have_count(1)
    for words in ("0x1234", "0x4321", "MPI-3.1 section", "rests on an interpretation", f"rmacheck run {WRONG} -n 4"):
        expect(page.locator("#cell")).to_contain_text(words)
    page.get_by_role("link", name="Finding 1").last.click()
    expect(page.locator("#cell")).to_be_hidden()
    expect(page.locator("#finding-sum-int .fields")).to_be_visible()
    assert page.url.endswith("#finding-sum-int&window=create")
    page.go_back()
    expect(page.locator("#cell")).to_be_visible()


def test_each_filter_narrows_the_grid(visit):
    page = visit("one", "#%zz&call=nonsense")
    for name, value, left in [
        ("suite", "atomicity", ["cell-CAS-INT"]),
        ("call", "get_accumulate", ["cell-SUM-INT"]),
        ("sync", "lock_all", ["cell-CAS-INT"]),
        ("verdict", "crash", ["cell-MAXLOC-2INT"]),
        ("verdict", "failing", ["cell-SUM-INT", "cell-MAXLOC-2INT"]),
        ("verdict", "hang", []),
        ("finding", "finding-sum-int", ["cell-SUM-INT"]),
    ]:
        page.select_option(f"[name={name}]", value)
        assert cells(page) == left
        page.click("#clear")
    row = page.locator("#matrix tr", has=page.locator("#cell-SUM-INT")).locator("td")
    expect(row.nth(1)).to_have_attribute("aria-label", "untested")
    expect(row.nth(10)).to_have_attribute("aria-label", "illegal pair")


def test_the_grid_works_by_keyboard(visit):
    page = visit("one")
    page.focus("#matching a")
    for key in ("Tab", "End", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#cell")).to_contain_text("not seen in 20 trials")
    page.keyboard.press("Escape")
    expect(page.locator("#cell-CAS-INT")).to_be_focused()
    for key in ("ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".case")).to_have_count(50)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(page.locator(".case > summary").nth(50)).to_be_focused()


def test_differences_leave_out_kinds_of_failure_and_missing_cases(visit):
    page = visit("two")
    page.locator("#grid [name=differ]").check()
    assert cells(page) == ["cell-SUM-INT"]
    expect(page.locator("#clause-ACC-FOOTPRINT")).to_be_visible()
    expect(page.locator("#clause-ACC-PREDEFINED-OP")).to_be_hidden()
    page.goto(page.url.split("#")[0] + "#cell-CAS-INT")
    expect(page.locator("#cell")).to_contain_text("This run does not hold the case.")


@pytest.mark.parametrize("name", ["one", "two"])
def test_a_log_stays_text_and_nothing_widens_a_narrow_page(visit, name):
    page = visit(name, "#cell-MAXLOC-2INT", width=360, color_scheme="dark")
    expect(page.locator("#cell")).to_contain_text(MARKUP.replace("\x1b", r"\x1b"))
    expect(page.locator("img")).to_have_count(0)
    page.locator("main details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    for box in ("html", "#cell"):
        assert page.locator(box).evaluate("box => box.scrollWidth <= box.clientWidth")


def test_the_program_can_be_saved(visit):
    page = visit("one", "#finding-sum-int")
    page.get_by_text("Source", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save").first.click()
    assert download.value.path().read_text() == make_run(OUTCOMES).findings[0].source


def test_on_a_phone_the_source_leaves_its_buttons_clear(visit):
    page = visit("one", "#finding-sum-int", width=360)
    page.get_by_text("Source", exact=True).click()
    source = page.locator("pre.source")
    source.evaluate("block => block.scrollLeft = 200")
    buttons, code = source.locator(".buttons").bounding_box(), source.locator("code").bounding_box()
    assert buttons["y"] + buttons["height"] <= code["y"]
    for button in source.get_by_role("button").all():
        expect(button).to_be_in_viewport(ratio=1)


def test_print_unfolds_findings_with_their_lists_and_source_but_not_the_bug_report(visit):
    page = visit("one")
    parts = [page.get_by_text("type 9"), page.locator("pre.source"), page.locator("#clause-USE-OP")]
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    for part in parts:
        expect(part).to_be_visible()
    expect(page.locator(".bug-report")).to_be_hidden()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    for part in parts:
        expect(part).to_be_hidden()


def test_a_finding_shows_its_example_its_clauses_and_where_each_rank_waits(visit):
    page = visit("hanging", "#finding-stuck")
    finding = page.locator("#finding-stuck")
    expect(finding.locator(".breaks a[href^='#clause']")).to_have_text(["PROG-COMPLETE", "ACC-FOOTPRINT"])
    expect(finding.locator(".stacks > div")).to_have_text(
        [re.compile("Rank 0.*poll\nMPI_Win_lock"), re.compile("Rank 1")]
    )
    expect(finding.locator(".ranks > div")).to_have_count(2)
    expect(finding).to_contain_text(f"{HANGING} (found by shrinking), on 2 ranks")
    expect(finding.locator(".copyable").last).to_contain_text(f"rmacheck run {HANGING}")
    expect(page.locator("#finding-sum-int .stack")).to_have_text("copy_back\nMPI_Get_accumulate")
    finding.get_by_role("link", name="1 case").first.click()
    expect(page.locator("#cell .stacks .stack")).to_have_count(2)


def test_no_cell_is_safe_if_the_library_dies_whatever_ran(visit):
    expect(visit("dying", "#cell-MAX-INT").locator(".safety")).to_contain_text(
        re.compile("^All cases passed on Win_allocate_shared.*nothing can be called safe")
    )


def test_findings_open_with_scripts_off(visit):
    page = visit("one", scripts=False)
    assert "failed 2 of 64" in page.inner_text(".conformance")
    page.press("#finding-sum-int > summary", "Enter")
    assert "0x4321" in page.inner_text("#finding-sum-int")
