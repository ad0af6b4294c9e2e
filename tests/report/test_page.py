"""report.html in a real browser, opened from a file."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from storygate.report.files import write_reports
from storygate.result import CaseScores
from tests.report import results

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 844}
NAMES = ".case:visible > summary > b"
PAIR = ".case[open] .first article"
RED = ("rgb(192, 38, 45)", "rgb(253, 236, 235)")
at_both_widths = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page, which must load nothing else and log no error."""
    pages, events = [], []
    address = (tmp_path / "report.html").as_uri()

    def show(result, screen=DESKTOP, scripts=True):
        write_reports(result, tmp_path, results.LINKS)
        pages.append(page := browser.new_page(viewport=screen, java_script_enabled=scripts))
        page.on("request", lambda request: events.append(request.url.partition("#")[0]))
        page.on("console", events.append)
        page.on("pageerror", events.append)
        page.goto(address)
        return page

    yield show
    for page in pages:
        page.close()
    assert set(events) == {address}


def red_elements(page):
    return page.evaluate(
        """reds => [...document.querySelectorAll("main *")].filter(element => {
            const style = getComputedStyle(element);
            return [style.color, style.backgroundColor, style.fill, style.stroke].some(colour => reds.includes(colour));
        }).length""",
        list(RED),
    )


def test_a_block_shows_its_cause_and_what_to_do(show):
    page = show(results.blamed())
    expect(page.locator("header + p")).to_contain_text("story.md line 4, calm is back at 4.90")
    expect(page.locator(".cause + .diff ins")).to_have_text("scary")
    steps = page.locator(".next-steps pre:visible")
    expect(steps).to_contain_text(["git apply fix.patch", "storygate check", "gh workflow run", "waive calm"])


def test_an_error_puts_its_case_first_with_its_reason_once(show):
    page = show(results.case_error())
    expect(page.locator(".next-steps")).to_contain_text("Outputs failed only at head, in mole.")
    expect(page.locator(NAMES).first).to_have_text("mole")
    expect(page.locator(".case[open] .callout")).to_have_text(["Not scored at head: the output was empty."])
    assert "8 " not in page.locator("main > .callout").inner_text()


@at_both_widths
def test_one_axis_shows_on_every_case_worst_first_from_the_top(show, screen):
    page = show(results.many_samples(), screen)
    expect(page.locator(NAMES)).to_have_text(["heron", "fox", "newt", "mole"])
    page.locator(".case").last.scroll_into_view_if_needed()
    page.select_option("[name=axis]", "length_compliance")
    expect(page.locator(NAMES)).to_have_text(["mole", "heron", "newt", "fox"])
    scores = ["4 → 4", "5 → 5", "5 → 5", "4 → 5"]
    expect(page.locator(".chip:visible")).to_have_text([f"length_compliance {score}" for score in scores])
    assert 52 < page.locator(".case[open]").bounding_box()["y"] < 150


def test_the_pair_is_heads_lowest_and_bases_typical_on_the_axis_in_view(show):
    page = show(results.many_samples())
    expect(page.locator(f"{PAIR} h3")).to_have_text(["Base · typical output", "Head · lowest output"])
    expect(page.locator(f"{PAIR} .grade b")).to_have_text(["originality: 4.", "originality: 1."])
    expect(page.locator(f"{PAIR} .text")).to_contain_text(["base-heron-2", "head-heron-4"])
    page.select_option("[name=axis]", "wit")
    page.click(".case[data-case=newt] > summary")
    for case in ("fox", "newt"):
        pair = page.locator(f".case[data-case={case}] .first")
        expect(pair.locator(".grade b")).to_have_text(["wit: 3.", "wit: 1."])
        expect(pair.locator(".text").last).to_contain_text(f"head-{case}-5")
    assert page.locator(".case[data-case=fox] .others article").count() == 10


def test_the_address_keeps_the_view(show):
    page = show(results.many_samples())
    assert "#" not in page.url
    page.select_option("[name=axis]", "wit")
    page.fill("[name=find]", "E")
    page.click(".case[data-case=newt] > summary")
    page.wait_for_function("() => location.hash === '#axis=wit&find=E&case=heron&case=newt'")
    page.reload()
    expect(page.locator(NAMES)).to_have_text(["heron", "mole", "newt"])
    expect(page.locator(".case[open] > summary > b")).to_have_text(["heron", "newt"])
    expect(page.locator("[name=axis]")).to_have_value("wit")
    expect(page.locator(f"{PAIR} .grade b")).to_contain_text(["wit"] * 4)


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no_scripts"])
def test_a_case_name_links_to_its_outputs(show, scripts):
    name = "newt & söhne #2+"
    result = results.many_samples()
    result = result.model_validate_json(result.model_dump_json().replace('"newt"', f'"{name}"'))
    page = show(result, scripts=scripts)
    if scripts:
        page.fill("[name=find]", "fox")  # which hides the link's case
    page.get_by_role("link", name=name).click()
    case = page.locator(".case", has_text=name)
    expect(case.locator(".first h3").first).to_be_in_viewport()
    expect(case.locator("> summary")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("make", [results.many_samples, results.expected, results.bake_off, results.error])
def test_nothing_is_wider_than_a_phone(show, make):
    page = show(make(), PHONE)
    page.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    widths = page.eval_on_selector_all("html, .scroll", "boxes => boxes.map(box => box.scrollWidth)")
    assert max(widths) <= PHONE["width"]


def test_a_phone_shows_delta_and_status_and_a_labelled_pair_on_one_screen(show):
    page = show(results.many_samples(), PHONE)
    for label in ("Delta", "Status"):
        expect(page.locator(f".regressed [data-label={label}]")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="heron").first.click()
    for part in (*page.locator(f"{PAIR} h3").all(), *page.locator(f"{PAIR} .text").all()):
        expect(part).to_be_in_viewport()


def test_outputs_stand_side_by_side_in_light_and_dark(show):
    page = show(results.many_samples())
    base, head = (output.bounding_box() for output in page.locator(f"{PAIR} .text").all())
    assert base["y"] == head["y"] and base["x"] + base["width"] < head["x"]
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 26)")


def test_a_bake_off_names_each_generators_score_and_marks_the_best(show):
    page = show(results.bake_off())
    expect(page.locator(".bake-off tbody tr").first.locator("td")).to_have_text(
        ["originality", "2.25 (−1.50 ±1.39)", "★ 3.75"]
    )
    page.select_option("[name=axis]", "originality")
    expect(page.locator(".case[open] .chip:visible")).to_have_text(
        ["openai/gpt-5.4-mini: 1", "mistral/mistral-small: 4 ★ best by 3.00"]
    )
    expect(page.locator(f"{PAIR} h3")).to_contain_text(["openai/gpt-5.4-mini", "mistral/mistral-small"])


def test_only_what_blocks_is_red(show):
    assert red_elements(show(results.passed())) == 0
    page = show(results.blocked())
    assert red_elements(page) > 0
    expect(page.locator(".chip.bad:visible")).to_contain_text(["originality"] * 3)


def test_the_changed_words_of_the_prompt_are_marked(show):
    result = results.passed()
    filler = "Stay on the path. " * 500
    result.prompt_diff = f"@@ -1 +1 @@\n-{filler}Keep it gentle. {filler}\n+{filler}Keep it very scary. {filler}"
    page = show(result)
    expect(page.locator(".diff del")).to_have_text(["gentle"])
    expect(page.locator(".diff ins")).to_have_text(["very scary"])
    assert page.eval_on_selector(".diff", "diff => diff.scrollHeight === diff.clientHeight")


def test_variety_says_whether_it_gates_and_how_many_cases_were_read(show):
    result = results.samey()
    del result.variety.head.openings["newt"]
    scope = "The judge read the openings of 3 of 4 cases."
    expect(show(result).locator(".scope")).to_have_text(f"Variety informs, and does not gate. {scope}")
    result.axes.append(results.axis("variety", 4, 3, kind="variety", max_drop=1.5))
    expect(show(result).locator(".scope")).to_have_text(f"Variety gates, with a limit of 1.5. {scope}")


def test_tool_calls_and_the_whole_trace_are_shown_with_reasoning_folded(show):
    result = results.expected()
    page = show(result)
    expect(page.locator(".failing td")).to_contain_text(["fox", "Where is order A1?", "cancel_order", "on its way"])
    head = page.locator(PAIR).last
    expect(head.locator(".calls code")).to_have_text(['find_order({"id": "A1"})', 'cancel_order({"id": "A1"})'])
    head.locator(".trace > summary").click()
    steps = result.outputs[4].trace
    expect(head.locator(".step:visible")).to_have_text([step.text for step in steps if step.kind != "reasoning"])
    head.get_by_text("Reasoning, never graded").click()
    expect(head.locator(".step:visible")).to_have_text([step.text for step in steps])


def test_an_unreached_case_comes_last_and_says_so(show):
    result = results.expected()
    result.axes[0].cases["newt"] = CaseScores(base=5, head=1)
    page = show(result)
    expect(page.locator(NAMES).last).to_have_text("newt")
    expect(page.locator(".case").last.locator(".chip:visible")).to_have_text(["not reached by this change"])


@at_both_widths
def test_the_keyboard_goes_in_reading_order_and_focus_is_never_hidden(show, screen):
    page = show(results.many_samples(), screen)
    page.select_option("[name=axis]", "wit")
    page.click(".case[open] .others > summary")
    page.locator("[name=find]").focus()
    focused = """() => {
        const element = document.activeElement, box = element.getBoundingClientRect();
        const card = (element.closest("article") ?? element).getBoundingClientRect();
        const bar = document.getElementById("filters").getBoundingClientRect().bottom;
        const clear = box.top >= bar - 1 || box.height > innerHeight - bar - 30;
        return {
            seen: clear && box.top < innerHeight && getComputedStyle(element).outlineStyle !== "none",
            place: [Math.round(card.top + scrollY), card.left],
        };
    }"""
    stops = {"Tab": [], "Shift+Tab": []}
    for key, presses in (("Tab", 16), ("Shift+Tab", 15)):
        for _ in range(presses):
            page.keyboard.press(key)
            stops[key].append(page.evaluate(focused))
    assert all(stop["seen"] for stop in stops["Tab"] + stops["Shift+Tab"])
    places = [stop["place"] for stop in stops["Tab"]]
    assert places == sorted(places)


@at_both_widths
def test_print_clips_no_story(show, screen):
    page = show(results.many_samples(), screen)
    page.click(".case[open] .others > summary")
    clipped = "boxes => boxes.filter(box => box.scrollHeight > box.clientHeight + 1).length"
    assert page.eval_on_selector_all(".case[open] .graded", clipped) > 0
    page.emulate_media(media="print")
    assert page.eval_on_selector_all(".case[open] .graded", clipped) == 0


def test_arabic_that_starts_with_a_latin_name_runs_from_the_right(show):
    result = results.floor()
    for output in result.outputs:
        output.text = "Pip كان أرنباً صغيراً\n\nThe end, said بيب to us."
    lines = show(result).locator(PAIR).first.locator(".text > div")
    first_word_is_rightmost = """line => {
        const [first, whole] = [new Range(), new Range()];
        first.setStart(line.firstChild, 0), first.setEnd(line.firstChild, 3), whole.selectNode(line.firstChild);
        return Math.abs(first.getBoundingClientRect().right - whole.getBoundingClientRect().right) < 1;
    }"""
    assert [line.evaluate(first_word_is_rightmost) for line in lines.all()] == [True, False]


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
    expect(page.locator(".step")).to_have_text([text] * 2)
