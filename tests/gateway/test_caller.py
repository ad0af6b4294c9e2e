"""Retries, the throttle and the budget together, against scripted providers in virtual time."""

import asyncio
import random
from collections import Counter
from dataclasses import replace

import pytest

from storygate.errors import LimitReached, Outage, SampleFailed
from storygate.gateway.caller import Caller
from storygate.gateway.messages import CallFailed, Reply, Request
from storygate.gateway.throttle import now
from storygate.suite.config import Limits, Model, Price
from tests.gateway.virtual_time import run

REPLY = Reply("Fine.", version="v", input_tokens=1000, output_tokens=1000)


class Scripted(Caller):
    """`serve(request)` stands for the provider. It raises a failure, or may give a reply."""

    def __init__(self, serve, **limits):
        super().__init__(Limits(**limits))
        self.serve, self.sent, self.ended = serve, [], 0

    async def _key(self, model):
        return None

    async def _send(self, request, relay):
        self.sent.append(started := now())
        try:
            async with asyncio.timeout(self._limits.call_timeout):
                reply = await self.serve(request) or REPLY
        except TimeoutError:
            raise CallFailed("no reply", 408) from None
        return replace(reply, seconds=now() - started)

    def ask(self, count, model="openai/critic", **settings):
        """What each of that many judgings comes to, when they all begin at once."""
        judge = Model(model=model, **settings)
        requests = [Request(model=judge, messages=[{"content": n}], schema={"type": "object"}) for n in range(count)]

        async def all_at_once():
            outcomes = await asyncio.gather(*map(self.call, requests), return_exceptions=True)
            self.ended = now()
            return outcomes

        return run(all_at_once())


def kinds(outcomes):
    return Counter(map(type, outcomes))


def down(start, end, status=529, wait=None):
    async def serve(request):
        if start <= now() < end:
            raise CallFailed("Not now", status, wait)
        await asyncio.sleep(1)

    return serve


@pytest.mark.parametrize("status", [429, 500, 503, 529])
@pytest.mark.parametrize("seconds", [10, 60, 110])
def test_an_outage_is_waited_out_with_one_pause_for_all(status, seconds):
    caller = Scripted(down(0, seconds, status))
    assert kinds(caller.ask(64)) == {Reply: 64}
    assert sum(2 < time < seconds for time in caller.sent) <= 3 + seconds / 5
    assert caller.ended < seconds + 25


def test_an_outage_past_the_time_budget_is_no_samples_failure():
    caller = Scripted(down(1, 10_000), concurrency=4)
    assert kinds(caller.ask(8)) == {Reply: 4, Outage: 4}
    assert 120 < caller.ended < 160


def test_the_pause_that_the_provider_asks_for_holds_every_request():
    caller = Scripted(down(0, 0.5, 429, wait=40))
    assert kinds(caller.ask(8)) == {Reply: 8}
    assert not [time for time in caller.sent if 0 < time < 40]


@pytest.mark.parametrize(("tells_the_wait", "counts_refusals"), [(True, False), (False, False), (False, True)])
def test_a_judge_limited_to_six_calls_a_minute_answers_them_all(tells_the_wait, counts_refusals):
    counted = []

    async def serve(request):
        recent = [time for time in counted if time > now() - 60]
        if len(recent) < 6 or counts_refusals:
            counted.append(now())
        if len(recent) >= 6:
            raise CallFailed("Slow down", 429, recent[0] + 60 - now() if tells_the_wait else None)
        await asyncio.sleep(2)

    caller = Scripted(serve)
    assert kinds(caller.ask(64)) == {Reply: 64}
    assert caller.ended < 64 / 6 * 60 * (2.5 if counts_refusals else 1.3)


@pytest.mark.parametrize("finishes_abandoned_requests", [False, True])
def test_a_server_with_one_slot_gets_as_many_at_once_as_it_can_answer_in_time(finishes_abandoned_requests):
    slot = asyncio.Lock()

    async def work():
        async with slot:
            await asyncio.sleep(20)

    async def serve(request):
        await (asyncio.shield(work()) if finishes_abandoned_requests else work())

    caller = Scripted(serve)
    count = 32 if finishes_abandoned_requests else 200
    assert kinds(caller.ask(count)) == {Reply: count}
    assert len(caller.sent) <= count + 64  # little more than the first round is lost


@pytest.mark.parametrize("seed", range(5))
def test_a_provider_that_fails_most_calls_costs_no_sample(seed):
    chance = random.Random(seed)

    async def serve(request):
        await asyncio.sleep(1)
        if chance.random() < 0.6:
            raise CallFailed("Oops", 500)

    assert kinds(Scripted(serve).ask(64)) == {Reply: 64}


def test_a_text_that_alone_crashes_the_judge_costs_one_sample():
    async def serve(request):
        if request.messages[0]["content"] == 3:
            raise CallFailed("Oops", 500)

    outcomes = Scripted(serve).ask(8)
    assert kinds(outcomes) == {Reply: 7, SampleFailed: 1}
    assert "other requests" in str(outcomes[3])


def test_an_outage_that_meets_only_the_last_judging_is_still_an_outage():
    assert kinds(Scripted(down(1, 10_000), concurrency=7).ask(8)) == {Reply: 7, Outage: 1}


def test_what_cannot_succeed_today_is_asked_once_and_not_waited_for():
    async def serve(request):
        raise CallFailed("Stop", 429, details='{"error_code": "enforced_spend_limit_reached"}')

    caller = Scripted(serve)
    assert kinds(caller.ask(8)) == {Outage: 8}
    assert (len(caller.sent), caller.ended) == (8, 0)


@pytest.mark.parametrize(
    ("model", "params", "sent"),
    [
        ("gemini/gemini-2.5-pro", {}, 0),
        ("gemini/gemini-3-pro-preview", {}, None),
        ("openrouter/google/gemini-3.1-flash", {}, None),
        ("vertex_ai/gemini-flash-latest", {}, None),
        ("gemini/gemini-3-pro-preview", {"temperature": 0.5}, 0.5),
    ],
)
def test_a_judge_that_may_loop_when_cold_keeps_its_own_temperature(model, params, sent):
    async def serve(request):
        return replace(REPLY, text=str(request.model.params.get("temperature")))

    assert Scripted(serve).ask(1, model, params=params)[0].text == str(sent)


def costing(cost, **fields):
    async def serve(request):
        await asyncio.sleep(1)
        return replace(REPLY, cost=cost, **fields)

    return serve


def test_a_cost_that_comes_only_with_replies_binds_the_first_wave_too():
    caller = Scripted(costing(0.25), max_cost=1)
    assert kinds(caller.ask(64, "openrouter/acme/unlisted")) == {Reply: 4, LimitReached: 60}
    assert (caller.budget.cost, caller.unpriced) == (1, set())


@pytest.mark.parametrize(
    ("model", "price", "serve", "cost"),
    [
        ("openai/gpt-4o", Price(input=1, output=1), costing(0.5), 0.002),
        ("openai/gpt-4o", None, costing(0.5), 0.5),
        ("openai/gpt-4o", None, costing(None), 0.0125),
        ("openrouter/acme/free", None, costing(0), 0),
        ("azure/ours", None, costing(None, version="gpt-4o-2024-08-06"), 0.0125),
        ("ollama/ours", None, costing(None), 0),
        ("openai/ours", None, costing(None), None),
        ("openai/gpt-4o", None, costing(None, input_tokens=0, output_tokens=0), None),
    ],
)
def test_the_users_price_comes_first_then_the_replys_then_the_catalogues(model, price, serve, cost):
    caller = Scripted(serve)
    assert caller.ask(1, model, price=price)[0].cost == pytest.approx(cost)
    assert bool(caller.unpriced) == (cost is None)
