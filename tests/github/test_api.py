import time

import pytest

from storygate.github.api import GitHub, GitHubError, Pull, Status
from storygate.patience import BUDGET_SECONDS
from tests.standins.github import FORBIDDEN, NOT_FOUND, REPOSITORY, TOKEN, example_event
from tests.standins.server import HANG_UP, Response

MARKER = "<!-- ours -->"


@pytest.fixture
def client(github):
    return GitHub(github.api_url, github.graphql_url, REPOSITORY, TOKEN)


def test_a_comment_whose_answer_was_lost_is_not_posted_again(github, client, pauses):
    github.lose_answer = lambda request: request.operation == "issues/create-comment"
    client.add_comment(1, MARKER, f"{MARKER} Hello")
    assert len(github.comments) == 1


def test_a_comment_that_never_arrived_is_posted_again(github, client, pauses):
    github.interfere = lambda request: Response(b"<html>Bad gateway", 502) if len(github.requests) == 1 else None
    client.add_comment(1, MARKER, f"{MARKER} Hello")
    assert (len(github.made("issues/create-comment")), len(github.comments)) == (2, 1)


SECONDARY_LIMIT = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes."}
PENDING = Status("storygate", "pending", "", "https://example.com")


@pytest.mark.parametrize(
    ("response", "refused"),
    [
        (FORBIDDEN, True),
        (Response({}, 404, {"x-ratelimit-remaining": 0}), True),
        (Response({}, 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 9000}), False),
    ],
)
def test_what_waiting_cannot_help_is_asked_once(github, client, pauses, response, refused):
    github.interfere = lambda request: response
    with pytest.raises(GitHubError) as caught:
        client.pull(1)
    assert (len(github.requests), caught.value.refused) == (1, refused)


@pytest.mark.parametrize("response", [Response({}, 502), Response(b'{"half', 200), HANG_UP])
def test_an_outage_is_waited_out(github, client, pauses, response):
    github.interfere = lambda request: response if sum(pauses) < 90 else None
    client.add_status("a" * 40, PENDING)
    assert len(github.statuses) == 1


@pytest.mark.parametrize(
    ("response", "wait"),
    [
        (Response({}, 403, {"Retry-After": 7}), 7),
        (Response({}, 429, {"Retry-After": 300}), 300),
        (Response(SECONDARY_LIMIT, 403), 60),
        (Response({}, 429), 60),
    ],
)
def test_a_rate_limit_is_waited_out_and_nothing_else_sleeps(github, client, pauses, response, wait):
    github.interfere = lambda request: response if len(github.requests) == 1 else None
    for _ in range(3):
        client.add_status("a" * 40, PENDING)
    assert (pauses, len(github.statuses)) == ([wait], 3)


def test_requests_share_one_budget_which_a_calm_spell_renews(github, client, pauses):
    github.interfere = lambda request: Response({}, 500)

    def waited():
        before = sum(pauses)
        with pytest.raises(GitHubError, match="500"):
            client.add_comment(1, MARKER, f"{MARKER} Hello")
        return sum(pauses) - before

    assert BUDGET_SECONDS <= waited() < BUDGET_SECONDS + 20
    assert 0 < waited() < 20
    pauses.append(300)  # the run samples meanwhile
    assert waited() >= BUDGET_SECONDS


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
