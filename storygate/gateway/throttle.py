"""How many requests one model gets at once."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    """Halves on a rate limit, once for each generation of requests, and grows back with every answer."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._running = 0
        self._generation = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        while self._running >= int(self._allowed):
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn
        self._running += 1
        try:
            yield self._generation
        finally:
            self._running -= 1
            while self._waiting:
                if not (turn := self._waiting.popleft()).done():
                    turn.set_result(None)

    def answered(self) -> None:
        self._allowed = min(self._most, self._allowed + 0.5)

    def limited(self, generation: int) -> None:
        if generation == self._generation:
            self._generation += 1
            self._allowed = max(1, self._allowed / 2)
