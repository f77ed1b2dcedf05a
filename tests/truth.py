"""Checks what a run's findings say against its results. It reads the files, and shares no code with rmacheck."""

import json
import re
from pathlib import Path

import yaml

CASES = Path(__file__).parents[1] / "cases"
WINDOWS = {
    "Win_create": "create",
    "Win_allocate": "allocate",
    "Win_allocate_shared": "shared",
    "Win_create_dynamic": "dynamic",
}
EPOCHS = {"Win_fence": "fence", "Win_post and Win_start": "pscw", "Win_lock": "lock", "Win_lock_all": "lock_all"}
OPS = list(yaml.safe_load((CASES / "standard/operators.yaml").read_text()))
FETCHING = {"get_accumulate", "rget_accumulate", "fetch_and_op", "compare_and_swap", "get", "rget"}
TRANSFERS = {"put", "get", "rput", "rget"}
NOT_DATA = {"crash", "hang", "refused", "no_window", "misaligned", "no_model", "callbacks"}
TYPES = {
    name: about
    for group in yaml.safe_load((CASES / "standard/datatypes.yaml").read_text()).values()
    for name, about in group.items()
}
C_SIZES = {"byte": 1, "bool": 1, "short": 2, "int": 4, "wchar": 4, "float": 4, "longdouble": 16}  # all others have 8
LAYOUTS = {
    name: levels
    for group in yaml.safe_load((CASES / "standard/layouts.yaml").read_text()).values()
    for name, levels in group.items()
}
PROGRAMS = {
    each["program"]: each for path in (CASES / "programs").glob("*.yaml") for each in yaml.safe_load(path.read_text())
}
MODES = yaml.safe_load((CASES / "standard/sync.yaml").read_text())
OWN_NAMES = {*PROGRAMS, *MODES, *LAYOUTS}


def part_sizes(datatype):
    about = TYPES[datatype]
    if "parts" in about:
        return [part_sizes(part)[0] for part in about["parts"]]
    size = about["scalar"][1]
    return [size if isinstance(size, int) else C_SIZES.get(re.sub("^c_u?", "", size), 8)]


def is_of_class(datatype, words):
    about, sizes = TYPES[datatype], part_sizes(datatype)
    kind = about["scalar"][0] if "scalar" in about else "complex" if "COMPLEX" in datatype else "pair"
    widths = [int(number) // (8 if unit == "bit" else 1) for number, unit in re.findall(r"(\d+)-(bit|byte)", words)]
    return (not widths or sum(sizes) in widths) and {
        "types": True,
        "struct datatypes of mixed types": datatype.startswith("STRUCT"),
        "integers": kind in ("signed", "unsigned"),
        "signed integers": kind == "signed",
        "unsigned integers": kind == "unsigned",
        "floating-point types": kind == "real",
        "logical types": kind == "logical",
        "Fortran logical types": datatype.startswith("LOGICAL"),
        "complex types": kind == "complex",
        "pair types": kind == "pair",
        "pair types with padding": len(set(sizes)) > 1,
        "unnamed predefined types": "make" in about,
    }[re.sub(r"\d+-(bit|byte) (or )?", "", words)]


def alternatives(words):
    return re.split(r", |(?<!-bit)(?<!-byte) or ", words)


def levels(case, axes=("layout", "origin_layout", "result_layout")):
    return [level for axis in axes for level in LAYOUTS[case.get(axis, "plain")]]


def is_derived(case):
    return bool(levels(case)) or case.get("race") == "assembly" or case.get("overlap") == "derived_plain"


def steps(case):
    return json.dumps(PROGRAMS[case["program"]]["steps"]) if case.get("program") else ""


def mode_steps(case):
    return json.dumps(MODES[case["sync"]]["steps"])


def number(text):
    return 1 if text == "one" else int(text.replace(",", ""))


def call_of(name):
    return name.lower()


# Each condition that a title may have, with what it demands of a case.
CONDITIONS = {
    r"on ((?:Win_\w+(?:, | or )?)+) windows": lambda case, kinds: (
        case["window"] in map(WINDOWS.get, alternatives(kinds))
    ),
    r"under ((?:Win_\w+(?:, | or | and )?)+\b)": lambda case, names: any(
        EPOCHS[each] == MODES[case["sync"]]["epoch"] for each in alternatives(names)
    ),
    r"with more than ([\d,]+|one) elements?": lambda case, bound: case["count"] > number(bound),
    r"with at most ([\d,]+|one) elements?": lambda case, bound: case["count"] <= number(bound),
    r"with more than ([\d,]+) bytes": lambda case, bound: (
        case["count"] * sum(part_sizes(case["datatype"])) > number(bound)
    ),
    "with a count of zero": lambda case: case["count"] == 0,
    "with a derived datatype": is_derived,
    r"with a derived (\w+) datatype": lambda case, of: levels(case, [f"{of}_layout".removeprefix("target_")]),
    r"with a datatype made by the (\w+) constructor": lambda case, make: (
        make in [each["make"] for each in levels(case)]
    ),
    "with a datatype whose blocks are out of order": lambda case: (
        "shuffled" in [each.get("order") for each in levels(case)]
    ),
    "with a struct datatype that has an empty member": lambda case: any("empty" in each for each in levels(case)),
    "with a result buffer with room for twice the data": lambda case: case.get("arguments") == "large_result",
    "with a window no larger than its data": lambda case: case.get("address") == "small",
    "with a lock that follows one with MPI_MODE_NOCHECK": lambda case: re.match("lock.*after_nocheck", case["sync"]),
    "with Win_start on different groups in turn": lambda case: len(set(re.findall(r"start([\w ]*)", steps(case)))) > 1,
    "with Win_flush_all or Win_flush_local_all": lambda case: re.search("flush(_local)?_all", case["sync"]),
    "with a second Win_post": lambda case: mode_steps(case).count("post") > 1,
    "with MPI_MODE_NOCHECK in Win_post": lambda case: "post NOCHECK" in mode_steps(case),
    "with a datatype that has a negative stride": lambda case: (
        "backward" in [each.get("order") for each in levels(case)]
    ),
    "with no_locks taken back by Win_set_info": lambda case: case.get("info") == "locks_again",
    r"with Win_(flush\w*)": lambda case, verb: case["sync"] == verb or verb in steps(case),
    r"with a (r|w)\w+ after a (r|w)\w+": lambda case, second, first: (
        case.get("order") in (f"{second}a{first}", "chain")
    ),
    "through the entry point with int counts": lambda case: case.get("entry") == "int",
    "with several calls on one location": lambda case: "order" in case,
    "under contention": lambda case: "race" in case or case.get("order") == "rar",
    "aimed at the origin's own rank": lambda case: case.get("target") == "self" or "race" in case,
    "aimed at MPI_PROC_NULL": lambda case: case.get("target") == "proc_null",
}


def subject_holds(subject, case):
    what, _, types = subject.partition(" on ")
    for words in what.split(" through "):
        names = alternatives(words)
        if words.endswith("calls"):
            assert set(words.split()) <= {"fetching", "accumulate", "calls"}
            yield "fetching" not in words or case["call"] in FETCHING
            yield "accumulate" not in words or case["call"] not in TRANSFERS
        else:
            yield case["op"] in names if names[0] in OPS else case["call"] in map(call_of, names)
    if types:
        yield any(
            each == case["datatype"] or (each not in TYPES and is_of_class(case["datatype"], each))
            for each in alternatives(types)
        )


def check_title(title, cases):
    assert not OWN_NAMES.intersection(word for word in re.findall(r"[\w-]+", title) if re.search("[_-]", word)) - {
        "indexed_block",
        "hindexed_block",
    }
    rest = title
    for pattern, holds in CONDITIONS.items():
        if found := re.search(f",? {pattern}", rest):
            rest = rest.replace(found[0], "")
            assert [case["id"] for case in cases if not holds(case, *found.groups())][:3] == [], found[0]
    effects, _, subject = rest.partition(" from ")
    assert [case["id"] for case in cases if subject and not all(subject_holds(subject, case))][:3] == []
    symptoms = {case["symptom"] for case in cases}
    named = set(effects.lower().replace(", or a crash or hang,", " or crashes").split(" or "))
    assert named <= {"wrong values", "stray writes", "crashes", "hangs", "errors", "misaligned memory"}, (
        "it is all understood"
    )
    assert not symptoms - NOT_DATA or named & {"wrong values", "stray writes"}
    assert "crash" not in symptoms or "crashes" in named
    assert "hang" not in symptoms or named & {"hangs", "crashes"}


def check_table(rows, cases):
    readers = {
        "operator": lambda case: case["op"],
        "datatype": lambda case: case["datatype"],
        "call": lambda case: case["call"].capitalize(),
        "window": lambda case: next(name for name, kind in WINDOWS.items() if kind == case["window"]),
        "synchronisation": lambda case: case["sync"],
        "target layout": lambda case: case.get("layout", "plain"),
    }
    for row in rows:
        assert not set(row["fails"]) & set(row["passes"])
        if row["what"] == "count":
            spans = [[number(end) for end in text.split(" to ")] for text in row["passes"]]
            assert not any(span[0] <= case["count"] <= span[-1] for span in spans for case in cases if case["count"])
        elif row["what"] in readers:
            had = {readers[row["what"]](case) for case in cases if row["what"] == "window" or not case.get("program")}
            assert had - {None} <= set(row["fails"]), row["what"]


def check_way_round(way, cases, results):
    """Wherever the run has one of the cases with the change made, that one must not fail, of this fault or another."""
    assert 0 < way["fixes"] <= way["of"] == len(cases)
    if found := re.fullmatch(r"Use (?:a (Win_\w+) window|MPI_(\w+), which .*|(\w+))\.", way["says"]):
        key, value = next((key, value) for key, value in zip(("window", "datatype", "call"), found.groups()) if value)
        value = WINDOWS[value] if key == "window" else call_of(value) if key == "call" else value
        assert key != "call" or value not in {*TRANSFERS, "compare_and_swap"}
        changed = {re.sub(rf"\b{case[key]}\b", value, case["id"], count=1) for case in cases}
        assert [each for each in changed if "symptom" in results.get(each, {}) and "cause" not in results[each]] == []


def check_example(finding, folder):
    example, report = finding["example"], (folder / "repro" / f"{finding['key']}.md").read_text()
    assert f"example: {example['id']}, on {example['ranks']} ranks" in report
    assert re.search(rf"rmacheck run '?{re.escape(example['id'])}", report)
    assert (
        f"-n {example['ranks']} " in finding["source"]
        and finding["source"] == (folder / finding["program"]).read_text()
    )
    assert example["evidence"]["clause"] == finding["clause"] and finding["clause"] in finding["source"]


def check_run(folder):
    """Returns the findings."""
    results = {each["id"]: each for each in map(json.loads, (folder / "results.jsonl").read_text().splitlines())}
    findings = json.loads((folder / "findings.json").read_text())
    failing = [name for name, each in results.items() if each["verdict"] in ("fail", "crash", "hang")]
    assert sorted(name for finding in findings for name in finding["cases"]) == sorted(failing)
    for finding in findings:
        print("checking", finding["key"], finding["title"])
        cases = [results[name] for name in finding["cases"]]
        check_title(finding["title"], cases)
        check_table(finding["variations"], cases)
        for way in finding["workarounds"]:
            check_way_round(way, cases, results)
            assert set(way.get("meets", [])) <= {each["key"] for each in findings}
        assert all(case["clause"] in case["clauses"] for case in cases)
        assert set(finding["clauses"]) >= {finding["clause"], *(case["clause"] for case in cases)}
        assert "hang" not in finding["verdicts"] or "PROG-COMPLETE" in finding["clauses"]
        check_example(finding, folder)
    return findings
