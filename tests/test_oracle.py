"""The oracle on litmus programs, on the standard's own examples, and on inputs that are too large."""

from pathlib import Path

import pytest

from rmacheck.cases.scripts import scripts_in
from rmacheck.cases.selection import Selection, select
from rmacheck.compile.script import InvalidProgram, check_own_scripts, compile_script, open_points
from rmacheck.program.form import Load, OneOf, SerialOrder
from rmacheck.program.validator import validate

LITMUS = Path(__file__).with_name("litmus.yaml")


def compiled(script):
    return compile_script(script, next(script.variations()), strict=False)


def litmus(name):
    return compiled(next(script for script in scripts_in(LITMUS.read_text(), LITMUS) if script.name == name)).program


def written(steps, keys="variables: {x: INT, y: INT}"):
    lines = "".join(f"- {line}\n" for line in steps.split(" / "))
    return f"program: mine\n{keys}\nsteps:\n{lines}"


def mine(*text):
    return compiled(*scripts_in(written(*text), Path("mine.yaml")))


def certain(program, array, rank):
    """What the first load of an array on a rank expects."""
    loads = (step for step in program.steps if isinstance(step, Load) and step.array == array)
    return next(load for load in loads if load.ranks is None or rank in load.ranks).expected.values()


def outcomes(program):
    """By the arrays and ranks that are read."""
    return {
        " ".join(f"{read.load.array}@{read.rank}" for read in check.reads): set(check.outcomes)
        for check in program.checks
    }


@pytest.mark.parametrize(
    ("name", "rule"), [("store-while-a-get-is-pending", "USE-NO-CONFLICT"), ("detach-from-a-freed-window", "USE-FREE")]
)
def test_an_invalid_litmus_program_is_refused(name, rule):
    with pytest.raises(InvalidProgram) as refusal:
        litmus(name)
    assert refusal.value.rule == rule


@pytest.mark.parametrize(
    ("name", "array", "rank", "value"),
    [
        ("second-holder", "result1", 1, 13),
        ("reads-its-own-put", "result1", 0, 1),
        ("start-before-post", "x", 0, 6),
        ("lock-follows-fence", "x", 1, 2),
        ("poll-completes-its-own-update", "x", 0, 0),
    ],
)
def test_a_litmus_program_has_its_one_value(name, array, rank, value):
    assert certain(litmus(name), array, rank) == [value]


def test_a_poll_speaks_only_for_its_element():
    program = litmus("first-element-seen")
    assert certain(program, "result2", 1) == [(1, 1), *[None] * 19_999]
    assert outcomes(program) == {"result2@1": {((0, 0),), ((1, 1),)}}


def test_outcomes_are_whole():
    assert outcomes(litmus("one-swap-wins")) == {"result1@0 result2@1 x@2": {(0, 1, 1), (2, 0, 2)}}
    assert outcomes(litmus("reads-never-go-back")) == {"result1@1 result2@1": {(0, 0), (0, 1), (1, 1)}}


def test_an_exclusive_epoch_is_seen_whole_or_not_at_all():
    steps = "0: lock 2 exclusive; put x@2 1; put y@2 1; unlock 2 / 1: lock 2; get x@2; get y@2; unlock 2"
    assert outcomes(mine(steps).program)["result1@1 result2@1"] == {(0, 0), (1, 1)}
    found = outcomes(mine(steps, "variables: {x: 3 INT, y: INT}").program)
    assert found["result1@1 result1@1"] == found["result1@1 result2@1"] == {(0, 0), (1, 1)}


def test_a_flag_is_not_seen_before_the_data_that_was_flushed_first():
    sending = "0: lock 2; accumulate x@2 SUM 1; flush 2; accumulate y@2 SUM 1; unlock 2"
    program = mine(f"{sending} / 1: lock 2; fetch_and_op y@2 NO_OP; flush 2; fetch_and_op x@2 NO_OP; unlock 2").program
    assert outcomes(program)["result1@1 result2@1"] == {(0, 0), (0, 1), (1, 1)}


OWN_STORE, READ = "1: lock 1 exclusive; store x 5; unlock 1", "0: lock 1 exclusive; get x@1; unlock 1"
PUT = "0: lock 1 exclusive; put x@1 5; unlock 1 / all: barrier"
BOTH_START = "0: store y 5; post all; start 0; {}; complete; wait / 1: start 0; complete / all: barrier"
TWO_WINDOWS = "windows: {a: {variables: {x: INT}}, b: {variables: {y: INT}}}"
# While one window is read, the other is stored to. Each wait shows that the neighbour has posted the other window.
CHECKERBOARD = (
    "all: store x 5; post next NOCHECK NOPUT on=a; barrier / "
    "all: start next NOCHECK on=a; get x@next; store y 6; post next NOCHECK NOPUT on=b; complete on=a; wait on=a / "
    "all: start next NOCHECK on=b; get y@next; store x 7; complete on=b; wait on=b"
)
# After the examples of sections 12.7 and 12.8: the steps, then the rule that they break or where 5 is found.
EXAMPLES = {
    "an unlock publishes a store": (f"{OWN_STORE} / all: barrier / {READ}", "result1@0"),
    "a lock shows an update": (f"{PUT} / 1: lock 1 exclusive; load x; unlock 1", "x@1"),
    "a barrier shows no update": (f"{PUT} / 1: load x", "USE-SEPARATE"),
    "a lock publishes no store": (
        "1: store x 5; lock 1 / all: barrier / 0: lock 1; get x@1; unlock 1 / all: barrier / 1: unlock 1",
        "USE-SEPARATE",
    ),
    "a wait publishes no store": (
        f"{BOTH_START.format('store x 5')} / 1: lock 0 exclusive; get x@0; unlock 0",
        "USE-SEPARATE",
    ),
    "a post publishes a store": (
        f"{BOTH_START.format('store x 5')} / 1: lock 0 exclusive; get y@0; unlock 0",
        "result1@1",
    ),
    "a put to oneself needs no publishing": (
        f"{BOTH_START.format('put x@0 5')} / 1: lock 0 exclusive; get x@0; unlock 0",
        "result1@1",
    ),
    "a post shows no update": (f"{PUT} / 1: post 1; start 1; load x; complete; wait", "USE-SEPARATE"),
    "a get from oneself sees an update": (f"{PUT} / 1: post 1; start 1; get x@1; complete; wait", "result1@1"),
    "a wait shows an update": (f"{PUT} / 1: post 1; start 1; complete; wait; load x", "x@1"),
    "symmetric puts": ("all: post next; start next; put x@next 5; complete; wait; load x", "x@0"),
    "both start first": ("all: start next; post next; put x@next 5; complete; wait", "USE-PSCW-ORDER"),
    "both wait first": ("all: post next; start next; put x@next 5; wait; complete", "USE-PSCW-ORDER"),
    "a wait before the send": ("0: start 1; put x@1 5; receive 1; complete / 1: post 0; wait; send 0", "USE-MATCH"),
    "a receive before the wait": ("0: start 1; put x@1 5; complete; send 1 / 1: post 0; receive 0; wait", "x@1"),
    "puts between fences": ("all: store y 1; fence NOPRECEDE; put x@next 5; fence NOSTORE NOSUCCEED", "x@0"),
    "gets beside stores": (
        "all: store x 5; fence NOPUT NOPRECEDE; get x@next; store y 1; fence NOSUCCEED",
        "result1@0",
    ),
    "puts beside stores": ("all: fence NOPRECEDE; put x@next 5; store y 1; fence NOSUCCEED", "USE-SEPARATE"),
    "gets beside stores, after a post": (
        "all: store x 5; post next NOPUT; start next; get x@next; store y 1; complete; wait",
        "result1@0",
    ),
    "a checkerboard": (CHECKERBOARD, "result1@0", TWO_WINDOWS),
    "a checkerboard without its barrier": (CHECKERBOARD.replace("; barrier", ""), "USE-ASSERT", TWO_WINDOWS),
    "a counting semaphore": (
        "all: lock_all / 0: store x 7; sync / all: barrier; accumulate x@0 SUM -1; poll x@0 until=5; unlock_all",
        "x@0",
    ),
    "a get and a put by requests": (
        "0: lock_all; put x@1 5; flush 1; rget x@1; wait_requests; rput x@1 6; wait_requests; unlock_all",
        "result1@0",
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_of_the_standard_gets_its_answer(name):
    steps, answer, *keys = EXAMPLES[name]
    if "@" in answer:
        array, rank = answer.split("@")
        assert certain(mine(steps, *keys).program, array, int(rank)) == [5]
    else:
        with pytest.raises(InvalidProgram) as refusal:
            mine(steps, *keys)
        assert refusal.value.rule == answer


def own_cases(tmp_path, text):
    (path := tmp_path / "mine.yaml").write_text(text)
    return check_own_scripts(select(Selection(files=[path])))


@pytest.mark.parametrize(
    ("steps", "point", "value"),
    [
        ("accumulate x@1 SUM 0x7fffffff; accumulate x@1 SUM 1", "OPEN-OVERFLOW", -(2**31)),
        ("accumulate x@1 SUM 2; accumulate x@1 PROD 3", "OPEN-ORDER-OPS", 6),
        ("accumulate x@1 SUM 2; compare_and_swap x@1 5 compare=2", "OPEN-CAS-MIX", 5),
    ],
)
def test_a_users_program_may_rest_on_an_open_point(tmp_path, steps, point, value):
    text = written(f"0: lock 1; {steps}; unlock 1")
    assert {open_points(case) for case in own_cases(tmp_path, text)} == {(point,)}
    assert certain(mine(f"0: lock 1; {steps}; unlock 1").program, "x", 1) == [value]
    with pytest.raises(InvalidProgram, match="rests on an open point"):
        compile_script(*scripts_in(text, tmp_path), {"window": "create"})


def test_outcomes_that_are_too_many_to_list_need_a_serial_order():
    program = mine(
        "all: lock_all; fetch_and_op x@0 SUM 1; fetch_and_op x@0 SUM 2; unlock_all", "ranks: 8\nvariables: {x: INT}"
    ).program
    assert any(isinstance(check, SerialOrder) for check in program.checks)
    assert not any(isinstance(check, OneOf) and len(check.reads) > 1 for check in program.checks)
    assert not validate(program).breaches


@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ("ranks: 8", "all: lock_all / all: repeat 20; fetch_and_op x@0 PROD -1 / all: unlock_all"),
        ("ranks: 8", "all: repeat 200; lock 0 exclusive; put x@0 1; unlock 0"),
        (
            "datatype: c_integer\nop: [MAX, MIN, BOR]",
            "all: lock_all / 0: repeat 2000; accumulate x@1 $op 1; flush 1 / all: unlock_all",
        ),
    ],
)
def test_too_much_work_is_refused_as_such(tmp_path, keys, steps):
    with pytest.raises(InvalidProgram, match=r"too large to decide.*may be valid") as refusal:
        own_cases(tmp_path, written(steps, f"{keys}\nvariables: {{x: 1}}"))
    assert refusal.value.rule is None
