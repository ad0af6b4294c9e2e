"""Migrates what release 0.1 left in a comment. Its prompt hash was computed another way, and `all` had no bounds."""

from storygate.decide.waivers import ALL, error_id, grant
from storygate.result import Result, Side, Waiver

_BROKEN_BASE = "Base can't run, so nothing can be compared."  # in that release's words


def migrated_result(old: Result) -> Result:
    # It didn't record why sampling ended, so beside a block every close call may have been cut short.
    cut_short = old.verdict == "blocked" and any(axis.settled for axis in old.axes if axis.status == "regressed")
    axes = [
        axis.model_copy(update={"unfinished": cut_short and not axis.settled and axis.status in ("ok", "regressed")})
        for axis in old.axes
    ]
    waivers = [migrated_waiver(waiver, old) for waiver in old.waivers]
    return old.model_copy(update={"base": _side(old.base), "head": _side(old.head), "axes": axes, "waivers": waivers})


def _side(old: Side | None) -> Side | None:
    return old and old.model_copy(update={"format_1_sha": old.prompt_sha})


def migrated_waiver(old: Waiver, shown: Result) -> Waiver:
    """`all` keeps what it lifts in the result shown, and gains nothing later."""
    waiver = old.model_copy(update={"format_1_sha": old.prompt_sha})
    if old.axis == ALL and old in shown.waivers:
        bounded = grant(shown, axis=ALL, by=old.by, reason=old.reason)
        waiver.axes, waiver.errors = bounded.axes, bounded.errors
    return waiver


def reworded_errors(waiver: Waiver, *, shown: Result, new: Result) -> list[str]:
    """A waiver's errors, in today's words where it was given for a broken base and base still renders no prompt."""
    repairs_base = any(_BROKEN_BASE in error and error_id(error) in waiver.errors for error in shown.errors)
    still_broken = bool(new.errors) and new.base is not None and new.base.prompt_sha is None
    return [error_id(error) for error in new.errors] if repairs_base and still_broken else waiver.errors
