"""`app: file:function`: the app's own function, which calls its models through their SDKs."""

import asyncio
import contextlib

from pydantic import JsonValue

from storygate.errors import CallRaised, NotStored
from storygate.gateway.gateway import Gateway
from storygate.gateway.messages import Relay, Reply, Request
from storygate.gateway.recorder.recorder import Ticket
from storygate.gateway.recording import Interrupted, Probe, Recording
from storygate.once import Once
from storygate.suite.cases import Case
from storygate.targets.function import FunctionTarget
from storygate.targets.returns import output_of
from storygate.targets.runtime.host import Event
from storygate.targets.target import Source

SAMPLES_AT_ONCE = 24
_SECONDS_FOR_ALL_TO_ASK = 8
_MODEL_ROUTES = r"(/chat/completions|/v1/responses|/v1/messages|[gG]enerateContent|/api/chat|/language-model)$"
# Numeric libraries start threads at import, which a fork would lose. Many samples at once fill the cores anyway.
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}


class App(FunctionTarget):
    """A Python app is imported once and forked for each sample. A JavaScript app's samples share its process."""

    def __init__(self, source: Source, reference: str, *, is_alone: bool = False) -> None:
        """One that `is_alone` runs a single sample."""
        super().__init__(source, reference)
        self.is_shared = not is_alone
        self._is_alone = is_alone
        self._forks = reference.partition(":")[0].endswith(".py")
        self._running = asyncio.Semaphore(SAMPLES_AT_ONCE)
        self._rehearsed: Once[None] = Once()

    async def run(self, case: Case, seed: int, recording: Recording) -> JsonValue:
        job = {"args": self._arguments(case), "fields": case.for_code, "seed": str(seed)}
        if not self._forks and not self._is_alone:
            await self._rehearsed.get(None, lambda: self._rehearse(job, recording.gateway))
        async with self._running:
            return output_of(await self.call(job, recording))

    def identify(self, ticket: Ticket) -> Event:
        return (
            {"fork": {"source": ticket.source, "prefix": ticket.prefix}} if self._forks else {"prefix": ticket.prefix}
        )

    def environment(self, ticket: Ticket) -> dict[str, str]:
        watching = {"STORYGATE_RECORDER": ticket.prefix, "STORYGATE_MODEL_ROUTES": _MODEL_ROUTES}
        return _ONE_THREAD | super().environment(ticket) | watching

    async def reset(self) -> None:
        if not self._forks or await self.source.code.has_written():  # the parent of forks has run no sample
            await super().reset()

    def _arguments(self, case: Case) -> JsonValue:
        if self.source.settings.args is None:
            return None
        from storygate.targets.arguments import evaluated

        return evaluated(self.source.settings.args, case)

    async def _rehearse(self, job: Event, gateway: Gateway) -> None:
        """Find out whether samples can share the process: one case alone, then many copies of it at once.

        A copy asks something else when the app keeps a history or a cache. It asks late, and under another sample's
        name, when the app queues its calls.
        """

        async def requests_made(all_asking: asyncio.Barrier) -> list[str]:
            rehearsal = _Rehearsal(gateway, all_asking)
            with contextlib.suppress(CallRaised, NotStored, Interrupted):
                await rehearsal.watch(self.call(job, rehearsal))
            return sorted(exchange.key for exchange in rehearsal.exchanges)

        alone = await requests_made(asyncio.Barrier(1))
        together: list[list[str]] = []
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_FOR_ALL_TO_ASK):
                barrier = asyncio.Barrier(SAMPLES_AT_ONCE)
                if alone and self.is_shared:
                    together = await asyncio.gather(*(requests_made(barrier) for _ in range(SAMPLES_AT_ONCE)))
        if together != [alone] * SAMPLES_AT_ONCE:
            self.stop_sharing("its samples affect each other")
            await super().reset()


class _Rehearsal(Probe):
    """Answers with placeholders alone, and holds the first back until every copy has asked."""

    def __init__(self, gateway: Gateway, all_asking: asyncio.Barrier) -> None:
        super().__init__(gateway, case="", number=0)
        self._all_asking: asyncio.Barrier | None = all_asking

    async def _answer(self, request: Request, key: str, relay: Relay | None) -> Reply:
        barrier, self._all_asking = self._all_asking, None
        if barrier:
            await barrier.wait()
        return self.guess(request)
