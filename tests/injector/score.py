"""Scores the quick profile against the injected faults, on MPICH. Prints a Markdown table.

One whole run with the injector loaded and no fault on is the baseline. For each fault, only the cases of quick that
could meet it run again, and take their places in the baseline before findings are drawn.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click
import yaml

from rmacheck.cases.conditions import parse_conditions
from rmacheck.cases.features import axes_features
from rmacheck.cases.selection import Selection, select
from rmacheck.check.problem import FAILING
from rmacheck.diagnose.running import diagnose_failures
from rmacheck.launch.installation import find_installation
from rmacheck.launch.probing import MpiUnderTest
from rmacheck.launch.running import RunPlan, carry_out
from rmacheck.launch.stopping import Stop
from rmacheck.results.findings import find
from rmacheck.results.run import Result, Run

HERE = Path(__file__).parent
FAULTS = {fault["name"]: fault for fault in yaml.safe_load((HERE / "faults.yaml").read_text())}


class Silence:
    def starting(self, setup, run, cases):
        pass

    def progress(self, run):
        pass

    def note(self, text):
        pass

    doing = note


def build_injector(folder):
    library = Path(folder, "libinjector.so")
    compiler = find_installation(None, None, {}).compiler
    flags = ["-shared", "-fPIC", "-O1", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*compiler, *flags, *sorted(HERE.glob("*.c")), "-o", library], check=True)
    return library


def within_reach(fault, cases):
    """The cases that could meet the fault. A race or an ordering case makes other calls than its own, too."""
    condition = fault["condition"]
    of_any = {key: condition[key] for key in ("datatype", "window", "target", "count") if key in condition}
    of_single = of_any | {key: condition[key] for key in ("op", "call") if key in condition}
    if fault["racy"]:
        of_any |= {"op": condition["op"]} if "NO_OP" not in condition.get("op", ["NO_OP"]) else {}
    mixed, single = (parse_conditions(HERE / "faults.yaml", node) for node in (of_any, of_single))
    suites = ["ordering"] if fault["kind"] == "order" else ["atomicity"] if fault["racy"] else None
    return [
        case
        for case in cases
        if not case.axes.program
        and (case.suite in suites and mixed.match(case) if suites else case.suite != "open" and single.match(case))
        and ("layout" not in condition or axes_features(case.axes)["noncontiguous"])
        and ("entry" not in condition or case.axes.entry == "int" or case.axes.target == "proc_null")
    ]


def run_cases(cases, folder, injector=None, faults=(), *, timeout=5, diagnosing=False):
    settings = {"LD_PRELOAD": str(injector), "RMACHECK_FAULT": ",".join(faults)} if injector else {}
    mpi = MpiUnderTest(settings=settings, timeout=timeout)
    plan = RunPlan(Selection(), cases, mpi, Path(folder, "run"), "known", confirm=False)
    plan.diagnose = diagnose_failures if diagnosing else None
    run = carry_out(plan, Stop(), Silence())
    if run.header["stopped"] or run.header["totals"]["error"]:
        raise click.ClickException(f"the run with {faults} broke: {run.header['stopped'] or 'a case has an error'}")
    return run


def new_failures(run):
    return [result for result in run.results if result.verdict in FAILING and not result.outcome["expected"]]


def new_findings(baseline, run):
    replaced = dict(baseline.results) | dict(run.results)
    whole = Run(run.header, [Result(*result) for result in replaced.items()])
    return [finding for finding in find(whole) if not finding.expected]


def cited(fault, run):
    """The right clause that its failures cite most, if any does."""
    clauses = Counter(result.outcome["clause"] for result in new_failures(run))
    return next((clause for clause, _ in clauses.most_common() if clause in fault["clauses"]), None)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(FAULTS)), metavar="[FAULT]...")
@click.option("--racy", type=int, metavar="N", help="Only run each racy fault N times, and count the catches.")
def main(names, racy):
    faults, quick, missed = [FAULTS[name] for name in names or FAULTS], select(Selection()), []
    with tempfile.TemporaryDirectory() as folder:
        injector = build_injector(folder)
        if racy:
            print("| Racy fault | Caught |\n|---|---|")
            for fault in (fault for fault in faults if fault["racy"]):
                runs = (run_cases(within_reach(fault, quick), folder, injector, [fault["name"]]) for _ in range(racy))
                caught = sum(bool(cited(fault, run)) for run in runs)
                missed += [fault["name"]] * (caught < 0.95 * racy)
                print(f"| {fault['name']} | {caught} of {racy} |", flush=True)
            sys.exit(bool(missed))
        baseline = run_cases(quick, folder, injector)
        print(f"With no fault on: {baseline.header['unexpected']} unexpected; {baseline.header['totals']}\n")
        print("| Fault | Failing cases | Clause | Findings |\n|---|--:|---|---|")
        for fault in faults:
            run = run_cases(within_reach(fault, quick), folder, injector, [fault["name"]])
            sentences = "<br>".join(finding.sentence for finding in new_findings(baseline, run))
            missed += [fault["name"]] * (not cited(fault, run))
            print(f"| {fault['name']} | {len(new_failures(run))} | {cited(fault, run)} | {sentences} |", flush=True)
    print(f"\nCaught with the right clause: {len(faults) - len(missed)} of {len(faults)}. Missed: {missed or 'none'}.")
    sys.exit(bool(missed or baseline.header["unexpected"]))


if __name__ == "__main__":
    main()
