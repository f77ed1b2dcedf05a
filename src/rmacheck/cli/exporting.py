"""The command that writes cases as a C test suite."""

from pathlib import Path
from typing import Any

import click

from rmacheck.cli.earlier import recalled, recalling
from rmacheck.cli.options import PATH, is_narrowed, selecting, selection_from
from rmacheck.errors import InputError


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

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is not an empty folder, so it is left alone. Name a new one.")
    if not (earlier := recalled(options)):
        cases = check_own_scripts(select(selection_from(options)))
    elif is_narrowed(options) or not earlier[1]:
        raise InputError("--from needs a run that has findings, and takes no pattern, filter or --cases.")
    else:
        cases = in_run_order(parse_id(text) for each in earlier[1] for text in (each.least, each.smallest) if text)
    if any(case.suite == "erroneous" for case in cases):
        raise InputError("the erroneous suite cannot be exported, since each of its cases needs a launch of its own.")
    for name, text in exported_files(cases, style):
        out.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, encoding="utf-8")
    click.echo(f"{len(cases):,} case{'s' * (len(cases) > 1)} in {out}. Run them with: make -C {out} -j check")


COMMANDS = [export]
