"""The commands that tell of cases and findings, and need no MPI."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from rmacheck.cli.earlier import failing_cases, recalled, recalling, with_key_among
from rmacheck.cli.options import PATH, selecting, selection_from
from rmacheck.files import write_whole


@click.command("list")
@selecting()
@recalling()
@click.option("--totals", is_flag=True, help="Only count the cases, by suite.")
def list_cases(totals: bool, **options: Any) -> None:
    """Print the ids of the selected cases, and count them."""
    from rmacheck.cases.selection import select
    from rmacheck.compile.script import check_own_scripts
    from rmacheck.report.wording import counted

    options["patterns"] = with_key_among(options["patterns"], options)
    earlier = recalled(options)
    cases = failing_cases(*earlier, options) if earlier else check_own_scripts(select(selection_from(options)))
    if not totals:
        click.echo("\n".join([case.id for case in cases]))
    by_suite = ", ".join(f"{number:,} {suite}" for suite, number in Counter([case.suite for case in cases]).items())
    click.echo(f"{counted(len(cases), 'case')}: {by_suite}", err=not totals)


@click.command()
@click.argument("words", nargs=-1, metavar="CASE_ID | KEY")
@recalling()
@click.option("--out", "-o", type=PATH, metavar="FILE", help="Write the program here instead of printing it.")
def repro(words: tuple[str, ...], out: Path | None, **options: Any) -> None:
    """Write a case, or a finding, as a C program."""
    from rmacheck.cases.selection import legal_case
    from rmacheck.emit.reproducer import reproducer
    from rmacheck.results.protection import check_output

    ids, earlier = with_key_among(words, options), recalled(options)
    if len(ids) + bool(options["key"]) != 1:
        raise click.UsageError("name one case by its id, or one finding by its key.")
    if earlier and not ids and earlier[1][0].source:
        source = earlier[1][0].source
    else:
        case_id = earlier[1][0].smallest if earlier and not ids else ids[0]
        source = reproducer(legal_case(case_id), name=out.stem if out else "repro")
    if out:
        check_output(out)
        write_whole(out, source)
    else:
        click.echo(source, nl=False)


@click.command()
@click.argument("words", nargs=-1, metavar="OP DATATYPE | CLAUSE | CASE_ID | FILE | KEY")
@recalling()
def explain(words: tuple[str, ...], **options: Any) -> None:
    """Say whether a pair, a case or a program is legal, why, and what is checked; or tell of a clause or a finding."""
    from rmacheck.cli.console import say
    from rmacheck.report.explaining import explain as explanation
    from rmacheck.report.finding_text import finding_lines

    question, earlier = " ".join(with_key_among(words, options)), recalled(options)
    told = (line for finding in earlier[1] for line in finding_lines(finding, earlier[0])) if earlier else ()
    for line in told if earlier and not question else explanation(question):
        say(line)


COMMANDS = [list_cases, repro, explain]
