"""Times how soon `rmacheck explore` has found and shrunk each sequence fault. Prints a Markdown table."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from score import build_injector
from sequences import SEQUENCE_FAULTS

SECONDS = 20


def seconds_to_catch(name, seed, folder, injector):
    results = Path(folder, name, "results.jsonl")
    options = [f"--seed={seed}", f"--time-limit={SECONDS}", "--expect=known", "--no-confirm", "--out", results.parent]
    options += [f"--env=LD_PRELOAD={injector}", f"--env=RMACHECK_FAULT={name}"]
    began, ended = time.monotonic(), False
    with subprocess.Popen(
        [sys.executable, "-m", "rmacheck", "explore", *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while not ended:
            time.sleep(0.2)
            ended = process.poll() is not None
            if results.exists() and b'"expected":false' in results.read_bytes():
                process.terminate()
                return time.monotonic() - began
    return None


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SEQUENCE_FAULTS)), metavar="[FAULT]...")
@click.option("--seed", default=1)
def main(names, seed):
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        print("| Fault | Shrunk after |\n|---|--:|")
        for name in names or SEQUENCE_FAULTS:
            seconds = seconds_to_catch(name, seed, folder, injector)
            missed |= seconds is None
            print(f"| {name} | {f'{seconds:.0f} s' if seconds else 'missed'} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
