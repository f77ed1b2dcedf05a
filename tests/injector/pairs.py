"""Turns on two injected faults at once, on MPICH, and counts the new findings. Prints a Markdown table."""

import random
import sys
import tempfile

import click
from score import FAULTS, build_injector, run_cases, within_reach

from rmacheck.cases.selection import Selection, in_run_order, select

SAMPLE, SAMPLE_OF_DEADLY = 250, 6


def some_cases(fault, quick):
    cases = within_reach(fault, quick)
    return cases[:: 1 + len(cases) // (SAMPLE_OF_DEADLY if fault["kind"] in ("crash", "hang") else SAMPLE)]


@click.command(help=__doc__)
@click.option("--pairs", default=30)
@click.option("--seed", default=1)
def main(pairs, seed):
    chance, quick, right = random.Random(seed), select(Selection()), 0
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        print("| Faults | Findings |\n|---|---|")
        for names in (chance.sample(sorted(FAULTS), 2) for _ in range(pairs)):
            cases = in_run_order(case for name in names for case in some_cases(FAULTS[name], quick))
            run = run_cases(cases, folder, injector, names, diagnosing=True)
            titles = [finding.title for finding in run.findings if not finding.expected]
            right += len(titles) == 2
            print(f"| {', '.join(names)} | {len(titles)}: {'<br>'.join(titles)} |", flush=True)
    print(f"\nTwo findings for {right} of {pairs} pairs.")
    sys.exit(right < 0.9 * pairs)


if __name__ == "__main__":
    main()
