"""The command that joins shards."""

from pathlib import Path

import click

from rmacheck.cli.options import PATH
from rmacheck.cli.running import requiring, strictly
from rmacheck.errors import InputError


@click.command()
@click.argument("folders", nargs=-1, required=True, type=PATH, metavar="RUN...")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The whole run's folder.")
@strictly
@requiring
def merge(folders: tuple[Path, ...], out: Path, strict: bool, require: tuple[str, ...]) -> int:
    """Make one run of the parts that `run --shard` wrote. The status is that of the whole run."""
    from rmacheck.cli.console import say
    from rmacheck.report.publish import write_findings
    from rmacheck.report.text import closing_lines
    from rmacheck.results.gate import exit_status, mostly_unjudged
    from rmacheck.results.load import load_run
    from rmacheck.results.merging import merged
    from rmacheck.results.store import RunWriter
    from rmacheck.standard.tables import suite_name

    required, parts = list(map(suite_name, require)), list(map(load_run, folders))
    if out.resolve() in [part.folder.resolve() for part in parts]:
        raise InputError(f"{out} is one of the shards. Name a new folder.")
    run = merged(parts)
    with RunWriter(out) as writer:
        writer.replace_with(run)
        write_findings(writer, [finding for finding in run.findings if not finding.source], None)
    for line in (*closing_lines(run), *mostly_unjudged(run, required), f"Report: {out / 'report.html'}"):
        say(line)
    return exit_status(run, strict=strict, required=required)


COMMANDS = [merge]
