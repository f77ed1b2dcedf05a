"""The commands that work on stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rmacheck.cli.options import PATH
from rmacheck.errors import InputError
from rmacheck.files import write_whole

if TYPE_CHECKING:
    from rmacheck.results.run import Run


def _load(folder: Path) -> "Run":
    from rmacheck.cli.console import warn
    from rmacheck.results.load import load_run

    run = load_run(folder)
    for damage in run.damage:
        warn(f"{damage}. What is whole was read.")
    return run


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option("--out", "-o", type=PATH, metavar="FILE", help="[RUN/report.html, or comparison.html for several runs]")
@click.option("--markdown", is_flag=True, help="Print one run's findings as a Markdown page instead.")
def report(folders: tuple[Path, ...], out: Path | None, markdown: bool) -> None:
    """Write the HTML report of one run, or of several side by side, and say which of those to choose."""
    from rmacheck.cli.console import recommend
    from rmacheck.report.html import html_report
    from rmacheck.report.markdown import findings_page
    from rmacheck.results.protection import check_output

    if markdown and len(folders) > 1:
        raise InputError("--markdown takes one run.")
    runs = [_load(folder) for folder in folders]
    text = findings_page(runs[0]) if markdown else html_report(runs)
    if markdown and not out:
        return click.echo(text, nl=False)
    if out is None:
        out = Path("comparison.html") if len(runs) > 1 else runs[0].folder
    out = out / ("findings.md" if markdown else "report.html") if out.is_dir() else out
    check_output(out, is_report=not markdown)
    write_whole(out, text)
    recommend(runs)
    click.echo(f"Report: {out}")


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--all", "everything", is_flag=True, help="List every case, not only the smallest few.")
@click.option("--strict", is_flag=True, help="Status 1 also if a case is no longer judged.")
def diff(old: Path, new: Path, everything: bool, strict: bool) -> int:
    """List what broke, what was fixed, and what is no longer judged. Status 1 if something broke or was lost."""
    from rmacheck.cli.console import say
    from rmacheck.report.changes import describe_changes
    from rmacheck.results.diff import compare_runs

    before, after = _load(old), _load(new)
    difference = compare_runs(before, after)
    for line in describe_changes(before, after, difference, everything=everything):
        say(line)
    return int(difference.fails(strict=strict))


@click.command()
@click.argument("folder", type=PATH, metavar="RUN")
@click.option("--out", "-o", "--file", "file", type=PATH, default="expectations.yaml", help="[expectations.yaml]")
@click.option("--prune", is_flag=True, help="Also remove the entries whose cases all ran, and now pass.")
def expect(folder: Path, file: Path, prune: bool) -> None:
    """Draft or update an expectations file from a run. Reasons and comments in it are kept."""
    from rmacheck.cli.console import say
    from rmacheck.results.drafting import update_expectations
    from rmacheck.results.protection import check_output

    check_output(file)
    for line in update_expectations(_load(folder), file, prune=prune):
        say(line)


COMMANDS = [report, diff, expect]
