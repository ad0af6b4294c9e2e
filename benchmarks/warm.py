"""Loaded by the process that the fault benchmark forks its runs from, so that start-up is paid for once."""

import asyncio
import contextlib
import gc
import importlib

from storygate.gateway import catalogue, litellm_api
from storygate.gateway.messages import CallFailed, Request
from storygate.suite.config import Model
from tests.project import KEY
from tests.standins.provider import Provider, failure


async def first_calls(provider: Provider) -> None:
    """litellm loads much of itself at the first answer, and more at the first failure."""
    request = Request(
        model=Model(model="openai/writer", api_base=provider.url), messages=[{"role": "user", "content": "Hi"}]
    )
    await litellm_api.complete(request, KEY, timeout=300)
    provider.interfere = lambda call: failure(500)
    with contextlib.suppress(CallFailed):
        await litellm_api.complete(request, KEY, timeout=300)
    await litellm_api.close()


for module in ("cli.check", "cli.eval", "engine.measure", "gateway.recorder.server", "gateway.recorder.upstream"):
    importlib.import_module(f"storygate.{module}")
catalogue.facts("openai/writer")
with Provider() as stand_in:
    asyncio.run(first_calls(stand_in))
gc.freeze()
