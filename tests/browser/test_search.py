"""The search box matches whole names, and says how it took each word."""

import json

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser

KEY = "replace-short_int-a5995a"
SEARCH = """async (text) => {
  const box = document.querySelector("#search input");
  box.value = text;
  box.form.requestSubmit();
  const list = document.querySelector("#cell .ids") ?? document.querySelector("#cell .case");
  await list?.fill();
  return list?.querySelector("code").textContent.split("\\n") ?? [];
}"""


def test_whole_names_find_exactly_their_cases_in_any_of_the_pages_spellings(visit, recorded):
    records = list(map(json.loads, (recorded / "openmpi-quick" / "results.jsonl").read_text().splitlines()))
    page, pair = visit("openmpi-quick"), {"op": ["MAXLOC"], "datatype": ["DOUBLE_INT"]}
    for text, wanted in {
        "MAXLOC on DOUBLE_INT": pair,
        "mpi_maxloc MPI_DOUBLE_INT crashes": pair | {"verdict": ["crash"]},
        "MAXLOC DOUBLE_INT on Win_create windows": pair | {"window": ["create"]},
        "Accumulate, MAXLOC on DOUBLE_INT, count 5,003": pair | {"call": ["accumulate"], "count": [5003]},
        "MAXLOC SHORT_INT or DOUBLE_INT under fence": pair
        | {"datatype": ["SHORT_INT", "DOUBLE_INT"], "sync": ["fence"]},
        "values/*/MAXLOC/DOUBLE_INT/count=1": pair | {"suite": ["values"], "count": [1]},
        "CAS LOGICAL1": {"call": ["compare_and_swap"], "datatype": ["LOGICAL1"]},
        "Program empty-locks": {"program": ["empty-locks"]},
        f"{KEY} hang": {"verdict": ["hang"]},
    }.items():
        ids = {record["id"] for record in records if all(record.get(key) in wanted[key] for key in wanted)}
        assert ids and set(page.evaluate(SEARCH, text)) == ids, text


def test_no_word_is_dropped_in_silence(visit):
    page = visit("openmpi-quick")
    panel = page.locator("#cell")
    assert not page.evaluate(SEARCH, "values/accumulate/SUM/INT fenc")
    expect(panel).to_contain_text("Nothing in this report is named “fenc”.")
    panel.get_by_role("link", name="fence", exact=True).click()
    expect(panel).to_contain_text(
        "Taken to mean: in the values suite, through Accumulate, with SUM, on INT, under fence."
    )
    ids = page.evaluate(SEARCH, "SUM INT shared pscw values")[:2]
    assert sorted(page.evaluate(SEARCH, f"FAILED {ids[0]}, '{ids[1]}'")) == sorted(ids)
    expect(panel).to_contain_text("Not used: “FAILED”.")


def test_a_findings_key_file_number_or_title_opens_it(visit):
    page = visit("openmpi-quick")
    title = page.text_content(f"#finding-{KEY} .sentence")
    for text in (KEY, f"repro/{KEY}.c", "Finding 1", title):
        page.evaluate("location.hash = 'grid'")
        page.evaluate(SEARCH, text)
        assert page.evaluate("location.hash") == f"#finding-{KEY}", text
        expect(page.locator(f"#finding-{KEY} > summary")).to_be_focused()
