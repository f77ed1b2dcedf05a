"""Markdown: a bug report for each finding, a summary for a job page, and a page of findings."""

import re
from functools import cache
from typing import Any

import jinja2

from rmacheck.folders import REPORTS
from rmacheck.report import text
from rmacheck.report.advice import best_first, workaround_in_words
from rmacheck.report.finding_text import controls_in_words, example_of, interpretations, stack_lines, values_in_words
from rmacheck.report.wording import counted, printable
from rmacheck.results.gate import stale_entries
from rmacheck.results.harm import by_harm
from rmacheck.results.rerunning import rerun_command, withheld_settings
from rmacheck.results.run import Finding, Run
from rmacheck.results.settings import effective_settings
from rmacheck.standard.tables import clauses


def escaped(words: object) -> str:
    """One line in which nothing is markup. An underscore inside a word is none."""
    line = " ".join(printable(str(words)).split())
    return re.sub(r"[\\`*\[\]<>|&~$@#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", lambda found: f"\\{found[0]}", line)


def fenced(words: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", words))])
    return f"{fence}{language}\n{printable(words).strip()}\n{fence}"


@cache
def _environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(REPORTS / "markdown"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {"text": escaped, "fenced": fenced, "example": text.describe_example, "counted": counted}
    made.filters |= {"workaround": workaround_in_words, "controls": controls_in_words, "best_first": best_first}
    made.filters |= {"shown": example_of, "stack_lines": stack_lines}
    return made


def _render(name: str, run: Run, **values: Any) -> str:
    shared = {"clauses": clauses(), "interpretations": interpretations, "values_in_words": values_in_words}
    return _environment().get_template(name).render(run=run, **shared, **values)


def bug_report(finding: Finding, run: Run) -> str:
    return _render(
        "bug_report.md.j2",
        run,
        finding=finding,
        settings=effective_settings(run.environment),
        rerun=rerun_command(run, example_of(finding)[0]),
        withheld=withheld_settings(run),
    )


def summary(run: Run) -> str:
    notes = [*text.gap_lines(run), *text.untested_fortran(run), *text.expectation_warnings(run)]
    return _render(
        "summary.md.j2",
        run,
        findings=by_harm(run),
        headline=text.headline(run),
        totals=text.totals_line(run),
        stale=stale_entries(run),
        notes=notes,
    )


def findings_page(run: Run) -> str:
    return _render(
        "findings.md.j2", run, findings=by_harm(run), headline=text.headline(run), totals=text.totals_line(run)
    )
