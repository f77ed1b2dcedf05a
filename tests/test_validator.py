"""The validator accepts the shipped cases, and refuses a program for each rule, naming the rule and the step."""

from dataclasses import replace
from pathlib import Path

import pytest

from rmacheck.cases.case import parse_id
from rmacheck.cases.citing import checked_clauses
from rmacheck.cases.scripts import scripts_in
from rmacheck.cases.selection import Selection, select
from rmacheck.compile import compile_case
from rmacheck.compile.script import InvalidProgram, compile_script, unchecked_program
from rmacheck.program.form import Call, Reuse, Wait
from rmacheck.program.validator import validate
from rmacheck.standard.layout import Level, Shape
from rmacheck.standard.tables import SUITES, clauses

FIRST_STEP_LINE = 6
ADD, LOCKED = "accumulate x@1 SUM 1", "0: lock 1; {}; unlock 1"
# The rule, the step to be named, the lines with " / " between them, and any further key.
INVALID = [
    ("USE-MATCH", "fence", "0: fence"),
    ("USE-MATCH", "start 1", "0: start 1; complete"),
    ("USE-MATCH", "wait", "1: post 0; wait"),
    ("USE-MATCH", "send 1", "0: send 1; receive 1 / 1: send 0; receive 0"),
    ("USE-MATCH", "barrier", "0: barrier"),
    ("USE-EPOCH", ADD, f"0: {ADD}"),
    ("USE-EPOCH", "unlock 1", "0: unlock 1"),
    ("USE-EPOCH", "lock 1", "0: lock_all; lock 1; unlock 1; unlock_all"),
    ("USE-EPOCH", ADD, f"0: lock 0; {ADD}; unlock 0"),
    ("USE-EPOCH", ADD, f"all: fence NOSUCCEED / 0: {ADD} / all: fence"),
    ("USE-NO-CONFLICT", "store x 5", f"all: fence / 0: {ADD} / 1: store x 5 / all: fence"),
    ("USE-NO-CONFLICT", "put x@1 1", LOCKED.format(f"put x@1 1; flush_local 1; {ADD}")),
    ("USE-NO-CONFLICT", "load x", f"all: lock_all / 0: {ADD}; flush 1 / 1: load x / all: unlock_all"),
    ("USE-SAME-OP", "accumulate x@1 MAX 1", f"all: fence / 0: {ADD} / 1: accumulate x@1 MAX 1 / all: fence"),
    ("OPEN-ORDER-OPS", "accumulate x@1 MAX 1", LOCKED.format(f"{ADD}; accumulate x@1 MAX 1")),
    ("USE-SAME-OP", ADD, LOCKED.format(f"{ADD}; fetch_and_op x[0]@1 NO_OP"), "info: {accumulate_ops: same_op}"),
    ("USE-SEPARATE", "load x", f"all: lock_all / 0: {ADD}; flush 1; send 1 / 1: receive 0; load x / all: unlock_all"),
    ("USE-SEPARATE", "store x 5", f"all: lock_all / 1: store x 5; send 0 / 0: receive 1; {ADD} / all: unlock_all"),
    ("USE-NO-MIX", "lock 1", f"1: post 0 / {LOCKED.format(ADD)}; start 1; complete / 1: wait"),
    ("USE-PASSIVE-ONLY", "flush 1", "all: fence / 0: flush 1 / all: fence"),
    ("USE-PASSIVE-ONLY", f"r{ADD}", f"all: fence / 0: r{ADD} / all: fence"),
    ("USE-ASSERT", "fence NOSTORE", "all: store x 1; fence NOSTORE"),
    ("USE-ASSERT", "fence NOPRECEDE", f"all: fence; {ADD}; fence NOPRECEDE"),
    ("USE-ASSERT", "fence NOPUT", f"all: fence NOPUT; {ADD}; fence"),
    ("USE-ASSERT", "start 1 NOCHECK", "0: start 1 NOCHECK; complete / 1: post 0; wait"),
    ("USE-ASSERT", "lock 1 exclusive NOCHECK", "all: lock 1 exclusive NOCHECK; unlock 1"),
    ("USE-ASSERT", "lock self exclusive on=win", LOCKED.format(ADD), "info: {no_locks: true}"),
    ("USE-ATTACH", ADD, f"1: detach x / all: fence; {ADD}; fence"),
    ("USE-PSCW-ORDER", "start next", "all: start next; post next; complete; wait"),
    ("USE-EPOCH", "lock 1", f"all: fence / 0: {ADD}; lock 1; unlock 1 / all: fence"),
    ("USE-GROUP", "lock 2", "0: lock 2; unlock 2", "windows: {win: {ranks: 0 1, variables: {x: INT}}}"),
    ("USE-PROGRESS", "poll x[0]@1 until=7", LOCKED.format("poll x[0]@1 until=7")),
    ("USE-PROGRESS", "lock 1 exclusive", "all: lock 1 exclusive; barrier; unlock 1"),
    ("USE-THREADS", "threads", "0: lock 1; unlock 1 | pause"),
    ("USE-FREE", "lock 1", "0: lock 1"),
    ("USE-OP", "accumulate x@1 NO_OP", LOCKED.format("accumulate x@1 NO_OP")),
    ("USE-OP-TYPE", "accumulate y@1 BAND 1", LOCKED.format("accumulate y@1 BAND 1")),
    ("USE-FIT", "accumulate x@1 SUM 1 count=3", LOCKED.format(f"{ADD} count=3")),
    ("OPEN-OVERFLOW", "accumulate x@1 SUM 0x7fffffff", LOCKED.format(f"{ADD}; accumulate x@1 SUM 0x7fffffff")),
]
TWICE = Shape((Level("indexed_block", blocks=2, at=(0, 0), extent=1),), 1, 2)
# What no script can say: changes to the arguments of a valid call.
SPOILT = {
    "USE-DISJOINT": lambda given: given._replace(result=given.origin),
    "USE-NO-OVERLAP": lambda given: given._replace(target=given.target._replace(shape=TWICE)),
    "USE-ONE-TYPE": lambda given: given._replace(origin=given.origin._replace(view=("FLOAT", 1))),
}
# These concern the machine, so the executor keeps them.
NOT_OF_A_PROGRAM = {"USE-LOCK-MEMORY", "USE-SHARED"}


def script(steps, key="says: Nothing."):
    variables = "" if "variables" in key else "variables: {x: 2 INT, y: DOUBLE}"
    lines = "".join(f"- {line}\n" for line in steps.split(" / "))
    ranks = 3 if "lock 2" in steps else 2
    (read,) = scripts_in(f"program: mine\nranks: {ranks}\n{key}\n{variables}\nsteps:\n{lines}", Path("mine.yaml"))
    return read


def fetching():
    return unchecked_program(script(LOCKED.format("rget_accumulate x@1 SUM 1")), {"window": "create"}).program


def first_breach(program):
    breach = validate(program).breaches[0]
    return breach.rule, [step for _, step in breach.steps]


@pytest.mark.parametrize("invalid", INVALID, ids=lambda invalid: f"{invalid[0]} {invalid[1]}")
def test_an_invalid_program_is_refused_with_its_rule_and_step(invalid):
    rule, step, *text = invalid
    with pytest.raises(InvalidProgram) as refusal:
        compile_script(script(*text), {"window": "dynamic" if rule == "USE-ATTACH" else "create"})
    assert refusal.value.rule == rule
    assert f": {step}\n" in str(refusal.value)


def test_a_conflict_names_both_steps_and_their_lines():
    with pytest.raises(InvalidProgram) as refusal:
        compile_script(script(f"all: fence / 0: {ADD} / 1: store x 5 / all: fence"), {"window": "create"})
    assert f"line {FIRST_STEP_LINE + 1}, rank 0: {ADD}" in str(refusal.value)
    assert f"line {FIRST_STEP_LINE + 2}, rank 1: store x 5" in str(refusal.value)


@pytest.mark.parametrize("rule", SPOILT)
def test_spoilt_arguments_are_refused(rule):
    program = fetching()
    (call,) = (step for step in program.steps if isinstance(step, Call))
    spoilt = replace(call, arguments=SPOILT[rule](call.arguments))
    found, steps = first_breach(
        program._replace(steps=tuple(spoilt if step is call else step for step in program.steps))
    )
    assert (found, steps[0]) == (rule, spoilt)


def test_a_request_that_is_never_waited_on_is_refused():
    program = fetching()
    found, steps = first_breach(program._replace(steps=tuple(s for s in program.steps if not isinstance(s, Wait))))
    assert (found, type(steps[0])) == ("USE-REQUEST", Call)


def test_a_buffer_that_is_used_again_too_early_is_refused():
    program = fetching()
    at, call = next((at, step) for at, step in enumerate(program.steps) if isinstance(step, Call))
    early = Reuse(call.arguments.origin.array, ranks=call.ranks)
    found, steps = first_breach(program._replace(steps=(*program.steps[: at + 1], early, *program.steps[at + 1 :])))
    assert (found, set(steps)) == ("USE-BUFFERS", {call, early})


def test_calls_that_meet_with_other_datatypes_are_refused():
    program = unchecked_program(script(LOCKED.format(f"{ADD}; accumulate y@1 SUM 1")), {"window": "create"}).program
    aliased = program.arrays | {"y": program.arrays["y"]._replace(offset=0)}
    assert validate(program._replace(arrays=aliased)).breaches[0].rule == "USE-SAME-TYPE"


def test_every_rule_that_binds_a_program_has_a_refusal_above():
    tried = {invalid[0] for invalid in INVALID} | {*SPOILT, "USE-REQUEST", "USE-BUFFERS", "USE-SAME-TYPE"}
    assert {key for key, clause in clauses().items() if clause.binds == "program"} - tried == NOT_OF_A_PROGRAM


def test_all_programs_and_a_sample_of_the_matrices_are_valid(quick):
    for case in (*(case for case in quick if case.axes.program), *quick[::53]):
        assert not SUITES[case.suite].binding or not validate(compile_case(case)).breaches, case.id


def test_open_and_erroneous_cases_break_just_the_rule_that_they_name():
    for case in select(Selection(filters={"suite": ["open", "erroneous"]})):
        broken = {breach.rule for breach in validate(compile_case(case)).breaches}
        named = {key for key in checked_clauses(case) if not key.startswith("QOI")}
        # The first has REPLACE as its other operator too. In the second, only what is fetched is open.
        is_valid = (case.axes.point, case.op) in (("order_ops", "REPLACE"), ("pair_fetch", "REPLACE"))
        assert broken == (set() if is_valid else named), case.id


def test_a_lock_that_only_swaps_is_valid_on_bytes():
    case = parse_id("atomicity/fetch_and_op/REPLACE/BYTE/window=allocate,sync=lock_exclusive,count=1,race=exclusive")
    assert not validate(compile_case(case)).breaches


def test_an_untrue_info_key_of_a_matrix_case_is_refused():
    case = parse_id("values/accumulate/SUM/INT/window=create,sync=lock_all,count=8,info=no_locks")
    assert first_breach(compile_case(case))[0] == "USE-ASSERT"
