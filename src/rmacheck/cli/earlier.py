"""The options that take cases and findings from a stored run."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rmacheck.cli.options import PATH, Command, Options, all_of, is_narrowed
from rmacheck.errors import InputError

if TYPE_CHECKING:
    from rmacheck.cases.case import Case
    from rmacheck.results.run import Finding, Run

RUNS = Path("reports", "out")
_KEY = re.compile(r"[\w-]+-[0-9a-f]{6}(-known)?", re.IGNORECASE)


def recalling() -> Callable[[Command], Command]:
    return all_of(
        click.option("--from", "earlier", type=PATH, metavar="RUN", help="Take what failed in this run."),
        click.option(
            "--finding", "key", metavar="KEY", help=f"Only this finding. [of the latest run in {RUNS} that has it]"
        ),
    )


def with_key_among(words: tuple[str, ...], options: Options) -> tuple[str, ...]:
    """A lone word that reads like a key stands for --finding. Returns the other words."""
    if len(words) == 1 and _KEY.fullmatch(words[0]) and not options["key"]:
        options["key"] = words[0]
        return ()
    return words


def _latest_with(key: str) -> Path:
    files = sorted(RUNS.glob("*/findings.json"), key=lambda path: -path.stat().st_mtime)
    if found := next((path for path in files if f'"key": "{key.casefold()}"'.encode() in path.read_bytes()), None):
        return found.parent
    raise InputError(f"no run in {RUNS} has the finding {key}. Name the run with --from.")


def recalled(options: Options) -> "tuple[Run, list[Finding]] | None":
    if not (options["earlier"] or options["key"]):
        return None
    from rmacheck.results.harm import by_harm
    from rmacheck.results.load import load_run
    from rmacheck.results.run import finding_named

    run = load_run(options["earlier"] or _latest_with(options["key"]))
    return run, [finding_named(run, options["key"])] if options["key"] else by_harm(run)


def failing_cases(run: "Run", findings: "list[Finding]", options: Options) -> "list[Case]":
    """With those that they held back, and, for a whole run, those that an uncharged death needs."""
    from rmacheck.cases.selection import in_run_order

    if is_narrowed(options):
        raise click.UsageError("--from and --finding choose the cases, so they take no pattern, filter or --cases.")
    ids = {case_id for finding in findings for case_id in finding.cases}
    ids |= {case_id for death in run.deaths if not options["key"] for case_id in death.get("needs") or [death["case"]]}
    cases = in_run_order(case for case, outcome in run.results if case.id in ids or outcome.get("cause") in ids)
    if not cases:
        raise InputError(f"nothing failed in {run.folder}.")
    return cases
