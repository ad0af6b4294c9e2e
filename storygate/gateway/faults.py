"""What a failed call means: try again, give up on this sample, or end the run."""

import re

from storygate.errors import Refused, SampleFailed, StorygateError
from storygate.gateway.messages import CallFailed

_ADVICE = {
    401: "Check its API key.",
    402: "Check the account's credit.",
    403: "Check that its API key may use this model.",
    404: "The model may be retired or misspelled, or api_base may be wrong.",
}
# "Exceeded your current quota" is not here, since Gemini says that of its limit for the minute too.
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|spend(ing)?[ _]limit|billing_hard_limit", re.IGNORECASE)
_DAILY_LIMIT = re.compile(r"per[ _-]?day|daily (limit|quota)", re.IGNORECASE)
_FILTERED = re.compile(r"content.?(filter|policy|management)|moderation|flagged|safety system", re.IGNORECASE)
_TOO_LONG = re.compile(r"context.?(length|window)|too long|too large|too many tokens|token count", re.IGNORECASE)
_ASKED_WAIT = re.compile(r"""(?:retryDelay\W+|(?:try again|retry) in )((?:\d+(?:\.\d+)?(?:ms|[hms]))+)""")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def asked_wait(failure: CallFailed) -> float | None:
    """The seconds that the provider asks to wait, in a header or in words such as `try again in 6h40m`."""
    if failure.retry_after is not None:
        return failure.retry_after
    if not (found := _ASKED_WAIT.search(f"{failure.details} {failure.message}")):
        return None
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(r"([\d.]+)(ms|[hms])", found[1]))


def is_about_input(failure: CallFailed) -> bool:
    told = f"{failure.message} {failure.details}"
    return failure.status in (400, 403, 413, 422) and bool(_FILTERED.search(told) or _TOO_LONG.search(told))


def said(model: str, failure: CallFailed) -> str:
    return f"{model} answered {failure.status}: {failure.message.rstrip('.')}."


def lasting_fault(model: str, failure: CallFailed, *, has_answered: bool, longest_wait: float) -> Exception | None:
    """What to raise, or None when the fault will pass. `has_answered` says that other requests have gone through."""
    told, answer, wait = f"{failure.message} {failure.details}", said(model, failure), asked_wait(failure)
    if is_about_input(failure):
        return Refused(answer) if _FILTERED.search(told) else SampleFailed(answer)
    if advice := _ADVICE.get(402 if _NO_CREDIT.search(told) else failure.status):
        return StorygateError(f"{answer} {advice}")
    if wait and wait > longest_wait:
        return StorygateError(f"{answer} It asks to wait {wait:,.0f} seconds. Run again after that.")
    # A rolling daily limit that frees up in a moment says so. Gemini's names a short wait that doesn't help.
    if failure.status == 429 and _DAILY_LIMIT.search(told) and (wait is None or "quotaId" in told):
        return StorygateError(f"{answer} That is its limit for the day. Run again tomorrow, or raise the quota.")
    if failure.status in (408, 409, 425, 429) or not 300 <= failure.status < 500:
        return None
    return SampleFailed(answer) if has_answered else StorygateError(f"{answer} Check its name and parameters.")
