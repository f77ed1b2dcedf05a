"""What a generated test gets for one epoch of a matrix case. The test takes the steps itself."""

import traceback
from collections.abc import Callable
from types import TracebackType
from typing import Any

from mpi4py import MPI

from rmacheck.execute.buffers import Buffers
from rmacheck.execute.calls import BoundCall
from rmacheck.execute.execution import Execution, HandleOf
from rmacheck.execute.windows import OpenWindow
from rmacheck.execute.world import Role
from rmacheck.program.form import Bulk, Contend, Program, Repeat, Step, Wait


class Calls:
    """`with trial.calls() as calls:` gives the arguments of each call. An error ends the block, and is noted."""

    def __init__(self, trial: "Trial") -> None:
        self._trial = trial

    def __enter__(self) -> list[BoundCall]:
        self._trial.before_calls()
        return self._trial.transfers

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        self._trial.after_calls()
        return error is not None and self._trial.note(error)


class Trial(Execution):
    """Rank 0 of its program is the target, and the window's array is called `target`."""

    transfers: list[BoundCall]

    def __init__(
        self, program: Program, role: Role, window: OpenWindow, handle_of: HandleOf, buffers: Buffers, entry: str
    ) -> None:
        super().__init__(program, role, {window.wanted.name: window}, handle_of)
        self.window, self._buffers, self._entry = window, buffers, entry
        self.win = window.noting(entry, self.refuse)
        self.is_target, self.is_origin, self.target = role.rank == 0, role.rank in role.origins, role.peers[0]
        array = program.arrays["target"]
        self._own = window.memory[array.offset : array.offset + array.length * array.element.extent]
        self.comm, self.own_rank, self.transfers = role.comm, role.own_rank, []

    @property
    def origin_group(self) -> MPI.Group:
        return self.role.origin_group

    @property
    def target_group(self) -> MPI.Group:
        return self.role.target_group

    def refuse(self, error: MPI.Exception) -> None:
        super().refuse(error)
        self.transfers = []

    def note(self, error: BaseException) -> bool:
        """Whether the steps can go on after it."""
        if isinstance(error, MPI.Exception):
            self.refuse(error)
        elif isinstance(error, Exception):
            self.own_error = "".join(traceback.format_exception(error))
        return isinstance(error, Exception)

    def calls(self) -> Calls:
        return Calls(self)

    def before_calls(self) -> None:
        pass

    def after_calls(self) -> None:
        pass

    def store(self) -> None:
        raise NotImplementedError

    def collect(self) -> None:
        pass

    def load(self) -> None:
        raise NotImplementedError

    def views(self, array: str, starts: Any) -> list[memoryview]:
        return self._buffers.views(array, starts)

    def _data_step(self, step: Step, requests: list[MPI.Request]) -> None:
        assert isinstance(step, Bulk)
        getattr(self, step.action)()

    # The tests of the first release hold only the calls: `with trial as win:` takes the steps around them.

    @property
    def rank(self) -> int:
        return self.target

    def __enter__(self) -> Any:
        steps = self.program.steps
        calls = [position for position, step in enumerate(steps) if isinstance(step, Repeat | Contend)]
        self.take(steps[: calls[0]], [])
        self._rest = steps[calls[-1] + 1 :]
        self.before_calls()
        return self.window.calls(self._entry)

    def complete(self, requests: list[MPI.Request]) -> None:
        end = next((position for position, step in enumerate(self._rest, 1) if isinstance(step, Wait)), 0)
        steps, self._rest = self._rest[:end], self._rest[end:]
        self.take(steps, requests)

    def issue(self, make_calls: Callable[[Any, list[BoundCall]], None]) -> None:
        make_calls(self.window.calls(self._entry), self.transfers)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> bool:
        if error and not self.note(error):
            return False
        self.after_calls()
        self.take(self._rest, [])
        return True
