"""Gives each finding its C program."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from rmacheck.cases.case import Case, parse_id
from rmacheck.cases.scripts import ranks_needed
from rmacheck.compile import compile_case
from rmacheck.emit.c import Heading, c_program
from rmacheck.emit.reproducer import reproducer
from rmacheck.program.form import Program
from rmacheck.results.run import Finding, Run
from rmacheck.results.settings import effective_settings
from rmacheck.results.store import RunWriter
from rmacheck.standard.representation import Representation, Scalar, usual_representation
from rmacheck.standard.tables import clauses

Confirm = Callable[[list[tuple[Case, Path, bool]]], list[tuple[str, str]]]
_MOST_CONFIRMED = 60  # a library that is broken throughout should not keep the report waiting


def _launch_line(run: Run, ranks: int) -> str:
    environment = run.environment
    added = environment["settings"].get("added", {})
    settings = [f"{name}={value}" for name, value in effective_settings(environment).items() if name not in added]
    program, *options = environment.get("launcher", ["mpiexec", "-n", "2"])
    if ranks > environment["ranks"]:
        options[-1:] = [str(ranks)]
    return shlex.join([Path(program).name, *options, *(["env", *settings] if settings else [])])


def _candidates(finding: Finding, run: Run, least: Program | None) -> Iterator[str]:
    """The shortest first. The last is that of a case which the run itself saw fail."""
    stored, hangs = finding.evidence.get("element"), "hang" in finding.verdicts
    element = Representation(stored["form"], tuple(Scalar(**part) for part in stored["parts"])) if stored else None
    cases = list(map(parse_id, dict.fromkeys([finding.least or finding.smallest, finding.smallest])))
    least = least or (compile_case(cases[0]) if cases[0].axes.program else None)
    if least and least.ranks >= run.environment["ranks"]:
        clause = clauses()[finding.clause]
        paragraphs = [f"Found by rmacheck on {run.title}. {clause.cite(run.edition)}: {clause.says}"]
        launch = _launch_line(run, least.ranks)
        yield c_program(
            least, Heading(finding.title, paragraphs, [], launch=launch, name=finding.key, hangs=hangs), brief=True
        )
    for case in cases:
        yield reproducer(
            case,
            element_of=lambda name: element if element and name == cases[-1].datatype else usual_representation(name),
            edition=run.edition,
            launch=_launch_line(run, ranks_needed(case)),
            name=finding.key,
            notes=[f"Found by rmacheck on {run.title}: {finding.sentence}"],
            hangs=hangs,
        )


def write_reproducers(
    writer: RunWriter, findings: list[Finding], least: dict[str, Program], confirm: Confirm | None
) -> None:
    """Each finding gets the shortest of its programs that shows the fault."""
    trying = [(finding, _candidates(finding, writer.run, least.get(finding.key))) for finding in findings]
    while trying := [(finding, rest) for finding, rest in trying if _take_next(writer, finding, rest)]:
        tried = trying[:_MOST_CONFIRMED] if confirm else []
        programs = [
            (
                parse_id(finding.least or finding.smallest),
                writer.folder / str(finding.program),
                "hang" in finding.verdicts,
            )
            for finding, _ in tried
        ]
        for (finding, _), verdict in zip(tried, confirm(programs) if confirm else []):
            finding.confirmation, finding.confirmation_detail = verdict
        trying = [
            (finding, rest)
            for finding, rest in tried
            if finding.confirmation != "confirmed in C" and not finding.confirmation_detail.startswith("no mpicc")
        ]


def _take_next(writer: RunWriter, finding: Finding, programs: Iterator[str]) -> bool:
    if source := next(programs, None):
        finding.program, finding.source = f"repro/{finding.key}.c", source
        writer.write(finding.program, [source])
    return source is not None
