"""The validator and the outcomes agree with a naive enumeration of every schedule of small generated programs."""

import os
import random
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from naive import CALLS, Invalid, Naive

from rmacheck.cases.scripts import scripts_in
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.program.form import Load

SEEDS = range(int(os.environ.get("NAIVE_SEEDS", "100")))
FIRST_STEP_LINE = 5


def call(dice, family, targets):
    place = dice.choice("xxy"), dice.choice(targets)
    value = dice.choice([1, 2, 4, 8])
    by_family = {
        "SUM": [("accumulate", "SUM", value, None), *[("fetch_and_op", op, value, None) for op in ("SUM", "NO_OP")]],
        "REPLACE": [
            ("accumulate", "REPLACE", value, None),
            *[("fetch_and_op", op, value, None) for op in ("REPLACE", "NO_OP")],
        ],
        "swap": [("compare_and_swap", None, value, dice.choice([0, 0, 1, 2]))],
        "plain": [("put", None, value, None), ("get", None, None, None)],
    }
    verb, *rest = dice.choice(by_family[family if dice.random() < 0.9 else dice.choice(list(by_family))])
    return verb, *place, *rest


def add_message(dice, program, ranks):
    sender, receiver = dice.sample(ranks, 2)
    program[sender].insert(dice.randint(0, len(program[sender])), ("send", receiver))
    program[receiver].insert(dice.randint(0, len(program[receiver])), ("receive", sender))


def passive(dice, *, exclusive=0.5, messages=True):
    family, program = dice.choice(["SUM", "REPLACE", "swap", "plain"]), [[], [], []]
    for steps in program[:2]:
        for calls in dice.choice([[1], [2], [2], [3], [1, 1], [2, 1]]):
            steps.append(("lock", 2, dice.random() < exclusive))
            for _ in range(calls):
                steps.append(call(dice, family, [2]))
                steps += dice.choice([[], [("flush", 2)], [("flush", 2)], [("flush_local", 2)]])
            steps.append(("unlock", 2))
    for _ in range(dice.choice([0, 1, 1, 2]) if messages else 0):
        add_message(dice, program, [0, 1])
    return program


def active(dice):
    family = dice.choice(["SUM", "plain"])
    program = [[("start", 1, 2), *(call(dice, family, [1, 2]) for _ in range(2)), ("complete",)], [], []]
    for steps in program[1:]:
        steps += ("post", 0), ("wait",)
        steps.insert(dice.choice([0, 1, 2, 2]), dice.choice([("load", "x"), ("store", "x", 9)]))
    for _ in range(dice.choice([0, 1, 2])):
        add_message(dice, program, [0, 1, 2])
    return program


def spelled(step):
    if step[0] == "lock":
        return f"lock {step[1]} exclusive" if step[2] else f"lock {step[1]}"
    if step[0] not in CALLS:
        return " ".join(map(str, step))
    verb, variable, target, op, value, compare = step
    words = [verb, f"{variable}@{target}", op, value, None if compare is None else f"compare={compare}"]
    return " ".join(str(word) for word in words if word is not None)


def compiled(program, last=""):
    lines = "".join(f"- {rank}: {spelled(step)}\n" for rank, steps in enumerate(program) for step in steps)
    text = f"program: small\nranks: 3\nvariables: {{x: INT, y: INT}}\nsteps:\n{lines}{last}"
    (script,) = scripts_in(text, Path("small.yaml"))
    return compile_script(script, {"window": "create"}).program


def naive_outcomes(program):
    """Each as a mapping to a value from a rank and a line, or from a rank and a variable at the end."""
    names = [(rank, number) for rank, steps in enumerate(program) for number in range(len(steps))]
    return [
        {(name[0], FIRST_STEP_LINE + names.index(name)): value for name, value in seen}
        | dict.fromkeys(product(range(3), "xy"), 0)
        | dict(memory)
        for seen, memory in Naive(program).outcomes()
    ]


def accepted_outcomes(program):
    """All that pass the checks of a compiled program."""

    def key(rank, load):
        return rank, load.line or load.array

    loads = [step for step in program.steps if isinstance(step, Load) and not step.untouched]
    outcomes = [{key(rank, load): load.expected.values()[0] for load in loads for rank in load.ranks or range(3)}]
    for check in program.checks:
        keys = [key(read.rank, read.load) for read in check.reads]
        outcomes = [
            outcome | dict(zip(keys, values))
            for outcome in outcomes
            for values in check.outcomes
            if all(outcome[own] in (None, value) for own, value in zip(keys, values))
        ]
    return outcomes


def as_set(outcomes):
    return {frozenset(outcome.items()) for outcome in outcomes}


def answers(program, last=""):
    try:
        possible = naive_outcomes(program)
    except Invalid:
        possible = None
    try:
        return possible, compiled(program, last)
    except InvalidProgram:
        return possible, None


@pytest.mark.parametrize(
    ("make", "is_cautious"),
    [
        pytest.param(lambda dice: passive(dice, exclusive=0), False, id="shared locks"),
        pytest.param(lambda dice: passive(dice, messages=False), False, id="exclusive locks"),
        pytest.param(passive, False, id="exclusive locks and messages"),
        pytest.param(active, True, id="post and start"),  # the naive model has no separate copy of a window
    ],
)
def test_just_the_possible_outcomes_of_a_valid_program_pass(make, is_cautious):
    counts = Counter()
    for seed in SEEDS:
        possible, ours = answers(program := make(random.Random(seed)))
        assert possible or not ours, program
        assert ours or not possible or is_cautious, program
        if ours:
            # rmacheck does not take a fetch that is complete at its origin as proof of its update.
            is_exact = not any(("flush_local", 2) in steps for steps in program)
            accepted = as_set(accepted_outcomes(ours))
            assert accepted == as_set(possible) if is_exact else accepted >= as_set(possible), program
        counts[bool(ours)] += 1
    assert min(counts[True], counts[False]) > len(SEEDS) / 10


def test_following_schedules_finds_the_same_faults_and_final_values():
    for seed in SEEDS:
        program = passive(random.Random(seed), messages=False)
        possible, ours = answers(program, last="- 0: unused = 1\n")
        assert bool(possible) == bool(ours), program
        if ours:
            loads = [step for step in ours.steps if isinstance(step, Load) and 2 in (step.ranks or [2])]
            finals = {name: {outcome[2, name] for outcome in possible} for name in "xy"}
            certain = {name: values.pop() if len(values) == 1 else None for name, values in finals.items()}
            assert {load.array: load.expected.values()[0] for load in loads} == certain, program
