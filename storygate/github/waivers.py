"""Answers a waiver. It reads and rewrites the comment, and needs no git, no model and no app code."""

from functools import partial

from storygate.decide.waivers import ALL, apply_waivers, axes_in_doubt, fallen_axes, grant, replaces
from storygate.github.api import Comment, GitHubError, Pull
from storygate.github.combined import CombinedStatus
from storygate.github.commands import Command, WaiverRefused, find_commands
from storygate.github.gating import require_posted
from storygate.github.restart import restart_failed_job
from storygate.github.runner import best_effort
from storygate.github.state import State
from storygate.github.statuses import context_of, verdict_status
from storygate.github.step import Step
from storygate.github.thread import Thread, report_shown
from storygate.redaction import redact
from storygate.report.comment import restate_comment
from storygate.report.summary import rerun_advice
from storygate.result import Result

_REQUEST_FAILED = "A request to GitHub failed. The job's log tells which."
_CLOCK_SLACK = 5  # seconds, between the runner's clock and GitHub's


def on_comment(step: Step) -> None:
    payload, github = step.job.payload, step.job.github
    # An edit can put words in another person's comment.
    if payload.get("action") != "created" or "pull_request" not in payload["issue"]:
        return step.skip("Only a new comment on a pull request can hold a waiver.")
    comment, thread = Comment.read(payload["comment"]), Thread(github, payload["issue"]["number"])
    try:
        if not (commands := find_commands(comment.body)):
            return step.skip("The comment holds no command.")
        if not github.can_write(comment.author):
            raise WaiverRefused("Only someone with write access to this repository can waive.")
        pull = github.pull(payload["issue"]["number"])
        thread.load()
        states = _waive(commands, comment, pull, thread.states)
        _publish(step, pull, thread, states)
    except (WaiverRefused, GitHubError) as error:
        reason = _REQUEST_FAILED if isinstance(error, GitHubError) else str(error)
        _answer(step, thread, comment, f"**storygate did not apply that waiver.** {reason}")
        raise WaiverRefused(f"The waiver was not applied. {error}") from None
    with best_effort("react to the waiver", "pull-requests: write", "notice"):
        github.react(comment.id, "+1")
    restarted = restart_failed_job(step.job, pull, thread)
    if not restarted and any(axes_in_doubt(state.result) for state in states):
        told = "**The waiver is recorded, but storygate could not start the run that settles the other axes.**"
        advice = rerun_advice(step.job.links(pull)) or "Run the gate again."
        _answer(step, thread, comment, f"{told} The status stays pending until then.\n\n{advice}")
    return None


def _answer(step: Step, thread: Thread, comment: Comment, text: str) -> None:
    if step.inputs.comment:
        with best_effort("answer the waiver", "pull-requests: write"):
            thread.load()
            thread.reply(comment.id, text)


def _publish(step: Step, pull: Pull, thread: Thread, states: list[State]) -> None:
    job = step.job
    members = _members(pull, thread)
    step.reports.expect([state.result.config for state in states])
    for state in states:
        result = state.result
        # The comment is the waiver's only record, so nothing turns green until it is written.
        thread.show(state, partial(restate_comment, thread.text(result.name), result, job.links(pull, state.run)))
        report_shown(step, pull, thread, state)
        context = context_of(result.name, combined=bool(members))
        job.github.add_status(pull.head, verdict_status(result, context=context, url=job.url(job.run)))
    if members:
        combined = CombinedStatus(job, pull.head, members)
        combined.refresh()
        require_posted([combined])


def _members(pull: Pull, thread: Thread) -> list[str]:
    """The suites of the combined status, as the latest run that set one knew them."""
    combined = [state for state in thread.states if state.is_about(pull) and state.members]
    return max(combined, key=lambda state: state.run).members if combined else []


def _waive(commands: list[Command], comment: Comment, pull: Pull, shown: list[State]) -> list[State]:
    """The states that the commands change. One refusal refuses them all."""
    if not shown:
        how = "A fork's gate has to be run by hand first." if pull.fork else "Wait for the gate's comment."
        raise WaiverRefused(f"No result is shown on this pull request, and a waiver applies to the result shown. {how}")
    changed: dict[str | None, State] = {}
    for command in commands:
        for state, axis in _targets(command, comment, pull, shown):
            state = changed.get(state.result.name, state)
            waiver = grant(state.result, axis=axis, by=comment.author, reason=redact(command.reason))
            waivers = [*(other for other in state.waivers if not replaces(waiver, other)), waiver]
            update = {"waivers": waivers, "result": apply_waivers(state.result, waivers)}
            changed[state.result.name] = state.model_copy(update=update)
    return list(changed.values())


def _targets(command: Command, comment: Comment, pull: Pull, shown: list[State]) -> list[tuple[State, str]]:
    if command.suite:
        shown = [state for state in shown if (state.result.name or "").lower() == command.suite.lower()]
        if not shown:
            raise WaiverRefused(f"No suite named `{command.suite}` has a result here.")
    targets = [(state, axis) for state in shown if (axis := _waivable(state.result, command.axis))]
    if not targets:
        raise WaiverRefused(_nothing_to_lift(command, [state.result for state in shown]))
    if not (targets := [(state, axis) for state, axis in targets if state.head == pull.head]):
        raise WaiverRefused(f"The head has moved on, to {pull.head[:7]}, since the result shown. Wait for its result.")
    if not (targets := [(state, axis) for state, axis in targets if state.is_about(pull)]):
        raise WaiverRefused("The base branch has changed since the result shown. Wait for the new result.")
    if any(state.since > comment.created + _CLOCK_SLACK for state, _ in targets):
        raise WaiverRefused(
            "A new result came after that comment was written. Read it, and waive again if it still holds."
        )
    return targets


def _waivable(result: Result, typed: str) -> str | None:
    """The axis that was meant, if it blocks or did until an earlier waiver."""
    if typed.lower() == ALL:
        return ALL if result.verdict in ("blocked", "error", "waived") else None
    names = fallen_axes(result)
    if any(axis.name == typed for axis in result.axes):
        return typed if typed in names else None
    return next((name for name in names if name.lower() == typed.lower()), None)


def _nothing_to_lift(command: Command, results: list[Result]) -> str:
    blocking = {axis.name for result in results for axis in result.axes if axis.status == "regressed"}
    if blocking:
        return f"`{command.axis}` is not blocking. These are: {', '.join(f'`{name}`' for name in sorted(blocking))}."
    if any(result.verdict == "error" for result in results):
        return "The gate could not measure, so no axis is blocking. `/storygate waive all <reason>` lifts an error."
    if any(map(axes_in_doubt, results)):
        return "No axis is blocking yet. Those still in doubt need another run, not a waiver."
    return "Nothing is blocking in the result shown, so there is nothing to waive."
