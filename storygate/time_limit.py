"""A limit for work that holds the event loop, and so can be stopped only by a signal."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

_SECONDS_BETWEEN_LOOKS = 0.1


@contextlib.contextmanager
def time_limit(seconds: float, message: str = "") -> Iterator[None]:
    """Raises TimeoutError. It counts this thread's processor time, so a busy machine can't trip it."""
    if threading.current_thread() is not threading.main_thread():  # which alone can take signals
        yield
        return
    end = time.thread_time() + seconds

    def stop_when_late(*_: object) -> None:
        if time.thread_time() >= end:
            raise TimeoutError(message)

    usual = signal.signal(signal.SIGVTALRM, stop_when_late)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _SECONDS_BETWEEN_LOOKS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)
