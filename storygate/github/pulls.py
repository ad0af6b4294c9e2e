"""The gate on a pull request, started by its own event or by hand."""

import contextlib
import time
from dataclasses import replace

from storygate.changes.clone import Clone
from storygate.changes.git import GitError, Snapshot
from storygate.decide.rule import apply_waivers
from storygate.engine.gate import check
from storygate.errors import StorygateError
from storygate.github.api import GitHubError, Pull
from storygate.github.gating import GatedSuite, gate, name_clash
from storygate.github.restart import is_restart, restart_failed_job
from storygate.github.runner import annotate, best_effort
from storygate.github.state import State, pack, prompt_sha, slim, unpack
from storygate.github.step import Step
from storygate.github.thread import Thread
from storygate.report.comment import render_comment, restate_comment
from storygate.report.terminal import progress
from storygate.result import Notice, Result


def on_pull_request(step: Step) -> None:
    gate(step, PullRequest(step, Pull.read(step.job.payload["pull_request"])))


def on_dispatch(step: Step) -> None:
    """A refusal here leaves the comment and the status as they are: nothing was measured."""
    if step.inputs.pr is None:
        raise StorygateError("A manual run needs the input `pr`: the number of the pull request to run again.")
    pull, sha = step.job.github.pull(step.inputs.pr), step.inputs.sha
    if not pull.open:
        raise StorygateError(f"Pull request {pull.number} is closed, so there is nothing to gate.")
    # In full, since a short prefix can be forged.
    if pull.fork and sha != pull.head:
        raise StorygateError(
            f"Pull request {pull.number} comes from a fork, and its code would run with your model keys. "
            f"Read its current head, {pull.head}, then give that whole commit hash as the input `sha`."
        )
    if not pull.head.startswith(sha):
        raise StorygateError(f"The input `sha` is {sha!r}, but the head of pull request {pull.number} is {pull.head}.")
    subject = PullRequest(step, pull)
    gate(step, subject)
    if subject.commented and not step.reports.failing:
        restart_failed_job(step.job, pull, subject.thread)


class PullRequest:
    def __init__(self, step: Step, pull: Pull) -> None:
        self._step, self._job, self._pull = step, step.job, pull
        self.sha = pull.head
        self.thread = Thread(step.job.github, pull.number)
        self.commented = False
        self._dispatched = step.job.event == "workflow_dispatch"
        self._unread: GitHubError | None = None
        try:
            self.thread.load()
        except GitHubError as error:
            self._unread = error
        self._restart = not step.inputs.fresh and is_restart(step.job, pull, self.thread)

    def sides(self, clone: Clone) -> tuple[Snapshot, Snapshot]:
        checkout = clone.repository.snapshot("HEAD")
        if checkout.commit != self.sha or self._dispatched:
            merge = None if self._dispatched else checkout
            if not (merge and clone.parents(merge.commit)[1:] == [self.sha]):
                with contextlib.suppress(GitError):  # a pull request with conflicts has none
                    merge = clone.tip(f"refs/pull/{self._pull.number}/merge")
            # GitHub makes the merge commit late, so it can be of an earlier head.
            if merge and (parents := clone.parents(merge.commit))[1:] == [self.sha]:
                return clone.commit(parents[0]), merge
        head = clone.commit(self.sha)
        return clone.merge_base(clone.tip(f"refs/heads/{self._pull.base_branch}"), head), head

    def repeat_verdict(self, suite: GatedSuite) -> bool:
        state = self.thread.state(suite.name)
        if not (self._restart and state and state.head == self.sha and state.result.config == suite.config):
            return False
        if state.result.exit_code or not suite.status.is_green():  # a later run may have been cancelled
            return False
        links, reports = self._job.links(self._pull, state.run), self._step.reports
        summary = restate_comment(self.thread.text(suite.name), state.result, links, reports.budget)
        reports.add(state.result, links, summary)
        return True

    def measure(self, suite: GatedSuite, base: Snapshot, head: Snapshot) -> Result:
        inputs, state = self._step.inputs, self.thread.state(suite.name)
        rerun = self._dispatched or self._job.run.attempt > 1
        if rerun and self._unread and not self._unread.refused and not inputs.fresh:
            raise StorygateError(f"A rerun adds to the scores in the comment, which could not be read. {self._unread}")
        # Another step or job has already given this commit a verdict under the same name.
        if state and state.head == self.sha and (other := state.result.config) != suite.config and head.read(other):
            raise name_clash(suite.name, [other, suite.config])
        with progress() as advance:
            carried = state.tallies if state else None
            options = replace(self._step.options(rerun), carried=carried, untrusted=self._pull.fork, progress=advance)
            return check(base, head, suite.config, options)

    def publish(self, suite: GatedSuite, result: Result) -> Result:
        current = False
        with best_effort("read the pull request's comments", "pull-requests: write"):
            self.thread.load()  # again: a waiver or a newer run may have come meanwhile
            current = True
        previous = self.thread.state(suite.name)
        waivers = previous.waivers_for(result, self.sha) if previous else []
        if waivers:
            result = apply_waivers(result, waivers)
        if result.verdict == "error" and self._pull.fork and not self._dispatched:
            result = result.model_copy(update={"warnings": [self._fork_notice(), *result.warnings]})
        links = self._job.links(self._pull)
        self._step.reports.add(result, links)

        wanted = self._step.inputs.comment and (result.verdict != "skipped" or self.thread.shown(suite.name))
        if wanted and current and not self._overtaken(suite, previous):
            state = self._state(result, previous).model_copy(update={"waivers": waivers})
            if state.tallies and not ((kept := unpack(pack(state))) and kept.tallies):
                annotate("warning", "The scores don't fit in the comment, so a rerun adds only to those in its store.")
            with best_effort("post its comment", "pull-requests: write"):
                self.thread.show(state, lambda budget: render_comment(result, links, budget))
                self.commented = True
        return result

    def _fork_notice(self) -> Notice:
        message = (
            "A fork's own run gets no model key. A maintainer who has read the change can run this workflow by hand "
            f"(workflow_dispatch), with pr {self._pull.number} and sha {self.sha}. Only then can it be waived."
        )
        return Notice(kind="fork", message=message)

    def _overtaken(self, suite: GatedSuite, previous: State | None) -> bool:
        overtaken = bool(previous and self._job.run.began_before(previous.run) and previous.head == self.sha)
        try:
            overtaken |= self._job.github.pull(self._pull.number).head != self.sha
        except GitHubError:
            overtaken |= bool(previous and self._job.run.id < previous.run.id and previous.head != self.sha)
        if overtaken := overtaken or suite.status.overtaken():
            annotate("notice", "A newer commit or run has taken over, so this run left the comment alone.")
        return overtaken

    def _state(self, result: Result, previous: State | None) -> State:
        state = State(
            result=slim(result),
            head=self.sha,
            run=self._job.run,
            since=time.time(),
            dispatched=self._dispatched,
            failed_run=self._job.run.id if result.exit_code and not self._dispatched else None,
            tallies=result.tallies or (previous.tallies if previous else None),
        )
        if previous and previous.head == self.sha:
            if self._dispatched:
                state.failed_run = previous.failed_run
            if previous.result.verdict == result.verdict and prompt_sha(previous.result) == prompt_sha(result):
                state.since = previous.since
        return state
