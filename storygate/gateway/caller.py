"""Makes model calls: checks keys first, keeps the limits, and is the only layer that retries.

litellm and aiohttp take long to import, so the modules that use them are imported by the call that needs them.
"""

import asyncio
import functools
import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from storygate.errors import Outage
from storygate.gateway import faults, names
from storygate.gateway.budget import Budget, cost_of
from storygate.gateway.messages import CallFailed, Facts, Relay, Reply, Request
from storygate.gateway.throttle import Throttle, backoff
from storygate.redaction import hide, redact
from storygate.suite.config import Limits, Model, Price

if TYPE_CHECKING:
    from storygate.gateway.recorder.upstream import Upstream

_ABOUT_SCHEMA = re.compile(r"response_format|schema|structured|output_format|tool|grammar", re.IGNORECASE)
_log = logging.getLogger(__name__)


class Caller:
    def __init__(self, limits: Limits, models: Sequence[Model] = (), folder: Path = Path()) -> None:
        """`models` are checked before the first call. `folder` is where a local model's relative path starts."""
        self.budget = Budget(limits)
        self.facts: dict[str, Facts] = {}  # of every model that this run has looked up
        self.unpriced: set[str] = set()
        self._limits, self._models, self._folder = limits, models, folder
        self._ready: asyncio.Future[None] | None = None
        self._halted = False
        self._keys: dict[tuple[str, str | None, str | None], str | None] = {}
        self._all_models = asyncio.Semaphore(limits.concurrency)
        self._throttles: dict[str, Throttle] = defaultdict(lambda: Throttle(limits.concurrency))
        self._answered: set[str] = set()
        self._refused: dict[str, set[str]] = defaultdict(set)  # judging options that a model turned down

    async def ready(self) -> None:
        """Before the first call, make sure that every model has its key and its endpoint is up."""
        self._ready = self._ready or asyncio.ensure_future(self._check_models())
        await asyncio.shield(self._ready)

    async def _check_models(self) -> None:
        from storygate.gateway.reachability import wait_until_up

        hosted = [model for model in self._models if not model.model.startswith(names.LOCAL)]
        for model in hosted:
            self._key(model)
        addresses = {address for model in hosted if (address := names.endpoint(model))}
        await asyncio.gather(*(wait_until_up(address, self._limits.retry_timeout) for address in addresses))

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

    async def call(self, request: Request, relay: Relay | None = None) -> Reply:
        await self.ready()
        name = request.model.model
        if name.startswith(names.LOCAL):
            return await self._call_local(request)
        names.named_key(request.model)  # an app's model is known only now, and a missing key must not count as a call
        attempts = itertools.count(1)
        while True:
            refused = frozenset(self._refused[name])
            try:
                return await self._attempt(_as_allowed(request, refused), relay)
            except CallFailed as failure:
                if request.schema and (option := _refused_option(request.model, failure, refused)):
                    _log.info("%s refuses the judging option `%s`, which is left out from now on", name, option)
                    self._refused[name].add(option)
                    continue
                self._raise_unless_passing(name, failure)
                if relay:
                    relay.break_off()
                # The throttle holds the model's pause. This one keeps a request that alone fails from hogging it.
                await asyncio.sleep(backoff(next(attempts)))

    async def _call_local(self, request: Request) -> Reply:
        from storygate.gateway import local

        model = request.model
        name = model.model.removeprefix(names.LOCAL)
        name = str(self._folder / name) if (self._folder / name).is_dir() else name
        async with self.budget.call(request, self.price(model)):
            _log.info("Request to %s", model.model)
            return await local.complete(name, request.messages, model.params, request.schema)

    async def _attempt(self, request: Request, relay: Relay | None) -> Reply:
        model = request.model
        price, throttle = self.price(model), self._throttles[model.model]
        async with throttle.slot() as request_round, self._all_models:
            if self._halted:
                raise asyncio.CancelledError
            async with self.budget.call(request, price):
                _log.info("Request to %s", model.model)
                try:
                    reply = await self._send(request, relay)
                except CallFailed as failure:
                    if self._lasting_fault(model.model, failure) is None:
                        crowded = failure.status in (408, 429)
                        throttle.failed(request_round, crowded=crowded, wait=faults.asked_wait(failure))
                    raise
                throttle.answered()
                self._answered.add(model.model)
                cost = self._charge(model, price, reply)
        _log.info("%s answered in %.1f s, with %d tokens", model.model, reply.seconds, reply.output_tokens)
        return replace(reply, text=redact(reply.text), body=reply.body and redact(reply.body), cost=cost)

    async def _send(self, request: Request, relay: Relay | None) -> Reply:
        timeout = self._limits.call_timeout
        try:
            # A library's own time-out is per read, so a reply that trickles in would escape it.
            async with asyncio.timeout(timeout + 1):
                if request.forwarded:
                    return await self._upstream.send(request, relay)
                from storygate.gateway import litellm_api

                return await litellm_api.complete(request, self._key(request.model), timeout)
        except TimeoutError:
            raise CallFailed(f"no reply in {timeout:g} seconds", 408) from None

    @functools.cached_property
    def _upstream(self) -> "Upstream":
        from storygate.gateway.recorder.upstream import Upstream

        return Upstream()

    def _charge(self, model: Model, price: Price | None, reply: Reply) -> float | None:
        """The user's own price comes first, then the cost that came with the reply, then the catalogue's."""
        from storygate.gateway import litellm_api

        cost = None if model.price else reply.cost or litellm_api.listed_cost(model.model, reply)
        if not cost and price and (reply.input_tokens or reply.output_tokens or not (price.input or price.output)):
            cost = cost_of(price, reply.input_tokens, reply.output_tokens)
        if cost is None:
            self.unpriced.add(model.model)
        else:
            self.budget.spend(model, cost)
        return cost

    def _lasting_fault(self, name: str, failure: CallFailed) -> Exception | None:
        has_answered = name in self._answered
        return faults.lasting_fault(name, failure, has_answered=has_answered, longest_wait=self._limits.retry_timeout)

    def _raise_unless_passing(self, name: str, failure: CallFailed) -> None:
        if fault := self._lasting_fault(name, failure):
            raise fault
        seconds = self._throttles[name].seconds_down
        if seconds > self._limits.retry_timeout:
            raise Outage(
                f"{faults.said(name, failure)} It has not answered for {seconds:.0f} s, which says nothing about this "
                "change. Run again once it is back: finished samples are kept."
            )
        _log.log(logging.WARNING if seconds > 5 else logging.INFO, "%s Trying again.", faults.said(name, failure))

    async def halt(self, grace: float) -> None:
        """Start no more requests, and give those in flight `grace` seconds."""
        self._halted = True
        await self.budget.until_idle(grace)

    async def close(self) -> None:
        if "_upstream" in vars(self):
            await self._upstream.close()
        if self._keys:
            from storygate.gateway import litellm_api

            await litellm_api.close()


def _as_allowed(request: Request, refused: frozenset[str]) -> Request:
    """A judging gets temperature 0 and structured output, where its model allows them."""
    if not request.schema:
        return request
    model = request.model
    if "temperature" not in refused:
        model = model.model_copy(update={"params": {"temperature": 0} | model.params})
    return replace(request, model=model, schema=None if "schema" in refused else request.schema)


def _refused_option(model: Model, failure: CallFailed, already: frozenset[str]) -> str | None:
    if failure.status not in (400, 422) or faults.is_about_input(failure):
        return None
    if "temperature" in failure.message and "temperature" not in already | model.params.keys():
        return "temperature"
    return "schema" if "schema" not in already and _ABOUT_SCHEMA.search(failure.message) else None
