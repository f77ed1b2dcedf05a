"""Gives each finding its C program."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.scripts import ranks_needed
from rmacheck.compile import compile_case
from rmacheck.emit.c import Heading, c_program
from rmacheck.emit.fortran import fortran_program
from rmacheck.emit.reproducer import reproducer
from rmacheck.results.run import Example, Finding, Run
from rmacheck.results.settings import effective_settings
from rmacheck.results.store import RunWriter
from rmacheck.standard.representation import Representation, Scalar, usual_representation
from rmacheck.standard.tables import clauses

Confirm = Callable[[list[tuple[Case, Path, bool, int]]], list[tuple[str, str]]]
CONFIRMED = "confirmed in C"
_MOST_CONFIRMED = 60  # a library that is broken throughout should not keep the report waiting


def _launch_line(run: Run, ranks: int) -> str:
    environment = run.environment
    added = environment["settings"].get("added", {})
    settings = [f"{name}={value}" for name, value in effective_settings(environment).items() if name not in added]
    program, *options = environment.get("launcher", ["mpiexec", "-n", "2"])
    if ranks != environment["ranks"]:
        options[-1:] = [str(ranks)]
    return shlex.join([Path(program).name, *options, *(["env", *settings] if settings else [])])


def _programs(finding: Finding, run: Run, example: Example) -> Iterator[str]:
    """Yields the C of one test: first without what only makes the test stricter, and then in full."""
    case, outcome = parse_id(example["id"]), example["evidence"]
    stored, hangs, launch = outcome.get("element"), outcome["verdict"] == "hang", _launch_line(run, example["ranks"])

    def element_of(name: str) -> Representation:
        if stored and name == case.datatype:
            return Representation(stored["form"], tuple(Scalar(**part) for part in stored["parts"]))
        return usual_representation(name)

    program = compile_case(case, element_of)
    if program.ranks >= example["ranks"]:
        clause = clauses()[outcome["clause"]]
        paragraphs = [f"Found by rmacheck on {run.title}. {clause.cite(run.edition)}: {clause.says}"]
        heading = Heading(finding.title, paragraphs, [], launch=launch, name=finding.key, hangs=hangs)
        yield fortran_program(program, heading) if case.suite == "fortran" else c_program(program, heading, brief=True)
    notes = [f"Found by rmacheck on {run.title}: {finding.heading.rstrip('.')}."]
    yield reproducer(
        case, element_of=element_of, edition=run.edition, launch=launch, name=finding.key, notes=notes, hangs=hangs
    )


def _candidates(finding: Finding, run: Run) -> Iterator[tuple[Example, str]]:
    """If the example does not fail in C, the smallest case that the run itself saw fail takes its place throughout."""
    ranks = max(ranks_needed(parse_id(finding.smallest)), run.environment["ranks"])
    examples = [finding.example] if finding.example else []
    if not examples or examples[0]["id"] != finding.smallest:
        examples.append(Example(id=finding.smallest, ranks=ranks, evidence=finding.evidence))
    return ((example, source) for example in examples for source in _programs(finding, run, example))


def _show(writer: RunWriter, finding: Finding, example: Example, source: str) -> tuple[Case, Path, bool, int]:
    finding.example, finding.clause = example, example["evidence"]["clause"]
    finding.clauses = list(dict.fromkeys([finding.clause, *finding.clauses]))
    finding.program, finding.source = f"repro/{finding.key}.{finding.suffix}", source
    writer.write(finding.program, [source])
    return (
        parse_id(example["id"]),
        writer.folder / finding.program,
        example["evidence"]["verdict"] == "hang",
        example["ranks"],
    )


def write_reproducers(writer: RunWriter, findings: list[Finding], confirm: Confirm | None) -> None:
    """Each finding gets the first of its programs that shows the fault, or else the last."""
    trying = [(finding, _candidates(finding, writer.run)) for finding in findings]
    while shown := [
        (finding, rest, _show(writer, finding, *taken)) for finding, rest in trying if (taken := next(rest, None))
    ]:
        shown = shown[:_MOST_CONFIRMED] if confirm else []
        for (finding, _, _), verdict in zip(shown, confirm([program for *_, program in shown]) if confirm else []):
            finding.confirmation, finding.confirmation_detail = verdict
        trying = [
            (finding, rest)
            for finding, rest, _ in shown
            if not finding.confirmation.startswith("confirmed")
            and not finding.confirmation_detail.startswith("no mpicc")
        ]
