"""Runs many pieces of work at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from storygate.errors import LimitReached

T = TypeVar("T")


async def together(work: Iterable[Awaitable[object]]) -> None:
    """An error stops the rest. A limit doesn't, because what is in flight is paid for."""
    limits: list[LimitReached] = []

    async def up_to_the_limit(job: Awaitable[object]) -> None:
        try:
            await job
        except LimitReached as limit:
            limits.append(limit)

    try:
        async with asyncio.TaskGroup() as group:
            for job in work:
                group.create_task(up_to_the_limit(job))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    if limits:
        raise limits[0]


async def each(items: Iterable[T], work: Callable[[T], Awaitable[object]], *, at_once: int) -> None:
    """Starts the items in their order, so memory holds only those in progress."""
    waiting = iter(items)

    async def worker() -> None:
        for item in waiting:
            await work(item)

    await together(worker() for _ in range(at_once))


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Waits for all. Of several failures it raises the earliest in `work`, so that timing can't change the message."""
    tasks = [asyncio.ensure_future(job) for job in work]
    await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks]
