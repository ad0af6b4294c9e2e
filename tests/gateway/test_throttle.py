"""One model's shared pause, and how many requests it gets at once."""

import asyncio

from storygate.gateway.throttle import Throttle, now
from tests.gateway.virtual_time import run


async def a_round(throttle, count, status):
    async def request():
        async with throttle.slot() as request_round:
            await asyncio.sleep(1)
            throttle.failed(request_round, status=status)

    await asyncio.gather(*(request() for _ in range(count)))


def after(*rounds):
    async def scene():
        for count, status in rounds:
            await a_round(throttle, count, status)

    throttle = Throttle(64)
    run(scene())
    return throttle


def test_failures_of_one_round_count_once():
    throttle = after((64, 429))
    assert (throttle.allowed, throttle.is_down) == (32, False)


def test_after_a_time_out_half_as_many_run_as_were_answered_in_that_time():
    throttle = Throttle(64)
    for _ in range(10):
        throttle.answered()
    run(a_round(throttle, 54, 408))
    assert throttle.allowed == 5


def test_a_request_that_times_out_alone_stood_in_no_queue():
    assert after((1, 408)).allowed == 64


def test_a_model_that_is_down_gets_one_request_at_a_time_until_it_answers():
    throttle = after(*[(1, 503)] * 3)
    assert throttle.allowed == 1
    throttle.answered()
    assert throttle.allowed == 64


def test_only_prompt_answers_let_more_run_at_once():
    throttle = after((64, 429))
    for slowly in [True] * 20 + [False] * 4:
        throttle.answered(slowly=slowly)
    assert throttle.allowed == 34


def test_a_late_failure_may_lengthen_the_pause_but_never_shortens_it():
    async def scene():
        throttle = Throttle(2)
        for wait in (10, 30, 1):
            throttle.failed(0, status=429, wait=wait)
        async with throttle.slot():
            return now()

    assert run(scene()) == 30
