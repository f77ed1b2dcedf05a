"""Programs with registers, branches and loops: what is accepted, what is expected, and what is refused."""

from dataclasses import replace
from pathlib import Path

import pytest

from rmacheck.cases.own_file import read_cases
from rmacheck.cases.scripts import scripts_in
from rmacheck.compile.algorithms import algorithm_script
from rmacheck.compile.script import compile_script
from rmacheck.errors import InputError
from rmacheck.folders import CASES
from rmacheck.program.form import Call, Load, Note, Progress, SerialOrder, While, flattened
from rmacheck.report.explaining import explain
from rmacheck.script.writing import script_text

EXAMPLES = Path(__file__).parents[1] / "examples"
TICKET, MCS, STEALING = (
    (EXAMPLES / f"{name}.yaml").read_text() for name in ("ticket_lock", "mcs_lock", "work_stealing")
)
# The two locks among the examples of the standard's section 12.8, each around a counter.
PETERSON = """
program: peterson
variables: {wants: INT, yields: INT, counter: INT}
steps:
  - all: lock_all
  - all:
    - repeat 3:
      - accumulate wants@self REPLACE 1; flush self; accumulate yields@0 REPLACE rank; flush 0
      - repeat until not rival or last != rank:
        - rival = get_accumulate wants@next NO_OP; last = get_accumulate yields@0 NO_OP; flush_all
      - seen = get counter@0; flush 0; put counter@0 seen + 1; flush 0
      - accumulate wants@self REPLACE 0; flush self
  - all: unlock_all
"""
SWAPPING = """
program: swapping
variables: {taken: INT, counter: INT}
steps:
  - all: lock_all
  - all:
    - repeat 3:
      - busy = 1
      - while busy != 0:
        - busy = compare_and_swap taken@0 1 compare=0; flush 0
      - seen = get counter@0; flush 0; put counter@0 seen + 1; flush 0
      - compare_and_swap taken@0 0 compare=1; flush 0
  - all: unlock_all
"""


LOCKING = """
program: locking
variables: {counter: INT}
steps:
  - all:
    - repeat 4 as turn:
      - node = (rank + turn) % ranks
      - lock node exclusive; seen = get counter@node; flush node; put counter@node seen + 1; unlock node
"""


SPINNING = """
program: spinning
variables: {flag: INT}
steps:
  - 0: lock 0 exclusive; put flag@0 1; unlock 0
  - 1:
    - repeat until seen == 1:
      - lock 0; seen = get flag@0; unlock 0
"""


@pytest.fixture
def compiled(tmp_path):
    def read(text):
        (path := tmp_path / "mine.yaml").write_text(text)
        (script,) = read_cases(path)
        return compile_script(script, next(script.variations()), strict=False)

    return read


def finals(program):
    """On rank 0."""
    loads = [step for step in program.steps if isinstance(step, Load) and 0 in (step.ranks or [0])]
    return {load.array: load.expected.values()[0] for load in loads}


@pytest.mark.parametrize(
    ("text", "expected", "points"),
    [
        (TICKET, {"next_ticket": 48, "now_serving": 48, "counter": 48}, ()),
        (f"{TICKET}ranks: 8", {"next_ticket": 192, "now_serving": 192, "counter": 192}, ()),
        (MCS, {"tail": -1, "behind": None, "blocked": None, "counter": 48}, ("OPEN-CAS-MIX",)),
        ((EXAMPLES / "retry_loop.yaml").read_text(), {"state": pow(16807, 48, 2**31 - 1)}, ()),
        (STEALING, {"taken": 24, "done": 1}, ()),
        (PETERSON, {"wants": 0, "yields": None, "counter": 6}, ()),
        (SWAPPING, {"taken": 0, "counter": 6}, ()),
        (LOCKING, {"counter": 4}, ()),
        (SPINNING, {"flag": 1}, ("OPEN-FAIRNESS",)),
    ],
    ids=["ticket", "ticket on 8", "mcs", "retry", "stealing", "peterson", "swapping", "locking", "spinning"],
)
def test_an_algorithm_is_valid_and_all_its_calls_are_judged(compiled, text, expected, points):
    program, _, rests_on = compiled(text)
    assert (finals(program), rests_on) == (expected, points)
    steps = flattened(program.steps)
    assert {step for step in steps if isinstance(step, Call)} == {step.call for step in steps if isinstance(step, Note)}
    assert {check.last.array for check in program.checks if isinstance(check, SerialOrder)} == expected.keys()
    assert all(
        isinstance(step.steps[-1], Progress) or isinstance(step.steps[-2], Progress)
        for step in steps
        if isinstance(step, While)
    )


@pytest.mark.parametrize("path", sorted((CASES / "algorithms").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_algorithm_is_valid_in_a_signed_byte_on_four_ranks(path):
    script = replace(algorithm_script(path.stem), ranks=4)
    for call in script.varied.get("call", [None]):
        program, _, points = compile_script(
            script, {"window": "create", "datatype": "INT8_T", "call": call}, strict=False
        )
        assert (finals(program)["counter"], points) == (96, ("OPEN-CAS-MIX",) if path.stem == "cas_mix" else ())


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (TICKET, "serving >= ticket", "serving + 1 >= ticket", "USE-NO-CONFLICT"),
        (TICKET, "seen + 1; flush 0", "seen + 1; flush_local 0", "USE-NO-CONFLICT"),
        (PETERSON, "REPLACE 1; flush self;", "REPLACE 1;", "USE-NO-CONFLICT"),
        (TICKET, "now_serving@0 SUM 1", "now_serving@0 SUM 0", "USE-PROGRESS"),
        (MCS, "if last != rank", "if last == rank", "USE-PROGRESS"),
        (
            TICKET,
            "- accumulate now_serving@0 SUM 1",
            "- accumulate next_ticket@0 MAX 1; accumulate now_serving@0 SUM 1",
            "USE-SAME-OP",
        ),
        (TICKET, "  - all: lock_all\n", "", "USE-EPOCH"),
        (TICKET, "  - all: unlock_all\n", "", "USE-EPOCH|USE-FREE"),
        (STEALING, "task < 20", "task <= 20", "may reach element 20, outside done"),
        (STEALING, "(rank + turn) % ranks", "rank + turn", "may name rank 2"),
        (STEALING, "(rank + turn)", "(rank - turn)", "may divide a negative number"),
        (STEALING, "% ranks", "% turn", "divide only by a positive number"),
        (STEALING, "% ranks", "/ 2", "is no formula"),
        (
            STEALING,
            "SUM 1; flush victim\n      - if",
            "SUM 1\n      - if",
            "task has no value until its call of line 12 is flushed",
        ),
        (STEALING, "task < 20", "tsak < 20", "line 13: unknown register 'tsak'. Did you mean task"),
        (STEALING, "task < 20", "taken < 20", "taken is in a window"),
        (STEALING, "task < 20", "task = 20", "is no formula"),
        (STEALING, "if task < 20:\n  ", "if task < 20\n", "end it with a colon"),
        (STEALING, "if task < 20:", "else:", "`else` comes right after"),
        (STEALING, "done[task]", "done", "a call takes one element"),
        (STEALING, "taken: INT", "taken: DOUBLE", "hold whole numbers"),
        (STEALING, "- all: lock_all", "- all: fence", "cannot fence"),
        (STEALING, "- all: unlock_all", "- all: unlock_all; free", "a race cannot free"),
        (LOCKING, "node exclusive", "node", "USE-NO-CONFLICT"),
        (LOCKING, "flush node;", "flush node; barrier; lock 0 exclusive; unlock 0;", "USE-EPOCH|USE-PROGRESS"),
        (SWAPPING, "      - busy = 1\n", "", "busy may be read before it is set"),
        (SWAPPING, "seen + 1", "seen + 2147483647", "which INT does not hold"),
        (SWAPPING, "busy = compare_and_swap taken@0 1 compare=0; flush 0", "busy = 2", "this loop may never end"),
        (SWAPPING, "busy = compare_and_swap taken@0 1 compare=0; flush 0", "busy = busy + 1", "too large to decide"),
        (SWAPPING, "while busy != 0:", "while busy != 0, at most 5 times:", "USE-NO-CONFLICT"),
    ],
    ids=lambda value: "" if "program" in value else value,
)
def test_a_faulty_algorithm_is_refused_with_its_cause(compiled, text, old, new, message):
    assert old in text
    with pytest.raises(InputError, match=message):
        compiled(text.replace(old, new))


def test_a_call_that_only_late_rounds_come_to_is_too_large_to_decide(compiled):
    late = "      - if ticket == 40:\n        - put winner@0 rank; flush 0\n      - seen ="
    text = TICKET.replace("counter: INT", "counter: INT, winner: INT").replace("      - seen =", late)
    with pytest.raises(InputError, match=r"(?s)too large to decide.*put winner@0 rank"):
        compiled(text)


@pytest.mark.parametrize(
    "text", [MCS, PETERSON, STEALING, (CASES / "algorithms/cas_mix.yaml").read_text()], ids=range(4)
)
def test_it_reads_back_as_it_was_written(text):
    (script,) = scripts_in(text, Path("mine.yaml"))
    (again,) = scripts_in(script_text(script), Path("mine.yaml"))
    assert [each._replace(body=(), otherwise=()) for each in again.statements] == [
        each._replace(body=(), otherwise=()) for each in script.statements
    ]
    assert (script_text(again), again.trials) == (script_text(script), script.trials)


def test_the_explanation_names_the_open_point():
    told = "\n".join(explain(str(EXAMPLES / "mcs_lock.yaml")))
    assert "OPEN-CAS-MIX" in told
    assert "rank 0, at the end: counter holds 48" in told
