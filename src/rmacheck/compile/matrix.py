"""Compiles a matrix case. Cases are many, so each part of a program is made once and shared."""

from functools import lru_cache

from rmacheck.cases.case import Axes, Case
from rmacheck.compile.addressing import WINDOW, entry_point, place_window
from rmacheck.compile.epochs import TARGET, Epoch, around_calls
from rmacheck.compile.patterns import pattern_for
from rmacheck.compile.races import race_for
from rmacheck.program.form import PROC_NULL, WIDEST_ALIGNMENT, Array, Call, Contend, Program, Ranks, Repeat, Step
from rmacheck.program.pattern import Pattern
from rmacheck.standard.representation import Representation
from rmacheck.standard.tables import CALLS

_WATCHED_BYSTANDER = 1 << 15  # up to this size, ranks that are no target check their windows too


@lru_cache(maxsize=1 << 15)
def _setting(axes: Axes, call: str) -> tuple[Ranks, str, int, tuple[Step, ...], tuple[Step, ...]]:
    """The origins, the entry point, the calls' target, and the steps before and after the calls."""
    origins = TARGET if axes.teams == "self" else (1,)
    completion = axes.completion if CALLS[call].request else None
    epoch = Epoch(axes.sync, origins, completion, not axes.mixed, axes.arguments == "freed_types")
    return origins, entry_point(axes), PROC_NULL if axes.target == "proc_null" else 0, *around_calls(epoch)


def _calls(pattern: Pattern, call: str, origins: Ranks, entry: str, peer: int) -> tuple[Step, ...]:
    return tuple(
        [
            Repeat(
                batch.slots,
                tuple([Call(WINDOW, name or call, op, peer, arguments, entry) for name, op, arguments in batch.calls]),
                ranks=origins,
            )
            for batch in pattern.batches
        ]
    )


def _arrays(
    datatype: str, element: Representation, lengths: dict[str, int], offset: int, holders: Ranks | None
) -> dict[str, Array]:
    return {
        "target": Array("target", datatype, element, lengths["target"], WINDOW, offset, holders),
        "origin": Array("origin", datatype, element, lengths["origin"]),
        "result": Array("result", datatype, element, lengths["result"]),
    }


def compile_calls(case: Case, element: Representation, by: str | None = None) -> Program:
    """`by` is Put or Get, to take the place of an Accumulate of REPLACE or a fetch with NO_OP."""
    _, call, _, datatype, axes = case
    pattern = pattern_for(case, element)
    size, kept = pattern.target_bytes, pattern.kept
    window, offset = place_window(axes, size, element.extent, pattern.regions if axes.address == "regions" else ())
    origins, entry, peer, before, after = _setting(axes, call)
    watched = (
        size <= _WATCHED_BYSTANDER and offset + size + WIDEST_ALIGNMENT * window.shifts <= window.segments[-1].size
    )
    if (arrays := kept.get((datatype, offset, watched))) is None:
        holders = None if watched else TARGET
        arrays = kept[datatype, offset, watched] = _arrays(datatype, element, pattern.lengths, offset, holders)
    call = by or call
    if (calls := kept.get((call, origins, entry, peer))) is None:
        calls = kept[call, origins, entry, peer] = _calls(pattern, call, origins, entry, peer)
    return Program(origins[0] + 1, (window,), arrays, before + calls + after, pattern, axes.teams, axes.threaded)


def compile_race(case: Case, element: Representation, ranks: int) -> Program:
    axes, race = case.axes, race_for(case, element, ranks)
    window, offset = place_window(axes, race.target_bytes, element.extent)
    threads = race.kind == "threads"
    origins = (1,) if threads else tuple(range(race.contenders))
    completion = "waitall" if CALLS[case.call].request and not race.algorithm else None
    before, after = around_calls(Epoch(axes.sync, origins, completion, own_locking=race.kind == "exclusive"))
    local = race.buffer_bytes // element.extent * (1 + threads)
    lengths = {"target": race.target_bytes // element.extent, "origin": local, "result": local}
    steps = *before, Contend(WINDOW, axes.entry, ranks=None if threads else origins), *after
    arrays = _arrays(case.datatype, element, lengths, offset, TARGET)
    return Program(race.contenders, (window,), arrays, steps, race, axes.teams, axes.threaded)
