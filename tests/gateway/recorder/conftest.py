import asyncio
import contextlib
import json

import aiohttp
import pytest

from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.recorder.recorder import Recorder
from storygate.gateway.recording import Recording
from storygate.gateway.store import Store
from storygate.suite.config import Generate, Limits
from tests.project import KEY
from tests.standins.app_provider import AppProvider

QUESTION = {"model": "writer", "messages": [{"role": "user", "content": "Where is order 7?"}]}


class Sample:
    """One admitted sample, whose requests the test makes as an app would."""

    def __init__(self, recording, env, client):
        self.recording, self.env, self.client = recording, env, client

    def post(self, path="/chat/completions", body=QUESTION, variable="OPENAI_BASE_URL", method="POST", **options):
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        return self.client.request(method, self.env[variable] + path, data=data, **options)

    async def ask(self, *args, **options):
        """The status and the bytes of the reply."""
        async with self.post(*args, **options) as response:
            return response.status, await response.read()

    async def failure(self):
        with pytest.raises(Exception) as raised:
            await self.recording.watch(asyncio.sleep(0))
        return raised.value


class Bench:
    def __init__(self):
        self.store = Store(None)

    def run(self, work, *, limits=None, **settings):
        """What `work(admit)` comes to. Each `with admit()` is one more sample. Runs share a store."""

        async def main():
            recorder = Recorder(Generate(**{"app": "app.py:answer"} | settings), untrusted=False)
            self.gateway = Gateway(Caller(Limits(**limits or {})), lambda: self.store)

            @contextlib.contextmanager
            def admit(number=0, mode="buy"):
                recording = Recording(self.gateway, case="parcel", number=number, mode=mode)
                with recorder.admit(recording) as ticket:
                    yield Sample(recording, recorder.environment(ticket, with_listed_keys=True), client)

            async with aiohttp.ClientSession() as client:
                try:
                    return await asyncio.wait_for(work(admit), 60)
                finally:
                    await recorder.close()
                    await self.gateway.finish()
                    await self.gateway.caller.close()

        return asyncio.run(main())

    def sample(self, work, mode="buy", **options):
        """What `work(sample)` comes to."""

        async def alone(admit):
            with admit(mode=mode) as sample:
                return await work(sample)

        return self.run(alone, **options)


@pytest.fixture
def provider(monkeypatch):
    with AppProvider() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
            monkeypatch.setenv(name, KEY)
        yield server


@pytest.fixture
def bench(provider):
    return Bench()
