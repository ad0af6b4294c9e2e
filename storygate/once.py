"""Work that is done once, however many ask for it."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Once(Generic[T]):
    def __init__(self) -> None:
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}

    async def get(self, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        if key not in self._tasks:
            self._tasks[key] = asyncio.create_task(work())
            # A failure whose askers were all cancelled is no news.
            self._tasks[key].add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._tasks[key])

    async def finish(self, grace: float = 0) -> None:
        """Give running work `grace` seconds, cancel the rest, and forget it all."""
        running = [task for task in self._tasks.values() if not task.done()]
        self._tasks.clear()
        try:
            if running and grace:
                await asyncio.wait(running, timeout=grace)
        finally:
            for task in running:
                task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
