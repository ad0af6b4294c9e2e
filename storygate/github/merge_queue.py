"""The gate on an entry of the merge queue: a verdict that was already reached is not rolled again."""

import contextlib
import re
from dataclasses import replace

from storygate.changes.clone import Clone
from storygate.changes.git import GitError, Snapshot
from storygate.decide.waivers import apply_waivers, axes_in_doubt, same_prompts
from storygate.engine.gate import check, preview
from storygate.errors import StorygateError
from storygate.github.gating import GatedSuite, gate
from storygate.github.runner import best_effort
from storygate.github.state import State
from storygate.github.step import Step
from storygate.github.thread import Thread
from storygate.report.terminal import progress
from storygate.result import Notice, Result, Waiver

_ENTRY = re.compile(r"/pr-([0-9]+)-[0-9a-f]+$")


def on_merge_group(step: Step) -> None:
    gate(step, QueueEntry(step))


class QueueEntry:
    def __init__(self, step: Step) -> None:
        self._step, self._group = step, step.job.payload["merge_group"]
        self.sha: str = self._group["head_sha"]
        self._threads: dict[int, Thread] = {}  # of the pull requests that this entry would merge, its own first

    def sides(self, clone: Clone) -> tuple[Snapshot, Snapshot]:
        # `base_sha` is only the entry ahead, and that one may merge on this entry's verdict.
        head, branch = clone.commit(self.sha), self._group["base_ref"].removeprefix("refs/heads/")
        base = clone.merge_base(clone.tip(f"refs/heads/{branch}"), head)
        if base.commit == head.commit:  # it has merged already
            base = clone.commit(self._group["base_sha"])
        refs = [self._group["head_ref"]]
        with contextlib.suppress(GitError):
            entries = {sha: ref for ref, sha in clone.remote_refs(f"refs/heads/gh-readonly-queue/{branch}/*").items()}
            refs += [entries[sha] for sha in clone.between(base, head) if sha in entries]
        for number in dict.fromkeys(int(found[1]) for ref in refs if (found := _ENTRY.search(ref))):
            self._threads[number] = Thread(self._step.job.github, number)
            with best_effort(f"read the verdict of pull request {number}", "pull-requests: read"):
                self._threads[number].load()
        return base, head

    def repeat_verdict(self, suite: GatedSuite) -> bool:
        return False  # the queue's commit needs a status of its own

    def measure(self, suite: GatedSuite, base: Snapshot, head: Snapshot, earlier: Result | None) -> Result:
        states = self._states(suite)
        options = self._step.options(
            rerun=self._step.job.run.attempt > 1, states=list(states.values()), earlier=earlier
        )
        if states and not earlier:
            with contextlib.suppress(StorygateError):  # the full run says what is wrong
                seen = preview(base, head, suite.config, options)
                if not seen.changed:
                    return seen.result
                for number, state in states.items():
                    if _same_subject(state.result, seen.result):
                        if state.result.verdict in ("passed", "blocked", "waived") and not axes_in_doubt(state.result):
                            return _relayed(state.result, number) if not options.shard else _idle(suite)
                        options = replace(options, carried=state.tallies)
        with progress() as advance:
            return check(base, head, suite.config, replace(options, progress=advance, blames=False))

    def waive(self, suite: GatedSuite, result: Result) -> Result:
        states = self._states(suite).items()
        return apply_waivers(result, [one for number, state in states for one in self._waivers(number, state, result)])

    def publish(self, suite: GatedSuite, result: Result) -> None:
        self._step.reports.add(result, self._step.job.links())

    def _states(self, suite: GatedSuite) -> dict[int, State]:
        return {number: state for number, thread in self._threads.items() if (state := thread.state(suite.name))}

    def _waivers(self, number: int, state: State, result: Result) -> list[Waiver]:
        """A waiver that is bound to a commit follows it only while there are still no prompts to bind it to."""
        unrendered = state.waivers and not (result.head and result.head.prompt_sha)
        return state.waivers_for(result, self._step.job.github.pull(number).head if unrendered else self.sha)


def _same_subject(one: Result, other: Result) -> bool:
    """Whether a verdict on one is a verdict on the other."""
    same_ruler = (one.config, one.ruler_sha) == (other.config, other.ruler_sha)
    return same_ruler and same_prompts(one.base, other.base) and same_prompts(one.head, other.head)


def _relayed(result: Result, number: int) -> Result:
    notice = Notice(kind="relayed", message=f"This is the verdict of pull request {number}, on the same prompts.")
    return result.model_copy(update={"warnings": [notice, *result.warnings]})


def _idle(suite: GatedSuite) -> Result:
    return Result(verdict="skipped", config=suite.config, skipped_because="These prompts already have a verdict.")
