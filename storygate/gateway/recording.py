"""The model calls of one sample. Each is answered through the gateway, and kept in order."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable
from typing import Any, TypeVar

from storygate.errors import NotStored, Refused, SampleFailed, StorygateError
from storygate.gateway.gateway import Gateway, Mode
from storygate.gateway.keys import format_1_key, request_key
from storygate.gateway.messages import Exchange, Relay, Reply, Request
from storygate.gateway.placeholders import placeholder
from storygate.hashing import digest
from storygate.waits import Waits

T = TypeVar("T")
MOST_CALLS = 500
_MOST_PLACEHOLDERS = 30
_SECONDS_AFTER_A_PLACEHOLDER = 5
_SECONDS_OF_A_DELAY = 5  # on top of the model's own time, as in an outage
_SECONDS_OF_AN_UNREAD_REPLY = 0.25  # that one is still on its way after the app has returned


class Interrupted(Exception):
    """The app's run says nothing, through no fault of the app's. Run it again: the store has the replies so far."""


class Recording:
    def __init__(self, gateway: Gateway, *, case: str, number: int, mode: Mode, hides_clock: bool = True) -> None:
        self.gateway, self.case, self.number, self.mode = gateway, case, number, mode
        self.waits = Waits()
        self.may_have_given_up = False  # the app may have stopped waiting for a reply, with no sign of it
        self._hides_clock, self._began = hides_clock, time.time()
        self._asked: list[asyncio.Task[Exchange]] = []
        self._repeats: Counter[str] = Counter()
        self._failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    @property
    def exchanges(self) -> list[Exchange]:
        """Those that were answered, in the order of their requests."""
        return [task.result() for task in self._asked if task.done() and not task.cancelled() and not task.exception()]

    @property
    def has_asked(self) -> bool:
        return bool(self._asked)

    @property
    def has_failed(self) -> bool:
        return self._failure.done()

    def fail(self, failure: Exception) -> None:
        """End the sample, whatever the app makes of it. The first failure stands."""
        if not self._failure.done():
            self._failure.set_result(failure)

    async def watch(self, work: Awaitable[T]) -> T:
        """What the app's work comes to, once all its calls have ended well."""
        running = asyncio.ensure_future(work)
        try:
            either: list[asyncio.Future[Any]] = [running, self._failure]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
        if not self.has_failed or isinstance(self._failure.result(), Interrupted):
            ended = time.monotonic()
            await asyncio.gather(*self._asked)
            self.may_have_given_up |= time.monotonic() - ended > _SECONDS_OF_AN_UNREAD_REPLY
        if self.has_failed:
            raise self._failure.result()
        return running.result()

    async def ask(self, request: Request, relay: Relay | None = None) -> Reply:
        if self.has_failed:
            raise self._failure.result()
        asking = asyncio.create_task(self._exchange(request, self._key(request), relay))
        asking.add_done_callback(self._note_failure)
        self._asked.append(asking)
        asked = time.monotonic()
        with self.waits.waiting():
            reply = (await asyncio.shield(asking)).reply
        if relay and time.monotonic() - asked - reply.seconds > _SECONDS_OF_A_DELAY:
            self.may_have_given_up = True
        return reply

    async def ask_last(self, request: Request) -> Reply:
        """For a request whose reply is the output itself."""
        return await self.ask(request)

    def number_of(self, request: Request) -> int:
        """An embedding is the same every time, so all samples share one."""
        return 0 if request.is_embedding else self.number

    def _key(self, request: Request) -> str:
        case = "" if request.is_embedding else self.case
        key = request_key(request, case, hides_clock=self._hides_clock, since=self._began)
        self._repeats[key] += 1  # an app that asks twice wants two answers
        return digest(key, 1 if request.is_embedding else self._repeats[key])

    def _note_failure(self, asking: asyncio.Task[Exchange]) -> None:
        if not asking.cancelled() and isinstance(failure := asking.exception(), Exception):
            self.fail(failure)

    async def _exchange(self, request: Request, key: str, relay: Relay | None) -> Exchange:
        if len(self._asked) > MOST_CALLS:
            raise SampleFailed(f"the app made more than {MOST_CALLS} model calls for one case, the limit")
        return Exchange(key, request, await self._answer(request, key, relay))

    async def _answer(self, request: Request, key: str, relay: Relay | None) -> Reply:
        async def buy() -> Reply:
            reply = await self.gateway.caller.call(request, relay)
            if reply.refusal:
                raise Refused(f"the model refused: {reply.refusal[:300]}")
            return reply

        self._take_over_format_1(request, key)
        try:
            number = self.number_of(request)
            return await self.gateway.reply(model=request.model, key=key, number=number, mode=self.mode, buy=buy)
        except (StorygateError, SampleFailed) as failure:
            if request.forwarded and self._forget_expired(str(failure)):
                self.gateway.forget(key, self.number)
                self.fail(Interrupted())
                return Reply("", version="")
            raise

    def _take_over_format_1(self, request: Request, key: str) -> None:
        if request.model.params and (old := format_1_key(request, self.case)) and not self._repeats.get(old):
            self.gateway.store.rename(digest(old, 1), key)

    def _forget_expired(self, complaint: str) -> bool:
        """A request may refer to an earlier reply by its id, which the provider may since have deleted."""
        ids = {word.strip("'\".,:") for word in complaint.split() if "_" in word and len(word) > 16}
        expired = [
            exchange
            for exchange in self.exchanges
            if not self.gateway.was_bought(exchange.key, self.number)
            and any(f'"{id}"' in (exchange.reply.body or "") for id in ids)
        ]
        for exchange in expired:
            self.gateway.forget(exchange.key, self.number)
        return bool(expired)


class Probe(Recording):
    """Finds out what an app would ask, with no key. When the store runs out, placeholders answer."""

    def __init__(self, gateway: Gateway, *, case: str, number: int, hides_clock: bool = True) -> None:
        super().__init__(gateway, case=case, number=number, mode="stored", hides_clock=hides_clock)
        self.placeholders = 0
        self._last: list[Exchange] = []

    @property
    def exchanges(self) -> list[Exchange]:
        return [*super().exchanges, *self._last]

    async def ask_last(self, request: Request) -> Reply:
        """No app code reads this reply, so the request alone tells all."""
        self._last = [Exchange(self._key(request), request, Reply("", version=""))]
        return self._last[0].reply

    async def _answer(self, request: Request, key: str, relay: Relay | None) -> Reply:
        return self.gateway.stored(key, self.number_of(request)) or self.guess(request)

    def guess(self, request: Request) -> Reply:
        self.placeholders += 1
        # An app may loop, or sleep and try again, until it gets a reply that it can use.
        if self.placeholders == 1:
            asyncio.get_running_loop().call_later(_SECONDS_AFTER_A_PLACEHOLDER, self.fail, NotStored())
        if self.placeholders > _MOST_PLACEHOLDERS:
            raise NotStored
        return placeholder(request)
