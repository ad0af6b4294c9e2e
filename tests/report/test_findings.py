"""What a run found is told alike in every format."""

import csv
import html
import io
import re

import pytest

from storygate.github.state import slim
from storygate.report.cause import cause
from storygate.report.comment import render_comment, restate_comment
from storygate.report.files import write_reports
from storygate.report.terminal import print_result
from storygate.report.verdict import headline
from storygate.result import Blame, CaseResult, Edit, Notice
from storygate.suite.labels import labels_sheet
from tests.report import results
from tests.report.results import LINKS


@pytest.fixture
def told(tmp_path, capsys):
    """The text of each format, by name."""

    def told(result):
        write_reports(result, tmp_path, LINKS)
        print_result(result)
        texts = {name: (tmp_path / name).read_text() for name in ("comment.md", "report.md")}
        for name in ("report.html", "junit.xml"):
            texts[name] = html.unescape(re.sub(r"</?(bdi|ins|del)\b[^>]*>", "", (tmp_path / name).read_text()))
        return texts | {"terminal": capsys.readouterr().out}

    return told


@pytest.mark.parametrize(
    ("make", "phrases"),
    [
        (results.expected, ["on the 3 of 4 cases that this change reaches", "67%", "33 points", "15 points"]),
        (results.expected, ["1 case newly failing", "Where is order A1?", 'cancel_order({"id": "A1"})', "on its way"]),
        (results.blamed, ["this sentence in story.md line 4, calm is back at 4.90", "gain in wit.", "Keep it scary."]),
        (results.cut_off, ["75% of head's outputs are cut off, against 0% of base's"]),
        (results.samey, ["But variety fell from 4 to 2"]),
    ],
    ids=["rates", "failing", "cause", "cut_off", "variety"],
)
def test_every_format_tells_it(told, make, phrases):
    missing = [(name, phrase) for name, text in told(make()).items() for phrase in phrases if phrase not in text]
    assert missing == []


def test_a_skip_gives_its_whole_reason(told):
    result = results.skipped()
    result.skipped_because = "Every trace replays alike. No case reaches " + ", ".join(["a long name"] * 50) + "."
    assert all(result.skipped_because in text for text in told(result).values())


def test_the_labels_sheet_holds_tool_calls():
    rows = csv.reader(io.StringIO(labels_sheet(results.expected(), ["right"])))
    assert 'cancel_order({"id": "A1"})' in next(row[3] for row in rows if row[0] == "head-fox")


def test_calls_that_stand_for_an_outputs_text_are_quoted_once(told):
    silent, result = results.expected(), results.expected()
    result.outputs[4].text = "\n".join(map(str, result.outputs[4].tool_calls))
    assert told(result) == told(silent)


def test_a_case_that_is_not_gated_is_no_part_of_the_reach():
    result = results.passed()
    result.cases.append(CaseResult(id="owl", ungated_because="added", reached=False))
    assert "reaches" not in render_comment(result)
    result.cases[0].reached = False
    assert "on the 3 of 4 cases that this change reaches" in headline(result)


@pytest.mark.parametrize(("head", "said"), [(2.5, False), (2.4, True)])
def test_an_advisory_variety_row_is_in_the_first_line_past_one_and_a_half(head, said):
    result = results.passed()
    result.axes.append(results.axis("variety", 4, head, kind="variety", status="advisory"))
    assert ("variety" in headline(result)) == said


@pytest.mark.parametrize("make", [results.expected, results.blamed, results.samey, results.cut_off])
def test_a_comments_state_is_enough_to_write_its_summary_again(make):
    comment = render_comment(make(), LINKS)
    assert restate_comment(comment, slim(make()), LINKS) == comment


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        ([("Be kind.", "")], "with this sentence put back in a.md line 1,"),
        ([("temperature: 0", "temperature: 2")], "without this edit in a.md line 1,"),
        ([("", "Be grim."), ("", "Be loud.")], "without these 2 edits in a.md line 1, a.md line 2,"),
    ],
)
def test_the_cause_names_each_kind_of_edit(edits, words):
    result = results.blamed()
    result.blame.edits = [Edit(file="a.md", line=n, removed=old, added=new) for n, (old, new) in enumerate(edits, 1)]
    assert words in cause(result)


def test_the_patch_is_written_as_it_is_and_never_outlives_its_cause(told, tmp_path):
    result = results.blamed()
    told(result)
    assert (tmp_path / "fix.patch").read_bytes() == result.blame.patch.encode()
    result.blame = Blame(axis="calm", confirmed=False, searched=5, patch="a guess", note="The limit was reached.")
    for text in told(result).values():
        assert "No single cause was found for the fall in calm among the change's 5 edits. The limit was" in text
        assert "fix.patch" not in text
    assert not (tmp_path / "fix.patch").exists()


def test_advice_on_the_setup_is_folded_and_a_warning_on_this_verdict_is_not():
    result = results.blocked()
    result.warnings = [Notice(kind=kind, message=f"About {kind}.") for kind in ("unknown_price", "limit", "novel")]
    shown, _, folded = render_comment(result).partition("<details>")
    assert shown.index("| Axis |") < shown.index("About limit.") < shown.index("About novel.")
    assert "About unknown_price." in folded and "About unknown_price." not in shown
