"""When one model gets its next request. Every request to it shares one pause and one limit on how many run at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
# Some providers count refused requests against the limit, so asking every few seconds would keep it used up.
_LONGEST_PAUSE_WHEN_LIMITED = 15.0
_ROUNDS_UNTIL_DOWN = 3


def now() -> float:
    return asyncio.get_running_loop().time()


def backoff(failures: int, longest: float = _LONGEST_PAUSE) -> float:
    return float(min(longest, _FIRST_PAUSE * 2 ** min(failures, 10)))


class Throttle:
    """Requests that began between two failures are one round, and a round's failures count once."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._running = 0
        self._round = 0
        self._answers = 0  # in this round
        self._failed_rounds = 0  # since the last answer
        self._failing_since = 0.0
        self._paused_until = 0.0
        self._queue = asyncio.Lock()
        self._slot_freed = asyncio.Event()

    @property
    def is_down(self) -> bool:
        return self._failed_rounds >= _ROUNDS_UNTIL_DOWN

    @property
    def seconds_down(self) -> float:
        return now() - self._failing_since if self.is_down else 0

    @property
    def allowed(self) -> int:
        """While the model is down, one request at a time finds out whether it is back."""
        return 1 if self.is_down else int(self._allowed)

    @contextlib.asynccontextmanager
    async def slot(self) -> AsyncIterator[int]:
        """Waits its turn, and gives the request's round."""
        async with self._queue:
            while (pause := self._paused_until - now()) > 0 or self._running >= self.allowed:
                self._slot_freed.clear()
                await (asyncio.sleep(pause) if pause > 0 else self._slot_freed.wait())
            self._running += 1
        try:
            yield self._round
        finally:
            self._running -= 1
            self._slot_freed.set()

    def answered(self, *, slowly: bool = False) -> None:
        """An answer that came `slowly` may have stood in a queue, and with more at once the next would time out."""
        self._failed_rounds = 0
        self._answers += 1
        if not slowly:
            self._allowed = min(self._most, self._allowed + 0.5)

    def failed(self, request_round: int, *, status: int, wait: float | None = None) -> None:
        """`wait` is the pause that the provider asked for."""
        pause = wait or 0
        if request_round == self._round:
            if status == 429 and not self.is_down:
                self._allowed = max(1, self._allowed / 2)
            if status == 408 and self._running > 1:  # it may have stood in a queue, which moves this fast at best
                self._allowed = max(1, min(self._allowed, self._answers) / 2)
            if not self._failed_rounds:
                self._failing_since = now()
            self._round += 1
            self._answers = 0
            self._failed_rounds += 1
            longest = _LONGEST_PAUSE_WHEN_LIMITED if status == 429 and not wait else _LONGEST_PAUSE
            pause = max(pause, backoff(self._failed_rounds, longest))
        self._paused_until = max(self._paused_until, now() + pause)
