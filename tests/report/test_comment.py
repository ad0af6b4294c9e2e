import os
import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path

import pytest
from cmarkgfm.cmark import Options, github_flavored_markdown_to_html
from hypothesis import example, given, settings
from hypothesis import strategies as st

from storygate.decide.waivers import apply_waivers, grant
from storygate.report.comment import render_comment, restate_comment
from storygate.report.document import render_document
from storygate.report.figures import figures, money
from storygate.report.summary import summary_part
from storygate.report.verdict import headline
from storygate.result import Notice
from tests.report import results
from tests.report.results import LINKS

GOLDEN = Path(__file__).with_name("golden")


def assert_golden(name, text):
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text)
    assert text == (GOLDEN / name).read_text(), "If the change is intended, run with UPDATE_GOLDEN=1"


class Rendered(HTMLParser):
    """Markdown as GitHub renders it: its layout, and the text in which GitHub then looks for mentions."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.live, self.in_code = [], "", 0
        self.feed(github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.in_code += tag == "code"
        if tag != "code":
            self.tags.append(tag)

    def handle_endtag(self, tag):
        self.in_code -= tag == "code"

    def handle_data(self, data):
        self.live += " " if self.in_code else data


@pytest.mark.parametrize("make", results.EVERY)
def test_each_comment_matches_its_golden_file(make):
    assert_golden(f"{make.__name__}.md", render_comment(make(), LINKS))


def test_the_report_of_an_evaluation_matches_its_golden_file():
    assert_golden("evaluation-report.md", "".join(render_document(results.evaluation(), LINKS)))


PIECES = [
    *["@octocat", "#12", "GH-12", "https://a.example/x", "www.a.example", "a@b.example", "deadbeef12", ":tada:"],
    *["![x](y)", "[x]: y", "<img src=x>", "</details>", "<!--", "-->", "<!-- facts -->", "&#64;me", "$x$", "~~x~~"],
    *["`", "``", "```", "`" * 300, "\\", "|", "*", "**", "_", "- ", "1. ", "> ", "---", "===", "(", ")", "'s", "."],
    *["\n", "\r", "\n\n", " ", "    ", "\x00", "\x1b[31m", "\u2028", "\u202e", "word"],
]


@settings(max_examples=120)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
@example(" ".join(PIECES))
@example("".join(PIECES))
@example("a\\|b")
@example("1. a")
@example("---")
def test_foreign_text_stays_text(text):
    text += "z"  # blank text is rightly left out, which changes the layout
    hostile, plain = results.saying(text), results.saying("plain")
    comment = render_comment(hostile, LINKS)
    assert comment.count("<!--") == render_comment(plain, LINKS).count("<!--")
    for render in (render_comment, lambda *args: "".join(render_document(*args))):
        page = Rendered(render(hostile, LINKS))
        assert page.tags == Rendered(render(plain, LINKS)).tags
        assert not re.search(r"@|#\d|GH-\d|deadbeef|:tada:|\$x|\u202e", page.live)


@given(st.integers(1, 5000), st.integers(-2, 2), st.sampled_from(["0.3", "0.125", "0.6", "0"]), st.integers(0, 999))
@example(1000, 0, "0.3", 425)
@example(10**18, 1, "0.3", 0)
def test_printed_figures_agree_with_the_verdict(samples, steps, limit, thousandths):
    base, drop = 4 + Fraction(thousandths, 1000), Fraction(limit) + Fraction(steps, samples)
    over = drop > Fraction(limit)
    axis = results.axis("calm", float(base), float(base - drop), delta=float(-drop), max_drop=limit, over_limit=over)
    shown = figures(axis)
    assert shown.limit == limit
    assert (-Decimal(shown.delta.replace("−", "-")) > Decimal(limit)) == over
    if samples < 10**6:
        assert (Decimal(shown.base) - Decimal(shown.head) > Decimal(limit)) == over


def test_a_narrow_miss_gets_the_decimals_that_show_it():
    result = results.floor()
    result.axes = [results.axis("calm", 4, 3.6996, status="regressed", over_limit=True, settled=False)]
    assert headline(result) == "Blocked: calm fell by 0.3004 (limit 0.3), a close call"


def test_small_and_unknown_costs_are_never_shown_as_free():
    assert [money(cost) for cost in (None, 0, 0.000012, 1234.5)] == ["unknown", "$0.00", "$0.000012", "$1,234.50"]


def test_long_outputs_give_way_before_anything_else():
    result = results.blocked()
    for output in result.outputs:
        output.text = "月の光 " * 20_000
    comment = render_comment(result, LINKS)
    assert len(comment.encode()) <= 60_000
    assert "Shortened to fit" in comment
    assert comment.startswith(render_comment(results.blocked(), LINKS).partition("<details>")[0])
    assert "Head scored 1" in comment


@pytest.mark.parametrize("budget", [0, 10, 300, 2000, 9000, 60_000])
def test_the_budget_holds_whatever_the_result(budget):
    result = results.saying("😴 `@x` " * 1500)
    result.warnings = [Notice(kind="limits", message=f"{number} " + "😴" * 3000) for number in range(100)]
    result.axes += [results.axis(f"axis{number}") for number in range(500)]
    comment = render_comment(result, LINKS, budget)
    assert len(comment.encode()) <= budget
    assert ("Blocked" in comment) == (budget > 0)
    assert comment.count("<details>") == comment.count("</details>")


def test_a_waiver_rewrites_the_summary_and_keeps_the_rest():
    before = render_comment(results.blocked(), LINKS)
    assert restate_comment(before, summary_part(results.waived()), LINKS) == render_comment(results.waived(), LINKS)


def test_a_waiver_on_a_full_comment_drops_evidence_and_says_so_once():
    before = render_comment(results.blocked(), LINKS)
    result, budget = summary_part(results.waived()), len(before.encode())
    result.waivers[0].reason = "Intended. " * 40
    after = restate_comment(before, result, LINKS, budget)
    assert len(after.encode()) <= budget
    assert after.count("Shortened to fit") == 1
    assert "Intended. Intended." in after and "prompt hash" in after
    assert restate_comment(after, result, LINKS, budget) == after


def test_waiving_all_keeps_the_error_the_person_and_the_reason():
    result = results.error()
    comment = render_comment(
        apply_waivers(result, [grant(result, axis="all", by="owner", reason="Repairs base")]), LINKS
    )
    assert "owner waived `all`. Reason: Repairs base" in comment and "KeyError" in comment


def test_a_fork_is_rerun_at_a_named_commit():
    assert f"-f pr=7 -f sha={results.HEAD}" in render_comment(results.blocked(), replace(LINKS, fork=True))
    assert "gh workflow" not in render_comment(results.blocked())
