"""Gets a reply from the store when it is there, and buys it once when it isn't."""

import time
from collections.abc import Awaitable, Callable
from typing import Literal

from storygate.errors import NotStored
from storygate.gateway import names
from storygate.gateway.caller import Caller
from storygate.gateway.messages import Reply
from storygate.gateway.store import Store
from storygate.hashing import digest
from storygate.once import Once
from storygate.result import Spend
from storygate.suite.config import Model

Mode = Literal["any", "stored", "live"]  # `live` neither reads nor fills the store


def identity(model: Model | None) -> object:
    return model and (model.model, model.params, names.endpoint(model))


class Client:
    def __init__(self, caller: Caller, store: Store, fresh: bool) -> None:
        self.caller, self.store = caller, store
        self.versions: dict[str, str] = {}  # by source, behind the samples in use
        self.outdated = False  # samples in use came from a version that the provider no longer serves
        self.since = time.time() if fresh else None  # samples older than this are discarded
        self._confirmed: set[str] = set()
        self._bought: set[tuple[str, int]] = set()
        self._saved: dict[tuple[str, int], float | None] = {}
        self._replies: Once[Reply] = Once()

    async def reply(
        self, model: Model | None, request: str, number: int, mode: Mode, buy: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        """`buy` returns a valid reply or raises."""
        source = digest(model and (model.model, names.endpoint(model)))[:16]
        if mode == "live":
            return self._seen(source, await buy())
        self.discard_old(request)
        key = (request, number)
        if stored := self.store.get(request, number):
            if key not in self._bought:
                self._saved[key] = stored.cost
                self.versions.setdefault(source, stored.version)
            return stored
        if mode == "stored":
            raise NotStored

        async def buy_and_keep() -> Reply:
            await self.caller.ready()
            bought = self._seen(source, await buy())
            self._bought.add(key)
            return self.store.put(request, number, source, bought)

        return await self._replies.get(key, buy_and_keep)

    def discard_old(self, request: str) -> None:
        if self.since:
            self.store.drop_older(request, self.since)

    def _seen(self, source: str, reply: Reply) -> Reply:
        # Only a run's first reply counts, or a provider that alternates between versions would drop samples forever.
        if source not in self._confirmed:
            self._confirmed.add(source)
            self.outdated |= self.versions.get(source, reply.version) != reply.version
            self.versions[source] = reply.version
            self.store.drop_other_versions(source, reply.version)
        return reply

    def start_over(self) -> None:
        self.outdated = False
        self._saved.clear()

    def spend(self) -> Spend:
        saved = [cost for cost in self._saved.values() if cost is not None]
        return Spend(
            calls=self.caller.budget.calls,
            cost=None if self.caller.unpriced else self.caller.budget.cost,
            stored_calls=len(self._saved),
            stored_cost=sum(saved) if len(saved) == len(self._saved) else None,
        )

    async def close(self, grace: float) -> None:
        """Replies already on their way are paid for, so they get `grace` seconds to reach the store."""
        self.caller.halted = True
        await self._replies.finish(grace)
        await self.caller.close()
        self.store.close()
