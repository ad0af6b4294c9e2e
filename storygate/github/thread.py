"""Our comments on one pull request: one for each suite."""

from collections.abc import Callable
from dataclasses import dataclass

from storygate.github.api import GitHub, GitHubError, Pull
from storygate.github.state import COMMENT_LIMIT, MARKER_PREFIX, State, marker, pack, unpack, visible
from storygate.github.statuses import context_of
from storygate.github.step import Step
from storygate.report.comment import restate_comment


@dataclass(frozen=True)
class Shown:
    id: int
    text: str
    state: State | None


class Thread:
    def __init__(self, github: GitHub, number: int) -> None:
        self._github, self._number = github, number
        self._shown: dict[str, Shown] = {}

    def load(self) -> None:
        comments = self._github.own_comments(self._number, MARKER_PREFIX)
        self._shown = {
            comment.body.partition("\n")[0].strip(): Shown(comment.id, visible(comment.body), unpack(comment.body))
            for comment in reversed(comments)  # of twins, the first is the one that is kept up
        }

    @property
    def states(self) -> list[State]:
        return [shown.state for shown in reversed(self._shown.values()) if shown.state]

    def shown(self, name: str | None) -> Shown | None:
        return self._shown.get(marker(context_of(name)))

    def state(self, name: str | None) -> State | None:
        shown = self.shown(name)
        return shown.state if shown else None

    def text(self, name: str | None) -> str:
        shown = self.shown(name)
        return shown.text if shown else ""

    def show(self, state: State, render: Callable[[int], str]) -> None:
        """Write a suite's comment. `render` gives its text, within the size that it is passed."""
        first, last = marker(context_of(state.result.name)), pack(state)
        body = f"{first}\n{render(COMMENT_LIMIT - len(first.encode()) - len(last))}\n\n{last}"
        if shown := self.shown(state.result.name):
            try:
                return self._github.edit_comment(shown.id, body)
            except GitHubError as error:
                if error.status != 404:  # else someone has just deleted it
                    raise
        return self._github.add_comment(self._number, first, body)

    def reply(self, comment: int, text: str) -> None:
        """Answer a comment once, however many jobs read it."""
        first = f"{MARKER_PREFIX}reply {comment} -->"
        if first not in self._shown:
            self._github.add_comment(self._number, first, f"{first}\n{text}")


def report_shown(step: Step, pull: Pull, thread: Thread, state: State) -> None:
    """Make a suite's standing result this job's own, with the evidence that its comment holds."""
    links = step.job.links(pull, state.run)
    summary = restate_comment(thread.text(state.result.name), state.result, links, step.reports.budget)
    step.reports.add(state.result, links, summary)
