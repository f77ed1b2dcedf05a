"""Scores the programs suite against the faults that only a sequence can meet, on MPICH. Prints a Markdown table."""

import sys
import tempfile

import click
import yaml
from score import HERE, build_injector, new_failures, run_cases

from rmacheck.cases.selection import Selection, select

SEQUENCE_FAULTS = {fault["name"]: fault for fault in yaml.safe_load((HERE / "sequence_faults.yaml").read_text())}


def programs_that_catch(name, programs, folder, injector):
    """One kind of window is enough, and a fault that hangs a poll would cost a timeout on each."""
    run = run_cases([case for case in programs if case.axes.window in ("create", "")], folder, injector, [name])
    return sorted({result.case.axes.program for result in new_failures(run)})


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SEQUENCE_FAULTS)), metavar="[FAULT]...")
def main(names):
    programs, missed = select(Selection(filters={"suite": ["programs"]})), []
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        print("| Fault | Programs that fail |\n|---|---|")
        for name in names or SEQUENCE_FAULTS:
            caught = programs_that_catch(name, programs, folder, injector)
            missed += [name] * (not caught)
            print(f"| {name} | {', '.join(caught)} |", flush=True)
    print(f"\nMissed: {missed or 'none'}.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
