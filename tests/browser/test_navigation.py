"""Addresses, Back and reload."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser

FINDING = "#finding-start-each-in-turn-a663c5"


def reload(page):
    page.reload()
    page.wait_for_selector("body.ready")


def test_back_past_a_closed_panel_returns_to_the_same_place_and_focus(visit):
    page = visit("mpich-quick")
    link = page.locator("#clause-WIN-ALIGN a.count").first
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    page.keyboard.press("Escape")
    page.dispatch_event("nav a[href='#environment']", "click")
    for is_open in (False, True, False):
        page.go_back()
        expect(page.locator("#cell")).to_be_visible(visible=is_open)
        page.wait_for_function("place => scrollY === place", arg=place)
    assert place > 1000
    expect(link).to_be_focused()


def test_back_and_reload_keep_the_filters_the_open_case_and_the_focus(visit):
    page = visit("mpich-quick", "#grid&window=create")
    page.click("#matching a")
    page.get_by_role("button", name="Show more").click()
    case = page.locator(".case").nth(60)
    case.locator("summary").click()
    link = case.get_by_role("link", name="WIN-FLAVORS")
    link.click()
    expect(page.locator("#clause-WIN-FLAVORS")).to_be_in_viewport()
    for step in (page.go_back, lambda: reload(page)):
        step()
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()
        expect(page.locator("[name=window]")).to_have_value("create")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("#grid&window=create$"))


def test_opening_a_finding_changes_the_address_and_back_closes_it(visit):
    page = visit("mpich-quick")
    page.click(f"{FINDING} .sentence")
    expect(page).to_have_url(re.compile(f"{FINDING}$"))
    reload(page)
    expect(page.locator(f"{FINDING} > dl")).to_be_visible()
    page.go_back()
    expect(page.locator(f"{FINDING} > dl")).to_be_hidden()
    page.press(f"{FINDING} > summary", "Enter")
    expect(page).to_have_url(re.compile(f"{FINDING}$"))
    page.press(f"{FINDING} > summary", "Enter")
    expect(page).to_have_url(re.compile("#findings$"))


def test_a_link_to_what_the_report_lacks_says_so(visit):
    page = visit("mpich-quick", "#finding-gone-123456")
    alert = page.get_by_role("alert")
    expect(alert).to_have_text("This report has no finding “gone-123456”.")
    expect(alert).to_be_in_viewport()
    for address, lacking in {
        "clause-NEW-RULE": "clause “NEW-RULE”",
        "cell-SUM-QUAD": "cell “SUM-QUAD”",
        "grid&window=heap": "window “heap”",
        "cell-SUM-INT&colour=red": "filter “colour”",
        "cases&reason=99": "reason “99”",
        "cases&effect=length": "effect “length”",
        "cases&gate=constructor": "gate “constructor”",
        "cases&rarity=7": "rarity “7”",
        "cases&least=few": "count “few”",
        "cases&passes=B": "run “B”",
        "cases&id=values/nothing": "case “values/nothing”",
    }.items():
        page.evaluate("address => location.hash = address", address)
        expect(alert).to_have_text(f"This report has no {lacking}.")
        assert not re.search("undefined|NaN", page.text_content("#cell") + page.text_content("#matching"))
    page.evaluate("location.hash = 'grid'")
    expect(alert).to_have_count(0)
