"""The command that writes the generated files."""

import click

from rmacheck.files import write_whole


@click.command()
@click.option("--check", is_flag=True, help="Change nothing; status 1 if the generated files are stale.")
def generate(check: bool) -> int:
    """Write suites/ and the JSON Schemas from cases/ and generators/."""
    from rmacheck.emit.suites import generated_files, stale_files

    files = generated_files()
    stale = stale_files(files)
    for path in stale:
        if check:
            click.echo(f"{path} is stale. Run `rmacheck generate`.")
        elif path in files:
            write_whole(path, files[path])
            click.echo(f"wrote {path}")
        else:
            path.unlink()
            click.echo(f"removed {path}")
    if not stale:
        click.echo(f"All {len(files)} generated files are up to date.")
    return 1 if check and stale else 0


COMMANDS = [generate]
