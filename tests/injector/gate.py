"""Shows that no injected fault leaves a run green, on the MPI of this environment. Prints a Markdown table.

Each fault runs under the shipped expectations, and under DRAFT, which `rmacheck expect` made of a run of quick.
It gets a sample of the cases that could meet it, and all of them if the sample is green.
"""

import sys
import tempfile
from pathlib import Path

import click
import yaml
from score import FAULTS, HERE, Silence, build_injector, within_reach

from rmacheck.cases.conditions import parse_conditions
from rmacheck.cases.selection import Selection, select
from rmacheck.errors import RunError
from rmacheck.launch.probing import MpiUnderTest
from rmacheck.launch.running import RunPlan, carry_out
from rmacheck.launch.stopping import Stop
from rmacheck.results.gate import exit_status

GATE_FAULTS = {fault["name"]: fault for fault in yaml.safe_load((HERE / "gate_faults.yaml").read_text())}
SAMPLE, SAMPLE_OF_DEADLY = 60, 2


def cases_for(name, quick):
    if name in FAULTS:
        return within_reach(FAULTS[name], quick)
    return list(filter(parse_conditions(HERE / "gate_faults.yaml", GATE_FAULTS[name]["condition"]).match, quick))


def attempts(name, cases):
    if name in GATE_FAULTS:
        return [cases]
    size = SAMPLE_OF_DEADLY if FAULTS[name]["kind"] in ("crash", "hang") else SAMPLE
    return [cases[:: len(cases) // size], cases] if len(cases) >= 2 * size else [cases]


def run_with(name, cases, expect, folder, injector, timeout=5):
    mpi = MpiUnderTest(settings={"LD_PRELOAD": str(injector), "RMACHECK_FAULT": name}, timeout=timeout)
    plan = RunPlan(Selection(), cases, mpi, Path(folder, "run"), str(expect), confirm=False)
    return carry_out(plan, Stop(), Silence())


def status_with(name, cases, *where):
    try:
        for some in attempts(name, cases):
            if status := exit_status(run_with(name, some, *where, timeout=2)):
                return status
    except RunError as error:
        return error.status
    return 0


@click.command(help=__doc__)
@click.argument("draft", type=click.Path(exists=True))
@click.argument("names", nargs=-1, type=click.Choice([*FAULTS, *GATE_FAULTS]), metavar="[FAULT]...")
def main(draft, names):
    quick, green = select(Selection()), []
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        print("| Fault | Status under `known` | Under the draft |\n|---|--:|--:|")
        for name in names or [*FAULTS, *GATE_FAULTS]:
            cases = cases_for(name, quick)
            statuses = [status_with(name, cases, expect, folder, injector) for expect in ("known", draft)]
            green += [name] * (0 in statuses)
            print(f"| {name} | {statuses[0]} | {statuses[1]} |", flush=True)
    print(f"\nGreen: {', '.join(green) or 'none'}.")
    sys.exit(bool(green))


if __name__ == "__main__":
    main()
