"""After a waiver or a passing rerun, the pull request's own job is still red. Restarting it also settles any doubt."""

from storygate.decide.waivers import axes_in_doubt
from storygate.github.api import Pull
from storygate.github.job import Job
from storygate.github.runner import best_effort
from storygate.github.thread import Thread


def restart_failed_job(job: Job, pull: Pull, thread: Thread) -> bool:
    """Whether a job was restarted."""
    with best_effort("restart the pull request's failed job", "actions: write", "notice"):
        thread.load()
        states = [state for state in thread.states if state.is_about(pull)]
        if any(axes_in_doubt(state.result) for state in states):
            if pull.fork:
                return False  # its own job has no keys to sample with
        elif any(state.result.exit_code for state in states):
            return False  # it would fail again, and pay for more samples first
        runs = {state.failed_run for state in states if state.failed_run}
        if not runs and job.workflow:  # a fork's run leaves no comment to name it
            runs = set(job.github.failed_runs(pull.head, job.workflow)[:1])
        for run in sorted(runs):
            job.github.restart(run)
        return bool(runs)
    return False


def is_restart(job: Job, pull: Pull, thread: Thread) -> bool:
    """Whether this attempt follows a waiver or a passing rerun. What is green must then not be rolled again."""
    return (
        job.event == "pull_request"
        and job.run.attempt > 1
        and any(
            state.result.verdict == "waived"
            or axes_in_doubt(state.result)
            or (state.dispatched and not state.result.exit_code)
            for state in thread.states
            if state.is_about(pull)
        )
    )
