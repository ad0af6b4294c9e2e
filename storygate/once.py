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

    def forget(self, key: Hashable) -> None:
        """Let work that has ended be done again."""
        if key in self._tasks and self._tasks[key].done():
            del self._tasks[key]

    async def finish(self) -> None:
        """Cancel running work, and forget it all."""
        running = [task for task in self._tasks.values() if not task.done()]
        self._tasks.clear()
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
