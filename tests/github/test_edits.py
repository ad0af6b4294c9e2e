"""A pull request's base branch, title and description can change while its commit stays."""

import pytest

from tests.github.test_pull_requests import NO_KEY
from tests.project import HARMFUL, HARMLESS

TITLE = {"title": {"from": "Draft"}}


@pytest.fixture
def stacked(hosted, project):
    """A change of the README, on top of the branch `below`, which harms the prompt. It has been judged there."""
    hosted.propose({"prompt.md": HARMFUL})
    project.git("branch", "below")
    hosted.base_branch = "below"
    hosted.first = hosted.push({"README.md": "Hello"}).gate(env=NO_KEY).is_("skipped")
    return hosted


def test_a_new_base_is_judged_though_the_merge_commit_is_of_the_old_one(stacked):
    stacked.gate(changes=stacked.retarget("main")).is_("blocked")
    assert stacked.states() == ["pending", "success", "pending", "failure"]
    stacked.dispatch().is_("blocked")


def test_running_the_old_job_again_does_not_bring_the_old_base_back(stacked):
    old_job = stacked.pull_job(run=stacked.first.id, attempt=2)
    stacked.gate(changes=stacked.retarget("main")).is_("blocked")
    old_job.run().is_("blocked")
    assert stacked.states()[-1] == "failure"


def test_the_branch_below_is_not_blamed_once_it_has_been_squashed_into_the_new_base(stacked):
    stacked.advance_main({"prompt.md": HARMFUL, "NOTES.md": "Squashed"})
    stacked.gate(changes=stacked.retarget("main"), env=NO_KEY).is_("skipped")


def test_a_result_against_the_old_base_cannot_be_waived(hosted, project):
    hosted.propose({"prompt.md": HARMFUL}).gate().is_("blocked")
    project.git("branch", "release", "main")
    hosted.retarget("release")
    assert "base branch has changed" in hosted.say("/storygate waive calm Meant").is_("error").log
    assert hosted.states()[-1] == "failure"


@pytest.mark.parametrize(
    ("prompt", "env", "first", "repeated"),
    [(HARMFUL, {}, "blocked", "blocked"), (HARMFUL, NO_KEY, "error", "error"), (HARMLESS, {}, "passed", "skipped")],
)
def test_a_title_edit_buys_nothing_posts_nothing_and_is_no_greener(hosted, provider, prompt, env, first, repeated):
    hosted.propose({"prompt.md": prompt}).gate(env=env).is_(first)
    before = hosted.states(), hosted.comments(), len(provider.calls)
    hosted.gate(changes=TITLE, ref=None).is_(repeated)
    assert (hosted.states(), hosted.comments(), len(provider.calls)) == before


def test_a_title_edit_before_any_verdict_is_not_green(hosted, provider):
    assert "status is missing" in hosted.propose({"prompt.md": HARMFUL}).gate(changes=TITLE).is_("error").log
    assert (hosted.states(), provider.calls) == ([], [])
