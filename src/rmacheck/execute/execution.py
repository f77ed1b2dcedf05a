"""Takes one rank's steps of a program.

An error never cuts the steps short, since the other ranks are waiting in theirs.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import repeat
from typing import Any, assert_never

from mpi4py import MPI

from rmacheck.check.problem import Problem
from rmacheck.execute import completion, messages
from rmacheck.execute.calls import BoundCall, as_bound, issue, operator
from rmacheck.execute.derived import DerivedTypes
from rmacheck.execute.errors import describe_error
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role, group_of
from rmacheck.program import form
from rmacheck.program.form import OWN, PROC_NULL, Argument, Arguments, Call, Program, Step, Sync

HandleOf = Callable[[str], MPI.Datatype]


class Execution:
    """Subclasses hold the arrays: they give `views`, and take the steps that read or write them."""

    own_error: str | None = None
    refused = spoilt = ran = False
    _types: DerivedTypes | None = None

    def __init__(self, program: Program, role: Role, windows: dict[str, OpenWindow], handle_of: HandleOf) -> None:
        self.program, self.role, self.windows, self._handle_of = program, role, windows, handle_of
        self.problems: list[Problem] = []

    def refuse(self, error: MPI.Exception) -> None:
        detail = describe_error(error)
        if not self.refused:
            # If the epoch then cannot be closed, the log is all that tells why.
            print(f"rmacheck: rank {MPI.COMM_WORLD.Get_rank()} got {detail}", file=sys.stderr, flush=True)
            self.problems.append(Problem("refused", detail))
        # A call whose arguments were turned down never began. After any other error, the state is undefined.
        self.spoilt = self.spoilt or self.refused or error.Get_error_class() not in (MPI.ERR_TYPE, MPI.ERR_OP)
        self.refused = True

    def run(self) -> None:
        """Takes all steps, for a program that has no test of its own."""
        self.take(self.program.steps, [])

    def take(self, steps: Iterable[Step], requests: list[MPI.Request], turn: int = 0) -> None:
        for step in steps:
            if step.ranks is None or self.role.rank in step.ranks:
                try:
                    self._step(step, requests, turn)
                except MPI.Exception as error:
                    self.refuse(error)

    def _step(self, step: Step, requests: list[MPI.Request], turn: int) -> None:
        match step:
            case Call():
                if not (self.refused and self.program.bulk):
                    request = issue(self.windows[step.window].calls(step.entry), step.name, self.bound(step, turn))
                    requests += [] if request is None else [request]
            case Sync():
                self._synchronise(step)
            case form.Wait():
                self.wait(requests, step.method)
            case form.Barrier():
                self.role.comm.Barrier()
            case form.Message():
                (messages.send if step.sends else messages.receive)(self.role.comm, step.peer, step.poll)
            case form.Pause():
                time.sleep(step.seconds if not step.if_late or self.role.rank == self.program.late else 0)
            case form.FreeTypes():
                self.free_types()
            case form.Repeat():
                for inner in range(step.times):
                    self.take(step.steps, requests, inner)
            case form.Threads():
                self.in_threads(*(partial(self.take, body, []) for body in step.bodies))
            case form.Poll() | form.Attach() | form.Free() | form.Store() | form.Load() | form.Reuse():
                self._data_step(step, requests)
            case form.Bulk() | form.Contend():
                self._data_step(step, requests)
            case _:
                assert_never(step)

    def _data_step(self, step: Step, requests: list[MPI.Request]) -> None:
        raise NotImplementedError

    def views(self, array: str, starts: Sequence[int]) -> list[memoryview]:
        """A local array from each of these bytes on."""
        raise NotImplementedError

    def comm_rank(self, window: OpenWindow, peer: int) -> int:
        if peer in (OWN, PROC_NULL):
            return window.comm.Get_rank() if peer == OWN else MPI.PROC_NULL
        return window.wanted.comm_rank(peer) if window.wanted.ranks else self.role.peers[peer]

    def _synchronise(self, step: Sync) -> None:
        window = self.windows[step.window]
        peers = tuple(self.comm_rank(window, peer) for peer in step.peers)
        assertion = sum(getattr(MPI, f"MODE_{name}") for name in step.assertions)
        function = getattr(window.win, step.name.capitalize())
        match step.name:
            case "post" | "start":
                function(group_of(window.comm.handle, peers), assertion)
            case "lock":
                function(*peers, MPI.LOCK_EXCLUSIVE if step.exclusive else MPI.LOCK_SHARED, assertion)
            case "fence" | "lock_all":
                function(assertion)
            case "test":
                messages.until(function)
            case _:
                function(*peers)

    def wait(self, requests: list[MPI.Request], method: str = "waitall") -> None:
        """Completes the requests, and empties their list."""
        pending = [request for request in requests if request]
        requests.clear()
        for _ in completion.one_by_one(method, pending) if pending else ():
            pass

    def in_threads(self, *bodies: Callable[[], None]) -> None:
        errors: list[BaseException] = []
        together = threading.Barrier(len(bodies))

        def run(body: Callable[[], None]) -> None:
            together.wait()
            try:
                body()
            except Exception as error:
                errors.append(error)

        threads = [threading.Thread(target=run, args=(body,)) for body in bodies]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]

    @property
    def types(self) -> DerivedTypes:
        self._types = self._types or DerivedTypes()
        return self._types

    def free_types(self) -> None:
        if self._types:
            self._types.free()

    def datatype(self, argument: Argument) -> MPI.Datatype:
        array = self.program.arrays[argument.array]
        base = self._handle_of(argument.view[0] if argument.view else array.datatype)
        return self.types.of(base, array.element.extent, argument.shape) if argument.shape.levels else base

    def _starts(self, argument: Argument, turns: range) -> Sequence[int]:
        """In bytes."""
        extent = self.program.arrays[argument.array].element.extent
        at, stride = argument.at * extent, argument.stride * extent
        return range(at + turns.start * stride, at + turns.stop * stride, stride) if stride else (at,) * len(turns)

    def buffers(self, argument: Argument, turns: range) -> Iterable[Any]:
        views, datatype = self.views(argument.array, self._starts(argument, turns)), self.datatype(argument)
        if argument.absolute:
            count = argument.shape.count
            return [(MPI.BOTTOM, 1, self.types.absolute(datatype, count, MPI.Get_address(view))) for view in views]
        return zip(views, repeat(argument.shape.count * (argument.view[1] if argument.view else 1)), repeat(datatype))

    def displacements(self, target: Argument, peer: int, turns: range) -> list[int]:
        array = self.program.arrays[target.array]
        window = self.windows[array.window or ""]
        aimed_at = self.role.rank if peer == OWN else max(peer, 0)
        start = window.starts[self.comm_rank(window, aimed_at or 0)] + array.offset
        unit = window.wanted.segment(aimed_at).unit
        return [(start + at) // unit for at in self._starts(target, turns)]

    def bind(
        self, window: str, name: str, op: str | None, peer: int, arguments: Arguments, turns: range
    ) -> list[BoundCall]:
        target, datatype = arguments.target, self.datatype(arguments.target)
        disps = self.displacements(target, peer, turns)
        base = self._handle_of(self.program.arrays[target.array].datatype)
        missing = repeat((None, 0, base if arguments.null_has_type else MPI.DATATYPE_NULL))
        local = [
            self.buffers(one, turns) if one else missing
            for one in (arguments.origin, arguments.compare, arguments.result)
        ]
        targets, rank = (
            zip(disps, repeat(target.shape.count), repeat(datatype)),
            self.comm_rank(self.windows[window], peer),
        )
        return list(map(as_bound, zip(repeat(name), *local, repeat(rank), targets, disps, repeat(operator(op)))))

    def bound(self, call: Call, turn: int) -> BoundCall:
        return self.bind(call.window, call.name, call.op, call.peer, call.arguments, range(turn, turn + 1))[0]
