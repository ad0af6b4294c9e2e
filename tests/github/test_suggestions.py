import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storygate.changes.git import Repository
from storygate.github.suggestions import suggestions_for
from storygate.result import Blame, Edit, Result
from tests.project import CALM, Project
from tests.standins.provider import Provider
from tests.standins.server import Response

RULES = [CALM, "Use short words.", "Keep it gentle.", "Add one song.", "End at home."]
EDITED = [CALM, "Use plain words.", "Keep it frightening.", "Add one song.", "End in bed."]


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def clicked(content, suggestions):
    """The file after "Commit suggestion". Each is its first line, its last and its comment."""
    lines = content.splitlines(keepends=True)
    for first, last, body in sorted(suggestions, reverse=True):
        lines[first - 1 : last] = [re.search(r"(?ms)^(`{3,})suggestion\n(.*?)^\1$", body)[2]]
    return "".join(lines)


@pytest.fixture(scope="module")
def suggest(tmp_path_factory):
    """Suggestions for the patch from `merged` to `fixed`, on a pull request whose own file is `own`."""
    with Provider() as provider:
        project = Project(tmp_path_factory.mktemp("suggestions"), provider).commit({})
    with Repository(project.path) as repository:

        def suggestions(merged, fixed, own=None):
            merged, fixed, own = (
                repository.snapshot("HEAD").with_files({"é p.md": content.encode()})
                for content in (merged, fixed, merged if own is None else own)
            )
            edits = [Edit(file="é p.md", line=1, removed="", added="")]
            blame = Blame(axis="calm", confirmed=True, edits=edits, patch=merged.diff(fixed, ["é p.md"]))
            found = suggestions_for(Result(verdict="blocked", config="c", blame=blame), merged=merged, own=own)
            return [(one.lines.first, one.lines.last, one.block) for one in found]

        yield suggestions


LINES = st.lists(st.sampled_from(["a", "b", "", "```", "-- c", "@@ -1 +1 @@", "\\ d", "diff --git e"]), max_size=8)


@settings(max_examples=25)
@given(merged=LINES, fixed=LINES)
def test_what_is_suggested_is_the_whole_revert(suggest, merged, fixed):
    if found := suggest(text(merged), text(fixed)):
        assert clicked(text(merged), found) == text(fixed)


@pytest.mark.parametrize(
    ("merged", "fixed", "lines"),
    [
        ("a\nnew\nb\n", "a\nb\n", [(2, 2)]),
        ("a\nb\n", "gone\n\na\nb\n", [(1, 1)]),
        ("a\nb\n", "a\nb\ngone\n", [(2, 2)]),
        ("a\nx\ny\nb\n", "a\n```json\n{}\n```\nb\n", [(2, 3)]),
        ("x\na\nb\ny\n", "1\na\nb\n2\n", [(1, 1), (4, 4)]),
        ("a\nx\nb\n", "a\n\nb\n", [(2, 3)]),
    ],
    ids=["added", "deleted first", "deleted last", "fenced", "two places", "empty line"],
)
def test_each_kind_of_edit_is_reverted_by_a_click(suggest, merged, fixed, lines):
    found = suggest(merged, fixed)
    assert [(first, last) for first, last, _ in found] == lines
    assert clicked(merged, found) == fixed


def test_line_endings_stay_out_of_the_suggestion(suggest):
    assert suggest("a\r\nx", "a\r\ny") == suggest("a\r\nx\r\n", "a\r\ny\r\n") == [(2, 2, "```suggestion\ny\n```")]


def test_lines_count_in_the_pull_requests_own_head(suggest):
    assert suggest("1\n2\na\nx\n", "1\n2\na\ny\n", own="a\nx\n") == [(2, 2, "```suggestion\ny\n```")]


def test_nothing_is_suggested_that_would_not_be_the_revert(suggest):
    assert suggest("a\nx\n", "a\ny\n", own="a\nanother\n") == []
    assert suggest("a\nx\n", "a\ny\u202e\n") == []
    assert suggest("x\na\n" * 6, "y\na\n" * 6) == []


@pytest.fixture
def blocked(hosted):
    return hosted.propose({"prompt.md": text(EDITED)}, {"prompt.md": text(RULES)})


def test_the_verdict_comes_first_and_the_cause_is_offered_once_and_then_withdrawn(blocked, github, provider):
    seen = []
    provider.interfere = lambda call: seen.append(
        (blocked.states()[-1], ["Cause" in one for one in blocked.comments()])
    )
    blocked.advance_main({"prompt.md": text(["Be kind.", *RULES])}).publish()
    github.lose_answer = lambda request: request.operation == "pulls/create-review-comment"
    blocked.gate().is_("blocked")
    assert (seen[0], seen[-1]) == (("pending", []), ("failure", [False]))
    assert blocked.states() == ["pending", "failure"]
    assert ["Cause" in comment for comment in blocked.comments()] == [True]

    blocked.push({"README.md": "More."}).gate().is_("blocked")
    [comment] = github.review_comments
    fixed = clicked(text(EDITED), [(comment["line"], comment["line"], comment["body"])])
    assert (comment["path"], fixed) == ("prompt.md", text(EDITED).replace("frightening", "gentle"))

    blocked.push({"prompt.md": fixed}).gate().is_("passed")
    [comment] = github.review_comments
    assert "withdrawn" in comment["body"] and "```" not in comment["body"]


def test_an_outdated_suggestion_is_made_anew_and_an_outage_withdraws_nothing(blocked, github):
    blocked.gate().is_("blocked")
    github.review_comments[0]["line"] = None
    blocked.gate().is_("blocked")
    blocked.push({"prompt.md": text([*EDITED, "More."])}).gate(env={"OPENAI_API_KEY": None}).is_("error")
    assert ["```suggestion" in comment["body"] for comment in github.review_comments] == [False, True]


def test_a_refused_suggestion_changes_no_verdict(blocked, github):
    refusal = Response({"message": "Validation Failed"}, 422)
    github.interfere = lambda request: refusal if request.operation == "pulls/create-review-comment" else None
    outcome = blocked.gate().is_("blocked")
    assert "::warning::storygate could not post or withdraw its suggestion" in outcome.log
    assert blocked.states() == ["pending", "failure"] and "Cause" in blocked.comments()[0]
