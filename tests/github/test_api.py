import time

import pytest

from storygate.github import api
from storygate.github.api import GitHub, GitHubError, Pull, Status
from tests.standins.github import FORBIDDEN, NOT_FOUND, REPOSITORY, TOKEN, example_event
from tests.standins.server import Response

MARKER = "<!-- ours -->"


@pytest.fixture
def client(github):
    return GitHub(github.api_url, github.graphql_url, REPOSITORY, TOKEN)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(api.time, "sleep", taken.append)
    return taken


def test_a_comment_whose_answer_was_lost_is_not_posted_again(github, client, pauses):
    github.lose_answer = lambda request: request.operation == "issues/create-comment"
    client.add_comment(1, MARKER, f"{MARKER} Hello")
    assert len(github.comments) == 1


def test_a_comment_that_never_arrived_is_posted_again(github, client, pauses):
    github.interfere = lambda request: Response(b"<html>Bad gateway", 502) if len(github.requests) == 1 else None
    client.add_comment(1, MARKER, f"{MARKER} Hello")
    assert (len(github.made("issues/create-comment")), len(github.comments)) == (2, 1)


@pytest.mark.parametrize(
    ("response", "tries", "refused"),
    [
        (FORBIDDEN, 1, True),
        (Response({}, 500), 4, False),
        (Response(b'{"half', 200), 4, False),
        (Response({}, 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9000}), 1, False),
    ],
)
def test_only_passing_faults_are_retried(github, client, pauses, response, tries, refused):
    github.interfere = lambda request: response
    with pytest.raises(GitHubError) as caught:
        client.pull(1)
    assert (len(github.requests), caught.value.refused) == (tries, refused)


def test_a_short_rate_limit_is_waited_out_and_nothing_else_sleeps(github, client, pauses):
    github.interfere = lambda request: Response({}, 403, {"Retry-After": 7}) if len(github.requests) == 1 else None
    for _ in range(3):
        client.add_status("a" * 40, Status("storygate", "pending", "", "https://example.com"))
    assert (pauses, len(github.statuses)) == ([7], 3)


@pytest.mark.parametrize(
    ("login", "graphql"),
    [
        ("github-actions[bot]", True),
        ("gate-app[bot]", True),
        ("owner", True),
        ("owner", False),
        ("github-actions[bot]", False),
    ],
)
def test_our_comment_is_found_by_marker_and_author_on_any_page(github, client, login, graphql):
    github.login = login
    github.interfere = lambda request: NOT_FOUND if request.operation == "graphql" and not graphql else None
    github.comments += [github.add_comment(1, "reader", MARKER)] * 99
    github.add_comment(1, login, f"> {MARKER}")
    github.add_comment(1, login, MARKER)["user"] = None
    ours = github.add_comment(1, login, MARKER)
    assert [comment.id for comment in client.own_comments(1, MARKER)] == [ours["id"]]


@pytest.mark.parametrize(
    ("login", "allowed"), [("owner", True), ("maintainer", True), ("reader", False), ("x[bot]", False)]
)
def test_write_access(github, client, login, allowed):
    github.permissions["owner"] = "admin"
    assert client.can_write(login) is allowed


def test_a_deleted_fork_is_still_a_fork():
    pull = example_event("pull_request", "opened")["pull_request"]
    assert not Pull.read(pull).fork
    pull["head"]["repo"] = None
    assert Pull.read(pull).fork


def test_the_stand_in_refuses_what_the_description_does_not_allow(github, client):
    for request in (
        lambda: client.add_status("a" * 40, Status("storygate", "neutral", "", "")),
        lambda: client.add_status("a" * 40, Status("storygate", "error", "x" * 141, "")),
        lambda: client.react(1, "shrug"),
        lambda: client.pull("first"),
    ):
        with pytest.raises(GitHubError, match="422"):
            request()
    assert len(github.violations) == 4
    github.violations.clear()
