"""App code's own time, which leaves out the time that it waits for a model."""

import contextlib
import time
from collections.abc import Callable, Iterator


class Waits:
    def __init__(self) -> None:
        self._open = 0
        self._since = 0.0
        self._waited = 0.0

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._open:
            self._since = time.monotonic()
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
            if not self._open:
                self._waited += time.monotonic() - self._since

    def countdown(self, seconds: float) -> Callable[[], float]:
        """A function that tells how many of those seconds are left."""
        end = self._own_time() + seconds
        return lambda: end - self._own_time()

    def _own_time(self) -> float:
        return (self._since if self._open else time.monotonic()) - self._waited
