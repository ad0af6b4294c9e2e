"""Makes model calls: checks keys first, keeps the limits, and is the only layer that retries."""

import asyncio
import contextlib
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from storygate.errors import Outage, SampleFailed, StorygateError
from storygate.gateway import names
from storygate.gateway.budget import Budget, cost_of
from storygate.gateway.messages import CallFailed, Facts, Message, Reply, Schema
from storygate.gateway.throttle import Throttle
from storygate.redaction import hide, redact, redact_message
from storygate.suite.config import Limits, Model, Price

_PATIENCE = 12  # spent by each failed attempt: a rate limit costs 1, an outage 2 and a time-out 4
_LONGEST_WAIT = 120
_ADVICE = {
    401: "Check its API key.",
    402: "Check the account's credit.",
    403: "Check that its API key may use this model.",
    404: "The model may be retired or misspelled, or api_base may be wrong.",
}
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|exceeded your current quota|credit balance", re.IGNORECASE)
_ABOUT_SCHEMA = re.compile(r"response_format|schema|structured|output_format|tool|grammar", re.IGNORECASE)
_jitter = random.Random()


class Caller:
    def __init__(self, limits: Limits, models: Sequence[Model], folder: Path = Path()) -> None:
        """`folder` is where a local model's relative path starts."""
        self.budget = Budget(limits)
        self.facts: dict[str, Facts] = {}  # of every model that this run has looked up
        self.unpriced: set[str] = set()
        self.halted = False
        self._limits, self._models, self._folder = limits, models, folder
        self._ready: asyncio.Future[None] | None = None
        self._keys: dict[tuple[str, str | None, str | None], str | None] = {}
        self._all = asyncio.Semaphore(limits.concurrency)
        self._throttles: dict[str, Throttle] = defaultdict(lambda: Throttle(limits.concurrency))
        self._answered: set[str] = set()
        self._refused: dict[str, set[str]] = defaultdict(set)  # judging options that a model turned down

    async def ready(self) -> None:
        """Before the first call, make sure that every model has its key and its endpoint is up."""
        self._ready = self._ready or asyncio.ensure_future(self._check_models())
        await asyncio.shield(self._ready)

    async def _check_models(self) -> None:
        hosted = [model for model in self._models if not model.model.startswith(names.LOCAL)]
        for model in hosted:
            self._key(model)
        await asyncio.gather(*map(_knock, {address for model in hosted if (address := names.endpoint(model))}))

    def _key(self, model: Model) -> str | None:
        from storygate.gateway import litellm_api

        if (route := (model.model, model.api_base, model.api_key_env)) not in self._keys:
            self._keys[route] = litellm_api.api_key(model)
            hide(self._keys[route] or "")
        return self._keys[route]

    def price(self, model: Model) -> Price | None:
        if model.model.startswith(names.LOCAL):
            return Price(input=0, output=0)
        from storygate.gateway import litellm_api

        self.facts[model.model] = litellm_api.facts(model.model)
        return model.price or self.facts[model.model].price

    async def call(self, model: Model, messages: list[Message], schema: Schema | None = None) -> Reply:
        """A call with a schema is a judging: it gets temperature 0 and structured output where the model allows."""
        await self.ready()
        patience, attempts = _PATIENCE, 0
        while True:
            refused = frozenset(self._refused[model.model])
            try:
                return await self._attempt(model, messages, schema, refused)
            except CallFailed as failure:
                if schema and (option := _refused_option(model, failure, refused)):
                    self._refused[model.model].add(option)
                    continue
                attempts += 1
                patience -= {429: 1, 408: 4}.get(failure.status, 2)
                self._give_up_if_hopeless(model, failure, patience > 0)
                backoff = min(20, 0.2 * 2**attempts) * _jitter.uniform(0.5, 1)
                await asyncio.sleep(max(failure.retry_after or 0, backoff))

    async def _attempt(
        self, model: Model, messages: list[Message], schema: Schema | None, refused: frozenset[str]
    ) -> Reply:
        price = self.price(model)
        if model.model.startswith(names.LOCAL):
            from storygate.gateway import local

            name = model.model.removeprefix(names.LOCAL)
            name = str(self._folder / name) if (self._folder / name).is_dir() else name
            async with self.budget.call(model, price, messages):
                return await local.complete(name, messages, model.params, schema)
        from storygate.gateway import litellm_api

        if schema and "temperature" not in refused:
            model = model.model_copy(update={"params": {"temperature": 0} | model.params})
        throttle, timeout = self._throttles[model.model], self._limits.call_timeout
        async with throttle.slot() as generation, self._all, self.budget.call(model, price, messages):
            if self.halted:
                self.budget.calls -= 1
                raise asyncio.CancelledError
            try:
                # The library's own time-out is per read, so a reply that trickles in would escape it.
                async with asyncio.timeout(timeout + 1):
                    shape = None if "schema" in refused else schema
                    reply = await litellm_api.complete(model, self._key(model), messages, shape, timeout)
            except TimeoutError:
                raise CallFailed(f"no reply in {timeout:g} seconds", 408) from None
            except CallFailed as failure:
                if failure.status == 429:
                    throttle.limited(generation)
                raise
            throttle.answered()
            self._answered.add(model.model)
            cost = None
            if price and (reply.input_tokens or reply.output_tokens or not (price.input or price.output)):
                # litellm's figure also knows of cached tokens and long-context rates.
                listed = None if model.price else reply.cost
                self.budget.spend(model, cost := listed or cost_of(price, reply.input_tokens, reply.output_tokens))
            else:
                self.unpriced.add(model.model)
            return replace(reply, text=redact(reply.text), cost=cost)

    def _give_up_if_hopeless(self, model: Model, failure: CallFailed, patient: bool) -> None:
        said = f"{model.model} answered {failure.status}: {failure.message.rstrip('.')}."
        if advice := _ADVICE.get(402 if _OUT_OF_CREDIT.search(failure.message) else failure.status):
            raise StorygateError(f"{said} {advice}")
        passing = failure.status in (408, 409, 429) or not 400 <= failure.status < 500
        if (failure.retry_after or 0) > _LONGEST_WAIT:
            raise StorygateError(f"{said} It asks to wait {failure.retry_after:g} seconds. Run again after that.")
        if passing and patient:
            return
        if failure.about_input or model.model in self._answered:
            raise (Outage if passing else SampleFailed)(said)
        raise StorygateError(f"{said} {'Run again once it is back.' if passing else 'Check its name and params.'}")

    async def close(self) -> None:
        if self._keys:
            from storygate.gateway import litellm_api

            await litellm_api.close()


def _refused_option(model: Model, failure: CallFailed, already: frozenset[str]) -> str | None:
    if failure.status not in (400, 422) or failure.about_input:
        return None
    if "temperature" in failure.message and "temperature" not in already | model.params.keys():
        return "temperature"
    return "schema" if "schema" not in already and _ABOUT_SCHEMA.search(failure.message) else None


async def _knock(address: str) -> None:
    """Connect and hang up, so that a dead judge is found before the outputs are paid for."""
    import urllib.request

    url = urlsplit(address)
    if not url.hostname or (
        url.scheme in urllib.request.getproxies() and not urllib.request.proxy_bypass(url.hostname)
    ):
        return None
    for wait in (0, 0.5, 1.5):
        await asyncio.sleep(wait)
        with contextlib.suppress(OSError):
            port = url.port or (443 if url.scheme == "https" else 80)
            _, connection = await asyncio.wait_for(asyncio.open_connection(url.hostname, port), 10)
            return connection.close()
    raise StorygateError(redact_message(f"Could not connect to {address}. Check api_base, and that the server is up."))
