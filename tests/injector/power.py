"""Measures the power of quick's races: how often they catch a plain read-modify-write of one operator on one type.

For each family of operators and each width, it takes the pair that has the fewest races. On MPICH.
"""

import sys
import tempfile
from collections import Counter, defaultdict

import click
from score import FAULTS, build_injector, new_failures, run_cases, within_reach

from rmacheck.cases.features import features
from rmacheck.cases.selection import Selection, in_run_order, select
from rmacheck.standard.tables import DATATYPES

FAULT = "every_update_unlocked"


def least_raced(quick):
    """By family and width, the races of one pair."""
    by_pair = defaultdict(list)
    for case in within_reach(FAULTS[FAULT], quick):
        if not DATATYPES[case.datatype].optional and not case.axes.threaded:
            by_pair[case.op, case.datatype].append(case)
    chosen = {}
    for cases in sorted(by_pair.values(), key=len):
        about = features(cases[0])
        # A store of up to one word is atomic, so it is a fault only in a call that fetches.
        if about["family"] != "replace" or any(features(case)["fetches"] for case in cases):
            chosen.setdefault((about["family"], about["size"]), cases)
    return chosen


def caught(chosen, folder, injector):
    run = run_cases(in_run_order(case for cases in chosen.values() for case in cases), folder, injector, [FAULT])
    failed = {result.case for result in new_failures(run)}
    return {kind for kind, cases in chosen.items() if failed.intersection(cases)}


@click.command(help=__doc__)
@click.option("--runs", default=20)
def main(runs):
    chosen = least_raced(select(Selection()))
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        catches = Counter(kind for _ in range(runs) for kind in caught(chosen, folder, injector))
    print("| Family | Bytes | Pair | Races | Caught |\n|---|--:|---|--:|--:|")
    for (family, size), cases in sorted(chosen.items()):
        pair = f"{cases[0].op or 'swap'} on {cases[0].datatype}"
        print(f"| {family} | {size} | {pair} | {len(cases)} | {catches[family, size]} of {runs} |")
    sys.exit(any(catches[kind] < runs for kind in chosen))


if __name__ == "__main__":
    main()
