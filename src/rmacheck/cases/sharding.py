"""Splits a selection into parts that take about equal time."""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from rmacheck.cases.case import Case
from rmacheck.cases.features import axes_features
from rmacheck.cases.scripts import ranks_needed
from rmacheck.errors import InputError
from rmacheck.standard.representation import usual_representation

# Rough costs on shared memory, in units of the smallest case.
_RACE, _PROGRAM_FOR_EACH_RANK, _DERIVED, _BYTES, _CALLS = 35, 45, 3, 12_000, 20


class Shard(NamedTuple):
    part: int  # from 1
    of: int


def _cost(case: Case) -> float:
    axes = case.axes
    if axes.program:
        return _PROGRAM_FOR_EACH_RANK * ranks_needed(case)
    data = axes.count * max(axes.pending, 1) * usual_representation(case.datatype).extent / _BYTES
    factor = _DERIVED if axes_features(axes)["derived"] else 1
    return (_RACE if axes.contest else 0) + factor * (1 + data) + axes.pending / _CALLS


def _batches(cases: list[Case], most: float, depth: int = 0) -> list[list[Case]]:
    """Groups cases so that no group costs more than `most`.

    A datatype's cases stay together where they can, since a crash in one holds back the others.
    """
    by_key = defaultdict[Hashable, list[Case]](list)
    for case in cases:
        subject = ranks_needed(case) if case.axes.program else case.datatype  # each size costs a launch
        by_key[(subject, (case.suite, case.axes.program), case.op, case)[: depth + 1]].append(case)
    return [
        batch
        for group in by_key.values()
        for batch in (
            [group] if len(group) == 1 or sum(map(_cost, group)) <= most else _batches(group, most, depth + 1)
        )
    ]


def part_of(cases: list[Case], shard: Shard) -> list[Case]:
    """The same cases always give the same parts, each in the order of the whole."""
    if len(cases) < shard.of:
        raise InputError(f"{len(cases)} cases cannot fill {shard.of} shards. Take fewer shards.")
    batches = [(sum(map(_cost, batch)), batch) for batch in _batches(cases, sum(map(_cost, cases)) / shard.of / 2)]
    loads, own = [0.0] * shard.of, set[Case]()
    for cost, batch in sorted(batches, key=lambda entry: -entry[0]):
        lightest = loads.index(min(loads))
        loads[lightest] += cost
        own.update(batch if lightest == shard.part - 1 else ())
    return [case for case in cases if case in own]
