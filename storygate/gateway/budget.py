"""Keeps a run inside its limits on calls and cost, with calls in flight."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from storygate.errors import LimitReached
from storygate.gateway.messages import Message
from storygate.suite.config import Limits, Model, Price

# Until a model has answered, a reply with no token limit is taken to be this long.
_UNSEEN_REPLY_TOKENS = 8192
_CHARACTERS_PER_TOKEN = 3


def cost_of(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (input_tokens * price.input + output_tokens * price.output) / 1e6


def prompt_tokens(messages: list[Message]) -> int:
    return len(json.dumps(messages, ensure_ascii=False).encode()) // _CHARACTERS_PER_TOKEN


def token_limit(model: Model) -> int | None:
    limit = model.params.get("max_tokens") or model.params.get("max_completion_tokens")
    return limit if isinstance(limit, int) else None


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.calls = 0
        self.cost = 0.0
        self._reserved: list[float] = []
        self._dearest: dict[str, float] = {}
        self._settled = asyncio.Condition()

    def spend(self, model: Model, cost: float) -> None:
        self.cost += cost
        self._dearest[model.model] = max(cost, self._dearest.get(model.model, 0))

    def _bounds(self, model: Model, price: Price | None, tokens: int) -> tuple[float, float]:
        """What a call is expected to cost at least, and what is set aside while it is in flight."""
        if price is None:
            return 0, 0
        prompt = cost_of(price, tokens, 0)
        if dearest := self._dearest.get(model.model):
            return dearest, max(dearest, prompt) * 2
        return prompt, cost_of(price, tokens, token_limit(model) or _UNSEEN_REPLY_TOKENS)

    @asynccontextmanager
    async def call(self, model: Model, price: Price | None, messages: list[Message]) -> AsyncIterator[None]:
        most_calls, most_cost = self.limits.max_calls, self.limits.max_cost
        tokens = prompt_tokens(messages)
        async with self._settled:
            while True:
                expected, reserve = self._bounds(model, price, tokens)
                if most_cost is None or not reserve or self.cost + sum(self._reserved) + reserve <= most_cost:
                    break
                if not self._reserved:  # near the limit, calls go one at a time
                    if self.cost + expected > most_cost:
                        raise LimitReached(f"limits.max_cost (${most_cost:g}) was reached")
                    break
                await self._settled.wait()
            if most_calls is not None and self.calls >= most_calls:
                raise LimitReached(f"limits.max_calls ({most_calls}) was reached")
            self.calls += 1
            self._reserved.append(reserve)
        try:
            yield
        finally:
            self._reserved.remove(reserve)
            async with self._settled:
                self._settled.notify_all()
