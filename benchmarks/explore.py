"""Measures `rmacheck explore` on the MPI of this environment, as a Markdown table. Run it on an idle machine."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext, suppress
from pathlib import Path

import click
import psutil


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.option("--seconds", default=600, help="The exploration's time limit.")
@click.option("--seed", default=1)
@click.option("--keep", type=click.Path(file_okay=False), help="A folder to keep the run in.")
@click.argument("more", nargs=-1, metavar="[OPTIONS OF EXPLORE]")
def main(seconds: int, seed: int, keep: str | None, more: tuple[str, ...]) -> None:
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        options = ["--seed", seed, "--time-limit", seconds, "--out", folder, *more]
        line, began, megabytes = [sys.executable, "-m", "rmacheck", "explore", *map(str, options)], time.monotonic(), 0
        process = psutil.Popen(line, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                megabytes = max(megabytes, process.memory_info().rss // 10**6)
            time.sleep(0.5)
        if process.returncode not in (0, 1):
            raise click.ClickException(f"{line} did not run to its end")
        whole = time.monotonic() - began
        header, findings = (json.loads(Path(folder, name).read_text()) for name in ("run.json", "findings.json"))
    spent, programs = header["seconds"], sum(header["totals"][each] for each in ("pass", "fail", "crash", "hang"))
    rows = {
        "Programs judged": f"{programs:,}, and {header['exploration']['avoided']:,} left out",
        "The whole command": f"{whole:.0f} s",
        "Programs a minute, over all of that": f"{60 * programs / whole:,.0f}",
        "Findings": f"{len(findings)}, {sum(each['confirmation'] == 'confirmed in C' for each in findings)} confirmed",
        **{f"Time spent {part}": f"{spent.get(part, 0):.0f} s" for part in ("shrinking", "generating", "validating")},
        "Most memory of the launcher": f"{megabytes} MB",
    }
    library = header["environment"]["library"]
    click.echo(f"| {seconds} s of `explore` | {library['name']} {library['version']} |\n|---|---|")
    for name, value in rows.items():
        click.echo(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
