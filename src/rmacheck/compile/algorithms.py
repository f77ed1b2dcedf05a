"""The lock and counter algorithms of cases/algorithms, as parts of a matrix case's program."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from rmacheck.cases.scripts import scripts_in
from rmacheck.compile.script import unchecked_program
from rmacheck.compile.script_endings import final_contents
from rmacheck.compile.script_registers import RegisterSteps
from rmacheck.compile.script_steps import filled
from rmacheck.folders import CASES
from rmacheck.program.contents import Contents, guard_cells
from rmacheck.program.form import Array, Load, OneOf, SerialOrder, Step, Store, Window
from rmacheck.program.schedules import Memory, every_schedule, one_schedule, varying_arrays
from rmacheck.program.work import Work
from rmacheck.script.syntax import Line, Script
from rmacheck.standard.representation import Representation

_TARGET = (0,)
_ROOM = 100  # elements, for the variables of any algorithm
_GUARD_SEEDS = {"guard_before": 1, "guard_after": 86}


class Algorithm(NamedTuple):
    arrays: dict[str, Array]
    store: tuple[Step, ...]
    calls: tuple[Step, ...]
    load: tuple[Step, ...]
    checks: tuple[OneOf | SerialOrder, ...]


@cache
def algorithm_script(name: str) -> Script:
    path = CASES / "algorithms" / f"{name}.yaml"
    (script,) = scripts_in(path.read_bytes(), Path(path.name))
    return script


def algorithm_lines(name: str) -> tuple[Line, ...]:
    """A case's own mode takes the place of the script's lock_all and unlock_all."""
    lines = algorithm_script(name).lines
    return tuple(line for line in lines if line.parts[0].statements[0].verb not in ("lock_all", "unlock_all"))


def algorithm_bytes(name: str, element: Representation) -> int:
    """The room that it needs in rank 0's window."""
    return (_ROOM + 2 * guard_cells(element)) * element.extent


@cache
def _ending(name: str, contenders: int) -> tuple[Memory, set[str]]:
    """What it leaves in the window, with any call or type, and the arrays in which the schedule decides that."""
    script = algorithm_script(name)
    variation = next(script.variations())
    pair, everyone = (unchecked_program(replace(script, ranks=ranks), variation).program for ranks in (2, contenders))
    (memory,) = one_schedule(everyone, 0, 1000, Work()).memories
    return memory, varying_arrays(every_schedule(pair, 1, Work()).memories)


@lru_cache(maxsize=16)
def algorithm(
    name: str, call: str, datatype: str, element: Representation, contenders: int, window: Window, offset: int
) -> Algorithm:
    script, guard = replace(algorithm_script(name), ranks=contenders), guard_cells(element)
    contents = {"guard_before": Contents(element, guard, seed=_GUARD_SEEDS["guard_before"])}
    contents |= {each.name: filled(element, each.initial, each.length) for each in script.windows[0].variables}
    rest = _ROOM + 2 * guard - sum(each.length for each in contents.values())
    contents["guard_after"] = Contents(element, rest, seed=_GUARD_SEEDS["guard_after"])
    arrays, stores, loads, checks = {}, [], [], []
    for array, initial in contents.items():
        arrays[array] = Array(array, datatype, element, initial.length, window.name, offset, _TARGET)
        offset += arrays[array].size
        stores.append(store := Store(array, 0, initial, ranks=_TARGET))
        if array in _GUARD_SEEDS:
            loads.append(Load(array, 0, initial, untouched=True, ranks=_TARGET))
        else:
            loads.append(Load(array, 0, final_contents(store, 0, *_ending(name, contenders)), ranks=_TARGET))
            checks.append(SerialOrder(store, loads[-1]))
    calls = RegisterSteps(script, {window.name: window}, arrays, {"call": call}).of_lines(algorithm_lines(name))
    return Algorithm(arrays, tuple(stores), tuple(calls), tuple(loads), tuple(checks))
