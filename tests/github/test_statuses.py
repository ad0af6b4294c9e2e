"""Runs that overlap on one commit."""

import pytest

from storygate.github.api import GitHub, Status
from storygate.github.combined import CombinedStatus
from storygate.github.job import Job, Run
from storygate.github.statuses import CommitStatus, read_statuses
from storygate.result import Result
from tests.standins.github import REPOSITORY, TOKEN

PASSED = Result(verdict="skipped", config="storygate.yml")
FAILED = Result(verdict="error", config="storygate.yml")


def begin(status):
    status.begin(read_statuses(status.job, status.sha))


@pytest.fixture
def status_of(github):
    def make(*run):
        client = GitHub(github.api_url, github.graphql_url, REPOSITORY, TOKEN)
        return CommitStatus(
            Job("pull_request", {}, REPOSITORY, Run(*run), github.url, None, client, TOKEN), "a" * 40, "storygate"
        )

    return make


@pytest.mark.parametrize(("older", "newer"), [((1, 1), (2, 1)), ((2, 1), (1, 2)), ((1, 2), (2, 1)), ((1, 1), (1, 2))])
@pytest.mark.parametrize("older_ends_last", [True, False])
def test_the_run_that_began_last_has_the_last_word(github, status_of, older, newer, older_ends_last):
    older, newer = status_of(*older), status_of(*newer)
    begin(older)
    begin(newer)
    for status, result in [(older, PASSED), (newer, FAILED)][:: -1 if older_ends_last else 1]:
        status.finish(result)
    assert [status["state"] for status in github.statuses] == ["pending", "pending", "error"]


def test_a_run_that_waited_long_for_a_runner_posts_nothing(github, status_of):
    for status, result in ((status_of(2, 1), FAILED), (status_of(1, 1), PASSED)):
        begin(status)
        status.finish(result)
    assert [status["state"] for status in github.statuses] == ["pending", "error"]


def test_a_pending_that_lands_late_is_taken_back(github, status_of):
    older, newer = status_of(1, 1), status_of(2, 1)

    def overtake(request):
        if request.body:
            github.interfere = lambda request: None
            begin(newer)
            newer.finish(FAILED)

    github.interfere = overtake
    begin(older)
    older.finish(PASSED)
    assert [status["state"] for status in github.statuses] == ["pending", "error", "pending", "error"]


def test_a_description_is_cut_to_what_github_takes(github, status_of):
    status_of(1, 1).finish(Result(verdict="skipped", config="storygate.yml", skipped_because="🌙 night\n" * 50))
    assert github.statuses[0]["description"].startswith("Skipped: night night")


def test_the_pending_of_a_waiver_takes_nothing_over(github, status_of):
    run, waiver = status_of(1, 1), status_of(2, 1)
    begin(run)
    waiver.job.github.add_status(run.sha, Status("storygate", "pending", "Pending: calm is waived", waiver.url))
    run.finish(PASSED)
    assert github.statuses[-1]["state"] == "success"


def test_a_suite_that_ends_while_the_combined_status_is_being_posted_is_not_missed(github, status_of):
    job, sha = status_of(1, 1).job, "a" * 40

    def end_the_suite(request):
        if request.body:
            github.interfere = lambda request: None
            github.statuses.append({"sha": sha, "context": "storygate/tales", "state": "success"})

    github.interfere = end_the_suite
    CombinedStatus(job, sha, ["storygate/tales"]).refresh()
    assert [status["state"] for status in github.statuses if status["context"] == "storygate"] == ["pending", "success"]
