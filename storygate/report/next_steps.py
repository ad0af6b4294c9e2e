"""What a reader can do about a verdict, in plain text."""

import shlex
from dataclasses import dataclass, field

from storygate.decide.waivers import axes_in_doubt
from storygate.plain_text import listed
from storygate.report.cause import PATCH_FILE, guilty_edits
from storygate.report.links import Links
from storygate.report.verdict import names_are, with_status
from storygate.result import Result
from storygate.suite.config import DEFAULT_CONFIG


@dataclass(frozen=True)
class NextStep:
    advice: str
    command: str = ""
    language: str = "sh"


@dataclass(frozen=True)
class NextSteps:
    title: str = ""
    steps: list[NextStep] = field(default_factory=list)
    optional: bool = False  # nothing stands in the way of a merge


def next_steps(result: Result, links: Links, most_axes: int | None = None) -> NextSteps:
    if result.verdict == "skipped" or (result.command == "eval" and result.verdict != "error"):
        return NextSteps()
    if result.command == "eval":
        return NextSteps("What to do next", [_repair(result)])
    if axes_in_doubt(result):
        return NextSteps("What happens next", _present(_settle(result, links), rerun(links)))
    if result.exit_code == 0:
        return NextSteps("Reproduce or rerun", _present(_reproduce(result), rerun(links)), optional=True)
    if any(notice.kind == "fork" for notice in result.warnings) and (by_hand := rerun(links)):
        return NextSteps("What to do next", [by_hand])  # the fork's own run has no key, and can't be waived
    if result.verdict == "error":
        again = rerun(links, "If the fault was a passing one, such as an outage, run it again:")
        steps = _present(_repair(result), again, _reproduce(result))
    else:
        steps = _present(_revert(result), _make_room(result), _reproduce(result), rerun(links))
    return NextSteps("What to do next", [*steps, _waive(result, links, most_axes)])


def _present(*steps: NextStep | None) -> list[NextStep]:
    return [step for step in steps if step]


def _settle(result: Result, links: Links) -> NextStep:
    restart = "" if links.fork else " storygate restarts the failed job for that. If no job starts, start one."
    return NextStep(
        f"The waiver is recorded. Sampling had stopped at the block, so {names_are(axes_in_doubt(result), 10)} not "
        f"settled yet, and the status stays pending until another run has done that.{restart}"
    )


def _repair(result: Result) -> NextStep:
    """An error's own message holds its fix. Outputs that failed also tell on which side to look."""
    cases = listed(list(dict.fromkeys(failure.case for failure in result.failures)), 5)
    if not cases:
        return NextStep("Fix what the error above names. No score counts until the gate can measure.")
    if result.command == "eval":
        return NextStep(f"Fix what makes the outputs fail in {cases}, and run it again.")
    if all(failure.side == "head" for failure in result.failures):
        return NextStep(f"Outputs failed only at head, in {cases}. Fix what the error above names, and push.")
    return NextStep(
        f"Outputs failed at base, in {listed(_failed_at_base(result), 5)}, so the cause may lie outside this change. "
        "Check the provider, the judge and the case for what the error above names."
    )


def _failed_at_base(result: Result) -> list[str]:
    return list(dict.fromkeys(failure.case for failure in result.failures if failure.side == "base"))


def _revert(result: Result) -> NextStep | None:
    if not guilty_edits(result):
        return None
    return NextStep(
        f"Revert the cause alone. Copy `{PATCH_FILE}` from the run's reports to the repository's root, and run:",
        f"git apply {PATCH_FILE}",
    )


def _make_room(result: Result) -> NextStep | None:
    if not any(axis.kind == "cut_off" for axis in with_status(result, "regressed")):
        return None
    return NextStep("Raise the generator's token limit, or ask for shorter outputs.")


def _reproduce(result: Result) -> NextStep:
    base = ["--base", result.base.commit] if result.base else []
    config = ["--config", result.config] if result.config != DEFAULT_CONFIG else []
    return NextStep("Reproduce it in your checkout:", shlex.join(["storygate", "check", *base, *config]))


def rerun(links: Links, advice: str = "Run it again, which adds samples to the evidence:") -> NextStep | None:
    if links.pr is None or not links.workflow:
        return None
    command = ["gh", "workflow", "run", links.workflow, "-f", f"pr={links.pr}"]
    if links.fork and links.head_sha:
        command += ["-f", f"sha={links.head_sha}"]
        advice = "A maintainer can run it on this fork's commit. Read the change first, because its code will run:"
    if links.repository:
        command += ["--repo", links.repository]
    return NextStep(advice, shlex.join(command))


def _waive(result: Result, links: Links, most_axes: int | None) -> NextStep:
    axes = [axis.name for axis in with_status(result, "regressed")][:most_axes]
    comments = "someone with write access comments" + ("" if links.pr else " on the pull request")
    if result.verdict == "error" or not axes:
        advice, axes = f"To merge it unchecked, {comments}:", ["all"]
    else:
        doubt = " or the judge is wrong" if result.judge else ""
        advice = f"If the drop is intended{doubt}, {comments}{', once for each axis' if axes[1:] else ''}:"
    return NextStep(advice, "\n".join(f"/storygate waive {axis} <reason>" for axis in axes), "text")
