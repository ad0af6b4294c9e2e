"""Waits out GitHub's bad minutes against one budget of time, so that many requests don't multiply the wait."""

import itertools
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from storygate.errors import StorygateError

T = TypeVar("T")

BUDGET_SECONDS = 120
_LONGEST_PAUSE = 10
_LONGEST_ASKED_WAIT = 600  # a wait that the server names is sure to end, so it may run past the budget
_QUICK_RETRIES = 2  # every request gets these, even when the budget is spent
_CALM_SECONDS = 60  # without a fault, after which the budget is whole again


class PassingFault(StorygateError):
    """Asking again may help."""

    retry_after: float = 0  # the seconds that the server asked for


class Patience:
    def __init__(self) -> None:
        self._spent = 0.0
        self._last_fault = time.monotonic()

    def run(self, request: Callable[[], T]) -> T:
        """The request's answer, or else its last fault."""
        if time.monotonic() - self._last_fault > _CALM_SECONDS:
            self._spent = 0
        failures = itertools.count()
        while True:
            started = time.monotonic()
            try:
                return request()
            except PassingFault as fault:
                if (pause := self._pause(fault, next(failures))) is None:
                    self._count(started)
                    raise
            print(f"GitHub is not taking requests. Trying again in {pause:.0f} s.", file=sys.stderr, flush=True)
            time.sleep(pause)
            self._count(started)

    def _pause(self, fault: PassingFault, earlier_failures: int) -> float | None:
        backoff = min(2.0**earlier_failures, _LONGEST_PAUSE)
        if self._spent < BUDGET_SECONDS and fault.retry_after <= _LONGEST_ASKED_WAIT:
            return max(backoff, fault.retry_after)
        return backoff if earlier_failures < _QUICK_RETRIES and fault.retry_after <= backoff else None

    def _count(self, started: float) -> None:
        self._last_fault = time.monotonic()
        self._spent += self._last_fault - started
