"""Prints a program as C that needs only mpi.h and the C library. It sees the program only, never a case."""

from dataclasses import replace
from typing import NamedTuple

from rmacheck.emit.c.calls import function_name
from rmacheck.emit.c.layouts import times, total
from rmacheck.emit.c.naming import Naming
from rmacheck.emit.c.steps import StepPrinter, by_condition
from rmacheck.emit.c.text import under, without_unused
from rmacheck.emit.templates import environment
from rmacheck.program import form
from rmacheck.program.form import OWN, SCRIBBLE, WIDEST_ALIGNMENT, Argument, Program, Step
from rmacheck.standard.layout import DARRAY_PROCESSES
from rmacheck.standard.tables import CALLS, DATATYPES


class Heading(NamedTuple):
    """What the top comment says, and whether a wrong value is a failure."""

    title: str
    paragraphs: list[str]
    notes: list[str]
    build: str = "mpicc"
    launch: str = "mpiexec -n 2"
    name: str = "repro"
    binding: bool = True
    erroneous: bool = False
    hangs: bool = False


def _less_strict(program: Program) -> Program:
    """Without the steps that only watch over memory at which no call is aimed."""
    calls = [step for step in form.flattened(program.steps) if isinstance(step, form.Call)]
    peers = {call.peer for call in calls}
    peers.update(owner for window in program.windows for owner in window.queried)
    known = OWN not in peers and all(isinstance(peer, int) for peer in peers)

    def tells(step: Step) -> bool:
        if isinstance(step, form.Load):
            aside = known and program.arrays[step.array].window and step.ranks and peers.isdisjoint(step.ranks)
            return step.owner is not None or not (step.untouched or (aside and not program.checks))
        return not isinstance(step, form.Reuse)

    steps = [replace(s, origin=None, result=None) if isinstance(s, form.Wait) else s for s in program.steps if tells(s)]
    return program._replace(steps=tuple(steps), windows=tuple(replace(each, shifts=False) for each in program.windows))


def _most_requests(steps: tuple[Step, ...]) -> int:
    return sum(
        CALLS[step.name].request
        if isinstance(step, form.Call)
        else (getattr(step, "times", None) or getattr(step, "most", None) or 1)
        * sum(map(_most_requests, form.bodies_of(step)))
        for step in steps
    )


def _absolute(naming: Naming) -> tuple[Argument, int] | None:
    """The buffer that is passed as MPI_BOTTOM, and the turns of its loop."""
    loops = (step for step in naming.steps if isinstance(step, form.Repeat))
    calls = ((call, loop.times) for loop in loops for call in loop.steps if isinstance(call, form.Call))
    return next(((one, turns) for call, turns in calls for one in call.arguments.local if one.absolute), None)


def _large_count_forms(naming: Naming) -> list[str]:
    """The functions whose _c form mpi4py takes where there is one."""
    calls = [step.name for step in naming.calls if isinstance(step, form.Call) and not CALLS[step.name].single]
    functions = [function_name(call, "int") for call in calls if naming.program.entry == "binding"]
    functions += [name for made in naming.types.constructions for name in made.functions if name != "MPI_Type_dup"]
    return list(dict.fromkeys([*functions, *(["MPI_Type_create_hindexed"] if _absolute(naming) else [])]))


def c_program(program: Program, heading: Heading, *, brief: bool = False) -> str:
    """It exits with 0 if the library is right, 1 if it is wrong, and 2 if it cannot be tried.

    A brief one is as a maintainer would write it. It needs just its own number of ranks, and leaves out what only makes
    a test stricter or more portable, so it has to be tried before it stands for a finding.
    """
    program = _less_strict(program) if brief else program
    naming = Naming(program)
    printer = StepPrinter(naming, brief=brief, reports_errors=heading.erroneous)
    # The steps come first, since printing them tells which tables are needed.
    trial = [by_condition(printer.data.initial_stores()), printer.steps(program.steps), printer.checks.judging()]
    threads = [[printer.steps(body, step.ranks) for body in step.bodies] for step in printer.threads]
    text = (
        environment()
        .get_template("c/program.c.j2")
        .render(
            program=program,
            heading=heading,
            brief=brief,
            naming=naming,
            printer=printer,
            trial="\n".join(filter(None, trial)),
            threads=threads,
            waits=[step for step in naming.steps if isinstance(step, form.Wait)],
            receives=sorted({step.poll for step in naming.steps if isinstance(step, form.Message) and step.poll}),
            freed={step.window for step in naming.steps if isinstance(step, form.Free)},
            frees_types=any(isinstance(step, form.FreeTypes) for step in naming.steps),
            most_requests=max(_most_requests(program.steps), 1),
            absolute=_absolute(naming),
            large_count_forms=[] if brief else _large_count_forms(naming),
            DATATYPES=DATATYPES,
            ALIGNMENT=WIDEST_ALIGNMENT,
            DARRAY_PROCESSES=DARRAY_PROCESSES,
            SCRIBBLE=SCRIBBLE,
            under=under,
            times=times,
            total=total,
        )
    )
    return without_unused(text)
