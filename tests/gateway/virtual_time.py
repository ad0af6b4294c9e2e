"""An event loop whose clock jumps over every wait, so that minutes of retries take no time."""

import asyncio
import selectors


class _Selector(selectors.DefaultSelector):
    time = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing would ever wake it"
        self.time += timeout
        return super().select(0)


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.time


def run(work):
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(work)
