import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from storygate.report.files import write_reports
from tests.report import results


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page, which must load nothing else and log no error."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", events.append)
    page.on("pageerror", events.append)
    address = (tmp_path / "report.html").as_uri()

    def show(result):
        write_reports(result, tmp_path)
        page.goto(address)
        return page

    yield show
    page.close()
    assert events == [address]


def test_cases_are_worst_first_and_filter_by_axis_and_name(show):
    page = show(results.blocked())
    names = page.locator(".case:visible > summary > b")
    expect(names).to_have_text(["heron", "fox", "newt", "mole"])
    page.select_option("[name=axis]", "length_compliance")
    expect(names).to_have_text(["heron", "newt", "mole", "fox"])
    expect(page.locator(".case[open] .grades li:visible")).to_have_text(["length_compliance 5 Faultless."] * 2)
    page.fill("[name=case]", "MO")
    expect(names).to_have_text(["mole"])


def test_outputs_stand_side_by_side_in_light_and_dark(show):
    page = show(results.blocked())
    base, head = (output.bounding_box() for output in page.locator(".case[open] article").all())
    assert base["y"] == head["y"] and base["x"] + base["width"] < head["x"]
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 26)")


def test_the_chart_puts_each_delta_on_its_side_of_the_limit(show):
    result = results.blocked()
    past = show(result).eval_on_selector_all(
        "td.plot",
        "plots => plots.map(plot => plot.querySelector('circle').cx.baseVal.value"
        " < plot.querySelector('.limit').x1.baseVal.value)",
    )
    assert past == [axis.over_limit for axis in result.axes]


def test_foreign_text_stays_text(show):
    text = """'"></div></script><img src=x><script>console.log(1)</script>{{ 1 }}$style"""
    page = show(results.saying(text))
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    expect(page.locator(".text")).to_have_text([text] * 2)
