"""Run by goals.py in the ranks: this tree and commit 76d5767 take turns on the same cases, in one job.

A turn is one suite, operator and datatype. It lasts milliseconds, so a change in the machine's speed hits both alike.
Arguments: a file of case ids, and the root folder of each tree, the released one last.
"""

import gc
import os
import platform
import runpy
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from mpi4py import MPI

WORLD = MPI.COMM_WORLD
TIMEOUT = 60


def _own_modules() -> dict[str, Any]:
    return {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "rmacheck"}


class Tree:
    """Calls its tests as its plugin does under the launcher."""

    homes = "cases.case", "cases.selection", "exchange.journal"

    def __init__(self, root: Path, ids: Path) -> None:
        for name in _own_modules():
            del sys.modules[name]
        sys.path.insert(0, str(root / "src"))
        case, selection, journal, self.plugin, supervised = (
            import_module(f"rmacheck.{name}") for name in (*self.homes, "plugin", "ranks.supervised")
        )
        orders = ids.with_name(f"{type(self).__name__}.json")
        if WORLD.Get_rank() == 0:
            cases = selection.in_run_order(map(case.parse_id, ids.read_text().split()))
            orders.write_text(journal.Orders.for_cases(cases, TIMEOUT, platform.node()).spell())
            orders.with_suffix(".journal").write_text("")
        self.session = supervised.SupervisedSession(orders)
        self.tests = {
            self.plugin._test(mark): function
            for file in (root / "suites").glob("test_*.py")
            for function in filter(callable, runpy.run_path(str(file)).values())
            for mark in getattr(function, "pytestmark", ())
            if mark.name == "rma"
        }
        self.turns: dict[Any, list[Any]] = {}
        for item in self.session.items:
            self.turns.setdefault((item.suite, item.op, item.datatype), []).append(item)
        self._modules, self.seconds = _own_modules(), 0.0

    def run(self, item: Any) -> None:
        test = item[:3] if item[:3] in self.tests else (*item[:2], None)
        self.session.begin(item)
        try:
            self.tests[test](self.plugin.Rma(self.session), *item[3 if test[2] else 2 :])
        except AssertionError as error:
            self.session.conclude(error)
        else:
            self.session.conclude(None)

    def take(self, turn: Any) -> None:
        sys.modules.update(self._modules)
        WORLD.Barrier()
        began = time.perf_counter()
        for item in self.turns[turn]:
            self.run(item)
        WORLD.Barrier()
        self.seconds += time.perf_counter() - began


class ReleasedTree(Tree):
    homes = "model.case", "model.selection", "results.journal"

    def run(self, item: Any) -> None:
        self.tests[item[:3]](self.plugin.Rma(self.session, item), item.op, item.datatype)


if __name__ == "__main__":
    gc.disable()
    ids, own, released = map(Path, sys.argv[1:])
    trees = [Tree(own, ids), ReleasedTree(released, ids)]
    for tree in trees:
        tree.session.start()
    for number, turn in enumerate(trees[0].turns):
        for tree in trees[:: 1 if number % 2 else -1]:
            tree.take(turn)
    if WORLD.Get_rank() == 0:
        print("side by side:", *(tree.seconds for tree in trees), flush=True)
    WORLD.Barrier()
    os._exit(0)  # known faults have spoilt windows, so MPI_Finalize may not be called
