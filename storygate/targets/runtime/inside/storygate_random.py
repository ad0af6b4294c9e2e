"""Gives each call its own generator behind the `random` module, so calls that run at once stay repeatable."""

from __future__ import annotations

import contextvars
import random
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

_current: contextvars.ContextVar[random.Random] = contextvars.ContextVar("generator")
_at_import = random.Random(0)


def seeded(seed: str | int) -> contextvars.Context:
    context = contextvars.copy_context()
    context.run(_current.set, random.Random(seed))
    return context


def seed_numpy(seed: str) -> None:
    """For a process that serves one sample. Forks would otherwise all draw what their parent was about to."""
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(int(seed) % 2**32)


def install() -> None:
    for name in random.__all__:
        if isinstance(getattr(getattr(random, name), "__self__", None), random.Random):
            setattr(random, name, _forward(name))
    submit = ThreadPoolExecutor.submit

    def submit_seeded(pool: ThreadPoolExecutor, work: Any, /, *args: Any, **named: Any) -> Future[Any]:
        return submit(pool, seeded(random.getrandbits(64)).run, work, *args, **named)

    ThreadPoolExecutor.submit = submit_seeded  # type: ignore[assignment]


def _forward(name: str) -> Callable[..., Any]:
    class Forward:  # not a function, which would bind when a class keeps it as an attribute
        __name__ = name

        def __call__(self, *args: Any, **named: Any) -> Any:
            return getattr(_current.get(_at_import), name)(*args, **named)

    return Forward()
