"""Judges a script with registers by its schedules, and adds the checks of what it leaves in its windows."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from rmacheck.compile.script_steps import Compiled
from rmacheck.program.contents import Contents, listed
from rmacheck.program.events import Breach, breaks_a_rule
from rmacheck.program.form import Call, Load, Program, Repeat, SerialOrder, Step, Store, flattened
from rmacheck.program.schedules import Endings, Memory, every_schedule, one_schedule, varying_arrays
from rmacheck.program.work import TooLarge, Work
from rmacheck.standard.representation import Value

_FEW_RANKS = 3
_WORK_OF_A_SEARCH = 450_000
_LONGEST_RUNS = (1, 6, 400)  # of moves by one rank, in the schedules that take all rounds


class Settled(NamedTuple):
    breaches: list[Breach]
    memory: Memory  # at the end of one schedule
    varying: set[str]  # the arrays that another schedule may leave otherwise


def _calls(compiled: Compiled, steps: set[Call] | list[Step]) -> set[tuple[int, object]]:
    """Calls by their line and statement, which they share with those of the same script on other ranks."""
    return {(step.line, compiled.statements[step]) for step in steps if isinstance(step, Call)}


def _searches(full: Compiled, on_ranks: Callable[[int], Compiled], least_ranks: int, work: Work) -> list[Endings]:
    """Every schedule of a few rounds on few ranks, and of more until each call has been reached."""
    ranks = full.program.ranks
    rounds = max((step.times for step in flattened(full.program.steps) if isinstance(step, Repeat)), default=1)
    few = min(ranks, max(least_ranks, _FEW_RANKS))
    sizes = [(few, 1), (max(least_ranks, 2), 2), (few, 2), (ranks, 1), (few, 4), (ranks, rounds)]
    unreached, found = _calls(full, flattened(full.program.steps)), list[Endings]()
    for number, size in enumerate(dict.fromkeys((some, min(turns, rounds)) for some, turns in sizes)):
        if number >= 2 and not unreached:
            break
        small, own_work = full if size[0] == ranks else on_ranks(size[0]), Work(_WORK_OF_A_SEARCH, work)
        try:
            endings = every_schedule(small.program, size[1], own_work)
        except TooLarge as error:
            if error.work is not own_work or not number:
                raise
            continue
        full.statements.update(small.statements)
        broken = [breach.rule for breach in endings.breaches if not breach.is_open]
        if broken == ["USE-PROGRESS"] and not endings.memories and size != (ranks, rounds):
            continue  # it may wait for just what was cut
        found.append(endings)
        if broken or size == (ranks, rounds):
            return found
        unreached -= _calls(small, endings.reached)
    if unreached or not found:
        calls = [step for step in flattened(full.program.steps) if _calls(full, [step]) & unreached]
        says = "it has too many schedules, and those of a few rounds on few ranks do not come to this call"
        raise TooLarge(work, says, ((calls[0].ranks or (0,))[0], calls[0]) if calls else None)
    return found


def settled(full: Compiled, on_ranks: Callable[[int], Compiled], least_ranks: int, work: Work) -> Settled:
    """`on_ranks` gives the same script on fewer ranks, down to `least_ranks`.

    An array is taken to end alike in all schedules if it does in all those of a few rounds, and in some of all rounds.
    """
    samples = [one_schedule(full.program, seed, run, work) for seed, run in enumerate(_LONGEST_RUNS)]
    found = samples
    if not any(breaks_a_rule(endings.breaches) for endings in samples):
        found = samples + _searches(full, on_ranks, least_ranks, work)
    breaches = [breach for endings in found for breach in endings.breaches]
    if breaks_a_rule(breaches):
        return Settled(breaches, frozenset(), set())
    groups = [{memory for sample in samples for memory in sample.memories}, *(endings.memories for endings in found)]
    return Settled(breaches, next(iter(samples[0].memories)), set().union(*map(varying_arrays, groups)))


def final_contents(store: Store, rank: int, memory: Memory, varying: set[str]) -> Contents:
    contents = store.contents
    if store.array in varying:
        return Contents(contents.element, contents.length)
    values: list[Value] = contents.values()
    for (owner, array, index), value in memory:
        if (owner, array) == (rank, store.array):
            values[index] = value
    return listed(contents.element, values)


def with_final_checks(compiled: Compiled, ending: Settled) -> Program:
    program, steps, checks = compiled.program, list[Step](), list[SerialOrder]()
    stores = {step.array: step for step in program.steps if isinstance(step, Store)}
    for step in program.steps:
        steps.append(step)
        if not isinstance(step, Load):
            continue
        checks.append(SerialOrder(stores[step.array], step))
        alike = defaultdict[frozenset[object], list[int]](list)
        for rank in () if step.array in ending.varying else step.ranks or range(program.ranks):
            own = frozenset((cell[2], value) for cell, value in ending.memory if cell[:2] == (rank, step.array))
            alike[own].append(rank)
        for ranks in alike.values():
            expected = final_contents(stores[step.array], ranks[0], ending.memory, ending.varying)
            steps.append(replace(step, expected=expected, ranks=None if len(ranks) == program.ranks else tuple(ranks)))
            compiled.statements[steps[-1]] = compiled.statements[step]
    return program._replace(steps=tuple(steps), checks=tuple(checks))
