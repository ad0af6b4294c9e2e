"""Runs that overlap on one commit."""

import pytest

from storygate.github.api import GitHub
from storygate.github.job import Job, Run
from storygate.github.statuses import CommitStatus
from storygate.result import Result
from tests.standins.github import REPOSITORY, TOKEN

PASSED = Result(verdict="skipped", config="storygate.yml")
FAILED = Result(verdict="error", config="storygate.yml")


@pytest.fixture
def status_of(github):
    def make(*run):
        client = GitHub(github.api_url, github.graphql_url, REPOSITORY, TOKEN)
        return CommitStatus(
            Job("pull_request", {}, REPOSITORY, Run(*run), github.url, None, client, TOKEN), "a" * 40, None
        )

    return make


@pytest.mark.parametrize(("older", "newer"), [((1, 1), (2, 1)), ((2, 1), (1, 2)), ((1, 2), (2, 1)), ((1, 1), (1, 2))])
@pytest.mark.parametrize("older_ends_last", [True, False])
def test_the_run_that_began_last_has_the_last_word(github, status_of, older, newer, older_ends_last):
    older, newer = status_of(*older), status_of(*newer)
    older.begin()
    newer.begin()
    for status, result in [(older, PASSED), (newer, FAILED)][:: -1 if older_ends_last else 1]:
        status.finish(result)
    assert [status["state"] for status in github.statuses] == ["pending", "pending", "error"]


def test_a_run_that_waited_long_for_a_runner_posts_nothing(github, status_of):
    for status, result in ((status_of(2, 1), FAILED), (status_of(1, 1), PASSED)):
        status.begin()
        status.finish(result)
    assert [status["state"] for status in github.statuses] == ["pending", "error"]


def test_a_pending_that_lands_late_is_taken_back(github, status_of):
    older, newer = status_of(1, 1), status_of(2, 1)

    def overtake(request):
        if request.body:
            github.interfere = lambda request: None
            newer.begin()
            newer.finish(FAILED)

    github.interfere = overtake
    older.begin()
    older.finish(PASSED)
    assert [status["state"] for status in github.statuses] == ["pending", "error", "pending", "error"]


def test_a_description_is_cut_to_what_github_takes(github, status_of):
    status_of(1, 1).finish(Result(verdict="skipped", config="storygate.yml", skipped_because="🌙 night\n" * 50))
    assert github.statuses[0]["description"].startswith("Skipped: night night")
