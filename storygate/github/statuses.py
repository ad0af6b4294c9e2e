"""The commit status, which is the gate itself: pending first, never left pending, and never set back."""

import contextlib
from collections.abc import Iterator

from storygate.decide.waivers import axes_in_doubt
from storygate.github.api import GitHubError, Status
from storygate.github.job import Job, Run
from storygate.github.runner import best_effort
from storygate.plain_text import clip
from storygate.redaction import redact_message
from storygate.report.verdict import headline
from storygate.result import Result

CONTEXT = "storygate"
_UNNAMED = "(unnamed)"  # no suite's name can hold brackets
_DESCRIPTION_LIMIT = 140
_BEGUN = "Comparing the outputs of base and head"


def context_of(name: str | None, *, combined: bool = False) -> str:
    """Where a combined status has the plain context, a suite with no name needs another."""
    name = name or (_UNNAMED if combined else None)
    return f"{CONTEXT}/{name}" if name else CONTEXT


def description(text: str) -> str:
    # GitHub refuses characters of four bytes here.
    line = " ".join("".join(char for char in redact_message(text) if ord(char) <= 0xFFFF).split())
    return clip(line, _DESCRIPTION_LIMIT - 1)


def verdict_status(result: Result, *, context: str, url: str) -> Status:
    state = "pending" if axes_in_doubt(result) else ("success", "failure", "error")[result.exit_code]
    return Status(context, state, description(headline(result)), url)


def latest(statuses: list[Status]) -> dict[str, Status]:
    """What a commit shows, by context in lower case, from its statuses newest first."""
    return {status.context.lower(): status for status in reversed(statuses)}


def read_statuses(job: Job, sha: str) -> list[Status]:
    """Empty when they can't be read: not knowing of other runs must not keep this one from posting."""
    try:
        return job.github.statuses(sha)
    except GitHubError:
        return []


class CommitStatus:
    """One context on one commit. Each status links to its run, so their list tells which run began last."""

    def __init__(self, job: Job, sha: str, context: str) -> None:
        self.job, self.sha, self.context = job, sha, context
        self.url = job.url(job.run)
        self.concluded = False
        self.lost: GitHubError | None = None  # why the status may not show this run's verdict
        self._began = self._posted_pending = False

    def begin(self, statuses: list[Status]) -> None:
        """`statuses` are the commit's, read once for all its suites."""
        if self.overtaken(statuses):
            return
        self._began = True
        with self._posting():
            self.job.github.add_status(self.sha, self._status("pending", _BEGUN))
            self._posted_pending = True

    def finish(self, result: Result) -> None:
        verdict = verdict_status(result, context=self.context, url=self.url)
        self.conclude(verdict, read_statuses(self.job, self.sha))

    def conclude(self, verdict: Status, statuses: list[Status]) -> None:
        history = self._history(statuses)
        if self.concluded and history[:1] == [verdict]:  # it was posted ahead of the search for its cause
            return
        self.lost = None
        with self.concluding():
            if not self.overtaken(statuses):
                self.job.github.add_status(self.sha, verdict)
            elif history[0].target_url == self.url:  # our "pending" landed on top of the newer run's word
                self.job.github.add_status(self.sha, next(one for one in history if one.target_url != self.url))
        self.concluded = True

    @contextlib.contextmanager
    def concluding(self) -> Iterator[None]:
        """For the requests that give the verdict. Only a token that could never post is excused their failure."""
        with self._posting():
            try:
                yield
            except GitHubError as error:
                if self._posted_pending or not error.refused:
                    self.lost = error
                raise

    def is_green(self) -> bool:
        return [status.state for status in self._history(read_statuses(self.job, self.sha))[:1]] == ["success"]

    def overtaken(self, statuses: list[Status]) -> bool:
        """Whether a run that began after this one has taken the status over."""
        ours = self.job.run
        beginnings = [status for status in self._history(statuses) if status.description.endswith(_BEGUN)]
        began = [run for status in beginnings if (run := Run.from_url(status.target_url))]
        later = began[: began.index(ours)] if self._began and ours in began else []
        return any(ours.began_before(run) or (run in later and not run.began_before(ours)) for run in began)

    def _status(self, state: str, text: str) -> Status:
        return Status(self.context, state, description(text), self.url)

    def _history(self, statuses: list[Status]) -> list[Status]:
        return [status for status in statuses if status.context.lower() == self.context.lower()]

    def _posting(self) -> contextlib.AbstractContextManager[None]:
        return best_effort(f"set the status {self.context}", "statuses: write")
