"""Makes model calls: checks keys first, keeps the limits, and is the only layer that retries.

litellm and aiohttp take long to import, so the modules that use them are imported by the call that needs them.
"""

import asyncio
import functools
import itertools
import logging
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from storygate.errors import Outage, SampleFailed
from storygate.gateway import catalogue, credentials, faults, judging, names
from storygate.gateway.budget import Budget, cost_of
from storygate.gateway.loading import import_litellm
from storygate.gateway.messages import CallFailed, Facts, Relay, Reply, Request
from storygate.gateway.throttle import Throttle, backoff
from storygate.redaction import hide, redact
from storygate.suite.config import Limits, Model, Price

if TYPE_CHECKING:
    from storygate.gateway.recorder.upstream import Upstream

# Set aside for a model whose cost comes only with its replies, until the first has come.
_DEAR_PRICE = Price(input=5, output=25)
_MOST_STUCK_JUDGINGS = 2
_TRIALS_OF_A_STUCK_JUDGING = 3
_log = logging.getLogger(__name__)


@dataclass
class _Standing:
    """What this run has learned of one model."""

    throttle: Throttle
    last_answered: Request | None = None
    refused: set[str] = field(default_factory=set)  # judging options that it turned down
    open_calls: int = 0


class Caller:
    def __init__(self, limits: Limits, models: Sequence[Model] = (), folder: Path = Path()) -> None:
        """`models` are checked before the first call. `folder` is where a local model's relative path starts."""
        self.budget = Budget(limits)
        self.facts: dict[str, Facts] = {}  # of every model that this run has looked up
        self.unpriced: set[str] = set()
        self._limits, self._folder = limits, folder
        self._hosted = [model for model in models if not model.model.startswith(names.LOCAL)]
        self._ready: asyncio.Future[None] | None = None
        self._keys: dict[tuple[str, str | None, str | None], str | None] = {}
        self._all_models = asyncio.Semaphore(limits.concurrency)
        self._standings: dict[str, _Standing] = defaultdict(lambda: _Standing(Throttle(limits.concurrency)))

    def expect_calls(self) -> None:
        """A call is likely, so litellm's import may begin. An app starts and makes its own calls meanwhile."""
        if self._hosted:
            self._load_litellm()

    def _load_litellm(self) -> Future[None]:
        credentials.tidy_environment()
        return import_litellm()

    async def ready(self) -> None:
        """Before the first call, make sure that every model has its key and its endpoint is up."""
        self._ready = self._ready or asyncio.ensure_future(self._check_models())
        await asyncio.shield(self._ready)

    async def _check_models(self) -> None:
        from storygate.gateway.reachability import wait_until_up

        self.expect_calls()
        for model in self._hosted:
            if not credentials.plainly_has_key(model):
                await self._key(model)
        addresses = {address for model in self._hosted if (address := names.endpoint(model))}
        await asyncio.gather(*(wait_until_up(address, self._limits.retry_timeout) for address in addresses))

    async def _key(self, model: Model) -> str | None:
        if (route := (model.model, model.api_base, model.api_key_env)) not in self._keys:
            await asyncio.wrap_future(self._load_litellm())
            from storygate.gateway import litellm_api

            self._keys[route] = litellm_api.api_key(model)
            hide(self._keys[route] or "")
        return self._keys[route]

    def price(self, model: Model) -> Price | None:
        if model.model.startswith(names.LOCAL):
            return catalogue.FREE
        self.facts[model.model] = catalogue.facts(model.model)
        return model.price or self.facts[model.model].price

    async def call(self, request: Request, relay: Relay | None = None) -> Reply:
        await self.ready()
        model = request.model
        if model.model.startswith(names.LOCAL):
            return await self._call_local(request)
        # An app's model is known only now, and a missing key must not count as a call.
        if _needs_litellm(request):
            await self._key(model)
        else:
            names.named_key(model)
        standing = self._standings[model.model]
        standing.open_calls += 1
        try:
            return await self._retry(request, relay, standing)
        finally:
            standing.open_calls -= 1

    async def _retry(self, request: Request, relay: Relay | None, standing: _Standing) -> Reply:
        name, attempts = request.model.model, itertools.count(1)
        while True:
            refused = frozenset(standing.refused)
            allowed = judging.as_allowed(request, refused)
            try:
                return await self._attempt(allowed, relay)
            except CallFailed as failure:
                if option := judging.refused_option(request, failure, refused):
                    _log.info("%s refuses the judging option `%s`, which is left out from now on", name, option)
                    standing.refused.add(option)
                    continue
                if fault := self._lasting_fault(name, failure):
                    raise fault from None
                said, seconds = faults.said(name, failure), standing.throttle.seconds_down
                if seconds > self._limits.retry_timeout:
                    if request.schema and failure.status != 429 and await self._fails_alone(allowed, standing):
                        raise SampleFailed(f"{said} It goes on answering other requests") from None
                    raise Outage(
                        f"{said} It has not answered for {seconds:.0f} s, which says nothing about this change. "
                        "Run again once it is back: finished samples are kept."
                    ) from None
                _log.log(logging.WARNING if seconds > 5 else logging.INFO, "%s Trying again.", said)
                if relay:
                    relay.break_off()
                # The throttle holds the model's pause. This one keeps a request that alone fails from hogging it.
                await asyncio.sleep(backoff(next(attempts)))

    async def _fails_alone(self, request: Request, standing: _Standing) -> bool:
        """A judge may crash on one text. Called an outage, that stored text would end every later run too."""
        control = standing.last_answered
        if control is None or standing.open_calls > _MOST_STUCK_JUDGINGS:
            return False
        for _ in range(_TRIALS_OF_A_STUCK_JUDGING):
            if not await self._is_answered(control) or await self._is_answered(request):
                return False
        return True

    async def _is_answered(self, request: Request) -> bool:
        try:
            await self._attempt(request, None)
        except CallFailed:
            return False
        return True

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
        price, standing = self.price(model), self._standings[model.model]
        async with standing.throttle.slot() as request_round, self._all_models:
            may_be_dear = names.reports_cost(model) and standing.last_answered is None
            async with self.budget.call(request, price or (_DEAR_PRICE if may_be_dear else None)):
                _log.info("Request to %s", model.model)
                try:
                    reply = await self._send(request, relay)
                except CallFailed as failure:
                    if self._lasting_fault(model.model, failure) is None:
                        standing.throttle.failed(request_round, status=failure.status, wait=faults.asked_wait(failure))
                    raise
                standing.throttle.answered(slowly=reply.seconds > self._limits.call_timeout / 2)
                standing.last_answered = request
                cost = self._charge(model, reply)
        _log.info("%s answered in %.1f s, with %d tokens", model.model, reply.seconds, reply.output_tokens)
        return replace(reply, text=redact(reply.text), body=reply.body and redact(reply.body), cost=cost)

    async def _send(self, request: Request, relay: Relay | None) -> Reply:
        timeout = self._limits.call_timeout
        try:
            # A library's own time-out is per read, so a reply that trickles in would escape it.
            async with asyncio.timeout(timeout + 1):
                if not _needs_litellm(request):
                    return await self._upstream.send(request, relay)
                from storygate.gateway import litellm_api

                if request.forwarded:
                    return await self._upstream.send(await litellm_api.signed_in(request), relay)
                return await litellm_api.complete(request, await self._key(request.model), timeout)
        except TimeoutError:
            raise CallFailed(f"no reply in {timeout:g} seconds", 408) from None

    @functools.cached_property
    def _upstream(self) -> "Upstream":
        from storygate.gateway.recorder.upstream import Upstream

        return Upstream()

    def _charge(self, model: Model, reply: Reply) -> float | None:
        cost = _cost(model, reply)
        if cost is None:
            self.unpriced.add(model.model)
        else:
            self.budget.spend(model, cost)
        return cost

    def _lasting_fault(self, name: str, failure: CallFailed) -> Exception | None:
        has_answered = self._standings[name].last_answered is not None
        return faults.lasting_fault(name, failure, has_answered=has_answered, longest_wait=self._limits.retry_timeout)

    async def close(self) -> None:
        if "_upstream" in vars(self):
            await self._upstream.close()
        if self._keys:
            from storygate.gateway import litellm_api

            await litellm_api.close()


def _cost(model: Model, reply: Reply) -> float | None:
    """The user's own price comes first, then the cost that came with the reply, then the catalogue's."""
    listed = catalogue.facts(model.model).price
    if not model.price and reply.cost is not None:
        return reply.cost
    if (model.price or listed) == catalogue.FREE:
        return 0
    if not reply.input_tokens and not reply.output_tokens:
        return None
    if model.price:
        return cost_of(model.price, reply.input_tokens, reply.output_tokens)
    return catalogue.cost(model.model if listed else reply.version, reply)  # a deployment's reply names its model


def _needs_litellm(request: Request) -> bool:
    """An app's own request does only to sign in without a key."""
    return not request.forwarded or credentials.is_keyless(request.model, names.provider(request.model.model))
