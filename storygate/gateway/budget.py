"""Keeps a run inside its limits on calls and cost, with calls in flight."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator

from storygate.errors import LimitReached
from storygate.gateway.messages import Request, text_of
from storygate.suite.config import Limits, Model, Price

# Until a model has answered, a reply with no token limit is taken to be this long.
_UNSEEN_REPLY_TOKENS = 8192
_CHARACTERS_PER_TOKEN = 3


def cost_of(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (input_tokens * price.input + output_tokens * price.output) / 1e6


def tokens_in(text: str) -> int:
    """An estimate, on the high side."""
    return len(text.encode(errors="replace")) // _CHARACTERS_PER_TOKEN


def prompt_tokens(request: Request) -> int:
    texts = [text_of(message.get("content")) for message in request.messages]
    return sum(map(tokens_in, [*texts, json.dumps(request.model.params)]))


def token_limit(model: Model) -> int | None:
    limits = (model.params.get(name) for name in ("max_tokens", "max_completion_tokens", "max_output_tokens"))
    return next((limit for limit in limits if isinstance(limit, int)), None)


class Budget:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.calls = 0
        self.cost = 0.0
        self._reserved: list[float] = []
        self._dearest: dict[str, float] = {}
        self._settled = asyncio.Condition()
        self._halted = False

    def spend(self, model: Model, cost: float) -> None:
        self.cost += cost
        self._dearest[model.model] = max(cost, self._dearest.get(model.model, 0))

    def _bounds(self, request: Request, price: Price | None, tokens: int) -> tuple[float, float]:
        """What a call is expected to cost at least, and what is set aside while it is in flight."""
        prompt = cost_of(price, tokens, 0) if price else 0
        if dearest := self._dearest.get(request.model.model):
            return dearest, max(dearest, prompt) * 2
        return prompt, cost_of(price, tokens, token_limit(request.model) or _UNSEEN_REPLY_TOKENS) if price else 0

    async def halt(self, grace: float) -> None:
        """Start no more calls, and give those in flight `grace` seconds."""
        self._halted = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(grace), self._settled:
                await self._settled.wait_for(lambda: not self._reserved)

    @contextlib.asynccontextmanager
    async def call(self, request: Request, price: Price | None) -> AsyncIterator[None]:
        most_calls, most_cost = self.limits.max_calls, self.limits.max_cost
        tokens = prompt_tokens(request)
        async with self._settled:
            while True:
                if self._halted:
                    raise asyncio.CancelledError
                expected, reserve = self._bounds(request, price, tokens)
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
