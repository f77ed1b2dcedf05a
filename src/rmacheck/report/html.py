"""The HTML report: one file that needs no network, for one run or for several side by side."""

import shlex
from functools import cache

import jinja2
from markupsafe import Markup

from rmacheck.check.problem import FAILING, VERDICTS
from rmacheck.folders import REPORTS
from rmacheck.report import text
from rmacheck.report.html_clauses import citations, standings
from rmacheck.report.html_columns import Columns
from rmacheck.report.html_data import filter_choices, page_data
from rmacheck.report.html_overview import Overview, sentence_parts
from rmacheck.report.markdown import interpretations
from rmacheck.results.run import Run
from rmacheck.standard.tables import clauses

_FOLDER = REPORTS / "html"


def _as_text(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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
    environment.filters |= {"counted": text.counted, "number": "{:,}".format, "command": shlex.join}
    environment.globals |= {
        "asset": _asset,
        "clauses": clauses(),
        "interpretations": interpretations,
        "sentence_parts": sentence_parts,
        "opinions": text.SECOND_OPINIONS,
        "VERDICTS": VERDICTS,
        "FAILING": FAILING,
    }
    return environment.get_template("page.html.j2")


def html_report(runs: list[Run], notes: list[str] | None = None) -> str:
    """`notes` are plain sentences to show near the top."""
    overviews = [Overview(run, position if len(runs) > 1 else None) for position, run in enumerate(runs)]
    columns = Columns(runs)
    return _template().render(
        overviews=overviews,
        notes=notes or [],
        standings=[standings(columns, outcomes) for outcomes in columns.outcomes],
        citations=citations({run.edition for run in runs}),
        choices=filter_choices(columns),
        data=Markup(page_data(overviews, columns)),
        evidence=[Markup(outcomes.evidence) for outcomes in columns.outcomes],
    )
