"""The one door to GitHub's API. Its requests are safe to repeat, except where a method says how it guards them."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

from github import Auth, Github, GithubException

from storygate.errors import StorygateError
from storygate.patience import PassingFault, Patience

Json = dict[str, Any]

_PAGE = 100
_SECONDARY_LIMIT_WAIT = 60  # what GitHub's documentation asks for when a limit names no time


class GitHubError(StorygateError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def refused(self) -> bool:
        """Asking again won't help."""
        return not isinstance(self, PassingFault)


class GitHubUnavailable(GitHubError, PassingFault):
    def __init__(self, message: str, status: int | None = None, *, retry_after: float = 0) -> None:
        super().__init__(message, status)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Pull:
    number: int
    head: str
    base_branch: str
    fork: bool
    open: bool

    @classmethod
    def read(cls, pull: Json) -> Self:
        source = pull["head"]["repo"]  # null once a fork is deleted
        fork = not source or source["full_name"] != pull["base"]["repo"]["full_name"]
        return cls(pull["number"], pull["head"]["sha"], pull["base"]["ref"], fork, pull["state"] == "open")


@dataclass(frozen=True)
class Comment:
    id: int
    author: str
    body: str
    created: float

    @classmethod
    def read(cls, comment: Json) -> Self:
        author = (comment["user"] or {}).get("login", "")  # null for a deleted account
        created = datetime.fromisoformat(comment["created_at"]).timestamp()
        return cls(comment["id"], author, comment.get("body") or "", created)


@dataclass(frozen=True)
class ReviewComment:
    id: int
    body: str
    is_outdated: bool  # its lines have since changed


@dataclass(frozen=True)
class ReviewLines:
    """Lines of a file in a pull request's head, counted from 1."""

    path: str
    first: int
    last: int


@dataclass(frozen=True)
class Status:
    context: str
    state: str
    description: str
    target_url: str


class GitHub:
    def __init__(self, api_url: str, graphql_url: str, repository: str, token: str) -> None:
        # PyGithub's defaults sleep between requests, and repeat a POST that may have gone through.
        self._requester = Github(
            auth=Auth.Token(token) if token else None,
            base_url=api_url,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            user_agent="storygate",
        ).requester
        self._graphql_url, self._repo = graphql_url, f"/repos/{repository}"
        self._patience = Patience()

    @cached_property
    def login(self) -> str:
        """Whose comments the token writes. Only GraphQL tells that for every kind of token."""
        try:
            reply = self._request("POST", self._graphql_url, {"query": "query { viewer { login } }"})
            if viewer := (reply.get("data") or {}).get("viewer"):
                return str(viewer["login"])
        except GitHubError as error:
            if not error.refused:
                raise
        try:
            return str(self._request("GET", "/user")["login"])
        except GitHubError as error:
            if not error.refused:
                raise
        return "github-actions[bot]"

    def pull(self, number: int) -> Pull:
        return Pull.read(self._request("GET", f"{self._repo}/pulls/{number}"))

    def can_write(self, login: str) -> bool:
        try:
            found = self._request("GET", f"{self._repo}/collaborators/{quote(login, safe='')}/permission")
        except GitHubError as error:
            if error.status == 404:
                return False
            raise
        return found["permission"] in ("admin", "write")

    def own_comments(self, number: int, prefix: str) -> list[Comment]:
        return list(map(Comment.read, self._own(f"{self._repo}/issues/{number}/comments", prefix)))

    def own_review_comments(self, number: int, prefix: str) -> list[ReviewComment]:
        comments = self._own(f"{self._repo}/pulls/{number}/comments", prefix)
        return [ReviewComment(one["id"], one["body"], is_outdated=one.get("line") is None) for one in comments]

    def add_comment(self, number: int, marker: str, body: str) -> None:
        self._post_once(f"{self._repo}/issues/{number}/comments", marker, {"body": body})

    def add_review_comment(self, pull: Pull, lines: ReviewLines, body: str) -> None:
        comment = {"body": body, "commit_id": pull.head, "path": lines.path, "line": lines.last, "side": "RIGHT"}
        if lines.first < lines.last:
            comment |= {"start_line": lines.first, "start_side": "RIGHT"}
        self._post_once(f"{self._repo}/pulls/{pull.number}/comments", body, comment)

    def edit_review_comment(self, comment: int, body: str) -> None:
        self._request("PATCH", f"{self._repo}/pulls/comments/{comment}", {"body": body})

    def edit_comment(self, comment: int, body: str) -> None:
        self._request("PATCH", f"{self._repo}/issues/comments/{comment}", {"body": body})

    def react(self, comment: int, content: str) -> None:
        self._request("POST", f"{self._repo}/issues/comments/{comment}/reactions", {"content": content})

    def statuses(self, sha: str) -> list[Status]:
        """Newest first."""
        return [
            Status(status["context"], status["state"], status.get("description") or "", status.get("target_url") or "")
            for status in self._pages(f"{self._repo}/commits/{sha}/statuses")
        ]

    def add_status(self, sha: str, status: Status) -> None:
        self._request("POST", f"{self._repo}/statuses/{sha}", vars(status))

    def failed_runs(self, sha: str, workflow: str) -> list[int]:
        """A workflow's failed pull_request runs on a commit, newest first."""
        query = {"head_sha": sha, "event": "pull_request", "status": "failure", "per_page": _PAGE}
        runs = self._request("GET", f"{self._repo}/actions/runs", query=query)["workflow_runs"]
        return [run["id"] for run in runs if run["path"].partition("@")[0].endswith(f"/{workflow}")]

    def restart(self, run: int) -> None:
        self._request("POST", f"{self._repo}/actions/runs/{run}/rerun-failed-jobs")

    def _own(self, path: str, prefix: str) -> list[Json]:
        """Anyone can paste a marker, so the author must match too."""
        marked = [comment for comment in self._pages(path) if (comment.get("body") or "").startswith(prefix)]
        return [comment for comment in marked if (comment["user"] or {}).get("login") == self.login]

    def _post_once(self, path: str, marker: str, comment: Json) -> None:
        """A POST whose answer was lost may have gone through, so each later try looks for its marker first."""
        tries = itertools.count()

        def post() -> None:
            if not (next(tries) and self._own(path, marker)):
                self._send("POST", path, comment)

        self._patience.run(post)

    def _pages(self, path: str) -> Iterator[Json]:
        for page in itertools.count(1):
            items = self._request("GET", path, query={"per_page": _PAGE, "page": page})
            yield from items
            if len(items) < _PAGE:
                return

    def _request(self, method: str, path: str, body: Json | None = None, query: Json | None = None) -> Any:
        return self._patience.run(lambda: self._send(method, path, body, query))

    def _send(self, method: str, path: str, body: Json | None = None, query: Json | None = None) -> Any:
        try:
            return self._requester.requestJsonAndCheck(method, path, parameters=query, input=body)[1]
        except GithubException as error:
            reason = error.data.get("message", "") if isinstance(error.data, dict) else ""
            message = f"GitHub answered {error.status} to {method} {path}. {reason}".strip()
            wait = _rate_limit_wait(error, str(reason))
            if wait is None and error.status < 500:
                raise GitHubError(message, error.status) from None
            raise GitHubUnavailable(message, error.status, retry_after=wait or 0) from None
        except (OSError, ValueError) as error:  # no connection, or half a reply
            raise GitHubUnavailable(f"GitHub did not answer {method} {path}: {error}") from None


def _rate_limit_wait(error: GithubException, reason: str) -> float | None:
    """The seconds to wait, or None when the error is no rate limit."""
    headers = error.headers or {}
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if error.status not in (403, 429):
        return None
    if headers.get("x-ratelimit-remaining") == "0":
        return float(headers.get("x-ratelimit-reset", 0)) - time.time()
    # A secondary limit can be a 403 with neither header, which only its message tells from a lack of permission.
    return _SECONDARY_LIMIT_WAIT if error.status == 429 or "rate limit" in reason.lower() else None
