"""The generator against the validator, which share no logic, and the shrinker and the steering without MPI."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from rmacheck.cases.program_features import count_of, datatype_of, parts_by_rank, uses_of, window_of
from rmacheck.cases.scripts import scripts_in
from rmacheck.compile.script import InvalidProgram, compile_script
from rmacheck.explore import branching
from rmacheck.explore.choices import Choices
from rmacheck.explore.coverage import Coverage
from rmacheck.explore.generator import LaunchKind, generate
from rmacheck.explore.sorts import Sorts
from rmacheck.explore.steering import Steering
from rmacheck.reduce.cuts import first_step, without
from rmacheck.reduce.scripts import named
from rmacheck.results.expectations import Expectations, read_entries
from rmacheck.script.syntax import WINDOW_KINDS, Line, Part
from rmacheck.standard.recipe import CONSTRUCTORS
from rmacheck.standard.tables import CALLS

SEED, PROGRAMS, BROKEN = 7, 400, 12


def launch_kind(number):
    return LaunchKind(2 + number % 4, number % 3 == 0)


@cache
def drafts():
    return [generate(SEED, number, launch_kind(number)) for number in range(PROGRAMS)]


def test_every_program_is_valid_and_its_text_reads_back_to_the_same_name():
    for draft in drafts():
        script, text = named(draft)
        compiled = compile_script(script, {}, strict=script.is_straight)
        assert (compiled.program.ranks, compiled.open_points) == (draft.ranks, ())
        (read,) = scripts_in(text, Path("explored.yaml"))
        assert named(read)[1] == text


def test_a_seed_gives_the_same_programs_and_another_seed_others():
    def names(seed):
        return [named(generate(seed, number, launch_kind(number)))[0].name for number in range(30)]

    assert names(SEED) == [named(draft)[0].name for draft in drafts()[:30]]
    assert not set(names(SEED)) & set(names(SEED + 1))


def test_programs_draw_on_all_that_the_form_can_say():
    seen = set().union(*map(uses_of, drafts()))
    modes = ("fence", "pscw", "lock", "lock_all")
    assert seen >= {
        *(f"call={name}" for name in CALLS),
        *(f"window={kind}" for kind in WINDOW_KINDS),
        *(f"made_by={name}" for name in (*CONSTRUCTORS, "nesting")),
        *(f"{a}>{b}" for a in modes for b in modes if a != b),
        *(f"fence={name}" for name in ("NOSTORE", "NOPUT", "NOPRECEDE", "NOSUCCEED")),
        *(f"{verb}=NOCHECK" for verb in ("post", "start", "lock", "lock_all")),
        *("flush", "flush_all", "flush_local", "flush_local_all", "threads", "poll", "attach", "pause", "store"),
        *("windows=several", "communicator=own", "info=no_locks", "start=changing", "message=polled"),
        *("inquiry=attributes", "info=locks_again", "arguments=large_result"),
    }


def test_races_that_branch_are_valid():
    races = [branching.race(Choices(str(seed)), threaded=seed % 2) for seed in range(24)]
    assert {step.verb for race in races for step in race.statements} >= {"if", "until", "poll", "rget_accumulate"}
    for race in races:
        compiled = compile_script(named(race)[0], {}, strict=False)
        assert compiled.program.trials and not compiled.open_points


def has_two_epochs_open(script):
    """Whether a rank synchronises on one window between opening and closing an epoch on another."""
    opened = defaultdict(Counter)
    for rank, part in parts_by_rank(script):
        for step in (step for step in part.statements if step.on):
            if any(number for window, number in opened[rank].items() if window != step.on):
                return True
            opened[rank][step.on] += step.verb in ("lock", "lock_all", "post", "start")
            opened[rank][step.on] -= step.verb in ("unlock", "unlock_all", "wait", "test", "complete")
    return False


@pytest.mark.parametrize("threaded", [False, True])
def test_many_programs_have_two_windows_active_at_once(threaded):
    own = [draft for draft in drafts() if draft.threaded == threaded]
    assert sum(map(has_two_epochs_open, own)) > len(own) / 8


def test_a_few_failures_are_sorted_by_the_traits_that_they_come_of():
    sorts, cause, guesses = Sorts(), {"op=logical", "window=dynamic"}, []
    for uses in map(uses_of, drafts()):
        sorts.note(uses, failed=cause <= uses)
        guesses += [set(sorts.guess(uses))] if cause <= uses else []
    assert guesses[-1] >= cause


def with_steps(script, at, *steps, keep=True):
    """These steps come after the line at this position, or in its place."""
    new = Line(script.lines[at].ranks, (Part(steps),))
    return replace(script, lines=(*script.lines[: at + keep], new, *script.lines[at + 1 :]))


def updates(step):
    return step.verb == "accumulate" and count_of(step) > 0


def under_fence(script, step):
    return updates(step) and {name for name in uses_of(script) if name.startswith("sync=")} == {"sync=fence"}


def beyond_the_end(script, step):
    return step._replace(place=step.place._replace(first=10_000))


def without_locks(script):
    return replace(script, windows=tuple(each._replace(info=(("no_locks", "true"),)) for each in script.windows))


# For each way to break a program: the steps that it applies to, what it does, and the rules that may refuse it.
BREAKS = {
    "an epoch is never closed": (
        lambda script, step: step.verb in ("unlock", "unlock_all", "complete", "wait"),
        lambda script, at, step: without(script, [at]),
        {"USE-FREE", "USE-EPOCH", "USE-MATCH", "USE-PSCW-ORDER"},
    ),
    "a call comes before any epoch": (
        lambda script, step: updates(step),
        lambda script, at, step: replace(script, lines=(script.lines[at], *script.lines)),
        {"USE-EPOCH"},
    ),
    "one rank skips a fence": (
        lambda script, step: step.verb == "fence",
        lambda script, at, step: without(script, [at]),
        {"USE-MATCH", "USE-EPOCH", "USE-ASSERT"},
    ),
    "a message is never received": (
        lambda script, step: step.verb == "receive",
        lambda script, at, step: without(script, [at]),
        {"USE-MATCH", "USE-PROGRESS"},  # another rank's poll may be the first to be stuck
    ),
    "a Get meets an update": (
        lambda script, step: updates(step),
        lambda script, at, step: with_steps(script, at, step._replace(verb="get", op=None, values=())),
        {"USE-NO-CONFLICT"},
    ),
    "two operators meet": (
        lambda script, step: updates(step) and step.op != "REPLACE" and "flag" not in step.place.variable,
        lambda script, at, step: with_steps(script, at, step._replace(op="REPLACE")),
        {"OPEN-ORDER-OPS", "USE-SAME-OP"},
    ),
    "an operator does not suit its type": (
        lambda script, step: updates(step) and datatype_of(window_of(script, step), step) == "DOUBLE",
        lambda script, at, step: with_steps(script, at, step._replace(op="BAND"), keep=False),
        {"USE-OP-TYPE"},
    ),
    "a call reaches past its variable": (
        lambda script, step: updates(step),
        lambda script, at, step: with_steps(script, at, beyond_the_end(script, step), keep=False),
        {"USE-FIT"},
    ),
    "a request is made under a fence": (
        under_fence,
        lambda script, at, step: with_steps(script, at, step._replace(verb="raccumulate"), keep=False),
        {"USE-PASSIVE-ONLY"},
    ),
    "NOCHECK is on a start alone": (
        lambda script, step: step.verb == "start" and step.peers and not step.flags,
        lambda script, at, step: with_steps(script, at, step._replace(flags=("NOCHECK",)), keep=False),
        {"USE-ASSERT"},
    ),
    "a window with no_locks is locked": (
        lambda script, step: step.verb == "lock",
        lambda script, at, step: without_locks(script),
        {"USE-ASSERT"},
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_the_validator_refuses_a_generated_program_with_one_rule_broken(name):
    applies, broken, rules = BREAKS[name]
    spots = (
        (draft, at)
        for draft in drafts()
        if draft.is_straight
        for at in [at for at, line in enumerate(draft.lines) if applies(draft, first_step(line))][-1:]
    )
    for _ in range(BROKEN):
        draft, at = next(spots)
        with pytest.raises(InvalidProgram) as refusal:
            compile_script(broken(draft, at, first_step(draft.lines[at])), {})
        assert refusal.value.rule in rules


@pytest.mark.parametrize(
    ("entry", "trait"),
    [
        ("match: {family: logical}", "op=logical"),
        ("match: {call: compare_and_swap}", "call=compare_and_swap"),
        ("match: {program: start-each-in-turn}", "start=changing"),
        ("traits: window=create|dynamic flush_all", "flush_all"),
    ],
)
def test_an_expectation_steers_round_its_fault_and_nothing_else(tmp_path, entry, trait):
    (tmp_path / "known.yaml").write_text(f"expected:\n- reason: it fails\n  {entry}\n")
    steering = Steering(Expectations(None, read_entries(tmp_path / "known.yaml")))
    avoided = [traits for draft in drafts() if steering.avoids(draft, traits := uses_of(draft))]
    assert avoided
    assert all(trait in traits for traits in avoided)


def test_pairs_meet_only_in_programs_that_were_judged():
    coverage = Coverage()
    for traits in ("ab", "bc", "cd"):
        coverage.generated(frozenset(traits))
    coverage.judged(frozenset("ab"))
    coverage.judged(frozenset("bc"))
    assert coverage.record() == {
        "traits": {"a": 1, "b": 2, "c": 1, "d": 0},
        "pairs_met": 2,
        "pairs_not_met": [["a", "c"], ["a", "d"], ["b", "d"], ["c", "d"]],
    }
