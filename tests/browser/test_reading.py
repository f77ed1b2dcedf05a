"""What readers do with a report, on runs of real libraries."""

import json
import re

import pytest

from rmacheck.report.markdown import bug_report
from rmacheck.results.load import load_run
from rmacheck.results.run import Finding

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser

RACE = "atomicity/fetch_and_op/REPLACE/SHORT_INT/"


def records(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def finding_on(folder, words):
    findings = json.loads((folder / "findings.json").read_text())
    return Finding(**next(finding for finding in findings if words in finding["smallest"]))


def search(page, text):
    page.fill("#search input", text)
    page.press("#search input", "Enter")
    return page.locator("#cell")


def test_the_first_screen_answers_and_names_the_entry_that_excuses_each_finding(visit):
    page = visit("openmpi-known")
    expect(page.locator(".conformance")).to_contain_text("It breaks the standard.")
    expect(page.locator(".gate")).to_contain_text("The gate passed (status 0). openmpi.yaml excuses 89 cases")
    expect(page.locator(".finding").first).to_contain_text("silently wrong data on common types")
    for part in (".conformance", ".gate", ".sentence"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    for finding in page.locator(".finding").all():
        expect(finding).to_contain_text(re.compile(r"Excused by\s+openmpi.yaml, line \d+: "))
    page.locator(".finding .sentence", has_text="OFFSET").click()
    page.locator(".finding[open]").get_by_role("link", name="openmpi.yaml, line").click()
    expect(page.locator(".entry.wanted")).to_contain_text("in use MAX and MIN compare MPI_OFFSET as unsigned.")
    assert "fails" not in page.locator(".badge").all_text_contents()


def test_a_pasted_id_opens_its_case_and_the_case_agrees_with_its_clause(visit, recorded):
    (race,) = (record for record in records(recorded / "mpich") if record["id"].startswith(RACE))
    page = visit("mpich")
    panel = search(page, f"12:00:01 fail: {race['id']}.")
    expect(panel.locator(".case")).to_have_count(1)
    page.reload()
    panel.locator(".broken").get_by_role("link", name="ATOM-ELEMENT").click()
    clause = page.locator("#clause-ATOM-ELEMENT")
    expect(clause).to_be_in_viewport()
    expect(clause.locator(".mark")).to_have_class("mark fail")
    clause.get_by_role("link", name="1 case", exact=True).click()
    expect(panel).to_contain_text(race["id"])
    page.keyboard.press("Escape")
    expect(search(page, "mpi_maxloc 2int nonsense")).to_contain_text("This report holds no such case.")


def test_only_the_hangs_break_the_rule_of_progress(visit, recorded):
    hangs = sum(record["verdict"] == "hang" for record in records(recorded / "openmpi"))
    expect(visit("openmpi").locator("#clause-PROG-COMPLETE")).to_contain_text(f"Broken in {hangs} cases;")


def test_a_finding_has_its_bug_report_and_links_to_its_cases(visit, recorded):
    finding = finding_on(recorded / "mpich", "INTEGER16")
    page = visit("mpich", f"#finding-{finding.key}")
    page.click(".finding[open] .bug-report summary")
    page.locator(".finding[open] .bug-report").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == bug_report(finding, load_run(recorded / "mpich"))
    for case_id, verdict in ((finding.smallest, "fail"), (finding.nearest_pass, "pass")):
        page.get_by_role("link", name=case_id, exact=True).click()
        expect(page.locator("#cell .verdict")).to_have_text([verdict])
        page.keyboard.press("Escape")
        expect(page).to_have_url(re.compile(f"#finding-{finding.key}$"))


def test_expected_and_observed_are_whole_on_a_screen_a_phone_and_paper(visit, recorded):
    finding = finding_on(recorded / "mpich", "INTEGER16")
    page = visit("mpich", f"#finding-{finding.key}")
    values = page.locator(".finding[open] :is(.expected, .observed) td")
    wanted = [example[key] for example in finding.evidence["examples"] for key in ("expected", "observed")]
    assert max(map(len, wanted)) > 32
    for media, width in (("screen", 1280), ("screen", 360), ("print", 688)):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        expect(values).to_have_text(wanted)
        fits = "cell => cell.getBoundingClientRect().right <= innerWidth && cell.scrollWidth <= cell.clientWidth"
        assert values.evaluate_all(f"cells => cells.every({fits})")
    assert values.locator("mark").count()


def test_a_finding_leads_with_its_title_and_shows_its_experiments(visit, recorded):
    finding = finding_on(recorded / "diagnosed", "LAND")
    shown = visit("diagnosed", f"#finding-{finding.key}").locator(".finding[open]")
    expect(shown.locator(".sentence")).to_have_text(finding.title)
    expect(shown.locator(".instead")).to_have_text(re.compile("Way round: .+ .tried on the least case only"))
    expect(shown.locator(".variations th[scope=row]")).to_have_text([row["what"] for row in finding.variations])
    expect(shown).to_contain_text("Send and Recv: right")


def test_a_cell_says_where_its_pair_is_safe_whatever_the_filters(visit):
    page = visit("openmpi", "#cell-MAX-OFFSET&verdict=pass")
    expect(page.locator(".safety > p").first).to_have_text(
        re.compile("Safe in all that was tried on Win_create. Some cases fail on Win_allocate. Not tried on")
    )
    expect(page.locator(".safety dd")).to_have_text(["count 8: 1 pass", "count 8: 1 fail"])


def test_a_program_is_drawn_rank_by_rank_with_the_wrong_step_marked(visit, recorded):
    page = visit("mpich", f"#finding-{finding_on(recorded / 'mpich', 'start-each').key}")
    columns = page.locator(".finding[open] .ranks > div")
    expect(columns.locator("b")).to_have_text(["Rank 0", "Rank 1", "Rank 2"])
    expect(columns.nth(0).locator(".involved code")).to_have_text(["accumulate x@1 SUM 1"])
    expect(columns.nth(1).locator(".wrong")).to_contain_text(["x[0] held 100; expected 101"])
    expect(columns.locator(".wrong")).to_have_count(1)


def test_each_explored_finding_has_its_wrong_step_marked(visit):
    page = visit("explored")
    for finding in page.locator(".finding").all():
        expect(finding.locator(".wrong")).not_to_have_count(0)
    expect(page.locator(".wrong", has_text="fetched")).to_contain_text("get_accumulate ax[0]@1 MAXLOC")


def test_two_runs_recommend_and_each_has_its_own_cases_and_rerun(visit, recorded):
    page = visit("mpich+openmpi")
    expect(page.locator("#recommendation")).to_contain_text("Of these, choose A (MPICH 5.0.2).")
    page.locator("#run-A .shares").get_by_role("link", name="48 fail").click()
    expect(page.locator("#cell-title")).to_have_text("48 cases")
    reruns = [f"--mpiexec /opt/{name}/bin/mpiexec --env MPI4PY_LIBMPI=/opt/{name}/" for name in ("mpich", "openmpi")]
    expect(page.locator(".case[open] .copyable")).to_contain_text(reruns)
    page.keyboard.press("Escape")
    page.locator("#harms tr", has_text="pass in A").get_by_role("link").click()
    expect(page.locator(".case").first.locator(".verdict")).to_have_text(["Apass", re.compile("B(fail|crash|hang)")])


def test_with_differences_only_a_clause_link_lands(visit, recorded):
    page = visit("mpich+openmpi", "#grid&differ=1")
    assert page.locator("#matrix .mark.fail").count()
    alike = page.locator("#clause-MEM-PUBLISH")
    expect(alike).to_be_hidden()
    page.click("#cell-LAND-INT")
    page.locator("#cell").get_by_role("link", name="MEM-PUBLISH").first.click()
    expect(alike).to_be_in_viewport()


def test_back_returns_to_each_previous_view(visit):
    page = visit("openmpi")
    page.select_option("[name=window]", "create")
    cells = {"cell-LAND-INT": "LAND on INT", "cell-SUM-INT": "SUM on INT", "cell-MAX-OFFSET": "MAX on OFFSET"}
    for anchor in cells:
        page.click(f"#{anchor}")
        page.get_by_role("button", name="Close").click()
        expect(page).to_have_url(re.compile("#grid&window=create$"))
    for title in reversed(cells.values()):
        page.go_back()
        expect(page.get_by_role("dialog", name=title)).to_be_visible()
        page.go_back()
        expect(page.locator("#cell")).to_be_hidden()
    expect(page.locator("[name=window]")).to_have_value("create")
    page.go_back()
    expect(page.locator("[name=window]")).to_have_value("")


def test_a_long_list_says_where_it_stops_and_prints_whole(visit):
    page = visit("clean", "#cell-SUM-FLOAT")
    expect(page.locator(".shown")).to_have_text("These are the first 50 of 128 cases.")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".case")).to_have_count(128)
    expect(page.locator(".shown")).to_be_hidden()


def test_reasons_open_their_cases_in_words_and_a_rerun_has_the_settings(visit):
    page = visit("clean")
    page.get_by_text("Why cases were not judged").click()
    page.locator(".why tr", has_text="never ran at the same time").get_by_role("link").click()
    expect(page.locator(".case[open]")).to_contain_text("were never seen to run at the same time")
    expect(page.locator(".case[open] .copyable")).to_contain_text(
        "--env MPIR_CVAR_CH4_RMA_ENABLE_DYNAMIC_AM_PROGRESS=1"
    )
    assert "in only 0" not in page.text_content("main") + page.text_content("#cell")


def test_filters_and_conditions_read_as_words(visit, recorded):
    page = visit("openmpi", f"#grid&finding=finding-{finding_on(recorded / 'openmpi', 'LOR').key}&window=create")
    expect(page.locator("#matching")).to_contain_text("cases: finding 1, on Win_create windows.")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert not re.findall(r"finding-|\w+: (?:\d*\.\.\d|true|false)", page.inner_text("main"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("clean", ["It kept the standard", "half or more of the atomicity cases", "25 races ended inconclusive"]),
        ("cut-short", ["the run is incomplete (status 3). It stopped early", "died or hung twice"]),
        ("explored", ["from seed 5", "14 programs would have met a fault", "The gate failed (status 1)"]),
        ("released", ["It failed 8 of 19 judged cases", "The gate failed (status 1)"]),
        ("rdma-and-sm+tcp+cut-short", ["support no recommendation", "A does less harm than B", "settings of C cure"]),
    ],
)
def test_other_kinds_of_run_answer_too_and_fit_a_phone(visit, name, words):
    page = visit(name, width=360)
    for phrase in words:
        expect(page.locator("#findings")).to_contain_text(phrase)
    page.locator("main details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert page.locator("html").evaluate("box => box.scrollWidth <= box.clientWidth")
