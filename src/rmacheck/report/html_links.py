"""Links that open a list of cases. reports/html/address.js reads them."""

from urllib.parse import quote, urlencode

from markupsafe import Markup, escape

from rmacheck.report.phrases import Cases, Phrase
from rmacheck.report.wording import printable


def cases_address(filters: dict[str, str | int]) -> str:
    given = {name: printable(str(value)) for name, value in filters.items() if value != ""}
    return f"#cases&{urlencode(given, safe='/=,', quote_via=quote)}"


def linked(phrase: Phrase, letter: str = "") -> Markup:
    """The phrase as HTML. A count whose filters name no run links to the cases of the run `letter`."""

    def piece(part: str | Cases) -> Markup:
        if isinstance(part, str) or not part.number:
            return escape(printable(str(part)))
        return Markup('<a class="count" href="{}">{}</a>').format(cases_address({"run": letter} | part.filters), part)

    return Markup().join(map(piece, phrase))


def count_link(number: int, noun: str = "", /, **filters: str | int) -> Markup:
    return linked([Cases(number, filters, noun)])
