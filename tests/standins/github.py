"""A loopback GitHub for one repository. It holds every request to GitHub's published OpenAPI description.

A request that breaks the description is answered with 422 and kept in `violations`. Tests steer it with:

    interfere(request)    a Response to send instead, or None
    lose_answer(request)  True to do the work and then hang up
    denied                the permissions that the token lacks: statuses, comments, actions
"""

import copy
import functools
import itertools
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from jsonschema import Draft4Validator

from tests.standins.server import HANG_UP, JsonServer, Response

PACKAGES = Path(__file__).parents[1] / "node_modules/@octokit"
REPOSITORY = "example/app"
TOKEN = "ghs_test8d41f07c2b9e6a35"
ACTIONS_BOT = "github-actions[bot]"
NOT_FOUND = Response({"message": "Not Found"}, 404)
FORBIDDEN = Response({"message": "Resource not accessible by integration"}, 403)
_NEEDS = {"repos/create": "statuses", "actions/": "actions"} | dict.fromkeys(
    ["issues/create", "issues/update", "pulls/create", "pulls/update"], "comments"
)


def _published(path):
    if not PACKAGES.exists():
        raise RuntimeError("GitHub's API description is not installed. Run: npm ci --prefix tests")
    return json.loads((PACKAGES / path).read_bytes())


@functools.cache
def _description():
    return _published("openapi/generated/api.github.com.json")


@functools.cache
def _examples():
    return {event["name"]: event["examples"] for event in _published("webhooks-examples/api.github.com/index.json")}


def example_event(name, action=None):
    """One of GitHub's published payloads, to be pointed at the test's repository."""
    return copy.deepcopy(next(event for event in _examples()[name] if action in (None, event.get("action"))))


def _resolved(node):
    """A piece of the description as plain JSON Schema."""
    if isinstance(node, list):
        return [_resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _resolved(functools.reduce(dict.get, node["$ref"].split("/")[1:], _description()))
    plain = {key: _resolved(value) for key, value in node.items()}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


@functools.cache
def _routes():
    """Literal paths come before those with parameters, as OpenAPI matches them."""
    paths = sorted(_description()["paths"].items(), key=lambda item: item[0].count("{"))
    return [(path.split("/"), methods) for path, methods in paths]


def _operation(method, path):
    parts = path.split("/")
    for template, methods in _routes():
        if len(template) == len(parts) and method.lower() in methods:
            pairs = list(zip(template, parts, strict=True))
            if all(wanted == part or wanted.startswith("{") for wanted, part in pairs):
                return methods[method.lower()], {name[1:-1]: unquote(part) for name, part in pairs if name[:1] == "{"}
    return None, {}


def _violations(operation, arguments, body):
    parameters = {parameter["name"]: parameter for parameter in _resolved(operation.get("parameters", []))}
    for name, text in arguments.items():
        if name not in parameters:
            yield f"no parameter is named {name}"
            continue
        schema = parameters[name]["schema"]
        value = int(text) if schema.get("type") == "integer" and text.isdigit() else text
        yield from (error.message for error in Draft4Validator(schema).iter_errors(value))
    described = operation.get("requestBody", {})
    if body is not None and not described:
        yield "it takes no body"
    elif body is not None or described.get("required"):
        schema = _resolved(described["content"]["application/json"]["schema"]) | {"additionalProperties": False}
        yield from (error.message for error in Draft4Validator(schema).iter_errors(body))
    # Limits that GitHub enforces and its description leaves out.
    summary = (body or {}).get("description") or ""
    if len((body or {}).get("body") or "") > 65_536 or len(summary) > 140 or max(summary, default="") > "\uffff":
        yield "a text is too long, or has a character of four bytes"


@dataclass
class Request:
    operation: str  # its operationId
    arguments: dict
    body: dict | None


class GitHub(JsonServer):
    def __init__(self):
        super().__init__()
        self.enterprise = False
        self.login = ACTIONS_BOT  # whose token it is
        self.permissions = {"maintainer": "write", "reader": "read"}
        self.denied = set()
        self.interfere = self.lose_answer = lambda request: None
        self.pulls, self.comments, self.statuses, self.runs = {}, [], [], []
        self.review_comments = []
        self.diff_of = lambda commit, path: ""  # the pull request's, whose hunks alone take review comments
        self.requests, self.violations = [], []
        self._ids = itertools.count(1)

    @property
    def api_url(self):
        return f"{self.url}/api/v3" if self.enterprise else self.url

    @property
    def graphql_url(self):
        return f"{self.url}/api/graphql" if self.enterprise else f"{self.url}/graphql"

    def made(self, operation):
        return [request for request in self.requests if request.operation == operation]

    def add_comment(self, number, login, body):
        comment = example_event("issue_comment", "created")["comment"]
        comment["user"]["login"] = login
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        self.comments.append(comment | {"id": next(self._ids), "issue": number, "body": body, "created_at": now})
        return self.comments[-1]

    def handle_json(self, method, path, headers, body):
        if headers.get("Authorization", "").split()[1:] != [TOKEN]:
            return Response({"message": "Bad credentials"}, 401)
        url = urlsplit(path)
        if self.url + url.path == self.graphql_url:
            request = Request("graphql", {}, body)
        else:
            operation, arguments = _operation(method, (self.url + url.path).removeprefix(self.api_url))
            arguments |= dict(parse_qsl(url.query))
            problems = list(_violations(operation, arguments, body)) if operation else ["no such operation"]
            if problems:
                self.violations.append(f"{method} {path}: {'; '.join(problems)}")
                return Response({"message": "Validation Failed"}, 422)
            if "repo" in arguments and f"{arguments.pop('owner')}/{arguments.pop('repo')}" != REPOSITORY:
                return NOT_FOUND
            request = Request(operation["operationId"], arguments, body)
        self.requests.append(request)
        if any(request.operation.startswith(start) and need in self.denied for start, need in _NEEDS.items()):
            return FORBIDDEN
        handler = getattr(self, "_" + re.sub(r"\W", "_", request.operation))
        response = self.interfere(request) or handler(body, **request.arguments)
        return HANG_UP if self.lose_answer(request) else response

    def _graphql(self, body):
        if body["query"].split() != ["query", "{", "viewer", "{", "login", "}", "}"]:
            self.violations.append(f"an unknown query: {body}")
        return Response({"data": {"viewer": {"login": self.login}}})

    def _users_get_authenticated(self, _):
        return FORBIDDEN if self.login.endswith("[bot]") else Response({"login": self.login})

    def _pulls_get(self, _, pull_number):
        return Response(self.pulls[int(pull_number)]) if int(pull_number) in self.pulls else NOT_FOUND

    def _repos_get_collaborator_permission_level(self, _, username):
        return Response({"permission": self.permissions[username]}) if username in self.permissions else NOT_FOUND

    def _issues_list_comments(self, _, issue_number, **paging):
        return _page([comment for comment in self.comments if comment["issue"] == int(issue_number)], **paging)

    def _issues_create_comment(self, body, issue_number):
        return Response(self.add_comment(int(issue_number), self.login, body["body"]), 201)

    def _issues_update_comment(self, body, comment_id):
        return _update(self.comments, comment_id, body)

    def _pulls_list_review_comments(self, _, pull_number, **paging):
        return _page([comment for comment in self.review_comments if comment["pull"] == int(pull_number)], **paging)

    def _pulls_create_review_comment(self, body, pull_number):
        hunks = re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*) @@", self.diff_of(body["commit_id"], body["path"]))
        spans = [range(int(start), int(start) + int(length or 1)) for start, length in hunks]
        in_one_hunk = any(body.get("start_line", body["line"]) in span and body["line"] in span for span in spans)
        if not in_one_hunk or body.get("start_line", 0) >= body["line"]:
            self.violations.append(f"a review comment outside the diff: {body}")
            return Response({"message": "Validation Failed"}, 422)
        comment = example_event("pull_request_review_comment", "created")["comment"] | {"start_line": None} | body
        comment["user"]["login"] = self.login
        self.review_comments.append(comment | {"id": next(self._ids), "pull": int(pull_number)})
        return Response(self.review_comments[-1], 201)

    def _pulls_update_review_comment(self, body, comment_id):
        return _update(self.review_comments, comment_id, body)

    def _reactions_create_for_issue_comment(self, body, comment_id):
        return Response(body, 201)

    def _repos_create_commit_status(self, body, sha):
        self.statuses.append(body | {"sha": sha})
        return Response(body, 201)

    def _repos_list_commit_statuses_for_ref(self, _, ref, **paging):
        return _page([status for status in reversed(self.statuses) if status["sha"] == ref], **paging)

    def _actions_list_workflow_runs_for_repo(self, _, head_sha, event, status, **paging):
        wanted = {"head_sha": head_sha, "event": event, "conclusion": status}
        runs = [run for run in reversed(self.runs) if wanted.items() <= run.items()]
        return Response({"total_count": len(runs), "workflow_runs": _page(runs, **paging).body})

    def _actions_re_run_workflow_failed_jobs(self, _, run_id):
        return Response({}, 201)


def _update(comments, comment_id, body):
    for comment in comments:
        if comment["id"] == int(comment_id):
            comment.update(body)
            return Response(comment)
    return NOT_FOUND


def _page(items, per_page=30, page=1):
    size = min(int(per_page), 100)
    return Response(items[(int(page) - 1) * size :][:size])
