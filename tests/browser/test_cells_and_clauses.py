"""What a cell and a clause say is true of the run, on the default runs of both libraries."""

import json
import re
from collections import Counter

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser


def of_pair(folder, op, datatype):
    records = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
    return [record for record in records if (record["op"], record["datatype"]) == (op, datatype)]


def tally_in(texts):
    tally = Counter()
    for text in texts:
        times, verdict = text.split(" ", 1)
        tally[verdict.replace(" ", "-")] += int(times)
    return tally


def test_a_program_counts_in_the_cell_of_its_pair_and_in_the_filters(visit):
    page = visit("mpich-quick", "#cell-SUM-INT")
    expect(page.locator(".safety > p").first).to_contain_text(re.compile("Some cases fail on [^.]*Win_allocate_shared"))
    page.keyboard.press("Escape")
    for filters, programs in {
        "sync=pscw&window=shared&verdict=failing": ["start-each-in-turn"],
        "sync=pscw&window=create&verdict=failing": ["post-ahead-of-an-empty-epoch"],
        "sync=flush_local": ["empty-locks"],
        "call=get_accumulate": ["start-each-in-turn"],
    }.items():
        page.evaluate("filters => location.hash = `grid&${filters}`", filters)
        expect(page.locator("#programs th")).to_have_text(programs)
        expect(page.locator("#cell-SUM-INT")).to_be_visible()


def test_a_cell_fails_if_a_findings_least_case_is_in_it(visit, recorded):
    assert {record["verdict"] for record in of_pair(recorded / "openmpi-quick", "REPLACE", "SHORT_INT")} == {
        "pass",
        "not-run",
    }
    page = visit("openmpi-quick", "#grid")
    mark = page.locator("#cell-REPLACE-SHORT_INT .mark")
    expect(mark).to_have_class("mark fail")
    page.select_option("[name=window]", "allocate")
    expect(mark).to_have_class("mark pass")
    mark.click()
    expect(page.locator(".safety")).to_contain_text("Some cases fail on Win_create. Probably unsafe")
    expect(page.locator(".safety")).to_contain_text("The least case of finding 1 fails: values/accumulate/REPLACE/")


def test_a_count_is_green_only_beside_a_call_that_passed_with_it(visit, recorded):
    records = of_pair(recorded / "mpich-quick", "MAXLOC", "DOUBLE_INT")
    dynamic = visit("mpich-quick", "#cell-MAXLOC-DOUBLE_INT").locator(".window", has_text="Win_create_dynamic")
    green = dynamic.locator("li:has(.mark.pass)").evaluate_all(
        "items => items.map(item => [item.closest('dd').previousSibling.textContent, item.lastChild.title])"
    )
    claimed = {
        (line.split(",")[0].lower(), int(count.replace(",", "")))
        for line, tried in green
        for count in re.findall(r"\d[\d,]*", tried)
    }
    passed = {
        (each["call"], each["count"]) for each in records if (each["window"], each["verdict"]) == ("dynamic", "pass")
    }
    assert claimed == passed
    assert ("accumulate", 4097) in claimed and ("get_accumulate", 4097) not in claimed


def test_a_cells_lines_name_each_verdict_and_add_up_to_its_cases(visit, recorded):
    verdicts = Counter(record["verdict"] for record in of_pair(recorded / "openmpi-quick", "MAXLOC", "DOUBLE_INT"))
    page = visit("openmpi-quick", "#cell-MAXLOC-DOUBLE_INT")
    assert verdicts["crash"] == 5
    for lines in (".window > summary", ".window dd"):
        assert tally_in(page.locator(f"{lines} a").all_text_contents()) == verdicts


def test_a_clause_leads_to_its_unjudged_cases_or_says_why_it_has_none(visit):
    page = visit("openmpi-quick", "#clause-ACC-LARGE-COUNT")
    large = page.locator("#clause-ACC-LARGE-COUNT .standing")
    expect(large).to_contain_text(re.compile(r"Not shown; \d+ not judged \(mostly: this library lacks MPI_REAL2\)"))
    expect(page.locator("#clause-QOI-BOUNDS")).to_contain_text("selected none of its cases. The erroneous suite has")
    expect(page.locator("#clause-WIN-ALIGN")).to_contain_text("came after the edition that this library claims")
    page.locator("#clause-LOC-TIE a[href*=unjudged]").click()
    expect(page.locator(".meant")).to_have_text("Not judged, checking LOC-TIE.")


def test_cases_keep_their_own_clauses_in_a_run_that_stored_their_findings(visit):
    page = visit("openmpi-quick", "#cases&verdict=hang")
    expect(page.locator("#cell .broken a")).to_have_text("PROG-COMPLETE")
    expect(page.locator("#clause-PROG-COMPLETE")).to_contain_text("Broken in 1 case;")
    expect(page.locator(".breaks").first).to_contain_text("PROG-COMPLETE (1 case)")


def test_differences_include_clauses_broken_in_other_cases_and_types_that_one_run_lacks(visit):
    page = visit("mpich+openmpi", "#grid&differ=1")
    both = page.locator("#clause-ACC-PREDEFINED-OP")
    expect(both.locator(".mark.fail")).to_have_count(2)
    expect(both).to_be_visible()
    assert page.locator("#matrix a:has(.mark.pass):has(.mark.unsupported)").count()
    expect(page.locator("#matrix a:not(:has(.mark:not(.pass)))")).to_have_count(0)
