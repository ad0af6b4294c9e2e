"""The gate on a pull request, started by its own event or by hand."""

import contextlib
import os
import time
from dataclasses import replace

from storygate.changes.clone import Clone
from storygate.changes.git import GitError, Snapshot
from storygate.decide.waivers import apply_waivers, blocks_nothing_new
from storygate.engine.gate import check
from storygate.errors import StorygateError
from storygate.github.api import GitHubError, Pull
from storygate.github.edits import is_retarget, is_text_edit, on_text_edit
from storygate.github.gating import GatedSuite, gate, name_clash
from storygate.github.restart import is_restart, restart_failed_job
from storygate.github.runner import annotate, best_effort
from storygate.github.state import State, pack, slim, unpack
from storygate.github.statuses import read_statuses
from storygate.github.step import Step
from storygate.github.suggestions import offer, suggestions_for
from storygate.github.thread import Thread, report_shown
from storygate.report.comment import render_comment
from storygate.report.terminal import progress
from storygate.result import Notice, Result


def on_pull_request(step: Step) -> None:
    job = step.job
    pull = Pull.read(job.payload["pull_request"])
    if is_text_edit(job.payload):
        return on_text_edit(step, pull)
    base_branch = pull.base_branch
    if job.run.attempt > 1:  # it has the first attempt's event, and the base branch may have changed since
        try:
            base_branch = job.github.pull(pull.number).base_branch
        except GitHubError as error:
            if not error.refused:
                raise
    retargeted = is_retarget(job.payload) or base_branch != pull.base_branch
    return gate(step, PullRequest(step, replace(pull, base_branch=base_branch), retargeted=retargeted))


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
    # The runner tells only a container action, and only where the server knows of cache modes.
    if pull.fork and os.environ.get("ACTIONS_CACHE_MODE") in ("write", "write-only"):
        raise StorygateError(
            "This job can write the default branch's cache, where a fork's code could plant samples for later runs. "
            "Run it in a job with `cache-mode: read`, as the shipped workflow's job `fork` does."
        )
    subject = PullRequest(step, pull)
    gate(step, subject)
    if subject.commented and not step.reports.failing:
        restart_failed_job(step.job, pull, subject.thread)


class PullRequest:
    def __init__(self, step: Step, pull: Pull, *, retargeted: bool = False) -> None:
        self._step, self._job, self._pull = step, step.job, pull
        self.sha = pull.head
        self.thread = Thread(step.job.github, pull.number)
        self.commented = False
        self._dispatched = step.job.event == "workflow_dispatch"
        self._retargeted = retargeted
        self._unread: GitHubError | None = None
        self._thread_is_current = False
        self._clone: Clone | None = None
        try:
            self.thread.load()
        except GitHubError as error:
            self._unread = error
        self._restart = not step.inputs.fresh and is_restart(step.job, pull, self.thread)

    def sides(self, clone: Clone) -> tuple[Snapshot, Snapshot]:
        self._clone = clone
        checkout = clone.repository.snapshot("HEAD")
        parents = clone.parents(checkout.commit)
        # GitHub makes its merge commit late, so it can be of an earlier head. A new base branch doesn't renew it.
        if parents[1:] == [self.sha] and not (self._dispatched or self._retargeted):
            return clone.commit(parents[0]), checkout
        tip = clone.tip(f"refs/heads/{self._pull.base_branch}")
        if checkout.commit == self.sha and not self._dispatched:
            return clone.merge_base(tip, checkout), checkout
        with contextlib.suppress(GitError):  # a pull request with conflicts has none
            merge = clone.tip(f"refs/pull/{self._pull.number}/merge")
            if clone.parents(merge.commit) == [tip.commit, self.sha]:
                return tip, merge
        return clone.merged(tip, clone.commit(self.sha))

    def repeat_verdict(self, suite: GatedSuite) -> bool:
        state = self.thread.state(suite.name)
        if not (self._restart and state and state.is_about(self._pull) and state.result.config == suite.config):
            return False
        if state.result.exit_code or not suite.status.is_green():  # axes may be in doubt, or a later run cancelled
            return False
        report_shown(self._step, self._pull, self.thread, state)
        return True

    def measure(self, suite: GatedSuite, base: Snapshot, head: Snapshot, earlier: Result | None) -> Result:
        inputs, state = self._step.inputs, self.thread.state(suite.name)
        rerun = self._dispatched or self._job.run.attempt > 1
        if rerun and self._unread and not self._unread.refused and not inputs.fresh:
            raise StorygateError(f"A rerun adds to the scores in the comment, which could not be read. {self._unread}")
        # Another step or job has already given this commit a verdict under the same name.
        if state and state.head == self.sha and (other := state.result.config) != suite.config and head.read(other):
            raise name_clash(suite.name, [other, suite.config])
        options = self._step.options(rerun=rerun, states=[state] if state else [], earlier=earlier)
        if state and not earlier:
            options = replace(options, carried=state.tallies)
        options = replace(options, on_verdict=lambda result: self._publish_ahead_of_the_cause(suite, result))
        with progress() as advance:
            result = check(base, head, suite.config, replace(options, untrusted=self._pull.fork, progress=advance))
        if result.head:
            result.head.commit = self.sha  # what ran is the merge commit, which no reviewer knows
        if result.verdict == "error" and self._pull.fork and not self._dispatched:
            result.warnings.insert(0, self._fork_notice())
        return result

    def waive(self, suite: GatedSuite, result: Result) -> Result:
        self._thread_is_current = False
        if result.verdict != "skipped" or self._unread or self.thread.shown(suite.name):
            with best_effort("read the pull request's comments", "pull-requests: write"):
                self.thread.load()  # again: a waiver or a newer run may have come meanwhile
                self._thread_is_current = True
        state = self.thread.state(suite.name)
        return apply_waivers(result, state.waivers_for(result, self.sha)) if state else result

    def publish(self, suite: GatedSuite, result: Result) -> None:
        self._step.reports.add(result, self._job.links(self._pull))
        # An error says nothing of an earlier cause, and a first comment has no suggestion to withdraw.
        may_suggest = result.verdict != "error" and bool(result.blame or self.thread.shown(suite.name))
        if self._comment(suite, result) and may_suggest:
            self._suggest(suite, result)

    def _publish_ahead_of_the_cause(self, suite: GatedSuite, result: Result) -> None:
        """The search for a block's cause takes a while, and can't change the verdict."""
        result.name = suite.name
        if result.head:
            result.head.commit = self.sha
        if (result := self.waive(suite, result)).verdict == "blocked":
            self._comment(suite, result)
            suite.status.finish(result)

    def _suggest(self, suite: GatedSuite, result: Result) -> None:
        suggestions = []
        if result.verdict == "blocked" and result.blame and self._clone and isinstance(suite.sides, tuple):
            try:
                suggestions = suggestions_for(result, merged=suite.sides[1], own=self._clone.commit(self.sha))
            except StorygateError as error:
                return annotate("warning", f"storygate could not work out its suggestion. {error}")
        with best_effort("post or withdraw its suggestion", "pull-requests: write"):
            offer(self._job.github, self._pull, result, suggestions)
        return None

    def _comment(self, suite: GatedSuite, result: Result) -> bool:
        """Whether the comment now shows this result."""
        links = self._job.links(self._pull)
        previous = self.thread.state(suite.name)
        wanted = self._step.inputs.comment and (result.verdict != "skipped" or self.thread.shown(suite.name))
        if wanted and self._thread_is_current and not self._overtaken(suite, previous):
            state = self._state(suite, result, previous)
            if state.tallies and not ((kept := unpack(pack(state))) and kept.tallies):
                annotate("warning", "The scores don't fit in the comment, so a rerun adds only to those in its store.")
            with best_effort("post its comment", "pull-requests: write"):
                self.thread.show(state, lambda budget: render_comment(result, links, budget))
                self.commented = True
                return True
        return False

    def _fork_notice(self) -> Notice:
        message = (
            "A fork's own run gets no model key. A maintainer who has read the change can run this workflow by hand "
            f"(workflow_dispatch), with pr {self._pull.number} and sha {self.sha}. Only then can it be waived."
        )
        return Notice(kind="fork", message=message)

    def _overtaken(self, suite: GatedSuite, previous: State | None) -> bool:
        overtaken = bool(previous and self._job.run.began_before(previous.run) and previous.head == self.sha)
        try:
            now = self._job.github.pull(self._pull.number)
            overtaken |= (now.head, now.base_branch) != (self.sha, self._pull.base_branch)
        except GitHubError:
            overtaken |= bool(previous and self._job.run.id < previous.run.id and previous.head != self.sha)
        if overtaken := overtaken or suite.status.overtaken(read_statuses(self._job, self.sha)):
            annotate("notice", "A newer commit, base branch or run has taken over, so this run left the comment alone.")
        return overtaken

    def _state(self, suite: GatedSuite, result: Result, previous: State | None) -> State:
        state = State(
            result=slim(result),
            head=self.sha,
            base_branch=self._pull.base_branch,
            run=self._job.run,
            since=time.time(),
            dispatched=self._dispatched,
            failed_run=self._job.run.id if result.exit_code and not self._dispatched else None,
            members=suite.members,
            waivers=previous.waivers_for(result, self.sha) if previous else [],
            tallies=result.tallies or (previous.tallies if previous else None),
        )
        if previous and previous.is_about(self._pull):
            if self._dispatched:
                state.failed_run = previous.failed_run
            if blocks_nothing_new(result, previous.result):
                state.since = previous.since
        return state
