"""`local/<name or folder>`: open models, run in this process."""

import asyncio
import functools
import importlib.util
from collections.abc import Callable

from pydantic import JsonValue

from storygate.errors import StorygateError
from storygate.gateway.local.requests import Request
from storygate.gateway.local.worker import Worker
from storygate.gateway.messages import Message, Reply, Schema


def require_extra() -> None:
    if not all(importlib.util.find_spec(package) for package in ("torch", "transformers")):
        raise StorygateError(
            "Local models need PyTorch and transformers. Install storygate with its `local` extra "
            "(in a checkout: `scripts/install runtime local`), or name a hosted model."
        )


def prepare(name: str) -> None:
    """Download and load a model now, instead of at its first request."""
    require_extra()
    from storygate.gateway.local.weights import load

    load(name)


async def complete(name: str, messages: list[Message], params: dict[str, JsonValue], schema: Schema | None) -> Reply:
    """With a schema this is a judging."""
    request = Request.of(name, messages, params=params, schema=schema)
    require_extra()
    return await asyncio.wrap_future(_worker().submit(request))


@functools.cache
def _worker() -> Worker:
    return Worker(_answer)


def _answer(requests: list[Request], checkpoint: Callable[[], None]) -> list[Reply]:
    from storygate.gateway.local.engine import answer

    return answer(requests, checkpoint)
