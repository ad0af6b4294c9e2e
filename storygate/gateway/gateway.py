"""Gets a reply from the store when it is there, and buys it once when it isn't."""

import functools
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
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

# `buy` asks the store first. `stored` asks nothing else, and `live` neither reads nor fills it.
Mode = Literal["buy", "stored", "live"]
_GRACE_SECONDS = 30
_log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, caller: Caller, open_store: Callable[[], Store], *, fresh: bool = False) -> None:
        self.caller = caller
        self.versions: dict[str, str] = {}  # by source, behind the samples in use
        self.outdated = False  # samples in use came from a version that the provider no longer serves
        self.started = time.time()
        self.since = self.started if fresh else None  # samples older than this are discarded
        self._open_store = open_store
        self._confirmed: dict[str, str] = {}  # by source, the version that answered in this run
        self._bought: set[tuple[str, int]] = set()
        self._saved: dict[tuple[str, int], float | None] = {}
        self._purchases: Once[Reply] = Once()

    @functools.cached_property
    def store(self) -> Store:
        """Opened at first use: most skipped runs have no need of it."""
        return self._open_store()

    async def reply(
        self, *, model: Model | None, key: str, number: int, mode: Mode, buy: Callable[[], Awaitable[Reply]]
    ) -> Reply:
        """`buy` returns a valid reply or raises. Its failure, too, is shared with all who ask for that sample."""
        source = digest(model and (model.model, names.endpoint(model)))[:16]
        if mode != "live" and (stored := self._reuse(key, number, source)):
            return stored
        if mode == "stored":
            raise NotStored

        async def purchase() -> Reply:
            await self.caller.ready()
            if mode == "live":
                return self._note_version(source, await buy())
            async with self.turn(key, number):
                if stored := self._reuse(key, number, source):
                    return stored
                bought = self._note_version(source, await buy())
                self._bought.add((key, number))
                return self.store.put(key, number, source, bought)

        return await self._purchases.get((key, number, mode), purchase)

    def turn(self, key: str, number: int) -> AbstractAsyncContextManager[None]:
        """Waits while another run on this store buys that sample, and keeps others from buying it too."""
        return self.store.claims.hold(key, number, longest_wait=self.caller.budget.limits.call_timeout)

    def _reuse(self, key: str, number: int, source: str) -> Reply | None:
        stored = self.stored(key, number)
        if stored and (key, number) not in self._bought:
            _log.debug("Request %.8s, sample %d: from the store", key, number)
            self._saved[key, number] = stored.cost
            if _tells_more(stored.version, self.versions.get(source)):
                self.versions[source] = stored.version
        return stored

    def stored(self, key: str, number: int) -> Reply | None:
        if self.since:
            self.store.drop_older(key, self.since)
        return self.store.get(key, number)

    def add_note(self, about: str, number: int = 0) -> None:
        """A mark for later runs. It expires, and is discarded, as a reply is."""
        self.store.put(digest("note", about), number, "note", Reply("", version=""))

    def has_note(self, about: str, number: int = 0) -> bool:
        return self.stored(digest("note", about), number) is not None

    def was_bought(self, key: str, number: int) -> bool:
        """Whether this run paid for the reply."""
        return (key, number) in self._bought

    def forget(self, key: str, number: int) -> None:
        """Let the next asker buy this reply anew."""
        self.store.drop(key, number)
        self._saved.pop((key, number), None)
        self._purchases.forget((key, number, "buy"))

    def forget_failure(self, key: str, number: int, mode: Mode) -> None:
        self._purchases.forget((key, number, mode))

    def _note_version(self, source: str, reply: Reply) -> Reply:
        # Only a run's first version counts, or a provider that alternates between two would drop samples forever.
        if _tells_more(version := reply.version, self._confirmed.get(source)):
            self._confirmed[source] = version
            in_use = self.versions.get(source, version)
            self.outdated |= _differ(in_use, version)
            if not _tells_more(in_use, version):
                self.versions[source] = version
            if any(_differ(stored, version) for stored in self.store.versions(source)):
                self.store.drop_other_versions(source, version)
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

    async def finish(self, *, keep_replies: bool = False) -> None:
        """Make no more calls. `keep_replies` gives those on their way, which are paid for, time to reach the store."""
        await self.caller.budget.halt(_GRACE_SECONDS if keep_replies else 0)
        await self._purchases.finish()

    async def close(self) -> None:
        await self.finish()
        await self.caller.close()
        if "store" in vars(self):
            self.store.close()


def _bare(version: str) -> str:
    return version.rpartition("/")[2]


def _tells_more(version: str, known: str | None) -> bool:
    return known is None or names.is_alias_of(_bare(known), _bare(version))


def _differ(one: str, other: str) -> bool:
    """A gateway may give an alias in one reply and its dated name in the next. That is no new version."""
    return _bare(one) != _bare(other) and not _tells_more(one, other) and not _tells_more(other, one)
