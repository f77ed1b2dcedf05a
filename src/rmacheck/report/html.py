"""The HTML report: one file that needs no network, for one run or for several side by side."""

import shlex
from functools import cache

import jinja2
from markupsafe import Markup

from rmacheck.check.problem import VERDICTS
from rmacheck.folders import REPORTS
from rmacheck.report import advice, text
from rmacheck.report.application import application_answers
from rmacheck.report.html_clauses import citations, differing_clauses, standings
from rmacheck.report.html_columns import Columns
from rmacheck.report.html_data import filter_choices, page_data
from rmacheck.report.html_links import cases_address, count_link, linked
from rmacheck.report.html_overview import Overview
from rmacheck.report.recommendation import Recommendation, letter
from rmacheck.report.wording import counted, printable
from rmacheck.results import harm, preference
from rmacheck.results.rerunning import withheld_settings
from rmacheck.results.run import Run
from rmacheck.standard.tables import clauses

_FOLDER = REPORTS / "html"


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> Markup:
    return Markup((_FOLDER / name).read_text(encoding="utf-8"))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.ChainableUndefined,  # a damaged run's header lacks most keys
        optimized=False,  # folding constants costs more than one rendering saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "number": "{:,}".format, "command": shlex.join, "linked": linked}
    environment.globals |= {
        "asset": _asset,
        "clauses": clauses(),
        "advice": advice,
        "application_answers": application_answers,
        "count": count_link,
        "cases_address": cases_address,
        "withheld_settings": withheld_settings,
        "RANKING": harm.RANKING,
        "PREFERRING": preference.PREFERRING,
        "opinions": text.SECOND_OPINIONS,
        "VERDICTS": VERDICTS,
    }
    return environment.get_template("page.html.j2")


def html_report(runs: list[Run], notes: list[str] | None = None) -> str:
    """`notes` are plain sentences to show near the top."""
    several = len(runs) > 1
    overviews = [Overview(run, letter(position) if several else "") for position, run in enumerate(runs)]
    columns = Columns(overviews)
    by_run = [standings(overview, columns, outcomes) for overview, outcomes in zip(overviews, columns.outcomes)]
    return _template().render(
        overviews=overviews,
        notes=notes or [],
        recommendation=Recommendation(runs) if several else None,
        standings=by_run,
        differing=differing_clauses(by_run, columns),
        citations=citations({run.edition for run in runs}),
        choices=filter_choices(columns),
        data=Markup(page_data(overviews, columns)),
        evidence=[Markup(outcomes.evidence) for outcomes in columns.outcomes],
    )
