"""Every count in the page equals the count from results.jsonl, and its link opens exactly those cases."""

import json
import re
from collections import Counter
from functools import cache
from urllib.parse import parse_qsl

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.features import features
from rmacheck.check.verdict import own_clause
from rmacheck.compile import compile_case
from rmacheck.program.form import Call, Poll, flattened
from rmacheck.results.harm import rarity_of

pytestmark = pytest.mark.browser

FAILING = {"fail", "crash", "hang"}
JUDGED = FAILING | {"pass", "advisory"}
VERDICTS = {"failing": FAILING, "judged": JUDGED, "unjudged": {"unsupported", "inconclusive", "not-run", "error"}}
EFFECTS = {"crash": 1, "hang": 1, "refused": 2, "no_window": 2, "misaligned": 3, "no_model": 3, "callbacks": 3}
LINKS = "links => links.map(link => [link.getAttribute('href'), link.textContent])"
OPEN_EACH = """async (addresses) => {
  const after = (target, name, action) =>
    new Promise((done) => (target.addEventListener(name, done, {once: true}), action()));
  const opened = [];
  for (const address of addresses) {
    await after(window, "hashchange", () => (location.hash = address));
    const fold = document.querySelector("#cell .ids") ?? document.querySelector("#cell .case");
    if (!fold.open) await after(fold, "toggle", () => (fold.open = true));
    while (!fold.querySelector("code")) await new Promise(setTimeout);
    opened.push(fold.querySelector("code").textContent.split("\\n"));
  }
  return opened;
}"""


@cache
def uses_of(case_id):
    """The cell and window kind of each call that a program makes. The page does not read the compiled program."""
    program = compile_case(parse_id(case_id))
    kinds = {window.name: window.kind for window in program.windows}
    uses = set()
    for step in (step for step in flattened(program.steps) if isinstance(step, Call | Poll)):
        column = "NO_OP" if isinstance(step, Poll) else step.op or {"compare_and_swap": "CAS"}.get(step.name)
        if column:
            uses.add((f"cell-{column}-{program.arrays[step.arguments.target.array].datatype}", kinds[step.window]))
    return uses


def cells_of(record):
    if "program" in record:
        return {f"program-{record['program']}", *(cell for cell, _ in uses_of(record["id"]))}
    return {f"cell-{record['op'] or 'CAS'}-{record['datatype']}"}


def windows_of(record, cell):
    return {kind for own, kind in uses_of(record["id"]) if own == cell} if "program" in record else {record["window"]}


def form_of(record):
    if "program" in record:
        return "program"
    case = features(parse_id(record["id"]))
    return "race" if case["racing"] else "derived" if case["noncontiguous"] else "plain"


def clause_of(record):
    return own_clause(parse_id(record["id"]), record)


def reason_of(record):
    return record["verdict"], bool(record["trials"]["overlapped"]) if "trials" in record else record.get("detail")


def standing_at_gate(record):
    if "expected" in record:
        return "known" if record["expected"] else "new" if record["verdict"] in FAILING else "missing"


class Stored:
    """The files of some runs, read without rmacheck's help."""

    def __init__(self, folders):
        self.records, self.findings = {}, {}
        for letter, folder in zip("ABC" if len(folders) > 1 else [""], folders):
            records = map(json.loads, (folder / "results.jsonl").read_text().splitlines())
            self.records[letter] = {record["id"]: record for record in records}
            for finding in json.loads((folder / "findings.json").read_text()):
                anchor = "-".join(filter(None, ["finding", letter, finding["key"]]))
                self.findings[anchor] = letter, set(finding["cases"])

    def _test(self, name, filters, records):
        value = filters[name]
        if name == "reason":
            reasons = Counter(reason_of(record) for record in records if record["verdict"] not in JUDGED)
            reason, _ = reasons.most_common()[int(value) - 1]
            return lambda record: reason_of(record) == reason
        return {
            "verdict": lambda record: record["verdict"] in VERDICTS.get(value, {value}),
            "finding": lambda record: record.get("cause", record["id"]) in self.findings[value][1],
            "effect": lambda record: record["verdict"] in FAILING and EFFECTS.get(record["symptom"], 0) == int(value),
            "rarity": lambda record: rarity_of(parse_id(record["id"])) == int(value),
            "clause": lambda record: clause_of(record) == value,
            "other_than": lambda record: clause_of(record) != value,
            "symptom": lambda record: record.get("symptom") == value,
            "call": lambda record: record["call"] == value,
            "form": lambda record: form_of(record) == value,
            "checks": lambda record: value in checked_clauses(parse_id(record["id"])),
            "gate": lambda record: standing_at_gate(record) == value,
            "entry": lambda record: record.get("excused_by") == int(value),
            "held": lambda record: "cause" in record,
            "passes": lambda record: self.records[value].get(record["id"], {}).get("verdict") == "pass",
            "also": lambda record: self.records[value[0]].get(record["id"], {}).get("verdict") == value[2:],
            "cell": lambda record: value in cells_of(record),
            "window": lambda record: value in windows_of(record, filters["cell"]),
            "least": lambda record: record["count"] >= int(value),
            "most": lambda record: record["count"] <= int(value),
        }[name]

    def ids(self, address):
        filters = dict(parse_qsl(address.partition("&")[2]))
        letter = filters.pop("run", None) or self.findings.get(filters.get("finding"), [None])[0]
        found = set()
        for records in [self.records[letter]] if letter else self.records.values():
            kept = list(records.values())
            for name in filters:
                kept = list(filter(self._test(name, filters, records.values()), kept))
            found |= {record["id"] for record in kept}
        return sorted(found)


def check_links(page, stored, where):
    links = page.locator(f"{where} a.count").evaluate_all(LINKS)
    wanted = {address: stored.ids(address) for address, _ in links}
    assert links
    for address, words in links:
        assert int(words.split()[0].replace(",", "")) == len(wanted[address]), address
    for address, ids in zip(wanted, page.evaluate(OPEN_EACH, list(wanted))):
        assert sorted(ids) == wanted[address], address


@pytest.mark.parametrize(
    ("name", "where", "cell"),
    [
        ("openmpi-known", "main", "cell-MAXLOC-SHORT_INT"),
        ("mpich+cut-short", "#findings", "cell-SUM-DOUBLE"),
    ],
)
def test_each_count_is_that_of_the_results_and_opens_exactly_its_cases(visit, folders, name, where, cell):
    page, stored = visit(name), Stored(folders(name))
    page.add_style_tag(content="body * { display: none !important }")  # laying out hundreds of lists is slow
    check_links(page, stored, where)
    page.goto(f"{page.url.partition('#')[0]}#{cell}")
    page.wait_for_selector(".safety", state="attached")
    check_links(page, stored, "#cell")


def test_no_count_of_cases_lacks_a_link(visit):
    page = visit("mpich+openmpi")
    quoted = "a.count, pre, .sentence, .instead"  # a finding's own words are stored with it
    page.locator(quoted).evaluate_all("parts => parts.forEach(part => part.replaceWith('_'))")
    assert not re.findall(r".{40}\b[1-9][\d,]* (?:\w+ )?(?:cases?|failures?|fail|pass)\b", page.text_content("main"))


def test_each_cell_has_the_tally_of_its_results(visit, folders):
    page, stored = visit("mpich+openmpi"), Stored(folders("mpich+openmpi"))
    tallies = {}
    for letter, records in stored.records.items():
        for record in records.values():
            for cell in cells_of(record):
                tallies.setdefault(cell, {}).setdefault(letter, Counter())[record["verdict"]] += 1
    cells = page.locator("#matrix a, #programs a").evaluate_all(
        "links => links.map(link => [link.id, link.title, [...link.children].map(mark => mark.textContent)])"
    )
    assert {cell[0] for cell in cells} == tallies.keys()
    for anchor, title, marks in cells:
        for (letter, tally), words, mark in zip(tallies[anchor].items(), title.split("; "), marks, strict=True):
            counts = re.findall(r"(\d+) ([a-z-]+)(?:,|$)", words.partition(", and ")[0])
            assert {verdict: int(times) for times, verdict in counts} == tally
            failing = sum(tally[verdict] for verdict in FAILING)
            assert not failing or int(mark) == failing, (anchor, letter)
