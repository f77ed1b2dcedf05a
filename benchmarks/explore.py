"""Measures `rmacheck explore` on the MPI of this environment, as a Markdown table. Run it on an idle machine."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

SAMPLES = 4


@click.command()
@click.option("--seconds", default=60, help="The exploration's time limit.")
@click.option("--seed", default=1)
def main(seconds: int, seed: int) -> None:
    """Explores round the library's known faults, so that the time goes to programs and not to shrinking."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--seed", seed, "--time-limit", seconds, "--expect", "known", "--no-confirm", "--out", folder]
        line = [sys.executable, "-m", "rmacheck", "explore", *map(str, options)]
        process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        megabytes = []
        for _ in range(SAMPLES):
            time.sleep(0.98 * seconds / SAMPLES)
            megabytes.append(process.memory_info().rss / 1e6)
        if process.wait() not in (0, 1):
            raise click.ClickException(f"{line} did not run to its end")
        header = json.loads(Path(folder, "run.json").read_text())
    spent, programs = header["seconds"], header["selection"]["cases"]
    searching = spent["launches"] - spent.get("shrinking", 0)
    rows = {
        "Programs run": f"{programs:,}, and {header['exploration']['avoided']:,} left out",
        "Time spent shrinking": f"{spent.get('shrinking', 0):.1f} s",
        "Programs a second, in the rest": f"{programs / searching:.0f}",
        "Share of generating": f"{spent['generating'] / searching:.0%}",
        "Share of steering round faults, and of coverage": f"{spent['steering'] / searching:.0%}",
        "Share of validating": f"{spent['validating'] / searching:.0%}",
        "Memory of the launcher, after each quarter": ", ".join(f"{each:.0f} MB" for each in megabytes),
    }
    library = header["environment"]["library"]
    click.echo(f"| {seconds} s of `explore` | {library['name']} {library['version']} |\n|---|---|")
    for name, value in rows.items():
        click.echo(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
