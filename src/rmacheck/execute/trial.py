"""One rank's part in one run of a program: all that a generated test, or the interpreter, needs to take its steps.

An error never cuts the steps short, since the other ranks are waiting in theirs.
"""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from mpi4py import MPI

from rmacheck.check.problem import Problem
from rmacheck.check.record import Record
from rmacheck.execute import completion, messages
from rmacheck.execute.arrays import Arrays
from rmacheck.execute.binding import Binder, BoundCall, OutOfRange
from rmacheck.execute.errors import WrongAnswer, refusals
from rmacheck.execute.inquiries import model_and_alignment
from rmacheck.execute.interpreter import take_steps
from rmacheck.execute.memory import Integers, LocalMemory
from rmacheck.execute.timing import Stopwatch, in_threads
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role, group_of
from rmacheck.program import form
from rmacheck.program.blocks import inputs_of, numbered_blocks
from rmacheck.program.form import OWN, Call, Load, Program, Step
from rmacheck.standard import oracle

_NAP = 2e-5  # seconds


class Trial:
    """Methods that take a number act on that block of their kind, counted from 1 as the steps are written."""

    own_error: str | None = None
    refused = False
    spoilt = False  # the state of its windows is undefined
    going = True  # loops that wait for a value may go on
    _errors = 0
    _stopwatch: Stopwatch | None = None

    def __init__(self, program: Program, role: Role, windows: dict[str, OpenWindow], memory: LocalMemory) -> None:
        self.program, self.role, self.windows = program, role, windows
        self.rank, self.comm, self.late = role.rank, role.comm, program.late
        self.problems: list[Problem] = []
        self._roles, self._blocks = dict(program.roles), numbered_blocks(program.steps)
        self._arrays, self._binder = Arrays(program, role.rank, windows, memory), Binder(program, role, windows, memory)
        self._unchecked: set[Step] = set()
        self._issuing: list[BoundCall] = []
        self._loads = [step for step in program.steps if type(step) is Load and self.takes(step)]
        for window in windows.values():
            self.problems += model_and_alignment(window) if window.wanted.inspected else ()
        # All that can be made ready is, so that nothing comes between a synchronisation and the calls or the check.
        for load in self._loads:
            if load.array in self._arrays.held:
                load.expected.image(role.rank or 0)
        for (step,) in self._blocks["calls"]:
            if self.takes(step) and not inputs_of(step):
                self._bound(step, {})

    def begin(self) -> None:
        self._arrays.reset()
        self._unchecked, self._stopwatch = set(self._loads), None

    def run(self) -> None:
        """Takes all steps, for a program that has no test of its own."""
        take_steps(self, self.program.steps)

    def end(self) -> Record | None:
        """What others need to judge this trial. After an error, the data means nothing."""
        if self._unchecked and self.going:
            self.note_error(RuntimeError("the test did not take the steps that check its data"))
        return self._arrays.record(self._stopwatch.timelines() if self._stopwatch else []) if self.going else None

    def finish(self) -> None:
        """After the last trial. Nothing is freed that a call may still be using."""
        if not self.spoilt:
            self._binder.free_types()
            for window in self.windows.values():
                if not window.win:
                    window.free_memory()

    def note_error(self, error: Exception) -> None:
        self._errors, self.going = self._errors + 1, False
        self._issuing.clear()
        if isinstance(error, OutOfRange):
            self.problems.append(
                Problem("wrong_fetch", f"a fetched value led to {error}, which no valid order reaches")
            )
        elif isinstance(error, WrongAnswer):
            self.problems.append(Problem("wrong_answer", str(error)))
        elif not isinstance(error, MPI.Exception):
            self.own_error = "".join(traceback.format_exception(error))
        else:
            if not self.refused:
                self.problems.append(Problem("refused", refusals.tell(error)))
            # A call whose arguments were turned down never began. After any other error, the state is undefined.
            self.spoilt = self.spoilt or self.refused or error.Get_error_class() not in (MPI.ERR_TYPE, MPI.ERR_OP)
            self.refused = True

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except (MPI.Exception, OutOfRange) as error:
            self.note_error(error)

    # Ranks and windows.

    def takes(self, step: Step) -> bool:
        """A rank that is left over takes the common steps of a window that all ranks share, and otherwise none."""
        return bool(self.comm) if step.ranks is None else self.rank in step.ranks

    def plays(self, role: str) -> bool:
        return self.rank in self._roles[role]

    def window(self, name: str = "win") -> Any:
        """Its calls note an error instead of raising it. None on a rank that is not in its group."""
        return self.windows[name].noting(self.program.entry, self) if name in self.windows else None

    def peer(self, rank: int | str = OWN, window: str = "win") -> int:
        """A role's rank, or a rank of the program, in the window's communicator. By default, the own rank."""
        return self._binder.comm_rank(window, self._roles[rank][0] if isinstance(rank, str) else rank)

    def computed_peer(self, rank: int, window: str = "win") -> int:
        """As `peer`, for a rank that comes from a register."""
        with self._noting_errors():
            self._binder.check_peer(window, rank)
            return self.peer(rank, window)
        return self.peer(OWN, window)

    def group(self, ranks: str | tuple[int, ...], window: str = "win") -> MPI.Group:
        members = self._roles[ranks] if isinstance(ranks, str) else ranks
        return group_of(self.windows[window].comm.handle, tuple([self.peer(rank, window) for rank in members]))

    # Data.

    def memory(self, array: str) -> memoryview:
        return self._arrays.held[array]

    def integers(self, array: str) -> Integers | None:
        held = self._arrays.held.get(array)
        return None if held is None else Integers(held, self.program.arrays[array].element)

    def store(self, number: int = 1) -> None:
        self.take_data_steps(self._blocks["store"][number - 1], {})

    def check(self, number: int = 1, /, **variables: int) -> None:
        self.take_data_steps(self._blocks["check"][number - 1], variables)

    def take_data_steps(self, steps: list[Step], variables: dict[str, int]) -> None:
        for step in steps:
            if step.ranks is not None and self.rank not in step.ranks:
                continue
            if isinstance(step, form.Store):
                self._arrays.store(step)
            elif isinstance(step, Load):
                self._unchecked.discard(step)
                self.problems += () if self.refused else self._arrays.load(step)
            elif self.refused:
                continue  # calls may still be using their buffers
            elif isinstance(step, form.Reuse):
                self._arrays.reuse(step.array)
            else:
                self._arrays.note(step, variables)

    # Calls.

    def _bound(self, step: Step, variables: dict[str, int]) -> Any:
        try:
            return self._binder.bound(step, variables)
        except (MPI.Exception, OutOfRange) as error:
            return self.note_error(error)

    def calls(self, number: int = 1, /, **variables: int) -> Iterator[BoundCall]:
        """The arguments of each call of a block. An error ends the block."""
        return self.calls_of(self._blocks["calls"][number - 1][0], variables)

    def calls_of(self, step: Step, variables: dict[str, int]) -> Iterator[BoundCall]:
        block = self._bound(step, variables)
        self._issuing = list(block.calls) if block else []  # an error empties it
        if self._stopwatch and self.program.trials and self._issuing:
            return self._stopwatch.timed(iter(self._issuing), block.reach, self.program.trials.pace)
        return iter(self._issuing)

    def wait(self, requests: list[MPI.Request | None], number: int = 1) -> None:
        self.complete(self._blocks["wait"][number - 1][0], requests)

    def complete(self, step: Step, requests: list[MPI.Request | None]) -> None:
        """Completes the requests in the step's way, and empties their list."""
        assert isinstance(step, form.Wait)
        pending = [request for request in requests if request is not None]
        requests.clear()
        if not pending or self.spoilt:
            return
        try:
            if step.method == "mixed":
                self.problems += completion.wait_with_others(pending)
            else:
                completed = chain.from_iterable(completion.one_by_one(step.method, pending))
                self._arrays.read_early(step, len(pending), completed)
        except (MPI.Exception, WrongAnswer) as error:
            self.note_error(error)

    def poll(self, number: int = 1) -> None:
        self.poll_until(self._blocks["poll"][number - 1][0])

    def poll_until(self, step: Step) -> None:
        assert isinstance(step, form.Poll) and step.arguments.result
        fetch, result = Call(step.window, "fetch_and_op", "NO_OP", step.peer, step.arguments), step.arguments.result
        win, element = self.window(step.window), self.program.arrays[result.array].element
        errors = self._errors
        while self._errors == errors:
            for call in self.calls_of(fetch, {}):
                win.Fetch_and_op(call.origin, call.result, call.rank, call.disp, call.op)
                win.Flush(call.rank)
            self.progress()
            if oracle.same(element.decode(self.memory(result.array).tobytes()), step.until):
                return

    def free_types(self) -> None:
        with self._noting_errors():
            self._binder.free_types()

    # Meeting other ranks and threads.

    def progress(self) -> None:
        """Only a test procedure that fails obliges a spinning rank to serve the others."""
        self.comm.Iprobe(MPI.ANY_SOURCE, messages.UNSENT_TAG)

    def release(self) -> None:
        """The first call that follows is held back until the contenders' common start."""
        if team := self.role.team:
            self._stopwatch = Stopwatch(team)

    def sleeping_barrier(self) -> None:
        met = self.comm.Ibarrier()
        while not met.Test():
            time.sleep(_NAP)

    def send(self, peer: int, by: str | None = None) -> None:
        with self._noting_errors():
            messages.send(self.comm, peer, by)

    def receive(self, peer: int, by: str | None = None) -> None:
        with self._noting_errors():
            messages.receive(self.comm, peer, by)

    def in_threads(self, *bodies: Callable[[], None]) -> None:
        in_threads(bodies, apart=self._stopwatch is not None)
