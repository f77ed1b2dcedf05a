"""The command that writes cases as a C test suite."""

import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from rmacheck.cli.earlier import recalled, recalling
from rmacheck.cli.options import PATH, is_narrowed, selecting, selection_from
from rmacheck.errors import InputError
from rmacheck.files import TEMPORARY, is_empty, write_whole


def _write_all(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    """Writes all of the files or none, so that a failed export leaves a folder that can be used again."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=TEMPORARY, dir=folder) as drafts:
        for name, text in files:
            write_whole(Path(drafts, name), text)
        for draft in list(Path(drafts).iterdir()):
            if draft.suffix == ".sh":
                draft.chmod(draft.stat().st_mode | 0o111)
            draft.replace(folder / draft.name)


@click.command()
@selecting()
@recalling()
@click.option("--out", required=True, type=PATH, metavar="DIR", help="A new or empty folder.")
@click.option(
    "--style",
    type=click.Choice(["plain", "mpich", "automake"]),
    default="plain",
    help="Whose habits to follow. [plain]",
)
def export(out: Path, style: str, **options: Any) -> None:
    """Write cases as C, with a Makefile whose target `check` runs them.

    With --from, it takes the least and the smallest case of each finding.
    """
    from rmacheck.cases.case import parse_id
    from rmacheck.cases.selection import in_run_order, select
    from rmacheck.compile.script import check_own_scripts
    from rmacheck.emit.exporting import exported_files
    from rmacheck.report.wording import counted

    if out.exists() and not is_empty(out):
        raise InputError(f"{out} is not an empty folder, so it is left alone. Name a new one.")
    if not (earlier := recalled(options)):
        cases = check_own_scripts(select(selection_from(options)))
    elif is_narrowed(options) or not earlier[1]:
        raise InputError("--from needs a run that has findings, and takes no pattern, filter or --cases.")
    else:
        cases = in_run_order(parse_id(text) for each in earlier[1] for text in (each.least, each.smallest) if text)
    if any(case.suite == "erroneous" for case in cases):
        raise InputError("the erroneous suite cannot be exported, since each of its cases needs a launch of its own.")
    _write_all(out, exported_files(cases, style))
    in_fortran = sum(case.suite == "fortran" for case in cases)
    if in_c := len(cases) - in_fortran:
        click.echo(f"{counted(in_c, 'case')} in {out}. Run them with: make -C {shlex.quote(str(out))} -j check")
    if in_fortran:
        click.echo(f"{counted(in_fortran, 'Fortran program')} in {out}. The top of each says how to build and run it.")


COMMANDS = [export]
