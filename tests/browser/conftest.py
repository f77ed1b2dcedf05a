import shutil
from functools import cache
from pathlib import Path

import pytest

from rmacheck.report.html import html_report
from rmacheck.results.load import load_run

RELEASED = Path(__file__).parents[1] / "released" / "format-1"


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture(scope="session")
def folders(recorded):
    """The runs of a name such as "mpich+openmpi"."""
    return lambda name: [RELEASED if part == "released" else recorded / part for part in name.split("+")]


@pytest.fixture(scope="session")
def reports(folders, tmp_path_factory):
    out = tmp_path_factory.mktemp("reports")

    @cache
    def report(name):
        (out / f"{name}.html").write_text(html_report(list(map(load_run, folders(name)))), encoding="utf-8")
        return out / f"{name}.html"

    return report


@pytest.fixture
def visit(browser, reports):
    """Opens a report. Any script error, console message or request for something else fails the test."""
    pages, complaints = [], []

    def opened(name, fragment="", **options):
        page, url = browser.new_page(offline=True, **options), reports(name).as_uri()
        pages.append(page)
        page.set_default_timeout(15000)
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or complaints.append(request.url))
        page.goto(url + fragment)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("body.ready")
        return page

    yield opened
    for page in pages:
        page.close()
    assert not complaints
