"""After a waiver or a passing rerun the status is green, but the pull request's own job is still red."""

from storygate.github.api import Pull
from storygate.github.job import Job
from storygate.github.runner import best_effort
from storygate.github.thread import Thread


def restart_failed_job(job: Job, pull: Pull, thread: Thread) -> None:
    with best_effort("restart the pull request's failed job, which does no harm", "actions: write", "notice"):
        thread.load()
        states = [state for state in thread.states if state.head == pull.head]
        if any(state.result.exit_code for state in states):
            return  # it would fail again, and pay for more samples first
        runs = {state.failed_run for state in states if state.failed_run}
        if not runs and job.workflow:  # a fork's run leaves no comment to name it
            runs = set(job.github.failed_runs(pull.head, job.workflow)[:1])
        for run in sorted(runs):
            job.github.restart(run)


def is_restart(job: Job, pull: Pull, thread: Thread) -> bool:
    """Whether this attempt follows a waiver or a passing rerun. It must then go green without rolling again."""
    return (
        job.event == "pull_request"
        and job.run.attempt > 1
        and any(
            state.result.verdict == "waived" or (state.dispatched and not state.result.exit_code)
            for state in thread.states
            if state.head == pull.head
        )
    )
