"""What the runner says about this job: the event, the run and the server."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from storygate.errors import StorygateError
from storygate.github.api import GitHub, Json, Pull
from storygate.github.inputs import text_input
from storygate.report.comment import Links


class Run(NamedTuple):
    id: int
    attempt: int

    @classmethod
    def from_url(cls, url: str) -> Self | None:
        found = re.search(r"/actions/runs/([0-9]{1,20})(?:/attempts/([0-9]{1,4}))?$", url)
        return cls(int(found[1]), int(found[2] or 1)) if found else None

    def began_before(self, other: "Run") -> bool:
        """Whether the numbers alone prove it. A later attempt of an old run can begin at any time."""
        return self.attempt < other.attempt if self.id == other.id else self.id < other.id and self.attempt == 1


def _required(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise StorygateError(f"{name} is not set, though GitHub's runner always sets it.")
    return value


@dataclass(frozen=True)
class Job:
    event: str
    payload: Json
    repository: str
    run: Run
    server: str
    workflow: str | None  # its file's name
    github: GitHub
    token: str = field(repr=False)

    @classmethod
    def read(cls) -> Self:
        env = os.environ
        event, repository = _required("GITHUB_EVENT_NAME"), _required("GITHUB_REPOSITORY")
        try:
            payload = json.loads(Path(_required("GITHUB_EVENT_PATH")).read_bytes())
        except (OSError, ValueError) as error:
            raise StorygateError(f"The event in GITHUB_EVENT_PATH can't be read: {error}") from None
        token = text_input("github_token")
        api = env.get("GITHUB_API_URL", "https://api.github.com").rstrip("/")
        graphql = env.get("GITHUB_GRAPHQL_URL") or f"{api.removesuffix('/v3')}/graphql"
        workflow = re.search(r"/workflows/(.+?\.ya?ml)@", env.get("GITHUB_WORKFLOW_REF", ""))
        return cls(
            event=event,
            payload=payload,
            repository=repository,
            run=Run(int(env.get("GITHUB_RUN_ID") or 0), int(env.get("GITHUB_RUN_ATTEMPT") or 1)),
            server=env.get("GITHUB_SERVER_URL", "https://github.com").rstrip("/"),
            workflow=workflow[1] if workflow else None,
            github=GitHub(api, graphql, repository, token),
            token=token,
        )

    def url(self, run: Run) -> str:
        attempt = f"/attempts/{run.attempt}" if run.attempt > 1 else ""
        return f"{self.server}/{self.repository}/actions/runs/{run.id}{attempt}"

    def links(self, pull: Pull | None = None, run: Run | None = None) -> Links:
        """`run` is the one that holds the reports, when that isn't this one."""
        return Links(
            pr=pull.number if pull else None,
            workflow=self.workflow,
            run_url=self.url(Run((run or self.run).id, 1)),  # artifacts are on the run's own page
            repository=self.repository,
            head_sha=pull.head if pull else None,
            fork=bool(pull and pull.fork),
        )
