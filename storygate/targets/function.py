"""What the targets that call one of the app's functions share: the process that it runs in.

Samples share one process for as long as the recorder can tell their requests apart. From the first request that
belongs to no sample, each sample gets a new process, which is slower and always right.
"""

import asyncio
import contextlib
import logging

from pydantic import JsonValue

from storygate.gateway.recorder.recorder import Ticket
from storygate.gateway.recording import Interrupted, Recording
from storygate.once import Once
from storygate.targets.runtime.host import Chat, Event, Host, Unforkable
from storygate.targets.target import Source, Target

_log = logging.getLogger(__name__)


class FunctionTarget(Target):
    def __init__(self, source: Source, reference: str) -> None:
        super().__init__(source)
        self.reference = reference
        self.is_shared = True
        self._sharing: set[Recording] = set()
        self._shared_host: Once[Host] = Once()
        self._shared_resources = contextlib.AsyncExitStack()

    async def call(self, job: Event, recording: Recording, chat: Chat | None = None) -> JsonValue:
        job = await self.source.code.locate(self.reference) | job
        with self.source.recorder.admit(recording) as ticket:
            if self.is_shared:
                return await self._call_shared(job | self.identify(ticket), recording, chat)
            async with self.source.code.processes:
                host = await self._start_host(ticket)
                try:
                    return await host.call(self.reference, job, chat, recording.waits)
                finally:
                    await asyncio.shield(self.source.code.stop_host(host))

    def identify(self, ticket: Ticket) -> Event:
        """What a shared process needs, to mark the requests of the sample that holds this ticket."""
        return {}

    def environment(self, ticket: Ticket) -> dict[str, str]:
        return self.source.recorder.environment(ticket, with_listed_keys=True)

    def stop_sharing(self, because: str) -> None:
        if self.is_shared:
            _log.info("At %s, each sample of %s gets a new process: %s", self.source.label, self.reference, because)
        self.is_shared = False
        for recording in self._sharing:
            recording.fail(Interrupted())

    async def reset(self) -> None:
        await self._shared_host.finish()
        await self._shared_resources.aclose()
        await self.source.code.undo_writes()

    async def _call_shared(self, job: Event, recording: Recording, chat: Chat | None) -> JsonValue:
        self._sharing.add(recording)
        try:
            host = await self._shared_host.get(None, self._start_shared_host)
            return await host.call(self.reference, job, chat, recording.waits)
        except Unforkable:
            self.stop_sharing("it holds threads or connections once it is imported")
            raise Interrupted from None
        finally:
            self._sharing.discard(recording)

    async def _start_shared_host(self) -> Host:
        def on_stray() -> None:
            self.stop_sharing("it made a request that belongs to no one sample")

        ticket = self._shared_resources.enter_context(self.source.recorder.admit(None, on_stray=on_stray))
        host = await self._start_host(ticket)
        self._shared_resources.push_async_callback(self.source.code.stop_host, host)
        return host

    async def _start_host(self, ticket: Ticket) -> Host:
        return await self.source.code.start_host(self.reference, "generate", self.environment(ticket))
