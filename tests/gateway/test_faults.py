"""What providers' errors mean. The bodies follow the providers' documented shapes."""

import pytest

from storygate.errors import Outage, Refused, SampleFailed, StorygateError
from storygate.gateway.faults import asked_wait, lasting_fault
from storygate.gateway.messages import CallFailed

QUOTA = "You exceeded your current quota, please check your plan and billing details."
PASSES = type(None)


@pytest.mark.parametrize(
    ("status", "told", "meaning"),
    [
        (429, QUOTA + ' "quotaId": "GenerateRequestsPerMinutePerProjectPerModel", "retryDelay": "34s"', PASSES),
        (429, QUOTA + ' "quotaId": "GenerateRequestsPerDayPerProjectPerModel", "retryDelay": "34s"', Outage),
        (429, QUOTA + ' "code": "insufficient_quota"', Outage),
        (429, '"error_code": "enforced_spend_limit_reached"', Outage),
        (429, "Your project has exceeded its monthly spending cap.", Outage),
        (400, "You have reached your specified API usage limits.", Outage),
        (400, "Your credit balance is too low.", Outage),
        (429, "Limit reached on tokens per day (TPD). Please try again in 4.2s.", PASSES),
        (429, "Limit reached on requests per day (RPD). Please try again in 6h40m.", Outage),
        (429, "Too many tokens per day, please wait before trying again.", Outage),
        (429, "Too many tokens, please wait before trying again.", PASSES),
        (429, "Your plan allows 6 requests per minute and 1000 per day.", PASSES),
        (429, "Call rate limit exceeded. Please retry after 86400 seconds.", Outage),
        (429, "Request too large for gpt-4o in organization o on tokens per min (TPM).", StorygateError),
        (413, "Request too large for model `m` on tokens per minute (TPM).", StorygateError),
        (403, "acme/writer requires moderation. Your input was flagged.", Refused),
        (403, "Forbidden", StorygateError),
        (400, "The response was filtered due to the content management policy.", Refused),
        (400, "This model's maximum context length is 8192 tokens.", SampleFailed),
        (400, "Something about this one request.", SampleFailed),
        (404, "No such model.", StorygateError),
        (502, "its reply is not in the provider's format: 'Your credit balance is $4'", PASSES),
        (529, "Overloaded", PASSES),
        (408, "no reply in 300 seconds", PASSES),
    ],
)
def test_a_failure_passes_or_costs_a_sample_or_ends_the_run(status, told, meaning):
    fault = lasting_fault("acme/m", CallFailed(told, status), has_answered=True, longest_wait=120)
    assert type(fault) is meaning
    assert fault is None or told.rstrip(".") in str(fault)


def test_a_bad_request_to_a_model_that_never_answered_ends_the_run():
    assert type(lasting_fault("m", CallFailed("Bad", 400), has_answered=False, longest_wait=120)) is StorygateError


@pytest.mark.parametrize(
    ("told", "seconds"),
    [
        ("'retryDelay': '34s'", 34),
        ("Please try again in 1m30.5s.", 90.5),
        ("Please try again in 20ms.", 0.02),
        ("Try again in 200 milliseconds.", 0.2),
        ("Try again in 2 minutes.", 120),
        ("Please retry after 6 seconds.", 6),
        ("Please try again in a while.", None),
    ],
)
def test_a_wait_is_read_from_the_words(told, seconds):
    assert asked_wait(CallFailed(told, 429)) == seconds
    assert asked_wait(CallFailed(told, 429, retry_after=3)) == 3
