"""The one status of several suites: the worst of theirs. It is read from the commit, so any job can work it out."""

import re
from dataclasses import replace

from storygate.github.api import Status
from storygate.github.job import Job
from storygate.github.statuses import CONTEXT, CommitStatus, latest, read_statuses
from storygate.plain_text import count

_MILDEST_FIRST = ("success", "pending", "failure", "error")
_MOST_POSTS = 5
_COMBINED = re.compile(r"[0-9,]+ suites?\. ")  # how its description starts


def worst(statuses: list[Status]) -> Status:
    return max(statuses, key=lambda status: _MILDEST_FIRST.index(status.state))


def is_taken(statuses: list[Status]) -> bool:
    """Whether a suite has used the plain context as its own."""
    return any(status.context.lower() == CONTEXT and not _COMBINED.match(status.description) for status in statuses)


class CombinedStatus(CommitStatus):
    def __init__(self, job: Job, sha: str, members: list[str]) -> None:
        """`members` are the contexts of the suites' own statuses, in lower case."""
        super().__init__(job, sha, CONTEXT)
        self.members = members

    def refresh(self) -> None:
        """A waiver and a run can both be at it, so whoever posts looks again until nothing has moved."""
        with self.concluding():
            for _ in range(_MOST_POSTS):
                statuses = self.job.github.statuses(self.sha)
                shown = latest(statuses)
                wanted = self._combined(shown)
                if CONTEXT in shown and replace(shown[CONTEXT], target_url=self.url) == wanted:
                    return
                self.conclude(wanted, statuses)
                if self.lost or self.overtaken(statuses):
                    return

    def fail(self, reason: str) -> None:
        self.conclude(self._status("error", reason), read_statuses(self.job, self.sha))

    def _combined(self, shown: dict[str, Status]) -> Status:
        decisive = worst(
            [shown.get(member, Status(member, "pending", "No verdict yet", "")) for member in self.members]
        )
        name = decisive.context.removeprefix(f"{CONTEXT}/")
        text = "None blocks" if decisive.state == "success" else f"The worst is {name}. {decisive.description}"
        return self._status(decisive.state, text)

    def _status(self, state: str, text: str) -> Status:
        return super()._status(state, f"{count(len(self.members), 'suite')}. {text}")
