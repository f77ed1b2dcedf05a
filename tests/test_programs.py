"""A user's program, as people really type it."""

import operator
import re
from functools import reduce
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmacheck.cases.scripts import cases_of, registered, scripts_in, shipped_scripts
from rmacheck.cases.selection import Selection, select
from rmacheck.check.problem import Problem
from rmacheck.check.verdict import judge_problems
from rmacheck.compile.script import check_own_scripts, compile_script
from rmacheck.emit.reproducer import reproducer
from rmacheck.errors import InputError
from rmacheck.folders import DATA
from rmacheck.report.explaining import explain
from rmacheck.script.statements import VERBS
from rmacheck.script.writing import script_text

EXAMPLES = Path(__file__).parents[1] / "examples"
FLAG = (EXAMPLES / "flag.yaml").read_text()


@pytest.fixture(scope="module")
def explained(tmp_path_factory):
    path = tmp_path_factory.mktemp("programs") / "mine.yaml"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return "\n".join(explain(str(path)))

    return read


OPERATIONS = {
    "SUM": operator.add,
    "MAX": max,
    "MIN": min,
    "BAND": operator.and_,
    "BOR": operator.or_,
    "BXOR": operator.xor,
}


@pytest.mark.parametrize(("first", "second"), list(permutations(OPERATIONS, 2)))
@pytest.mark.parametrize("last_rank", [0, 1])
def test_an_operator_comes_after_all_that_met_in_the_epoch_before(explained, first, second, last_rank):
    lines = [f"0: accumulate x@1 {first} 181", f"1: accumulate x@1 {first} 141", "all: fence"]
    lines += [f"{last_rank}: accumulate x@1 {second} 108", "all: fence"]
    told = explained("program: two\nvariables: {x: INT = 156}\nsteps:\n- all: fence\n- " + "\n- ".join(lines))
    right = OPERATIONS[second](reduce(OPERATIONS[first], (156, 181, 141)), 108)
    assert f"rank 1, at the end: x holds {right}\n" in f"{told}\n"


def test_memory_whose_value_is_uncertain_can_be_detached(explained):
    lines = ["all: fence", "0: accumulate x@1 REPLACE 1", "1: accumulate x@1 REPLACE 2", "all: fence", "1: detach x"]
    told = explained("program: gone\nwindow: dynamic\nvariables: {x: INT}\nsteps:\n- " + "\n- ".join(lines))
    assert "gone is a valid program" in told


def in_shared_memory(*lines):
    return "program: near\nvariables: {x: INT = 1}\nsteps:\n- " + "\n- ".join(lines)


@pytest.mark.parametrize(
    ("lines", "is_open"),
    [
        (["all: lock_all; store x@next 5; sync; barrier; sync; load x; unlock_all"], False),
        (["all: fence; store x@next 5; fence; barrier; fence; load x"], False),
        (["all: lock next exclusive; store x@next 5; unlock next; barrier; lock self; load x; unlock self"], False),
        (["all: lock_all; accumulate x@self SUM 4; flush self; barrier; sync; load x@next; unlock_all"], False),
        (["all: lock_all; store x@next 5; barrier; sync; load x; unlock_all"], True),
        (["all: lock_all; store x@next 5; sync; barrier; load x; unlock_all"], True),
        (["all: lock_all; accumulate x@self SUM 4; flush self; barrier; load x@next; unlock_all"], True),
        (["all: fence; store x@next 5; fence; load x"], True),
        (["all: fence; store x@next 5; fence NOSUCCEED; barrier; fence NOSTORE; load x"], True),
    ],
)
def test_shared_memory_is_sure_to_agree_only_after_a_sync_on_both_sides(explained, lines, is_open):
    told = explained(in_shared_memory(*lines))
    assert re.search(r"line 4: x(@\d)? holds 5\n", told)
    assert ("OPEN-SHARED-ORDER" in told) == is_open


@pytest.mark.parametrize(
    ("other", "says"),
    [("load x", "USE-SHARED"), ("store x@1 6", "USE-SHARED"), ("accumulate x@1 SUM 1", "USE-NO-CONFLICT")],
)
def test_nothing_may_meet_a_store_in_shared_memory(explained, other, says):
    with pytest.raises(InputError, match=says):
        explained(in_shared_memory("all: lock_all", "0: store x@1 5", f"1: {other}", "all: unlock_all"))


def test_a_lock_lets_a_store_in_shared_memory_come_first_or_last(explained):
    told = explained(in_shared_memory("0: lock 1 exclusive; store x@1 5; unlock 1", "1: lock 1; load x; unlock 1"))
    assert "x of rank 1, line 5: 1 or 5" in told


def test_only_a_shared_window_lets_a_store_name_a_rank(explained):
    with pytest.raises(InputError, match="only a shared window"):
        explained("window: create\n" + in_shared_memory("0: store x@1 5"))


def test_a_first_hint_needs_a_value_to_be_changed_to(explained):
    with pytest.raises(InputError, match="would leave no_locks as it is"):
        explained(f"first_info: {{no_locks: true}}\n{FLAG}")


def test_the_right_values_are_worked_out(explained):
    told = explained(FLAG)
    assert "rank 1, line 6: data holds 7, 7" in told
    assert "rank 0, at the end: flag holds 0" in told


@pytest.mark.parametrize(
    "variant",
    [
        b"\xef\xbb\xbf" + FLAG.replace("\n", "\r\n").encode(),
        FLAG.encode("utf-16"),
        FLAG.replace("REPLACE", "mpi_replace").replace("lock_all", "MPI_Win_lock_all").replace("unMPI_Win_", "Win_un"),
        FLAG.replace("@", " @ ").replace("=", " = ").replace("; ", " ;  ").replace("load data", "load data;"),
    ],
)
def test_other_ways_of_typing_give_the_same_program(explained, variant):
    assert explained(variant) == explained(FLAG)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7; flush 1", "7", r"(?s)line 6.*line 6, rank 1: load data.*line 5, rank 0: put data@1 7.*USE-NO-CONFLICT"),
        ("sync; ", "", "USE-SEPARATE"),
        ("poll", "pol", "line 6: unknown step 'pol'. Did you mean poll"),
        ("data@1", "dta@1", "line 5: .*'dta'"),
        ("data@1", "data", "line 5: 'data' should read like x@1"),
        ("100 DOUBLE", "100000 DOUBLE", "line 2: a length is a whole number from 1 to 20,000"),
        ("- all: unlock_all", "- all: repeat 2000; sync; sync", "at most 5,000 steps"),
        ("- all: unlock_all", "- all: " + "sync; " * 500, "at most 500 steps"),
        ("data@1 7", "data[0]@1 1,000", "line 5: 1,000 may be one number or several. Write 1000 for one"),
        ("data@1 7", "data[0..1]@1 1,5", "line 5: 1,5 may be one number or several. Write 1.5 for one, or 1 5 for"),
        ("100 DOUBLE", "'2 DOUBLE = 1,5'", "line 2: 1,5 may be one number or several"),
        (
            "data@1 7",
            "data@1 7 count=4 origin_layout=vector:block=2:gap=1:holds=2+resized:extent=1",
            "names an element twice",
        ),
        ("steps:", "info: {no_locks: true}\nsteps:", "USE-ASSERT"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_cause(explained, old, new, message):
    with pytest.raises(InputError, match=message):
        explained(FLAG.replace(old, new))


@pytest.mark.parametrize("name", ["armci", "coarray_events", "hash_table"])
def test_the_examples_are_valid(name):
    assert any(case.axes.program for case in check_own_scripts(select(Selection(files=[EXAMPLES / f"{name}.yaml"]))))


def test_a_script_reads_back_as_it_was_written():
    for script in shipped_scripts().values():
        (again,) = scripts_in(script_text(script), DATA)
        assert [line[:2] for line in again.lines] == [line[:2] for line in script.lines]
        assert (again.windows, again.varied, again.ranks) == (script.windows, script.varied, script.ranks)


SIZED = """
program: sized
window: create
size: 40 16 0
unit: 8 1
variables: {low: INT at 8 = 3, high: 3 DOUBLE at 16 = 1}
steps:
  - all: fence
  - 2: accumulate low@1 SUM 1; accumulate high@0 SUM 1
  - all: fence
"""


def test_a_window_may_have_its_own_sizes_and_units(explained):
    (script,) = scripts_in(SIZED, DATA)
    assert scripts_in(script_text(script), DATA)[0].windows == script.windows
    program = compile_script(script, {"window": "create"}).program
    assert [segment[:2] for segment in program.windows[0].segments] == [(40, 8), (16, 1), (0, 1)]
    assert [(program.arrays[name].offset, program.arrays[name].ranks) for name in ("low", "high")] == [
        (8, (0, 1)),
        (16, (0,)),
    ]
    assert "rank 0, at the end: high holds 2, 2, 2\nWhat is checked" in explained(SIZED)
    for old, new, message in [
        ("high@0", "high@1", "USE-FIT"),
        ("at 8", "at 16", "USE-SAME-TYPE"),
        ("40", "39", "past every"),
    ]:
        with pytest.raises(InputError, match=message):
            explained(SIZED.replace(old, new))


def test_a_users_words_and_names_stay_text_in_c(tmp_path):
    text = FLAG.replace("data", "main").replace("flag", "int") + 'says: "*/ #error ??/"\ninfo: {own: \'"\\\'}\n'
    (path := tmp_path / "mine.yaml").write_text(text)
    code = reproducer(select(Selection(files=[path]))[0]).partition("*/")[2]
    assert "#error" not in code
    assert not re.search(r"\bmain\[|\bint\[", code)


WORDS = [
    *VERBS,
    *[
        "data",
        "flag",
        "data@1",
        "flag@self",
        "flag[0]@next",
        "data[3..2]",
        "data[99..200]@0",
        "@",
        "=",
        "|",
        ";",
        ";",
        "(",
        ")",
        "(1,2)",
        *[
            "repeat",
            "seen",
            "seen=",
            "rank",
            "+",
            "data[seen]@rank",
            "if",
            "1,5",
            "\n  - all:\n    - while rank:\n      -",
        ],
    ],
]
WORDS += [
    *[
        "0",
        "1",
        "2",
        "-1",
        "1e999",
        "nan",
        "1/0",
        "0.1",
        "99999999999",
        "SUM",
        "NO_OP",
        "MAXLOC",
        "$op",
        "NOCHECK",
        "exclusive",
        "all",
        "others",
        "on=win",
        "on=x",
    ]
]
WORDS += [
    *[
        "count=0",
        "count=3",
        "layout=vector",
        "layout=indexed:at=1.1",
        "compare=1",
        "until=1",
        "by=test",
        "by=parrived",
        "٣",
    ]
]


@settings(max_examples=400)
@given(st.lists(st.tuples(st.integers(0, 40), st.booleans(), st.sampled_from(WORDS)), min_size=1, max_size=4))
def test_a_garbled_program_is_explained_or_refused(explained, edits):
    words = FLAG.split(" ")
    for position, replaces, word in edits:
        at = position % len(words)
        words[at : at + replaces] = [word]
    try:
        told = explained(" ".join(words))
    except InputError as refusal:
        told = str(refusal)
    assert "is a valid program" in told or "breaks no rule" in told or "mine.yaml" in told


TESTING = "1: post 0 on=a; test on=a", "0: start 1 on=a; complete on=a"
UPDATE = "all: fence on=b", "0: accumulate y@1 SUM 1"


@pytest.mark.parametrize(
    ("windows", "steps", "before_mpi_4_1"),
    [
        ("a: {variables: {x: INT}}", TESTING, "hang"),
        ("a: {variables: {x: INT}}, b: {variables: {y: INT}}", (*UPDATE, *TESTING, UPDATE[0]), "advisory"),
        ("b: {variables: {y: INT}}", (*UPDATE, "0: send 1", "1: receive 0 by=iprobe", UPDATE[0]), "advisory"),
        ("b: {variables: {y: INT}}", (*UPDATE, "0: send 1", "1: receive 0", UPDATE[0]), "hang"),
    ],
)
def test_a_rank_that_polls_need_serve_other_epochs_only_since_mpi_4_1(windows, steps, before_mpi_4_1):
    text = f"program: polling\nwindows: {{{windows}}}\nsteps:\n" + "".join(f"- {step}\n" for step in steps)
    (script,) = scripts_in(text, Path("mine.yaml"))
    with registered(script):
        case = next(iter(cases_of(script)))
        verdicts = [judge_problems(case, [Problem("hang", "")], edition)["verdict"] for edition in ((3, 1), (4, 1))]
    assert verdicts == [before_mpi_4_1, "hang"]


@pytest.mark.parametrize(("kind", "verdict"), [("shared", "advisory"), ("create", "crash")])
def test_mpi_3_1_excuses_a_crash_only_if_the_locked_window_is_a_shared_one(kind, verdict):
    windows = f"{{a: {{kind: shared, variables: {{x: INT}}}}, b: {{kind: {kind}, variables: {{y: INT}}}}}}"
    text = f"program: one-is-locked\nwindows: {windows}\nsteps:\n- 0: lock 1 on=b; put y@1 5; unlock 1 on=b"
    (script,) = scripts_in(text, Path())
    with registered(script):
        assert judge_problems(cases_of(script)[0], [Problem("crash", "")], (3, 1))["verdict"] == verdict
