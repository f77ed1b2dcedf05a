"""A user's matrix, as people really type and save it."""

import json
import re
import shlex

import jsonschema
import pytest
import yaml

from rmacheck.cases.selection import Selection, select
from rmacheck.compile import compile_case
from rmacheck.errors import InputError
from rmacheck.folders import CASES

CLEAN = "suite: values\nop: [MAXLOC]\ndatatype: [2INT]\nwindow: [create]\ncount: [8]\n"


@pytest.fixture
def cases_of(tmp_path):
    def expand(content):
        path = tmp_path / "mine.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return select(Selection(files=[path]))

    return expand


@pytest.mark.parametrize(
    "variant",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.lower(),
        CLEAN.upper(),
        CLEAN.replace("[", "").replace("]", ""),
        CLEAN.replace("MAXLOC", "MPI_MAXLOC").replace("2INT", "MPI_2INT").replace("create", "MPI_Win_create"),
        CLEAN.replace("op:", "operators:").replace("datatype:", "types:"),
        f"---\n# mine\n{CLEAN}\n\n...\n",
    ],
)
def test_other_ways_of_saving_give_the_same_cases(cases_of, variant):
    assert cases_of(variant) == cases_of(CLEAN)


def test_axes_that_are_left_out_take_the_profiles_values(cases_of):
    cases = cases_of("op: MAXLOC\ndatatype: DOUBLE_INT\n")
    assert {(case.op, case.datatype) for case in cases} == {("MAXLOC", "DOUBLE_INT")}
    assert {case.suite for case in cases} >= {"values", "layouts", "sync", "requests", "atomicity"}
    assert len({case.axes.window for case in cases}) == 4


def test_names_survive_yamls_guessing(cases_of):
    cases = cases_of("op: NO_OP\ndatatype: LONG_LONG\ninfo: none\ncount: 010\n")
    assert {(case.op, case.datatype, case.axes.info, case.axes.count) for case in cases} == {
        ("NO_OP", "LONG_LONG_INT", "order_none", 10)
    }


def test_pairs_are_listed_one_by_one_or_by_group(cases_of):
    cases = cases_of("suite: values\ncount: 1\npairs: [[BAND, BYTE], {op: location, datatype: 2INT}]\n")
    assert {case[2:4] for case in cases} == {("BAND", "BYTE"), ("MAXLOC", "2INT"), ("MINLOC", "2INT")}


def test_own_layouts_and_operands_become_part_of_the_id(cases_of):
    cases = cases_of(
        "op: SUM\ndatatype: DOUBLE\ncount: 6\nlayout: {make: indexed, block: 2, at: [7, 0, 3]}\n"
        "operands: [{target: 1.5, origin: -2}]\n"
    )
    assert {(case.axes.layout, case.axes.operands) for case in cases} == {("indexed:block=2:at=7.0.3", "1.5:-2")}
    assert select(Selection([cases[0].id])) == cases[:1]


ONE_CALL = "call: accumulate\nop: SUM\ndatatype: DOUBLE\nwindow: allocate\nsync: lock_all\ncount: 6\nlayout: vector\n"


def test_exact_runs_what_was_written_and_no_more(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(ONE_CALL)
    (only,) = select(Selection(files=[path], exact=True))
    assert only.id == "layouts/accumulate/SUM/DOUBLE/window=allocate,sync=lock_all,count=6,layout=vector"
    path.write_text("op: SUM\ndatatype: INT\ncount: 1\n")
    with pytest.raises(InputError, match="must name its call, window, sync"):
        select(Selection(files=[path], exact=True))


def test_any_info_keys_reach_the_window_and_survive_in_the_id(cases_of):
    cases = cases_of(f"{ONE_CALL}info: {{accumulate_ordering: [RAR, waw], My_Key: 'a/b, c=d+e~', same_size: true}}\n")
    assert select(Selection([cases[0].id])) == cases[:1]
    assert shlex.quote(cases[0].id) == cases[0].id
    assert dict(compile_case(cases[0]).windows[0].info) == {
        "accumulate_ordering": "rar,waw",
        "My_Key": "a/b, c=d+e~",
        "same_size": "true",
    }


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join([f'*{old}'] * 9)}]\n" for old, new in zip("abcdefgh", "bcdefghi")
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("op: MAXLOC\ndatatype: SHORTINT\n", "line 2: unknown datatype 'SHORTINT'. Did you mean SHORT_INT?"),
        ("op: BAND\ndatatype: DOUBLE\n", "line 2: BAND is not defined for DOUBLE"),
        ("op: SUM\nwindwo: create\n", "line 2: unknown key 'windwo'. Did you mean window?"),
        ("op: SUM\ncount: 1\nop: MAX\n", "line 3: the key 'op' is repeated"),
        ("op: [SUM\ndatatype: INT\n", "malformed YAML"),
        ("op: SUM\ncount: many\n", "line 2: count must be a whole number"),
        ("op: SUM\ndatatype: []\n", "line 2: datatype should be a list that is not empty"),
        ("call: raccumulate\nsync: fence\n", "gives no case"),
        ("op: SUM\ndatatype: INT8_T\noperands: {target: 300, origin: 1}\n", "from -128 to 127"),
        ("layout: {make: indexed, block: 2, at: [0, 1]}\n", "USE-NO-OVERLAP"),
        ("sync: lock_all\ninfo: {no_locks: true, mine: 1}\n", "no_locks needs epoch to be fence or pscw"),
        ("info: {accumulate_ops: sum}\n", "line 1: the info key accumulate_ops takes same_op or same_op_no_op"),
        ("", "holds nothing"),
        (b"op: \xff\n", "Save the file as UTF-8"),
        pytest.param(BOMB, "more than 100000 values", id="alias bomb"),
        pytest.param("op: " + "[" * 30, "nested more than 20", id="deep"),
        pytest.param("#" * (2 << 20), "larger than 1 MiB", id="large"),
        pytest.param(f"count: {list(range(2000))}\nsync: all\n", "more than 2000000 cases", id="vast"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(cases_of, content, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{re.escape(message.removeprefix('line'))}"):
        cases_of(content)


@pytest.mark.parametrize(
    ("schema", "folder"), [("matrix", "matrices"), ("matrix", "programs"), ("expectations", "expectations")]
)
def test_the_published_schemas_accept_the_shipped_files(schema, folder):
    validator = jsonschema.Draft202012Validator(json.loads((CASES / "schema" / f"{schema}.schema.json").read_text()))
    for path in (CASES / folder).glob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"operatr": "SUM"})


@pytest.mark.parametrize(
    "counts", ["5,003", "[5,003]", "[16,384]", "[1, 65,536]", "[1,8,5,003]", "1\noperands: {target: 1,5, origin: 2}"]
)
def test_a_comma_that_may_lie_within_a_number_is_refused(cases_of, counts):
    with pytest.raises(InputError, match=r"mine\.yaml, line [56]: .* is ambiguous"):
        cases_of(CLEAN.replace("[8]", counts))


@pytest.mark.parametrize(
    "counts", ["[8, 512]", "[8,512,8]\nsync: fence", "[8,512]\nsync: [fence,lock_all]", "['8','512']"]
)
def test_a_list_that_is_surely_one_keeps_its_meaning(cases_of, counts):
    assert {case.axes.count for case in cases_of(CLEAN.replace("[8]", counts))} == {8, 512}


def test_the_list_that_a_refusal_offers_means_what_the_first_release_read(cases_of):
    with pytest.raises(InputError) as refusal:
        cases_of(CLEAN.replace("[8]", "[8,512]"))
    offered = re.search("'(.*)'", str(refusal.value))[1]
    assert {case.axes.count for case in cases_of(CLEAN.replace("8", offered))} == {8, 512}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(f"count: {list(range(10_001))}", "count lists 10,001 values", id="long list"),
        pytest.param(f"where: {{count: {list(range(1_001))}}}", "Write a range", id="long condition"),
        pytest.param(f"op: SUM\ncount: {list(range(10_000))}", "this matrix expands to more", id="crossed"),
        pytest.param(f"- {{op: SUM, count: {list(range(20))}}}\n" * 30, "the matrices up to here", id="many"),
    ],
)
def test_too_large_a_matrix_is_refused_before_any_case_is_made(cases_of, monkeypatch, content, message):
    monkeypatch.setattr("rmacheck.cases.expansion.Expansion.__iter__", None)
    with pytest.raises(InputError, match=message):
        cases_of(content)


def test_no_case_is_drawn_if_where_allows_no_value_of_an_axis(cases_of, monkeypatch):
    monkeypatch.setattr("rmacheck.cases.expansion.Expansion._draw", None)
    with pytest.raises(InputError, match="`where` rules out every one"):
        cases_of("where: {count: 777}\n")
