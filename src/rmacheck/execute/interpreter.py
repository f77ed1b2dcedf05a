"""Takes a program's steps on one rank. A generated test takes the same steps, printed as Python."""

import time
from functools import cache, partial
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING, Any, assert_never

from mpi4py import MPI

from rmacheck.execute.messages import until
from rmacheck.program import form
from rmacheck.program.blocks import kind_of
from rmacheck.program.form import Step, Sync
from rmacheck.program.formula import evaluate
from rmacheck.standard.tables import CALLS

if TYPE_CHECKING:
    from rmacheck.execute.trial import Trial

_ARGUMENTS = {name: attrgetter(*call.parameters) for name, call in CALLS.items()}


@cache
def _assertion(names: tuple[str, ...]) -> int:
    return sum(getattr(MPI, f"MODE_{name}") for name in names)


class _Thread:
    def __init__(self, trial: "Trial", variables: dict[str, Any]) -> None:
        self._trial, self._variables = trial, variables
        self._requests: list[MPI.Request | None] = []

    def take(self, steps: tuple[Step, ...]) -> None:
        for step in filter(self._trial.takes, steps):
            match kind_of(step):
                case "calls":
                    self._issue(step)
                case "store" | "check":
                    self._trial.take_data_steps([step], self._variables)
                case _:
                    self._step(step)

    def _issue(self, step: Step) -> None:
        windows = {inner.window for inner in form.flattened((step,)) if isinstance(inner, form.Call)}
        win = self._trial.window(*windows)
        for call in self._trial.calls_of(step, self._variables):
            if (request := getattr(win, call.call.capitalize())(*_ARGUMENTS[call.call](call))) is not None:
                self._requests.append(request)

    def _step(self, step: Step) -> None:
        trial, variables = self._trial, self._variables
        match step:
            case Sync():
                self._synchronise(step)
            case form.Wait():
                trial.complete(step, self._requests)
            case form.Poll():
                trial.poll_until(step)
            case form.Progress():
                trial.progress()
            case form.Barrier():
                trial.sleeping_barrier() if step.sleeps else trial.comm.Barrier()
            case form.Release():
                trial.release()
            case form.Message():
                (trial.send if step.sends else trial.receive)(step.peer, step.poll)
            case form.Pause():
                time.sleep(step.seconds if not step.if_late or trial.rank == trial.late else 0)
            case form.Attach():
                win = trial.window(trial.program.arrays[step.array].window or "")
                (win.Detach if step.detaches else win.Attach)(trial.memory(step.array))
            case form.Free():
                trial.window(step.window).Free()
            case form.FreeTypes():
                trial.free_types()
            case form.Assign():
                self._assign(step)
            case form.Repeat():
                for turn in range(step.times):
                    variables[step.variable] = turn
                    self.take(step.steps)
            case form.While():
                for _ in count() if step.most is None else range(step.most):
                    if not (trial.going and evaluate(step.condition, variables)):
                        break
                    self.take(step.steps)
            case form.If():
                self.take(step.steps if evaluate(step.condition, variables) else step.otherwise)
            case form.Threads():
                trial.in_threads(*(partial(_Thread(trial, dict(variables)).take, body) for body in step.bodies))
            case form.Call() | form.Store() | form.Load() | form.Reuse() | form.Note():
                raise AssertionError("such a step is taken as a block")
            case _:
                assert_never(step)

    def _assign(self, step: form.Assign) -> None:
        variables, value = self._variables, int(evaluate(step.value, self._variables))
        if step.place.operation == "variable":
            variables[step.place.operands[0]] = value
        else:
            array, index = (evaluate(operand, variables) for operand in step.place.operands)
            array[index] = value

    def _synchronise(self, step: Sync) -> None:
        trial, assertion = self._trial, _assertion(step.assertions)
        function = getattr(trial.window(step.window), step.name.capitalize())
        if step.name in ("post", "start"):
            function(trial.group(tuple(evaluate(peer, self._variables) for peer in step.peers), step.window), assertion)
            return
        peers = [
            trial.peer(peer, step.window)
            if isinstance(peer, int)
            else trial.computed_peer(evaluate(peer, self._variables), step.window)
            for peer in step.peers
        ]
        match step.name:
            case "lock":
                function(*peers, MPI.LOCK_EXCLUSIVE if step.exclusive else MPI.LOCK_SHARED, assertion)
            case "fence" | "lock_all":
                function(assertion)
            case "test":
                until(function)
            case _:
                function(*peers)


def take_steps(trial: "Trial", steps: tuple[Step, ...]) -> None:
    arrays = {name: trial.integers(name) for name, array in trial.program.arrays.items() if not array.window}
    _Thread(trial, {**arrays, "rank": trial.rank}).take(steps)
