"""The commit status, which is the gate itself: pending first, never left pending, and never set back."""

from storygate.github.api import GitHubError, Status
from storygate.github.job import Job, Run
from storygate.github.runner import best_effort
from storygate.redaction import redact_message
from storygate.report.wording import headline
from storygate.result import Result

_DESCRIPTION_LIMIT = 140


def context_of(name: str | None) -> str:
    return f"storygate/{name}" if name else "storygate"


def _description(text: str) -> str:
    # GitHub refuses characters of four bytes here.
    line = " ".join("".join(char for char in redact_message(text) if ord(char) <= 0xFFFF).split())
    return line if len(line) <= _DESCRIPTION_LIMIT else f"{line[: _DESCRIPTION_LIMIT - 1]}…"


def verdict_status(result: Result, url: str) -> Status:
    state = ("success", "failure", "error")[result.exit_code]
    return Status(context_of(result.name), state, _description(headline(result)), url)


class CommitStatus:
    """One suite's status on one commit. Each status links to its run, so their list tells which run began last."""

    def __init__(self, job: Job, sha: str, name: str | None) -> None:
        self._job, self._sha, self._context = job, sha, context_of(name)
        self._url = job.url(job.run)
        self.pending = False

    def begin(self) -> None:
        if not self.overtaken():
            self.pending = True
            self._post(Status(self._context, "pending", "Comparing the outputs of base and head", self._url))

    def finish(self, result: Result) -> None:
        history = self._history()
        if not self._overtaken_in(history):
            self._post(verdict_status(result, self._url))
        elif history[0].target_url == self._url:  # our "pending" landed on top of the newer run's word
            self._post(next(status for status in history if status.target_url != self._url))
        self.pending = False

    def is_green(self) -> bool:
        return [status.state for status in self._history()[:1]] == ["success"]

    def overtaken(self) -> bool:
        """Whether a run that began after this one has taken the status over."""
        return self._overtaken_in(self._history())

    def _overtaken_in(self, history: list[Status]) -> bool:
        ours = self._job.run
        began = [run for status in history if status.state == "pending" and (run := Run.from_url(status.target_url))]
        later = began[: began.index(ours)] if self.pending and ours in began else []
        return any(ours.began_before(run) or (run in later and not run.began_before(ours)) for run in began)

    def _history(self) -> list[Status]:
        try:
            statuses = self._job.github.statuses(self._sha)
        except GitHubError:
            return []
        return [status for status in statuses if status.context.lower() == self._context.lower()]

    def _post(self, status: Status) -> None:
        with best_effort(f"set the status {self._context}", "statuses: write"):
            self._job.github.add_status(self._sha, status)
