"""What a failed call means: try again, give up on this sample, or end the run."""

import re

from storygate.errors import Outage, Refused, SampleFailed, StorygateError
from storygate.gateway.messages import CallFailed

_ABOUT_THE_ACCOUNT = {
    401: "Check its API key, or how it signs in.",
    402: "Check the account's credit and its spending limit.",
}
_ABOUT_THE_MODEL = {
    403: "Check that its API key may use this model.",
    404: "The model may be retired or misspelled, or api_base may be wrong.",
}
# "Exceeded your current quota" is not here, since Gemini says that of its limit for the minute too.
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|balance|credits)|credit balance|spend(ing)?[ _](limit|cap)|billing_hard_limit"
    r"|specified (API|workspace API) usage limit|budget (has been )?exceeded",
    re.IGNORECASE,
)
_DAILY_LIMIT = re.compile(r"per[ _-]?day|daily (limit|quota)", re.IGNORECASE)
_MINUTE_LIMIT = re.compile(r"per[ _-]?min", re.IGNORECASE)
_OVER_A_MINUTES_TOKENS = re.compile(r"request too large for .* per min", re.IGNORECASE)
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged|safety system", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.?(length|window)|too long|too large|too many tokens|token count", re.IGNORECASE)
_UNIT = r"(?:ms|[hms])"
_ASKED_WAIT = re.compile(
    rf"(?:retryDelay\W+|(?:try again|retry) (?:in|after) )((?:\d+(?:\.\d+)? ?{_UNIT})+)", re.IGNORECASE
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# Endings with which a provider sends status 200 and half an answer.
_UNFINISHED = ("error", "network_error", "insufficient_system_resource")


def require_finished(ending: object) -> None:
    if str(ending).lower() in _UNFINISHED:
        raise CallFailed(f"it gave up partway ({ending})", 503)


def asked_wait(failure: CallFailed) -> float | None:
    """The seconds that the provider asks to wait, in a header or in words such as `try again in 6h40m`."""
    if failure.retry_after is not None:
        return failure.retry_after
    if not (found := _ASKED_WAIT.search(f"{failure.details} {failure.message}".replace(" millisecond", "ms"))):
        return None
    parts = re.findall(rf"([\d.]+) ?({_UNIT})", found[1].lower())
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def is_about_input(failure: CallFailed) -> bool:
    told = f"{failure.message} {failure.details}"
    return failure.status in (400, 403, 413, 422) and bool(_FILTERED.search(told) or _TOO_LONG.search(told))


def said(model: str, failure: CallFailed) -> str:
    return f"{model} answered {failure.status}: {failure.message.rstrip('.')}."


def lasting_fault(model: str, failure: CallFailed, *, has_answered: bool, longest_wait: float) -> Exception | None:
    """What to raise, or None when the fault will pass. `has_answered` says that other requests have gone through."""
    told, answer, wait = f"{failure.message} {failure.details}", said(model, failure), asked_wait(failure)
    is_refusal = 300 <= failure.status < 500
    if is_refusal and _OVER_A_MINUTES_TOKENS.search(told):
        return StorygateError(f"{answer} No wait helps: raise the account's limit on tokens, or lower max_tokens.")
    if is_about_input(failure):
        return Refused(answer) if _FILTERED.search(told) else SampleFailed(answer)
    if advice := _ABOUT_THE_ACCOUNT.get(402 if is_refusal and _NO_CREDIT.search(told) else failure.status):
        return Outage(f"{answer} {advice}")
    if advice := _ABOUT_THE_MODEL.get(failure.status):
        return StorygateError(f"{answer} {advice}")
    if wait and wait > longest_wait:
        return Outage(f"{answer} It asks to wait {wait:,.0f} seconds. Run again after that.")
    if failure.status == 429 and _is_out_for_today(told, wait):
        return Outage(f"{answer} That is its limit for the day. Run again tomorrow, or raise the quota.")
    if failure.status in (408, 409, 425, 429, 498, 499) or not is_refusal:
        return None
    return SampleFailed(answer) if has_answered else StorygateError(f"{answer} Check its name and parameters.")


def _is_out_for_today(told: str, wait: float | None) -> bool:
    if "quotaId" in told:  # Gemini lists the quotas that are used up, and names a short wait whichever they are
        return bool(_DAILY_LIMIT.search(told))
    # A rolling daily limit that frees up in a moment says so.
    return wait is None and bool(_DAILY_LIMIT.search(told)) and not _MINUTE_LIMIT.search(told)
