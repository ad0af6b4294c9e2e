"""Sends each event to its handler, and turns whatever goes wrong into the verdict `error`."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from storygate.changes.clone import credential, git_settings
from storygate.errors import StorygateError
from storygate.github import runner
from storygate.github.branches import on_branch
from storygate.github.inputs import Inputs, text_input
from storygate.github.job import Job
from storygate.github.merge_queue import on_merge_group
from storygate.github.pulls import on_dispatch, on_pull_request
from storygate.github.reports import Reports
from storygate.github.step import Step, failed
from storygate.github.waivers import on_comment
from storygate.redaction import hide, hide_environment
from storygate.report.comment import Links
from storygate.suite.config import DEFAULT_CONFIG

_HANDLERS: dict[str, Callable[[Step], None]] = {
    "pull_request": on_pull_request,
    "workflow_dispatch": on_dispatch,
    "issue_comment": on_comment,
    "merge_group": on_merge_group,
    "push": on_branch,
    "schedule": on_branch,
}


def run_action() -> int:
    """The exit code."""
    if os.environ.get("GITHUB_EVENT_NAME") is None:
        raise StorygateError("`storygate action` is the entry point on GitHub Actions. Use `storygate check` here.")
    os.chdir(os.environ.get("GITHUB_WORKSPACE") or ".")
    # In a job that runs in a container, the workspace is another user's, which git refuses.
    os.environ.update(git_settings(("safe.directory", "*")))
    hide_environment()
    if token := text_input("github_token"):
        for secret in (token, credential(token)):
            hide(secret)
            runner.mask(secret)
    reports = Reports(Path(text_input("out") or "storygate-out").resolve())
    with runner.commands_stopped():
        try:
            job = Job.read()
            _handler(job.event)(Step(job, Inputs.read(), reports))
        except (Exception, KeyboardInterrupt) as error:
            with contextlib.suppress(StorygateError):  # the reports' folder may be the very problem
                reports.add(failed(error, DEFAULT_CONFIG), Links())
        return reports.close()


def _handler(event: str) -> Callable[[Step], None]:
    if event == "pull_request_target":
        raise StorygateError(
            "storygate refuses pull_request_target: it would run a fork's code with this repository's secrets "
            "and a token that can write. Use pull_request, and run a fork's gate by hand with workflow_dispatch."
        )
    if event not in _HANDLERS:
        raise StorygateError(f"storygate doesn't run on the event {event}. Use one of {', '.join(_HANDLERS)}.")
    return _HANDLERS[event]
