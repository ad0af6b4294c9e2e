"""The limits on calls and cost, with calls in flight."""

import asyncio
import contextlib

from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import LimitReached
from storygate.gateway.budget import Budget, cost_of
from storygate.gateway.messages import Request
from storygate.gateway.throttle import now
from storygate.suite.config import Limits, Model, Price
from tests.gateway.virtual_time import run

PRICE = Price(input=0, output=100)
REQUEST = Request(model=Model(model="openai/writer", params={"max_tokens": 1000}), messages=[{"content": "Hello"}])


async def buy(budget, tokens, seconds=1):
    with contextlib.suppress(LimitReached):
        async with budget.call(REQUEST, PRICE):
            await asyncio.sleep(seconds)
            budget.spend(REQUEST.model, cost_of(PRICE, 0, tokens))


def buy_at_once(budget, lengths):
    """The seconds that it takes."""

    async def all_of_them():
        await asyncio.gather(*(buy(budget, tokens) for tokens in lengths))
        return now()

    return run(all_of_them())


@given(limit=st.floats(0.1, 3), tokens=st.integers(1, 1000))
def test_replies_of_one_length_use_the_limit_up_and_never_pass_it(limit, tokens):
    budget, each = Budget(Limits(max_cost=limit)), cost_of(PRICE, 0, tokens)
    buy_at_once(budget, [tokens] * 40)
    assert budget.cost <= limit + 1e-9
    assert budget.calls == 40 or budget.cost + each > limit


def test_far_from_the_limit_no_call_waits():
    assert buy_at_once(Budget(Limits(max_cost=10)), [1000] * 64) == 1


def test_max_calls_is_exact():
    budget = Budget(Limits(max_calls=5))
    buy_at_once(budget, [10] * 64)
    assert budget.calls == 5


def test_a_cancelled_call_gives_back_what_it_held():
    async def scene():
        first, second = (asyncio.create_task(buy(budget, 1000, seconds)) for seconds in (100, 1))
        await asyncio.sleep(5)
        assert budget.calls == 1
        first.cancel()
        await second

    budget = Budget(Limits(max_cost=0.15))
    run(scene())
    assert (budget.calls, budget.cost) == (2, 0.1)


def test_a_halt_waits_for_the_calls_in_flight_and_starts_none_of_those_that_wait():
    async def scene():
        calls = asyncio.gather(*(buy(budget, 10, seconds=8) for _ in range(5)), return_exceptions=True)
        await asyncio.sleep(1)
        await budget.halt(grace=30)
        await calls
        return now()

    budget = Budget(Limits(max_cost=0.25))
    assert run(scene()) == 8
    assert (budget.calls, budget.cost) == (2, 0.002)
