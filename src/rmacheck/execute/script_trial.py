"""A whole program with its own windows: holds its arrays, and checks what is loaded against the expected values."""

from collections.abc import Sequence
from typing import Any

from mpi4py import MPI

from rmacheck.check.loads import wrong_loads
from rmacheck.execute import messages
from rmacheck.execute.buffers import SLACK
from rmacheck.execute.calls import issue
from rmacheck.execute.execution import Execution, HandleOf
from rmacheck.execute.windows import OpenWindow, aligned_bytes
from rmacheck.execute.world import Role, group_of
from rmacheck.program import form
from rmacheck.program.form import SCRIBBLE, Argument, Arguments, Program, Step
from rmacheck.standard import oracle
from rmacheck.standard.layout import shape
from rmacheck.standard.representation import Value

_ONCE = range(1)


class ArrayView:
    """One of this rank's arrays, as a generated test names it."""

    def __init__(self, trial: "ScriptTrial", array: form.Array, memory: memoryview) -> None:
        self._trial, self._array, self.memory = trial, array, memory

    def _argument(self, at: int, count: int | None, layout: str) -> Argument:
        return Argument(self._array.name, at, 0, shape(layout, self._array.length if count is None else count))

    def buffer(self, count: int | None = None, at: int = 0, layout: str = "plain") -> Any:
        return next(iter(self._trial.buffers(self._argument(at, count, layout), _ONCE)))

    def disp(self, rank: int, at: int = 0) -> int:
        """`rank` is the target's in the window's communicator."""
        ranks = self._trial.program.window(self._array.window).ranks
        return self._trial.displacements(self._argument(at, 1, "plain"), ranks[rank] if ranks else rank, _ONCE)[0]

    def on(
        self, rank: int, count: int | None = None, at: int = 0, layout: str = "plain"
    ) -> tuple[int, int, MPI.Datatype]:
        target = self._argument(at, count, layout)
        return self.disp(rank, at), target.shape.count, self._trial.datatype(target)

    def store(self, values: Sequence[Value], at: int = 0) -> None:
        element = self._array.element
        encoded = {value: element.encode(value, pad=0) for value in set(values)}
        data = b"".join(map(encoded.__getitem__, values))
        self.memory[at * element.extent : at * element.extent + len(data)] = data

    def holds(self, value: Value) -> bool:
        return self._trial.refused or oracle.same(self._array.element.decode(bytes(self.memory)), value)

    def expect(self, values: Sequence[Any], at: int = 0, line: int = 0) -> None:
        """Each entry is a value, or a list of those that the element may hold."""
        allowed = [tuple(entry) if isinstance(entry, list) else (entry,) for entry in values]
        trial = self._trial
        trial.problems += wrong_loads(self._array, self.memory, at, allowed, trial.role.rank or 0, line)
        trial.loads += 1

    def overwrite(self) -> None:
        if not self._trial.refused:
            self.memory[:] = SCRIBBLE.to_bytes() * len(self.memory)


class ScriptTrial(Execution):
    def __init__(self, program: Program, role: Role, windows: dict[str, OpenWindow], handle_of: HandleOf) -> None:
        super().__init__(program, role, windows, handle_of)
        self.rank, self.comm, self.late, self.loads = role.rank, role.comm, program.late, 0
        self._arrays: dict[str, ArrayView] = {}
        for name, array in program.arrays.items():
            if not array.window:
                view = self._arrays[name] = ArrayView(self, array, aligned_bytes(array.size + SLACK)[: array.size])
                view.store(array.initial * (array.length // len(array.initial)))
            elif array.window in windows:
                memory = windows[array.window].memory[array.offset : array.offset + array.size]
                self._arrays[name] = ArrayView(self, array, memory)

    def array(self, name: str) -> ArrayView | None:
        """None on a rank that is not in its window's group."""
        return self._arrays.get(name)

    def window(self, name: str) -> Any:
        """Its calls note an error instead of raising it."""
        return self.windows[name].noting("binding", self.refuse, calls_too=True) if name in self.windows else None

    def group(self, window: str, *ranks: int) -> MPI.Group:
        return group_of(self.windows[window].comm.handle, ranks)

    def send(self, peer: int, by: str | None = None) -> None:
        self.take([form.Message(peer, True, by)], [])

    def receive(self, peer: int, by: str | None = None) -> None:
        self.take([form.Message(peer, False, by)], [])

    def wait(self, requests: list[MPI.Request], method: str = "waitall") -> None:
        try:
            super().wait(requests, method)
        except MPI.Exception as error:
            self.refuse(error)

    def serve(self) -> None:
        """Only a test procedure that fails obliges a spinning rank to serve the others."""
        self.comm.Iprobe(MPI.ANY_SOURCE, messages.UNSENT_TAG)

    def views(self, array: str, starts: Sequence[int]) -> list[memoryview]:
        return [self._arrays[array].memory[start:] for start in starts]

    def _poll(self, window: str, peer: int, arguments: Arguments, until: Value) -> None:
        assert arguments.result
        (call,), win = self.bind(window, "fetch_and_op", "NO_OP", peer, arguments, _ONCE), self.windows[window].win
        while True:
            issue(win, "fetch_and_op", call)
            win.Flush(call.rank)
            self.serve()
            if self._arrays[arguments.result.array].holds(until):
                return

    def _data_step(self, step: Step, requests: list[MPI.Request]) -> None:
        match step:
            case form.Store():
                self._arrays[step.array].store(step.values, step.at)
            case form.Load():
                self._arrays[step.array].expect(list(map(list, step.expected)), step.at, step.line)
            case form.Reuse():
                self._arrays[step.array].overwrite()
            case form.Poll():
                self._poll(step.window, step.peer, step.arguments, step.until)
            case form.Attach():
                win, memory = (
                    self.windows[self.program.arrays[step.array].window or ""].win,
                    self._arrays[step.array].memory,
                )
                win.Detach(memory) if step.detaches else win.Attach(memory)
            case form.Free():
                self.windows[step.window].win.Free()

    def finish(self) -> None:
        """After the last step."""
        own = [step for step in self.program.steps if step.ranks is None or self.rank in step.ranks]
        self.ran = self.rank is None or self.loads >= sum(isinstance(step, form.Load) for step in own)
        if not self.spoilt and not any(window.win for window in self.windows.values()):
            self.free_types()
            for window in self.windows.values():
                window.free_memory()
