import shutil
from contextlib import ExitStack
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from rmacheck.report.html import html_report
from rmacheck.results.load import load_run

RELEASED = Path(__file__).parents[1] / "released" / "format-1"
_visits = count()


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


@pytest.fixture(scope="session")
def tabs(browser):
    """A tab with scripts and one without. Tests share them, since opening one takes longer than most tests."""
    permissions = ["clipboard-read", "clipboard-write"]
    return cache(lambda scripts: browser.new_page(offline=True, java_script_enabled=scripts, permissions=permissions))


@pytest.fixture
def visit(tabs, reports):
    """Opens a report. Any script error, console message or request for something else fails the test."""
    complaints = []

    def note_request(request):
        if not (request.url.startswith("file:") and request.is_navigation_request()):
            note(request.url)

    def note(complaint):
        complaints.append(str(complaint))

    def opened(name, fragment="", *, width=1280, scripts=True, color_scheme="light"):
        page = tabs(scripts)
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(media="screen", color_scheme=color_scheme)
        for event, listener in {"pageerror": note, "console": note, "request": note_request}.items():
            page.on(event, listener)
            undo.callback(page.remove_listener, event, listener)
        # A new query makes it a new document, even where the last test left the same report.
        page.goto(f"{reports(name).as_uri()}?{next(_visits)}{fragment}")
        if scripts:
            page.wait_for_selector("body.ready")
        return page

    with ExitStack() as undo:
        yield opened
    assert not complaints
