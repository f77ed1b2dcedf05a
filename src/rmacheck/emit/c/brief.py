"""A small program as a maintainer would write it: one function, the calls in a line, and the values in sight."""

from dataclasses import replace

from rmacheck.emit.c.script import ScriptSource
from rmacheck.program import form
from rmacheck.program.form import Program

_PLAIN_STEPS = (
    form.Call,
    form.Sync,
    form.Free,
    form.Barrier,
    form.Pause,
    form.Store,
    form.Load,
    form.Reuse,
    form.Repeat,
)


def can_be_brief(program: Program) -> bool:
    def is_plain(step: form.Step) -> bool:
        if isinstance(step, form.Load):
            return all(len(allowed) == 1 for allowed in step.expected)
        return isinstance(step, (*_PLAIN_STEPS, form.Wait)) or (isinstance(step, form.Message) and not step.poll)

    window, *others = program.windows
    return (
        not (program.bulk or others or window.ranks or window.unified)
        and len({array.datatype for array in program.arrays.values()}) == 1
        and all(map(is_plain, form.flattened(program.steps)))
    )


class BriefSource(ScriptSource):
    """It leaves out what only makes a test stricter, so it has to be tried before it stands for a finding."""

    template = "c/brief.c.j2"

    def __init__(self, program: Program) -> None:
        calls = [step for step in form.flattened(program.steps) if isinstance(step, form.Call)]
        targets = {call.peer for call in calls}

        def tells(step: form.Step) -> bool:
            of_a_window = isinstance(step, form.Load) and program.arrays[step.array].window
            untouched = step.ranks and form.OWN not in targets and targets.isdisjoint(step.ranks)
            return not (isinstance(step, form.Reuse) or (of_a_window and untouched))

        steps = tuple(filter(tells, program.steps))
        windows = tuple(replace(window, shifts=False) for window in program.windows)
        super().__init__(program._replace(steps=steps, windows=windows))

    def name(self, array: str) -> str:
        return array if array in ("x", "y", "z") else super().name(array)

    def check(self, array: str, index: int | str, seen: str, allowed: str) -> str:
        return f'expect("{array}", {index}, {seen}, {"(element)" * allowed.startswith("{")}{allowed});'

    def data_step(self, step: form.Step) -> str:
        if isinstance(step, form.Wait):
            return "while (issued)\n    MPI_Wait(&requests[--issued], MPI_STATUS_IGNORE);"
        return super().data_step(step)
