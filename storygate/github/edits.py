"""An edit of a pull request's title or description. It changes no prompt, so the job only repeats the verdict."""

from storygate.errors import StorygateError
from storygate.github.api import Json, Pull
from storygate.github.combined import worst
from storygate.github.statuses import CONTEXT, latest
from storygate.github.step import Step
from storygate.github.thread import Thread, report_shown


def is_retarget(payload: Json) -> bool:
    return "base" in (payload.get("changes") or {})


def is_text_edit(payload: Json) -> bool:
    return payload.get("action") == "edited" and not is_retarget(payload)


def on_text_edit(step: Step, pull: Pull) -> None:
    """It buys nothing and posts nothing. This job's check replaces the last one's, so it must be no greener."""
    shown = latest(step.job.github.statuses(pull.head))
    ours = [status for context, status in shown.items() if context.partition("/")[0] == CONTEXT]
    standing = worst(ours) if ours else None
    if standing and standing.state == "success":
        return step.skip("Only the title or the description changed, so the verdict stands.")
    if standing and standing.state == "failure":
        thread = Thread(step.job.github, pull.number)
        thread.load()
        if blocked := [state for state in thread.states if state.is_about(pull) and state.result.verdict == "blocked"]:
            step.reports.expect([state.result.config for state in blocked])
            for state in blocked:
                report_shown(step, pull, thread, state)
            return None
    said = f"is {standing.state}: {standing.description.rstrip('.')}" if standing else "is missing"
    raise StorygateError(f"Only the title or the description changed, so nothing was run. This commit's status {said}.")
