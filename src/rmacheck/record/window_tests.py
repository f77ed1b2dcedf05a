"""The tests of a recorded window: one for each of its sizes, and one for each sequence of epochs.

They make the application's own plainest call, so that a fault in a call that it never makes cannot fail them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from rmacheck.program.operands import Row
from rmacheck.record.call_tests import roomy_window, script_examples
from rmacheck.record.recording import CallUse, Epoch, Example, SequenceUse, Sizes, WindowUse
from rmacheck.record.steps import Edges, Steps, call_step, rows_for, updates
from rmacheck.script.syntax import ONLY_WINDOW, Place, Script, Statement, Variable, WindowPlan
from rmacheck.standard import layout, oracle
from rmacheck.standard.representation import Value, usual_representation
from rmacheck.standard.tables import CALLS

_EDGE = 256  # bytes that are checked at each end of a rank's part
_MOST_RANKS = 4  # of a sequence


class Probe(NamedTuple):
    """A call, operands with which it changes its target, and a value that it neither finds nor leaves there."""

    use: CallUse
    example: Example
    row: Row
    other: Value

    @property
    def bounds(self) -> tuple[int, int]:
        return layout.shape(self.example.layout, self.example.elements).bounds

    def step(self, variable: str, at: int, target: int) -> Statement:
        return call_step(self.use, Place(variable, at, rank=str(target)), [self.row], self.example)


def _probe_of(window: WindowUse, use: CallUse) -> Probe:
    element, op, rows = usual_representation(use.datatype), CALLS[use.call].effect(use.op), rows_for(use)

    def after(row: Row) -> Value:
        return oracle.apply(op, element, *row)

    row = next((row for row in rows if after(row) != row.target), rows[0])
    others = (value for each in rows for value in each[:2] if value not in (row.target, after(row)))
    example = min(script_examples(window, use), key=lambda example: example.elements)
    return Probe(use, example, row, next(others, after(row)))


def probes_of(window: WindowUse, calls: list[CallUse]) -> list[Probe]:
    """Each call in its shortest form, the plainest first."""

    def order(probe: Probe) -> tuple[int, ...]:
        use, row = probe.use, CALLS[probe.use.call]
        is_derived = set(probe.example.layouts) != {"plain"}
        return "other" not in use.targets, row.request, is_derived, row.atomic, updates(use), probe.example.elements

    probes = (_probe_of(window, use) for use in calls if script_examples(window, use))
    return sorted((probe for probe in probes if probe.example.elements), key=order)


def probed_places(sizes: Sizes, probe: Probe, target: int) -> list[int]:
    """The first and the last element of the target's part at which the probe can be aimed."""
    extent, unit, (low, high) = usual_representation(probe.use.datatype).extent, sizes.unit(target), probe.bounds
    step = unit // math.gcd(unit, extent)
    places = range(-low + low % step, sizes.parts[target] // extent - high + 1, step)
    return [places[0], places[-1]] if places and places[-1] + low >= places[0] + high else list(places[:1])


def _variables(sizes: Sizes, datatype: str, value: Value, probed: list[tuple[int, int]]) -> list[Variable]:
    """They cover both ends of each rank's part, and end where a part does. No probed stretch is cut."""
    extent = usual_representation(datatype).extent
    edge, ends = _EDGE // extent, [part // extent for part in sizes.parts]
    stretches = [(0, min(edge, max(ends))), *((max(end - edge, 0), end) for end in ends), *probed]
    cuts = {cut for stretch in stretches for cut in stretch if not any(low < cut < high for low, high in probed)}
    covered = [
        (start, end)
        for start, end in pairwise(sorted(cuts))
        if any(low <= start and end <= high for low, high in stretches)
    ]
    return [
        Variable(f"part{number}", datatype, end - start, (value,), start * extent)
        for number, (start, end) in enumerate(covered)
    ]


def _store(variables: list[Variable], value: Value) -> list[str | Statement]:
    return [Statement("store", Place(variable.name), values=(value,)) for variable in variables]


def size_script(window: WindowUse, sizes: Sizes, probe: Probe | None, target: int) -> Script:
    """Each rank fills its part. The probe then goes to both ends of the target's, and all parts are checked."""
    datatype, (low, high) = (probe.use.datatype, probe.bounds) if probe else ("BYTE", (0, 0))
    extent, ranks = usual_representation(datatype).extent, len(sizes.parts)
    places = probed_places(sizes, probe, target) if probe else []
    variables = _variables(sizes, datatype, probe.other if probe else 0, [(at + low, at + high) for at in places])
    own = {
        rank: [each for each in variables if (each.at or 0) + each.length * extent <= part]
        for rank, part in enumerate(sizes.parts)
    }
    steps, epoch = Steps(ranks), None
    if probe:
        epoch = probe.use.epoch if probe.use.epoch.is_passive else probe.use.epoch.unasserted()
        if epoch.is_passive:
            steps.in_own_memory(epoch, {target: _store(own[target], probe.row.target)})
        else:
            steps.add([target], *_store(own[target], probe.row.target))
        origin = (target + 1) % ranks if "other" in probe.use.targets else target
        starting_at = {(variable.at or 0) // extent: variable.name for variable in variables}
        steps.open(epoch, [(origin, target)], updating=updates(probe.use))
        steps.add([origin], *(probe.step(starting_at[at + low], -low, target) for at in places))
        steps.close(epoch, [(origin, target)])
    else:
        for rank, listed in own.items():
            steps.add([rank], *_store(listed, rank + 1))
        steps.add(None, "barrier")
    steps.finish(epoch, {rank: [each.name for each in listed] for rank, listed in own.items()})
    plan = WindowPlan(ONLY_WINDOW, tuple(variables), window.kind, (0,) if ranks == 1 else None, window.info)
    plan = plan._replace(sizes=sizes.parts, units=sizes.units)
    return Script("", max(ranks, 2), (plan,), tuple(steps.lines), rules=("WIN-FLAVORS",))


def _edges(epoch: Epoch, ranks: int, shift: int) -> Edges:
    """Rank 0 is the one whose epoch was recorded. With a shift, it has other peers."""
    if epoch.opening in ("fence", "lock_all"):
        return [(0, 1 % ranks)]
    others = [1 + (shift + number) % (ranks - 1) for number in range(min(epoch.others, ranks - 1))]
    peers = [0, *others] if epoch.own or (epoch.opening == "lock" and not others) else others
    if epoch.opening == "post":
        return [(peer, 0) for peer in peers]
    if epoch.opening == "lock":
        return [(0, peers[0])]
    return [(rank, (rank + peer) % ranks) for rank in (range(ranks) if epoch.exposed else [0]) for peer in peers]


def _epochs_of(use: SequenceUse) -> Iterator[tuple[Epoch, int]]:
    """Each epoch, and the shift of its peers."""
    # The window has just been filled, so only an earlier synchronisation can make NOSTORE true.
    if asserting := [epoch for epoch in (use.first, use.then) if "NOSTORE" in epoch.assertions]:
        yield replace(asserting[0], assertions=(), empty=True), 0
    yield use.first, 0
    yield use.then, 0 if use.same_peers or use.first.others != use.then.others else 1


def _changes_mode(before: Epoch, epoch: Epoch) -> bool:
    return before.is_passive != epoch.is_passive or (before.opening == "fence") != (epoch.opening == "fence")


def _may_call(epoch: Epoch, following: Epoch | None, probe: Probe) -> bool:
    if epoch.empty or "NOSUCCEED" in epoch.assertions or (following and "NOPRECEDE" in following.assertions):
        return False
    return not (epoch.opening == "post" and "NOPUT" in epoch.assertions and updates(probe.use))


def sequence_script(window: WindowUse, use: SequenceUse, probe: Probe | None) -> Script:
    """Under fence, post and start, each rank is late in turn, and a target stores just before it posts."""
    epochs, shifts = zip(*_epochs_of(use))
    ranks = min(window.ranks, _MOST_RANKS, max(2, *(1 + epoch.others + shift for epoch, shift in zip(epochs, shifts))))
    steps, late = Steps(ranks), ranks > 1 and not (use.first.is_passive and use.then.is_passive)
    datatype, value, (low, high) = (probe.use.datatype, probe.row.target, probe.bounds) if probe else ("INT", 0, (0, 1))
    variables = [Variable(f"from{origin}", datatype, high - low, (value,)) for origin in range(ranks)]
    # Each call has a variable of its own, so that the epochs need no order.
    by_epoch = [
        [each._replace(name=f"{each.name}_{number + 1}") for each in variables] for number in range(len(epochs))
    ]
    for before, epoch, following, shift, own in zip((None, *epochs), epochs, (*epochs[1:], None), shifts, by_epoch):
        edges, is_pscw = _edges(epoch, ranks, shift), epoch.opening in ("post", "start")
        targets, calls = (
            {target for _, target in edges},
            probe if probe and _may_call(epoch, following, probe) else None,
        )
        if before and (use.barrier or _changes_mode(before, epoch)):
            steps.add(None, "barrier")
        if late:
            steps.add(None, "late")
        if is_pscw and "NOSTORE" not in epoch.assertions and not (before and before.is_passive):
            steps.add(targets, *_store(own, value))
        steps.open(epoch, edges, updating=bool(calls and updates(calls.use)), late=late)
        for origin, target in edges:
            steps.add([origin], *([calls.step(own[origin].name, -low, target)] if calls else []))
        # A fence that no call follows opens no epoch, and the next fence closes one that it did open.
        if epoch.opening != "fence" or (calls and not (following and following.opening == "fence")):
            steps.close(epoch, edges)
        if is_pscw:
            steps.add(targets, *(f"load {each.name}" for each in own))
    passive, variables = [epoch for epoch in epochs if epoch.is_passive], [each for own in by_epoch for each in own]
    last = passive[-1] if passive and use.then.opening != "fence" else None
    steps.finish(last, {rank: [each.name for each in variables] for rank in steps.ranks})
    varied = {"late": list(range(ranks))} if late else {}
    plan = roomy_window(window, variables, 1)
    return Script("", max(ranks, 2), (plan,), tuple(steps.lines), varied, rules=("SYNC-SEQUENCE",))
